from unittest.mock import patch

import pytest

import sparkmine as sm
from sparkmine.cli.commands.profile import print_profile
from sparkmine.passes import estimates
from tests import oracle
from tests.harness import encoded
from tests.mining.test_exactness import random_baskets


def rungs(baskets):
    with encoded(baskets) as found:
        return estimates.estimate_itemsets(found.data)


def test_small_data_is_counted_exactly():
    baskets = random_baskets(100)
    found = rungs(baskets)
    assert [rung.min_count for rung in found][-8:] == [50, 40, 30, 20, 10, 5, 2, 1]
    for rung in found:
        itemsets = oracle.frequent(baskets, rung.min_count)
        assert rung[2:] == (sum(len(each) == 1 for each in itemsets), len(itemsets), "exact")


def test_large_data_is_estimated_only_where_the_sample_can_tell():
    baskets = random_baskets(8000)
    with patch.object(estimates, "_SAMPLE_ENTRIES", 8000):
        found = rungs(baskets)
    assert (found[-1].support, found[-1].accuracy) == (0.02, "about")
    assert found[-1].itemsets == pytest.approx(len(oracle.frequent(baskets, 160)), rel=0.1)


def test_the_ladder_ends_where_the_itemsets_explode():
    found = rungs(99 * [[0]] + [range(70)])
    assert [(rung.min_count, rung.accuracy) for rung in found[-2:]] == [(2, "exact"), (1, "over")]
    assert rungs([]) == []


def test_a_profile_and_how_it_prints(capsys):
    found = sm.profile([["a", "b", "c"], ["a"], ["a", "b"], None])
    assert found["basket_sizes"] == {"mean": 2, "min": 1, "median": 2, "p90": 3, "p99": 3, "max": 3}
    assert [(rung["min_count"], rung["itemsets"]) for rung in found["ladder"]] == [(3, 1), (2, 3), (1, 7)]
    print_profile(found)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"Baskets 3", "Items 3", "b 2 66.7%", "0.9 (90.0%) 3 1 1"} <= set(lines)
