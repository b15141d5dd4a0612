"""Start a JVM of our own, or say in one line why it did not start."""

import os
import re
import shutil
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from sparkmine.cli import machine

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CHATTER = re.compile(r"\s|$|WARNING|Picked up|Using Spark|Setting default|To adjust|\S+ \S+ (WARN|INFO) ")


def default_settings(master: str, inputs: Sequence[str]) -> dict[str, str]:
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


def launch(settings: Mapping[str, str], log: IO[bytes] | None, helper: threading.Thread) -> "SparkSession":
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
