"""A folder that Spark's tasks write during a run, and that is gone afterwards."""

import atexit
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from pyspark.sql import SparkSession

from sparkmine.errors import InputError
from sparkmine.spark.cluster import is_connect
from sparkmine.storage.locating import locate


@contextmanager
def scratch_folder(spark: SparkSession, parent: str) -> Iterator[str]:
    """The path of a new folder in `parent`."""
    path = f"{parent.rstrip('/')}/sparkmine-{uuid.uuid4().hex}"
    remove = partial(_empty_remotely, spark, path) if is_connect(spark) else locate(path, spark).delete
    try:
        yield path
    except BaseException:
        _quietly(remove)
        if not is_connect(spark):
            atexit.register(_quietly, remove)  # a write that the JVM had begun may make the folder again
        raise
    remove()


def _quietly(remove: Callable[[], None]) -> None:
    with suppress(Exception):  # it would hide the reason why the run failed
        remove()


def _empty_remotely(spark: SparkSession, path: str) -> None:
    """Spark Connect cannot delete, but it can empty a folder, which this client may or may not reach."""
    spark.range(0).write.mode("overwrite").parquet(path)
    with suppress(InputError, OSError):
        locate(path).delete()
