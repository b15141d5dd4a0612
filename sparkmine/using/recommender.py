"""Recommendations from rules, for one cart or for an Arrow batch of them. Needs no JVM."""

import os
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import InputError, OptionError
from sparkmine.kernels.codes import (
    decode,
    encode,
    factorize_rows,
    positions,
    row_positions,
    vocabulary_of,
    whole,
)
from sparkmine.kernels.sets import Array, Sets
from sparkmine.kernels.taxonomy import Taxonomy
from sparkmine.naming import Catalog
from sparkmine.rules.columns import NAMES_OF, SIDES
from sparkmine.rules.matching import best_offers, build_trie
from sparkmine.using.mined import Mined
from sparkmine.using.rule_set import RuleSet


class Recommendation(NamedTuple):
    """An item, and the rule behind it. The names are None unless the rules were mined with `item_names`."""

    item: Any
    confidence: float
    lift: float
    antecedent: list[Any]
    name: str | None = None
    antecedent_names: list[str] | None = None


class Recommender:
    """A result's rules, indexed by antecedent. It can be pickled, and shared between threads."""

    def __init__(self, result: Mined | RuleSet) -> None:
        rules = result if isinstance(result, RuleSet) else RuleSet.of(result)
        table = rules.table
        self.items = vocabulary_of(
            *(table[side] for side in SIDES), *(rules.taxonomy.columns[:2] if rules.taxonomy else ())
        )
        self._spells_numbers = rules.spells_numbers
        self._antecedents, consequents = (encode(table[side], self.items) for side in SIDES)
        self._names = self._names_in(table, self._antecedents, consequents) if rules.has_names else None
        if self._names is not None and rules.taxonomy and "name" in rules.taxonomy.column_names:
            rows = pc.index_in(self.items, whole(rules.taxonomy["item"]))
            self._names = pc.coalesce(self._names, whole(rules.taxonomy["name"]).take(rows))
        self._ancestors = self._ancestors_in(rules)

        self.group_by = rules.group_by
        keys = table.select(self.group_by)
        group, firsts = factorize_rows(keys, len(table))
        self._groups = keys.take(firsts)
        self._mined_groups = self._groups if rules.groups is None else rules.groups.select(self.group_by)
        self._confidence, self._lift, freq = (
            table[name].to_numpy() for name in ("confidence", "lift", "freq")
        )
        self._trie, rule = build_trie(
            self._antecedents,
            consequents,
            group,
            max(1, len(firsts)),
            merits=[self._confidence, self._lift, freq],
        )
        self._rule = rule.astype(np.int32)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Recommender":
        """The recommender of a saved result."""
        return cls(RuleSet.load(path))

    def recommend(
        self, cart: Iterable[Any] | None, k: int | None = 5, *, group: Any = None
    ) -> list[Recommendation]:
        """The best `k` items that `cart` lacks, or all for None, best first. Items go by code or by name.

        Grouped rules need `group`: a value, a tuple in the order of `group_by`, or a dict by column.
        """
        codes = self._codes_of(cart)
        carts = Sets(np.array([0, len(codes)], np.int64), np.array(codes, np.int32))
        groups = np.array([self._root_of(group)], np.int64)
        offers = best_offers(self._trie, self._ancestors, carts, groups, checked_k(k)).items
        return [self._describe(offer) for offer in offers.tolist()]

    def recommend_batch(self, batch: pa.RecordBatch, items_col: str, k: int | None) -> pa.ListArray:
        """For each row of `batch`, a list of structs with the fields of `Recommendation`."""
        offers = self._match_batch(batch, items_col, k)
        item, rule = self._trie.offered[offers.items], self._rule[offers.items]
        antecedents = self._antecedents.take(rule)
        fields = {
            "item": self.items.take(item),
            "confidence": self._confidence[rule],
            "lift": self._lift[rule],
            "antecedent": decode(antecedents, self.items),
        }
        if self._names is not None:
            fields |= {"name": self._names.take(item), "antecedent_names": decode(antecedents, self._names)}
        structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return pa.ListArray.from_arrays(offers.offsets, structs)

    def predict_batch(self, batch: pa.RecordBatch, items_col: str) -> pa.ListArray:
        """For each row of `batch`, just the items: all that any rule offers, best first."""
        offers = self._match_batch(batch, items_col, None)
        predictions = decode(Sets(offers.offsets, self._trie.offered[offers.items]), self.items)
        return predictions.cast(batch[items_col].type)

    def known_items(self) -> list[tuple[Any, str | None]]:
        """Each item that can matter in a cart, with its name if it has one."""
        values, names = self._labels
        return list(zip_longest(values, names or ()))

    def _match_batch(self, batch: pa.RecordBatch, items_col: str, k: int | None) -> Sets:
        carts = encode(batch[items_col], self.items)
        return best_offers(self._trie, self._ancestors, carts, self._groups_of(batch), checked_k(k))

    def _names_in(self, table: pa.Table, *sides: Sets) -> pa.Array:
        """By item, its name."""
        names = [chunk for side in SIDES for chunk in pc.list_flatten(table[NAMES_OF[side]]).chunks]
        codes = np.concatenate([side.items for side in sides])
        seen_at = np.full(len(self.items), -1)
        seen_at[codes] = np.arange(len(codes))
        is_kept = np.zeros(len(codes), bool)
        is_kept[seen_at[seen_at >= 0]] = True
        kept = whole(pa.chunked_array(names, pa.string()).filter(is_kept))  # `take` would first join them all
        return kept.take(pc.index_in(np.arange(len(self.items), dtype=np.int32), pa.array(codes[is_kept])))

    def _ancestors_in(self, rules: RuleSet) -> Sets:
        """By item, what else a cart holds by holding it."""
        if not rules.taxonomy:
            return Sets.empty(len(self.items))
        excluded = (
            positions(self.items.cast(pa.string()), pa.array(map(str, rules.exclude), pa.string())) >= 0
        )
        taxonomy = Taxonomy.of(rules.taxonomy, self.items.filter(excluded))
        rows = np.where(excluded, -1, positions(self.items, taxonomy.items)) % taxonomy.ancestors.rows
        return taxonomy.ancestors.take(rows).recode(positions(taxonomy.items, self.items))

    def _groups_of(self, batch: pa.RecordBatch) -> Array:
        """Each row's group as a number, or -1 if it has no rules."""
        if not self.group_by:
            return np.zeros(len(batch), np.int64)
        sides = self._groups, pa.table(batch).select(self.group_by)
        common = pa.unify_schemas([side.schema for side in sides], promote_options="permissive")
        groups, keys = (side.cast(common) for side in sides)
        return row_positions(keys, groups)

    def _codes_of(self, cart: Iterable[Any] | None) -> list[int]:
        if isinstance(cart, str | bytes):
            raise InputError(f"a cart is a list of items: write [{cart!r}]")
        items = [] if cart is None else list(cart)
        if self._names is not None:
            items = [each for item in items for each in self._by_name(item)]
        if not self._exact_types.issuperset(map(type, items)):
            if self._spells_numbers:
                items = [str(item) if isinstance(item, int | np.integer) else item for item in items]
            items = _as_stored(items, self.items.type, "cart")
        return [self._codes.get(item, -1) for item in items]

    def _by_name(self, item: Any) -> list[Any]:
        """The items that a text spells or names: none, if they are in no rule."""
        if not isinstance(item, str) or item in self._codes:
            return [item]
        return self._catalog.find(item)

    def _root_of(self, group: Any) -> int:
        if not self.group_by and group is None:
            return 0
        if isinstance(group, Mapping):
            key = [group[name] for name in self.group_by] if group.keys() == set(self.group_by) else []
        else:
            key = list(group) if isinstance(group, tuple | list) else [] if group is None else [group]
        if not self.group_by:
            raise OptionError("these rules are not grouped: leave out the group")
        if len(key) != len(self.group_by):
            raise OptionError(
                f"these rules are grouped: give the cart's group, by {', '.join(self.group_by)}"
            )
        if tuple(key) not in self._roots:
            kinds = self._groups.schema.types
            key = [_as_stored([value], kind, "group")[0] for value, kind in zip(key, kinds, strict=True)]
        if tuple(key) not in self._roots:
            warnings.warn(f"no group {', '.join(map(repr, key))} was mined, so it gets nothing", stacklevel=3)
        return self._roots.get(tuple(key), -1)

    def _describe(self, offer: int) -> Recommendation:
        item, rule = self._trie.offered.item(offer), self._rule.item(offer)
        offsets, items = self._antecedents
        antecedent = items[offsets.item(rule) : offsets.item(rule + 1)].tolist()
        values, names = self._labels
        return Recommendation(
            values[item],
            self._confidence.item(rule),
            self._lift.item(rule),
            [values[code] for code in antecedent],
            *(() if names is None else (names[item], [names[code] for code in antecedent])),
        )

    # Python objects for single carts, made on first use: Spark tasks never need them.

    @cached_property
    def _labels(self) -> tuple[list[Any], list[str] | None]:
        return self.items.to_pylist(), None if self._names is None else self._names.to_pylist()

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {item: code for code, item in enumerate(self._labels[0])}

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.known_items())

    @cached_property
    def _exact_types(self) -> set[type]:
        """The types whose values Arrow would hand back unchanged, so that the round trip can be skipped."""
        return set(map(type, self._labels[0][:1])) & {str, int}

    @cached_property
    def _roots(self) -> dict[tuple[Any, ...], int]:
        """Of every group that was mined; -1 for one with no rules."""
        roots = {tuple(row.values()): root for root, row in enumerate(self._groups.to_pylist())}
        return {tuple(row.values()): -1 for row in self._mined_groups.to_pylist()} | roots


def checked_k(k: int | None) -> int | None:
    if k is not None and (not isinstance(k, int | np.integer) or isinstance(k, bool) or k < 1):
        raise OptionError(f"k must be a whole number of 1 or more, not {k!r}")
    return k and int(k)


def _as_stored(values: list[Any], kind: pa.DataType, what: str) -> list[Any]:
    """The values as they would come back from a column of this type."""
    try:
        return pa.array(values, kind).to_pylist()
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise InputError(f"the {what} must hold values of type {kind}, as the rules do: {error}") from None
