"""A text file's separator and header, found from its head. Where the head leaves doubt, the user is asked."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

import pyarrow as pa

from sparkmine.errors import InputError
from sparkmine.io.columns import fold, listed
from sparkmine.io.input_options import WHITESPACE, InputOptions
from sparkmine.io.text.cells import split_records
from sparkmine.io.text.head import Head
from sparkmine.io.text.values import clean, is_number, is_time

SEPARATORS = ("\t", ";", "|", ",")  # the less likely a mark is inside a cell, the earlier it stands
COMMENT_MARKS = ("@", "#", "%")  # SPMF's; a comma-separated line that starts with one is data

_MOST_ROWS = 1000
_MOST_TITLE_ROWS = 50
_COLUMN_NAME = re.compile(r"(item|product|basket|transaction)(s|\(s\))?[ _]?\d*")

Row = list[str]


class Dialect(NamedTuple):
    """How to split a file. Files of one dialect are read in one scan."""

    sep: str
    skip: int = 0  # lines above the data
    header: tuple[str, ...] | None = None  # None for a basket a line
    widths: tuple[int, ...] = ()  # how many cells a whole row may have


class Sniffed(NamedTuple):
    dialect: Dialect
    rows: list[Row]  # the first rows of data
    has_line_breaks: bool


class _Split(NamedTuple):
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


def sniff_table(head: Head, options: InputOptions, wanted: Sequence[str]) -> Sniffed:
    """The header is the first row that names the wanted columns, or else the first as full as the data."""
    sep, first = _declared_sep(head, options)
    seen = [mark for mark in SEPARATORS if any(mark.encode() in line for line in head.lines)]
    splits = [_split(head, mark, first) for mark in ([sep] if sep else [*seen, WHITESPACE, "\x1f"])]
    names = set() if options.header is False else set(map(fold, wanted))

    def merit(split: _Split) -> tuple[int, bool, float, int]:
        start, found = _find_header(split, names)
        return (
            found,
            split.width > 1 and split.sep != WHITESPACE,
            round(split.regularity(start), 1),
            split.width,
        )

    split = max(splits, key=merit)
    if not split.rows:
        raise InputError(f"{head.name} has no header row")
    start, _ = _find_header(split, names)
    if options.header is False:
        header, skip = [str(number + 1) for number in range(split.width)], split.lines[start][0]
    else:
        header, skip = split.rows[start], split.lines[start][1]
        start += 1
    widths = {len(header), len(_without_padding(header))}
    if split.width > len(header) and not any(any(row[len(header) :]) for row in split.rows[start:]):
        widths.add(split.width)  # a separator after each row's last cell
    dialect = Dialect(split.sep, skip, tuple(header), tuple(sorted(widths)))
    return Sniffed(dialect, split.rows[start:], split.has_line_breaks)


def sniff_baskets(heads: Sequence[Head], options: InputOptions) -> list[Sniffed]:
    """A file too short to show a separator is taken to have that of the others."""
    declared = [_declared_sep(head, options) for head in heads]
    seps = [sep or _basket_sep(head) for head, (sep, _) in zip(heads, declared, strict=True)]
    usual = next(filter(None, seps), None) or _unmarked_sep(heads)
    sniffed = []
    for head, sep, (_, first) in zip(heads, seps, declared, strict=True):
        split = _split(head, sep or usual, first)
        if options.layout is None and options.header is None:
            _refuse_table(head, split)
        skip = split.lines[max(_title_rows(split) - 1, 0)][1] if options.header and split.rows else first
        sniffed.append(Sniffed(Dialect(split.sep, skip), [], split.has_line_breaks))
    return sniffed


def _declared_sep(head: Head, options: InputOptions) -> tuple[str | None, int]:
    """The separator from the options or from Excel's `sep=;` line, and the number of such lines."""
    match = re.fullmatch(rb'"?sep=([\t -~])"?[,;\t ]*', head.lines[0], re.IGNORECASE) if head.lines else None
    return options.sep or (match[1].decode() if match else None), int(bool(match))


def _split(head: Head, sep: str, first: int) -> _Split:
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
    return _Split(sep, rows, spans, len(records.cells) < len(lines))


def _find_header(split: _Split, names: set[str]) -> tuple[int, int]:
    """The header's row, and how many of the wanted names it has."""
    top = split.rows[:_MOST_TITLE_ROWS]
    found = [len(names.intersection(map(fold, row))) for row in top] if names else []
    if any(found):
        return found.index(max(found)), max(found)
    filled = [sum(map(bool, row)) for row in top]
    for index, count in enumerate(filled):
        is_set_apart = count <= 2 < len(top) - index and split.lines[index + 1][0] > split.lines[index][1]
        is_labelled = top[index][0].endswith(":")
        if count > max(filled) / 2 and not is_labelled and not (is_set_apart and count < max(filled)):
            return index, 0
    return 0, 0


def _without_padding(row: Row) -> Row:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]


def _data_lines(head: Head) -> list[bytes]:
    """The head's lines, apart from blank ones and SPMF's, with each quoted cell reduced to a letter."""
    text = b"\n".join(line for line in head.lines if line.strip() and not line.startswith((b"@", b"#", b"%")))
    return re.sub(rb'(?:^|(?<=[,;|\t ]))"(?:[^"]|"")*"', b"q", text, flags=re.MULTILINE).splitlines()


def _basket_sep(head: Head) -> str | None:
    lines = _data_lines(head)
    if re.fullmatch(rb"[\d\s]*", b" ".join(lines)):
        return WHITESPACE if any(len(line.split()) > 1 for line in lines) else None
    share = {
        sep: sum(sep.encode() in line.strip() for line in lines) / len(lines) for sep in (*SEPARATORS, " ")
    }
    best = max(SEPARATORS, key=share.__getitem__)
    if share[best] == 0:
        return None
    rivals = [sep for sep in SEPARATORS if share[sep] > share[best] / 2]
    if not _is_named_csv(head) and share[best] < 0.1 and share[WHITESPACE] > 0.5:
        rivals.append(WHITESPACE)
    if len(rivals) > 1:
        for sep in rivals:
            if _looks_tabular(split := _split(head, sep, 0)):
                return split.sep
        marks = " or ".join(map(repr, rivals))
        raise InputError(f"{head.name}: the items may be separated by {marks}: say which with --sep")
    return best


def _unmarked_sep(heads: Sequence[Head]) -> str:
    """With no separator in sight, blanks part the items; but in a CSV file they may be part of a name."""
    for head in filter(_is_named_csv, heads):
        if any(len(line.split()) > 1 for line in _data_lines(head)):
            advice = "add --sep space if blanks separate the items, or --sep , if each line is one item"
            raise InputError(f"{head.name} shows no separator: {advice}")
    return "," if any(map(_is_named_csv, heads)) else WHITESPACE


def _is_named_csv(head: Head) -> bool:
    return bool(re.search(r"\.[ct]sv(\.\w+)?$", head.uri, re.IGNORECASE))


def _refuse_table(head: Head, split: _Split) -> None:
    """Mining a table's rows as baskets would succeed, and give nonsense."""
    if not split.rows:
        return
    if split.sep == WHITESPACE and (
        split.rows[0][-1] == "-2" or re.fullmatch(r"\d+:\d+:\d+", split.rows[0][-1])
    ):
        raise InputError(f"{head.name} looks like SPMF sequences or utilities; if not, add --layout baskets")
    if _looks_tabular(split):
        first = split.rows[_find_header(split, set())[0] if split.regularity() > 0.6 else 0]
        raise InputError(
            f"{head.name} looks like a table that starts with {listed(first)}: for line items add "
            "--basket-col and --item-col, for a row of attributes --layout table, for a column of baskets "
            "--items-col, or for a basket a line --layout baskets (--header or --no-header says what that "
            "first row is)"
        )
    if _title_rows(split):
        advice = "add --header to skip it, or --no-header if it is a basket"
        raise InputError(
            f"{head.name} starts with what looks like a title ({listed(split.rows[0])}): {advice}"
        )


def _title_rows(split: _Split) -> int:
    """How many top rows are remarks, or stand above the only blank line with words seen nowhere else."""
    rows = split.rows
    remarks = len(list(takewhile(lambda row: row[0].startswith(("# ", "```")), rows)))
    gaps = [index for index in range(1, len(rows)) if split.lines[index][0] > split.lines[index - 1][1]]
    is_set_apart = len(gaps) == 1 and gaps[0] <= 5 < len(rows) / 4
    has_words = bool(rows) and not all(map(_is_figure, rows[0]))
    return (
        gaps[0]
        if is_set_apart and has_words and all(_stands_alone(rows, row) for row in range(gaps[0]))
        else remarks
    )


def _looks_tabular(split: _Split) -> bool:
    rows, width = split.rows, split.width
    if not rows:
        return False
    if all(_COLUMN_NAME.fullmatch(fold(cell)) for cell in rows[0] if cell) and _stands_alone(rows, 0):
        return True
    if width == 1 and sum(bool(re.search(r"\D[,;|]", row[0])) for row in rows) > len(rows) / 2:
        return True  # whole baskets in quotes
    start = _find_header(split, set())[0]
    is_grid = (
        width > 1 and split.regularity(start) >= 0.8 and len(rows[start]) in (width - 1, width, width + 1)
    )
    if not is_grid:
        return len(rows[0]) > 1 and _is_header(rows, 0) and _has_figure_column(rows[1:])
    body = [row for row in rows[start:] if len(row) == width]
    return _is_header(rows, start) or _lacks_only_a_header(body, split.sep)


def _is_header(rows: list[Row], index: int) -> bool:
    names = [cell for cell in rows[index] if cell]
    is_numbering = len(names) > 2 and names == [str(number) for number in range(len(names))]  # pandas's
    if is_numbering and not all(is_number(cell) for row in rows[:20] for cell in row if cell):
        return True
    return len(rows) > index + 1 and not all(map(_is_figure, names)) and _stands_alone(rows, index)


def _stands_alone(rows: list[Row], index: int) -> bool:
    """Whether nearly none of a row's cells come up again, other than in copies of that row."""
    names = set(rows[index]) - {""}
    others = [row for row in rows[index + 1 :] if row != rows[index]]
    again = names & {cell for row in others for cell in row}
    return len(again) <= len(names) // 8 and len(rows) - index - len(others) <= 1 + len(others) // 4


def _has_figure_column(rows: list[Row]) -> bool:
    rows = rows[:100]
    figures = Counter(index for row in rows for index, cell in enumerate(row) if cell and _is_figure(cell))
    return any(count >= 0.9 * len(rows) for count in figures.values())


def _lacks_only_a_header(rows: list[Row], sep: str) -> bool:
    if len(rows) < 5 or (sep == WHITESPACE and len(rows[0]) > 3):  # dense FIMI files are grids too
        return False
    runs = [key for key, _ in groupby(row[0] for row in rows)]
    is_keyed = 5 <= len(runs) == len(set(runs)) < 0.8 * len(rows) and not {row[1] for row in rows} >= set(
        runs[1:]
    )
    cells = [[cell for cell in row if cell] for row in rows]
    repeats_values = sum(len(set(row)) < len(row) for row in cells) > 0.8 * len(rows)
    is_mixed = _has_figure_column(rows) and not all(_is_figure(cell) for row in cells[:100] for cell in row)
    return is_keyed or repeats_values or (is_mixed and all(len(row) == len(rows[0]) for row in cells[:5]))


def _is_figure(cell: str) -> bool:
    return is_number(cell) or is_time(cell)
