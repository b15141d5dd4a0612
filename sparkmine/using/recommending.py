"""Recommendations for a DataFrame of carts: one pass, with no shuffle and no join."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type

from sparkmine.errors import InputError
from sparkmine.mining.baskets import ORIGIN, key_of
from sparkmine.spark.cluster import on_executors
from sparkmine.spark.columns import field_of, find_column
from sparkmine.using.mined import Mined
from sparkmine.using.recommender import Recommender, checked_k
from sparkmine.using.rule_set import RuleSet

Compute = Callable[[Recommender, pa.RecordBatch], pa.Array]


def recommend(
    result: Mined, carts: DataFrame, k: int | None, items_col: str | None, output_col: str
) -> DataFrame:
    rules = RuleSet.of(result)
    items_col = items_column(result, carts, items_col)
    item = from_arrow_type(rules.item_type, True)
    offer = T.StructType().add("item", item).add("confidence", "double").add("lift", "double")
    offer.add("antecedent", T.ArrayType(item))
    if rules.has_names:
        offer.add("name", "string").add("antecedent_names", T.ArrayType(T.StringType()))
    compute = partial(Recommender.recommend_batch, items_col=items_col, k=checked_k(k))
    return with_matches(carts, items_col, rules, compute, T.StructField(output_col, T.ArrayType(offer)))


def with_matches(
    carts: DataFrame, items_col: str, rules: RuleSet, compute: Compute, column: T.StructField
) -> DataFrame:
    """`carts` and one more column, which `compute` fills a batch at a time."""
    check_baskets(rules, carts, items_col)
    if column.name.lower() in map(str.lower, carts.columns):
        raise InputError(
            f"the carts already have a column {column.name}: drop it, or name another output column"
        )
    # mapInArrow fails on a name that has a dot or is repeated, so the columns go by number.
    names, numbers = carts.columns, [f"_{at}" for at in range(len(carts.columns))]
    numbered, recommender = carts.toDF(*numbers), Recommender(rules)
    used = {name: find_column(name, names, ORIGIN) for name in (items_col, *rules.group_by)}

    def extend(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            added = compute(recommender, pa.record_batch([batch[at] for at in used.values()], list(used)))
            yield pa.RecordBatch.from_arrays([*batch.columns, added], [*numbers, "added"])

    schema = T.StructType([*numbered.schema, T.StructField("added", column.dataType)])
    return on_executors(numbered, extend, schema).toDF(*names, column.name)


def items_column(result: Mined, baskets: DataFrame, given: str | None) -> str:
    """The column that was named, or else the one that was mined, or else `items`."""
    mined = result.manifest["options"].get("items_col")
    return given or (mined if mined in baskets.columns else "items")


def check_baskets(rules: RuleSet, baskets: DataFrame, items_col: str) -> None:
    """Refuse items or groups of another type than the rules have: they would silently match nothing."""
    wanted = {name: from_arrow_type(rules.table[name].type, True) for name in rules.group_by}
    wanted[items_col] = T.ArrayType(from_arrow_type(rules.item_type, True))
    for name, kind in wanted.items():
        found = (field_of(baskets, name, ORIGIN) if name == items_col else key_of(baskets, name)).dataType
        numbers = name == items_col and rules.spells_numbers and _comparable(found, T.ArrayType(T.LongType()))
        if not (numbers or _comparable(found, kind)):
            raise InputError(
                f"{name} is {found.simpleString()}, but the rules have {kind.simpleString()}: cast it"
            )


def _comparable(found: T.DataType, wanted: T.DataType) -> bool:
    if isinstance(found, T.ArrayType) and isinstance(wanted, T.ArrayType):
        return _comparable(found.elementType, wanted.elementType)
    families = (T.IntegralType, T.StringType)
    alike = any(isinstance(found, family) and isinstance(wanted, family) for family in families)
    return alike or found == wanted or found == T.NullType()
