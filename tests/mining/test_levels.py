"""A taxonomy of one column for each level."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import csv

import sparkmine as sm
from tests import oracle
from tests.harness import Answer, edges, in_pieces, mine, table_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# The same numbers are products, aisles and departments.
TREE = pa.table(
    {"sku": [1, 2, 3, 4, 5], "note": ["x"] * 5, "aisle": [1, 1, 2, 3, 3], "department": [1, 1, 1, 2, 2]}
)
LEVELS = ["sku", "aisle", "department"]
EDGES = [
    edge
    for row in TREE.to_pylist()
    for aisle in [f"aisle={row['aisle']}"]
    for edge in [(str(row["sku"]), aisle), (aisle, f"department={row['department']}")]
]


def at_level(baskets, level):
    """Product 6 is in no aisle."""
    if level == "sku":
        return [set(map(str, basket)) for basket in baskets]
    return [{f"{level}={TREE[level][item - 1]}" for item in basket if item < 6} for basket in baskets]


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.integers(1, 6), min_size=1, max_size=4), min_size=1, max_size=12),
    st.sampled_from([None, 0, 1, 2]),
    st.booleans(),
    st.sampled_from(["all", "closed", "maximal"]),
    st.integers(1, 3),
    st.sampled_from([4, 2**20]),
)
def test_a_level_is_mined_as_if_the_baskets_held_nothing_else(
    baskets, level, by_name, kind, min_count, cells
):
    question = {"min_count": min_count, "itemsets": kind}
    with in_pieces(cells):
        chosen = LEVELS[level] if by_name and level is not None else level
        found = Answer.of(
            sm.mine(table_of(baskets), taxonomy=TREE, taxonomy_cols=LEVELS, level=chosen, **question)
        )
    if level is None:
        expected = oracle.mine(at_level(baskets, "sku"), taxonomy=EDGES, **question)
    else:
        expected = oracle.mine(at_level(baskets, LEVELS[level]), **question)
    assert (found.itemsets, found.rules) == expected


def test_levels_of_a_file_on_each_engine(session, tmp_path):
    baskets = [[1, 3], [2, 3], [1, 2, 4], [5, 6]]
    (tmp_path / "baskets.csv").write_text("\n".join(",".join(map(str, each)) for each in baskets))
    csv.write_csv(TREE, tmp_path / "tree.csv")
    options = {"taxonomy": tmp_path / "tree.csv", "taxonomy_cols": LEVELS, "level": "aisle", "min_count": 1}
    found = Answer.of(
        sm.mine(sm.read_baskets(session, tmp_path / "baskets.csv", layout="baskets"), **options)
    )
    assert (found.itemsets, found.rules) == oracle.mine(at_level(baskets, "aisle"), min_count=1)


def test_a_taxonomy_of_pairs_has_numbered_levels():
    tree = [("a", "X"), ("b", "X"), ("c", "Y"), ("X", "Z")]
    found = [set().union(*mine(["ac", "b"], taxonomy=tree, level=n, min_count=1).itemsets) for n in range(3)]
    assert found == [set("abc"), set("XY"), set("Z")]
    with pytest.raises(sm.OptionError, match="no level 3"):
        sm.mine(table_of(["ac"]), taxonomy=edges(tree), level=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 1}, "need a taxonomy"),
        ({"taxonomy": TREE, "taxonomy_cols": LEVELS, "level": "shelf"}, "a level is one of"),
        ({"taxonomy": TREE, "taxonomy_cols": ["sku", "shelf"]}, "shelf"),
    ],
)
def test_a_level_that_is_not_there_is_refused(options, message):
    with pytest.raises(sm.SparkmineError, match=message):
        sm.mine([[1, 2]], **options)


def test_a_column_of_a_table_stands_for_all_its_items():
    rows = pa.table({"age": ["old", "old", "young"], "town": ["A", "B", "B"], "buys": ["tea", "tea", "pop"]})
    result = sm.mine(
        sm.to_baskets(rows, layout="table"), min_count=1, antecedent=["age", "town"], min_length=3
    )
    assert set(Answer.of(result).rules) == {
        (frozenset([f"age={row['age']}", f"town={row['town']}"]), frozenset([f"buys={row['buys']}"]))
        for row in rows.to_pylist()
    }


def test_a_level_says_which_products_it_leaves_out():
    with pytest.warns(UserWarning, match="the taxonomy lacks 2 items, such as 'c'"):
        result = sm.mine([list("abcd")] * 5, taxonomy={"a": "X", "b": "Y"}, level=1)
    assert result.manifest["items"]["unmapped"] == 2
