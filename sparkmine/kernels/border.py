"""The negative border (Toivonen 1996): if none of its itemsets is frequent, a sample has missed nothing."""

import numpy as np

from sparkmine.kernels.index import ABSENT, SetIndex
from sparkmine.kernels.intervals import Intervals, collect
from sparkmine.kernels.join import join
from sparkmine.kernels.recount import Candidates
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Sets


def with_border(sampled: Intervals, search: Search) -> Intervals:
    """A sample's cover as candidates, with every root and its negative border, less the border's pairs.

    Those are nearly all pairs, and are counted in an array. A border set's subsets are generators in the
    sample, and a cover has each generator as a bottom, so joining the bottoms finds the whole border.
    """
    lengths = sampled.bottoms.lengths
    index = SetIndex(sampled.bottoms.take((lengths > 1) & (lengths < search.max_length)))
    border = collect(
        (Intervals.plain(sets) for sets, _ in join(index, bool(search.roots.all()))), search.limit
    )
    roots = Intervals.plain(Sets.of_width(np.flatnonzero(search.roots), 1))
    return Intervals.concat([sampled, roots, border]).merged()


def missed(sampled: Intervals, frequent: Sets) -> Sets:
    """Those of some truly frequent itemsets that the sample did not find."""
    doubtful = frequent.take(SetIndex(sampled.bottoms).find(frequent) == ABSENT)
    return doubtful.take(Candidates(doubtful).first_holders(sampled.tops) == ABSENT)
