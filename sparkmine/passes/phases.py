"""The phases of a run: timed for the manifest, logged for the user, and named in the Spark UI."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

log = logging.getLogger("sparkmine")


class Phases:
    def __init__(self, describe: Callable[[str], AbstractContextManager[object]] = nullcontext) -> None:
        self.seconds: dict[str, float] = {}
        self._describe = describe

    @contextmanager
    def __call__(self, phase: str) -> Iterator[None]:
        log.info("%s started", phase, extra={"phase": phase})
        start = time.perf_counter()
        with self._describe(f"sparkmine: {phase}"):
            yield
        seconds = time.perf_counter() - start
        self.seconds[phase] = round(self.seconds.get(phase, 0) + seconds, 3)
        log.info("%s took %.1f s", phase, seconds, extra={"phase": phase, "seconds": seconds})
