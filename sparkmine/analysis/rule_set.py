"""A result's rules, with what it takes to apply them to other baskets. Imports neither pyspark nor numba."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.advice import option
from sparkmine.analysis.any_result import AnyResult, groups_of
from sparkmine.errors import InputError
from sparkmine.rules.columns import NAMES_OF
from sparkmine.storage.saved import open_saved

SOURCES = ("together", "best seller")  # why an item is offered

_COMPANION_COLUMNS = ("item", "companion", "freq", "confidence", "lift", "companion_freq")
_MOST_BEST_SELLERS = 100  # of a group


@dataclass(frozen=True)
class RuleSet:
    table: pa.Table
    group_by: tuple[str, ...] = ()
    taxonomy: pa.Table | None = None
    exclude: tuple[Any, ...] = ()  # matters with a taxonomy: an excluded cola is no soft drink
    groups: pa.Table | None = None
    best_sellers: pa.Table | None = None  # the groups, `item`, any `name`, `freq` and `support`
    are_companions: bool = False  # which were chosen already, and are all offered whatever their lift

    @classmethod
    def of(cls, result: AnyResult) -> "RuleSet":
        options = result.manifest["options"]
        exclude = tuple(options.get("exclude") or ())
        if "companions" in result.tables:
            return cls.of_companions(result.table("companions"), exclude)
        if options.get("rules", "all") == "none" or "rules" not in result.tables:
            raise InputError("this result has no rules: it was mined without them")
        taxonomy, groups = (
            result.table(name) if name in result.tables else None for name in ("taxonomy", "groups")
        )
        rules = result.table("rules")
        sellers = _best_sellers(result, rules["antecedent"].type.value_type, taxonomy)
        return cls(rules, groups_of(result), taxonomy, exclude, groups, sellers)

    @classmethod
    def of_companions(cls, table: pa.Table, exclude: tuple[Any, ...] = ()) -> "RuleSet":
        """Each row as a rule from the item to its companion. The columns before `item` are the groups."""
        if missing := [name for name in _COMPANION_COLUMNS if name not in table.column_names]:
            raise InputError(
                f"the model is neither a result nor a table of companions: it has no {missing[0]}"
            )
        plain = (pa.string() if "string" in str(kind) else kind for kind in table.schema.types)
        table = table.cast(pa.schema(zip(table.column_names, plain, strict=True))).combine_chunks()
        group_by = tuple(table.column_names[: table.column_names.index("item")])
        lists = {"antecedent": "item", "consequent": "companion"}
        sold = {"item": "companion", "freq": "companion_freq"}
        if "item_name" in table.column_names:
            lists |= {NAMES_OF[side]: f"{name}_name" for side, name in lists.items()}
            sold["name"] = "companion_name"
        rules = table.select([*group_by, "freq", "confidence", "lift"])
        for name, column in lists.items():
            offsets = np.arange(len(table) + 1, dtype=np.int32)
            rules = rules.append_column(
                name, pa.ListArray.from_arrays(offsets, table[column].combine_chunks())
            )
        sellers = table.select([*group_by, *sold.values()]).rename_columns([*group_by, *sold])
        sellers = sellers.append_column("support", [sellers["freq"].to_numpy() / _baskets(table, group_by)])
        sellers = sellers.group_by(sellers.column_names, use_threads=False).aggregate([])
        return cls(
            rules,
            group_by,
            exclude=exclude,
            best_sellers=_top_of_each(sellers, group_by),
            are_companions=True,
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "RuleSet":
        return cls.of(open_saved(path))

    @property
    def item_type(self) -> pa.DataType:
        return self.table["antecedent"].type.value_type

    @property
    def spells_numbers(self) -> bool:
        """Whether baskets may hold these items as numbers: named categories turn every item into text."""
        return self.taxonomy is not None and pa.types.is_string(self.item_type)

    @property
    def has_names(self) -> bool:
        return NAMES_OF["antecedent"] in self.table.column_names

    def require_best_sellers(self) -> None:
        if self.best_sellers is None:
            raise InputError(
                f"this result does not show each group's best sellers, which {option('fallback')} needs:"
                " mine all itemsets, with no limit on which items they hold"
            )


def _best_sellers(result: AnyResult, item_type: pa.DataType, taxonomy: pa.Table | None) -> pa.Table | None:
    """The manifest has those of all the baskets. A group's are its one-item itemsets, if it has them all."""
    manifest, group_by = result.manifest, groups_of(result)
    options, items = manifest["options"], manifest.get("items", {})
    if not group_by and (top := items.get("best_sellers", items.get("top"))):
        sellers = pa.Table.from_pylist(top)
        try:
            sellers = sellers.set_column(0, "item", sellers["item"].cast(item_type))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # JSON has no form for such items
            return None
        sellers = sellers.append_column("support", [sellers["freq"].to_numpy() / manifest["baskets"]])
    elif options.get("itemsets", "all") == "all" and not any(
        map(options.get, ("containing", "consequent", "min_length"))
    ):
        itemsets = result.table("itemsets")
        singles = itemsets.filter(pc.equal(pc.list_value_length(itemsets["items"]), 1))
        sellers = singles.select([*group_by, "freq", "support"])
        for name, column in (("item", "items"), ("name", "names")):
            if column in singles.column_names:
                sellers = sellers.append_column(name, pc.list_flatten(singles[column]))
    else:
        return None
    if taxonomy is not None:
        sellers = sellers.filter(pc.invert(pc.is_in(sellers["item"], taxonomy["parent"].combine_chunks())))
    return _top_of_each(sellers, group_by)


def _top_of_each(sellers: pa.Table, group_by: tuple[str, ...]) -> pa.Table:
    sellers = sellers.sort_by([("freq", "descending"), ("item", "ascending")])
    if not group_by:
        return sellers[:_MOST_BEST_SELLERS]
    return sellers.take(
        pc.list_flatten(pc.list_slice(_rows_of_groups(sellers, group_by), 0, _MOST_BEST_SELLERS))
    )


def _baskets(companions: pa.Table, group_by: tuple[str, ...]) -> np.ndarray:
    """By row, the size of its group, which any pair that has met gives away. NaN if none has."""
    lift, freq, confidence = (
        companions[name].to_numpy() for name in ("lift", "companion_freq", "confidence")
    )
    with np.errstate(invalid="ignore"):
        sizes = np.round(lift * freq / confidence)
    for rows in _rows_of_groups(companions, group_by) if group_by else [None]:
        own = slice(None) if rows is None else rows.values.to_numpy()
        sizes[own] = np.fmax.reduce(sizes[own], initial=np.nan)
    return sizes


def _rows_of_groups(table: pa.Table, group_by: tuple[str, ...]) -> pa.ChunkedArray:
    numbered = table.select(group_by).append_column("_row", [np.arange(len(table))])
    return numbered.group_by(list(group_by), use_threads=False).aggregate([("_row", "list")])["_row_list"]
