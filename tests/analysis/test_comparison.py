import csv
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import sparkmine as sm
from sparkmine.rules.changes import CHANGES, judge
from sparkmine.rules.measures import Counts
from tests.made_up import run

COUNTS = ("freq", "antecedent_freq", "consequent_freq")


def frame(spark, **copies):
    """Baskets of letters: `ab=3` is three of {a, b}."""
    rows = [(list(basket),) for basket, count in copies.items() for _ in range(count)]
    return spark.createDataFrame(rows, "items array<string>")


def verdicts(rules, alpha=0.05):
    """Each rule is, before and after: baskets, antecedent count, count, and whether it was found."""
    sides = np.array(rules).transpose(1, 2, 0)
    counts = [Counts(n, both, left, both) for n, left, both, _ in sides]
    change, p_value = judge(*counts, *sides[:, 3].astype(bool), alpha)
    return [CHANGES[each] for each in change], p_value.tolist()


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ((1000, 12, 10, True), (1000, 12, 9, False), "steady"),
        ((1000, 100, 60, True), (1000, 0, 0, False), "gone"),
        ((1000, 5, 3, False), (1000, 100, 60, True), "new"),
        ((1000, 100, 60, True), (1000, 100, 95, True), "stronger"),
        ((1000, 100, 60, True), (1000, 400, 60, False), "weaker"),
        ((1000, 100, 60, True), (1000, 500, 300, True), "steady"),
        ((1000, 100, 60, True), (0, 0, 0, False), "steady"),
        ((10**10, 10**10, 5 * 10**9, True), (10**10, 10**10, 5 * 10**9 + 10**6, True), "stronger"),
    ],
)
def test_verdicts(before, after, change):
    assert verdicts([(before, after)])[0] == [change]


def test_many_rules_ask_for_more_evidence():
    drift = (1000, 100, 60, True), (1000, 100, 78, True)
    assert verdicts([drift])[0] == ["stronger"]
    assert set(verdicts([drift] * 20)[0]) == {"steady"}


shares = st.tuples(st.integers(0, 60), st.integers(0, 60))


@given(shares, shares)
def test_the_p_value_is_twice_the_smaller_tail(before, after):
    tails = [fisher_exact([before, after], side).pvalue for side in ("less", "greater")]
    rule = [(200, hits + misses, hits, True) for hits, misses in (before, after)]
    assert verdicts([rule])[1] == [pytest.approx(min(1, 2 * min(tails)), rel=1e-9)]


def test_compare_gives_true_counts_on_both_sides(spark):
    before = frame(spark, ab=10, cd=60, ef=60, e=50, gh=100, g=5, z=715)
    after = frame(spark, ab=9, xy=60, ef=105, e=5, gh=60, g=55, z=806)
    rows = sm.compare(before, after, min_count=10).collect()
    found = {
        f"{row.antecedent[0]}{row.consequent[0]}": (row.change, row.before_freq, row.after_freq)
        for row in rows
    }
    assert len(rows) == len(found) == 10
    assert found == {
        **dict.fromkeys(["ab", "ba"], ("steady", 10, 9)),
        **dict.fromkeys(["cd", "dc"], ("gone", 60, 0)),
        **dict.fromkeys(["xy", "yx"], ("new", 0, 60)),
        **{"ef": ("stronger", 60, 105), "fe": ("steady", 60, 105)},
        **{"gh": ("weaker", 100, 60), "hg": ("steady", 100, 60)},
    }
    assert [row.p_value for row in rows] == sorted(row.p_value for row in rows)
    assert {(row.before_baskets, row.after_baskets) for row in rows} == {(1000, 1100)}
    assert {(row.after_confidence, row.after_support) for row in rows if row.change == "gone"} == {(None, 0)}


def test_groups_names_and_categories_are_recounted(spark):
    draw = random.Random(3)
    before, after = (
        [(store, [0, *draw.sample(range(1, 6), draw.randint(0, 4))]) for store in stores * 15]
        for stores in (["north", "south", None], ["north", None, "west"])
    )
    frames = [spark.createDataFrame(rows, "store string, items array<int>") for rows in (before, after)]
    options = {
        "taxonomy": spark.createDataFrame(
            [(str(item), "drink") for item in (1, 2, 3)], "item string, parent string"
        ),
        "item_names": spark.createDataFrame([("4", "Bun")], "item string, name string"),
        **{"group_by": "store", "min_count": 4, "exclude": [3], "rules": "minmax", "measures": ["phi"]},
    }

    def counts(rows, rule):
        held = [
            {*map(str, items), *(["drink"] if {1, 2} & set(items) else [])}
            for s, items in rows
            if s == rule.store
        ]
        sides = (rule.antecedent + rule.consequent, rule.antecedent, rule.consequent)
        return [sum(basket.issuperset(side) for basket in held) for side in sides]

    result = sm.mine(frames[0], **options)
    evaluated = result.evaluate(frames[1])
    assert evaluated.schema == result.rules.schema
    rules = evaluated.collect()
    assert {len(rule.antecedent) for rule in rules} >= {0, 1} and {
        len(rule.consequent) for rule in rules
    } >= {1, 2}
    assert [rule[:3] for rule in rules] == [rule[:3] for rule in result.rules.collect()]
    assert [[rule[name] for name in COUNTS] for rule in rules] == [counts(after, rule) for rule in rules]
    assert {rule.support for rule in rules if rule.store == "south"} == {None}

    compared = sm.compare(*frames, **options).collect()
    keys = [repr(rule[:3]) for rule in compared]
    assert len(set(keys)) == len(keys) and set(keys) > {repr(rule[:3]) for rule in rules}
    for rule in compared:
        assert [rule[f"before_{name}"] for name in COUNTS] == counts(before, rule)
        assert [rule[f"after_{name}"] for name in COUNTS] == counts(after, rule)
        assert rule.consequent_names == ["Bun" if item == "4" else item for item in rule.consequent]


@pytest.mark.filterwarnings("ignore:there are no baskets")
def test_no_rules_give_an_empty_comparison(spark):
    changes = sm.compare(frame(spark, a=2), frame(spark))
    assert (changes.collect(), changes.columns[-2:]) == ([], ["p_value", "change"])


def test_a_senseless_comparison_is_refused(spark):
    letters, numbers = frame(spark, ab=1), spark.createDataFrame([([1],)], "items array<int>")
    with pytest.raises(sm.InputError, match="before has string items but after has int32 items"):
        sm.compare(letters, numbers)
    for wrong in ({"alpha": 0}, {"rules": "none"}, {"group_by": "change"}):
        with pytest.raises(sm.OptionError):
            sm.compare(letters, letters, **wrong)


def test_the_command_never_writes_over_its_input(tmp_path, capsys):
    (path := tmp_path / "baskets.csv").write_text("a,b\n")
    status, _, err = run(capsys, "compare", path, path, "--output", path, "--overwrite")
    assert (status, "is an input" in err, path.read_text()) == (2, True, "a,b\n")


@pytest.mark.slow
def test_the_command_compares_two_weeks_of_one_file(tmp_path):
    weeks = {1: ["tea", "=jam"], 2: ["tea", "bun"]}
    lines = [
        f"{week},{week}-{at},{item}" for week, items in weeks.items() for at in range(30) for item in items
    ]
    (tmp_path / "till.csv").write_text("\n".join(["week,receipt,product", *lines]))
    call = "compare till.csv --basket-col receipt --item-col product --output changes.csv --top 3"
    call += " --before-where week=1 --after-where week=2"
    done = subprocess.run(
        [sys.executable, "-m", "sparkmine", *call.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert "4 rules: 2 new, 2 gone, 0 stronger, 0 weaker, 0 steady. Shown: the 3 surest" in done.stderr
    assert "Before: 30 baskets from 60 rows, all used" in done.stderr
    assert len(done.stdout.splitlines()) == 2 + 3
    with (tmp_path / "changes.csv").open(encoding="utf-8-sig") as file:
        changes = {(row["antecedent"], row["consequent"]): row["change"] for row in csv.DictReader(file)}
    assert (changes["'=jam", "tea"], changes["tea", "bun"]) == ("gone", "new")
