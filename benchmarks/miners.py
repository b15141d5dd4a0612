"""sparkmine beside the other miners."""

from collections.abc import Iterator

from benchmarks import data, peers, plots
from benchmarks.measuring import (
    Row,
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
    works = [(name, data.public(name), *PUBLIC[name], 15) for name in names]
    works.append(("1M baskets", data.quest(data.MILLION), 1000, [2000, 2], 100))
    peers.mllib(data.quest(80_000), 1600, 80_000, 2, 0)  # to warm it up
    times = {}
    for name, path, min_count, partitions, target in works:
        ours, result = mine(path, 5, min_count=min_count)
        baskets, itemsets = result.manifest["baskets"], result.manifest["itemsets"]
        expected = result_fingerprint(result)
        del result
        tries = (peers.mllib(path, min_count, baskets, each, itemsets) for each in partitions)
        theirs, found = min(tries, key=lambda each: each.seconds)
        prints = found.mapInArrow(_fingerprints(baskets), "rows long, hash string").collect()
        found.sparkSession.catalog.clearCache()
        require_equal(expected, (sum(n for n, _ in prints), sum(int(h) for _, h in prints) % 2**64), name)
        times[name] = ours, theirs
        yield faster(f"{name} at count {min_count:,}: {itemsets:,} itemsets", ours, "MLlib", theirs, target)
    plots.paired_bars("mllib", "MLlib FPGrowth", times)


def one_machine() -> Iterator[Row]:
    quick = [(peers.pyfim, "eclat"), (peers.pyfim, "fpgrowth"), (peers.rusket, "fpgrowth")]
    slow = [(peers.mlxtend, "fpgrowth")]
    for baskets, contenders in ((80_000, quick + slow), (data.MILLION, quick), (10 * data.MILLION, quick)):
        path = data.quest(baskets)
        ours, expected = isolated(timed_fingerprint, path, baskets // 1000)
        for peer, method in contenders:
            theirs, found = isolated(peer, path, baskets // 1000, baskets, method)
            require_equal(expected, found, peer.__name__)
            target = 5 if baskets > data.MILLION else None
            yield faster(f"{baskets:,} baskets", ours, f"{peer.__name__} `{method}`", theirs, target)


def timed_fingerprint(path, min_count):
    seconds, result = mine(path, min_count=min_count)
    return seconds, result_fingerprint(result)


def _fingerprints(baskets: int):
    def each_batch(batches):
        import pyarrow as pa

        for batch in batches:
            rows, total = fingerprint(pa.table(batch), baskets)
            yield pa.record_batch([pa.array([rows]), pa.array([str(total)])], names=["rows", "hash"])

    return each_batch
