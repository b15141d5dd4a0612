"""Which files the JVM hands over whole."""

from types import SimpleNamespace

import pytest

from sparkmine.reading.files import File
from sparkmine.reading.options import InputOptions
from sparkmine.spark.store import SparkStore


@pytest.mark.parametrize(
    ("is_one_machine", "settings", "megabytes"),
    [
        (True, {}, 5),
        (True, {"spark.driver.memory": "6G", "spark.executor.memory": "1g"}, 32),
        (False, {"spark.driver.memory": "64g"}, 10),
        (False, {"spark.executor.memory": "1536mb", "spark.executor.cores": "2"}, 32),
        (False, {"spark.executor.memory": "1t", "spark.executor.cores": "1"}, 64),
    ],
)
def test_a_whole_file_must_fit_a_task_s_heap_many_times_over(is_one_machine, settings, megabytes):
    engine = SimpleNamespace(spark=SimpleNamespace(conf=settings), cores=8, is_one_machine=is_one_machine)
    store = SparkStore(engine, InputOptions())
    assert store.is_small(File("file:/a", megabytes * 2**20))
    assert not store.is_small(File("file:/a", (megabytes + 1) * 2**20))
