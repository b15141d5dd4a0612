"""A caller's DataFrame of baskets: its columns checked, and its way into the encode pass."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, AtomicType, DataType, NullType, StringType, StructField, StructType

from sparkmine import cluster
from sparkmine.errors import InputError
from sparkmine.frames import arrow_schema
from sparkmine.io.source import Source
from sparkmine.io.table import quoted
from sparkmine.passes.dataset import Dataset, dataset_of
from sparkmine.passes.encode import Encoder
from sparkmine.passes.messages import Messages
from sparkmine.passes.phases import Phases
from sparkmine.passes.taxonomy import Taxonomy


@dataclass(frozen=True)
class Baskets:
    source: Source
    items: Column
    item_type: pa.DataType
    keys: tuple[StructField, ...]

    @classmethod
    def of(cls, frame: DataFrame, items_col: str, group_by: Sequence[str] = ()) -> "Baskets":
        if not hasattr(frame, "sparkSession"):
            raise InputError(f"the baskets must be a Spark DataFrame, not a {type(frame).__name__}")
        if frame.isStreaming:
            raise InputError("the baskets are a stream: mine each batch with foreachBatch")
        field = _field(frame, items_col, "the baskets")
        if not isinstance(field.dataType, ArrayType) or not _is_atomic(field.dataType.elementType):
            raise InputError(
                f"column {field.name} is {field.dataType.simpleString()}, not an array of strings, numbers "
                "or another atomic type: make baskets of it with to_baskets"
            )
        keys = tuple(_field(frame, name, "the baskets") for name in group_by)
        for key in keys:
            if not _is_atomic(key.dataType):
                raise InputError(f"cannot group by {key.name}, which is {key.dataType.simpleString()}")
        element = field.dataType.elementType
        baskets = cls(Source.of(frame), _column(field), _arrow_type(element), keys)
        return baskets.as_text() if isinstance(element, NullType) else baskets

    def as_text(self) -> "Baskets":
        return replace(self, items=self.items.cast(ArrayType(StringType())), item_type=pa.string())

    def encoded(
        self, taxonomy: Taxonomy | None = None, scratch_dir: str | None = None
    ) -> AbstractContextManager[Dataset]:
        frame, counters = self.source.frame, self.source.counters
        keys = pa.schema((key.name, _arrow_type(key.dataType)) for key in self.keys)
        columns = [self.items, *map(_column, self.keys), *map(F.col, counters)]
        chosen = frame.select(*(column.alias(f"_{k}") for k, column in enumerate(columns)))
        encoder = Encoder(self.item_type, keys, counters, taxonomy)
        cores, is_local = cluster.capacity(frame.sparkSession)
        # A task has a fixed cost, so on one machine each core takes one, whatever the files.
        encoded = Messages.written(chosen, encoder, cores if is_local else None)
        phases = Phases(partial(cluster.described, frame.sparkSession))
        return dataset_of(encoded, encoder.nothing(), cores, scratch_dir, phases)


def column_of(frame: DataFrame, name: str, what: str) -> Column:
    return _column(_field(frame, name, what))


def _field(frame: DataFrame, name: str, what: str) -> StructField:
    """As in Spark, a name's case does not matter."""
    fields = frame.schema.fields
    found = [f for f in fields if f.name == name] or [
        f for f in fields if f.name.lower() == str(name).lower()
    ]
    if len(found) != 1:
        problem = "more than one column" if found else "no column"
        raise InputError(f"{problem} {name} in {what}: the columns are {', '.join(frame.columns)}")
    return found[0]


def _column(field: StructField) -> Column:
    return F.col(quoted(field.name))


def _is_atomic(kind: DataType) -> bool:
    return isinstance(kind, AtomicType | NullType) and not pa.types.is_nested(_arrow_type(kind))


def _arrow_type(kind: DataType) -> pa.DataType:
    return arrow_schema(StructType().add("value", kind))[0].type
