"""Recount rules on other baskets."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkmine.kernels.codes import encode, vocabulary_of
from sparkmine.kernels.sets import Sets
from sparkmine.mining.baskets import Baskets
from sparkmine.mining.counting import count_itemsets, group_numbers
from sparkmine.passes.dataset import Dataset
from sparkmine.reading.source import with_columns
from sparkmine.rules.columns import SIDES
from sparkmine.rules.measures import Counts, measure_columns
from sparkmine.spark.failures import plain_errors
from sparkmine.spark.frames import to_frame
from sparkmine.using.mined import Mined
from sparkmine.using.recommending import check_baskets, items_column
from sparkmine.using.rule_set import RuleSet


@plain_errors()
def evaluate(result: Mined, frame: DataFrame, items_col: str | None) -> DataFrame:
    """The result's rules, row for row, with the counts and measures that they have in these baskets."""
    rules, items_col = RuleSet.of(result), items_column(result, frame, items_col)
    frame = with_columns(frame, rules.group_by)
    check_baskets(rules, frame, items_col)
    with Baskets.of(frame, items_col, rules.group_by).under(rules.taxonomy, rules.exclude).encoded() as data:
        (counts,) = recount(rules, data)
    fresh = counts._asdict() | measure_columns(counts, result.manifest["options"].get("measures") or ())
    fresh.pop("baskets")
    columns = {name: fresh.get(name, rules.table[name]) for name in rules.table.column_names}
    return to_frame(frame.sparkSession, pa.table(columns))


def recount(rules: RuleSet, *datasets: Dataset) -> list[Counts]:
    """Each rule's four counts in each dataset."""
    items = vocabulary_of(*(rules.table[side] for side in SIDES))
    left, right = (encode(rules.table[side], items) for side in SIDES)
    itemsets, found = Sets.concat([left.union(right), left, right]), []
    for data in datasets:
        groups = group_numbers(data, rules.table.select(rules.group_by))
        counts = count_itemsets(data, itemsets, items, np.tile(groups, 3))
        found.append(Counts(np.append(data.sizes, 0)[groups], *np.split(counts, 3)))
    return found
