"""The groups of a result: finding those that a person names, and what each has given."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import OptionError
from sparkmine.naming import matches, nearest
from sparkmine.using.mined import Mined, groups_of
from sparkmine.using.ranking import best_first


def find_groups(result: Mined, texts: Sequence[str]) -> dict[str, list[Any]]:
    """By column, the values that `texts` spell. Each is COLUMN=VALUE; a lone column may go unnamed."""
    group_by = groups_of(result)
    if texts and not group_by:
        raise OptionError("this result is not grouped: leave out --group")
    found: dict[str, list[Any]] = {}
    for text in texts:
        column = next((name for name in group_by if text.lower().startswith(f"{name.lower()}=")), None)
        if column is None and len(group_by) > 1:
            raise OptionError(f"--group takes COLUMN=VALUE, where COLUMN is one of {', '.join(group_by)}")
        column, spelling = (column, text[len(column) + 1 :]) if column else (group_by[0], text)
        values = pc.unique(result.table("groups")[column]).to_pylist()
        spellings = {"" if value is None else str(value): value for value in values}
        alike = matches(spelling, list(spellings))
        if len(alike) != 1:
            near = ", ".join(map(repr, nearest(spelling, spellings, cutoff=0)))
            raise OptionError(f"no group has {column} {spelling!r}; the nearest are {near}")
        found.setdefault(column, []).append(list(spellings.values())[alike[0]])
    return found


def in_groups(table: pa.Table, groups: Mapping[str, list[Any]]) -> pa.Table:
    """The rows in the groups that `find_groups` found."""
    tests = [pc.is_in(table[name], pa.array(values, table[name].type)) for name, values in groups.items()]
    return table.filter(reduce(pc.and_, tests)) if tests else table


def overview(result: Mined) -> pa.Table:
    """The `groups` table with the number of `rules found` in each, the largest group first."""
    groups = result.table("groups")
    return groups.append_column("rules found", [_rule_counts(result)]).take(_largest_first(groups))


def best_of_each(result: Mined, most: int) -> pa.Table:
    """Up to `most` rules, shared among the largest groups that have any: one would crowd out the rest."""
    rules, counts = result.table("rules"), _rule_counts(result)
    starts = np.cumsum(counts) - counts  # a result is in order of group
    chosen = [group for group in _largest_first(result.table("groups")) if counts[group]][:most]
    shares = (
        best_first(rules.slice(starts[g], counts[g]), "lift", limit=most // len(chosen)) for g in chosen
    )
    return pa.concat_tables([rules[:0], *shares])


def _rule_counts(result: Mined) -> np.ndarray:
    def keys(table: pa.Table) -> list[str]:
        return list(map(repr, table.select(group_by).to_pylist()))  # as text, NaN equals itself

    group_by = list(groups_of(result))
    tally = result.table("rules").group_by(group_by).aggregate([([], "count_all")])
    counts = dict(zip(keys(tally), tally.columns[-1].to_pylist(), strict=True))
    return np.array([counts.get(key, 0) for key in keys(result.table("groups"))], np.int64)


def _largest_first(groups: pa.Table) -> np.ndarray:
    return np.argsort(-groups["baskets"].to_numpy(), kind="stable")
