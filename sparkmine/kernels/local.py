"""Run any local miner on some baskets."""

from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

import numpy as np

from sparkmine.kernels.intervals import Intervals, Overflow, PatternTree
from sparkmine.kernels.miners import MINERS
from sparkmine.kernels.miners.fpgrowth import fpgrowth
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Array, Sets

_LARGE = 500_000  # intervals


class LocalCover(NamedTuple):
    """A miner's cover as it wrote it, and the item that each of its numbers stands for."""

    packed: Intervals | PatternTree
    items: Array

    def cover(self, codes: Array | None = None) -> Intervals:
        """The cover, with item `i` renamed `codes[i]`."""
        return self.packed.recode(self.items if codes is None else codes[self.items])


def mine_locally(algorithm: str, baskets: Sets, search: Search, all_frequent: bool = False) -> LocalCover:
    """Run a miner on the items that are frequent in these baskets, unless all are known to be."""
    items = np.arange(len(search.roots))
    if not all_frequent:
        frequent = np.bincount(baskets.items, minlength=len(items)) >= search.min_count
        baskets, items = baskets.recode(np.where(frequent, np.cumsum(frequent) - 1, -1)), items[frequent]
    miner, search = MINERS[algorithm], search._replace(roots=search.roots[items])
    if search.uncounted is not None:
        search = search._replace(uncounted=search.uncounted[items])
    mine = getattr(import_module(f"sparkmine.kernels.miners.{algorithm}"), algorithm)
    if miner.level_wise and search.limit > _LARGE:
        with suppress(Overflow):
            return LocalCover(mine(baskets, search._replace(limit=_LARGE)), items)
        # A level-wise miner needs minutes and gigabytes to reach the limit. FP-growth finds out at once.
        fpgrowth(baskets, search._replace(lists_all=search.lists_all or miner.lists_all))
    return LocalCover(mine(baskets, search), items)
