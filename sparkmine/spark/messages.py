"""Messages on Spark: Python objects that hold arrays, carried between tasks in a DataFrame.

A message is pickled and cut into rows of a few kilobytes. Spark batches rows by their number, whatever
their size, so rows of megabytes would make batches of gigabytes.
"""

import pickle
import re
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.types import BinaryType, IntegerType, LongType, StructType

from sparkmine.advice import option
from sparkmine.engines.contract import Addressed, Step
from sparkmine.engines.totals import RunningTotal
from sparkmine.kernels.sets import Array
from sparkmine.spark.cluster import named, on_executors
from sparkmine.spark.frames import arrow_schema, spark_schema
from sparkmine.spark.scratch import stored

Reader = Callable[[Iterator[pa.RecordBatch]], Addressed]

_OUTPUT_ROWS = 2**16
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
class SparkMessages:
    """What `reader` makes of the batches of `source`; with no reader, the source holds the messages.

    Steps are chained in Python until a shuffle, a cache or the driver needs their output.
    """

    source: DataFrame
    tasks: int | None  # at most this many hold them, if that is known
    reader: Reader | None = None

    @cached_property
    def frame(self) -> DataFrame:
        if self.reader is None:
            return self.source
        # The token keeps Spark from taking another run's cached plan for this one.
        return on_executors(self.source, partial(_write, self.reader, uuid.uuid4()), _SCHEMA)

    def map(self, step: Step) -> "SparkMessages":
        return replace(self, reader=partial(_chain, self.reader or _read, step))

    def map_all(self, steps: Sequence[Step]) -> "SparkMessages":
        """Unlike `routed`, it needs no shuffle."""
        alone = SparkMessages(self.frame.coalesce(1), 1)
        # Spark 4.1 and later run a union of single partitions as one task, unless some branch has more.
        nulls = ", ".join(f"CAST(NULL AS {each.dataType.simpleString()}) AS {each.name}" for each in _SCHEMA)
        nothing = self.source.sparkSession.sql(f"SELECT {nulls} FROM range(0, 2, 1, 2) WHERE id * id < 0")
        frames = [*(alone.map(step).frame for step in steps), nothing]
        return SparkMessages(reduce(lambda a, b: a.union(b), frames), len(steps))

    def at(self, address: int) -> "SparkMessages":
        return SparkMessages(self.frame.where(f"address = {address}"), self.tasks)

    def routed(self, tasks: int) -> "SparkMessages":
        labels = ",".join(map(str, _labels(tasks)))
        labelled = self.frame.selectExpr("*", f"array({labels})[address % {tasks}] AS label")
        shuffled = labelled.repartition(tasks, "label").drop("label")
        return SparkMessages(shuffled.sortWithinPartitions("address", "message", "start"), tasks)

    def spread(self, tasks: int | None) -> "SparkMessages":
        """With None, over as many tasks as Spark sees fit."""
        frame = self.frame.repartition(tasks, "message") if tasks else self.frame.repartition("message")
        return SparkMessages(frame, tasks)

    def within(self, tasks: int) -> "SparkMessages":
        return replace(self, tasks=self.tasks or tasks)

    def collect(self) -> list[Any]:
        return list(_assemble(row[1:] for row in self.frame.collect()))

    def total(self, each_bytes: int = 1) -> Any:
        """The driver gets a few subtotals, however many messages there are."""
        messages = self if self.reader is None else self.map(_subtotal)
        few = min(_FAN_IN, max(2, _DRIVER_BYTES // each_bytes))
        if self.tasks is None or self.tasks > _FAN_IN**2:
            messages = messages.spread(None).map(_subtotal)
        if messages.tasks is None or messages.tasks > few:
            messages = messages.spread(few).map(_subtotal)
        return RunningTotal(messages.collect()).value()

    @contextmanager
    def kept(self, scratch_dir: str | None) -> Iterator["SparkMessages"]:
        """In Spark's cache, or in a folder that is removed afterwards."""
        if scratch_dir is not None:
            with stored(self.frame, scratch_dir) as frame:
                # A file split can fall inside a message, and the shuffle makes it whole again.
                yield SparkMessages(frame, None).spread(self.tasks)
            return
        is_cached = _persist(self.frame)
        try:
            with named(self.frame) as frame:
                yield SparkMessages(frame, self.tasks)
        finally:
            if is_cached:
                self.frame.unpersist()

    def to_frame(self, schema: pa.Schema) -> DataFrame:
        """The rows of messages that are record batches."""
        numbered = spark_schema(pa.schema((f"_{at}", each.type) for at, each in enumerate(schema)))
        function = partial(_as_rows, self.reader or _read, arrow_schema(numbered))
        return on_executors(self.source, function, numbered).toDF(*schema.names)


def _persist(frame: DataFrame) -> bool:
    try:
        frame.persist(StorageLevel.MEMORY_AND_DISK_DESER)
    except Exception as error:  # hosted modes refuse, each with an error of its own
        if not re.search(r"(?i)not.supported|unsupported", str(error)):
            raise
        warnings.warn(
            "this Spark refuses to cache a DataFrame, so each pass reads the input again:"
            f" give {option('scratch_dir')} a folder to read it once",
            stacklevel=2,
        )
        return False
    return True


def _as_rows(
    reader: Reader, schema: pa.Schema, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for _, batch in reader(batches):
        table = pa.Table.from_batches([batch]).rename_columns(schema.names).cast(schema)
        yield from table.to_batches(_OUTPUT_ROWS)


def _chain(reader: Reader, step: Step, batches: Iterator[pa.RecordBatch]) -> Addressed:
    return step(message for _, message in reader(batches))


def _subtotal(parts: Iterator[Any]) -> Addressed:
    if (total := RunningTotal(parts).value()) is not None:
        yield 0, total


def _write(reader: Reader, token: uuid.UUID, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    task = TaskContext.get()
    for number, (address, message) in enumerate(
        reader(batches), start=task.partitionId() << 32 if task else 0
    ):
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


def _read(batches: Iterator[pa.RecordBatch]) -> Addressed:
    return enumerate(_assemble(stretch for batch in batches for stretch in _stretches(batch)))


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
