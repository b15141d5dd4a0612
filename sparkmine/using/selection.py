"""Choose and order the rows of a result by what a person types. Imports neither pyspark nor numba."""

import difflib
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import OptionError
from sparkmine.using.rule_set import NAMES_OF, Mined, groups_of

_LOWEST_FIRST = ("p_value", "imbalance")
_TIE_BREAKERS = ("confidence", "lift", "freq")


@dataclass(frozen=True)
class Selection:
    """A row is kept if it passes every test, and passes a list of items or groups by matching one of them."""

    item: Sequence[str] = ()
    antecedent: Sequence[str] = ()
    consequent: Sequence[str] = ()
    group: Sequence[str] = ()
    floors: Mapping[str, float] = field(default_factory=dict)

    def rows_of(self, result: Mined, name: str) -> pa.Table:
        """The chosen rows of the result's `rules` or `itemsets`."""
        table = result.table(name)
        lists = [
            column for column in NAMES_OF if column in table.column_names and column not in groups_of(result)
        ]
        for column in (*self.floors, *(side for side in ("antecedent", "consequent") if getattr(self, side))):
            if column not in table.column_names:
                raise OptionError(f"{name} have no {column}")
        wanted = [(self.item, lists), (self.antecedent, ["antecedent"]), (self.consequent, ["consequent"])]
        tests = [_holding(table, columns, texts, name) for texts, columns in wanted if texts]
        tests += [pc.greater_equal(table[column], floor) for column, floor in self.floors.items()]
        for column, values in find_groups(result, self.group).items():
            tests.append(pc.is_in(table[column], pa.array(values, table[column].type)))
        return table.filter(reduce(pc.and_, tests)) if tests else table

    def __str__(self) -> str:
        lists = {"with": self.item, "from": self.antecedent, "to": self.consequent, "in": self.group}
        parts = [f"{word} {' or '.join(texts)}" for word, texts in lists.items() if texts]
        return ", ".join(parts + [f"{column} at least {floor:g}" for column, floor in self.floors.items()])


def best_first(table: pa.Table, measure: str, reverse: bool = False, limit: int | None = None) -> pa.Table:
    rows = ranking(table, measure, reverse, limit).to_numpy()
    if len(rows) < len(table):  # `take` would first copy all the chunks into one; `filter` does not
        table = table.filter(np.bincount(rows, minlength=len(table)) > 0)
        rows = np.searchsorted(np.sort(rows), rows)
    return table.take(rows)


def ranking(table: pa.Table, measure: str, reverse: bool = False, limit: int | None = None) -> pa.Array:
    """The positions of the first `limit` rows by `measure`, best first. Undefined values come last."""
    measures = [column.name for column in table.schema if is_number(column.type)]
    if measure not in measures:
        raise OptionError(f"cannot sort by {measure}: choose from {', '.join(measures)}")
    keys = {measure: "ascending" if (measure in _LOWEST_FIRST) != reverse else "descending"}
    keys |= {name: "descending" for name in _TIE_BREAKERS if name in measures and name != measure}
    rows = pa.array(np.arange(len(table)))
    if limit and limit < len(table) - table[measure].null_count:
        # Only the rows at or beyond the last place's value need sorting.
        values = table[measure].to_numpy() * (1 if keys[measure] == "ascending" else -1)
        rows = rows.filter(values <= np.partition(values, limit - 1)[limit - 1])
    return rows.take(pc.sort_indices(table.select(list(keys)).take(rows), list(keys.items()))[:limit])


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def find_items(texts: Iterable[str], known: Iterable[tuple[Any, str | None]], where: str) -> list[Any]:
    """The items that `texts` spell or name, among `known` pairs of item and name. Warns of the rest."""
    spellings: dict[str, list[Any]] = {}
    for item, name in known:
        for spelling in {str(item), name or str(item)}:
            spellings.setdefault(spelling, []).append(item)
    found = []
    for text in texts:
        found += spellings.get(text, [])
        if text not in spellings:
            warnings.warn(f"no {where} hold {text!r}{_nearest(text, spellings)}", stacklevel=2)
    return found


def find_groups(result: Mined, texts: Sequence[str]) -> dict[str, list[Any]]:
    """By column, the values that `texts` spell. Each is COLUMN=VALUE; a lone column may go unnamed."""
    group_by = groups_of(result)
    if texts and not group_by:
        raise OptionError("this result is not grouped: leave out --group")
    found: dict[str, list[Any]] = {}
    for text in texts:
        column = next((name for name in group_by if text.startswith(f"{name}=")), None)
        if column is None and len(group_by) > 1:
            raise OptionError(f"--group takes COLUMN=VALUE, where COLUMN is one of {', '.join(group_by)}")
        column, spelling = (column, text[len(column) + 1 :]) if column else (group_by[0], text)
        values = pc.unique(result.table("groups")[column]).to_pylist()
        spellings = {"" if value is None else str(value): value for value in values}
        if spelling not in spellings:
            raise OptionError(f"no group has {column} {spelling!r}{_nearest(spelling, spellings, cutoff=0)}")
        found.setdefault(column, []).append(spellings[spelling])
    return found


def named_items(table: pa.Table, columns: Sequence[str]) -> list[tuple[Any, str | None]]:
    """The distinct items in these list columns, each with its name if it has one."""
    known: dict[Any, str | None] = {}
    for column in columns:
        items = pc.list_flatten(table[column])
        distinct = pc.unique(items)
        names = [None] * len(distinct)
        if NAMES_OF[column] in table.column_names:
            pairs = pa.table({"item": items, "name": pc.list_flatten(table[NAMES_OF[column]])})
            distinct, name = pairs.group_by(["item", "name"]).aggregate([]).columns
            names = name.to_pylist()
        known.update(zip(distinct.to_pylist(), names, strict=True))
    return list(known.items())


def _holding(table: pa.Table, columns: Sequence[str], texts: Sequence[str], name: str) -> pa.Array:
    where = name if len(columns) > 1 or name == "itemsets" else f"{columns[0]}s"
    wanted = pa.array(
        find_items(texts, named_items(table, columns), where), table[columns[0]].type.value_type
    )
    holds = np.zeros(len(table), bool)
    for column in columns if len(wanted) else ():
        lists = table[column]
        holds[pc.list_parent_indices(lists).filter(pc.is_in(pc.list_flatten(lists), wanted)).to_numpy()] = (
            True
        )
    return pa.array(holds)


def _nearest(text: str, spellings: Iterable[str], cutoff: float = 0.6) -> str:
    folded = {spelling.casefold(): spelling for spelling in spellings}
    within = [spelling for spelling in folded if text.casefold() in spelling]
    near = difflib.get_close_matches(text.casefold(), within or folded, cutoff=0 if within else cutoff)
    return f" (nearest: {', '.join(repr(folded[spelling]) for spelling in near)})" if near else ""
