"""Money on itemsets and rules, against sums of decimals."""

import random
from collections import Counter, defaultdict
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import csv

import sparkmine as sm
from tests import oracle
from tests.harness import Answer, edges, in_pieces

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LINES = {"basket_col": ["store", "receipt"], "item_col": "sku", "quantity_col": "quantity"}
TAXONOMY = [("a", "X"), ("b", "X"), ("b", "Y"), ("c", "Y"), ("X", "Z"), ("Y", "Z")]


def till(lines):
    """Lines are (store, receipt, sku, quantity, price in cents)."""
    rows = [(*line, line[4] / 100, line[3] * line[4] / 100) for line in lines]
    names = ["store", "receipt", "sku", "quantity", "cents", "price", "total"]
    return pa.table(list(map(list, zip(*rows, strict=True))), names=names)


def random_lines(seed, n):
    draw = random.Random(seed)
    return [
        (
            draw.randint(1, 2),
            draw.randrange(n // 8),
            draw.choice("aabbcde"),
            draw.choice([1, 2, 3, -1]),
            draw.randrange(999),
        )
        for _ in range(n)
    ]


def receipts(lines, taxonomy):
    """For each, its store and the amount of each item that was kept, and of each category."""
    quantities, amounts, found = Counter(), Counter(), defaultdict(Counter)
    for store, receipt, sku, quantity, cents in lines:
        quantities[store, receipt, sku] += quantity
        amounts[store, receipt, sku] += quantity * Decimal(cents) / 100
    for store, receipt, sku in +quantities:
        for item in {sku} | oracle.ancestors(sku, taxonomy):
            found[store, receipt][item] += amounts[store, receipt, sku]
    return [(store, own) for (store, _), own in found.items()]


def check(rows, lines, taxonomy=()):
    baskets = receipts(lines, taxonomy)
    for row in rows:
        items = row.get("items") or row["antecedent"] + row["consequent"]
        holders = [
            own for store, own in baskets if own.keys() >= set(items) and row.get("store", store) == store
        ]
        assert row["freq"] == len(holders)
        assert row["revenue"] == float(sum(own[item] for own in holders for item in items))
        if "consequent" in row:
            assert row["consequent_revenue"] == float(
                sum(own[x] for own in holders for x in row["consequent"])
            )


line = st.tuples(
    st.integers(1, 2), st.integers(1, 4), st.sampled_from("abcde"), st.integers(-1, 3), st.integers(0, 10**7)
)
questions = st.sampled_from(
    [{}, {"itemsets": "closed"}, {"itemsets": "maximal"}, {"rules": "minmax"}, {"max_consequent": None}]
)


@settings(max_examples=50)
@given(
    st.lists(line, min_size=8, max_size=50),
    st.tuples(st.sampled_from([8, 40, 2**20]), st.integers(1, 3)),
    st.sampled_from([{"price_col": "price"}, {"amount_col": "total"}]),
    questions,
    st.integers(1, 2),
    st.booleans(),
    st.sampled_from([(), TAXONOMY]),
)
def test_revenue_is_the_sum_over_the_baskets(lines, layout, money, question, min_count, grouped, taxonomy):
    with in_pieces(*layout):
        baskets = sm.to_baskets(till(lines), **LINES, **money)
        result = sm.mine(
            baskets, min_count=min_count, group_by=["store"] * grouped, taxonomy=edges(taxonomy), **question
        )
    check(result.table("itemsets").to_pylist() + result.table("rules").to_pylist(), lines, taxonomy)


def test_many_baskets_add_up_on_each_engine(session, tmp_path):
    lines = random_lines(1, 40_000)
    csv.write_csv(till(lines), tmp_path / "till.csv")
    result = sm.mine(sm.read_baskets(session, tmp_path / "till.csv", **LINES, price_col="price"), min_count=1)
    assert len(Answer.of(result).itemsets) == 31 and len(result.table("rules"))
    check(result.table("itemsets").to_pylist() + result.table("rules").to_pylist(), lines)


def test_each_line_is_rounded_to_four_decimals():
    lines = pa.table({"receipt": [1, 1, 1], "sku": ["a"] * 3, "total": [0.00004, 0.00004, 0.10006]})
    result = sm.mine(sm.to_baskets(lines, basket_col="receipt", item_col="sku", amount_col="total"))
    assert result.itemsets["revenue"].to_pylist() == [0.1001]


def test_rules_take_the_revenue_of_the_baskets_they_are_evaluated_on():
    earlier, later = random_lines(1, 200), random_lines(2, 200)
    result = sm.mine(sm.to_baskets(till(earlier), **LINES, price_col="price"), min_count=2, group_by="store")
    rows = result.evaluate(sm.to_baskets(till(later), **LINES, price_col="price")).to_pylist()
    assert len(rows) > 10
    check(rows, later)
    assert set(result.evaluate(sm.to_baskets(till(later), **LINES))["revenue"].to_pylist()) == {None}


def test_a_run_without_prices_has_no_revenue_and_no_pass_for_it():
    result = sm.mine(sm.to_baskets(till(random_lines(1, 200)), **LINES))
    assert "revenue" not in [*result.rules.column_names, *result.manifest["seconds"]]
