import pyarrow as pa
import pytest

from sparkmine.spark import cluster
from sparkmine.spark.engine import SparkEngine

BATCH_BYTES = "spark.sql.execution.arrow.maxBytesPerBatch"


def test_a_run_s_batches_are_cut_by_rows_unless_the_session_limits_their_bytes(spark):
    if cluster.is_connect(spark) or spark.version < "4.1":
        pytest.skip("only a classic Spark from 4.1 on both cuts 80 MB and takes a job's properties")

    def count(batches):
        yield pa.record_batch([[sum(1 for _ in batches)]], names=["id"])

    def batches():
        rows = spark.range(80, numPartitions=1)
        megabytes = rows.selectExpr("repeat(CAST(id % 10 AS STRING), 1048576) AS text")
        return cluster.on_executors(megabytes, count, rows.schema).first()[0]

    with SparkEngine(spark).running("test"):
        assert batches() == 1
        spark.conf.set(BATCH_BYTES, "8m")
        try:
            assert batches() == 10
        finally:
            spark.conf.unset(BATCH_BYTES)
    assert batches() == 2
