"""The small tables that say more about items, fetched to the driver: their names and their taxonomy."""

from typing import TypeAlias

import pyarrow as pa
from pyspark.sql import DataFrame

from sparkmine.errors import OptionError
from sparkmine.mining.baskets import Baskets
from sparkmine.options import LOOKUPS
from sparkmine.reading.source import Source
from sparkmine.spark.columns import column_of, field_of, find_column
from sparkmine.spark.frames import to_table

Lookup: TypeAlias = DataFrame | pa.Table | None


def read_lookup(option: str, frame: Lookup) -> pa.Table | None:
    """Less its rows with a null."""
    if frame is None:
        return None
    wanted = LOOKUPS[option]
    if isinstance(frame, pa.Table):
        table = frame.select([find_column(name, frame.column_names, option) for name in wanted])
    elif hasattr(frame, "sparkSession"):
        table = to_table(frame.select(*(column_of(field_of(frame, name, option)) for name in wanted)))
    else:
        kind = type(frame).__name__
        raise OptionError(f"{option} must be a Spark DataFrame of {' and '.join(wanted)}, not a {kind}")
    return table.rename_columns(wanted).drop_null()


def read_names(given: Lookup, baskets: Baskets) -> pa.Table | None:
    """The names that were given, or else those in the input. A reader's baskets stand for their names."""
    if given is None:
        given = baskets.source.names
    elif hasattr(given, "sparkSession") and (lent := Source.of(given).names) is not None:
        given = lent
    if not hasattr(given, "sparkSession"):
        return read_lookup("item_names", given)
    with baskets.phases("names"):  # those in the input take a whole scan
        return read_lookup("item_names", given)
