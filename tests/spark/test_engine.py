from contextlib import ExitStack

import pyarrow as pa
import pytest

from sparkmine.spark import cluster
from sparkmine.spark.engine import SparkEngine

ARROW = "spark.sql.execution.arrow"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 1), ({f"{ARROW}.maxBytesPerBatch": "8m"}, 10), ({f"{ARROW}.maxRecordsPerBatch": "-1"}, 2)],
)
def test_a_run_s_batches_are_cut_by_rows_unless_the_session_says_otherwise(spark, settings, expected):
    if cluster.is_connect(spark) or spark.version < "4.1":
        pytest.skip("only a classic Spark from 4.1 on both cuts 80 MB and takes a job's properties")

    def count(batches):
        yield pa.record_batch([[sum(1 for _ in batches)]], names=["id"])

    def batches():
        rows = spark.range(80, numPartitions=1)
        megabytes = rows.selectExpr("repeat(CAST(id % 10 AS STRING), 1048576) AS text")
        return cluster.on_executors(megabytes, count, rows.schema).first()[0]

    with ExitStack() as stack:
        for name, value in settings.items():
            spark.conf.set(name, value)
            stack.callback(spark.conf.unset, name)
        with SparkEngine(spark).running("test"):
            assert batches() == expected
    assert batches() == 2
