"""Finding a column by the name that a person typed, and the types that its values may have."""

from collections.abc import Sequence

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, DataType, NullType, StructField, StructType

from sparkmine.errors import InputError
from sparkmine.naming import matches
from sparkmine.spark.frames import arrow_schema


def find_column(name: str, columns: Sequence[str], origin: str) -> int:
    found = matches(name, columns)
    if not found:
        raise InputError(f"{origin} has no column {name!r}; its columns are {listed(columns)}")
    if len(found) > 1:
        raise InputError(f"{origin} has {len(found)} columns named {name!r}: rename all but one")
    return found[0]


def listed(names: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names[:most] if name)
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def check_frame(value: object, what: str) -> None:
    if not hasattr(value, "sparkSession"):
        kind = f"{type(value).__module__.partition('.')[0]} {type(value).__name__}".removeprefix("builtins ")
        raise InputError(f"{what} must be a Spark DataFrame, not a {kind}: see spark.createDataFrame")


def field_of(frame: DataFrame, name: str, origin: str) -> StructField:
    return frame.schema[find_column(name, frame.columns, origin)]


def column_of(field: StructField) -> Column:
    return F.col(quoted(field.name))


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def is_atomic(kind: DataType) -> bool:
    return isinstance(kind, AtomicType | NullType) and not pa.types.is_nested(arrow_type(kind))


def arrow_type(kind: DataType) -> pa.DataType:
    return arrow_schema(StructType().add("value", kind))[0].type
