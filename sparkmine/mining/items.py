"""Items as users know them: listed in an option, named, or ranked by count."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.kernels.codes import Column, positions, whole
from sparkmine.naming import Catalog
from sparkmine.options import ITEM_LISTS, Options
from sparkmine.passes.encode import Tally

_TOP_ITEMS = 25
_SUGGEST_AMONG = 50_000


def as_items(values: Column, item_type: pa.DataType) -> pa.Array:
    """The values as items; null where one cannot be an item, as `milk` among numbers."""
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return whole(values).cast(item_type)
    if len(values) == 1:
        return pa.nulls(1, item_type)
    halves = values[: len(values) // 2], values[len(values) // 2 :]
    return pa.concat_arrays([as_items(half, item_type) for half in halves])


def listed_items(values: Iterable[Any], item_type: pa.DataType) -> pa.Array:
    return pa.concat_arrays(
        [pa.array([], item_type), *(as_items(pa.array([each]), item_type) for each in values)]
    )


def names_of(items: pa.Array, lookup: pa.Table | None) -> pa.Array | None:
    """Each item's name: the lowest, if it has several, and the item itself if it has none."""
    if lookup is None:
        return None
    lookup = lookup.sort_by("name")
    rows = positions(items, as_items(lookup["item"], items.type))
    names = whole(lookup["name"]).cast(pa.string()).take(pa.array(rows, mask=rows < 0))
    return pc.coalesce(names, _as_text(items))


def top_items(tally: Tally, lookup: pa.Table | None) -> list[dict[str, Any]]:
    """The most frequent items, each with its count and any name."""
    top = _most_frequent(tally, _TOP_ITEMS)
    names = names_of(whole(top["item"]), lookup)
    return (top if names is None else top.append_column("name", names)).to_pylist()


def by_code(options: Options, names: pa.Table | None, *codes: Column) -> Options:
    """The options, with each listed name that is none of the known `codes` replaced by its items."""
    if names is None or not any(getattr(options, option) for option in ITEM_LISTS):
        return options
    catalog = Catalog(zip(names["item"].to_pylist(), _as_text(names["name"]).to_pylist(), strict=True))
    lists: dict[str, Any] = {option: [] for option in ITEM_LISTS}
    for option, items in lists.items():
        listed = getattr(options, option)
        found = [positions(listed_items(listed, each.type), each) >= 0 for each in (names["item"], *codes)]
        for value, is_code in zip(listed, np.any(found, axis=0), strict=True):
            named = [] if is_code or not isinstance(value, str) else catalog.named(value)
            items += named or [value]
    return replace(options, **lists)


def absence_warning(option: str, item: Any, tally: Tally, lookup: pa.Table | None) -> str:
    """Says that an item is in no basket, and which ones are spelt or named most like it."""
    common = whole(_most_frequent(tally, _SUGGEST_AMONG)["item"])
    names = names_of(common, lookup)
    catalog = Catalog(zip_longest(_as_text(common).to_pylist(), () if names is None else names.to_pylist()))
    return f"{option}: {item!r} is in no basket{catalog.advice(str(item))}"


def _most_frequent(tally: Tally, most: int) -> pa.Table:
    contenders = tally.where(tally.item_counts >= np.sort(tally.item_counts)[-most:][:1].sum())
    table = pa.table({"item": contenders.items, "freq": contenders.item_counts})
    return table.sort_by([("freq", "descending"), ("item", "ascending")])[:most]


def _as_text(items: Column) -> Column:
    if pa.types.is_binary(items.type):
        return pa.array([each.hex() for each in items.to_pylist()], pa.string())
    return items.cast(pa.string())
