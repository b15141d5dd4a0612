"""The task that turns lines of raw bytes into typed columns, and says why each unusable row is dropped."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine import urls
from sparkmine.errors import InputError
from sparkmine.naming import fold, matches
from sparkmine.reading import paths
from sparkmine.reading.fields import DROPPED, SKIP_ADVICE, Drop, Field
from sparkmine.reading.options import WHITESPACE
from sparkmine.reading.text import values
from sparkmine.reading.text.cells import Records, mask, split_records
from sparkmine.reading.text.grid import COMMENT_MARKS
from sparkmine.reading.text.head import is_wide, to_utf8, wrong_encoding
from sparkmine.reading.text.sniff import Dialect

ITEMS = "items"  # the one column of a file with a basket a line
END_OF_FILE = -1

_LINES_IN_A_BATCH = 50_000
_BLANKS = " \t\0\x1a"  # DOS ends a file with \x1a


class Split(NamedTuple):
    """The byte range of a file that some lines came from."""

    uri: str
    start: int
    end: int


@dataclass(frozen=True)
class Parser:
    """Maps batches of (line, uri, start, end) to the columns in `fields`, and `DROPPED`."""

    dialect: Dialect
    fields: Mapping[str, Field]
    notations: Mapping[str, values.Notation]  # for the fields that are numbers or times
    encoding: str
    skip_bad_rows: bool

    def parse(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        stream: _Stream | None = None
        for split, lines in _by_split(batches):
            if stream and not stream.goes_on_in(split):
                yield from stream.close()
                stream = None
            stream = stream or _Stream(self, split)
            for part in self._decode(lines, split.uri):
                yield from stream.feed(part, split)
        if stream:
            yield from stream.close()

    def _decode(self, lines: pa.BinaryArray, uri: str) -> Iterator[pa.StringArray]:
        """UTF-8 lines. In a wide encoding, what Spark sends as one line is a whole file."""
        if self.encoding != "utf-8":
            parts = lines.to_pylist()
            data = parts[0] if is_wide(self.encoding) else b"\n".join([*parts, b""])
            lines = pa.array(to_utf8(data, self.encoding, urls.shown(uri)).splitlines(), pa.binary())
        for start in range(0, len(lines), _LINES_IN_A_BATCH):
            yield lines.slice(start, _LINES_IN_A_BATCH).view(pa.string())


def _by_split(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Split, pa.BinaryArray]]:
    for batch in filter(len, batches):
        lines, *place = batch.columns
        edges = [0, len(batch)]
        if any(column[0] != column[-1] for column in place) or pc.count_distinct(place[1]).as_py() > 1:
            changes = [mask(pc.not_equal(column[1:], column[:-1])) for column in place]
            edges[1:1] = (np.flatnonzero(np.any(changes, axis=0)) + 1).tolist()
        for first, end in pairwise(edges):
            yield Split(*(column[first].as_py() for column in place)), lines[first:end].cast(pa.binary())


class _Stream:
    """Consecutive lines of one file. It holds back a row whose quoted cell is still open."""

    def __init__(self, parser: Parser, split: Split) -> None:
        self.parser = parser
        self.split = split
        self.to_skip = parser.dialect.skip if split.start == 0 else 0
        self.line_number = 1 + self.to_skip if split.start == 0 else None
        self.held = pa.array([], pa.string())

    def goes_on_in(self, split: Split) -> bool:
        return split == self.split or (split.uri, split.start) == (self.split.uri, self.split.end)

    def feed(self, lines: pa.StringArray, split: Split) -> Iterator[pa.RecordBatch]:
        self.split = split
        lines, self.to_skip = lines[self.to_skip :], max(0, self.to_skip - len(lines))
        yield from self._parse(pa.concat_arrays([self.held, lines]) if len(self.held) else lines, final=False)

    def close(self) -> Iterator[pa.RecordBatch]:
        # Another task has the rest of this row, and cannot know that it starts inside a cell.
        if (len(self.held) or self.to_skip) and self.split.end != END_OF_FILE:
            name = urls.shown(self.split.uri)
            raise InputError(f"{name} has a quoted line break where Spark splits the file: add --multiline")
        yield from self._parse(self.held, final=True)

    def _parse(self, lines: pa.StringArray, *, final: bool) -> Iterator[pa.RecordBatch]:
        if len(lines) == 0:
            return
        records = split_records(lines, self.parser.dialect.sep, final=final)
        self.held = lines[records.lines_used :]
        if len(records.cells):
            yield _Rows(self.parser, self.split.uri, self.line_number, lines, records).to_batch()
        if self.line_number is not None:
            self.line_number += records.lines_used


class _Rows:
    """One batch of rows on its way to columns. The first reason given for dropping a row stands."""

    def __init__(
        self, parser: Parser, uri: str, line_number: int | None, lines: pa.StringArray, records: Records
    ) -> None:
        self.parser, self.uri, self.line_number, self.lines, self.records = (
            parser,
            uri,
            line_number,
            lines,
            records,
        )
        self.offsets = records.cells.offsets.to_numpy()
        self.dropped = np.zeros(len(records.cells), np.int8)

    def to_batch(self) -> pa.RecordBatch:
        fields = self.parser.fields
        self._refuse(self.records.misquoted, lambda _: "a quote is not closed, or not at the end of its cell")
        self._drop_non_data()
        self._check_widths()
        text = {
            column: self._read(column) for column in dict.fromkeys(field.column for field in fields.values())
        }
        self._drop_repeated_headers(text)
        for field in fields.values():
            if field.if_blank and field.if_blank != Drop.BAD_ROW and text[field.column].null_count:
                self._drop(mask(text[field.column].is_null()), field.if_blank)
        columns = {name: self._convert(name, field, text[field.column]) for name, field in fields.items()}
        return pa.RecordBatch.from_pydict(
            {**columns, DROPPED: pa.array(self.dropped, mask=self.dropped == 0)}
        )

    def _drop_non_data(self) -> None:
        sep = self.parser.dialect.sep
        lines = (
            self.lines if len(self.lines) == len(self.dropped) else self.lines.take(self.records.first_lines)
        )
        maybe = np.flatnonzero(pc.binary_length(pc.ascii_ltrim(lines, f'{_BLANKS}"{sep}')).to_numpy() == 0)
        if len(maybe):
            cells = self.records.cells.take(maybe)
            filled = pc.binary_length(pc.ascii_ltrim(cells.flatten(), _BLANKS)).to_numpy() > 0
            blank = np.delete(maybe, pc.list_parent_indices(cells).to_numpy()[filled])
            self._drop(np.isin(np.arange(len(lines)), blank), Drop.BLANK_LINE)
        if sep == WHITESPACE:
            for mark in COMMENT_MARKS:
                self._drop(mask(pc.starts_with(lines, mark)), Drop.COMMENT)

    def _check_widths(self) -> None:
        dialect = self.parser.dialect
        if dialect.header is None:
            return
        widths, named = np.diff(self.offsets), len(dialect.header)
        wrong = ~np.isin(widths, dialect.widths)
        for index in range(named, max(dialect.widths)):
            wrong |= (
                pc.binary_length(pc.ascii_trim_whitespace(self._cells(index))).fill_null(0).to_numpy() > 0
            )
        self._refuse(wrong, lambda row: f"the row has {widths[row]} cells, and the header {named}")

    def _cells(self, index: int) -> pa.StringArray:
        positions = self.offsets[:-1] + index
        absent = (positions >= self.offsets[1:]) | (self.dropped != 0)
        return self.records.cells.values.take(pa.array(positions, mask=absent if absent.any() else None))

    def _read(self, column: str) -> pa.Array:
        header = self.parser.dialect.header
        if header is None and column == ITEMS:
            return self._read_items()
        if found := matches(column, header or ()):
            return self._to_text(self._cells(found[0]), np.arange(len(self.dropped)))
        folders = {fold(key): value for key, value in paths.partition_values(self.uri).items()}
        return pa.repeat(pa.scalar(folders.get(fold(column)), pa.string()), len(self.dropped))

    def _read_items(self) -> pa.ListArray:
        cells = self.records.cells.flatten()
        rows = np.repeat(np.arange(len(self.dropped)), np.diff(self.offsets))
        if self.dropped.any():
            in_use = self.dropped[rows] == 0
            cells, rows = cells.filter(in_use), rows[in_use]
        items = self._to_text(cells, rows)
        sizes = np.bincount(rows[mask(items.is_valid())], minlength=len(self.dropped))
        self._drop(sizes == 0, Drop.BLANK_LINE)
        return pa.ListArray.from_arrays(np.append(0, sizes.cumsum()).astype(np.int32), items.drop_null())

    def _to_text(self, cells: pa.StringArray, rows: np.ndarray) -> pa.StringArray:
        """A wrong encoding is never skipped as a bad row: that would lose every product with an accent."""
        try:
            return values.to_text(cells)
        except UnicodeDecodeError as error:
            row = rows[pc.index(cells.view(pa.binary()), error.object).as_py()]
            place = f"{self._place(row)}: {error.object.decode(errors='replace')[:100]!r}"
            raise wrong_encoding(place, self.parser.encoding) from None

    def _drop_repeated_headers(self, text: Mapping[str, pa.Array]) -> None:
        """Files that were joined with `cat` keep their headers."""
        dialect = self.parser.dialect
        if dialect.header is None or dialect.skip == 0:
            return
        named = [
            (found[0], cells) for column, cells in text.items() if (found := matches(column, dialect.header))
        ]
        for index, cells in named[:1]:
            for row in np.flatnonzero(mask(pc.equal(cells, dialect.header[index]))):
                found_cells = self.records.cells.view(pa.list_(pa.binary()))[row].as_py()
                if all(
                    values.clean(a, "replace") == b for a, b in zip(found_cells, dialect.header, strict=False)
                ):
                    self.dropped[row] = Drop.REPEATED_HEADER

    def _convert(self, name: str, field: Field, text: pa.Array) -> pa.Array:
        if field.kind == "value":
            return text
        parse = values.parser(field.kind, self.parser.notations[name])
        parsed, unreadable = values.convert(
            text, parse, pa.float64() if field.kind == "number" else pa.string()
        )

        def complaint(row: int) -> str:
            return f"{field.column} {text[row].as_py()!r} {values.fault(parse, text[row].as_py())}"

        # One option mends every doubtful cell, whereas skipping them would drop good rows by the thousand.
        for cell in text.filter(unreadable & (self.dropped == 0)).unique().to_pylist():
            if isinstance(values.fault(parse, cell), values.Ambiguous):
                row = pc.index(text, cell).as_py()
                raise InputError(f"{self._place(row)}: {complaint(row)}")
        self._refuse(unreadable, complaint)
        if field.if_blank == Drop.BAD_ROW and text.null_count:
            self._refuse(mask(text.is_null()), lambda _: f"{field.column} is empty")
        return parsed

    def _drop(self, rows: np.ndarray, reason: Drop) -> None:
        self.dropped[rows & (self.dropped == 0)] = reason

    def _refuse(self, rows: np.ndarray, complaint: Callable[[int], str]) -> None:
        bad = np.flatnonzero(rows & (self.dropped == 0))
        if len(bad) and not self.parser.skip_bad_rows:
            line = self.lines.view(pa.binary())[self.records.first_lines[bad[0]]].as_py()
            shown = line.decode(errors="replace")[:200]
            raise InputError(f"{self._place(bad[0])}: {complaint(bad[0])}, in {shown!r}: {SKIP_ADVICE}")
        self.dropped[bad] = Drop.BAD_ROW

    def _place(self, row: int) -> str:
        name = urls.shown(self.uri)
        if self.line_number is None:
            return name
        return f"{name}, line {self.line_number + self.records.first_lines[row]:,}"
