"""The itemsets worth selling as one: they share no item, and every item belongs. Needs no pyspark."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from itertools import islice, pairwise
from numbers import Integral
from operator import and_
from typing import Any

import numpy as np
import pyarrow as pa

from sparkmine.analysis.any_result import AnyResult, groups_of
from sparkmine.analysis.groups import group_numbers, largest_first, rows_by_group
from sparkmine.analysis.ranking import as_arrow, as_numpy, ranking, rows_at
from sparkmine.analysis.selection import Holdings
from sparkmine.errors import OptionError
from sparkmine.rules.columns import SIDES

Itemset = tuple[int, ...]  # codes, in order


def bundles(result: AnyResult, k: int = 10, by: str | None = None, min_lift: float = 2) -> pa.Table:
    """Up to `k` bundles for each group, best first by revenue or, with no money, by `freq`.

    An itemset is taken if it shares no item with an earlier one, and each of its items has at least
    `min_lift` given the rest. `lift` is the least of those.
    """
    itemsets = result.table("itemsets")
    money = ["revenue"] if "revenue" in itemsets.column_names else []
    by = by or (money[0] if money else "freq")
    if by not in ("freq", "support", *money):
        advice = "this result has no money: mine with price_col or amount_col"
        raise OptionError(
            f"cannot rank bundles by {by}: {advice if by == 'revenue' else 'use revenue or freq'}"
        )
    if not isinstance(k, Integral) or k < 1:
        raise OptionError(f"k must be a whole number of at least 1, not {k!r}")
    if not min_lift >= 0:
        raise OptionError(f"min_lift must be at least 0, not {min_lift!r}")

    tables = _Tables(result, itemsets)
    found = [
        bundle
        for rows in rows_by_group(tables.groups, as_numpy(ranking(itemsets, by)))
        for bundle in islice(_Group(tables, rows).bundles(min_lift), int(k))
    ]
    table = rows_at(itemsets, np.array([row for row, _ in found], np.int64))
    table = table.append_column("lift", as_arrow(np.array([lift for _, lift in found], float)))
    names = ["names"] if "names" in table.column_names else []
    return table.select([*groups_of(result), "items", *names, "freq", "support", "lift", *money])


class _Tables:
    """A result's itemsets as tuples of codes, and the counts that its rules add."""

    def __init__(self, result: AnyResult, itemsets: pa.Table) -> None:
        self.result = result
        self.held = Holdings(itemsets, ["items"])
        self.sets = _tuples(self.held.codes, self.held.lengths[0])
        self.freq = as_numpy(itemsets["freq"]).tolist()
        self.groups = group_numbers(result, itemsets)
        is_grouped = bool(groups_of(result))
        self.baskets = (
            largest_first(result)["baskets"].to_pylist() if is_grouped else [result.manifest["baskets"]]
        )

    @cached_property
    def counts_in_rules(self) -> dict[tuple[int, Itemset], int]:
        rules = self.result.table("rules")
        groups = group_numbers(self.result, rules).tolist()
        counts: dict[tuple[int, Itemset], int] = {}
        code_of = {item: code for code, item in enumerate(self.held.items)}
        for side in SIDES:
            held = Holdings(rules, [side])
            codes = np.array([code_of.get(item, -1) for item in held.items], np.int64)[held.codes]
            keys = zip(groups, _tuples(codes, held.lengths[0]), strict=True)
            counts |= dict(zip(keys, rules[f"{side}_freq"].to_pylist(), strict=True))
        return counts


def _tuples(codes: np.ndarray, lengths: np.ndarray) -> list[Itemset]:
    flat = codes.tolist()
    return [tuple(sorted(flat[start:end])) for start, end in pairwise([0, *np.cumsum(lengths).tolist()])]


class _Group:
    """One group's itemsets, best first."""

    def __init__(self, tables: _Tables, rows: np.ndarray) -> None:
        self._tables, self._rows, self._number = tables, rows.tolist(), int(tables.groups[rows[0]])
        self._counts = {tables.sets[row]: tables.freq[row] for row in self._rows}

    def bundles(self, min_lift: float) -> Iterator[tuple[int, float]]:
        taken: set[int] = set()
        for row in self._rows:
            itemset = self._tables.sets[row]
            if len(itemset) > 1 and taken.isdisjoint(itemset):
                lift = self._least_lift(itemset, min_lift)
                if lift >= min_lift:
                    taken.update(itemset)
                    yield row, lift

    def _least_lift(self, itemset: Itemset, floor: float) -> float:
        """Exact, or else known to be under the floor."""
        freq, baskets = self._counts[itemset], self._tables.baskets[self._number]
        least, is_exact = math.inf, True
        for at, item in enumerate(itemset):
            alone, rest = self._count((item,)), self._count(itemset[:at] + itemset[at + 1 :])
            is_exact = is_exact and None not in (alone, rest)
            # A part is in at least as many baskets as the whole, which bounds a lift that is not known.
            least = min(least, baskets * freq / ((alone or freq) * (rest or freq)))
            if least < floor:
                return least
        if not is_exact:
            raise OptionError(
                "bundles need the counts of each itemset's parts, and this result lacks some: mine all"
                " itemsets, without containing, antecedent, consequent, min_length or top_k"
            )
        return least

    def _count(self, part: Itemset) -> int | None:
        if part in self._counts:
            return self._counts[part]
        if _has_closure(self._tables.result, [self._tables.held.items[code] for code in part]):
            counts, holders = self._by_count
            return counts[reduce(and_, (holders[code] for code in part)).bit_length() - 1]
        return self._tables.counts_in_rules.get((self._number, part))

    @cached_property
    def _by_count(self) -> tuple[list[int], dict[int, int]]:
        """The counts from the lowest up, and for each item a bit for each of those itemsets."""
        itemsets = sorted(self._counts, key=self._counts.__getitem__)
        places: dict[int, list[int]] = {}
        for place, itemset in enumerate(itemsets):
            for code in itemset:
                places.setdefault(code, []).append(place)
        holders = {
            code: int.from_bytes(np.packbits(np.bincount(own) > 0, bitorder="little").tobytes(), "little")
            for code, own in places.items()
        }
        return [self._counts[itemset] for itemset in itemsets], holders


def _has_closure(result: AnyResult, part: list[Any]) -> bool:
    """Whether the closed itemset that has this part's count is sure to have passed the run's filters."""
    options: Mapping[str, Any] = result.manifest["options"]
    shortest = max(options.get("min_length") or 1, 2 if options.get("top_k") else 1)
    required = [options[name] for name in ("containing", "consequent") if options.get(name)]
    return (
        options.get("itemsets") == "closed"
        and len(part) >= shortest
        and not options.get("antecedent")
        # A closure lies within any closed itemset above it, so it is short enough, unless categories bar it.
        and not (options.get("max_length") and "taxonomy" in result.tables)
        and all(any(item in items for item in part) for items in required)
    )
