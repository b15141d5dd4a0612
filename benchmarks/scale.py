"""Big inputs, awkward layouts and low counts."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks import choices, data, peers
from benchmarks.libraries import locally
from benchmarks.measuring import (
    Row,
    bare_scan,
    faster,
    gigabytes,
    isolated,
    mine,
    peak_bytes,
    require_equal,
    result_fingerprint,
    within,
    worker_peak_bytes,
)

TEN = 10 * data.MILLION


def ten_and_a_hundred_million() -> Iterator[Row]:
    def measured(baskets: int, runs: int) -> dict[str, Any]:
        return isolated(_measured, data.quest(baskets), runs, max(20, baskets // 1000))

    base, work = f"{TEN:,} baskets", f"{10 * TEN:,} baskets"
    small = measured(TEN, 2)
    if choices.wanted(base):
        yield within(base, small["seconds"], "a bare scan", bare_scan(data.quest(TEN)), 4)
    if not choices.wanted(work):
        return
    large = measured(10 * TEN, 1)
    yield within(work, large["seconds"], base, small["seconds"], 11)
    yield within(f"{work}: a Python worker", large["worker"], "1 GB", 1e9, 1, gigabytes)
    yield within(f"{work}: the driver's Python", large["driver"], base, small["driver"], 1.2, gigabytes)
    for phase in ("encode", "mine", "recount"):
        if small["phases"].get(phase) and phase in large["phases"]:  # one chunk needs no recount
            yield within(f"{work}: {phase}", large["phases"][phase], base, small["phases"][phase])


def layouts() -> Iterator[Row]:
    plain, drifting = partial(data.quest, TEN), partial(data.quest, TEN, drift=True)
    if choices.wanted(work := "string items"):
        strings = data.as_strings(plain())
        yield within(
            work, mine(strings, min_support=0.001).seconds, "a bare scan of them", bare_scan(strings), 2.5
        )
    in_order, mixed = ("8 files", plain), ("the same, shuffled", lambda: data.in_files(drifting(), 8, True))
    others: dict[str, Any] = {
        "eight runs of patterns": (drifting, mixed, 1.5),
        "one file": (lambda: data.in_files(plain(), 1), in_order, None),
        "2,000 files": (lambda: data.in_files(plain(), 2000), in_order, None),
        f"{TEN // 2:,} more distinct items": (
            lambda: data.with_rare_items(plain(), TEN // 2),
            in_order,
            None,
        ),
    }
    mined = cache(partial(mine, min_support=0.001))
    for work, (path, (base, base_path), target) in others.items():
        if choices.wanted(work):
            (theirs, expected), (ours, result) = mined(base_path()), mined(path())
            require_equal(result_fingerprint(result), result_fingerprint(expected), work)
            yield within(work, ours, base, theirs, target)


def low_count() -> Iterator[Row]:
    path, work = data.quest(TEN), f"{TEN:,} baskets at count 50"
    if choices.wanted(f"{work}, beside pyfim"):
        ours, expected = isolated(locally, path, 50, 1)
        for method in ("eclat", "fpgrowth"):
            theirs, found = isolated(peers.pyfim, path, 50, TEN, method)
            require_equal(expected, found, "pyfim")
            yield faster(f"{work}: {found[0]:,} itemsets", ours, f"pyfim `{method}`", theirs, 4)
    if choices.wanted(work := f"{work}, on Spark: a Python worker"):
        yield within(work, isolated(_measured, path, 1, 50)["worker"], "2 GB", 2e9, 1, gigabytes)


def _measured(path: Path, runs: int, min_count: int) -> dict[str, Any]:
    seconds, result = mine(path, runs, min_count=min_count)
    memory = {"driver": peak_bytes(), "worker": worker_peak_bytes()}
    return memory | {"seconds": seconds, "phases": result.manifest["seconds"]}
