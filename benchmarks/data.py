"""The benchmarks' inputs, made once and kept in $SPARKMINE_BENCHMARK_DATA."""

import os
import runpy
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from sparkmine.synthetic import generate

ROOT = Path(__file__).parents[1]
PUBLIC = Path(os.environ.get("SPARKMINE_DATA", ROOT.parent / "shared" / "data"))
FOLDER = Path(os.environ.get("SPARKMINE_BENCHMARK_DATA", ROOT / "build" / "benchmark-data"))
MILLION = 1_000_000

_SHOP = {"seed": 7, "basket_size": 14, "pattern_size": 5, "items": 30_000, "patterns": 2_000}
_WORDS = ["red", "blue", "small", "large", "paper", "glass", "tin", "spotty", "retro", "garden", "kitchen"]


def has_public_data() -> bool:
    if not PUBLIC.is_dir():
        print(f"skipping the public data sets: there is no {PUBLIC} (set SPARKMINE_DATA)")
    return PUBLIC.is_dir()


def public_baskets(name: str) -> list[list[int]]:
    lines = (PUBLIC / f"{name}.dat").read_text().splitlines()
    return [sorted(set(map(int, line.split()))) for line in lines if line.strip()]


def public(name: str) -> Path:
    return _kept(name, lambda: [pa.table({"items": pa.array(public_baskets(name), pa.list_(pa.int32()))})])


def quest(baskets: int, drift: bool = False) -> Path:
    """By the reference generator, if it lies beside the public data, or by ours, of the same shape."""
    path, reference = FOLDER / f"quest-{baskets}{'-drift' * drift}", PUBLIC.parent / "quest.py"
    write = runpy.run_path(str(reference))["write"] if not path.exists() and reference.exists() else generate
    return made(path, lambda folder: write(folder, baskets, files=max(8, baskets // 1_250_000), drift=drift))


def as_strings(source: Path) -> Path:
    names = pa.array([f"SKU-{item:06}" for item in range(10_000)])
    return _kept(
        f"{source.name}-strings", lambda: (_renamed(each, names.take(each.values)) for each in _files(source))
    )


def with_rare_items(source: Path, distinct: int) -> Path:
    """Every basket gains one of so many new items."""

    def widened(baskets: pa.ListArray, seed: int) -> pa.Table:
        rare = 10_000 + (np.arange(len(baskets)) + seed * len(baskets)) % distinct
        offsets = baskets.offsets.to_numpy()
        items = np.insert(baskets.values.to_numpy(), offsets[1:], rare)
        return pa.table({"items": pa.ListArray.from_arrays(offsets + np.arange(len(offsets)), items)})

    return _kept(f"{source.name}-rare", lambda: (widened(each, k) for k, each in enumerate(_files(source))))


def in_files(source: Path, files: int, shuffled: bool = False) -> Path:
    def parts() -> Iterator[pa.Table]:
        table = pq.read_table(source)
        if shuffled:
            table = table.take(np.random.default_rng(0).permutation(len(table)))
        return (table.slice(k * len(table) // files, len(table) // files) for k in range(files))

    return _kept(f"{source.name}-{files}{'-shuffled' * shuffled}", parts)


def in_stores(source: Path, stores: int) -> Path:
    """Store k has a share of the baskets in proportion to 1 / k."""
    draw, weights = np.random.default_rng(0), 1 / np.arange(1, stores + 1)
    return _kept(
        f"{source.name}-stores",
        lambda: (
            pa.table({"items": each, "store": draw.choice(stores, len(each), p=weights / weights.sum())})
            for each in _files(source)
        ),
    )


def as_lines(source: Path, suffix: str) -> Path:
    def parts() -> Iterator[pa.Table]:
        for k, each in enumerate(_files(source)):
            receipts = pc.list_parent_indices(each).to_numpy() + k * len(each)
            yield pa.table({"receipt": receipts, "sku": each.values})

    return _kept(f"{source.name}-lines-{suffix}", parts, suffix)


def products() -> pa.Table:
    items = range(_SHOP["items"])
    names = [f"{_WORDS[item % 7]} {_WORDS[item % 11]} no. {item}".upper() for item in items]
    return pa.table({"item": [f"{20_000 + item}{'ABC'[item % 3]}" for item in items], "name": names})


def categories() -> pa.Table:
    """Products in 1,000 categories, and those in 100 departments."""
    items = products()["item"].to_pylist()
    edges = [(item, f"category {k % 1000}") for k, item in enumerate(items)]
    edges += [(f"category {k}", f"department {k % 100}") for k in range(1000)]
    return pa.table(list(zip(*edges, strict=True)), names=["item", "parent"])


def shop(baskets: int) -> Path:
    """Longer baskets of more products than `quest` has, as text, from 40 stores over two months."""
    codes = made(FOLDER / f"shop-{baskets}-codes", lambda folder: generate(folder, baskets, **_SHOP))

    def parts() -> Iterator[pa.Table]:
        draw, items = np.random.default_rng(0), products()["item"].combine_chunks()
        for each in _files(codes):
            days = np.datetime64("2026-01-01") + draw.integers(59, size=len(each))
            table = _renamed(each, items.take(each.values)).append_column("date", [np.sort(days)])
            yield table.append_column("store", [draw.integers(40, size=len(each))])

    return _kept(f"shop-{baskets}", parts)


def till(baskets: int, suffix: str = "csv") -> Path:
    """The line items of `shop`, one in a hundred a return."""

    def parts() -> Iterator[pa.Table]:
        draw, known = np.random.default_rng(0), products()
        for k, file in enumerate(sorted(shop(baskets).glob("*.parquet"))):
            table = pq.read_table(file)
            rows, items = pc.list_parent_indices(table["items"]), pc.list_flatten(table["items"])
            columns = {
                "store": table["store"].take(rows),
                "receipt": pc.add(rows, k * len(table)),
                "date": table["date"].take(rows),
                "sku": items,
                "name": known["name"].take(pc.index_in(items, known["item"])),
                "quantity": draw.choice([1, 2, 6, -1], len(rows), p=[0.7, 0.2, 0.09, 0.01]),
            }
            yield pa.table(columns)

    return _kept(f"till-{baskets}-{suffix}", parts, suffix)


def _files(source: Path) -> Iterator[pa.ListArray]:
    return (pq.read_table(file)["items"].combine_chunks() for file in sorted(source.glob("*.parquet")))


def _renamed(baskets: pa.ListArray, items: pa.Array) -> pa.Table:
    return pa.table({"items": pa.ListArray.from_arrays(baskets.offsets, items)})


def _kept(
    name: str, parts: Callable[[], Iterator[pa.Table] | list[pa.Table]], suffix: str = "parquet"
) -> Path:
    def write(folder: Path) -> None:
        folder.mkdir()
        for k, table in enumerate(parts()):
            (pq.write_table if suffix == "parquet" else csv.write_csv)(
                table, folder / f"part-{k:04}.{suffix}"
            )

    return made(FOLDER / name, write)


def made(path: Path, write: Callable[[Path], None]) -> Path:
    if not path.exists():
        unfinished = path.with_name(f"{path.name}.unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        write(unfinished)
        unfinished.rename(path)
    return path
