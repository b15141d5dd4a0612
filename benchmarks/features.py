"""Line items, rules, groups and recommendations."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow.compute as pc
from pyspark.sql import functions as F

import sparkmine as sm
from benchmarks import data
from benchmarks.measuring import (
    Row,
    bare_scan,
    consume,
    faster,
    mine,
    read,
    require_equal,
    spark,
    timed,
    within,
)

TEN = 10 * data.MILLION


def line_items() -> Iterator[Row]:
    def to_rules(path: Path) -> sm.Result:
        return sm.mine(
            sm.read_baskets(spark(), path, basket_col="receipt", item_col="sku"), min_support=0.001
        )

    def group_only(path: Path, kind: str) -> None:
        consume(spark().read.load(str(path), kind, header=True).groupBy("receipt").agg(F.collect_set("sku")))

    baskets = data.quest(4_800_000)
    expected = mine(baskets, 1, rules="all", min_support=0.001).value.manifest["rules"]
    for kind in ("parquet", "csv"):
        warm_up, path = (data.as_lines(each, kind) for each in (data.quest(80_000), baskets))
        to_rules(warm_up)
        group_only(warm_up, kind)
        runs = 2 if kind == "parquet" else 1  # the first large job also pays for growing the JVM's heap
        ours, result = timed(partial(to_rules, path), runs)
        require_equal(result.manifest["rules"], expected, kind)
        work = f"{result.manifest['input']['rows_read'] / 1e6:.0f}M lines of {kind} to rules"
        yield within(
            work,
            ours,
            "`groupBy` and `collect_set`",
            timed(partial(group_only, path, kind), runs).seconds,
            1.5,
        )


def rules() -> Iterator[Row]:
    if not data.has_public_data():
        return
    mushroom, sparse = data.public("mushroom"), data.public("T20I6D100K")

    def rule_seconds(path, **options):
        results = [sm.mine(read(path), **options).manifest for _ in range(4)][1:]
        return median(each["seconds"]["rules"] for each in results), results[0]["rules"]

    seconds, found = rule_seconds(mushroom, min_count=813)
    yield faster(f"{found:,} rules from itemsets (mushroom at 813)", seconds, "2M a second", found / 2e6, 1)
    with tempfile.TemporaryDirectory() as folder:
        ours = timed(
            lambda: sm.mine(read(mushroom), min_count=813).save(f"{folder}/out", overwrite=True)
        ).seconds
    yield within(
        "the same, mined and saved", ours, "a bare scan of 10M baskets", bare_scan(data.quest(TEN)), 5
    )

    for name, path, min_count in (("T20I6D100K", sparse, 215), ("mushroom", mushroom, 1200)):
        plain, found = rule_seconds(path, min_count=min_count)
        filtered, _ = rule_seconds(path, min_count=min_count, prune_redundant=True, max_p_value=0.05)
        yield within(f"{found:,} rules of {name}, pruned and tested", filtered, "generating them", plain, 2)

    closed = mine(mushroom, min_count=163, itemsets="closed").seconds
    for basis in ("minmax", "basis"):
        ours, result = mine(mushroom, min_count=163, rules=basis)
        work = f"`{basis}` of mushroom at 163: {result.manifest['rules']:,} rules"
        yield within(work, ours, "its closed itemsets", closed, 2)


def groups() -> Iterator[Row]:
    plain, result = mine(data.quest(TEN), min_support=0.001, rules="all")
    stores = data.in_stores(data.quest(TEN), 1000)
    ours = mine(stores, group_by="store", min_support=0.01, min_count=20, rules="all").seconds
    yield within("1,000 stores at 1%, floor 20", ours, "no groups at 0.1%", plain, 3)
    item = result.manifest["items"]["top"][-1]["item"]
    one = mine(data.quest(TEN), 1, min_support=0.001, rules="all", containing=[item]).value

    def after_encode(result):
        return sum(result.manifest["seconds"].values()) - result.manifest["seconds"]["encode"]

    yield within(
        "`containing` the 25th item, after the encode pass",
        after_encode(one),
        "all items",
        after_encode(result),
    )
    yield within(
        "`top_k=10000`", mine(data.quest(TEN), 1, top_k=10_000, rules="all").seconds, "support 0.1%", plain
    )


def recommending() -> Iterator[Row]:
    from pyspark.ml import fpm

    from sparkmine import ml

    baskets, carts = read(data.quest(80_000)), read(data.quest(data.MILLION))
    settings = {"minSupport": 0.00044, "minConfidence": 0.5}
    ours, theirs = (module.FPGrowth(**settings).fit(baskets) for module in (ml, fpm))
    result = sm.mine(baskets, min_support=settings["minSupport"])
    few, more = (carts.limit(rows).repartition(2).localCheckpoint() for rows in (1_000, 11_000))
    predictions = (
        [sorted(row.prediction) for row in model.transform(few).collect()] for model in (ours, theirs)
    )
    require_equal(*predictions, "transform")

    # MLlib's time for each cart, less its fixed cost, against ours with the fixed cost included.
    slow = (
        timed(lambda: consume(theirs.transform(more)), 2).seconds
        - timed(lambda: consume(theirs.transform(few)), 2).seconds
    )
    for name, apply in (("transform", ours.transform), ("recommend", result.recommend)):
        each = timed(lambda apply=apply: consume(apply(carts))).seconds / data.MILLION
        yield faster(
            f"`{name}` with {result.manifest['rules']:,} rules, a cart",
            each,
            "MLlib `transform`",
            slow / 10_000,
            50,
        )

    lists = [row["items"] for row in few.collect()]
    recommender, scan = sm.Recommender(result), _numpy_scan(result)
    require_equal(
        [sorted(each.item for each in recommender.recommend(cart, None)) for cart in lists],
        list(map(scan, lists)),
        "scan",
    )
    quick, plain = (
        timed(partial(lambda f: list(map(f, lists)), f)).seconds / len(lists)
        for f in (recommender.recommend, scan)
    )
    yield faster("`Recommender.recommend`, a cart", quick, "a NumPy scan of the rules", plain, 10)


def _numpy_scan(result: sm.Result):
    table = result.table("rules")
    antecedents = table["antecedent"].combine_chunks()
    items, starts = antecedents.values.to_numpy(), antecedents.offsets.to_numpy()[:-1]
    consequents = pc.list_flatten(table["consequent"]).to_numpy()

    def scan(cart):
        held = np.zeros(10_000, bool)
        held[cart] = True
        offered = consequents[np.logical_and.reduceat(held[items], starts)]
        return np.unique(offered[~held[offered]]).tolist()

    return scan
