"""Dynamic itemset counting (Brin, Motwani, Ullman and Tsur 1997): read the baskets round and round.

At each stop on the way, counting starts for any itemset whose subsets all look frequent so far. It ends for
those that have seen every basket. Items and pairs are counted first, in arrays, as by Apriori.
"""

from itertools import cycle, islice

import numpy as np

from sparkmine.kernels.index import ABSENT, SetIndex
from sparkmine.kernels.intervals import Intervals, Overflow, collect
from sparkmine.kernels.join import join
from sparkmine.kernels.miners import apriori
from sparkmine.kernels.recount import Candidates
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Array, Sets

_STOPS = 4  # in a round
_SIGMAS = 1  # the benefit of the doubt: one that is found late makes all its supersets late
_MOST_GUESSED = 2**21  # with more itemsets than this, only a full count makes one look frequent


def dic(baskets: Sets, search: Search) -> Intervals:
    short = collect(islice(apriori.levels(baskets, search), 2), search.limit)
    sets, counts, seen = short.bottoms, short.counts, np.full(short.size, baskets.rows)
    is_joined = sets.lengths == 1
    # Interleaved, so that each is like the whole even where the baskets are sorted.
    stretches = [baskets.take(np.arange(first, baskets.rows, _STOPS)) for first in range(_STOPS)]
    for stretch in cycle(stretches):
        is_frequent = counts >= search.min_count
        if is_frequent.sum() > search.limit:
            raise Overflow
        share = seen / max(1, baskets.rows)
        expected = search.min_count * share
        on_course = (counts > 1) & (counts >= expected - _SIGMAS * np.sqrt(expected * (1 - share)))
        looks_frequent = is_frequent | (on_course & (sets.rows < _MOST_GUESSED))
        # A set that has fallen behind is joined again if it catches up, as its partners may be new by then.
        new = _new_candidates(sets, looks_frequent, looks_frequent & ~is_joined, search)
        sets, zeros = Sets.concat([sets, new]), np.zeros(new.rows, np.int64)
        counts, seen = np.append(counts, zeros), np.append(seen, zeros)
        is_joined = np.append(looks_frequent, zeros > 0)
        counting = np.flatnonzero(seen < baskets.rows)
        if not len(counting):
            break
        counts[counting] += Candidates(sets.take(counting)).count(stretch)
        seen[counting] += stretch.rows
    return Intervals.plain(sets, counts).take(counts >= search.min_count)


def _new_candidates(sets: Sets, looks_frequent: Array, is_news: Array, search: Search) -> Sets:
    """Only the lengths at which another set has come to look frequent can give any."""
    lengths = sets.lengths
    wanted = looks_frequent & np.isin(lengths, np.unique(lengths[is_news])) & (lengths < search.max_length)
    known = SetIndex(sets)
    joined = join(SetIndex(sets.take(wanted)), bool(search.roots.all()))
    return Sets.concat([batch.take(known.find(batch) == ABSENT) for batch, _ in joined])
