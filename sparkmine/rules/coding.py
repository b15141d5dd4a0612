"""Arrow lists of items to sets of codes and back. An item's code is its place in a sorted vocabulary."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.kernels.sets import Sets, offsets_of

Column: TypeAlias = pa.Array | pa.ChunkedArray


def vocabulary_of(*columns: Column) -> pa.Array:
    """The distinct items of these columns of items, or of lists of them, in order."""
    distinct = [pc.unique(pc.list_flatten(each) if pa.types.is_list(each.type) else each) for each in columns]
    return pc.unique(pa.concat_arrays(distinct)).sort()


def encode(lists: Column, vocabulary: pa.Array) -> Sets:
    """The lists as they stand: a null one is empty, and a null or unknown item is -1."""
    items = pc.list_flatten(lists)
    common = pa.int64() if pa.types.is_integer(vocabulary.type) else vocabulary.type
    if pa.types.is_floating(common):
        items = pc.add(items, pa.scalar(0, common))  # as in mining, -0.0 is 0.0
    codes = pc.index_in(items.cast(common), vocabulary.cast(common)).fill_null(-1)
    return Sets(offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy()), np.array(codes, np.int32))


def decode(sets: Sets, values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(sets.offsets, values.take(sets.items))
