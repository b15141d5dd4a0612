"""A part of a condition, made ready to be applied to rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkmine.engines.contract import Engine
from sparkmine.kernels.codes import as_mask
from sparkmine.kernels.columns import Column
from sparkmine.reading import values
from sparkmine.reading.arrow_types import Schema
from sparkmine.reading.rows import Drop, Kind, Rows

if TYPE_CHECKING:
    from sparkmine.reading.where.parts import Part


class Field(NamedTuple):
    """A column, read as a condition needs it."""

    column: str
    kind: Kind

    @property
    def name(self) -> str:
        """A plain name of its own, for SQL."""
        return f"_{self.kind}_{self.column.encode().hex()}"

    def type_in(self, schema: Schema) -> pa.DataType:
        stored = schema[self.column]
        if self.kind == "value" or not values.needs_parsing(stored, self.kind):
            return stored
        return pa.float64() if self.kind == "number" else values.TIME


@dataclass(frozen=True)
class Predicate:
    """It holds nothing of sqlglot's, which executors would take a while to import."""

    sql: str  # on the fields' names
    fields: Sequence[Field]
    evaluate: Callable[[dict[str, pa.Array]], Any] | None  # None if only Spark knows what it means
    time_zone: str
    is_monotonic: bool  # whether it compares one stored column with a constant, by < or >
    handles_blanks: bool  # whether it says what a blank cell means

    @classmethod
    def all_of(
        cls, part: "Part", schema: Schema, sample: Callable[[str], list[str]], engine: Engine, is_typed: bool
    ) -> Iterator["Predicate"]:
        """One for the part, or two for a range, each half of which can rule out a whole row group."""
        from sqlglot import exp

        from sparkmine.reading.where import functions, kinds
        from sparkmine.reading.where.parts import column_named

        @cache
        def looks_of(name: str) -> Kind | None:
            stored = schema[name]
            if pa.types.is_string(stored):
                return kinds.looks_like(sample(name))
            return (
                "number" if values.is_numeric(stored) else "time" if pa.types.is_temporal(stored) else "value"
            )

        def looks(node: exp.Column) -> Kind | None:
            return looks_of(name) if (name := column_named(node, schema)) else None

        assert part.tree is not None
        tree, fields = exp.Paren(this=part.tree.copy()), {}
        uses = [(node, name) for node in tree.find_all(exp.Column) if (name := column_named(node, schema))]
        typed = [
            (node, Field(name, kinds.kind_in_use(node, looks, schema[name] if is_typed else None)))
            for node, name in uses
        ]
        for node, field in typed:
            field = field if field.type_in(schema) != schema[field.column] else Field(field.column, "value")
            fields[field.name] = field
            node.replace(exp.column(field.name))
        types = {name: field.type_in(schema) for name, field in fields.items()}
        has_times = any(map(pa.types.is_temporal, types.values())) or re.search("(?i)current_|now", part.sql)
        zone = engine.time_zone if has_times else "UTC"
        is_stored = [field.kind for field in fields.values()] == [
            "value"
        ] and pa.string() not in types.values()
        for half in functions.halves(tree.this):
            evaluate = None
            with suppress(functions.Unsupported):
                evaluate = functions.compiled(half, types, zone)
            is_monotonic = bool(evaluate and is_stored and functions.is_monotonic(half))
            handles_blanks = bool(half.find(exp.Is, exp.Coalesce, exp.NullSafeEQ))
            yield cls(half.sql("spark"), list(fields.values()), evaluate, zone, is_monotonic, handles_blanks)

    def columns_in(self, rows: Rows) -> dict[str, Column]:
        return {
            each.name: rows.parsed(each.column, each.kind, lambda: self.time_zone) for each in self.fields
        }

    def apply(self, rows: Rows) -> None:
        """Drop the rows that fail. A test of one column is made once for each distinct value."""
        assert self.evaluate is not None
        columns = self.columns_in(rows)
        if len({field.column for field in self.fields}) == 1 == len(columns):
            ((name, column),) = columns.items()
            passes = column.by_row(_mask(self.evaluate({name: column.values}), len(column.values)))
        else:
            passes = _mask(self.evaluate({name: each.plain() for name, each in columns.items()}), rows.size)
        rows.drop(~passes, Drop.FILTERED)

    def passes_either(self, least: Any, greatest: Any) -> bool:
        """For a monotonic test, whether any value from the least to the greatest may pass."""
        assert self.evaluate is not None
        return bool(_mask(self.evaluate({self.fields[0].name: pa.array([least, greatest])}), 2).any())


def _mask(outcome: Any, rows: int) -> np.ndarray:
    return np.full(rows, bool(outcome.as_py())) if isinstance(outcome, pa.Scalar) else as_mask(outcome)
