"""Lines to cells. A kernel splits nearly every line; only awkward quoting is left to Python.

Strings here are bytes that may not be UTF-8, since a bad byte matters only in a column in use.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkmine.reading.options import WHITESPACE
from sparkmine.reading.text.splitting import split_lines

# A quote that stays open for longer than this is a stray one, not a cell with line breaks.
MOST_LINES_IN_A_CELL = 1000


class Records(NamedTuple):
    """Rows of cells. A row takes more than one line where a quoted cell holds a line break."""

    cells: pa.ListArray
    first_lines: np.ndarray  # each row's index among the lines
    misquoted: np.ndarray  # rows whose quotes make no sense; they have no cells
    lines_used: int  # the lines after these begin a row that has not ended yet


def split_records(lines: pa.StringArray, sep: str, *, final: bool) -> Records:
    """Split lines as RFC 4180 does, but allow padding around quotes. `final` says that no lines follow."""
    cells, awkward = split_lines(lines, sep)
    if len(awkward) == 0:
        return Records(cells, np.arange(len(lines)), np.zeros(len(lines), bool), len(lines))
    return _split_again(lines, cells, awkward, sep, final)


def mask(booleans: pa.BooleanArray) -> np.ndarray:
    return booleans.fill_null(False).to_numpy(zero_copy_only=False)


def _split_again(
    lines: pa.StringArray, cells: pa.ListArray, awkward: np.ndarray, sep: str, final: bool
) -> Records:
    raw = lines.view(pa.binary())
    sources = np.arange(len(lines))  # each line's row among `cells + rows`; -1 where a line starts no row
    misquoted = np.zeros(len(lines), bool)
    rows: list[list[bytes]] = []
    used = len(lines)
    for first in awkward.tolist():
        if sources[first] < 0:
            continue
        row, end = _read_row(raw, first, sep)
        if end is None and not final:
            used = first
            break
        if row is None:
            misquoted[first] = True
        else:
            sources[first + 1 : end] = -1
        sources[first] = len(lines) + len(rows)
        rows.append(row or [])
    first_lines = np.flatnonzero(sources[:used] >= 0)
    both = pa.concat_arrays([cells, pa.array(rows, pa.list_(pa.binary())).view(cells.type)])
    return Records(both.take(sources[first_lines]), first_lines, misquoted[first_lines], used)


def _read_row(lines: pa.BinaryArray, first: int, sep: str) -> tuple[list[bytes] | None, int | None]:
    """The row that starts at a line (None if misquoted), and its end (None if the lines run out)."""
    text = b""
    for index in range(first, min(len(lines), first + MOST_LINES_IN_A_CELL)):
        line = lines[index].as_py()
        text += line
        if b'"' in line:
            row, is_open = _split_row(text, sep)
            if not is_open:
                return row, index + 1
        text += b"\n"
    return None, (first + 1 if first + MOST_LINES_IN_A_CELL <= len(lines) else None)


def _split_row(text: bytes, sep: str) -> tuple[list[bytes] | None, bool]:
    """The cells of a row, or None and whether that is because a quote is still open."""
    cell, open_quote = _patterns(sep)
    row, position = [], 0
    while match := cell.match(text, position):
        if match["doubled"] is not None:
            row.append(match["doubled"].replace(b'""', b'"'))
        elif match["escaped"] is not None:
            row.append(re.sub(rb'\\(["\\])', rb"\1", match["escaped"]))
        else:
            row.append(match["bare"])
        if not match["sep"]:
            return row, False
        position = match.end()
    return None, bool(open_quote.fullmatch(text, position))


@cache
def _patterns(sep: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    mark = r" \t" if sep == WHITESPACE else re.escape(sep)
    padding = " *" if sep == "\t" else r"[ \t]*"
    doubled = r'[^"]*(?:""[^"]*)*'
    escaped = r'[^"\\]*(?:\\.[^"\\]*)*'  # as Spark's own CSV writer quotes
    plain = rf"[^{mark}\n]"
    bare = rf'(?:[^"\s{mark}]{plain}*|"[^"{mark}\n]*"(?!"){plain}+)?'  # `12" pie` and `"Best" pie` too
    end = r"(?P<sep>[ \t]+(?=\S)|(?=[ \t]*\Z))" if sep == WHITESPACE else rf"{padding}(?P<sep>{mark}|\Z)"
    cell = rf'{padding}(?:"(?P<doubled>{doubled})"|"(?P<escaped>{escaped})"|(?P<bare>{bare})){end}'
    if sep == WHITESPACE:
        cell = rf"{padding}(?=\S)" + cell.removeprefix(padding)
    return re.compile(cell.encode()), re.compile(rf'{padding}"{doubled}'.encode())
