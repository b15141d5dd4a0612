"""The project's examples and the public data sets, from file to answer."""

import csv
import gzip
import runpy
from pathlib import Path

import pytest

import sparkmine as sm
from tests.reading.tools import items_of, manifest_of, read, refusal

EXAMPLES = Path(__file__).parents[2] / "examples"
RETAIL = {"basket_col": "InvoiceNo", "item_col": "StockCode", "quantity_col": "Quantity"}


def test_the_examples_are_what_their_script_makes(tmp_path):
    runpy.run_path(str(EXAMPLES / "make_examples.py"))["main"](tmp_path)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text() for path in EXAMPLES.glob("*.csv")}


def test_the_example_till_is_mined_by_store_with_names_and_a_taxonomy(session):
    columns = {"basket_col": ["store", "receipt"], "item_col": "sku", "quantity_col": "quantity"}
    baskets = sm.read_baskets(session, EXAMPLES / "till.csv", **columns, name_col="name")
    taxonomy = EXAMPLES / "taxonomy.csv"
    result = sm.mine(baskets, group_by="store", taxonomy=taxonomy, min_support=0.04, max_length=2)
    account = result.manifest["input"]
    assert account["rows_read"] == len((EXAMPLES / "till.csv").read_text().splitlines()) - 1
    assert list(account["rows_dropped"]) == ["returned"]
    rules = result.table("rules").to_pylist()
    found = {(rule["store"], *rule["antecedent_names"], *rule["consequent_names"]) for rule in rules}
    assert ("Harbour", "gin", "tonic water") in found
    assert ("Station", "gin", "tonic water") not in found


@pytest.mark.slow
def test_every_basket_a_line_file_reads_with_no_flags(session, public_data):
    csv_files = [public_data / "groceries.csv", public_data / "Market_Basket_Optimisation.csv"]
    for path in [*csv_files, *public_data.glob("*.dat"), *public_data.glob("*.txt")]:
        lines = [line for line in path.read_text().splitlines() if not line.startswith("@")]
        rows = csv.reader(lines) if path in csv_files else map(str.split, lines)
        assert read(session, path) == sorted(sorted({item.strip() for item in row}) for row in rows), path


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "first_column"),
    [
        ("mushrooms.csv", "type"),
        ("Groceries_dataset.csv", "Member_number"),
        ("online_retail.csv.gz", "InvoiceNo"),
        ("online_retail_latin1_sample.csv", "InvoiceNo"),
        ("Assignment-1_Data_head.csv", "BillNo"),
    ],
)
def test_a_table_with_no_flags_shows_its_header_and_the_flags(session, public_data, name, first_column):
    message = refusal(session, public_data / name)
    assert f"starts with {first_column}, " in message
    assert "basket_col and item_col" in message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reading", "mining", "answer"),
    [
        ("groceries.csv", {}, {}, (9835, 333, 15)),
        ("sample_fpgrowth.txt", {}, {"min_support": 0.5, "min_confidence": 0.9}, (6, 18, 23)),
        (
            "Groceries_dataset.csv",
            {"basket_col": ["Member_number", "Date"], "item_col": "itemDescription"},
            {"min_support": 0.001},
            (14_963, 750, 0),
        ),
        ("online_retail.csv.gz", RETAIL, {}, (20_728, 1840, 775)),
        ("mushrooms.csv", {"layout": "table"}, {"min_support": 0.2}, (8124, 53_583, 377_677)),
    ],
)
def test_known_answers(session, public_data, name, reading, mining, answer):
    manifest = sm.mine(sm.read_baskets(session, public_data / name, **reading), **mining).manifest
    assert (manifest["baskets"], manifest["itemsets"], manifest["rules"]) == answer


@pytest.mark.slow
def test_where_picks_the_lines_that_a_plain_loop_does(session, public_data):
    path = public_data / "online_retail.csv.gz"
    where = "InvoiceDate >= '2011-03-01' AND Quantity > 9 AND InvoiceNo NOT LIKE 'C%'"
    with gzip.open(path, "rt") as file:
        rows = csv.DictReader(file)
        expected = sum(row["InvoiceDate"] >= "2011-03-01" and int(row["Quantity"]) > 9 for row in rows)
    assert (
        manifest_of(sm.read_baskets(session, path, **RETAIL, where=where))["input"]["rows_read"] == expected
    )


@pytest.mark.slow
def test_the_latin1_sample_with_its_last_row_cut_off(session, public_data):
    path = public_data / "online_retail_latin1_sample.csv"
    with pytest.raises(sm.InputError, match=r"sample\.csv.*'539650,84347,R'.*skip_bad_rows"):
        sm.mine(sm.read_baskets(session, path, **RETAIL))
    by_name = {**RETAIL, "item_col": "Description", "skip_bad_rows": True}
    with pytest.raises(sm.InputError, match=r"sample\.csv.*encoding"):
        sm.mine(sm.read_baskets(session, path, **by_name))
    baskets = sm.read_baskets(session, path, **by_name, encoding="latin-1")
    found, account = items_of(baskets), manifest_of(baskets)["input"]
    assert any("£" in item for basket in found for item in basket)
    assert account["rows_read"] == len(path.read_bytes().splitlines()) - 1
    assert account["rows_dropped"]["bad_row"] == 1


@pytest.mark.slow
def test_the_sample_with_semicolons_and_decimal_commas(session, public_data):
    path = public_data / "Assignment-1_Data_head.csv"
    with path.open(encoding="utf-8-sig") as file:
        dear = [
            row for row in csv.DictReader(file, delimiter=";") if float(row["Price"].replace(",", ".")) > 3.5
        ]
    found = read(session, path, basket_col="BillNo", item_col="Itemname", where="Price > 3.5")
    assert sorted(item for basket in found for item in basket) == sorted(
        row["Itemname"].strip() for row in dear
    )


@pytest.mark.slow
def test_both_engines_give_the_same_rows_and_account_of_a_real_log(spark, public_data):
    options = RETAIL | {"name_col": "Description", "price_col": "UnitPrice", "keep": "UnitPrice"}
    with pytest.warns(UserWarning):
        local, on_spark = (
            sm.mine(sm.read_baskets(each, public_data / "online_retail.csv.gz", **options))
            for each in (None, spark)
        )
    assert local.manifest["baskets"] == 20_728
    assert local.manifest["input"] == on_spark.manifest["input"]
    assert all(local.table(name) == on_spark.table(name) for name in ("itemsets", "rules"))


@pytest.mark.slow
def test_a_few_wholesale_orders_that_make_the_result_are_pointed_out(public_data):
    """The counts are those that pandas and pyfim give."""
    month = "InvoiceDate >= '2011-11-03' AND InvoiceDate < '2011-12-01'"
    baskets = sm.read_baskets(public_data / "online_retail.csv.gz", **RETAIL, where=month)
    with pytest.warns(UserWarning, match="39 of the 2,699 baskets.*max_basket_size=200"):
        assert sm.mine(baskets).manifest["rules"] == 917_879
    assert sm.mine(baskets, max_basket_size=200).manifest["rules"] == 713
