"""Spark for one command: the session that spark-submit made, a cluster's, or a local one sized to fit."""

import logging
import os
import re
import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

import click

from sparkmine.cli import machine, signals
from sparkmine.errors import OptionError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Command = TypeVar("Command", bound=Callable[..., Any])

SPARK_FLAGS = ("master", "conf", "verbose")
_CHATTER = re.compile(r"\s|$|WARNING|Picked up|Using Spark|Setting default|To adjust|\S+ \S+ (WARN|INFO) ")


def spark_options(command: Command) -> Command:
    """Add the flags named in `SPARK_FLAGS`, for `spark_session`."""
    for option in (
        click.option("--verbose", is_flag=True, help="Show Spark's own log."),
        click.option("--conf", metavar="KEY=VALUE", multiple=True, help="A Spark setting. Repeatable."),
        click.option("--master", metavar="URL", help="A Spark master, or sc://HOST for Spark Connect."),
    ):
        command = option(command)
    return command


def is_local(flags: Mapping[str, Any]) -> bool:
    """Whether Spark will run on this machine alone, so that a plain path is a path on its disk."""
    return not _is_submitted() and _master(flags).startswith("local")


@contextmanager
def spark_session(
    flags: Mapping[str, Any], inputs: Sequence[str] = (), meanwhile: Callable[[], object] = lambda: None
) -> Iterator["SparkSession"]:
    """Start Spark as `flags` say, and stop it afterwards. `meanwhile` runs while the JVM starts."""
    settings = _given_settings(flags)
    master = _master(flags)
    if _is_submitted() and flags.get("master"):
        raise OptionError("spark-submit chooses the master: put --master before the script's name")
    _find_pyspark()
    warnings.filterwarnings("ignore", module=r"pyspark\.|distutils\.|setuptools\.")
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    logging.getLogger().addHandler(logging.NullHandler())  # py4j logs a traceback for each interrupted call

    helper = threading.Thread(target=meanwhile, daemon=True)
    with tempfile.TemporaryFile() as log:
        if master.startswith("sc://") or _is_submitted():
            helper.start()
            spark = _attach(master, settings)
        else:
            settings = {**_defaults(master, inputs), **settings}
            spark = _launch(settings, None if flags.get("verbose") else log, helper)
        try:
            with signals.cancelling(spark):
                if helper.is_alive() and is_local(flags):
                    _start_workers(spark)
                helper.join()
                yield spark
        finally:
            with suppress(Exception):  # the JVM may be gone, and that error is already on its way
                spark.stop()


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _master(flags: Mapping[str, Any]) -> str:
    named = (
        flags.get("master") or _given_settings(flags).get("spark.master") or os.environ.get("SPARK_REMOTE")
    )
    return named or f"local[{machine.cores()}]"


def _given_settings(flags: Mapping[str, Any]) -> dict[str, str]:
    pairs = flags.get("conf") or ()
    if not all("=" in pair for pair in pairs):
        raise OptionError("--conf takes KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


def _find_pyspark() -> None:
    if find_spec("pyspark") is None:  # only then, since findspark prefers a system Spark to pip's
        import findspark

        try:
            findspark.init()
        except ValueError:
            raise click.ClickException(
                "Spark is missing: run `pip install pyspark`, or set SPARK_HOME"
            ) from None


def _defaults(master: str, inputs: Sequence[str]) -> dict[str, str]:
    settings = {
        "spark.master": master,
        "spark.app.name": "sparkmine",
        "spark.ui.showConsoleProgress": "false",
    }
    if master.startswith("local"):
        os.environ["PYSPARK_PYTHON"] = sys.executable  # the one Python known to have sparkmine
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings |= machine.local_settings(inputs)
    return settings


def _attach(master: str, settings: Mapping[str, str]) -> "SparkSession":
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.config(map=dict(settings))
    return (builder.remote(master) if master.startswith("sc://") else builder).getOrCreate()


def _launch(settings: Mapping[str, str], log: IO[bytes] | None, helper: threading.Thread) -> "SparkSession":
    """Start a JVM whose output, and that of its Python workers, goes to `log`."""
    _require_java()
    from pyspark import SparkConf, SparkContext
    from pyspark.java_gateway import launch_gateway
    from pyspark.sql import SparkSession

    conf = SparkConf().setAll(list(settings.items()))
    helper.start()
    try:
        gateway = launch_gateway(conf, {"stdout": log or sys.stderr, "stderr": log})
        return SparkSession(SparkContext(conf=conf, gateway=gateway))
    except Exception as error:
        raise click.ClickException(
            f"Spark did not start: {_reason(error, log)} (--verbose shows its log)"
        ) from None


def _start_workers(spark: "SparkSession") -> None:
    """A Python worker's first task spends seconds on imports. Have that done while the kernels compile."""
    from sparkmine.cluster import capacity, on_executors

    def load(batches: Iterator[Any]) -> Iterator[Any]:
        import_module("sparkmine.mining.api")
        return batches

    cores = capacity(spark).cores
    tasks = spark.range(cores, numPartitions=cores)
    on_executors(tasks, load, tasks.schema).collect()


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = f"JAVA_HOME is {home}, which has no Java" if home else "Java is missing"
        raise click.ClickException(
            f"{where}: install Java 17 (`apt install openjdk-17-jre-headless`, `brew install openjdk@17`"
            " or `winget install Microsoft.OpenJDK.17`), and put it on PATH or in JAVA_HOME"
        )


def _reason(error: Exception, log: IO[bytes] | None) -> str:
    """The line that best says why: Java's exception, or else the JVM's first complaint."""
    if cause := getattr(error, "java_exception", None):
        return str(cause.getMessage()).partition("\n")[0]
    if log is None:
        return str(error)
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    if any("UnsupportedClassVersionError" in line for line in lines):
        return "this Java is too old for this Spark; install Java 17"
    return next((line for line in lines if not _CHATTER.match(line)), str(error))
