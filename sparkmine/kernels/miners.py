"""The local miners. To add one, write a function from baskets and a `Search` to a cover, and list it here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparkmine.kernels.apriori import apriori
from sparkmine.kernels.close import close
from sparkmine.kernels.fpgrowth import fpgrowth
from sparkmine.kernels.intervals import Intervals, PatternTree
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Array, Sets


class Miner(NamedTuple):
    mine: Callable[[Sets, Search], Intervals | PatternTree]
    disjoint: bool  # whether no itemset is in two of its intervals


MINERS = {
    "fpgrowth": Miner(fpgrowth, disjoint=True),
    "close": Miner(close, disjoint=False),
    "apriori": Miner(apriori, disjoint=True),
}


class Mined(NamedTuple):
    """A miner's cover as it wrote it, and the item that each of its numbers stands for."""

    packed: Intervals | PatternTree
    items: Array

    def cover(self, codes: Array | None = None) -> Intervals:
        """The cover, with item `i` renamed `codes[i]`."""
        return self.packed.recode(self.items if codes is None else codes[self.items])


def mine_locally(algorithm: str, baskets: Sets, search: Search, all_frequent: bool = False) -> Mined:
    """Run a miner on the items that are frequent in these baskets, unless all are known to be."""
    items = np.arange(len(search.roots))
    if not all_frequent:
        frequent = np.bincount(baskets.items, minlength=len(items)) >= search.min_count
        baskets, items = baskets.recode(np.where(frequent, np.cumsum(frequent) - 1, -1)), items[frequent]
    return Mined(MINERS[algorithm].mine(baskets, search._replace(roots=search.roots[items])), items)
