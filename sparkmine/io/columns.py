"""What a layout asks of an input's columns, and why a row may be dropped on the way."""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from typing import Literal, NamedTuple

from sparkmine.errors import InputError

DROPPED = "_dropped"  # the column that holds a row's `Drop`, and null for a row in use
RUN_LENGTH = "_run_length"  # the column that says how many rows were packed into one
SKIP_ADVICE = "mend it, or add --skip-bad-rows"

Kind = Literal["value", "number", "time"]


class Drop(IntEnum):
    """Why a row was not used. The manifest gives these names in lower case."""

    BLANK_LINE = 1
    COMMENT = 2
    REPEATED_HEADER = 3
    BAD_ROW = 4
    NO_BASKET_KEY = 5
    NO_ITEM = 6
    RETURNED = 7


class Field(NamedTuple):
    """A column to read. A row that has no value there is dropped for `if_blank`, when that is set."""

    column: str
    kind: Kind = "value"
    if_blank: Drop | None = None


def fold(name: str) -> str:
    """A column name without the case, padding and accent encoding that people do not see."""
    return " ".join(unicodedata.normalize("NFC", name).split()).casefold()


def matches(name: str, columns: Sequence[str]) -> list[int]:
    exact = [index for index, column in enumerate(columns) if column == name]
    return exact or [index for index, column in enumerate(columns) if fold(column) == fold(name)]


def find_column(name: str, columns: Sequence[str], origin: str) -> int:
    found = matches(name, columns)
    if not found:
        raise InputError(f"{origin} has no column {name!r}; its columns are {listed(columns)}")
    if len(found) > 1:
        raise InputError(f"{origin} has {len(found)} columns named {name!r}: rename all but one")
    return found[0]


def listed(names: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(name if name.isprintable() else repr(name) for name in names[:most] if name)
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
