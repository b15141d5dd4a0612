"""The input formats. To add one, write a function that opens a `Table`, and list it in `FORMATS`."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pyspark.sql import DataFrame

from sparkmine import urls
from sparkmine.errors import InputError
from sparkmine.reading.files import Files
from sparkmine.reading.frame_table import FrameTable
from sparkmine.reading.json_lines import open_json_lines
from sparkmine.reading.options import InputOptions
from sparkmine.reading.table import Table, file_name
from sparkmine.reading.text.head import COMPRESSED
from sparkmine.reading.text.table import TextTable

Opener = Callable[[Files, InputOptions, Sequence[str]], Table]  # the last holds the columns that will be used


class Format(NamedTuple):
    names: tuple[str, ...]  # what --format calls it
    suffixes: tuple[str, ...]
    open: Opener


def _open_columnar(name: str, files: Files, options: InputOptions, wanted: Sequence[str]) -> Table:
    frame = files.reader().format(name).load(files.globs)
    return FrameTable(frame, files.name, options, origin=file_name())


def _open_catalog(files: Files, options: InputOptions, wanted: Sequence[str]) -> Table:
    tables = [files.spark.read.options(**files.read_options).table(name) for name in files.given]
    return FrameTable(_union(tables), files.name, options)


def _open_jdbc(files: Files, options: InputOptions, wanted: Sequence[str]) -> Table:
    tables = [
        files.spark.read.format("jdbc").options(url=url, **files.read_options).load() for url in files.given
    ]
    return FrameTable(_union(tables), files.name, options)


def _open_other(name: str, files: Files, options: InputOptions, wanted: Sequence[str]) -> Table:
    """One path at a time, since table formats such as Delta take no more."""
    tables = [files.spark.read.format(name).options(**files.read_options).load(path) for path in files.globs]
    return FrameTable(_union(tables), files.name, options)


def _union(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda first, second: first.unionByName(second), frames)


TEXT = Format(("csv", "tsv", "text", "fimi", "spmf"), (), TextTable)
FORMATS = (
    TEXT,
    Format(("jsonl", "json", "ndjson"), (".jsonl", ".json", ".ndjson"), open_json_lines),
    Format(("parquet",), (".parquet", ".parq", ".pq"), partial(_open_columnar, "parquet")),
    Format(("orc",), (".orc",), partial(_open_columnar, "orc")),
    Format(("avro",), (".avro",), partial(_open_columnar, "avro")),
    Format(("table",), (), _open_catalog),
    Format(("jdbc",), (), _open_jdbc),
)


def open_table(files: Files, options: InputOptions, wanted: Sequence[str]) -> Table:
    name = options.format or _format_of(files)
    opener = next((each.open for each in FORMATS if name in each.names), partial(_open_other, name))
    return opener(files, options, wanted)


def _format_of(files: Files) -> str:
    """The format that the files' names show. Any other name is taken for delimited text."""
    if files.given[0].startswith("jdbc:"):
        return "jdbc"
    for path in files.given:
        # Read as plain Parquet, such a table would include the rows that were deleted from it.
        if not urls.is_url(path) and any((Path(path) / log).exists() for log in ("_delta_log", ".hoodie")):
            raise InputError(f"{path} is a Delta or Hudi table: say which with --format")
    examples = {_format_of_file(uri): uri for uri in files.uris}
    if len(examples) > 1:
        shown = " and ".join(map(urls.shown, examples.values()))
        raise InputError(f"the input mixes formats ({shown}): choose the files with a glob such as *.csv")
    return next(iter(examples))


def _format_of_file(uri: str) -> str:
    suffixes = [suffix for suffix in PurePosixPath(uri.lower()).suffixes if suffix not in COMPRESSED]
    return next((each for each in FORMATS if set(suffixes[-1:]) & set(each.suffixes)), TEXT).names[0]
