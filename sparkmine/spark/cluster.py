"""Running code on executors, and all that differs between classic Spark and Spark Connect."""

import pickle
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from sparkmine import __version__
from sparkmine.spark.workers import tidy_worker

BatchFunction = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]


class Capacity(NamedTuple):
    cores: int
    is_local: bool  # if so, the number of cores cannot grow during a run


def capacity(spark: SparkSession) -> Capacity:
    is_local = bool(re.fullmatch(r"local(\[.*])?", _setting(spark, "spark.master")))
    if context := _context(spark):
        return Capacity(context.defaultParallelism, is_local)
    tasks = spark.range(2**20).selectExpr("spark_partition_id() AS task")
    return Capacity(tasks.selectExpr("max(task)").collect()[0][0] + 1, is_local)


def on_executors(frame: DataFrame, function: BatchFunction, schema: StructType) -> DataFrame:
    """`mapInArrow`. The function's output must match the schema: Spark does not check it."""
    version, pickled = __version__, cloudpickle.dumps(partial(_then_tidy, function))

    # Being nested, this travels whole, and so runs before anything that another version might lack.
    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        import sparkmine

        if sparkmine.__version__ != version:
            raise ImportError(
                f"an executor has sparkmine {sparkmine.__version__} and the driver has {version}"
            )
        return pickle.loads(pickled)(batches)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # none is used
        return frame.mapInArrow(task, schema)


def _then_tidy(function: BatchFunction, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    yield from function(batches)
    tidy_worker()


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def cancel_jobs(spark: SparkSession) -> None:
    """Cancel the session's jobs and, where Spark can tell, wait for their tasks to stop writing."""
    context = _context(spark)
    if context is None:
        spark.interruptAll()
        return
    while True:
        context.cancelAllJobs()
        time.sleep(0.2)
        if not any(each.numRunningTasks() for each in context._jsc.sc().statusTracker().getExecutorInfos()):
            return


def hush(spark: SparkSession) -> None:
    """Unless `spark.log.level` asks for them, drop Spark's INFO lines, which would bury the summary."""
    context = _context(spark)
    if context is None or _setting(spark, "spark.log.level"):
        return
    if context._jvm.org.apache.logging.log4j.LogManager.getRootLogger().getLevel().toString() == "INFO":
        context.setLogLevel("WARN")


@contextmanager
def described(spark: SparkSession, description: str) -> Iterator[None]:
    """Name this thread's jobs in the Spark UI."""
    context = _context(spark)
    if context is None:
        yield
        return
    before = context.getLocalProperty("spark.job.description")
    context.setJobDescription(description)
    try:
        yield
    finally:
        context.setJobDescription(before)


def _context(spark: SparkSession) -> Any:
    return None if is_connect(spark) else spark.sparkContext


def _setting(spark: SparkSession, name: str) -> str:
    try:
        return spark.conf.get(name, "") or ""
    except Exception:  # hosted modes refuse to tell, each with an error of its own
        return ""
