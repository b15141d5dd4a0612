"""From recounted candidates to an exact cover."""

import numpy as np

from sparkmine.kernels.intervals import Intervals
from sparkmine.kernels.miners.fpgrowth import fpgrowth
from sparkmine.kernels.recount import Cells
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Sets


def refine(candidates: Intervals, cells: Cells, min_count: int, limit: int) -> Intervals:
    """A cover of the frequent itemsets within the candidates, whose counts are those of their bottoms.

    A candidate with no cells is exact as it stands. The cells of any other are a small weighted database
    over its extras, which FP-growth splits into exact intervals. All are mined in one run: each cell is a
    basket whose root is a made-up item that stands for its candidate.
    """
    keys = cells.keys
    owners = keys.items[keys.offsets[:-1]]
    frequent = candidates.counts >= min_count
    is_split = np.bincount(owners, minlength=candidates.size) > 0
    exact, split = candidates.take(frequent & ~is_split), np.flatnonzero(frequent & is_split)
    if not len(split):
        return exact

    kept = frequent[owners]
    lacking = keys.spans(keys.offsets[:-1][kept] + 1, keys.lengths[kept] - 1)
    complete = candidates.counts.copy()
    np.subtract.at(complete, owners, cells.weights)
    whole = split[complete[split] > 0]
    held = Sets.concat([candidates.extras.take(owners[kept]).minus(lacking), candidates.extras.take(whole)])
    first_root = candidates.extras.span
    roots = first_root + np.searchsorted(split, np.concatenate([owners[kept], whole]))
    items = np.arange(first_root + len(split))
    found = fpgrowth(
        held.union(Sets.of_width(roots, 1)),
        Search(min_count, roots=items >= first_root, limit=limit),
        weights=np.concatenate([cells.weights[kept], complete[whole]]),
    ).recode(items)

    bottoms = candidates.bottoms.take(split[found.bottoms.lasts - first_root])
    gained = found.bottoms.where(found.bottoms.items < first_root)
    return Intervals.concat([exact, found._replace(bottoms=bottoms.union(gained))])
