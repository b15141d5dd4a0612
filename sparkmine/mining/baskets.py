"""A caller's DataFrame of baskets: its columns checked, and its way into the encode pass."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql.types import ArrayType, NullType, StringType, StructField

from sparkmine.errors import InputError
from sparkmine.kernels.taxonomy import Taxonomy
from sparkmine.mining.items import listed_items
from sparkmine.passes.dataset import Dataset, dataset_of
from sparkmine.passes.encode import Encoder
from sparkmine.passes.messages import Messages
from sparkmine.passes.phases import Phases
from sparkmine.reading.source import Source, with_columns
from sparkmine.spark import cluster
from sparkmine.spark.columns import arrow_type, check_frame, column_of, field_of, is_atomic

ORIGIN = "the DataFrame of baskets"


@dataclass(frozen=True)
class Baskets:
    source: Source
    items: Column
    item_type: pa.DataType
    keys: tuple[StructField, ...]
    phases: Phases
    taxonomy: Taxonomy | None = None

    @classmethod
    def of(cls, frame: DataFrame, items_col: str, group_by: Sequence[str] = ()) -> "Baskets":
        check_frame(frame, "the baskets")
        if frame.isStreaming:
            raise InputError("the baskets are a stream: mine each batch with foreachBatch")
        frame = with_columns(frame, group_by)
        if not any(isinstance(each.dataType, ArrayType) for each in frame.schema):
            raise InputError(f"{ORIGIN} has no array column: make baskets of its rows with to_baskets")
        field = field_of(frame, items_col, ORIGIN)
        if not isinstance(field.dataType, ArrayType) or not is_atomic(field.dataType.elementType):
            raise InputError(
                f"column {field.name} is {field.dataType.simpleString()}, not an array of strings, numbers "
                "or another atomic type: make baskets of it with to_baskets"
            )
        keys = tuple(key_of(frame, name) for name in group_by)
        for key in keys:
            if not is_atomic(key.dataType):
                raise InputError(f"cannot group by {key.name}, which is {key.dataType.simpleString()}")
        element = field.dataType.elementType
        phases = Phases(partial(cluster.described, frame.sparkSession))
        baskets = cls(Source.of(frame), column_of(field), arrow_type(element), keys, phases)
        return baskets._as_text() if isinstance(element, NullType) else baskets

    def under(self, edges: pa.Table | None, exclude: Sequence[object]) -> "Baskets":
        """With a taxonomy. Items keep their type or, where categories have no such form, become text."""
        if edges is None:
            return self
        edges = edges.select(["item", "parent"])
        try:
            edges = edges.cast(pa.schema(dict.fromkeys(edges.column_names, self.item_type)))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            self = self._as_text()
            edges = edges.cast(pa.schema(dict.fromkeys(edges.column_names, self.item_type)))
        return replace(self, taxonomy=Taxonomy.of(edges, listed_items(exclude, self.item_type)))

    def encoded(self, scratch_dir: str | None = None) -> AbstractContextManager[Dataset]:
        keys = pa.schema((key.name, arrow_type(key.dataType)) for key in self.keys)
        encoder = Encoder(self.item_type, keys, self.source.counters, self.taxonomy)
        numbered = {f"_{k}": column_of(key) for k, key in enumerate(self.keys)}
        frame, finish = self.source.scan({"items": self.items, **numbered})
        cores, is_local = cluster.capacity(frame.sparkSession)
        # A task has a fixed cost, so on one machine each core takes one, whatever the files.
        encoded = Messages.written(
            frame, lambda batches: encoder(finish(batches)), cores if is_local else None
        )
        return dataset_of(encoded, encoder.nothing(), cores, scratch_dir, self.phases)

    def _as_text(self) -> "Baskets":
        return replace(self, items=self.items.cast(ArrayType(StringType())), item_type=pa.string())


def key_of(frame: DataFrame, name: str) -> StructField:
    """A column that the baskets are grouped by."""
    try:
        return field_of(frame, name, ORIGIN)
    except InputError as error:
        raise InputError(f"{error} (read_baskets and to_baskets carry a column along with keep=)") from None
