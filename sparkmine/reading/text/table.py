"""Delimited text files as a table."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import groupby
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T

from sparkmine.errors import InputError
from sparkmine.naming import fold, matches
from sparkmine.reading import paths, where
from sparkmine.reading.fields import DROPPED, Drop, Field, Kind
from sparkmine.reading.files import Files
from sparkmine.reading.options import WHITESPACE, InputOptions
from sparkmine.reading.table import SAMPLE_ROWS, filter_rows
from sparkmine.reading.text import values
from sparkmine.reading.text.head import Head, is_wide, read_heads, wrong_encoding
from sparkmine.reading.text.parse import END_OF_FILE, ITEMS, Parser
from sparkmine.reading.text.runs import packing
from sparkmine.reading.text.sniff import Dialect, Sniffed, sniff_baskets, sniff_table, sniff_tables
from sparkmine.spark.cluster import on_executors
from sparkmine.spark.columns import find_column

_LINE_COLUMNS = (
    "CAST(value AS BINARY) AS line",
    "_metadata.file_path AS uri",
    "_metadata.file_block_start AS start",
    "coalesce(nullif(_metadata.file_block_start + _metadata.file_block_length, _metadata.file_size), "
    f"{END_OF_FILE}) AS stop",
)

File = tuple[Head, Sniffed]


class TextTable:
    """Each file has its own separator and header, and its columns are matched by name."""

    def __init__(self, files: Files, options: InputOptions, wanted: Sequence[str]) -> None:
        self.name, self._files, self._options = files.name, files, options
        heads = read_heads(files.spark, files.uris, options.encoding)
        if _has_a_basket_a_line(heads, options):
            sniffed = sniff_baskets(heads, options)
            self.columns = [ITEMS]
            comments = [Drop.COMMENT] * any(each.dialect.sep == WHITESPACE for each in sniffed)
            self.drops = [Drop.BLANK_LINE, Drop.BAD_ROW, *comments]
        elif heads:
            sniffed = sniff_tables(heads, options, wanted)
            headers = dict.fromkeys(each.dialect.header or () for each in sniffed)
            self.columns = list({fold(name): name for header in headers for name in header if name}.values())
            self.drops = [Drop.BLANK_LINE, Drop.COMMENT, Drop.REPEATED_HEADER, Drop.BAD_ROW]
        else:
            raise InputError(f"{self.name} is empty: it has no header")
        self._sniffed = list(zip(heads, sniffed, strict=True))
        folders = dict.fromkeys(key for uri in files.uris for key in paths.partition_values(uri))
        self._folder_columns = [key for key in folders if not matches(key, self.columns)]
        self._all_columns = [*self.columns, *self._folder_columns]

    def select(self, fields: Mapping[str, Field], keys: Sequence[str] = ()) -> DataFrame:
        parts = where.conditions(self._options.where, self._all_columns)
        on_folders = [part for part in parts if part.columns and part.columns <= set(self._folder_columns)]
        files = self._files_that_meet(on_folders)
        condition, tested = self._typed([part for part in parts if part not in on_folders])
        # Spark tests the condition on packed rows, so these must agree on what it looks at.
        fields, keys = {**fields, **tested}, keys and [*keys, *tested]
        packs = len(keys) == len(fields) or (
            keys and self._come_in_runs([fields[key].column for key in keys])
        )
        frame = self._scan(files, fields, keys if packs else ())
        if condition:
            frame = filter_rows(frame, condition, self._all_columns, keep_unread=True).drop(*tested)
        return frame

    def sample(self, columns: Sequence[str]) -> list[Sequence[Any]]:
        cells = [self._cells(column, self._sniffed)[:SAMPLE_ROWS] for column in columns]
        return [[cell or None for cell in row] for row in zip(*cells, strict=False)]

    def item_names(self) -> DataFrame | None:
        """The names in SPMF's `@ITEM=1=apple` lines."""
        names: dict[str, str] = {}
        for head, _ in self._sniffed:
            for match in filter(None, map(re.compile(rb"@ITEM=([^=]+)=(.*)").fullmatch, head.lines)):
                try:
                    item, name = map(values.clean, match.groups())
                except UnicodeDecodeError:
                    raise wrong_encoding(head.name, self._options.encoding) from None
                if names.setdefault(item, name) != name:
                    raise InputError(
                        f"{head.name} calls item {item} {name!r}, but it is also {names[item]!r}"
                    )
        return self._spark.createDataFrame(list(names.items()), "item string, name string") if names else None

    @property
    def _spark(self) -> SparkSession:
        return self._files.spark

    def _typed(self, parts: Sequence[where.Condition]) -> tuple[str, dict[str, Field]]:
        return where.typed(
            " AND ".join(f"({part.sql}\n)" for part in parts), self._all_columns, self._kind_of
        )

    def _kind_of(self, column: str) -> Kind:
        cells = set(self._cells(column, self._sniffed)) - {""}
        if cells and all(map(values.is_number, cells)):
            return "number"
        return "time" if cells and all(map(values.is_time, cells)) else "value"

    def _cells(self, column: str, files: Sequence[File]) -> list[str]:
        """What the heads show of a column."""
        cells: list[str] = []
        for head, (dialect, rows, _) in files:
            if column in self._folder_columns:
                cells.append(paths.partition_values(head.uri).get(column) or "")
            for index in matches(column, dialect.header or ())[:1]:
                cells += [row[index] for row in rows if len(row) in dialect.widths and index < len(row)]
        return cells

    def _come_in_runs(self, columns: Sequence[str]) -> bool:
        rows = self.sample([column for column in columns if matches(column, self.columns)])
        return len(list(groupby(rows))) <= len(rows) / 2

    def _files_that_meet(self, parts: Sequence[where.Condition]) -> list[File]:
        if not parts:
            return self._sniffed
        condition, fields = self._typed(parts)
        rows = [
            (*(self._folder_value(head, field) for field in fields.values()), index)
            for index, (head, _) in enumerate(self._sniffed)
        ]
        folders = self._spark.createDataFrame(rows, self._schema(fields).add("file", T.LongType()))
        kept = filter_rows(folders, condition, self._all_columns, keep_unread=False).collect()
        return [self._sniffed[index] for index in sorted(row["file"] for row in kept)]

    def _folder_value(self, head: Head, field: Field) -> Any:
        cell = paths.partition_values(head.uri).get(field.column)
        if cell is None or field.kind == "value":
            return cell
        try:
            return values.parser(field.kind, values.Notation(".", self._options.date_order))(cell)
        except values.Unreadable as error:
            raise InputError(f"{head.name}: {field.column} {cell!r} {error}") from None

    def _scan(self, files: Sequence[File], fields: Mapping[str, Field], keys: Sequence[str]) -> DataFrame:
        schema = self._schema(fields).add(DROPPED, T.ByteType())
        by_dialect: dict[Dialect, list[File]] = defaultdict(list)
        for file in files:
            by_dialect[file[1].dialect].append(file)
        scans = []
        for alike in by_dialect.values():
            parse = self._parser(alike, fields).parse
            task = packing(parse, schema, keys) if keys else (parse, schema)
            scans += [on_executors(lines, *task) for lines in self._lines(alike)]
        return reduce(lambda a, b: a.union(b), scans) if scans else self._spark.createDataFrame([], schema)

    def _schema(self, fields: Mapping[str, Field]) -> T.StructType:
        def kind(field: Field) -> T.DataType:
            if field.column == ITEMS and not any(each.dialect.header for _, each in self._sniffed):
                return T.ArrayType(T.StringType())
            return T.DoubleType() if field.kind == "number" else T.StringType()

        return T.StructType([T.StructField(name, kind(field)) for name, field in fields.items()])

    def _parser(self, files: Sequence[File], fields: Mapping[str, Field]) -> Parser:
        head, (dialect, _, _) = files[0]
        columns = [*(dialect.header or [ITEMS])]
        columns += [key for key in self._folder_columns if not matches(key, columns)]
        for field in fields.values():
            find_column(field.column, columns, head.name)
        notations = {
            name: self._notation(field, files) for name, field in fields.items() if field.kind != "value"
        }
        return Parser(dialect, fields, notations, self._options.encoding, self._options.skip_bad_rows)

    def _notation(self, field: Field, files: Sequence[File]) -> values.Notation:
        """The options decide; then the column's own cells; then, for the decimal mark, other columns."""
        own = values.infer_notation(self._cells(field.column, files))
        dialect, rows, _ = files[0][1]
        decimal = self._options.decimal or own.decimal
        if decimal is None and field.kind == "number":
            decimal = values.infer_notation(cell for row in rows[:200] for cell in row).decimal
        decimal = decimal or ("." if dialect.sep == "," else None)
        return values.Notation(decimal, self._options.date_order or own.date_order)

    def _lines(self, files: Sequence[File]) -> list[DataFrame]:
        """Lines of raw bytes. A big file with quoted line breaks has its splits read in order by one task."""
        wide = is_wide(self._options.encoding)
        alone: list[str] = []
        together: list[str] = []
        for head, sniffed in files:
            in_order = self._options.multiline or (sniffed.has_line_breaks and not head.is_whole)
            (alone if in_order and not wide and not head.uri.lower().endswith(".gz") else together).append(
                head.uri
            )

        def read(uris: Sequence[str]) -> DataFrame:
            return self._files.as_text(uris, whole=wide).selectExpr(*_LINE_COLUMNS)

        return [read([uri]).coalesce(1) for uri in alone] + ([read(together)] if together else [])


def _has_a_basket_a_line(heads: Sequence[Head], options: InputOptions) -> bool:
    """`items` names the one column of such a file, unless a header has that word."""
    if options.layout not in (None, "baskets"):
        return False
    if options.items_col is None:
        return options.item_sep is None
    return options.items_col == ITEMS and not any(
        matches(ITEMS, sniff_table(head, options, [ITEMS]).dialect.header or ()) for head in heads[:1]
    )
