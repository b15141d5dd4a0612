"""Put the rows of a result in order of a measure. Imports neither pyspark nor numba."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import OptionError
from sparkmine.rules.measures import BEST_WHEN_LOW

_TIE_BREAKERS = ("confidence", "lift", "freq")


def best_first(table: pa.Table, measure: str, reverse: bool = False, limit: int | None = None) -> pa.Table:
    rows = ranking(table, measure, reverse, limit).to_numpy()
    if len(rows) < len(table):  # `take` would first copy all the chunks into one; `filter` does not
        table = table.filter(np.bincount(rows, minlength=len(table)) > 0)
        rows = np.searchsorted(np.sort(rows), rows)
    return table.take(rows)


def ranking(table: pa.Table, measure: str, reverse: bool = False, limit: int | None = None) -> pa.Array:
    """The positions of the first `limit` rows by `measure`, best first. Undefined values come last."""
    measures = [column.name for column in table.schema if is_number(column.type)]
    if measure not in measures:
        raise OptionError(f"cannot sort by {measure}: choose from {', '.join(measures)}")
    keys = {measure: "ascending" if (measure in BEST_WHEN_LOW) != reverse else "descending"}
    keys |= {name: "descending" for name in _TIE_BREAKERS if name in measures and name != measure}
    rows = pa.array(np.arange(len(table)))
    if limit and limit < len(table) - table[measure].null_count:
        # Only the rows at or beyond the last place's value need sorting.
        values = table[measure].to_numpy() * (1 if keys[measure] == "ascending" else -1)
        rows = rows.filter(values <= np.partition(values, limit - 1)[limit - 1])
    return rows.take(pc.sort_indices(table.select(list(keys)).take(rows), list(keys.items()))[:limit])


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)
