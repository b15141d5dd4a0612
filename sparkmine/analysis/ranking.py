"""Put the rows of a result in order of a measure. Imports neither pyspark nor numba."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import OptionError
from sparkmine.rules.measures import BEST_WHEN_LOW

_TIE_BREAKERS = ("confidence", "lift", "freq")


def best_first(table: pa.Table, measure: str, reverse: bool = False, limit: int | None = None) -> pa.Table:
    return rows_at(table, as_numpy(ranking(table, measure, reverse, limit)))


def rows_at(table: pa.Table, rows: np.ndarray) -> pa.Table:
    if len(rows) < len(table):  # `take` would first copy all the chunks into one; `filter` does not
        table = table.filter(as_arrow(np.bincount(rows, minlength=len(table)) > 0))
        rows = np.unique(rows, return_inverse=True)[1]
    return table.take(as_arrow(rows))


def ranking(table: pa.Table, measure: str, reverse: bool = False, limit: int | None = None) -> pa.Array:
    """The positions of the first `limit` rows by `measure`, best first. Undefined values come last."""
    measures = [column.name for column in table.schema if is_number(column.type)]
    if measure not in measures:
        raise OptionError(f"cannot sort by {measure}: choose from {', '.join(measures)}")
    keys = {measure: "ascending" if (measure in BEST_WHEN_LOW) != reverse else "descending"}
    keys |= {name: "descending" for name in _TIE_BREAKERS if name in measures and name != measure}
    rows = as_arrow(np.arange(len(table)))
    if limit and limit < len(table) - table[measure].null_count:
        # Only the rows at or beyond the last place's value need sorting.
        values = as_numpy(table[measure]) * (1 if keys[measure] == "ascending" else -1)
        rows = rows.filter(as_arrow(values <= np.partition(values, limit - 1)[limit - 1]))
    return rows.take(pc.sort_indices(table.select(list(keys)).take(rows), list(keys.items()))[:limit])


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def as_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Numbers, with NaN for null. Arrow's own `to_numpy` imports pandas, which would outlast a small run."""
    if not len(column):
        return np.empty(0, np.int64)
    if column.null_count:
        column = pc.fill_null(column.cast(pa.float64()), as_arrow(np.array([np.nan]))[0])
    return np.from_dlpack(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)


def as_arrow(values: np.ndarray) -> pa.Array:
    """Numbers or truth values. `pa.array` imports pandas too."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])
