import random
from functools import partial
from math import sqrt

import pyarrow as pa
import pytest
from scipy.stats import binomtest

import sparkmine as sm
from tests import oracle
from tests.harness import in_pieces, table_of


def shoppers(seed, n):
    draw, habits = random.Random(seed), ["ab", "cd", "efg", "ah", "z"]
    return [
        "".join({*draw.choice(habits), *draw.choices("aaabcijklmn", k=draw.randint(0, 2))}) for _ in range(n)
    ]


def offers(rules, cart, k):
    """Rules are (left, right, confidence, lift, count)."""
    ranked = sorted((-c, -lift, -n, y) for x, y, c, lift, n in rules if set(x) <= cart and y not in cart)
    return list(dict.fromkeys(y for *_, y in ranked))[:k]


def chance_of_a_hit(rules, baskets, k):
    """Over every item that could be hidden."""
    tested = [set(basket) for basket in baskets if len(basket) > 1]
    hits = (sum(item in offers(rules, own - {item}, k) for item in own) / len(own) for own in tested)
    return sum(hits) / len(tested)


@pytest.mark.parametrize("model", ["rules", "rules and best sellers", "companions"])
def test_the_hit_rate_is_that_of_hiding_any_item(model):
    train, test, copies = shoppers(1, 300), shoppers(2, 100), 400
    sellers = [("", item, 0, 0, oracle.count(train, {item})) for item in set("".join(train))]
    if model == "companions":
        trained = sm.companions(table_of(train), 3)
        columns = trained.select(["item", "companion", "confidence", "lift", "freq"])
        rules = [tuple(row.values()) for row in columns.to_pylist()]
    else:
        trained = sm.mine(table_of(train), min_count=10)
        counted = oracle.mine(train, min_count=10)[1].items()
        rules = [
            (x, *y, n / nx, n * 300 / (nx * ny), n) for (x, y), (n, nx, ny) in counted if n * 300 > nx * ny
        ]
    fallback = "best sellers" in model
    found = sm.backtest(trained, table_of(test * copies), k=2, fallback=fallback)

    assert found["baskets"] == copies * sum(len(basket) > 1 for basket in test)
    error = 4 * sqrt(0.25 / found["baskets"])
    assert found["hit_rate"] == pytest.approx(chance_of_a_hit(rules + sellers * fallback, test, 2), abs=error)
    assert found["baseline_hit_rate"] == pytest.approx(chance_of_a_hit(sellers, test, 2), abs=error)
    assert (found["coverage"] == 1) == (model != "rules")
    interval = binomtest(round(found["hit_rate"] * found["baskets"]), found["baskets"]).proportion_ci(
        method="wilson"
    )
    assert (found["hit_rate_low"], found["hit_rate_high"]) == pytest.approx(interval)


def test_the_draw_depends_on_the_seed_alone(session, tmp_path):
    model, test = sm.mine(table_of(shoppers(1, 300)), min_count=10), shoppers(2, 400)
    expected = sm.backtest(model, table_of(test), seed=5)
    (path := tmp_path / "test.csv").write_text("\n".join(",".join(sorted(each)) for each in reversed(test)))
    with in_pieces(50, 3):
        assert sm.backtest(model, sm.read_baskets(session, path, layout="baskets"), seed=5) == expected
    assert len({sm.backtest(model, table_of(test), seed=seed)["hit_rate"] for seed in range(4)}) > 1


@pytest.mark.parametrize("train", [sm.mine, sm.companions])
def test_a_basket_is_tested_on_its_own_group(train):
    model = train(table_of(["ab", "cd", "ac", "bd"], [1, 1, 2, 2]), group_by="store", min_count=1)
    found = sm.backtest(model, table_of(["ab", "bd", "ab", "ab", "a"], [1, 2, 2, 3, 1]), k=1)
    assert (found["baskets"], found["hit_rate"], found["coverage"]) == (4, 0.5, 0.75)


def test_a_senseless_test_is_refused():
    model = sm.mine(table_of(["ab"]))
    with pytest.raises(sm.InputError, match="nothing to test on"):
        sm.backtest(model, table_of(["a"]))
    with pytest.raises(sm.InputError, match="cast them"):
        sm.backtest(model, [[1, 2]])
    with pytest.raises(sm.InputError, match="neither a result nor"):
        sm.backtest(model.rules, table_of(["ab"]))


@pytest.mark.parametrize(
    "options", [{"min_count": 10**6}, {"min_count": 10**6, "itemsets": "closed"}, {"min_length": 2}]
)
@pytest.mark.parametrize("column", ["store", "name", "item"])
def test_the_baseline_has_best_sellers_whatever_a_group_s_itemsets_are(options, column):
    baskets = table_of(shoppers(1, 300), [1] * 300).rename_columns({"store": column})
    names = {"a": "Ale"}
    grouped = sm.mine(baskets, group_by=column, item_names=names, **options)
    expected = sm.backtest(sm.mine(baskets), baskets, 2)["baseline_hit_rate"]
    assert sm.backtest(grouped, baskets, 2)["baseline_hit_rate"] == expected > 0.1


def test_the_baseline_of_companions_does_not_depend_on_which_were_chosen():
    baskets = table_of(shoppers(1, 300))
    rarest = sm.companions(baskets, 1, by="lift")
    expected = sm.backtest(sm.mine(baskets), baskets, 3)["baseline_hit_rate"]
    assert sm.backtest(rarest, baskets, 3)["baseline_hit_rate"] == expected


def test_a_model_that_could_never_hit_is_refused():
    baskets = [["a", "b"]] * 5 + [["c"]]
    with pytest.raises(sm.InputError, match="has only categories"):
        sm.backtest(sm.mine(baskets, taxonomy={"a": "X", "b": "Y", "c": "Z"}, level=1), baskets)
    table = pa.table({"age": [20, 40], "sex": ["f", "m"]})
    result, elsewhere = (
        sm.mine(sm.to_baskets(table, bins={"age": [30]})),
        sm.to_baskets(table, bins={"age": [35]}),
    )
    for use in (partial(sm.backtest, result), result.recommend):
        with pytest.raises(sm.InputError, match="are cut at"):
            use(elsewhere)
