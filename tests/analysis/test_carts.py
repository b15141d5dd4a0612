import datetime as dt

import polars as pl
import pyarrow as pa
import pytest

import sparkmine as sm
from tests.harness import table_of
from tests.made_up import result_of, rule


def test_mined_rules_recommend_each_item_once(spark):
    baskets = spark.createDataFrame(
        [(list(b),) for b in ["abc", "abc", "ab", "ac", "a", "b"]], "cart array<string>"
    )
    result = sm.mine(baskets, items_col="cart", min_count=2, min_confidence=0.7)
    carts = spark.createDataFrame([(["b", "c"],), (["a", "b", "c"],), (None,)], baskets.schema)
    found = [[tuple(offer) for offer in row.recommendations] for row in result.recommend(carts).collect()]
    assert found == [[("a", 1.0, 1.2, ["c"])], [], []]


@pytest.mark.parametrize("as_frame", [pa.table, pa.Table.to_pandas, pl.from_arrow])
def test_carts_come_back_in_their_own_kind_with_best_sellers(as_frame):
    result = sm.mine(table_of(["ab", "ab", "c", "c", "c"]), item_names={"c": "Cake"})
    carts = as_frame(table_of(["a", "", "abc"], [1, 2, 3]))
    extended = result.recommend(carts, k=2, fallback=True)
    assert type(extended) is type(carts)
    found = pa.table(extended)["recommendations"].to_pylist()
    assert [[(offer["item"], offer["source"]) for offer in row] for row in found] == [
        [("b", "together"), ("c", "best seller")],
        [("c", "best seller"), ("a", "best seller")],
        [],
    ]
    assert found[1][0]["name"] == "Cake"


def test_a_cart_uses_its_own_group_and_keeps_its_other_columns(spark):
    monday, tuesday = dt.date(2024, 1, 1), dt.date(2024, 1, 2)
    rules = [rule([10], [2, 3], day=monday), rule([1], [4], 0.9, day=monday), rule([], [5], day=None)]
    groups = {"day": pa.date32()}
    result = result_of(rules, pa.int64(), groups, {2: "Crisps", 10: "Soft drinks"}, [(1, 10)], spark)
    noon = dt.datetime(2024, 1, 1, 12)
    rows = [(day, [1, None, 1], noon, {"a.b": 1}) for day in (monday, tuesday, None)]
    carts = spark.createDataFrame(rows, "day date, items array<int>, at timestamp, `x.y` map<string, int>")
    carts = carts.withMetadata("at", {"note": "kept"})
    extended = result.recommend(carts, k=2, output_col="offers")
    assert extended.schema[:-1] == carts.schema
    found = extended.collect()
    assert [tuple(row)[:-1] for row in found] == rows
    assert [[offer.item for offer in row.offers] for row in found] == [[4, 2], [], [5]]
    assert (found[0].offers[1].name, found[0].offers[1].antecedent_names) == ("Crisps", ["Soft drinks"])


def test_timestamps_are_items_like_any_other(spark):
    early, late = dt.datetime(2024, 1, 1, 9), dt.datetime(2024, 1, 1, 17)
    baskets = spark.createDataFrame([([early, late],), ([early],)], "items array<timestamp>")
    found = sm.mine(baskets, min_count=1).recommend(baskets, min_lift=0).collect()
    assert [[offer.item for offer in row.recommendations] for row in found] == [[], [late]]


def test_no_rules_give_empty_lists(spark):
    carts = spark.createDataFrame([(["a"],)], "items array<string>")
    assert result_of([], names={}, spark=spark).recommend(carts).first().recommendations == []


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("items array<string>", "no column 'store'"),
        ("store int, items array<string>", "store is int32, but the rules have string"),
        ("store string, items array<int>", "the items are int32, but the rules have string"),
        ("store string, items array<string>, Recommendations int", "already have a column"),
    ],
)
def test_carts_that_could_never_match_are_refused(spark, schema, message):
    result = result_of([rule("a", "b", store="x")], groups={"store": pa.string()}, spark=spark)
    with pytest.raises(sm.InputError, match=message):
        result.recommend(spark.createDataFrame([], schema))


def test_carts_on_spark_find_a_group_that_is_a_time(spark):
    rows = [(dt.datetime(2026, 1, 1), list(items)) for items in ("ab", "ab", "a", "c")]
    carts = spark.createDataFrame(rows, "hour timestamp, items array<string>")
    found = sm.mine(carts, group_by="hour", min_count=2).recommend(carts).collect()
    assert sorted([each.item for each in row[-1]] for row in found) == [[], [], [], ["b"]]
