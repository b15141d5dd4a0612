"""The miner on baskets in memory: beside pyfim, on two cores, and the later steps of a run."""

import gc
import os
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from statistics import geometric_mean, median
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import sparkmine as sm
from benchmarks import choices, data, peers
from benchmarks.measuring import (
    Row,
    Timed,
    faster,
    fingerprint,
    isolated,
    process,
    require_equal,
    result_fingerprint,
    spelt_out,
    timed,
    within,
)

CLICKS = "clicks"
# Two counts each, so that nothing is fitted to one.
COUNTS = {
    "retail": (9, 30),
    "T10I4D100K": (20, 100),
    "T20I6D100K": (150, 500),
    "chess": (1600, 1900),
    "connect": (54000, 58000),
    "mushroom": (600, 1200),
    "C20D10K": (500, 1000),
    "C73D10K": (7000, 7500),
    CLICKS: (11, 13),
}
PYFIM_TARGETS = {"all": "s", "closed": "c", "maximal": "m", "generators": "g"}
# Which is quickest depends on the data, so each is timed.
PYFIM_METHODS = (("eclat", "a"), ("fpgrowth", "s"), ("fpgrowth", "c"))
TWO_CORES = {"dense": ("chess", 1200), "sparse": ("T20I6D100K", 50)}


def suite() -> Iterator[Row]:
    if data.has_public_data():
        for rows in (_beside_pyfim, _two_cores, _rules):
            yield from rows()
    yield from _loading()


def _beside_pyfim() -> Iterator[Row]:
    with process(cores=1) as one_core:
        for kind in PYFIM_TARGETS:
            pairs = []
            for name, count in ((name, count) for name, counts in COUNTS.items() for count in counts):
                if choices.wanted(work := f"{kind} itemsets of {name} at {count}"):
                    ours, expected = one_core.submit(_ours, name, count, kind).result()
                    theirs, found = one_core.submit(_pyfim, name, count, kind).result()
                    require_equal(expected, found, work)
                    pairs.append((ours, theirs))
                    yield faster(f"{work}: {found[0]:,}", ours, "pyfim's best", theirs, 1)
            if pairs:
                ours, theirs = map(geometric_mean, zip(*pairs, strict=True))
                yield faster(
                    f"{kind} itemsets: geometric mean of {len(pairs)}", ours, "pyfim's best", theirs, 2
                )


def _two_cores() -> Iterator[Row]:
    for density, (name, count) in TWO_CORES.items():
        work = f"two cores on {density} data, {name} at {count}"
        if choices.wanted(work) and len(os.sched_getaffinity(0)) > 1:
            one, two = (isolated(_ours, name, count, "all", cores=cores) for cores in (1, 2))
            require_equal(two.value, one.value, work)
            yield faster(work, two.seconds, "one core", one.seconds, 1.7)


def _rules() -> Iterator[Row]:
    def rule_seconds(name: str, **options: Any) -> float:
        manifests = [sm.mine(_table(name), **options).manifest for _ in range(1 + choices.runs())]
        return median(each["seconds"]["rules"] for each in manifests[1:])

    for name, count in (("T20I6D100K", 215), ("mushroom", 1200)):
        if choices.wanted(work := f"rules of {name} at {count}, pruned and tested"):
            filtered = rule_seconds(name, min_count=count, prune_redundant=True, max_p_value=0.05)
            yield within(work, filtered, "generating them", rule_seconds(name, min_count=count), 2)
    for basis, target in (("minmax", 2), ("basis", None)):
        if choices.wanted(work := f"`{basis}` of mushroom at 163"):
            ours, closed = (_mined("mushroom", 163, "closed", rules).seconds for rules in (basis, "none"))
            yield within(work, ours, "its closed itemsets", closed, target)


def _loading() -> Iterator[Row]:
    loaders: dict[str, Any] = {"`load`": sm.load, "`Recommender.load`": sm.Recommender.load}
    if not (loaders := {name: load for name, load in loaders.items() if choices.wanted(name)}):
        return
    baskets, rules = data.shop(choices.scaled(200_000)), choices.scaled(200_000)
    result = sm.mine(pq.read_table(baskets), top_k=3 * rules, min_confidence=0)
    with tempfile.TemporaryDirectory() as folder:
        sizes = len(result.table("rules")) // 10, len(result.table("rules")) // 10 * 10
        for size, step in zip(sizes, (10, 1), strict=True):
            # Every tenth row, so that both have rules of the same lengths.
            tables = {name: result.table(name)[::step][:size] for name in result.tables}
            manifest = result.manifest | {name: len(table) for name, table in tables.items()}
            sm.Result(manifest, tables).save(f"{folder}/{size}")
        for name, load in loaders.items():
            small, large = (
                timed(partial(load, f"{folder}/{size}"), max(2, choices.runs())) for size in sizes
            )
            yield within(f"{name} of {sizes[1]:,} rules", large.seconds, "a tenth of them", small.seconds, 11)


@cache
def _table(name: str) -> pa.Table:
    return pq.read_table(data.clicks() if name == CLICKS else data.public(name))


def _mined(name: str, count: int, kind: str, rules: str) -> Timed:
    mine = partial(sm.mine, _table(name), min_count=count, itemsets=kind, rules=rules)
    return timed(lambda: spelt_out(mine()), max(2, choices.runs()))


def _ours(name: str, count: int, kind: str) -> Timed:
    seconds, result = _mined(name, count, kind, "none")
    return Timed(seconds, result_fingerprint(result))


def _pyfim(name: str, count: int, kind: str) -> Timed:
    """It starts from Python lists, whose making is not timed."""
    import fim

    baskets = _table(name)["items"].to_pylist()
    question = {"target": PYFIM_TARGETS[kind], "supp": -count}
    methods = [
        partial(getattr(fim, method), baskets, algo=algo, **question) for method, algo in PYFIM_METHODS
    ]
    gc.disable()  # which helps pyfim, with a tuple for each itemset
    first, best = min(((timed(each, 1).seconds, each) for each in methods), key=lambda pair: pair[0])
    again, found = timed(best, 1)
    answer = fingerprint(peers.pyfim_table(found), len(baskets))
    del found
    gc.enable()
    return Timed(min(first, again), answer)
