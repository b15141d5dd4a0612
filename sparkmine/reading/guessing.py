"""For a table whose layout was not given, the options that its first rows suggest.

They are only ever advice: a wrong guess acted on would give a wrong answer with no error.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from sparkmine.advice import option, setting
from sparkmine.naming import fold
from sparkmine.reading.values import is_number, is_time, mostly

ITEM_COLUMN = re.compile(r"(item|product|basket|transaction)(s|\(s\))?[ _]?\d*")
FLAGS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}

_ID = r"[ _.-]?(id|no|nr|num|number|code|key)?\.?"
_RECEIPT = rf"(receipt|invoice|order|bill|basket|transaction|trans|txn|ticket|cart|session){_ID}|t?id"
_PLACE = rf"(store|shop|branch|outlet|till|register){_ID}"
_SHOPPER = rf"(member|customer|user|client){_ID}"
_ITEM = (
    rf"sku{_ID}|stock ?code|(item|product|article|goods){_ID}",
    r"(line ?)?(item|product|article)s?[ _]?(name|description|title)?|description",
)
_QUANTITY = r"(line ?item )?(quantity|qty|units)"

Cells = Sequence[str]


def layout_advice(header: Cells | None, rows: Sequence[Cells], lists: Cells = ()) -> str:
    """The end of a refusal: the options to add, if the rows show them, and then the other layouts."""
    columns = [list(cells) for cells in zip_longest(*rows, fillvalue="")]
    names = [*(header or ()), *map(str, range(len(header or ()) + 1, len(columns) + 1))]
    columns += [[""] * len(rows)] * (len(names) - len(columns))
    guess = _baskets_of_cells(names, columns, header is not None) if rows else None
    if lists:  # columns whose type says that they hold several values
        named = [name for name in lists if re.fullmatch("|".join(_ITEM), fold(name.rpartition(".")[2]))]
        guess = {"items_col": (named or lists)[0]} if named or len(lists) == 1 else None
    elif rows and guess is None:
        guess = _one_hot(names, columns) or _column_of_lists(names, columns) or _lines(names, columns)
        guess = guess or (None if _has_runs(columns[0]) and _is_id(columns[0]) else {"layout": "table"})
        guess = guess and guess | ({"header": False} if header is None else {})
    return (
        f"{f'add {setting(**guess)}; or else' if guess else 'say what a row is:'} name {option('basket_col')}"
        f" and {option('item_col')} for line items, {option('items_col')} for a column of baskets,"
        f" {setting(layout='table')} for a row of attributes, or {option('ignore_col')} for an item a cell"
    )


def _baskets_of_cells(names: Cells, columns: list[list[str]], has_header: bool) -> dict[str, Any] | None:
    """Such columns fill up from the left and share their values. Any before them are ids or counts."""
    numbered = [bool(re.search(r"\d$|^$", name)) for name in names]
    is_numbered = has_header and len(names) > 2 and all(numbered[-2:])
    first = len(names) - 1
    while first and (
        _stem(names[first - 1]) == _stem(names[-1]) if is_numbered else _shares(columns, first - 1)
    ):
        first -= 1
    if has_header and first and not any(names[first:]):  # one heading stands over all the items
        first -= 1
    rows = list(zip(*columns[first:], strict=True))
    filled = [[cell for cell in row if cell] for row in rows]
    is_packed = all(list(row[: len(own)]) == own for row, own in zip(rows, filled, strict=True))
    is_ragged = len(set(map(len, filled))) > 1
    repeats = sum(len(set(own)) < len(own) for own in filled) > len(rows) / 2
    is_named = bool(ITEM_COLUMN.fullmatch(fold(names[-1])))
    if len(names) - first < 2 or not is_packed or repeats or not (is_ragged or is_named):
        return None
    if not first:
        return {"layout": "baskets", "header": has_header}
    if has_header and all(names[:first]) and not any(map(str.isdecimal, names[:first])):
        return {"ignore_col": list(names[:first])}
    return {"ignore_col": list(range(1, first + 1)), "header": has_header}


def _stem(name: str) -> str:
    return re.sub(r"\d+$", "", name)


def _shares(columns: list[list[str]], index: int) -> bool:
    """Whether a column is like those after it: it has their values, and is no key."""
    own, later = set(columns[index]) - {""}, {cell for each in columns[index + 1 :] for cell in each} - {""}
    is_count = all(cell == str(sum(map(bool, row))) for cell, *row in zip(*columns[index:], strict=True))
    is_key = len(own) == len(columns[index]) > 4 and all(map(is_number, own))
    return not is_count and not is_key and (not later or bool(own & later))


def _one_hot(names: Cells, columns: list[list[str]]) -> dict[str, Any] | None:
    others = [
        name
        for name, cells in zip(names, columns, strict=True)
        if not {cell.lower() for cell in cells} <= {"", *FLAGS}
    ]
    if len(others) <= 2 <= len(names) - len(others):
        return {"layout": "table"} | ({"ignore_col": keys} if (keys := list(filter(None, others))) else {})
    return None


def _column_of_lists(names: Cells, columns: list[list[str]]) -> dict[str, Any] | None:
    for name, cells in zip(names, columns, strict=True):
        members = Counter(each.strip() for cell in set(cells) for each in re.split(r"[,;|]", cell))
        in_brackets = mostly(re.compile(r"[\[{(].*[\]})]", re.DOTALL).fullmatch, cells)
        is_listed = sum(bool(re.search(r"\D[,;|]", cell)) for cell in cells) > len(cells) / 2
        has_one_row_each = len(names) == 1 or not _has_runs(columns[0])
        if in_brackets or (is_listed and has_one_row_each and max(members.values()) > 1):
            return {"items_col": name}
    return None


def _lines(names: Cells, columns: list[list[str]]) -> dict[str, Any] | None:
    def named(pattern: str) -> list[str]:
        return [name for name in names if re.fullmatch(pattern, fold(name))]

    receipts = [name for name in named(_RECEIPT) if not _is_unique(columns[names.index(name)])]
    days = [name for name, cells in zip(names, columns, strict=True) if mostly(is_time, cells)]
    key = [*named(_PLACE)[:1], receipts[0]] if receipts else []
    if not key and named(_SHOPPER) and days:
        key = [named(_SHOPPER)[0], days[0]]
    if not key and _has_runs(columns[0]) and _is_id(columns[0]):
        key = [names[0]]
    items = [name for pattern in _ITEM for name in named(pattern)] or list(
        names[1:] if len(names) == 2 else ()
    )
    if not key or not items or items[0] in key:
        return None
    return {"basket_col": key, "item_col": items[0]} | dict(
        zip(["quantity_col"], named(_QUANTITY), strict=False)
    )


def _is_unique(cells: Cells) -> bool:
    return len(set(cells)) == len(cells) > 4


def _has_runs(cells: Cells) -> bool:
    """Whether equal cells are neighbours, and there are some."""
    changes = sum(cell != before for before, cell in zip(cells, cells[1:], strict=False))  # noqa: RUF007
    return changes + 1 == len(set(cells)) < len(cells)


def _is_id(cells: Cells) -> bool:
    return mostly(re.compile(r"\d").search, cells)
