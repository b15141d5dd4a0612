"""The lines layout: each row is one product on one receipt."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkmine.errors import InputError
from sparkmine.naming import fold
from sparkmine.reading.fields import DROPPED, RUN_LENGTH, Drop, Field
from sparkmine.reading.layouts.rows import as_given, carried, count_dropped
from sparkmine.reading.options import InputOptions
from sparkmine.reading.source import COUNTERS, USED, LastStep, Source
from sparkmine.reading.table import Table
from sparkmine.spark.cluster import on_executors
from sparkmine.spark.columns import is_atomic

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
    # Spark's sort is quick where the first key tells rows apart, and people name the receipt after the store.
    finest = {fold(field.column): name for name, field in keys.items()}[fold(options.basket_col[-1])]
    groups = lines.groupBy(*dict.fromkeys([finest, *keys]), DROPPED).agg(
        *(
            F.expr(gather.format(f"IF({DROPPED} IS NULL, {cell}, NULL)")).alias(name)
            for name, cell in lists.items()
        ),
        _lines_in(lines).alias("_count"),
    )
    counters = {USED: f"CAST(size(items) AS LONG) AS {USED}", **count_dropped(drops, "_count")}
    in_use = [f"IF({DROPPED} IS NULL, {name}, NULL) AS {name}" for name in lists]
    frame = groups.selectExpr(*keys, *in_use, *counters.values())
    names = _names(table, options.item_col, options.name_col) if options.name_col else None

    def named(frame: DataFrame) -> DataFrame:
        return frame.selectExpr(*as_given(keys), *frame.columns[len(keys) :])

    if not options.quantity_col:
        return Source(named(frame), tuple(counters), names=names)
    kept = [field for field in frame.schema if field.name != _QUANTITIES]
    netted = on_executors(frame, net_quantities, T.StructType(kept).add(_RETURNED, T.LongType()))
    last_step = LastStep(named(frame), net_quantities, (_QUANTITIES,))
    return Source(named(netted), (*counters, _RETURNED), names=names, last_step=last_step)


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
    fields = {"item": Field(item_col), "name": Field(name_col)}
    pairs = table.select(fields, list(fields))
    pairs = pairs.where(f"{DROPPED} IS NULL AND item IS NOT NULL AND name IS NOT NULL")
    counted = pairs.groupBy(*fields).agg(_lines_in(pairs).alias("count"))
    return counted.groupBy("item").agg(
        F.expr("min(struct(-count, CAST(name AS STRING) AS name)).name AS name")
    )


def _lines_in(rows: DataFrame) -> Column:
    return F.expr(f"sum({RUN_LENGTH})" if RUN_LENGTH in rows.columns else "count(*)")
