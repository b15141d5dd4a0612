"""A DataFrame as a table: the form of every format that Spark reads itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkmine.errors import InputError
from sparkmine.naming import matches
from sparkmine.reading import where
from sparkmine.reading.fields import DROPPED, Drop, Field
from sparkmine.reading.options import InputOptions
from sparkmine.reading.table import SAMPLE_ROWS, bad_row, filter_rows
from sparkmine.spark.columns import find_column, quoted


@dataclass(frozen=True)
class FrameTable:
    """A DataFrame as a table. If it has `drops`, it comes with a `DROPPED` column."""

    frame: DataFrame
    name: str
    options: InputOptions
    origin: Column | None = None  # each row's file
    drops: Sequence[Drop] = ()
    partition_columns: frozenset[str] = frozenset()

    @cached_property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if not (self.drops and name == DROPPED)]

    def select(self, fields: Mapping[str, Field], keys: Sequence[str] = ()) -> DataFrame:
        frame = self.frame
        for part in where.conditions(self.options.where, self.columns):
            keep_unread = bool(self.drops) and not part.columns <= self.partition_columns
            frame = filter_rows(frame, part.sql, self.columns, keep_unread=keep_unread)
        cells = {name: self._column(field.column) for name, field in fields.items()}
        kinds = {field.name: field.dataType for field in _select(frame, cells).schema}
        values = {name: self._value(cells[name], kinds[name], field) for name, field in fields.items()}
        reasons = [F.col(DROPPED)] if self.drops else []
        for name, field in fields.items():
            if field.if_blank == Drop.BAD_ROW:
                reasons.append(F.when(values[name].isNull(), self._no_number(field, fields)))
            elif field.if_blank:
                reasons.append(F.when(values[name].isNull(), field.if_blank.value))
        return _select(frame, {**values, DROPPED: F.coalesce(*reasons, F.lit(None)).cast("tinyint")})

    def sample(self, columns: Sequence[str]) -> list[Sequence[Any]]:
        return list(self.frame.select(*map(self._column, columns)).limit(SAMPLE_ROWS).collect())

    def item_names(self) -> None:
        return None

    def _column(self, name: str) -> Column:
        """A column by name, or by a path such as `lines.sku` into a struct or an array of structs."""
        first, *path = name.split(".")
        if matches(name, self.columns) or not matches(first, self.columns):
            first, path = name, []
        column = F.col(quoted(self.columns[find_column(first, self.columns, self.name)]))
        return reduce(lambda outer, inner: outer.getField(inner), path, column)

    def _value(self, cell: Column, kind: T.DataType, field: Field) -> Column:
        if field.kind == "number":
            if isinstance(kind, T.StringType):
                cell = F.when(cell.rlike(r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"), cell)
            elif not isinstance(kind, T.NumericType):
                raise InputError(f"{self.name}: {field.column} holds {kind.simpleString()}, not numbers")
            number = cell.cast("double")
            return F.when(F.abs(number) < float("inf"), number)  # NaN sorts above infinity
        if isinstance(kind, T.StringType):
            return F.when(F.trim(cell) != "", F.trim(cell))
        return F.when(~F.isnan(cell), cell) if isinstance(kind, T.FloatType | T.DoubleType) else cell

    def _no_number(self, field: Field, fields: Mapping[str, Field]) -> Column:
        row = F.to_json(F.struct(*(self._column(each.column).alias(each.column) for each in fields.values())))
        origin = self.name if self.origin is None else self.origin
        return bad_row(self.options, origin, f": {field.column} is not a number, in ", row)


def _select(frame: DataFrame, columns: Mapping[str, Column]) -> DataFrame:
    return frame.select(*(column.alias(name) for name, column in columns.items()))
