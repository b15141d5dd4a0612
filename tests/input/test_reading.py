"""Formats and layouts, on Spark."""

import gzip
import random
from collections import Counter, defaultdict
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sparkmine as sm
from sparkmine.reading import paths
from sparkmine.reading.api import read_table
from sparkmine.reading.fields import RUN_LENGTH
from sparkmine.reading.source import Source
from tests.input.reading import TILL, read, refusal, scan, write

RECEIPTS = """Till export
store;RECEIPT ;item;qty;name
north;1;milk;1;Milk
north;1;milk;-1;damaged
north;1;bread;1,5;Bread
south;1;milk;2;Milk
south;2;tea;-1;Tea

south;;eggs;1;
south;;jam;1;
south;3;;1;
south;3;007;some;
"""


@contextmanager
def splits_of(spark, size):
    spark.conf.set("spark.sql.files.maxPartitionBytes", size)
    try:
        yield
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_every_line_of_a_till_export_is_accounted_for(spark, tmp_path):
    path = write(tmp_path, RECEIPTS, "my files (2) [é]/till.CSV")
    options = {**TILL, "basket_col": ["store", "receipt"], "name_col": "name"}
    baskets = sm.read_baskets(spark, path, **options, skip_bad_rows=True)
    assert sorted(map(tuple, baskets.collect())) == [("north", "1", ["bread"]), ("south", "1", ["milk"])]
    account = scan(baskets)[1]
    assert (account["paths"], account["rows_read"], account["rows_used"]) == ([str(path)], 10, 2)
    dropped = {"blank_line": 1, "bad_row": 1, "no_basket_key": 2, "no_item": 1, "returned": 3}
    assert account["rows_dropped"] == dropped
    assert dict(Source.of(baskets).names.collect()) == {"milk": "Milk", "bread": "Bread", "tea": "Tea"}
    assert Source.of(baskets.limit(1)).counters == ()
    with pytest.raises(Exception, match=r"till.CSV, line 12: qty 'some' is not a number.*--skip-bad-rows"):
        sm.read_baskets(spark, path, **options).count()


@pytest.mark.parametrize("source", ["DataFrame", "file sorted by receipt"])
def test_quantities_are_netted_as_a_plain_loop_does(spark, tmp_path, capsys, source):
    rng = random.Random(1)
    choices = [["a", "b", None], [*range(30), None], [*range(5), None], [1, 2, 3, -1, -3, 0]]
    lines = [tuple(map(rng.choice, choices)) for _ in range(600)]
    tenths = defaultdict(list)
    for store, receipt, item, quantity in lines:
        if receipt is not None and item is not None:
            tenths[store, receipt, item].append(quantity)
    bought = {key: len(quantities) for key, quantities in tenths.items() if sum(quantities) > 0}
    expected = defaultdict(set)
    for store, receipt, item in bought:
        expected[store, receipt].add(item)

    rows = [(*line[:3], line[3] / 10) for line in lines]
    if source == "DataFrame":
        frame = spark.createDataFrame(rows, "`the.store` string, receipt int, item smallint, qty double")
        baskets = sm.to_baskets(frame, **TILL, keep="the.store")
        assert baskets.schema["items"].dataType.simpleString() == "array<smallint>"
    else:
        text = sorted(",".join(map(str, row)).replace("None", "") for row in rows)
        path = write(tmp_path, "\n".join(["the.store,receipt,item,qty", *text[::2], *text[1::2]]))
        baskets = sm.read_baskets(spark, path, **TILL, keep="the.store")
        baskets.explain()
        assert RUN_LENGTH in capsys.readouterr().out
    found = {
        (row["the.store"], int(row["receipt"])): list(map(int, row["items"])) for row in baskets.collect()
    }
    assert found == {key: sorted(items) for key, items in expected.items()}
    account = scan(baskets)[1]
    assert (account["rows_read"], account["rows_used"]) == (600, sum(bought.values()))
    result = sm.mine(baskets, max_length=1, min_count=1)  # which nets in its own task
    counts = {int(row["items"][0]): row["freq"] for row in result.table("itemsets").to_pylist()}
    assert counts == Counter(item for *_, item in bought)
    assert result.manifest["input"]["rows_dropped"] == account["rows_dropped"]


def test_where_and_names_count_every_line_of_a_packed_receipt(spark, tmp_path, capsys):
    lines = [f"{n // 4},{'ab'[n % 2]},1,{n // 4 % 3 or ''},{'old' if n < 20 else 'new'}" for n in range(36)]
    path = write(tmp_path, "\n".join(["receipt,item,qty,week,name", *lines]))
    baskets = sm.read_baskets(spark, path, **TILL, name_col="name", where="week > 1 OR receipt = 7")
    baskets.explain()
    assert RUN_LENGTH in capsys.readouterr().out
    assert sorted(row["receipt"] for row in baskets.collect()) == ["2", "5", "7", "8"]
    assert scan(baskets)[1]["rows_read"] == 16
    assert dict(Source.of(baskets).names.collect()) == {"a": "new", "b": "new"}


def test_files_are_matched_by_column_name_whatever_their_dialect(spark, tmp_path):
    write(tmp_path, "\ufeffreceipt,item,qty\r\n1,milk,1\r\n2,tea,1\r\n", "a.csv")
    write(tmp_path, gzip.compress(b"qty\tItem\treceipt\n1\teggs\t1\n"), "deep/b 1.tsv.gz")
    write(tmp_path, "", "empty.csv")
    assert read(spark, tmp_path, **TILL) == [["eggs", "milk"], ["tea"]]
    write(tmp_path, "receipt,sku,qty\n1,2,3\n", "c.csv")
    assert "c.csv has no column 'item'; its columns are receipt, sku, qty" in refusal(spark, tmp_path, **TILL)


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_other_encodings_work_with_the_option(spark, tmp_path, encoding):
    path = write(tmp_path, "café,€5\r\ncafé\r\n".encode(encoding))
    assert read(spark, path, encoding=encoding) == [["café"], ["café", "€5"]]
    with pytest.raises(Exception, match=r"input.csv.* is not UTF-8 text.*--encoding"):
        read(spark, path)


def test_a_big_file_is_split_unless_it_has_quoted_line_breaks(spark, tmp_path):
    plain = write(tmp_path, "item,n\n" + "".join(f"i{n % 7},{n}\n" for n in range(12_000)), "plain.csv")
    broken = write(tmp_path, "".join(f'"a\n\n\n\n{n}",b\n' for n in range(8000)), "broken.csv")
    with splits_of(spark, 40_001):
        rows = sm.read_baskets(spark, plain, layout="table")
        tasks = rows.selectExpr("spark_partition_id() AS task")
        assert tasks.selectExpr("count(*)", "count(DISTINCT task)").first() == (12_000, 3)
        assert read(spark, broken) == sorted([f"a\n\n\n\n{n}", "b"] for n in range(8000))


def test_a_remote_file_shows_its_head_through_spark(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "local_path", lambda uri: None)
    assert read(spark, write(tmp_path, "Sales\nitem;receipt;qty\né;1;1\n", "a [1].csv"), **TILL) == [["é"]]


def test_where_compares_text_as_numbers_and_dates_and_prunes_folders(spark, tmp_path):
    header = "receipt,item,qty,day\n"
    write(tmp_path, header + "1,a,9,02/03/2024\n1,b,10,02/03/2024\n2,c,10,14/02/2024\n", "week=10/a.csv")
    write(tmp_path, header + "a row that would stop the scan\n", "week=9/a.csv")
    where = "week > 9 and QTY > 9 and day >= '2024-03-01'"
    baskets = sm.read_baskets(spark, tmp_path, **TILL, where=where, keep=["week"])
    assert list(map(tuple, baskets.collect())) == [("1", "10", ["b"])]
    assert read(spark, tmp_path, **TILL, where="week = 11") == []
    assert "The columns are receipt, item, qty, day, week" in refusal(spark, tmp_path, **TILL, where="x = 1")


def test_spmf_names_come_with_the_codes(spark, tmp_path):
    baskets = sm.read_baskets(spark, write(tmp_path, "@ITEM=1=apple\n@ITEM=2=a=b\n1 2\n\n2", "a.txt"))
    found, account = scan(baskets)
    assert (found, account["rows_dropped"]) == ([["1", "2"], ["2"]], {"blank_line": 1, "comment": 2})
    assert dict(Source.of(baskets).names.collect()) == {"1": "apple", "2": "a=b"}


@pytest.mark.parametrize(
    "cells",
    [
        ["12 pies | tea", "tea"],
        ['[\'12 pies\', ""tea""]', "['tea']"],
        ["['12 pies' 'tea']", "['tea']"],
        ['{""12 pies"",tea}', "{tea}"],
    ],
)
def test_baskets_in_a_delimited_cell(spark, tmp_path, cells):
    path = write(tmp_path, "id,bought\n" + "".join(f'1,"{cell}"\n' for cell in cells))
    assert read(spark, path, items_col="bought") == [["12 pies", "tea"], ["tea"]]


def test_a_table_gives_its_values_and_a_one_hot_table_its_columns(spark, tmp_path):
    path = write(tmp_path, "Survey,,\nid,colour,size\n1,red,\n2,red,007\n")
    assert read(spark, path, layout="table", basket_col="id") == [["colour=red"], ["colour=red", "size=007"]]
    one_hot = write(tmp_path, ",milk,tea\n0,True,False\n1,False,False\n2,True,True\n", "pandas.csv")
    assert read(spark, one_hot, layout="table") == [[], ["milk"], ["milk", "tea"]]
    frame = spark.createDataFrame([("x", True, 0), ("y", False, 1)], "id string, milk boolean, tea int")
    assert scan(sm.to_baskets(frame, layout="table", basket_col="id"))[0] == [["milk"], ["tea"]]
    with pytest.raises(sm.InputError, match="--basket-col 'id'"):
        sm.to_baskets(frame, layout="table")


def test_parquet_keeps_its_types_and_takes_where_at_the_source(spark, tmp_path, capsys):
    path = tmp_path / "baskets.parquet"
    pq.write_table(pa.table({"Bought": [[2, 1], None, [], [3]], "store": [1, 1, 1, 2]}), path)
    baskets = sm.read_baskets(spark, path, items_col="bought", where="store = 1")
    found, account = scan(baskets)
    assert (found, account["rows_read"], account["rows_dropped"]) == ([[], [1, 2]], 3, {"null_basket": 1})
    baskets.explain("formatted")
    assert "EqualTo(store,1)" in capsys.readouterr().out
    assert "its columns are Bought, store: for line items" in refusal(spark, path)
    assert "store holds bigint" in refusal(spark, path, items_col="store")
    assert "Bought holds array" in refusal(spark, path, basket_col="store", item_col="Bought")


def test_parquet_folders_are_read_to_any_depth_and_give_their_columns(spark, tmp_path):
    for item, folder in enumerate(["plain", "plain/old", "weeks/week=1", "weeks/week=2"]):
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"items": [[item]]}), tmp_path / folder / "part.parquet")
    assert read(spark, tmp_path / "plain") == [[0], [1]]
    assert read(spark, tmp_path / "weeks", where="week = 2") == [[3]]


def test_orc_and_catalog_tables(spark, tmp_path):
    lines = spark.createDataFrame([(1, " a", "1"), (1, "b", "x")], "receipt int, item string, qty string")
    lines.coalesce(1).write.orc(str(tmp_path / "lines"))
    with pytest.raises(Exception, match=r'\.orc: qty is not a number, in .*"qty":"x"'):
        read(spark, tmp_path / "lines", **TILL)
    lines.createOrReplaceTempView("till_lines")
    found, account = scan(sm.read_baskets(spark, "till_lines", format="table", **TILL, skip_bad_rows=True))
    assert (found, account["rows_dropped"]) == ([["a"]], {"bad_row": 1})


def test_json_lines(spark, tmp_path):
    content = b'{"lines":[{"sku":7}]}\n\n{"lines":[{"sku":8},{"sku":7}]}\n{"lines":[{"sk\n'
    path = write(tmp_path, content, "a.jsonl")
    found, account = scan(sm.read_baskets(spark, path, items_col="lines.sku", skip_bad_rows=True))
    assert (found, account["rows_dropped"]) == ([[7], [7, 8]], {"blank_line": 1, "bad_row": 1})
    arrays = write(tmp_path, '["007","é"]\n'.encode() * 6000 + b'["\xe9"]\n', "b.json")
    with pytest.raises(Exception, match=r"b\.json: not UTF-8 JSON"):
        read(spark, arrays)
    assert read(spark, arrays, skip_bad_rows=True) == [["007", "é"]] * 6000
    assert "not JSON Lines" in refusal(spark, write(tmp_path, '[{"items":["a"]}]', "c.json"))
    assert "mixes formats" in refusal(spark, [path, write(tmp_path, "a")])


def test_a_lookup_file_is_read_by_column_name(spark, tmp_path):
    path = write(tmp_path, "Parent;Item\ndrinks;007\n\n;drinks\n")
    rows = read_table(spark, path, ["item", "parent"]).collect()
    assert list(map(tuple, rows)) == [("007", "drinks"), ("drinks", None)]


def test_an_input_that_cannot_be_opened_is_one_line_without_credentials(spark, tmp_path):
    assert refusal(spark, [write(tmp_path, "a"), tmp_path / "gone.csv"]).endswith("gone.csv")
    assert "cannot read" in refusal(spark, write(tmp_path, "text", "a.parquet"))
    for url in (
        "nowhere://me:hunter2@127.0.0.1/a?sig=hunter2",
        "jdbc:nowhere://127.0.0.1/db?password=hunter2",
    ):
        message = refusal(spark, url, read_options={"dbtable": "sales"})
        assert "nowhere://127.0.0.1/" in message
        assert "hunter2" not in message
