"""Cells to text, numbers and times, as people write them. Python sees only a batch's distinct cells."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.reading.fields import Kind
from sparkmine.reading.text.splitting import raw_bytes

_PADDING = " \t\r\n\v\f\0"
_INVISIBLE = str.maketrans({"\xa0": " ", "\u202f": " ", "\ufeff": None, "\u200b": None})
_GROUPED = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?([eE][-+]?\d+)?"),
}
_NEGATIVE = re.compile(r"-\s*(.+)|(.+)-|\((.+)\)")
_MOMENT = re.compile(
    r"(?P<day>.+?)(?:,?[ T]+(?P<hour>\d\d?)(?P<rest>:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?)"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Unreadable(ValueError):
    """A cell is not of the kind asked for. The message completes "the cell ..."."""


class Ambiguous(Unreadable):
    """A cell can be read in two ways."""


class Notation(NamedTuple):
    """How a file writes numbers and dates; None where nothing in it has shown that."""

    decimal: str | None = None
    date_order: str | None = None


def clean(cell: bytes, errors: str = "strict") -> str:
    """Trimmed text, in which what looks alike is alike: one form for accents and one for spaces."""
    text = unicodedata.normalize("NFC", cell.decode(errors=errors))
    return text.translate(_INVISIBLE).strip(_PADDING).strip()


def to_text(cells: pa.StringArray) -> pa.StringArray:
    """`clean` cells, with null for the blank. Raises UnicodeDecodeError."""
    if raw_bytes(cells).max(initial=0) < 128:
        text = pc.ascii_trim(cells, _PADDING)
    else:
        distinct = cells.view(pa.binary()).dictionary_encode()
        text = pa.array(map(clean, distinct.dictionary.to_pylist()), pa.string()).take(distinct.indices)
    blank = pc.equal(pc.binary_length(text), 0)
    return pc.if_else(blank, pa.scalar(None, pa.string()), text) if blank.true_count else text


def convert(
    text: pa.StringArray, parse: Callable[[str], Any], kind: pa.DataType
) -> tuple[pa.Array, np.ndarray]:
    """The parsed cells, and a mask of those that are unreadable."""
    distinct = text.dictionary_encode()
    values = pa.array([_attempt(parse, cell) for cell in distinct.dictionary.to_pylist()], kind)
    parsed = values.take(distinct.indices)
    return parsed, pc.and_(parsed.is_null(), text.is_valid()).to_numpy(zero_copy_only=False)


def parser(kind: Kind, notation: Notation) -> Callable[[str], Any]:
    if kind == "number":
        return partial(parse_number, decimal=notation.decimal)
    return partial(parse_time, date_order=notation.date_order)


def fault(parse: Callable[[str], Any], cell: str) -> Unreadable | None:
    try:
        parse(cell)
    except Unreadable as error:
        return error
    return None


def _attempt(parse: Callable[[str], Any], cell: str) -> Any:
    try:
        return parse(cell)
    except Unreadable:
        return None


@lru_cache(maxsize=1 << 16)
def parse_number(cell: str, decimal: str | None = None) -> float:
    """`decimal` decides only what could be read both ways, such as 1,234."""
    readings = _number_readings(cell)
    if not readings:
        raise Unreadable("is not a number")
    return _choose(readings, decimal, "has a decimal mark or a thousands mark: say which with --decimal")


def parse_time(cell: str, date_order: str | None = None) -> str:
    """A date with or without a time of day, in the ISO form that Spark casts to a timestamp."""
    match = _MOMENT.fullmatch(cell)
    readings = _day_readings(match["day"]) if match else {}
    if not match or not readings:
        raise Unreadable("is not a date in a known form, such as 2024-01-31 or 31/01/2024")
    day = _choose(readings, date_order, "has its day or its month first: say which with --date-order")
    if match["hour"] is None:
        return day
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    if hour > 23:
        raise Unreadable("is not a time of day")
    return f"{day} {hour:02}{match['rest']}{':00' * (len(match['rest']) == 3)}{(match['zone'] or '').upper()}"


def is_number(cell: str) -> bool:
    return bool(_number_readings(cell))


def is_time(cell: str) -> bool:
    return bool(_readings_of_moment(cell))


def infer_notation(cells: Iterable[str]) -> Notation:
    """What the cells that can be read only one way agree on."""
    distinct = set(cells)
    return Notation(_agreed(map(_number_readings, distinct)), _agreed(map(_readings_of_moment, distinct)))


def _agreed(readings: Iterable[dict[str, Any]]) -> str | None:
    shown = {way for ways in readings if len(ways) == 1 for way in ways}
    return shown.pop() if len(shown) == 1 else None


def _choose(readings: dict[str, Any], known: str | None, doubt: str) -> Any:
    if known in readings:
        return readings[known]
    if len(set(readings.values())) > 1:
        raise Ambiguous(doubt)
    return next(iter(readings.values()))


def _number_readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes sense of it."""
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\u2019", "'")
    negative = _NEGATIVE.fullmatch(text)
    digits = next(filter(None, negative.groups())) if negative else text.removeprefix("+")
    readings = {}
    for mark, pattern in _GROUPED.items():
        if pattern.fullmatch(digits) and re.match(r"[.,]?\d", digits):
            value = float(re.sub(rf"[^\d{mark}eE+-]", "", digits).replace(",", "."))
            if math.isfinite(value):
                readings[mark] = -value if negative else value
    return readings


def _readings_of_moment(cell: str) -> dict[str, str]:
    match = _MOMENT.fullmatch(cell)
    return _day_readings(match["day"]) if match else {}


@lru_cache(maxsize=1 << 14)
def _day_readings(text: str) -> dict[str, str]:
    """The ISO date under each order of day and month that makes sense of the text."""
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)", text):
        year, month, day = filter(None, match.groups())
        orders = dict.fromkeys(("dmy", "mdy"), (month, day))
    elif match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", text):
        first, mark, second, year = match.groups()
        orders = {"dmy": (second, first)} | ({} if mark == "." else {"mdy": (first, second)})
    elif match := re.fullmatch(
        r"(?:(\d\d?)[- ])?([a-z]{3})[a-z]*\.?(?: (\d\d?),?)?[- ](\d{4}|\d\d)", text.lower()
    ):
        before, name, after, year = match.groups()
        if name not in _MONTHS or bool(before) == bool(after):
            return {}
        orders = dict.fromkeys(("dmy", "mdy"), (str(_MONTHS.index(name) + 1), before or after))
    else:
        return {}
    full_year = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900)
    days = {order: _iso(full_year, int(month), int(day)) for order, (month, day) in orders.items()}
    return {order: day for order, day in days.items() if day}


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None
