"""Every public function and every command, on a small input, a large one, and ten times the large one."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import sparkmine as sm
from benchmarks import choices, data, programs
from benchmarks.data import TILL_COLUMNS, TILL_FLAGS
from benchmarks.measuring import Row, consume, read, seconds, spark, timed, times
from sparkmine.ml import FPGrowth

BASKETS = tuple(map(choices.scaled, (2_000, 200_000, 2_000_000)))
ITEMSETS = tuple(
    map(choices.scaled, (800, 70_000, 700_000))
)  # for what reads a result, the size is the result's
SUPPORT = 0.002
MONTHS = ("date < '2026-02-01'", "date >= '2026-02-01'")


def functions() -> Iterator[Row]:
    def mine(size: int, **options: Any) -> sm.Result:
        threshold: dict[str, Any] = {} if "top_k" in options else {"min_support": SUPPORT, "min_count": 10}
        return sm.mine(read(data.shop(size)), **threshold | options)

    def from_lines(size: int, **options: Any) -> sm.Result:
        return sm.mine(
            sm.read_baskets(spark(), data.till(size), **TILL_COLUMNS, **options),
            min_support=SUPPORT,
            min_count=10,
        )

    def from_frame(size: int) -> sm.Result:
        return sm.mine(
            sm.to_baskets(read(data.till(size, "Parquet")), **TILL_COLUMNS), min_support=SUPPORT, min_count=10
        )

    def compare(size: int) -> None:
        months = (read(data.shop(size)).where(month) for month in MONTHS)
        sm.compare(*months, min_support=SUPPORT, min_count=10).count()

    def stand_in(size: int) -> None:
        baskets = read(data.shop(size))
        consume(FPGrowth(minSupport=max(SUPPORT, 4 / size)).fit(baskets).transform(baskets))

    result, categories = mine(BASKETS[1]), spark().createDataFrame(data.categories().to_pandas())
    on_baskets = {
        "`mine`": mine,
        "`mine`, by 40 stores": partial(mine, group_by="store"),
        "`mine`, with a taxonomy": partial(mine, taxonomy=categories, min_support=0.01),
        "`mine`, `top_k`": partial(mine, top_k=1000),
        "`mine`, closed, pruned and tested": partial(
            mine, itemsets="closed", prune_redundant=True, max_p_value=0.05
        ),
        "`read_baskets` of CSV, and `mine`": from_lines,
        "the same with `name_col`": partial(from_lines, name_col="name"),
        "the same with `where`": partial(from_lines, where=MONTHS[0]),
        "`to_baskets` of Parquet, and `mine`": from_frame,
        "`profile`": lambda size: sm.profile(read(data.shop(size))),
        "`compare`": compare,
        "`backtest`": lambda size: sm.backtest(result, read(data.shop(size))),
        "`evaluate`": lambda size: result.evaluate(read(data.shop(size))).count(),
        "`recommend`": lambda size: consume(result.recommend(read(data.shop(size)))),
        "`FPGrowth`: `fit` and `transform`": stand_in,
    }
    yield from _rows(on_baskets, BASKETS)

    with tempfile.TemporaryDirectory() as folder:
        loaded = cache(lambda size: sm.load(spark(), _saved(size)))
        on_results = {
            "`load`": lambda size: sm.load(spark(), _saved(size)),
            "`save`": lambda size: loaded(size).save(folder, overwrite=True),
            "`load`, and `rules.count()`": lambda size: sm.load(spark(), _saved(size)).rules.count(),
            "`Recommender.load`": lambda size: sm.Recommender.load(_saved(size)),
        }
        for size in ITEMSETS:
            loaded(size)
        yield from _rows(on_results, ITEMSETS)


def commands() -> Iterator[Row]:
    run = programs.sparkmine
    with tempfile.TemporaryDirectory() as folder:
        output = ["--output", Path(folder, "output"), "--overwrite"]
        file = ["--output", Path(folder, "file"), "--overwrite"]
        mining = [*TILL_FLAGS, "--name-col=name", f"--min-support={SUPPORT}", "--min-count=10"]
        months = ["--before-where", MONTHS[0], "--after-where", MONTHS[1]]
        job = data.ROOT / "jobs" / "mine.py"

        def generate(size: int) -> None:
            run("generate", Path(folder, "baskets"), "--baskets", size)
            shutil.rmtree(Path(folder, "baskets"))

        on_baskets = {
            "`mine`": lambda size: run("mine", data.till(size), *mining, *output),
            "by `spark-submit`": lambda size: programs.run("spark-submit", job, data.till(size), *mining),
            "`profile`": lambda size: run("profile", data.till(size), *TILL_FLAGS),
            "`compare`": lambda size: run("compare", data.till(size), data.till(size), *mining, *months),
            "`companions`": lambda size: run("companions", data.till(size), *TILL_FLAGS),
            "`substitutes`": lambda size: run("substitutes", data.till(size), *TILL_FLAGS),
            "`generate`": generate,
        }
        yield from _rows(on_baskets, BASKETS)

        items = [row["name"] for row in sm.load(_saved(ITEMSETS[0])).manifest["items"]["top"][:3]]
        cart = [f"--item={name}" for name in items]
        on_results = {
            "`show`": lambda size: run("show", _saved(size)),
            "`show --item`": lambda size: run("show", _saved(size), cart[0]),
            "`bundles`": lambda size: run("bundles", _saved(size)),
            "`export`": lambda size: run("export", _saved(size), *file),
            "`report`": lambda size: run("report", _saved(size), *file),
            "`recommend`": lambda size: run("recommend", _saved(size), *cart),
        }
        for size in ITEMSETS:
            _saved(size)
        yield from _rows(on_results, ITEMSETS)


def _rows(works: Mapping[str, Any], sizes: tuple[int, ...]) -> Iterator[Row]:
    for size in BASKETS:
        data.shop(size), data.till(size), data.till(size, "Parquet")
    for name, work in works.items():
        if not choices.wanted(name):
            continue
        work(sizes[0])  # compiles its kernels
        small, large, tenfold = (timed(partial(work, size), 1).seconds for size in sizes)
        figures = map(seconds, (small, large, tenfold))
        yield dict(zip(("work", "small", "large", "ten times"), (name, *figures), strict=True)) | {
            "growth": times(tenfold / large)
        }


def _saved(itemsets: int) -> Path:
    def write(folder: Path) -> None:
        sm.mine(data.shop(BASKETS[1]), top_k=itemsets, item_names=data.products()).save(folder)

    return data.made(data.FOLDER / f"result-{BASKETS[1]}-{itemsets}", write)
