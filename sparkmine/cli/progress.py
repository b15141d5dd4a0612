"""Progress and warnings on standard error: a spinner on a terminal, plain timed lines anywhere else."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from sparkmine.cli.display import note, printable

if TYPE_CHECKING:
    from rich.status import Status

_log = logging.getLogger("sparkmine")


@contextmanager
def showing_progress(quiet: bool = False) -> Iterator[None]:
    with ExitStack() as stack:
        handler: logging.Handler
        if sys.stderr.isatty() and not quiet:
            from rich.console import Console

            handler = _Spinner(stack.enter_context(Console(stderr=True).status("starting")))
        else:
            handler = logging.StreamHandler()
            handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", DeprecationWarning)  # nothing that a user can act on
        warnings.showwarning = lambda message, *_, **__: _log.warning("%s", message)
        stack.callback(_log.setLevel, _log.level)
        stack.callback(_log.removeHandler, handler)
        _log.setLevel(logging.WARNING if quiet else logging.INFO)
        _log.addHandler(handler)
        yield


@contextmanager
def plain_warnings() -> Iterator[None]:
    """For a command that is too quick to show progress."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: note(f"sparkmine: warning: {message}")
        yield


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


class _Spinner(logging.Handler):
    """The running phase spins; finished phases and warnings stay above it."""

    def __init__(self, status: "Status") -> None:
        super().__init__()
        self._status = status

    def emit(self, record: logging.LogRecord) -> None:
        from rich.text import Text

        line = printable(record.getMessage())
        if record.levelno >= logging.WARNING:
            self._status.console.print(Text(f"warning: {line}", "yellow"))
        elif hasattr(record, "seconds"):
            self._status.console.print(Text(line, "dim"))
        else:
            self._status.update(Text(line))
