"""`sparkmine mine` with a Spark of its own."""

import os
import pty
import re
import signal
from contextlib import suppress

import psutil
import pytest

from tests.deployment.conftest import SPARK
from tests.deployment.tools import SPARKMINE, rows_in, run, started, wait_until

pytestmark = pytest.mark.slow


def test_without_a_terminal_the_log_is_plain_lines_of_our_own(local_run):
    process, folder = local_run
    assert "each with its best rule" in process.stdout
    assert "encode" in process.stderr
    for line in process.stderr.splitlines():
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\S+ INFO [ -~]+", line)
    assert [path.name for path in folder.iterdir()] == ["out"]


def test_a_rerun_on_a_terminal_gives_identical_rows(job, clean_rows, tmp_path):
    ours, terminal = pty.openpty()
    shown = b""
    with started(
        *SPARKMINE, "mine", *job, "-o", "out", cwd=tmp_path, output=terminal, TERM="xterm"
    ) as process:
        os.close(terminal)
        with suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
        assert process.wait() == 0, shown
    os.close(ours)
    assert b"starting Spark" in shown and b" INFO " not in shown
    assert rows_in(tmp_path / "out") == clean_rows


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_a_signal_cancels_the_job_and_cleans_up(job, tmp_path, number):
    for_hours = "coalesce(java_method('java.lang.Thread', 'sleep', 3000L), '') != 'a row every three seconds'"
    temporary, scratch = tmp_path / "temporary", tmp_path / "scratch"
    flags = [
        "--where",
        for_hours,
        "-o",
        "out",
        "--scratch-dir",
        scratch,
        "--conf",
        f"spark.local.dir={temporary}",
    ]
    with started(*SPARKMINE, "mine", job[0] / "0.csv", *flags, cwd=tmp_path) as process:
        assert any("encode" in line for line in process.stderr)
        wait_until(lambda: any(scratch.glob("*/_temporary")))
        driver = psutil.Process(process.pid)
        wait_until(lambda: len(driver.children(recursive=True)) > 2)  # the JVM, a daemon and its worker
        family = driver.children(recursive=True)
        process.send_signal(number)
        out, err = process.communicate(timeout=60)

    assert (process.returncode, out, err) == (1, "", "sparkmine: error: interrupted\n")
    wait_until(lambda: all(map(has_ended, family)), 30)
    assert not (tmp_path / "out").exists()
    assert [*temporary.glob("*"), *scratch.glob("*")] == []


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_jvm_that_cannot_start_is_one_line(job, tmp_path):
    process = run(*SPARKMINE, "mine", *job, "--conf", "spark.driver.memory=lots", cwd=tmp_path, status=1)
    assert re.fullmatch(
        r"\S+ INFO .*Spark.*\nsparkmine: error: Spark did not start: .*lots.*\n", process.stderr
    )


def test_after_a_warm_up_java_takes_sparks_classes_from_the_archive(job, tmp_path):
    cache = tmp_path / "a cache"
    run(*SPARKMINE, "warm-up", cwd=tmp_path, NUMBA_CACHE_DIR=cache)
    log = "-Xlog:class+load:file=classes-%p.log"
    run(*SPARKMINE, "profile", job[0], *SPARK, cwd=tmp_path, NUMBA_CACHE_DIR=cache, JAVA_TOOL_OPTIONS=log)
    loaded = "".join(path.read_text() for path in tmp_path.glob("classes-*.log"))
    assert "org.apache.spark.SparkContext source: shared objects file" in loaded
