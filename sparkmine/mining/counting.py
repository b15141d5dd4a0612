"""Count given itemsets in a DataFrame of baskets, with the passes that mining uses."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from sparkmine.cluster import plain_errors
from sparkmine.kernels.index import SetIndex
from sparkmine.kernels.intervals import Intervals
from sparkmine.kernels.sets import Array, Sets, offsets_of, slices
from sparkmine.mining.baskets import Baskets
from sparkmine.mining.lookups import as_items, listed_items, read_lookup, with_taxonomy
from sparkmine.passes.codes import factorize, positions, row_positions
from sparkmine.passes.dataset import Dataset, Vocabulary
from sparkmine.passes.deal import by_label
from sparkmine.passes.recount import recount_pass
from sparkmine.passes.taxonomy import Taxonomy

_PASS_ENTRIES = 20_000_000  # candidates go to the tasks in one message, which Spark Connect caps at 128 MiB


@plain_errors()
def count_itemsets(
    frame: DataFrame,
    itemsets: pa.Table,
    *,
    items_col: str = "items",
    group_by: Sequence[str] = (),
    taxonomy: DataFrame | pa.Table | None = None,
    exclude: Sequence[object] = (),
    scratch_dir: str | None = None,
) -> tuple[Array, Array]:
    """For each row of `items` and group keys: how many of the group's baskets hold it, of how many."""
    edges = taxonomy if isinstance(taxonomy, pa.Table) else read_lookup(taxonomy, "taxonomy", "parent")
    baskets, edges = with_taxonomy(Baskets.of(frame, items_col, group_by), edges)
    hierarchy = None if edges is None else Taxonomy.of(edges, listed_items(exclude, baskets.item_type))
    with baskets.encoded(hierarchy, scratch_dir) as data:
        groups = np.zeros(len(itemsets), np.int64)
        if group_by:
            keys = data.tally.keys
            wanted = [
                as_items(itemsets[name], field.type)
                for name, field in zip(group_by, keys.schema, strict=True)
            ]
            groups = row_positions(pa.table(wanted, schema=keys.schema), keys)
        sizes = np.append(data.sizes, 0)[groups]
        return _count(data, itemsets["items"], groups, sizes), sizes


def _count(data: Dataset, lists: pa.ChunkedArray, groups: Array, sizes: Array) -> Array:
    codes, items = factorize(pc.list_flatten(lists))
    items = as_items(items, data.tally.items.type)
    vocabulary = Vocabulary.of(data.tally.where(positions(data.tally.items, items) >= 0))
    ranking = data.rank(vocabulary, 1, None)
    lengths = np.asarray(pc.list_value_length(lists))
    sets = Sets(offsets_of(lengths), codes).recode(positions(items, ranking.items))

    counts = np.where(lengths == 0, sizes, 0)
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
