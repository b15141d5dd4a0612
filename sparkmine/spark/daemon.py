"""PySpark's worker daemon, for a local Spark of our own. It starts a second sooner than the stock one."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any


def _quietly(worker: Callable[..., int], *arguments: Any) -> int:
    """Spark closes an idle worker's socket after a minute. On a Unix socket, that would print a traceback."""
    try:
        return worker(*arguments)
    except BrokenPipeError:
        return 1


if __name__ == "__main__":
    # Spark puts its zipped sources first, which Python must compile on every start. The driver uses pip's.
    sys.path.sort(key=lambda entry: entry.endswith((".zip", ".jar")))
    daemon: Any = import_module("pyspark.daemon")
    daemon.worker = partial(_quietly, daemon.worker)
    daemon.manager()
