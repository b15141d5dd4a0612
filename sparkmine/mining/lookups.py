"""The small tables that say more about items, fetched to the driver: their names and their taxonomy."""

import pyarrow as pa
from pyspark.sql import DataFrame

from sparkmine.errors import OptionError
from sparkmine.options import LOOKUPS
from sparkmine.reading.source import Source
from sparkmine.spark.columns import column_of, field_of
from sparkmine.spark.frames import to_table


def read_lookup(option: str, frame: DataFrame | None) -> pa.Table | None:
    """Less its rows with a null."""
    if frame is None:
        return None
    if not hasattr(frame, "sparkSession"):
        columns = " and ".join(LOOKUPS[option])
        raise OptionError(f"{option} must be a Spark DataFrame of {columns}, not a {type(frame).__name__}")
    chosen = (column_of(field_of(frame, name, option)).alias(name) for name in LOOKUPS[option])
    return to_table(frame.select(*chosen)).drop_null()


def read_names(given: DataFrame | None, source: Source) -> pa.Table | None:
    """The names that were given, or else those in the input."""
    return read_lookup("item_names", source.names if given is None else given)
