"""Whole commands, from the start of the process to its end."""

import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks import data
from benchmarks.measuring import Row, run_program, timed, within

BARE_SCRIPT = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
spark.range(2).mapInArrow(lambda batches: batches, "id long").collect()
spark.stop()
"""


def cold_start() -> Iterator[Row]:
    baskets = data.PUBLIC / "groceries.csv" if data.has_public_data() else data.ROOT / "examples" / "shop.csv"
    mine = partial(run_program, "sparkmine", "mine", baskets)

    def first_time() -> None:
        with tempfile.TemporaryDirectory() as empty:
            mine(NUMBA_CACHE_DIR=empty)

    base, bare = "a bare PySpark script", timed(partial(run_program, "python", "-c", BARE_SCRIPT)).seconds
    yield within(f"`sparkmine mine {baskets.name}`", timed(mine).seconds, base, bare, 1.3)
    yield within("the very first time", timed(first_time).seconds, base, bare, 2)
    with tempfile.TemporaryDirectory() as cache:
        run_program("sparkmine", "warm-up", NUMBA_CACHE_DIR=cache)
        yield within("after `warm-up`", timed(partial(mine, NUMBA_CACHE_DIR=cache)).seconds, base, bare)
    submit = partial(run_program, "spark-submit", data.ROOT / "jobs" / "mine.py", baskets)
    yield within("by `spark-submit`", timed(submit).seconds, base, bare)
