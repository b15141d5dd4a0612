"""Recount rules on other baskets."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkmine.frames import to_frame
from sparkmine.mining.counting import count_itemsets
from sparkmine.rules.coding import decode, encode, vocabulary_of
from sparkmine.rules.measures import Counts, measure_columns
from sparkmine.using.recommending import check_baskets, items_column
from sparkmine.using.rule_set import SIDES, Mined, RuleSet

_CHUNK_ROWS = 2**17  # an Arrow array holds 2 GB of text


def evaluate(result: Mined, baskets: DataFrame, items_col: str | None) -> DataFrame:
    """The result's rules, row for row, with the counts and measures that they have in `baskets`."""
    rules = RuleSet.of(result)
    counts = recount(rules, baskets, items_column(result, baskets, items_col))
    fresh = counts._asdict() | measure_columns(counts, result.manifest["options"].get("measures") or ())
    fresh.pop("baskets")
    columns = {name: fresh.get(name, rules.table[name]) for name in rules.table.column_names}
    return to_frame(baskets.sparkSession, pa.table(columns))


def recount(rules: RuleSet, baskets: DataFrame, items_col: str, scratch_dir: str | None = None) -> Counts:
    """Each rule's four counts, in one scan of `baskets`."""
    check_baskets(rules, baskets, items_col)
    keys = {name: rules.table[name] for name in rules.group_by}
    lists = (_unions(rules.table), *(rules.table[side] for side in SIDES))
    counts, sizes = count_itemsets(
        baskets,
        pa.concat_tables(pa.table(keys | {"items": each.cast(lists[0].type)}) for each in lists),
        items_col=items_col,
        group_by=rules.group_by,
        taxonomy=rules.taxonomy,
        exclude=rules.exclude,
        scratch_dir=scratch_dir,
    )
    return Counts(sizes[: len(rules.table)], *np.split(counts, len(lists)))


def _unions(table: pa.Table) -> pa.ChunkedArray:
    items = vocabulary_of(*(table[side] for side in SIDES))
    left, right = (encode(table[side], items) for side in SIDES)
    both = left.union(right)
    chunks = [
        decode(both.slice(start, start + _CHUNK_ROWS), items) for start in range(0, both.rows, _CHUNK_ROWS)
    ]
    return pa.chunked_array(chunks, pa.list_(items.type))
