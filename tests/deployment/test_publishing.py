"""Publishing in processes that are really killed, really race, and really run out of room."""

import itertools
import json
import shutil
import signal
import sys
from contextlib import ExitStack

import pyarrow.parquet as pq
import pytest

from tests.deployment.tools import DRIVERS, SPARK_SUBMIT, run, started
from tests.storage.test_publishing import assert_tidy, files_in, mark_in, result_of

pytestmark = pytest.mark.slow

SAVE = """
import sys, pyarrow as pa, sparkmine as sm
table = pa.table({"mark": [sys.argv[1]] * 50_000, "row": range(50_000)})
result = sm.Result({"mark": sys.argv[1]}, {"itemsets": table.slice(0, 1), "rules": table})
"""


@pytest.mark.parametrize("store", ["local disk", "viewfs"])
def test_a_kill_at_each_step_leaves_the_old_result_or_the_new(tmp_path, store):
    driver = DRIVERS / "killed_while_publishing.py"
    mount = f"spark.hadoop.fs.viewfs.mounttable.test.link./mounted={tmp_path.as_uri()}"
    command = {
        "local disk": [sys.executable, driver, "week 1"],
        "viewfs": [*SPARK_SUBMIT, driver, "viewfs://test/mounted/week 1", mount],
    }[store]
    lines = run(*command, cwd=tmp_path).stdout.splitlines()
    *kills, survivor = steps = [json.loads(line) for line in lines if line.startswith("{")]

    assert len(kills) > 12 and {step["status"] for step in kills} == {-signal.SIGKILL}
    assert (survivor["status"], survivor["marks"]) == (0, ["new"])
    assert [marks for marks, _ in itertools.groupby(step["marks"] for step in kills)] == [["old"], ["new"]]
    assert all(step["then"] == ["itemsets", "manifest.json", "rules"] for step in steps)
    assert pq.read_table(tmp_path / "week 1" / "rules").to_pylist() == [{"mark": "old"}]


def test_of_processes_that_publish_at_once_one_wins_whole(tmp_path):
    result_of("old").save(tmp_path / "out")
    script = SAVE + "for _ in range(30): result.save('out', overwrite=True)"
    with ExitStack() as stack:
        runs = [
            stack.enter_context(started(sys.executable, "-c", script, mark, cwd=tmp_path)) for mark in "ab"
        ]
        while any(process.poll() is None for process in runs):
            mark_in(tmp_path / "out")
        assert [process.stderr.read() for process in runs if process.returncode] == []
    assert mark_in(tmp_path / "out") in "ab"
    assert_tidy(tmp_path / "out", "itemsets", "rules")


def test_a_disk_that_refuses_the_write_keeps_the_old_result(local_run, tmp_path):
    shutil.copytree(local_run[1] / "out", tmp_path / "out")
    before = files_in(tmp_path)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))\n"
    process = run(
        sys.executable, "-c", SAVE + limit + "result.save('out', True)", "new", cwd=tmp_path, status=1
    )

    assert "could not write the result" in process.stderr and "File too large" in process.stderr
    assert files_in(tmp_path) == before
