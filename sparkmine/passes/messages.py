"""Python objects that hold arrays, carried between tasks in a DataFrame.

A message is pickled and cut into rows of a few kilobytes. Spark batches rows by their number, whatever
their size, so rows of megabytes would make batches of gigabytes.
"""

import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, IntegerType, LongType, StructType

from sparkmine.errors import OptionError
from sparkmine.kernels.sets import Array
from sparkmine.passes.totals import RunningTotal
from sparkmine.spark.cluster import on_executors
from sparkmine.storage.scratch import scratch_folder

Addressed = Iterator[tuple[int, Any]]
Step = Callable[[Iterator[Any]], Addressed]

_FRAGMENT_BYTES = 4096
_BATCH_BYTES = 2**22
_SCHEMA = (
    StructType()
    .add("address", IntegerType())
    .add("message", LongType())
    .add("size", LongType())
    .add("start", LongType())
    .add("fragment", BinaryType())
)
_FAN_IN = 8  # the most subtotals that the driver takes
_DRIVER_BYTES = 2**27  # it takes fewer where they would pass this


@dataclass(frozen=True)
class Messages:
    """Messages on the executors, each with an address: a task's number, or a kind of message."""

    frame: DataFrame
    tasks: int | None  # at most this many hold them, if that is known

    @classmethod
    def written(cls, frame: DataFrame, step: Step, tasks: int | None) -> "Messages":
        """What `step` makes of the frame's Arrow batches, in at most this many tasks."""
        frame = frame.coalesce(tasks) if tasks else frame
        # The token keeps Spark from taking another run's cached plan for this one.
        return cls(on_executors(frame, partial(_write, step, uuid.uuid4()), _SCHEMA), tasks)

    def map(self, step: Step) -> "Messages":
        return replace(self.written(self.frame, partial(_after_reading, step), None), tasks=self.tasks)

    def map_all(self, steps: list[Step]) -> "Messages":
        """A task for each step, and every task reads every message. Unlike `routed` it needs no shuffle."""
        alone = Messages(self.frame.coalesce(1), 1)
        # Spark 4.1 and later run a union of single partitions as one task, unless some branch has more.
        nulls = ", ".join(f"CAST(NULL AS {each.dataType.simpleString()}) AS {each.name}" for each in _SCHEMA)
        nothing = self.frame.sparkSession.sql(f"SELECT {nulls} FROM range(0, 2, 1, 2) WHERE id * id < 0")
        return Messages(
            reduce(lambda a, b: a.union(b), [*(alone.map(step).frame for step in steps), nothing]), len(steps)
        )

    def at(self, address: int) -> "Messages":
        return replace(self, frame=self.frame.where(f"address = {address}"))

    def routed(self, tasks: int) -> "Messages":
        """Each message in the task that its address names."""
        labels = ",".join(map(str, _labels(tasks)))
        labelled = self.frame.selectExpr("*", f"array({labels})[address] AS label")
        return Messages(labelled.repartition(tasks, "label").drop("label"), tasks)

    def spread(self, tasks: int | None) -> "Messages":
        """Whole messages, shuffled over this many tasks, or over as many as Spark sees fit."""
        frame = self.frame.repartition(tasks, "message") if tasks else self.frame.repartition("message")
        return Messages(frame, tasks)

    def within(self, tasks: int) -> "Messages":
        """The same, now known to be in at most this many tasks."""
        return replace(self, tasks=self.tasks or tasks)

    def collect(self) -> list[Any]:
        return list(_assemble(row[1:] for row in self.frame.collect()))

    def total(self, each_bytes: int = 1) -> Any:
        """The sum of messages that `RunningTotal` can add. The driver gets a few, however many there are."""
        messages, few = self, min(_FAN_IN, max(2, _DRIVER_BYTES // each_bytes))
        if self.tasks is None or self.tasks > _FAN_IN**2:
            messages = messages.spread(None).map(_subtotal)
        if messages.tasks is None or messages.tasks > few:
            messages = messages.spread(few).map(_subtotal)
        return RunningTotal(messages.collect()).value()

    @contextmanager
    def kept(self, scratch_dir: str | None) -> Iterator["Messages"]:
        """The same messages, computed once: in Spark's cache, or in a folder that is removed afterwards."""
        if scratch_dir is not None:
            with scratch_folder(self.frame.sparkSession, scratch_dir) as path:
                yield self._stored(path)
            return
        try:
            self.frame.persist(StorageLevel.MEMORY_AND_DISK_DESER)
        except Exception as error:  # hosted modes refuse, each with an error of its own
            raise OptionError("this Spark refuses to cache a DataFrame: give scratch_dir a folder") from error
        try:
            yield self
        finally:
            self.frame.unpersist()

    def _stored(self, path: str) -> "Messages":
        written = Observation()
        self.frame.observe(written, F.count("*").alias("rows")).write.parquet(path, compression="none")
        stored = self.frame.sparkSession.read.schema(_SCHEMA).parquet(path)
        if stored.count() != written.get["rows"]:  # as when each machine has written to a disk of its own
            raise OptionError("scratch_dir must be a folder that the driver and all executors share")
        # A file split can fall inside a message, and the shuffle makes it whole again.
        return Messages(stored, None).spread(self.tasks)


def _subtotal(parts: Iterator[Any]) -> Addressed:
    if (total := RunningTotal(parts).value()) is not None:
        yield 0, total


def _write(step: Step, token: uuid.UUID, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    task = TaskContext.get()
    for number, (address, message) in enumerate(step(batches), start=task.partitionId() << 32 if task else 0):
        data = pa.py_buffer(pickle.dumps(message, protocol=5))
        for start in range(0, data.size, _BATCH_BYTES):
            piece = data[start : start + _BATCH_BYTES]
            bounds = np.append(np.arange(0, piece.size, _FRAGMENT_BYTES), piece.size)
            rows = len(bounds) - 1
            columns = (
                np.full(rows, address, np.int32),
                np.full(rows, number),
                np.full(rows, data.size),
                start + bounds[:-1],
            )
            fragments = pa.Array.from_buffers(
                pa.binary(), rows, [None, pa.py_buffer(bounds.astype(np.int32)), piece]
            )
            yield pa.record_batch([*map(pa.array, columns), fragments], names=_SCHEMA.names)


def _after_reading(step: Step, batches: Iterator[pa.RecordBatch]) -> Addressed:
    return step(_assemble(stretch for batch in batches for stretch in _stretches(batch)))


def _stretches(batch: pa.RecordBatch) -> Iterator[tuple[int, int, int, Any]]:
    """The batch as (message, size, start, bytes), with fragments that follow each other taken as one."""
    numbers, sizes, starts = (batch[name].to_numpy() for name in ("message", "size", "start"))
    fragments = batch["fragment"].cast(pa.large_binary())
    _, offset_bytes, data = fragments.buffers()
    offsets = np.frombuffer(offset_bytes, np.int64)[fragments.offset :]
    breaks = np.flatnonzero((np.diff(numbers) != 0) | (np.diff(starts) != _FRAGMENT_BYTES)) + 1
    for first, stop in pairwise([0, *breaks, len(batch)] if len(batch) else []):
        yield numbers[first], sizes[first], starts[first], data[offsets[first] : offsets[stop]]


def _assemble(pieces: Iterable[Any]) -> Iterator[Any]:
    partial_messages: dict[int, tuple[Array, int]] = {}
    for number, size, start, data in pieces:
        whole, filled = partial_messages.pop(number, None) or (np.empty(size, np.uint8), 0)
        whole[start : start + len(data)] = np.frombuffer(data, np.uint8)
        if filled + len(data) < size:
            partial_messages[number] = whole, filled + len(data)
        else:
            yield pickle.loads(whole.data)


@cache
def _labels(tasks: int) -> list[int]:
    """For each task, an integer that Spark's hash (Murmur3, seed 42) sends to it. Only speed needs this."""

    def rotate(words: Array, bits: int) -> Array:
        return words << np.uint32(bits) | words >> np.uint32(32 - bits)

    labels = np.arange(40 * tasks, dtype=np.uint32)
    words = rotate(labels * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
    words = (rotate(words ^ np.uint32(42), 13) * np.uint32(5) + np.uint32(0xE6546B64)) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        words = (words ^ words >> np.uint32(shift)) * np.uint32(factor)
    label_of = np.zeros(tasks, np.int64)
    label_of[words.view(np.int32) % tasks] = labels
    return label_of.tolist()
