"""The local engine: a task is a thread of this process, and messages are passed by reference."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from operator import itemgetter
from typing import Any

from sparkmine import machine
from sparkmine.engines.contract import Addressed, Step
from sparkmine.engines.totals import RunningTotal
from sparkmine.kernels.threads import in_threads, stop_if_cancelled

Task = Callable[[], Addressed]
Held = list[tuple[int, Any]]


@dataclass(frozen=True)
class LocalEngine:
    cores: int = field(default_factory=lambda: machine.cores())

    name = "local"
    is_one_machine = True

    @property
    def time_zone(self) -> str:
        import tzlocal

        return tzlocal.get_localzone_name() or "UTC"

    def scatter(self, shares: Sequence[Sequence[Any]]) -> "LocalMessages":
        return LocalMessages(lambda: [partial(enumerate, share) for share in shares], self.cores)

    def running(self, phase: str) -> AbstractContextManager[object]:
        return nullcontext()


@dataclass(frozen=True)
class LocalMessages:
    """Steps are chained generators, so a message is used while it is still in the processor's cache."""

    tasks: Callable[[], Sequence[Task]]  # the call runs all that must come before them
    cores: int

    def map(self, step: Step) -> "LocalMessages":
        return self._of(lambda: [partial(_run, step, task) for task in self.tasks()])

    def map_all(self, steps: Sequence[Step]) -> "LocalMessages":
        def tasks() -> list[Task]:
            everything = self._flat()
            return [partial(_run, step, everything.__iter__) for step in steps]

        return self._of(tasks)

    def at(self, address: int) -> "LocalMessages":
        def only(task: Task) -> Addressed:
            return (pair for pair in task() if pair[0] == address)

        return self._of(lambda: [partial(only, task) for task in self.tasks()])

    def routed(self, tasks: int) -> "LocalMessages":
        def shuffle() -> list[Task]:
            queues: list[deque[tuple[int, Any]]] = [deque() for _ in range(tasks)]
            for pair in sorted(self._flat(), key=itemgetter(0)):
                queues[pair[0] % tasks].append(pair)
            return [partial(_drain, queue) for queue in queues]

        return self._of(shuffle)

    def spread(self, tasks: int) -> "LocalMessages":
        def shuffle() -> list[Task]:
            pairs = self._flat()
            return [pairs[task::tasks].__iter__ for task in range(tasks)]

        return self._of(shuffle)

    def within(self, tasks: int) -> "LocalMessages":
        return self

    def collect(self) -> list[Any]:
        return [message for _, message in self._flat()]

    def total(self, each_bytes: int = 1) -> Any:
        subtotals = in_threads(
            lambda task: RunningTotal(message for _, message in task()).value(), self.tasks(), self.cores
        )
        return RunningTotal(each for each in subtotals if each is not None).value()

    @contextmanager
    def kept(self, scratch_dir: str | None) -> Iterator["LocalMessages"]:
        """In memory: a scratch folder stands in only for Spark's cache."""
        held = self._computed()
        try:
            yield self._of(lambda: [pairs.__iter__ for pairs in held])
        finally:
            for pairs in held:
                pairs.clear()

    def _computed(self) -> list[Held]:
        return in_threads(lambda task: list(task()), self.tasks(), self.cores)

    def _flat(self) -> Held:
        return [pair for pairs in self._computed() for pair in pairs]

    def _of(self, tasks: Callable[[], Sequence[Task]]) -> "LocalMessages":
        return LocalMessages(tasks, self.cores)


def _run(step: Step, task: Task) -> Addressed:
    def messages() -> Iterator[Any]:
        for _, message in task():
            stop_if_cancelled()
            yield message

    return step(messages())


def _drain(queue: deque[tuple[int, Any]]) -> Addressed:
    """Let go of each message as it is read, so that a pass needs room for its input or its output."""
    while queue:
        yield queue.popleft()
