"""What users say about items (lists of them, their names, their hierarchy), in the baskets' own item type."""

import difflib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from sparkmine.errors import OptionError
from sparkmine.frames import to_table
from sparkmine.mining.baskets import Baskets, column_of
from sparkmine.passes.codes import positions, whole
from sparkmine.passes.encode import Tally

_TOP_ITEMS = 25
_SUGGEST_AMONG = 50_000


def read_lookup(frame: DataFrame | None, option: str, second: str) -> pa.Table | None:
    """The `item` column and another of a small DataFrame, less its rows with a null."""
    if frame is None:
        return None
    if not hasattr(frame, "sparkSession"):
        raise OptionError(
            f"{option} must be a Spark DataFrame of item and {second}, not a {type(frame).__name__}"
        )
    columns = (column_of(frame, name, option).alias(name) for name in ("item", second))
    return to_table(frame.select(*columns)).drop_null()


def with_taxonomy(baskets: Baskets, edges: pa.Table | None) -> tuple[Baskets, pa.Table | None]:
    """Both with one type of item: that of the baskets or, where categories have no such form, text."""
    if edges is None:
        return baskets, None
    try:
        return baskets, edges.cast(pa.schema({"item": baskets.item_type, "parent": baskets.item_type}))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return baskets.as_text(), edges.cast(pa.schema({"item": pa.string(), "parent": pa.string()}))


def as_items(values: pa.Array | pa.ChunkedArray, item_type: pa.DataType) -> pa.Array:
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


def absence_warning(option: str, item: Any, tally: Tally, lookup: pa.Table | None) -> str:
    """Says that an item is in no basket, and which ones are spelt or named most like it."""
    common = whole(_most_frequent(tally, _SUGGEST_AMONG)["item"])
    texts = _as_text(common).to_pylist()
    shown = {text.casefold(): repr(text) for text in texts}
    if (names := names_of(common, lookup)) is not None:
        shown = {
            name.casefold(): f"{text!r} ({name})" for text, name in zip(texts, names.to_pylist(), strict=True)
        } | shown
    wanted = str(item).casefold()
    nearest = difflib.get_close_matches(wanted, shown) + [text for text in shown if wanted in text]
    suggestions = ", ".join(list(dict.fromkeys(shown[text] for text in nearest))[:3])
    return f"{option}: {item!r} is in no basket" + (f"; the nearest are {suggestions}" if nearest else "")


def _most_frequent(tally: Tally, most: int) -> pa.Table:
    contenders = tally.where(tally.item_counts >= np.sort(tally.item_counts)[-most:][:1].sum())
    table = pa.table({"item": contenders.items, "freq": contenders.item_counts})
    return table.sort_by([("freq", "descending"), ("item", "ascending")])[:most]


def _as_text(items: pa.Array) -> pa.Array:
    if pa.types.is_binary(items.type):
        return pa.array([each.hex() for each in items.to_pylist()], pa.string())
    return items.cast(pa.string())
