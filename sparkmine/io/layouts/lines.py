"""The lines layout: each row is one product on one receipt."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkmine.cluster import on_executors
from sparkmine.errors import InputError
from sparkmine.io.columns import DROPPED, RUN_LENGTH, Drop, Field
from sparkmine.io.input_options import InputOptions
from sparkmine.io.layouts.rows import as_given, carried, count_dropped
from sparkmine.io.source import COUNTERS, USED, Source
from sparkmine.io.table import Table, is_atomic

_RETURNED = COUNTERS[Drop.RETURNED]
_QUANTITIES = "_quantities"
# 0.1 + 0.2 - 0.3 is not zero in floating point.
_ROUNDING = 1e-12


def read(table: Table, options: InputOptions) -> Source:
    assert options.item_col is not None
    # Kept columns join the key, so that each group's baskets are those of a run on its lines alone.
    keys = carried(options.basket_col, options.keep, Drop.NO_BASKET_KEY)
    fields = {**keys, "_item": Field(options.item_col, if_blank=Drop.NO_ITEM)}
    drops = {*table.drops, Drop.NO_BASKET_KEY, Drop.NO_ITEM}
    lists = {"items": "_item"}
    if options.quantity_col:
        fields["_quantity"] = Field(options.quantity_col, "number", if_blank=Drop.BAD_ROW)
        drops.add(Drop.BAD_ROW)
        lists[_QUANTITIES] = "_quantity"
    lines = table.select(fields, list(keys))
    is_packed = RUN_LENGTH in lines.columns
    for name, field in fields.items():
        if not is_packed and not is_atomic(kind := lines.schema[name].dataType):
            raise InputError(f"{table.name}: {field.column} holds {kind.simpleString()}, not single values")

    # Dropped lines form groups of their own, which hold only a count. So one shuffle does it all.
    gather = "flatten(collect_list({}))" if is_packed else "collect_list({})"
    groups = lines.groupBy(*keys, DROPPED).agg(
        *(
            F.expr(gather.format(f"IF({DROPPED} IS NULL, {cell}, NULL)")).alias(name)
            for name, cell in lists.items()
        ),
        F.expr(f"sum({RUN_LENGTH})" if is_packed else "count(*)").alias("_count"),
    )
    counters = {USED: f"CAST(size(items) AS LONG) AS {USED}", **count_dropped(drops, "_count")}
    in_use = [f"IF({DROPPED} IS NULL, {name}, NULL) AS {name}" for name in lists]
    frame, counted = groups.selectExpr(*keys, *in_use, *counters.values()), tuple(counters)
    if options.quantity_col:
        kept = [field for field in frame.schema if field.name != _QUANTITIES]
        schema = T.StructType([*kept, T.StructField(_RETURNED, T.LongType())])
        frame, counted = on_executors(frame, net_quantities, schema), (*counted, _RETURNED)
    names = _names(table, options.item_col, options.name_col) if options.name_col else None
    return Source(frame.selectExpr(*as_given(keys), "items", *counted), counted, names=names)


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
