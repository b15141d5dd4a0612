"""Count given itemsets in encoded baskets, with the recount pass."""

import numpy as np
import pyarrow as pa

from sparkmine.kernels.codes import positions, row_positions
from sparkmine.kernels.index import SetIndex
from sparkmine.kernels.intervals import Intervals
from sparkmine.kernels.sets import Array, Sets, slices
from sparkmine.mining.items import as_items
from sparkmine.passes.dataset import Dataset, Vocabulary
from sparkmine.passes.deal import by_label
from sparkmine.passes.recount import recount_pass

_PASS_ENTRIES = 20_000_000  # candidates go to the tasks in one message, which Spark Connect caps at 128 MiB


def group_numbers(data: Dataset, keys: pa.Table) -> Array:
    """The number of each row's group, or -1. With no columns, every row is in the one group."""
    known = data.tally.keys
    if not known.column_names:
        return np.zeros(len(keys), np.int64)
    columns = [as_items(column, kind) for column, kind in zip(keys.columns, known.schema.types, strict=True)]
    return row_positions(pa.table(columns, schema=known.schema), known)


def count_itemsets(data: Dataset, itemsets: Sets, items: pa.Array, groups: Array) -> Array:
    """How many baskets of its group hold each set of positions in `items`."""
    items, lengths = as_items(items, data.tally.items.type), itemsets.lengths
    vocabulary = Vocabulary.of(data.tally.where(positions(data.tally.items, items) >= 0))
    ranking = data.rank(vocabulary, 1, None)
    sets = itemsets.recode(positions(items, ranking.items))

    counts = np.where(lengths == 0, np.append(data.sizes, 0)[groups], 0)
    possible = np.flatnonzero((lengths > 0) & (sets.lengths == lengths) & (groups >= 0))
    for start, stop in slices(lengths[possible] + 8, _PASS_ENTRIES):
        rows = possible[start:stop]
        rows_of = {g: rows[own] for g, own in enumerate(by_label(groups[rows], len(data.sizes))) if len(own)}
        indexes = {group: SetIndex(sets.take(own)) for group, own in rows_of.items()}
        distinct = {
            group: Intervals.plain(index.sets.take(index.is_first)) for group, index in indexes.items()
        }
        for group, counted in recount_pass(data, ranking, distinct).items():
            counts[rows_of[group]] = counted.counts[indexes[group].codes]
    return counts
