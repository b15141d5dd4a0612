"""Big inputs, awkward layouts and low counts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import data, peers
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
    small, large = (
        isolated(_measured, data.quest(n), runs, n // 1000) for n, runs in ((TEN, 2), (10 * TEN, 1))
    )
    yield within("10M baskets", small["seconds"], "a bare scan", bare_scan(data.quest(TEN)), 4)
    yield within("100M baskets", large["seconds"], "10M baskets", small["seconds"], 11)
    yield within("100M baskets: a Python worker", large["worker"], "1 GB", 1e9, 1, gigabytes)
    yield within(
        "100M baskets: the driver's Python", large["driver"], "10M baskets", small["driver"], 1.2, gigabytes
    )
    for phase in ("encode", "mine", "recount"):
        yield within(f"100M baskets: {phase}", large["phases"][phase], "10M baskets", small["phases"][phase])


def layouts() -> Iterator[Row]:
    plain, drifting = data.quest(TEN), data.quest(TEN, drift=True)
    strings = data.as_strings(plain)
    yield within(
        "string items",
        mine(strings, min_support=0.001).seconds,
        "a bare scan of them",
        bare_scan(strings),
        2.5,
    )
    for base_name, base, target, others in (
        (
            "the same, shuffled",
            data.in_files(drifting, 8, shuffled=True),
            1.5,
            {"eight runs of patterns": drifting},
        ),
        (
            "8 files",
            plain,
            None,
            {
                "one file": data.in_files(plain, 1),
                "2,000 files": data.in_files(plain, 2000),
                "5M more distinct items": data.with_rare_items(plain, 5 * data.MILLION),
            },
        ),
    ):
        theirs, expected = mine(base, min_support=0.001)
        for name, path in others.items():
            ours, result = mine(path, min_support=0.001)
            require_equal(result_fingerprint(result), result_fingerprint(expected), name)
            yield within(name, ours, base_name, theirs, target)


def low_count() -> Iterator[Row]:
    path = data.quest(TEN)
    ours = isolated(_measured, path, 1, 50)
    work = f"10M baskets at count 50: {ours['fingerprint'][0]:,} itemsets"
    yield within("a Python worker", ours["worker"], "2 GB", 2e9, 1, gigabytes)
    for method in ("eclat", "fpgrowth"):
        theirs, found = isolated(peers.pyfim, path, 50, TEN, method)
        require_equal(ours["fingerprint"], found, "pyfim")
        yield faster(work, ours["seconds"], f"pyfim `{method}`", theirs, 2)


def _measured(path: Path, runs: int, min_count: int) -> dict[str, Any]:
    seconds, result = mine(path, runs, min_count=min_count)
    memory = {"driver": peak_bytes(), "worker": worker_peak_bytes()}
    return memory | {
        "seconds": seconds,
        "phases": result.manifest["seconds"],
        "fingerprint": result_fingerprint(result),
    }
