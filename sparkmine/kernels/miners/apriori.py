"""Apriori (Agrawal and Srikant 1994): join, prune and count, level by level."""

from collections.abc import Iterator

import numpy as np

from sparkmine.kernels.index import SetIndex
from sparkmine.kernels.intervals import Intervals, collect
from sparkmine.kernels.join import join
from sparkmine.kernels.pairs import frequent_pairs
from sparkmine.kernels.recount import Candidates
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Sets


def apriori(baskets: Sets, search: Search) -> Intervals:
    return collect(levels(baskets, search), search.limit)


def levels(baskets: Sets, search: Search) -> Iterator[Intervals]:
    """The frequent itemsets of one item, then of two, and so on."""
    level, length = frequent_items(baskets, search), 1
    while level.size:
        yield level
        if length == search.max_length:
            return
        if length == 1:
            level = Intervals.plain(*frequent_pairs(baskets, search))
        else:
            joined = join(SetIndex(level.bottoms), bool(search.roots.all()))
            level = collect((keep_frequent(sets, baskets, search) for sets, _ in joined), search.limit)
        length += 1


def frequent_items(baskets: Sets, search: Search) -> Intervals:
    counts = np.bincount(baskets.items, minlength=len(search.roots))
    items = np.flatnonzero(search.roots & (counts >= search.min_count))
    return Intervals.plain(Sets.of_width(items, 1), counts[items])


def keep_frequent(candidates: Sets, baskets: Sets, search: Search) -> Intervals:
    counts = Candidates(candidates).count(baskets)
    return Intervals.plain(candidates, counts).take(counts >= search.min_count)
