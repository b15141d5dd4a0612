"""What differs on hosted Spark, as far as it can be shown on one machine."""

import gc
import os
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

import sparkmine as sm
from sparkmine import cli
from sparkmine.spark import cluster, store, workers
from sparkmine.spark.failures import plain_errors
from sparkmine.spark.frames import to_frame


def test_a_subclass_of_the_connect_session_is_connect():
    base = type("SparkSession", (), {"__module__": "pyspark.sql.connect.session"})
    assert cluster.is_connect(type("HostedSession", (base,), {"__module__": "vendor.session"})())
    assert not cluster.is_connect(object())


def test_a_cluster_that_can_grow_is_planned_for_its_full_size():
    settings = {"spark.master": "yarn", "spark.dynamicAllocation.enabled": "true"}
    settings |= {"spark.dynamicAllocation.maxExecutors": "10", "spark.executor.cores": "4"}
    spark = SimpleNamespace(conf=settings, sparkContext=SimpleNamespace(defaultParallelism=2))
    assert cluster.capacity(spark) == (40, False)


def test_executors_with_another_numpy_are_named(spark, monkeypatch):
    monkeypatch.setattr(cluster, "np", SimpleNamespace(__version__="99.0"))
    with pytest.raises(sm.SparkmineError, match=f"numpy {np.__version__} and the driver has 99"):
        sm.mine(spark.sql("SELECT array('a') AS items"))


def test_a_table_larger_than_a_connect_plan_becomes_a_frame(spark):
    rows = 9_000_000 if cluster.is_connect(spark) else 1000  # 144 MB, where a plan may have 128 MiB
    numbers = np.random.default_rng(0).integers(2**62, size=rows)
    frame = to_frame(spark, pa.table({"a": numbers, "b": numbers[::-1]}))
    assert tuple(frame.selectExpr("count(*)", "max(a)").first()) == (rows, numbers.max())


def test_a_condition_on_folders_spares_the_other_files_their_jobs(spark, tmp_path, monkeypatch):
    for day in range(30):
        (tmp_path / f"day={day}").mkdir()
        (tmp_path / f"day={day}" / "till.csv").write_text(f"receipt,sku\n1,tea{day}\n")
    heads, head = [], store.SparkStore.head
    monkeypatch.setattr(store.SparkStore, "head", lambda *given: heads.append(given[1]) or head(*given))
    lines = {"basket_col": "receipt", "item_col": "sku", "read_options": {"pathGlobFilter": "*.csv"}}
    result = sm.mine(sm.read_baskets(spark, tmp_path, where="day = 7", **lines))
    assert result.table("itemsets")["items"].to_pylist() == [["tea7"]]
    assert 0 < len(heads) <= 2


def test_a_relative_path_follows_the_working_folder(spark, tmp_path, monkeypatch):
    if cluster.is_connect(spark):
        pytest.skip("a path is the server's")
    (tmp_path / "b.csv").write_text("tea,jam\ntea\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(os.environ, "PYSPARK_PYTHON")
    assert sm.mine(sm.read_baskets(spark, "b.csv")).manifest["baskets"] == 2


def test_a_command_can_end_without_exiting(tmp_path):
    (tmp_path / "b.csv").write_text("tea,jam\ntea\n")
    assert cli.run(["mine", str(tmp_path / "b.csv"), "--engine", "local"]) == 0


def test_a_task_leaves_a_shared_worker_as_it_was():
    callbacks = list(gc.callbacks)
    assert list(workers.run_task(iter, False, [1])) == [1]
    gc.collect()  # as Spark does after a task
    assert (gc.get_freeze_count(), gc.callbacks) == (0, callbacks)


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        ("Job aborted\n\tat x\nCaused by: java.io.IOException: No space left on device", "a disk is full"),
        ("Job aborted\nPython worker exited unexpectedly (crashed)\n\tat x", "worker was killed"),
    ],
)
def test_a_machines_failure_is_one_line(trace, cause):
    with pytest.raises(sm.ResourceError, match=f"^[^\n]*{cause}[^\n]*$"), plain_errors():
        raise RuntimeError(trace)
