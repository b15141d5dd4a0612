"""spark-submit to a standalone master with two workers, whose executors have only what is shipped to them."""

import re
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from sparkmine.storage.saved import open_saved
from tests.deployment import tools
from tests.deployment.tools import DRIVERS, JOB, QUICK_JVM, ROOT, python_without, rows_in, run, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    bare = python_without(folder / "bare", "")
    log = folder / "log"
    with ExitStack() as stack:
        output = stack.enter_context(log.open("a"))

        def start(role, *arguments):
            command = [tools.SPARK_HOME / "bin" / "spark-class", f"org.apache.spark.deploy.{role}"]
            command += ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0", *arguments]
            options = f"{QUICK_JVM} -Dspark.master.rest.enabled=false"
            variables = {"PATH": f"{bare.parent}:{tools.environment()['PATH']}", "PYSPARK_PYTHON": bare}
            stack.enter_context(
                tools.started(
                    *command,
                    cwd=folder,
                    output=output,
                    SPARK_DAEMON_JAVA_OPTS=options,
                    SPARK_LOCAL_DIRS=folder,
                    **variables,
                )
            )

        start("master.Master")
        url = wait_until(lambda: re.search(r"spark://127\.0\.0\.1:\d+", log.read_text()))[0]
        for name in ("one", "two"):
            start("worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", folder / name, url)
        wait_until(lambda: log.read_text().count("Successfully registered with master") == 2)
        yield SimpleNamespace(url=url, bare=bare, with_dependencies=python_without(folder / "dependencies"))


def submit(cluster, executor_python, *arguments, **more):
    settings = [
        f"spark.executor.extraJavaOptions={QUICK_JVM}",
        "spark.cores.max=2",
        "spark.scheduler.minRegisteredResourcesRatio=1",
        "spark.sql.shuffle.partitions=4",
    ]
    command = [*tools.SPARK_SUBMIT, "--master", cluster.url, *(f"--conf={setting}" for setting in settings)]
    return run(
        *command, *arguments, PYSPARK_DRIVER_PYTHON=sys.executable, PYSPARK_PYTHON=executor_python, **more
    )


def test_a_packed_environment_serves_executors_that_have_only_python(cluster, job, clean_rows, tmp_path):
    run(sys.executable, ROOT / "conf" / "pack_environment.py", "env.tar.gz", "--no-compile", cwd=tmp_path)
    shipping = ["--properties-file", ROOT / "conf" / "spark.conf", "--archives", "env.tar.gz#environment"]
    submit(cluster, "./environment/bin/python", *shipping, JOB, *job, "--output", "out", cwd=tmp_path)

    assert rows_in(tmp_path / "out") == clean_rows
    unpacked = list(cluster.bare.parents[2].glob("*/app-*/*/environment/packages"))
    assert len(unpacked) == 2 and not any((packages / "pyspark").exists() for packages in unpacked)


def test_a_zip_serves_executors_that_fail_and_die_in_every_pass(cluster, job, clean_rows, zipped, tmp_path):
    faults = tmp_path / "faults"
    faults.mkdir()
    driver = ["--py-files", zipped, "--conf=spark.task.maxFailures=8", DRIVERS / "with_faults.py", faults]
    submit(cluster, cluster.with_dependencies, *driver, *job, "--output", "out", cwd=tmp_path)

    assert rows_in(tmp_path / "out") == clean_rows
    assert open_saved(tmp_path / "out").manifest["plan"]["chunks"] > 1
    for fault in ("failure", "kill"):
        for phase in ("encode", "mine", "recount"):
            assert (faults / f"{fault} in sparkmine: {phase}").exists(), list(faults.iterdir())


def test_executors_without_sparkmine_are_named_in_one_line(cluster, job, tmp_path):
    process = submit(cluster, cluster.with_dependencies, JOB, *job, "--output", "out", cwd=tmp_path, status=1)

    assert re.search(
        r"^sparkmine: error: an executor's Python lacks sparkmine: .*--archives", process.stdout, re.M
    )
    assert not (tmp_path / "out").exists()
