"""Parquet files that only the JVM can open. It hands over their bytes several times as fast as their rows."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark.sql import DataFrame

from sparkmine.engines.contract import Messages
from sparkmine.reading.formats.columnar import scan_whole_files
from sparkmine.reading.formats.source import Source
from sparkmine.reading.table import Request
from sparkmine.spark.store import SparkStore
from sparkmine.spark.tables import FrameTable

if TYPE_CHECKING:
    from sparkmine.reading.where.parts import Part

_MOST_COLUMNS = 40  # of wider files, most bytes would be of no use


class ParquetFiles(FrameTable):
    """Small files come whole, and the tasks read them with Arrow. The JVM reads any others."""

    def __init__(self, frame: DataFrame, source: Source, store: SparkStore) -> None:
        super().__init__(frame, source.name, source.options, of_files=True)
        self._files, self._store = source.files, store

    def applies(self, part: "Part") -> bool:
        return super().applies(part) and not self._comes_whole(part.columns)

    def scan(self, request: Request) -> Messages:
        if request.pushed or not self._comes_whole(request.columns):
            return super().scan(request)
        wanted = {name: self.schema[name] for name in request.columns}
        files = self._store.whole_files(self._files)
        return files.map(partial(scan_whole_files, self.origin(request), wanted))

    def _comes_whole(self, columns: Iterable[str]) -> bool:
        """Read options are for Spark's reader, and Spark has its own view of a timestamp's zone."""
        return (
            not self.options.read_options
            and len(self.schema) <= _MOST_COLUMNS
            and all(map(self._store.is_small, self._files))
            and not any(_holds_timestamps(self.schema[name]) for name in columns)
        )


def _holds_timestamps(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind.value_type if pa.types.is_list(kind) else kind)
