"""The lines layout: each row is one product on one receipt."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkmine.errors import InputError
from sparkmine.io.columns import DROPPED, Drop, Field, fold
from sparkmine.io.input_options import InputOptions
from sparkmine.io.layouts.rows import carried, count_dropped
from sparkmine.io.source import COUNTERS, USED, Source
from sparkmine.io.table import Table, is_atomic, quoted

_RETURNED = COUNTERS[Drop.RETURNED]
_QUANTITIES = "_quantities"
# 0.1 + 0.2 - 0.3 is not zero in floating point.
_ROUNDING = 1e-12


def read(table: Table, options: InputOptions) -> Source:
    assert options.item_col is not None
    keys = _keys(options)
    fields = {**keys, "_item": Field(options.item_col, if_blank=Drop.NO_ITEM)}
    drops = {*table.drops, Drop.NO_BASKET_KEY, Drop.NO_ITEM}
    lists = {"items": "_item"}
    if options.quantity_col:
        fields["_quantity"] = Field(options.quantity_col, "number", if_blank=Drop.BAD_ROW)
        drops.add(Drop.BAD_ROW)
        lists[_QUANTITIES] = "_quantity"
    lines = table.select(fields)
    for name, field in fields.items():
        if not is_atomic(kind := lines.schema[name].dataType):
            raise InputError(f"{table.name}: {field.column} holds {kind.simpleString()}, not single values")

    # Dropped lines form groups of their own, which hold only a count. So one shuffle does it all.
    groups = lines.groupBy(*map(quoted, keys), DROPPED).agg(
        *(
            F.expr(f"collect_list(IF({DROPPED} IS NULL, {cell}, NULL)) AS {name}")
            for name, cell in lists.items()
        ),
        F.expr(f"count({DROPPED}) AS _count"),
    )
    counters = {USED: f"CAST(size(items) AS LONG) AS {USED}", **count_dropped(sorted(drops), "_count")}
    frame = groups.selectExpr(
        *map(quoted, keys),
        *(f"IF({DROPPED} IS NULL, {name}, NULL) AS {name}" for name in lists),
        *counters.values(),
    )
    names = _names(table, options.item_col, options.name_col) if options.name_col else None
    if not options.quantity_col:
        return Source(frame, tuple(counters), names=names)
    kept = [field for field in frame.schema if field.name != _QUANTITIES]
    schema = T.StructType([*kept, T.StructField(_RETURNED, T.LongType())])
    return Source(frame.mapInArrow(net_quantities, schema), (*counters, _RETURNED), names=names)


def net_quantities(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Take out the lines of each item whose quantities in a basket sum to nothing or less."""
    for batch in batches:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        items, quantities = columns["items"], columns.pop(_QUANTITIES).flatten().to_numpy()
        sizes = items.value_lengths().fill_null(0).to_numpy()
        baskets = np.repeat(np.arange(len(batch)), sizes)
        bought = _is_bought(baskets, items.flatten(), quantities)
        used = np.bincount(baskets[bought], minlength=len(batch))
        offsets = pa.array(np.append(0, used.cumsum()), items.offsets.type)
        columns["items"] = type(items).from_arrays(
            offsets, items.flatten().filter(bought), type=items.type, mask=pa.array(used == 0)
        )
        yield pa.RecordBatch.from_pydict({**columns, USED: used, _RETURNED: sizes - used})


def _is_bought(baskets: np.ndarray, items: pa.Array, quantities: np.ndarray) -> np.ndarray:
    bought = quantities > 0
    lines = np.flatnonzero(np.isin(baskets, baskets[~bought]))  # only baskets with a return need sums
    if len(lines):
        codes = items.take(lines).dictionary_encode().indices.to_numpy()
        _, pairs = np.unique(baskets[lines] * len(lines) + codes, return_inverse=True)
        net, gross = np.bincount(pairs, quantities[lines]), np.bincount(pairs, np.abs(quantities[lines]))
        bought[lines] = (net > _ROUNDING * gross)[pairs]
    return bought


def _keys(options: InputOptions) -> dict[str, Field]:
    """Kept columns join the key, so that each group's baskets are those of a run on its lines alone."""
    spelling = {fold(name): name for name in options.keep}
    keys = carried((spelling.get(fold(name), name) for name in options.basket_col), Drop.NO_BASKET_KEY)
    return keys | carried(name for name in options.keep if name not in keys)


def _names(table: Table, item_col: str, name_col: str) -> DataFrame:
    """Each item's commonest name: tills also use that column for remarks such as "damaged"."""
    pairs = table.select({"item": Field(item_col), "name": Field(name_col)})
    counted = (
        pairs.where(f"{DROPPED} IS NULL AND item IS NOT NULL AND name IS NOT NULL")
        .groupBy("item", "name")
        .count()
    )
    return counted.groupBy("item").agg(
        F.expr("min(struct(-count, CAST(name AS STRING) AS name)).name AS name")
    )
