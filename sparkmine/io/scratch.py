"""A folder that Spark's tasks write during a run, and that is gone afterwards."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pyspark.sql import SparkSession

from sparkmine.cluster import is_connect
from sparkmine.errors import InputError
from sparkmine.io.storage import locate


@contextmanager
def scratch_folder(spark: SparkSession, parent: str) -> Iterator[str]:
    """The path of a new folder in `parent`."""
    path = f"{parent.rstrip('/')}/sparkmine-{uuid.uuid4().hex}"
    try:
        yield path
    except BaseException:
        with suppress(Exception):  # it would hide the reason why the run failed
            _remove(spark, path)
        raise
    _remove(spark, path)


def _remove(spark: SparkSession, path: str) -> None:
    if not is_connect(spark):
        locate(path, spark).delete()
        return
    # Spark Connect cannot delete, but it can empty a folder, which this client may or may not reach.
    spark.range(0).write.mode("overwrite").parquet(path)
    with suppress(InputError, OSError):
        locate(path).delete()
