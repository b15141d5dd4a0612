"""Input options, paths and `--where` conditions, with no Spark."""

import pytest

from sparkmine import urls
from sparkmine.cli.flags.inputs import check_inputs
from sparkmine.errors import InputError, OptionError
from sparkmine.reading import where
from sparkmine.reading.options import InputOptions

KINDS = {"date": "time", "qty": "number", "price": "number", "sku": "number", "Store Name": "value"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"basket_cols": "a"}, "did you mean basket_col"),
        ({"item_col": "a"}, "both --basket-col and --item-col"),
        ({"layout": "table", "item_col": "a"}, "--item-col is for --layout lines"),
        ({"layout": "wide"}, "--layout must be"),
        ({"sep": ";;"}, "--sep"),
        ({"encoding": "ansi-ish"}, "--encoding"),
    ],
)
def test_wrong_options_are_refused(options, cause):
    with pytest.raises(OptionError, match=cause):
        InputOptions.of(options)


def test_a_missing_local_path_is_refused_before_spark_starts(tmp_path, monkeypatch):
    for name in ("HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_REMOTE", "PYSPARK_GATEWAY_PORT"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "sales [2].csv").touch()
    check_inputs([str(tmp_path / "sales [2].csv"), str(tmp_path / "*.csv"), "hdfs:///sales"], {})
    check_inputs(["shop.sales"], {"format": "table"})
    with pytest.raises(InputError, match=r"no such file or folder: .*\*\.tsv"):
        check_inputs([str(tmp_path / "*.tsv")], {})


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3a://key:se/cr+et@bucket/sales", "s3a://bucket/sales"),
        ("ftp://user:se;c=r?et@host/sales", "ftp://host/sales"),
        ("https://host/sales.csv?sig=secret&x=1", "https://host/sales.csv"),
        ("https://host/sales.csv?secret", "https://host/sales.csv"),
        ("abfss://box@account/sales?sig=secret", "abfss://box@account/sales"),
        ("jdbc:postgresql://host:5432/db?user=me&password=se@cret", "jdbc:postgresql://host:5432/db"),
        ("jdbc:sqlserver://host:1433;user=me;password=se@cret", "jdbc:sqlserver://host:1433"),
        ("jdbc:db2://host:5/db:user=me;password=secret;", "jdbc:db2://host:5/db"),
        ("jdbc:oracle:thin:me/secret@host:1521/db", "jdbc:oracle:thin:host:1521/db"),
        ("s3a://bucket/sales/week=3/day=?/a@b.csv", "s3a://bucket/sales/week=3/day=?/a@b.csv"),
        ("sales/me@home;x=1?.csv", "sales/me@home;x=1?.csv"),
    ],
)
def test_credentials_are_taken_out_of_urls(url, shown):
    assert urls.redact(url) == shown


def test_credentials_are_taken_out_of_messages():
    url = "jdbc:x://host/db?password=hunter2"
    message = urls.scrub(f"no driver for {url} with hunter2 or opensesame\n at ...", [url], ["opensesame"])
    assert message == "no driver for jdbc:x://host/db with *** or ***"


@pytest.mark.parametrize(
    ("condition", "kinds"),
    [
        ("qty > 9", {("qty", "number")}),
        ("-1 < QTY", {("qty", "number")}),
        ("qty > price", {("qty", "number"), ("price", "number")}),
        ("qty * price >= 10", {("qty", "number"), ("price", "number")}),
        ("qty >= '10'", {("qty", "number")}),
        ("sku = '007' or sku not like 'C%'", {("sku", "value")}),
        ("sku not in (7, 8)", {("sku", "number")}),
        ("date between '2024-01-01' and '2024-01-31'", {("date", "time")}),
        ("date >= date '2024-01-01' and month(date) = 3", {("date", "time")}),
        ("date > current_date() - interval 7 days", {("date", "time")}),
        ("cast(date as date) = '2024-01-01'", {("date", "time")}),
        ("to_date(date, 'dd/MM/yy') = '2024-01-01'", {("date", "value")}),
        ("`store name` = 'qty > 1'", {("Store Name", "value")}),
        ("length(sku) = 5", {("sku", "value")}),
    ],
)
def test_a_text_column_takes_the_type_that_the_condition_implies(condition, kinds):
    _, fields = where.typed(condition, list(KINDS), KINDS.get)
    assert {(field.column, field.kind) for field in fields.values()} == kinds


@pytest.mark.parametrize(
    ("condition", "advice"),
    [("date < '01/02/2024'", "2024-01-31"), ("sku = 12345678901234567", "'12345678901234567'")],
)
def test_a_comparison_that_would_go_wrong_silently_is_refused(condition, advice):
    with pytest.raises(InputError, match=advice):
        where.typed(condition, list(KINDS), KINDS.get)


@pytest.mark.parametrize(
    ("condition", "parts"),
    [
        ("qty between 1 and 2 AND (a and b)", ["qty between 1 and 2", "(a and b)"]),
        ("a and b or c", ["a and b or c"]),
        ("a = ' and ' and case when b and c then d end", ["a = ' and '", "case when b and c then d end"]),
    ],
)
def test_a_condition_is_cut_only_where_and_joins_its_parts(condition, parts):
    assert [part.sql for part in where.conditions(condition, [])] == parts
