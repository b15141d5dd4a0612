"""Rules in a table of Spark's own catalog. tests/cluster has Delta's and Iceberg's."""

import datetime
import uuid

import pyarrow as pa
import pytest

from sparkmine.errors import InputError, OptionError
from sparkmine.spark.catalog import sql_name, write_rules

MONDAY, NEXT_MONDAY = datetime.date(2026, 6, 1), datetime.date(2026, 6, 8)
OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode"


def rules_with(*freqs):
    return pa.table(
        {
            "antecedent": pa.array([["a", "b"]] * len(freqs), pa.list_(pa.string())),
            "consequent": pa.array([["c"]] * len(freqs), pa.list_(pa.string())),
            "freq": pa.array(freqs, pa.int64()),
            "antecedent_freq": pa.array([100] * len(freqs), pa.int64()),
        }
    )


def held(spark, name):
    return sorted((row.as_of, row.freq) for row in spark.table(name).collect())


@pytest.fixture
def name(spark):
    name = f"rules_{uuid.uuid4().hex}"
    yield name
    spark.sql(f"DROP TABLE IF EXISTS {name}")


@pytest.fixture(params=["static", "dynamic"])
def overwrite_mode(spark, request):
    spark.conf.set(OVERWRITE_MODE, request.param)
    yield request.param
    spark.conf.unset(OVERWRITE_MODE)


def test_a_rerun_replaces_its_own_date_and_keeps_the_others(spark, name, overwrite_mode):
    write_rules(spark, name, rules_with(1, 2), MONDAY)
    write_rules(spark, name, rules_with(3), NEXT_MONDAY)
    write_rules(spark, name, rules_with(4), datetime.datetime(2026, 6, 1, 23, 59))
    assert held(spark, name) == [(MONDAY, 4), (NEXT_MONDAY, 3)]

    write_rules(spark, name, rules_with(), MONDAY)
    assert held(spark, name) == [(NEXT_MONDAY, 3)]
    assert spark.conf.get(OVERWRITE_MODE).lower() == overwrite_mode
    assert not [table for table in spark.catalog.listTables() if table.name.startswith("sparkmine_")]


def test_a_first_run_with_no_rules_makes_the_table(spark, name):
    write_rules(spark, name, rules_with(), MONDAY)

    assert held(spark, name) == []
    assert [column.name for column in spark.catalog.listColumns(name) if column.isPartition] == ["as_of"]


def test_each_side_is_also_text_with_names_where_there_are_some(spark, name):
    rules = pa.table(
        {
            "store.name": ["left out", "Harbour"],
            "antecedent": [[9], [1, 2, 3]],
            "consequent": [[9], [4]],
            "antecedent_names": [["x"], ["tea", None, "salt, fine"]],
            "consequent_names": [["x"], ["milk"]],
        }
    ).slice(1)
    write_rules(spark, name, rules, MONDAY)

    texts = {"antecedent_text": 'tea, 2, "salt, fine"', "consequent_text": "milk", "as_of": MONDAY}
    assert [row.asDict() for row in spark.table(name).collect()] == [rules.to_pylist()[0] | texts]


def test_columns_are_matched_by_name(spark, name):
    rules = rules_with(1)
    write_rules(spark, name, rules, MONDAY)
    write_rules(spark, name, rules.select(rules.column_names[::-1]), NEXT_MONDAY)

    first, second = spark.table(name).drop("as_of").collect()
    assert first == second and first.antecedent_text == "a, b"


def test_rules_that_do_not_fit_are_refused_and_nothing_is_lost(spark, name):
    rules = rules_with(1)
    write_rules(spark, name, rules, MONDAY)
    for other, problem in [
        (rules.append_column("lift", pa.array([2.0])), "it lacks lift"),
        (rules.drop_columns("freq"), "the rules lack freq"),
        (rules.set_column(2, "freq", pa.array([1.5])), "its freq is bigint, not double"),
        (rules.append_column("AS_OF", pa.array(["x"])), "needs the name AS_OF"),
    ]:
        with pytest.raises(InputError, match=problem) as refusal:
            write_rules(spark, name, other, MONDAY)
        assert "\n" not in str(refusal.value)
    assert held(spark, name) == [(MONDAY, 1)]


def test_a_table_with_no_partitions_is_left_alone(spark, name):
    spark.sql(f"CREATE TABLE {name} USING parquet AS SELECT 7L AS freq, DATE '2026-06-01' AS as_of")
    with pytest.raises(InputError, match="not partitioned by as_of"):
        write_rules(spark, name, rules_with(1), MONDAY)
    assert held(spark, name) == [(MONDAY, 7)]


def test_a_missing_schema_is_named_in_one_line(spark):
    with pytest.raises(InputError, match=r"cannot write to the table nowhere\.rules: .*nowhere") as refusal:
        write_rules(spark, "nowhere.rules", rules_with(1), MONDAY)
    assert "\n" not in str(refusal.value)


def test_each_part_of_a_name_is_quoted():
    assert sql_name("my-lake.select.`a.b ``c`") == "`my-lake`.`select`.`a.b ``c`"


@pytest.mark.parametrize("text", ["", "a..b", "a.", "rules; DROP TABLE sales", "`a` `b`", "`a", "`${x}`"])
def test_other_text_is_not_a_name(text):
    with pytest.raises(OptionError, match="not a table's name"):
        sql_name(text)
