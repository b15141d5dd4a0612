"""A retail team's way from a till export to a report, typed as people type it."""

import pandas as pd
import pytest

import sparkmine as sm
from tests.made_up import run
from tests.test_report import content_of

COLUMNS = {"basket_col": "receipt", "item_col": "sku", "name_col": "name", "quantity_col": "qty"}
PRODUCTS = {"T1": "GREEN  TEA", "B2": "BUN", "POST": "POSTAGE", "DOT": "Postage"}


@pytest.fixture(scope="module")
def till(tmp_path_factory):
    """France's twelve receipts hold everything, and Japan has one."""
    countries = 12 * ["France"] + ["Japan"]
    lines = [
        f"{receipt},{country},{sku},{name},1"
        for receipt, country in enumerate(countries)
        for sku, name in PRODUCTS.items()
    ]
    path = tmp_path_factory.mktemp("till") / "till.csv"
    path.write_text("\n".join(["receipt,Country,sku,name,qty", *lines, "0,France,B2,damaged,-1"]))
    return path


@pytest.fixture(scope="module")
def baskets(spark, till):
    return sm.read_baskets(spark, till, **COLUMNS)


@pytest.fixture(scope="module")
def result(baskets):
    return sm.mine(baskets, group_by="Country", exclude="postage")


def test_a_group_needs_no_keep_and_an_item_goes_by_its_name(spark, result):
    rules = result.table("rules").select(["Country", "antecedent_names", "freq", "antecedent_freq"])
    assert [tuple(row.values()) for row in rules.to_pylist()] == [
        ("France", ["GREEN  TEA"], 11, 12),
        ("France", ["BUN"], 11, 11),
    ]
    assert sorted(result.manifest["options"]["exclude"]) == ["DOT", "POST"]
    assert result.manifest["input"]["rows_dropped"] == {"returned": 2}


def test_names_outlive_a_filter(spark, baskets):
    found = sm.mine(baskets.where("receipt != '0'").select("items"), containing="bun", max_length=1)
    assert found.table("itemsets")["names"].to_pylist() == [["BUN"]]


def test_carts_match_whatever_the_case_of_their_columns_and_names(spark, result, baskets):
    carts = spark.createDataFrame([("France", ["T1"])], "COUNTRY string, Items array<string>")
    assert result.recommend(carts).first().recommendations[0].name == "BUN"
    assert result.evaluate(baskets).collect() == result.rules.collect()

    recommender = sm.Recommender(result)
    assert [each.item for each in recommender.recommend(["green tea"], group="France")] == ["B2"]
    with pytest.warns(UserWarning, match="no group") as caught:
        assert recommender.recommend(["T1"], group="Japan") == []
        assert recommender.recommend(["T1"], group="france") == []
    assert [str(each.message) for each in caught] == ["no group 'france' was mined, so it gets nothing"]


def test_a_group_with_no_rules_says_why(spark, result, tmp_path, capsys):
    result.save(tmp_path / "rules")
    for command in (["show"], ["recommend", "--item", "T1"]):
        _, _, err = run(capsys, *command, tmp_path / "rules", "--group", "country=japan")
        assert err.startswith("Japan has no rules: an itemset had to be in 10 of its 1 baskets.")
    result.report(tmp_path / "report.html")
    assert content_of(tmp_path / "report.html")["groups"] == [["France", 12, 10, 2], ["Japan", 1, 10, 0]]


def test_a_filter_that_leaves_nothing_is_warned_of(spark, till):
    with pytest.warns(UserWarning, match="no baskets"):
        sm.mine(sm.read_baskets(spark, till, **COLUMNS, where="Country = 'france'"))


def test_the_wrong_kind_of_dataframe_is_told_the_way(spark):
    with pytest.raises(sm.InputError, match=r"not a pandas DataFrame: see spark\.createDataFrame"):
        sm.to_baskets(pd.DataFrame(), **COLUMNS)
    with pytest.raises(sm.InputError, match="to_baskets"):
        sm.mine(spark.range(1))
