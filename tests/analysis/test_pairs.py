"""Companions and substitutes, against every pair counted by hand."""

import random
from fractions import Fraction
from itertools import combinations
from math import comb

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparkmine as sm
from tests import oracle
from tests.harness import edges, in_pieces, table_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

layouts = st.tuples(st.sampled_from([4, 30, 2**20]), st.integers(1, 3))
sales = st.lists(st.tuples(st.integers(1, 2), st.lists(st.integers(0, 9), max_size=5)), max_size=25)


def shop(rows):
    return table_of(pa.array([items for _, items in rows], pa.list_(pa.int64())), [s for s, _ in rows])


def by_store(rows, grouped):
    stores = {}
    for store, items in rows:
        stores.setdefault((store,) * grouped, []).append(set(items))
    return sorted(stores.items())


def tuples(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def companions(baskets, k, by, min_count, fallback):
    sold = {item: oracle.count(baskets, {item}) for item in set().union(*baskets)}
    for item in sorted(sold):
        met = {other: oracle.count(baskets, {item, other}) for other in sold if other != item}
        merit = {other: Fraction(n, sold[other] if by == "lift" else 1) for other, n in met.items()}
        together = sorted((-merit[other], -n, other) for other, n in met.items() if n >= min_count)
        sellers = sorted((-sold[other], other) for other, n in met.items() if n < min_count and fallback)
        for rank, (*_, other) in enumerate([*together, *sellers][:k], 1):
            confidence = met[other] / sold[item]
            lift = pytest.approx(confidence * len(baskets) / sold[other])
            source = "together" if met[other] >= min_count else "best seller"
            yield item, rank, other, met[other], confidence, lift, sold[other], source


@settings(max_examples=60)
@given(
    sales,
    layouts,
    st.tuples(st.integers(1, 11), st.sampled_from(["confidence", "lift"]), st.integers(1, 3), st.booleans()),
    st.booleans(),
    st.sets(st.integers(0, 9), max_size=2),
    st.none() | st.integers(2, 4),
)
def test_companions_are_the_best_of_all_pairs(rows, layout, question, grouped, exclude, most):
    with in_pieces(*layout):
        found = sm.companions(
            shop(rows), *question, group_by=["store"] * grouped, exclude=exclude, max_basket_size=most
        )
    kept = [(store, set(items) - exclude) for store, items in rows if len(set(items)) <= (most or 9)]
    expected = [key + row for key, own in by_store(kept, grouped) for row in companions(own, *question)]
    assert tuples(found) == expected


def substitutes(stores, taxonomy, alpha):
    tested = []
    for key, baskets in stores:
        n = len(baskets)
        for a, b in combinations(sorted(set().union(*baskets)), 2):
            if not taxonomy or oracle.ancestors(a, taxonomy) & oracle.ancestors(b, taxonomy):
                x, y, both = (oracle.count(baskets, each) for each in ({a}, {b}, {a, b}))
                tail = sum(comb(x, k) * comb(n - x, y - k) for k in range(both + 1)) / comb(n, y)
                tested.append(((*key, a, b), both, x * y / n, tail))
    return {
        pair: pytest.approx((both, expected, both / expected, tail * len(tested)))
        for pair, both, expected, tail in tested
        if tail * len(tested) <= alpha and both < expected
    }


def rivals(seed):
    """Most shoppers take one of 0, 1 and 2, and one of 3 and 4."""
    draw = random.Random(seed)
    return [
        (
            draw.randint(1, 2),
            [draw.randint(0, 2), draw.randint(3, 4), *draw.sample(range(9), draw.randint(0, 2))],
        )
        for _ in range(160)
    ]


@settings(max_examples=25)
@given(
    st.integers(0, 99),
    st.tuples(st.sampled_from([100, 2**20]), st.integers(1, 3)),
    st.booleans(),
    st.sampled_from([0.001, 0.05, 0.9]),
    st.sets(st.tuples(st.integers(0, 6), st.integers(20, 21)), max_size=12),
)
def test_substitutes_are_the_pairs_that_fishers_test_finds(seed, layout, grouped, alpha, taxonomy):
    rows = rivals(seed)
    with in_pieces(*layout):
        found = sm.substitutes(shop(rows), edges(sorted(taxonomy)), alpha=alpha, group_by=["store"] * grouped)
    expected = substitutes(by_store(rows, grouped), taxonomy, alpha)
    assert len(found) == len(expected)
    assert {row[:-4]: row[-4:] for row in tuples(found)} == expected


def test_a_higher_level_finds_rivals_in_other_aisles():
    baskets = table_of(["a"] * 30 + ["b"] * 30 + ["c"] * 30 + ["d"] * 30)
    tree = pa.table({"sku": list("abcd"), "aisle": [1, 1, 2, 3], "department": [1, 1, 1, 2]})

    def pairs(within):
        names = {"a": "Tea", "b": "Coffee", "c": "Cocoa"}
        found = sm.substitutes(baskets, tree, within, taxonomy_cols=tree.column_names, item_names=names)
        return tuples(found.select(["item_name", "other_name", "freq"]))

    assert pairs(None) == pairs("aisle") == [("Tea", "Coffee", 0)]
    assert pairs("department") == [("Tea", "Coffee", 0), ("Tea", "Cocoa", 0), ("Coffee", "Cocoa", 0)]


def test_each_engine_publishes_the_same_pairs(session, tmp_path):
    rows = rivals(1)
    lines = [f"{store},{at},p{item},Name {item}" for at, (store, own) in enumerate(rows) for item in own]
    (path := tmp_path / "till.csv").write_text("\n".join(["store,receipt,sku,name", *lines]))
    baskets = sm.read_baskets(session, path, basket_col="receipt", item_col="sku", name_col="name")
    stores = by_store([(str(store), [f"p{item}" for item in own]) for store, own in rows], True)

    def published(find, name):
        find(baskets, group_by="store", output=tmp_path / name)
        table = sm.load(tmp_path / name).table(name)
        assert [f"Name {item[1:]}" for item in table["item"].to_pylist()] == table["item_name"].to_pylist()
        return tuples(table.select([each for each in table.column_names if not each.endswith("_name")]))

    assert published(sm.companions, "companions") == [
        key + row for key, own in stores for row in companions(own, 5, "confidence", 1, True)
    ]
    found = {row[:-4]: row[-4:] for row in published(sm.substitutes, "substitutes")}
    assert found and found == substitutes(stores, (), 0.05)


@pytest.mark.parametrize(
    ("find", "wrong", "message"),
    [
        (sm.companions, {"k": 0}, "k must be"),
        (sm.companions, {"by": "revenue"}, "by must be"),
        (sm.companions, {"min_support": 0.5}, "min_support does not apply"),
        (sm.companions, {"max_results": 2}, "lower k"),
        (sm.substitutes, {"within": "aisle"}, "there is none"),
        (sm.substitutes, {"alpha": 1}, "alpha must be"),
    ],
)
def test_a_senseless_question_is_refused(find, wrong, message):
    with pytest.raises(sm.SparkmineError, match=message):
        find(table_of(["abc"]), **wrong)
