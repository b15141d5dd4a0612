"""Both engines keep the one contract."""

import os
import subprocess
import sys
from collections import Counter
from unittest.mock import patch

import pytest

import sparkmine as sm
from sparkmine import machine
from sparkmine.engines.local import LocalEngine
from sparkmine.passes.batches import Account
from sparkmine.spark import launching
from sparkmine.spark.engine import SparkEngine
from tests.reading.tools import write


@pytest.fixture
def engine(session):
    return SparkEngine(session) if session else LocalEngine()


@pytest.fixture
def numbers(engine):
    """From 0 to 9 in three tasks, each addressed by its remainder after five."""
    return engine.scatter([[0, 1, 2], [], [9, 8, 7, 6, 5, 4, 3]]).map(lambda own: ((n % 5, n) for n in own))


def by_task(messages):
    return sorted(filter(None, messages.map(lambda own: [(0, list(own))]).collect()))


def test_a_task_has_its_share_in_order(numbers):
    assert by_task(numbers) == [[0, 1, 2], [9, 8, 7, 6, 5, 4, 3]]


def test_routed_messages_meet_in_order_of_address(numbers):
    assert by_task(numbers.routed(2)) == [[0, 5, 2, 7, 9, 4], [1, 6, 8, 3]]


def test_kept_messages_are_computed_once_and_read_often(engine):
    with engine.scatter([[1], [2]]).map(lambda own: ((n, os.urandom(9000)) for n in own)).kept(None) as kept:
        first, second = kept.at(1).collect() + kept.at(2).collect()
        assert sorted(kept.spread(2).collect()) == sorted([first, second])
        everything = kept.map_all([lambda own: [(0, set(own))]] * 3).collect()
        assert everything == [{first, second}] * 3


def test_totals(numbers):
    assert numbers.map(lambda own: ((0, Account(Counter(n=n), {})) for n in own)).total().counts == {"n": 45}
    assert numbers.at(99).total() is None


def test_a_tasks_error_comes_out_as_itself(engine, numbers):
    def fail(own):
        raise sm.InputError("no good")

    with pytest.raises(sm.InputError, match=r"^no good$"), engine.running("test"):
        numbers.map(fail).collect()


def test_a_local_run_needs_neither_java_nor_pyspark(tmp_path):
    script = "import sys, sparkmine as sm; sm.mine(sm.read_baskets(sys.argv[1])).rules"
    script += "; sys.exit('pyspark' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", script, write(tmp_path, "a,b\na\n")], env=os.environ | {"PATH": ""}, check=True
    )


@pytest.mark.parametrize("cause", ["size", "condition", "file system"])
def test_what_the_local_engine_cannot_take_goes_to_spark(spark, tmp_path, monkeypatch, cause):
    monkeypatch.setattr(launching, "session", lambda: spark)
    path, where = write(tmp_path, "a,b\na\n"), "size(items) > 0" if cause == "condition" else None
    if cause == "file system":
        setting = "<property><name>fs.defaultFS</name><value>viewfs://sales</value></property>"
        monkeypatch.setenv("HADOOP_CONF_DIR", str(write(tmp_path, setting, "conf/core-site.xml").parent))
    with patch.object(machine, "memory", return_value=10 if cause == "size" else 2**30):
        baskets = sm.read_baskets(path, where=where)
    result = sm.mine(baskets)
    assert (result.manifest["plan"]["engine"], result.itemsets["freq"].tolist()) == ("spark", [2, 1, 1])
