"""Arrow tables at the driver to Spark DataFrames and back, on Spark 3.5, Spark 4 and Spark Connect."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import StructField, StructType

from sparkmine.spark.cluster import by_name, is_connect, on_executors

# Spark keeps a local table in the driver's heap as rows, and Spark Connect caps a message's size.
PIECE_BYTES = 32 * 2**20
_BATCH_ROWS = 2**16
_PIECE = StructType().add("piece", "binary")
_HAS_ARROW_API = hasattr(DataFrame, "toArrow")  # from Spark 4


def to_frame(spark: SparkSession, table: pa.Table, schema: StructType | None = None) -> DataFrame:
    """The same rows in the same order. A large table travels as Parquet pieces that tasks unpack."""
    schema = spark_schema(table.schema) if schema is None else schema
    # Spark 4 trips on a column with no chunks, which is what casting an empty one gives.
    table = table.cast(arrow_schema(schema)) if len(table) else arrow_schema(schema).empty_table()
    if table.nbytes <= PIECE_BYTES:
        return _local_frame(spark, table, schema)
    rows = max(1, len(table) * PIECE_BYTES // table.nbytes)
    with ThreadPoolExecutor() as pool:
        pieces = list(pool.map(_pack, (table.slice(start, rows) for start in range(0, len(table), rows))))
    if is_connect(spark):
        # The views stay for as long as the session, since any frame made from this one needs them.
        frames = [by_name(_local_frame(spark, pa.table({"piece": [piece]}), _PIECE))[0] for piece in pieces]
        return on_executors(reduce(lambda left, right: left.union(right), frames), _unpack_rows, schema)
    shared = list(map(spark.sparkContext.broadcast, pieces))  # which, unlike rows, spill to disk
    numbers = spark.range(len(pieces), numPartitions=len(pieces))
    return on_executors(numbers, partial(_unpack_shared, shared), schema)


def to_table(frame: DataFrame) -> pa.Table:
    """Collect a DataFrame at the driver."""
    any_frame: Any = frame
    if _HAS_ARROW_API:
        return any_frame.toArrow()
    schema = arrow_schema(frame.schema)
    if is_connect(frame.sparkSession):
        client = any_frame.sparkSession.client
        return client.to_table(any_frame._plan.to_proto(client))[0].cast(schema)
    batches = any_frame._collect_as_arrow()
    return pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table()


def spark_schema(schema: pa.Schema) -> StructType:
    return StructType([StructField(field.name, from_arrow_type(field.type, True)) for field in schema])


def arrow_schema(schema: StructType) -> pa.Schema:
    takes_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    return to_arrow_schema(schema, timezone="UTC") if takes_zone else to_arrow_schema(schema)


def _local_frame(spark: Any, table: pa.Table, schema: StructType) -> DataFrame:
    if _HAS_ARROW_API:
        return spark.createDataFrame(table, schema)
    # Spark 3.5 takes Arrow data only by way of pandas, which would make an object of every array.
    if is_connect(spark):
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


def _pack(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, compression="zstd", write_statistics=False)
    return sink.getvalue().to_pybytes()


def _unpack(piece: bytes) -> Iterator[pa.RecordBatch]:
    return pq.ParquetFile(pa.py_buffer(piece)).iter_batches(_BATCH_ROWS, use_threads=False)


def _unpack_rows(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for piece in batch["piece"].to_pylist():
            yield from _unpack(piece)


def _unpack_shared(pieces: Sequence[Any], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for number in batch["id"].to_pylist():
            yield from _unpack(pieces[number].value)
