"""Arrow tables at the driver to Spark DataFrames and back, on Spark 3.5, Spark 4 and Spark Connect."""

import inspect
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import StructField, StructType

# Spark keeps a local table in the driver's heap as rows, and Spark Connect caps a message's size.
PIECE_BYTES = 32 * 2**20
_BATCH_ROWS = 2**16
_HAS_ARROW_API = hasattr(DataFrame, "toArrow")  # from Spark 4


def to_frame(spark: SparkSession, table: pa.Table) -> DataFrame:
    """The same rows in the same order. A large table travels in compressed pieces that tasks unpack."""
    schema = StructType(
        [StructField(field.name, from_arrow_type(field.type, True)) for field in table.schema]
    )
    table = table.cast(arrow_schema(schema))
    if table.nbytes <= PIECE_BYTES:
        return _local_frame(spark, table, schema)
    rows = max(1, len(table) * PIECE_BYTES // table.nbytes)
    pieces = [_packed(spark, table.slice(start, rows)) for start in range(0, len(table), rows)]
    return reduce(lambda left, right: left.union(right), pieces).mapInArrow(_unpack, schema)


def to_table(frame: DataFrame) -> pa.Table:
    """Collect a DataFrame at the driver."""
    any_frame: Any = frame
    if _HAS_ARROW_API:
        return any_frame.toArrow()
    schema = arrow_schema(frame.schema)
    is_connect = hasattr(type(frame), "_to_table")
    batches = any_frame._to_table()[0].to_batches() if is_connect else any_frame._collect_as_arrow()
    return pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table()


def arrow_schema(schema: StructType) -> pa.Schema:
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    return to_arrow_schema(schema, timezone="UTC") if takes_zone else to_arrow_schema(schema)


def _local_frame(spark: Any, table: pa.Table, schema: StructType) -> DataFrame:
    if _HAS_ARROW_API:
        return spark.createDataFrame(table, schema)
    # Spark 3.5 takes Arrow data only by way of pandas, which would make an object of every array.
    if not hasattr(spark, "_jsparkSession"):
        from pyspark.sql.connect import dataframe, plan

        connect_frame: Any = dataframe.DataFrame
        return connect_frame.withPlan(plan.LocalRelation(table, schema.json()), spark)
    from pyspark.sql.pandas.serializers import ArrowStreamSerializer

    utils = spark._jvm.PythonSQLUtils
    batches = spark._sc._serialize_to_jvm(
        table.to_batches(_BATCH_ROWS),
        ArrowStreamSerializer(),
        utils.readArrowStreamFromFile,
        lambda: spark._jvm.ArrowIteratorServer(),
    )
    return DataFrame(utils.toDataFrame(batches, schema.json(), spark._jsparkSession), spark)


def _packed(spark: SparkSession, piece: pa.Table) -> DataFrame:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, piece.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as stream:
        stream.write_table(piece, _BATCH_ROWS)
    packed = pa.table({"piece": [sink.getvalue().to_pybytes()]})
    return _local_frame(spark, packed, StructType().add("piece", "binary"))


def _unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for piece in batch["piece"]:
            yield from pa.ipc.open_stream(piece.as_buffer())
