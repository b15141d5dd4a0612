"""Lines that agree on some keys packed into one row, so that Spark has far fewer rows to group."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as T

from sparkmine.kernels.batching import batched
from sparkmine.reading.fields import DROPPED, RUN_LENGTH
from sparkmine.reading.text.cells import mask
from sparkmine.spark.cluster import BatchFunction

_TALLY_ROWS = 2**20


def packing(
    parse: BatchFunction, schema: T.StructType, keys: Sequence[str]
) -> tuple[BatchFunction, T.StructType]:
    """`parse` and its schema, with each run of equal `keys` and `DROPPED` as a row of arrays."""
    shared = {*keys, DROPPED}

    def parse_and_pack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if shared == set(schema.names):
            return _tally(parse(batches))
        return (_pack(batch, keys) for batch in parse(batches))

    fields = [
        each if each.name in shared else T.StructField(each.name, T.ArrayType(each.dataType))
        for each in schema
    ]
    return parse_and_pack, T.StructType(fields).add(RUN_LENGTH, T.LongType())


def _tally(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """With no arrays to fill, equal rows need not be neighbours."""
    for some in batched(batches, len, _TALLY_ROWS):
        rows = pa.Table.from_batches(some)
        tally = rows.group_by(rows.column_names, use_threads=False).aggregate([([], "count_all")])
        yield from tally.rename_columns([*rows.column_names, RUN_LENGTH]).to_batches()


def _pack(batch: pa.RecordBatch, keys: Sequence[str]) -> pa.RecordBatch:
    changes = np.zeros(len(batch) - 1, bool)
    for cells in (batch[key] for key in (*keys, DROPPED)):
        changes |= mask(pc.not_equal(cells[1:], cells[:-1])) | np.diff(mask(cells.is_null()))
    offsets = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    columns = {
        name: cells.take(offsets[:-1])
        if name in (*keys, DROPPED)
        else pa.ListArray.from_arrays(offsets, cells)
        for name, cells in zip(batch.schema.names, batch.columns, strict=True)
    }
    return pa.RecordBatch.from_pydict({**columns, RUN_LENGTH: np.diff(offsets)})
