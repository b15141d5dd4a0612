"""Running sparkmine as its users do: in processes and Python environments of its own."""

import os
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

from sparkmine.storage.saved import open_saved

ROOT = Path(__file__).parents[2]
JOB = ROOT / "jobs" / "mine.py"
DRIVERS = Path(__file__).parent / "drivers"
SPARK_HOME = Path(pyspark.__file__).parent
SPARKMINE = [sys.executable, "-m", "sparkmine"]
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SPARK_SUBMIT = [
    SPARK_HOME / "bin" / "spark-submit",
    *("--driver-java-options", QUICK_JVM),
    *("--conf", "spark.ui.enabled=false"),
    *("--conf", "spark.driver.host=127.0.0.1"),
]


def environment(**more):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return inherited | {"SPARK_HOME": str(SPARK_HOME)} | {name: str(value) for name, value in more.items()}


def run(*command, cwd, status=0, **variables):
    """The finished process, whose exit status must be `status`."""
    with started(*command, cwd=cwd, **variables) as process:
        out, err = process.communicate(timeout=600)
    assert process.returncode == status, f"{out[-4000:]}\n{err[-4000:]}"
    return subprocess.CompletedProcess(command, status, out, err)


@contextmanager
def started(*command, cwd, output=subprocess.PIPE, **variables):
    """A process that is ended afterwards, with all that it started."""
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**variables),
        stdout=output,
        stderr=output,
        text=True,
    )
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in [process, *psutil.Process(process.pid).children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return outcome


def python_without(folder, *absent):
    """A new environment that borrows this one's packages, except sparkmine and those that start so."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "sparkmine" not in package.name and not package.name.startswith(("__pycache__", *absent)):
            (packages / package.name).symlink_to(package)
    return folder / "bin" / "python"


def rows_in(folder):
    saved = open_saved(folder)
    return {name: saved.table(name).to_pylist() for name in saved.tables}
