"""Consecutive lines of one receipt packed into one row, so that Spark has far fewer rows to group."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as T

from sparkmine.cluster import BatchFunction
from sparkmine.io.columns import DROPPED, RUN_LENGTH


def packing(
    parse: BatchFunction, schema: T.StructType, keys: Sequence[str]
) -> tuple[BatchFunction, T.StructType]:
    """`parse` and its schema, with each run of equal `keys` and `DROPPED` as a row of arrays."""
    shared = {*keys, DROPPED}

    def parse_and_pack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (_pack(batch, keys) for batch in parse(batches))

    fields = [
        each if each.name in shared else T.StructField(each.name, T.ArrayType(each.dataType))
        for each in schema
    ]
    return parse_and_pack, T.StructType(fields).add(RUN_LENGTH, T.LongType())


def _pack(batch: pa.RecordBatch, keys: Sequence[str]) -> pa.RecordBatch:
    changes = np.diff(batch[DROPPED].fill_null(0).to_numpy()) != 0
    for key in keys:
        cells = batch[key].fill_null("")  # no cell is empty: a blank one is null
        changes |= pc.not_equal(cells[1:], cells[:-1]).to_numpy(zero_copy_only=False)
    offsets = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    columns = {
        name: cells.take(offsets[:-1])
        if name in (*keys, DROPPED)
        else pa.ListArray.from_arrays(offsets, cells)
        for name, cells in zip(batch.schema.names, batch.columns, strict=True)
    }
    return pa.RecordBatch.from_pydict({**columns, RUN_LENGTH: np.diff(offsets)})
