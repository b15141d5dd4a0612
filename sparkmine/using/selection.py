"""Choose the rows of a result by what a person types. Imports neither pyspark nor numba."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import OptionError
from sparkmine.naming import Catalog
from sparkmine.rules.columns import NAMES_OF, SIDES
from sparkmine.using.groups import find_groups, in_groups
from sparkmine.using.mined import Mined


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
        table = in_groups(result.table(name), find_groups(result, self.group))
        lists = list(SIDES) if name == "rules" else ["items"]
        for column in (*self.floors, *(side for side in SIDES if getattr(self, side))):
            if column not in table.column_names:
                raise OptionError(f"{name} have no {column}")
        wanted = [(self.item, lists), (self.antecedent, ["antecedent"]), (self.consequent, ["consequent"])]
        tests = [_holding(table, columns, texts, name) for texts, columns in wanted if texts]
        tests += [pc.greater_equal(table[column], floor) for column, floor in self.floors.items()]
        return table.filter(reduce(pc.and_, tests)) if tests else table

    def __str__(self) -> str:
        lists = {"with": self.item, "from": self.antecedent, "to": self.consequent, "in": self.group}
        parts = [f"{word} {' or '.join(texts)}" for word, texts in lists.items() if texts]
        return ", ".join(parts + [f"{column} at least {floor:g}" for column, floor in self.floors.items()])


def find_items(texts: Iterable[str], known: Iterable[tuple[Any, str | None]], where: str) -> list[Any]:
    """The items that `texts` spell or name, among `known` pairs of item and name. Warns of the rest."""
    catalog, found = Catalog(known), []
    for text in texts:
        found += (items := catalog.find(text))
        if not items:
            warnings.warn(f"no {where} hold {text!r}{catalog.advice(text)}", stacklevel=2)
    return found


def _named_items(table: pa.Table, columns: Sequence[str]) -> list[tuple[Any, str | None]]:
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
        find_items(texts, _named_items(table, columns), where), table[columns[0]].type.value_type
    )
    holds = np.zeros(len(table), bool)
    for column in columns if len(wanted) else ():
        lists = table[column]
        holds[pc.list_parent_indices(lists).filter(pc.is_in(pc.list_flatten(lists), wanted)).to_numpy()] = (
            True
        )
    return pa.array(holds)
