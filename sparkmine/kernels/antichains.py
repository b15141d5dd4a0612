"""Restrict a cover to the itemsets that hold no item together with a relative of it."""

import numpy as np

from sparkmine.kernels.intervals import Intervals, Overflow
from sparkmine.kernels.sets import Array, Sets


def unrelated(cover: Intervals, relatives: Sets, limit: int) -> Intervals:
    """An interval with related extras is split in two on the first of them: without it, and with it."""
    cover = cover.take(cover.bottoms.tally(_has_relative(cover.bottoms, cover.bottoms, relatives)) == 0)
    done: list[Intervals] = []
    while cover.size:
        extras = cover.extras.where(~_has_relative(cover.extras, cover.bottoms, relatives))
        cover = cover._replace(extras=extras)
        clashes = np.flatnonzero(_has_relative(extras, extras, relatives))
        rows, firsts = np.unique(extras.owners[clashes], return_index=True)
        done.append(cover.take(np.bincount(rows, minlength=cover.size) == 0))
        limit -= done[-1].size
        if 2 * len(rows) > limit:
            raise Overflow
        pivots, split = Sets.of_width(extras.items[clashes[firsts]], 1), cover.take(rows)
        without = split._replace(extras=split.extras.minus(pivots))
        cover = Intervals.concat([without, without._replace(bottoms=split.bottoms.union(pivots))])
    return Intervals.concat(done)


def _has_relative(sets: Sets, others: Sets, relatives: Sets) -> Array:
    """For each entry of `sets`, whether the set in the same row of `others` has a relative of it."""
    beside = others.take(sets.owners)
    return beside.tally(relatives.holds(sets.items[beside.owners], beside.items)) > 0
