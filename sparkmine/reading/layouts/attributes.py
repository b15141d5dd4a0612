"""The table layout: a row is a basket of `column=value` items or, if one-hot, of the columns it marks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as T

from sparkmine.errors import InputError
from sparkmine.naming import fold
from sparkmine.reading.fields import DROPPED, SKIP_ADVICE, Drop, Field
from sparkmine.reading.layouts.rows import a_basket_a_row, carried
from sparkmine.reading.options import InputOptions
from sparkmine.reading.source import Source
from sparkmine.reading.table import Table
from sparkmine.reading.text import values
from sparkmine.reading.text.cells import mask
from sparkmine.spark.cluster import on_executors
from sparkmine.spark.columns import is_atomic

_FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
_MARKS = dict.fromkeys(["yes", "y", "t", "x"], True) | dict.fromkeys(["no", "n", "f", "?"], False)


def read(table: Table, options: InputOptions) -> Source:
    kept = carried(options.basket_col, options.keep)
    taken = {fold(field.column) for field in kept.values()}
    columns = [name for name in table.columns if fold(name) not in taken]
    if not columns:
        raise InputError(f"{table.name} has no columns left to make items of")
    one_hot = _is_one_hot(table, columns) if options.one_hot is None else options.one_hot
    cells = {f"_cell_{index}": Field(name) for index, name in enumerate(columns)}
    frame = table.select({**kept, **cells})
    for column, field in zip(columns, frame.schema.fields[len(kept) :], strict=False):
        if not is_atomic(field.dataType):
            raise InputError(
                f"{table.name}: {column} holds {field.dataType.simpleString()}, not single values"
            )
    maker = ItemMaker(table.name, columns, one_hot, bool(options.one_hot), options.skip_bad_rows)
    items = T.StructField("items", T.ArrayType(T.StringType()))
    schema = T.StructType([*frame.schema.fields[: len(kept)], items, T.StructField(DROPPED, T.ByteType())])
    return a_basket_a_row(on_executors(frame, maker.make, schema), kept, {*table.drops, Drop.BAD_ROW})


def _is_one_hot(table: Table, columns: Sequence[str]) -> bool:
    sample = [
        [str(cell).lower() for cell in column if cell is not None and cell == cell]
        for column in zip(*table.sample(columns), strict=True)
    ]
    others = [index for index, cells in enumerate(sample) if not set(cells) <= _FLAGS.keys()]
    if not others:
        return any(sample)
    is_key = all(len(set(sample[index])) == len(sample[index]) for index in others)
    if is_key and len(others) <= 2 <= len(columns) - len(others):
        flags = " ".join(f"--basket-col {columns[index]!r}" for index in others)
        raise InputError(
            f"{table.name} looks one-hot, with a key: add {flags}, or --no-one-hot for column=value items"
        )
    return False


@dataclass(frozen=True)
class ItemMaker:
    """Maps batches of (kept columns, cells, `DROPPED`) to (kept columns, items, `DROPPED`)."""

    origin: str
    columns: Sequence[str]
    one_hot: bool
    any_mark: bool  # the user said one-hot, so counts and yes or no will do
    skip_bad_rows: bool

    def make(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            kept = batch.num_columns - len(self.columns) - 1
            dropped = batch[DROPPED].fill_null(0).to_numpy().copy()
            parts = [
                self._items(name, cells, dropped)
                for name, cells in zip(self.columns, batch.columns[kept:-1], strict=True)
            ]
            rows = np.concatenate([rows for rows, _ in parts])
            offsets = np.append(0, np.bincount(rows, minlength=len(batch)).cumsum()).astype(np.int32)
            items = pa.concat_arrays([items for _, items in parts]).take(np.argsort(rows, kind="stable"))
            made = [pa.ListArray.from_arrays(offsets, items), pa.array(dropped, mask=dropped == 0)]
            yield pa.record_batch(
                [*batch.columns[:kept], *made], [*batch.schema.names[:kept], "items", DROPPED]
            )

    def _items(self, name: str, cells: pa.Array, dropped: np.ndarray) -> tuple[np.ndarray, pa.StringArray]:
        """The rows to which a column gives an item, and those items. Marks bad rows in `dropped`."""
        if not self.one_hot:
            text = cells.drop_null().cast(pa.string())
            return np.flatnonzero(mask(cells.is_valid())), pc.binary_join_element_wise(name, text, "=")
        if not pa.types.is_boolean(cells.type):
            text = cells.cast(pa.string())
            cells, unreadable = values.convert(text, self._is_marked, pa.bool_())
            bad = np.flatnonzero(unreadable & (dropped == 0))
            if len(bad) and not self.skip_bad_rows:
                advice = (
                    SKIP_ADVICE if self.any_mark else "add --one-hot if it is a count, or else --no-one-hot"
                )
                raise InputError(
                    f"{self.origin}: the one-hot column {name} holds {text[bad[0]].as_py()!r}: {advice}"
                )
            dropped[bad] = Drop.BAD_ROW
        rows = np.flatnonzero(mask(cells))
        return rows, pa.repeat(name, len(rows))

    def _is_marked(self, cell: str) -> bool | None:
        word = cell.lower()
        if word in _FLAGS or not self.any_mark:
            return _FLAGS.get(word)
        return _MARKS[word] if word in _MARKS else values.parse_number(cell, ".") > 0
