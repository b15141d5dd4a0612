"""What a cell means, however a program or a person has written it."""

import json

import numpy as np
import pandas as pd
import pytest

import sparkmine as sm
from tests.harness import Answer
from tests.reading.test_ordinary_files import workbook
from tests.reading.tools import items_of, manifest_of, read, refusal, rows_of, write

PRICED = {"basket_col": "id", "item_col": "item", "price_col": "price"}
BARCODE = 4006381333931


def amounts_of(path, **options):
    return [row["amounts"][0] for row in rows_of(sm.read_baskets(path, **PRICED, **options))]


@pytest.mark.parametrize(
    ("cell", "amount"),
    [
        ("5,-", 5),
        ("5.-", 5),
        ("€ 1.200,--", 1200),
        ("1'200.\u2013", 1200),
        ("-5,-", -5),
        ("5-", -5),
        ("5,50-", -5.5),
    ],
)
def test_a_dash_for_no_cents_is_no_minus(tmp_path, cell, amount):
    assert amounts_of(write(tmp_path, f"id;item;price\n1;a;{cell}\n")) == [amount]


def test_the_decimal_mark_is_for_a_workbook_s_text_and_leaves_its_numbers_alone(tmp_path):
    path = write(
        tmp_path, workbook(S=[["id", "item", "price"], [1, "a", 1.125], [2, "a", "1.125"]]), "a.xlsx"
    )
    assert amounts_of(path, decimal=",") == [1.125, 1125]


def test_lines_with_no_price_are_sales_of_no_money_unless_there_are_many(session, tmp_path):
    path = write(tmp_path, "id,item,price\n1,a,4\n1,b,\n2,a,2\n2,b,3\n")
    with pytest.warns(UserWarning, match="1 line with no price stayed in the baskets"):
        found = sm.mine(sm.read_baskets(session, path, **PRICED), min_count=2).table("itemsets")
    assert list(zip(found["items"].to_pylist(), found["revenue"].to_pylist(), strict=True)) == [
        (["a"], 6),
        (["a", "b"], 9),
        (["b"], 3),
    ]
    path = write(tmp_path, "id,item,price\n1,a,4\n1,b,\n2,a,2\n2,b,\n")
    assert "2 of 4 lines have no price" in refusal(session, path, **PRICED)


def test_barcodes_that_pandas_has_made_doubles_keep_their_digits():
    cells = pd.DataFrame({"id": [1, 2], "a": [BARCODE, 5], "b": [None, BARCODE]})
    assert items_of(sm.to_baskets(cells, ignore_col="id")) == [[str(BARCODE)], [str(BARCODE), "5"]]
    lookup = pd.DataFrame({"sku": [BARCODE, None], "aisle": ["tea", "jam"]})
    for baskets in ([[str(BARCODE)]], [[BARCODE]], [[float(BARCODE)]]):
        for columns, category in ((None, "tea"), (["sku", "aisle"], "aisle=tea")):
            found = sm.mine(baskets, taxonomy=lookup, taxonomy_cols=columns, level=1)
            assert Answer.of(found).itemsets == {frozenset([category]): 1}
        assert sm.mine(baskets, item_names=lookup).table("itemsets")["names"].to_pylist() == [["tea"]]


def test_a_number_with_and_without_a_last_zero_is_pointed_out(tmp_path):
    (warning,) = manifest_of(sm.read_baskets(write(tmp_path, "1,2.0\ntea,1.0\n1,\n")))["warnings"]
    assert "'1' and '1.0'" in warning


def test_doubles_meet_edges_and_missing_values_by_their_digits():
    table = pd.DataFrame({"x": np.array([0.7, 0.6, -1, np.inf], np.float32)})
    assert items_of(sm.to_baskets(table, bins={"x": [0.7]}, na=[-1.0, "inf"])) == [
        [],
        [],
        ["x<0.7"],
        ["x>=0.7"],
    ]


def test_pandas_periods_and_intervals_are_their_text():
    table = pd.DataFrame(
        {"month": pd.PeriodIndex(["2026-01", None], freq="M"), "age": pd.cut([5, 99], [0, 10])}
    )
    assert items_of(sm.to_baskets(table, layout="table")) == [[], ["age=(0, 10]", "month=2026-01"]]


@pytest.mark.parametrize("kind", [bool, int])
def test_a_one_hot_matrix_is_not_mined_as_lists(kind):
    with pytest.raises(sm.InputError, match="one-hot, so name its columns"):
        sm.mine(np.array([[1, 0, 1], [1, 1, 0]], kind))


def test_an_item_in_quotes_may_hold_the_separator():
    cells = pd.DataFrame({"x": ['milk, "salt, fine"', '12" pizza,"Best" tea']})
    assert items_of(sm.to_baskets(cells, items_col="x")) == [
        ['"Best" tea', '12" pizza'],
        ["milk", "salt, fine"],
    ]


@pytest.mark.parametrize("cell", ['[{"sku": "a", "qty": 1}]', "{'a': 1, 'b': 2}"])
def test_a_cell_of_objects_is_refused(cell):
    with pytest.raises(sm.InputError, match="x holds objects"):
        sm.mine(sm.to_baskets(pd.DataFrame({"x": [cell]}), items_col="x"))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_file_of_one_order_is_no_wrapper_around_its_lines(tmp_path, indent):
    for number, items in enumerate(["ab", "c"]):
        order = {"id": number, "lines": [{"sku": item} for item in items]}
        write(tmp_path, json.dumps(order, indent=indent), f"{number}.json")
    assert "add items_col='lines.sku'" in refusal(None, tmp_path)
    assert read(None, tmp_path, items_col="lines.sku") == [["a", "b"], ["c"]]


def test_a_store_s_folder_is_part_of_the_advised_key(tmp_path):
    for store in "12":
        write(tmp_path, "order,item\n1,a\n1,b\n", f"store={store}/a.csv")
    assert "add basket_col=['store', 'order']" in refusal(None, tmp_path)


def test_a_taxonomy_with_no_header_keeps_its_first_row(tmp_path):
    path, baskets = write(tmp_path, "a,cola,drinks\nb,cola,drinks\nc,chips,snacks\n"), [["a"], ["b"], ["c"]]
    for columns in (None, ["a", "cola", "drinks"]):
        with pytest.raises(sm.InputError, match=r"taxonomy_cols=\[1, 2, 3\]"):
            sm.mine(baskets, taxonomy=path, taxonomy_cols=columns)
    found = sm.mine(baskets, taxonomy=path, taxonomy_cols=[1, 2, 3], level="2", min_count=2)
    assert Answer.of(found).itemsets == {frozenset(["2=cola"]): 2}


@pytest.mark.parametrize(
    ("content", "options", "baskets"),
    [
        ("1,a,x|y\n1,b,x|z\n2,a,x|y\n", {"header": False, "basket_col": "1", "item_col": "2"}, ["a", "a b"]),
        ('id,items\n1,"1 2\n3"\n2,1 2\n', {"items_col": "items"}, ["1 2", "1 2 3"]),
        ('id,items\n1,"a,b,\nc"\n', {"items_col": "items"}, ["a b c"]),
        ("[a],[b]\n[a]\n", {}, ["[a]", "[a] [b]"]),
        ("0,1,2,\n1,2,3,\n0,2,3,\n", {}, ["0 1 2", "0 2 3", "1 2 3"]),
        ("".join(f"{n * n} 90 91\n" for n in range(8)), {}, [f"{n * n} 90 91" for n in range(8)]),
        (
            '{\n"id": 7,\n"data": [{"items": ["a", "b"]}, {"items": ["a"]}]\n}',
            {"format": "json"},
            ["a", "a b"],
        ),
    ],
    ids=range(7),
)
def test_a_file_that_only_resembles_a_doubtful_one_is_read(tmp_path, content, options, baskets):
    assert read(None, write(tmp_path, content), **options) == sorted(sorted(each.split()) for each in baskets)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("order,products\n1,oat milk\n2,tea\n1,tea\n", "add basket_col=['order'], item_col='products'"),
        ("store,a,b\n1,1,0\n1,0,1\n1,1,1\n2,0,1\n", "ignore_col=['store']"),
    ],
)
def test_a_key_is_not_advised_as_part_of_a_basket(tmp_path, content, advice):
    assert advice in refusal(None, write(tmp_path, content))


def test_a_column_of_delimited_text_is_not_taken_for_an_item_a_cell():
    with pytest.raises(sm.InputError, match="add items_col='goods'"):
        sm.to_baskets(pd.DataFrame({"id": [1, 2], "goods": ["a,b", "b,c"]}), layout="baskets")


def test_a_lookup_s_headings_may_be_numbers(tmp_path):
    path = write(tmp_path, "0,1,2\n7,milk,Milch\n")
    found = sm.mine([["milk"]], item_names=path, item_names_cols=["1", "2"]).table("itemsets")
    assert found["names"].to_pylist() == [["Milch"]]


def test_a_stray_cell_that_keeps_a_table_from_being_one_hot_is_named(tmp_path):
    path = write(tmp_path, "a,b\n1,0\n1,#DIV/0!\n1,1\n")
    (warning,) = manifest_of(sm.read_baskets(path, layout="table"))["warnings"]
    assert "one-hot but for cells such as '#DIV/0!' in b" in warning
    assert manifest_of(sm.read_baskets(path, one_hot=False))["warnings"] == []
