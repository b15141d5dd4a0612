"""Whole commands, from the start of the process to its end."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data
from benchmarks.measuring import Row, timed, within

BARE_SCRIPT = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate()
spark.range(2).mapInArrow(lambda batches: batches, "id long").collect()
spark.stop()
"""


def cold_start() -> Iterator[Row]:
    baskets = data.PUBLIC / "groceries.csv" if data.has_public_data() else data.ROOT / "examples" / "shop.csv"
    programs = Path(sys.executable).parent
    command = [programs / "sparkmine", "mine", baskets]

    def run(arguments: list, **variables: str) -> None:
        settings = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, **variables}
        subprocess.run(arguments, env=os.environ | settings, check=True, capture_output=True)

    def first_time() -> None:
        with tempfile.TemporaryDirectory() as empty:
            run(command, NUMBA_CACHE_DIR=empty)

    bare = timed(lambda: run([sys.executable, "-c", BARE_SCRIPT])).seconds
    base = "a bare PySpark script"
    yield within(f"`sparkmine mine {baskets.name}`", timed(lambda: run(command)).seconds, base, bare, 1.3)
    yield within("the very first time", timed(first_time).seconds, base, bare, 2)
    submit = [programs / "spark-submit", data.ROOT / "jobs" / "mine.py", baskets]
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    yield within("by `spark-submit`", timed(lambda: run(submit, PATH=path)).seconds, base, bare)
