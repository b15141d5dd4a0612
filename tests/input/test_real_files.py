"""The project's examples and the public data sets, from file to answer."""

import csv
import gzip
import runpy
from pathlib import Path

import pytest

import sparkmine as sm
from sparkmine.reading.api import read_table
from tests.input.reading import read, refusal, scan

EXAMPLES = Path(__file__).parents[2] / "examples"
RETAIL = {"basket_col": "InvoiceNo", "item_col": "StockCode", "quantity_col": "Quantity"}


def test_the_examples_are_what_their_script_makes(tmp_path):
    runpy.run_path(str(EXAMPLES / "make_examples.py"))["main"](tmp_path)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text() for path in EXAMPLES.glob("*.csv")}


def test_the_example_till_is_mined_by_store_with_names_and_a_taxonomy(spark):
    columns = {"basket_col": ["store", "receipt"], "item_col": "sku", "quantity_col": "quantity"}
    baskets = sm.read_baskets(spark, EXAMPLES / "till.csv", **columns, name_col="name")
    taxonomy = read_table(spark, EXAMPLES / "taxonomy.csv", ["item", "parent"])
    result = sm.mine(baskets, group_by="store", taxonomy=taxonomy, min_support=0.04, max_length=2)
    account = result.manifest["input"]
    assert account["rows_read"] == len((EXAMPLES / "till.csv").read_text().splitlines()) - 1
    assert list(account["rows_dropped"]) == ["returned"]
    rules = result.table("rules").to_pylist()
    found = {(rule["store"], *rule["antecedent_names"], *rule["consequent_names"]) for rule in rules}
    assert ("Harbour", "gin", "tonic water") in found
    assert ("Station", "gin", "tonic water") not in found


@pytest.mark.slow
def test_every_basket_a_line_file_reads_with_no_flags(spark, public_data):
    csv_files = [public_data / "groceries.csv", public_data / "Market_Basket_Optimisation.csv"]
    for path in [*csv_files, *public_data.glob("*.dat"), *public_data.glob("*.txt")]:
        lines = [line for line in path.read_text().splitlines() if not line.startswith("@")]
        rows = csv.reader(lines) if path in csv_files else map(str.split, lines)
        assert read(spark, path) == sorted(sorted({item.strip() for item in row}) for row in rows), path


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
def test_a_table_with_no_flags_shows_its_header_and_the_flags(spark, public_data, name, first_column):
    message = refusal(spark, public_data / name)
    assert f"starts with {first_column}, " in message
    assert "--basket-col and --item-col" in message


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
def test_known_answers(spark, public_data, name, reading, mining, answer):
    manifest = sm.mine(sm.read_baskets(spark, public_data / name, **reading), **mining).manifest
    assert (manifest["baskets"], manifest["itemsets"], manifest["rules"]) == answer


@pytest.mark.slow
def test_where_picks_the_lines_that_a_plain_loop_does(spark, public_data):
    path = public_data / "online_retail.csv.gz"
    where = "InvoiceDate >= '2011-03-01' AND Quantity > 9 AND InvoiceNo NOT LIKE 'C%'"
    with gzip.open(path, "rt") as file:
        rows = csv.DictReader(file)
        expected = sum(row["InvoiceDate"] >= "2011-03-01" and int(row["Quantity"]) > 9 for row in rows)
    assert scan(sm.read_baskets(spark, path, **RETAIL, where=where))[1]["rows_read"] == expected


@pytest.mark.slow
def test_the_latin1_sample_with_its_last_row_cut_off(spark, public_data):
    path = public_data / "online_retail_latin1_sample.csv"
    with pytest.raises(sm.InputError, match=r"sample\.csv.*'539650,84347,R'.*--skip-bad-rows"):
        sm.mine(sm.read_baskets(spark, path, **RETAIL))
    by_name = {**RETAIL, "item_col": "Description", "skip_bad_rows": True}
    with pytest.raises(sm.InputError, match=r"sample\.csv.*--encoding"):
        sm.mine(sm.read_baskets(spark, path, **by_name))
    found, account = scan(sm.read_baskets(spark, path, **by_name, encoding="latin-1"))
    assert any("£" in item for basket in found for item in basket)
    assert account["rows_read"] == len(path.read_bytes().splitlines()) - 1
    assert account["rows_dropped"]["bad_row"] == 1


@pytest.mark.slow
def test_the_sample_with_semicolons_and_decimal_commas(spark, public_data):
    path = public_data / "Assignment-1_Data_head.csv"
    with path.open(encoding="utf-8-sig") as file:
        dear = [
            row for row in csv.DictReader(file, delimiter=";") if float(row["Price"].replace(",", ".")) > 3.5
        ]
    found = read(spark, path, basket_col="BillNo", item_col="Itemname", where="Price > 3.5")
    assert sorted(item for basket in found for item in basket) == sorted(
        row["Itemname"].strip() for row in dear
    )
