"""What a layout asks of an input's columns, and why a row may be dropped on the way."""

from enum import IntEnum
from typing import Literal, NamedTuple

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
