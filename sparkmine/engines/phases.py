"""The phases of a run: timed for the manifest, logged for the user, and named to the engine."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sparkmine.engines.contract import Engine

log = logging.getLogger("sparkmine")
_level = ContextVar("level", default=logging.INFO)


@contextmanager
def unreported() -> Iterator[None]:
    """For runs that the user did not ask for, whose phases would only confuse."""
    token = _level.set(logging.DEBUG)
    try:
        yield
    finally:
        _level.reset(token)


class Phases:
    def __init__(self, engine: Engine) -> None:
        self.seconds: dict[str, float] = {}
        self._engine, self._level = engine, _level.get()

    @contextmanager
    def __call__(self, phase: str) -> Iterator[None]:
        log.log(self._level, "%s started", phase, extra={"phase": phase})
        start = time.perf_counter()
        with self._engine.running(phase):
            yield
        seconds = time.perf_counter() - start
        self.seconds[phase] = round(self.seconds.get(phase, 0) + seconds, 3)
        log.log(self._level, "%s took %.1f s", phase, seconds, extra={"phase": phase, "seconds": seconds})
