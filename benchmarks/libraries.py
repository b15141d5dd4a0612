"""sparkmine beside the other libraries."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from benchmarks import choices, data, peers
from benchmarks.measuring import (
    Row,
    Timed,
    faster,
    fingerprint,
    isolated,
    mine,
    require_equal,
    result_fingerprint,
)

# A count at which MLlib takes about ten seconds on two cores, and its best `numPartitions` there. Where
# that is in doubt, each is timed.
PUBLIC = {
    "retail": (89, [2, 2000]),
    "T10I4D100K": (1000, [2]),
    "T20I6D100K": (5500, [2]),
    "chess": (1150, [64]),
    "connect": (42000, [2]),
    "mushroom": (200, [2]),
    "C20D10K": (50, [2]),
    "C73D10K": (5300, [2]),
}


def mllib() -> Iterator[Row]:
    names = PUBLIC if data.has_public_data() else ()
    works = [(f"{name} at count {PUBLIC[name][0]:,}", data.public(name), *PUBLIC[name], 15) for name in names]
    count = max(20, data.MILLION // 1000)
    works.append(
        (f"{data.MILLION:,} baskets at count {count:,}", data.quest(data.MILLION), count, [2000, 2], 200)
    )
    peers.mllib(data.quest(80_000), 1600, 80_000, 2, 0)  # to warm it up
    for name, path, min_count, partitions, target in works:
        if not choices.wanted(name):
            continue
        ours, result = mine(path, max(2, choices.runs()), min_count=min_count)
        baskets, itemsets = result.manifest["baskets"], result.manifest["itemsets"]
        expected = result_fingerprint(result)
        del result
        tries = (peers.mllib(path, min_count, baskets, each, itemsets) for each in partitions)
        theirs, found = min(tries, key=lambda each: each.seconds)
        prints = found.mapInArrow(_fingerprints(baskets), "rows long, hash string").collect()
        found.sparkSession.catalog.clearCache()
        require_equal(expected, (sum(n for n, _ in prints), sum(int(h) for _, h in prints) % 2**64), name)
        yield faster(f"{name}: {itemsets:,} itemsets", ours, "MLlib", theirs, target)


def one_machine() -> Iterator[Row]:
    quick = [(peers.pyfim, "eclat"), (peers.pyfim, "fpgrowth"), (peers.rusket, "fpgrowth")]
    slow = [(peers.mlxtend, "fpgrowth")]
    sizes = ((choices.scaled(80_000), quick + slow), (data.MILLION, quick), (10 * data.MILLION, quick))
    for baskets, contenders in sizes:
        if not choices.wanted(work := f"{baskets:,} baskets"):
            continue
        path, count = data.quest(baskets), max(20, baskets // 1000)
        ours, expected = isolated(locally, path, count, 2)
        for peer, method in contenders:
            theirs, found = isolated(peer, path, count, baskets, method)
            require_equal(expected, found, peer.__name__)
            target = 10 if baskets > data.MILLION and peer is peers.pyfim else None
            yield faster(work, ours, f"{peer.__name__} `{method}`", theirs, target)


def locally(path: Path, min_count: int, runs: int) -> Timed:
    """The time on the local engine, and the fingerprint of its answer."""
    mine(data.quest(80_000), 1, on_spark=False, min_count=20)  # loads the kernels
    seconds, result = mine(path, runs, on_spark=False, min_count=min_count)
    return Timed(seconds, result_fingerprint(result))


def _fingerprints(baskets: int) -> Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]:
    def each_batch(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows, total = fingerprint(pa.table(batch), baskets)
            yield pa.record_batch([pa.array([rows]), pa.array([str(total)])], names=["rows", "hash"])

    return each_batch
