"""One more column for a DataFrame, computed a batch at a time, with no shuffle and no join."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from sparkmine.spark.cluster import on_executors


def with_column(
    frame: DataFrame,
    used: Mapping[str, str],
    compute: Callable[[pa.RecordBatch], pa.Array],
    column: T.StructField,
) -> DataFrame:
    """`compute` gets batches whose columns are the keys of `used`. Its values name them in the frame."""
    # mapInArrow fails on a name that has a dot or is repeated, so the columns go by number.
    names, numbers = frame.columns, [f"_{at}" for at in range(len(frame.columns))]
    numbered, places = frame.toDF(*numbers), [names.index(name) for name in used.values()]

    def extend(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            added = compute(pa.record_batch([batch[at] for at in places], list(used)))
            yield pa.RecordBatch.from_arrays([*batch.columns, added], [*numbers, "added"])

    schema = T.StructType([*numbered.schema, T.StructField("added", column.dataType)])
    return on_executors(numbered, extend, schema).toDF(*names, column.name)
