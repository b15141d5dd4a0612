"""A file's head as rows of cells, under one separator."""

from collections import Counter
from typing import NamedTuple

import pyarrow as pa

from sparkmine.naming import fold
from sparkmine.reading.options import WHITESPACE
from sparkmine.reading.text.cells import split_records
from sparkmine.reading.text.head import Head
from sparkmine.reading.text.values import clean

COMMENT_MARKS = ("@", "#", "%")  # SPMF's; a comma-separated line that starts with one is data

_MOST_ROWS = 1000
_MOST_TITLE_ROWS = 50

Row = list[str]


class Grid(NamedTuple):
    """A head under one separator, without its blank rows."""

    sep: str
    rows: list[Row]
    lines: list[tuple[int, int]]  # each row's first line, and the line after its last
    has_line_breaks: bool

    @property
    def width(self) -> int:
        widths = Counter(map(len, self.rows))
        return max(widths, key=lambda width: (widths[width], width), default=0)

    def regularity(self, start: int = 0) -> float:
        """The share of the rows from `start` on that have the commonest width."""
        widths = Counter(map(len, self.rows[start:]))
        return max(widths.values(), default=0) / max(1, widths.total())


def grid_of(head: Head, sep: str, first: int) -> Grid:
    lines = pa.array(head.lines[first:], pa.binary()).view(pa.string())
    records = split_records(lines, sep, final=head.is_whole)
    starts = [first + line for line in (*records.first_lines.tolist(), records.lines_used)]
    rows, spans = [], []
    for index, cells in enumerate(records.cells.view(pa.list_(pa.binary())).to_pylist()):
        row = [cell.decode().strip() if cell.isalnum() else clean(cell, "replace") for cell in cells]
        if any(row) and not (sep == WHITESPACE and row[0].startswith(COMMENT_MARKS)):
            rows.append(row)
            spans.append((starts[index], starts[index + 1]))
        if len(rows) == _MOST_ROWS:
            break
    return Grid(sep, rows, spans, len(records.cells) < len(lines))


def find_header(grid: Grid, names: set[str]) -> tuple[int, int]:
    """The header's row, and how many of the wanted names it has."""
    top = grid.rows[:_MOST_TITLE_ROWS]
    found = [len(names.intersection(map(fold, row))) for row in top] if names else []
    if any(found):
        return found.index(max(found)), max(found)
    filled = [sum(map(bool, row)) for row in top]
    for index, count in enumerate(filled):
        is_set_apart = count <= 2 < len(top) - index and grid.lines[index + 1][0] > grid.lines[index][1]
        is_labelled = top[index][0].endswith(":")
        if count > max(filled) / 2 and not is_labelled and not (is_set_apart and count < max(filled)):
            return index, 0
    return 0, 0
