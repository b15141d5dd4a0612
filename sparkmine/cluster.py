"""Running code on executors, and all that differs between classic Spark and Spark Connect."""

import pickle
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from sparkmine import __version__, errors
from sparkmine.io.paths import scrub, shown

BatchFunction = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]

_OUR_ERROR = re.compile(r"sparkmine\.errors\.(\w+): (.*?)(?: SQLSTATE: \w+)?$", re.MULTILINE)
_MISSING = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")
_OTHER_VERSION = re.compile(r"ImportError: (an executor has sparkmine \S+ and the driver has \S+)")
_UNREADABLE = re.compile(r"Encountered error while reading file (\S+)\.\s")
_CAUSE = re.compile(r"^Caused by: [\w.$]+: (.+)", re.MULTILINE)
_CUT_SHORT = "EOFException: Unexpected end of input stream"  # Spark 3.5 does not name the file
_SHIP = "ship the driver's packages with --archives or --py-files, or install them on the executors"


class ExecutorError(errors.SparkmineError, ImportError):
    """An executor's Python lacks a package, or has another version of sparkmine."""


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
    version, pickled = __version__, cloudpickle.dumps(function)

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


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise what a user can mend in a failed task as a `SparkmineError`, not inside Spark's stack traces."""
    try:
        yield
    except errors.SparkmineError:
        raise
    except Exception as error:
        if plain := _plain(str(error)):
            raise plain from None
        raise


def _plain(trace: str) -> errors.SparkmineError | None:
    if found := _OUR_ERROR.search(trace):
        return getattr(errors, found[1], errors.SparkmineError)(found[2])
    if found := _MISSING.search(trace):
        return ExecutorError(f"an executor's Python lacks {found[1]}: {_SHIP}")
    if found := _OTHER_VERSION.search(trace):
        return ExecutorError(f"{found[1]}: {_SHIP}")
    if found := _UNREADABLE.search(trace):
        cause = (_CAUSE.findall(trace) or ["it is damaged"])[-1]
        return errors.InputError(f"cannot read {shown(found[1])}: {scrub(cause, [found[1]])}")
    if _CUT_SHORT in trace:
        return errors.InputError("a compressed input file is cut short")
    return None


def _context(spark: SparkSession) -> Any:
    return None if is_connect(spark) else spark.sparkContext


def _setting(spark: SparkSession, name: str) -> str:
    try:
        return spark.conf.get(name, "") or ""
    except Exception:  # hosted modes refuse to tell, each with an error of its own
        return ""
