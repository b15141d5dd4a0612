"""The kernels alone, on one core, from baskets in memory to itemsets in memory."""

import gc
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
import pyarrow as pa

from benchmarks import data, peers, plots
from benchmarks.measuring import Row, fingerprint, require_equal, seconds, timed, times
from sparkmine.kernels import threads
from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.listing import Itemsets
from sparkmine.kernels.local import mine_locally
from sparkmine.kernels.miners import MINERS
from sparkmine.kernels.search import UNLIMITED, Search
from sparkmine.kernels.sets import Sets

COUNTS = {
    "retail": 9,
    "T10I4D100K": 20,
    "T20I6D100K": 150,
    "chess": 1600,
    "connect": 54000,
    "mushroom": 600,
    "C20D10K": 500,
    "C73D10K": 7000,
}
# The data sets of the Close paper, and supports in its ranges.
SUPPORTS = {
    "T10I4D100K": (0.02, 0.01, 0.005, 0.0025),
    "T20I6D100K": (0.02, 0.01, 0.005, 0.0025),
    "C20D10K": (0.2, 0.1, 0.05, 0.025),
    "C73D10K": (0.9, 0.8, 0.75, 0.7),
}


def mine_itemsets(baskets: Sets, min_count: int, kind: str, algorithm: str = "fpgrowth") -> Itemsets:
    threads.MOST_THREADS = 1
    counts = np.bincount(baskets.items)
    items = np.argsort(-counts, kind="stable")[: (counts >= min_count).sum()]
    ranks = np.full(len(counts), -1)
    ranks[items] = np.arange(len(items))
    mined = mine_locally(algorithm, baskets.recode(ranks), Search(min_count, items >= 0), all_frequent=True)
    lattice = Lattice(mined.cover(items), baskets.rows, MINERS[algorithm].disjoint)
    return lattice.itemsets(kind, UNLIMITED, UNLIMITED)


def beside_pyfim() -> Iterator[Row]:
    import fim

    gc.disable()  # which helps pyfim, with a tuple for each itemset
    ratios = []
    for name, min_count in COUNTS.items() if data.has_public_data() else ():
        lists = data.public_baskets(name)
        for kind, target in (("all", "s"), ("closed", "c")):
            ours, (sets, freq) = timed(partial(mine_itemsets, Sets.of(lists), min_count, kind))
            runs = [
                partial(method, lists, target=target, supp=-min_count) for method in (fim.eclat, fim.fpgrowth)
            ]
            theirs, found = min((timed(run) for run in runs), key=lambda each: each.seconds)
            counting = min(timed(partial(run, report="#")).seconds for run in runs)
            require_equal(
                _fingerprint(Itemsets(sets, freq), len(lists)),
                fingerprint(peers.pyfim_table(found), len(lists)),
                name,
            )
            ratios.append((theirs / ours, counting / ours))
            cells = (
                f"{name} at {min_count:,}",
                f"{len(freq):,} {kind}",
                *map(seconds, (ours, theirs, counting)),
            )
            yield _row(*cells, *map(times, ratios[-1]))
    means = map(geometric_mean, zip(*ratios, strict=True))
    yield _row("geometric mean", "", "", "", "", *map(times, means))


def close_and_apriori() -> Iterator[Row]:
    panels = {}
    for name, supports in SUPPORTS.items() if data.has_public_data() else ():
        baskets, panels[name] = Sets.of(data.public_baskets(name)), []
        for support in supports:
            mine = partial(mine_itemsets, baskets, round(support * baskets.rows), "all")
            close, apriori, fpgrowth = (
                timed(partial(mine, each)) for each in ("close", "apriori", "fpgrowth")
            )
            require_equal(*(_fingerprint(each.value, baskets.rows) for each in (close, apriori)), name)
            panels[name].append((support, close.seconds, apriori.seconds))
        yield {
            "data and support": f"{name} at {supports[-1]:.2%}",
            "itemsets": f"{close.value.sets.rows:,}",
            "Close": seconds(close.seconds),
            "Apriori": seconds(apriori.seconds),
            "FP-growth": seconds(fpgrowth.seconds),
        }
    plots.curves("close", panels)


def _fingerprint(itemsets: Itemsets, baskets: int) -> tuple[int, int]:
    return fingerprint(
        pa.table({"items": pa.ListArray.from_arrays(*itemsets.sets), "freq": itemsets.counts}), baskets
    )


def _row(*cells: str) -> Row:
    headings = (
        "data and count",
        "itemsets",
        "sparkmine",
        "pyfim",
        "pyfim counting only",
        "speed-up",
        "on counting",
    )
    return dict(zip(headings, cells, strict=True))
