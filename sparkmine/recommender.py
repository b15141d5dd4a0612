"""Recommendations from rules, for one cart or for an Arrow batch of them. Needs no JVM."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import InputError, OptionError
from sparkmine.kernels.sets import Array, Sets, offsets_of
from sparkmine.rule_set import NAMES_OF, SIDES, Mined, RuleSet
from sparkmine.rules.matching import best_offers, build_trie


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
        hierarchy = [] if rules.taxonomy is None else [rules.taxonomy["item"], rules.taxonomy["parent"]]
        used = [pc.unique(pc.list_flatten(table[side])) for side in SIDES]
        used += [pc.unique(column).cast(rules.item_type) for column in hierarchy]
        self.items = pc.unique(pa.concat_arrays(used)).drop_null().sort()
        self._antecedents, consequents = (self._encode(table[side]) for side in SIDES)
        self._names = self._names_in(table, self._antecedents, consequents) if rules.has_names else None
        self._parents = self._parents_in(*hierarchy) if hierarchy else Sets.empty(len(self.items))

        self.group_by = rules.group_by
        self._groups = (
            table.select(self.group_by).group_by(self.group_by).aggregate([]) if self.group_by else None
        )
        self._confidence, self._lift, freq = (
            table[name].to_numpy() for name in ("confidence", "lift", "freq")
        )
        self._trie, rule = build_trie(
            self._antecedents,
            consequents,
            self._groups_of(table),
            len(self._groups) if self.group_by else 1,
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
        """The best `k` items that `cart` lacks, or all for None, best first.

        Grouped rules need `group`: a value, a tuple in the order of `group_by`, or a dict by column.
        """
        codes = self._codes_of(cart)
        carts = Sets(np.array([0, len(codes)], np.int64), np.array(codes, np.int32))
        groups = np.array([self._root_of(group)], np.int64)
        offers = best_offers(self._trie, self._parents, carts, groups, checked_k(k)).items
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
            "antecedent": _decode(antecedents, self.items),
        }
        if self._names is not None:
            fields |= {"name": self._names.take(item), "antecedent_names": _decode(antecedents, self._names)}
        structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return pa.ListArray.from_arrays(offers.offsets, structs)

    def predict_batch(self, batch: pa.RecordBatch, items_col: str) -> pa.ListArray:
        """For each row of `batch`, just the items: all that any rule offers, best first."""
        offers = self._match_batch(batch, items_col, None)
        return _decode(Sets(offers.offsets, self._trie.offered[offers.items]), self.items)

    def known_items(self) -> list[tuple[Any, str | None]]:
        """Each item that can matter in a cart, with its name if it has one."""
        values, names = self._labels
        return list(zip(values, names or [None] * len(values), strict=True))

    def _match_batch(self, batch: pa.RecordBatch, items_col: str, k: int | None) -> Sets:
        carts = self._encode(batch[items_col])
        return best_offers(self._trie, self._parents, carts, self._groups_of(batch), checked_k(k))

    def _encode(self, lists: pa.Array | pa.ChunkedArray) -> Sets:
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        return Sets(offsets_of(lengths), _positions(pc.list_flatten(lists), self.items))

    def _names_in(self, table: pa.Table, *sides: Sets) -> pa.Array:
        """By item, its name."""
        names = [chunk for side in SIDES for chunk in pc.list_flatten(table[NAMES_OF[side]]).chunks]
        codes = pa.chunked_array([side.items for side in sides])
        seen_at = pc.index_in(pa.array(np.arange(len(self.items)), pa.int32()), codes)
        return pa.chunked_array(names, pa.string()).take(seen_at).combine_chunks()

    def _parents_in(self, children: pa.ChunkedArray, parents: pa.ChunkedArray) -> Sets:
        child, parent = (
            _positions(column.cast(self.items.type), self.items) for column in (children, parents)
        )
        order = np.argsort(child)[np.count_nonzero(child < 0) :]
        return Sets(offsets_of(np.bincount(child[order], minlength=len(self.items))), parent[order])

    def _groups_of(self, rows: pa.Table | pa.RecordBatch) -> Array:
        """Each row's group as a number, or -1 if it has no rules. Null is a value like any other."""
        found = np.zeros(rows.num_rows, np.int64)
        known = np.zeros(len(self._groups or ()), np.int64)
        for name in self.group_by:
            values = self._groups[name].combine_chunks()
            known = known * (len(values) + 1) + _positions(values, values)
            found = found * (len(values) + 1) + _positions(rows[name], values)
            found, known = (
                _positions(pa.array(key), pa.array(known)).astype(np.int64) for key in (found, known)
            )
        return found

    def _codes_of(self, cart: Iterable[Any] | None) -> list[int]:
        if isinstance(cart, str | bytes):
            raise InputError(f"a cart is a list of items: write [{cart!r}]")
        items = [] if cart is None else list(cart)
        if not self._exact_types.issuperset(map(type, items)):
            items = _as_stored(items, self.items.type, "cart")
        return [self._codes.get(item, -1) for item in items]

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
    def _exact_types(self) -> set[type]:
        """The types whose values Arrow would hand back unchanged, so that the round trip can be skipped."""
        return set(map(type, self._labels[0][:1])) & {str, int}

    @cached_property
    def _roots(self) -> dict[tuple[Any, ...], int]:
        return {tuple(row.values()): root for root, row in enumerate(self._groups.to_pylist())}


def checked_k(k: int | None) -> int | None:
    if k is not None and (not isinstance(k, int | np.integer) or isinstance(k, bool) or k < 1):
        raise OptionError(f"k must be a whole number of 1 or more, not {k!r}")
    return k and int(k)


def _positions(values: pa.Array | pa.ChunkedArray, among: pa.Array) -> Array:
    """Where each value first stands in `among`, or -1."""
    common = pa.int64() if pa.types.is_integer(among.type) else among.type
    return np.array(pc.index_in(values.cast(common), among.cast(common)).fill_null(-1), np.int32)


def _decode(sets: Sets, values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(sets.offsets, values.take(sets.items))


def _as_stored(values: list[Any], kind: pa.DataType, what: str) -> list[Any]:
    """The values as they would come back from a column of this type."""
    try:
        return pa.array(values, kind).to_pylist()
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise InputError(f"the {what} must hold values of type {kind}, as the rules do: {error}") from None
