"""Items change type in one place, and never so that two values merge or one splits."""

import json
import math

import pyarrow as pa
import pytest

import sparkmine as sm
from tests.harness import edges, itemsets_of


@pytest.fixture
def mine(session):
    def run(baskets, **options):
        table = pa.table({"items": baskets})
        if session:
            kind = {"double": "double", "int64": "bigint"}[str(table["items"].type.value_type)]
            table = session.createDataFrame([(each,) for each in baskets], f"items array<{kind}>")
        result = sm.mine(table, rules="none", **options)
        return itemsets_of(result.table("itemsets").to_pylist()), result.manifest

    return run


@pytest.mark.parametrize("one", [1.0, "1", "1.0"])
def test_a_taxonomy_meets_items_that_are_doubles(mine, one):
    two = 2.0 if isinstance(one, float) else "2"
    found, _ = mine([[1.0], [2.0]], taxonomy=edges([(one, "cola"), (two, "cola")]), min_count=2)
    assert found == {frozenset(["cola"]): 2}


def test_an_excluded_double_stays_out_beside_a_taxonomy(mine):
    found, _ = mine([[1.0, 3.0]], taxonomy=edges([(1.0, "cola")]), exclude=[3.0], min_count=1)
    assert set().union(*found) == {"1.0", "cola"}


def test_categories_that_look_like_numbers_stay_apart(mine):
    found, _ = mine([[1], [2], [3], [10]], taxonomy=edges([(1, "07"), (2, "007"), (3, "010")]), min_count=1)
    assert found == {frozenset([item]): 1 for item in ["1", "2", "3", "10", "07", "007", "010"]}


def test_two_spellings_of_one_item_in_a_taxonomy_are_refused(mine):
    with pytest.raises(sm.InputError, match="'7' and '07' would be one item"):
        mine([[7]], taxonomy=edges([("7", "tea"), ("07", "coffee")]), min_count=1)


def test_nan_is_missing_and_the_zeros_are_equal(mine):
    found, manifest = mine([[0.0, math.nan], [-0.0, -math.nan], [1.0]], containing=[-0.0], min_count=1)
    assert found == {frozenset([0.0]): 2}
    assert manifest["input"]["null_items"] == 2
    assert json.loads(json.dumps(manifest, allow_nan=False))["baskets"] == 3


def test_a_collation_that_ignores_case_is_followed_or_refused(spark):
    if spark.version < "4":
        pytest.skip("collations came with Spark 4")
    baskets = spark.sql("SELECT array(collate(col1, 'UTF8_LCASE')) AS items FROM VALUES ('Milk'), ('milk')")
    with pytest.raises(sm.InputError, match=r"(?i)collation"):
        sm.mine(baskets, min_count=2)


def test_bytes_that_are_not_text_in_a_string_item_are_one_line():
    items = pa.array([b"caf\xe9"], pa.binary()).view(pa.string())
    with pytest.raises(sm.InputError, match="UTF-8") as error:
        sm.mine(pa.table({"items": pa.ListArray.from_arrays([0, 1], items)}), min_count=1)
    assert "\n" not in str(error.value)
