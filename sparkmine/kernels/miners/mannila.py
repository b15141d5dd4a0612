"""Mannila, Toivonen and Verkamo (1994): as Apriori, but a pass may count several lengths."""

from collections.abc import Iterator
from itertools import islice

from sparkmine.kernels.index import SetIndex
from sparkmine.kernels.intervals import Intervals, collect
from sparkmine.kernels.join import join
from sparkmine.kernels.miners import apriori
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Sets

_FEW = 20_000  # candidates


def mannila(baskets: Sets, search: Search) -> Intervals:
    return collect(_passes(baskets, search), search.limit)


def _passes(baskets: Sets, search: Search) -> Iterator[Intervals]:
    """The frequent itemsets that each pass finds. Items and pairs are counted in arrays, as by Apriori."""
    longest = Sets.empty(0)
    for level in islice(apriori.levels(baskets, search), 2):
        yield level
        longest = level.bottoms.take(level.bottoms.lengths == 2)
    while longest.rows and longest.lengths[0] < search.max_length:
        found, length = [], 0
        for candidates in _candidates(longest, search):
            found.append(apriori.keep_frequent(candidates, baskets, search))
            length = max(length, candidates.lengths.max(initial=0))
        frequent = collect(found, search.limit)
        yield frequent
        longest = frequent.bottoms.take(frequent.bottoms.lengths == length)


def _candidates(frequent: Sets, search: Search) -> Iterator[Sets]:
    """Batches of those one item longer. If they are few, they are joined in turn as if all were frequent."""
    all_roots = bool(search.roots.all())
    lengths = [frequent]
    while lengths[-1].rows and lengths[-1].lengths[0] < search.max_length:
        batches = (sets for sets, _ in join(SetIndex(lengths[-1]), all_roots))
        first = list(islice(batches, 2))
        if len(first) > 1 or sum(sets.rows for sets in [*first, *lengths[1:]]) > _FEW:
            if len(lengths) > 1:
                break
            yield from first
            yield from batches
            return
        lengths.append(Sets.concat(first))
    yield Sets.concat(lengths[1:])
