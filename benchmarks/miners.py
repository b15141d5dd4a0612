"""The experiment of the Close paper: local miners alone, on one core, from baskets to itemsets in memory."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks import choices, data, plots
from benchmarks.measuring import Row, fingerprint, require_equal, seconds, timed
from sparkmine.kernels import threads
from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.listing import Itemsets
from sparkmine.kernels.local import mine_locally
from sparkmine.kernels.miners import MINERS
from sparkmine.kernels.search import UNLIMITED, Search
from sparkmine.kernels.sets import Sets

# The data sets of the Close paper, and supports in its ranges.
SUPPORTS = {
    "T10I4D100K": (0.02, 0.01, 0.005, 0.0025),
    "T20I6D100K": (0.02, 0.01, 0.005, 0.0025),
    "C20D10K": (0.2, 0.1, 0.05, 0.025),
    "C73D10K": (0.9, 0.8, 0.75, 0.7),
}


def mine_itemsets(baskets: Sets, min_count: int, kind: str, algorithm: str = "fpgrowth") -> Itemsets:
    threads._MOST_THREADS = 1
    counts = np.bincount(baskets.items)
    items = np.argsort(-counts, kind="stable")[: (counts >= min_count).sum()]
    ranks = np.full(len(counts), -1)
    ranks[items] = np.arange(len(items))
    mined = mine_locally(algorithm, baskets.recode(ranks), Search(min_count, items >= 0), all_frequent=True)
    lattice = Lattice(mined.cover(items), baskets.rows, MINERS[algorithm].disjoint)
    return lattice.itemsets(kind, UNLIMITED, UNLIMITED)


def close_and_apriori() -> Iterator[Row]:
    panels: dict[str, list[tuple[float, float, float]]] = {}
    for name, supports in SUPPORTS.items() if data.has_public_data() else ():
        if not choices.wanted(name):
            continue
        baskets, panels[name] = Sets.of(data.public_baskets(name)), []
        for support in supports:
            mine = partial(mine_itemsets, baskets, round(support * baskets.rows), "all")
            close, apriori, fpgrowth = (
                timed(partial(mine, each)) for each in ("close", "apriori", "fpgrowth")
            )
            require_equal(
                _fingerprint(close.value, baskets.rows), _fingerprint(apriori.value, baskets.rows), name
            )
            panels[name].append((support, close.seconds, apriori.seconds))
        yield {
            "data and support": f"{name} at {supports[-1]:.2%}",
            "itemsets": f"{close.value.sets.rows:,}",
            "Close": seconds(close.seconds),
            "Apriori": seconds(apriori.seconds),
            "FP-growth": seconds(fpgrowth.seconds),
        }
    if choices.writes():
        plots.curves("close", panels)


def _fingerprint(itemsets: Itemsets, baskets: int) -> tuple[int, int]:
    return fingerprint(
        pa.table({"items": pa.ListArray.from_arrays(*itemsets.sets), "freq": itemsets.counts}), baskets
    )
