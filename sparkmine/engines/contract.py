"""An engine runs tasks and carries messages between them. The reader and the passes need nothing else."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

Addressed = Iterator[tuple[int, Any]]
"""Messages, each behind its address: a number that says where it goes, or what kind it is."""

Step = Callable[[Iterator[Any]], Addressed]
"""A task's work: it reads the task's messages, which it must not change, and writes new ones."""


class Messages(Protocol):
    """Python objects, shared out among tasks. Nothing runs until `collect` or `total` asks for it.

    They may be read only once, unless they are `kept`.
    """

    def map(self, step: Step) -> "Messages":
        """What `step` writes in each task. It gets the last step's own messages, one at a time."""

    def map_all(self, steps: Sequence[Step]) -> "Messages":
        """A task for each step, and every task reads every message. They must be kept."""

    def at(self, address: int) -> "Messages":
        """Those with this address."""

    def routed(self, tasks: int) -> "Messages":
        """Each message in task `address % tasks`, which reads them in order of address."""

    def spread(self, tasks: int) -> "Messages":
        """The same, shared about evenly among this many tasks."""

    def within(self, tasks: int) -> "Messages":
        """The same, now known to be in at most this many tasks."""

    def collect(self) -> list[Any]:
        """All of them, at the driver."""

    def total(self, each_bytes: int = 1) -> Any:
        """The sum of messages that `RunningTotal` can add, each of about this size; None of none."""

    def kept(self, scratch_dir: str | None) -> AbstractContextManager["Messages"]:
        """The same, computed once, to be read any number of times until the context ends."""


class Engine(Protocol):
    @property
    def name(self) -> str:
        """As the manifest's `plan.engine` has it."""

    @property
    def cores(self) -> int:
        """How many tasks can run at once."""

    @property
    def is_one_machine(self) -> bool:
        """If so, the cores cannot grow during a run, and more tasks than cores gain nothing."""

    @property
    def time_zone(self) -> str:
        """The zone in which a condition reads instants."""

    def scatter(self, shares: Sequence[Sequence[Any]]) -> Messages:
        """A task for each share, with the share's members as its messages."""

    def running(self, phase: str) -> AbstractContextManager[object]:
        """A context for one phase's work. A task's `SparkmineError` comes out of it as such."""
