"""Every rule, with its support and confidence, follows from a basis."""

from hypothesis import given

from tests import oracle
from tests.harness import mine
from tests.mining.test_properties import baskets, counts


def every_rule(baskets, min_count):
    rules = oracle.mine(baskets, min_count=min_count, max_consequent=None)[1]
    return {rule: counts[:2] for rule, counts in rules.items()}


def derived(closed_count, frequent):
    pairs = oracle.all_rules(frequent, None)
    counted = {(x, y): (closed_count(x | y), closed_count(x)) for x, y in pairs}
    return {rule: (both, left) for rule, (both, left) in counted.items() if both / left >= 0.5}


@given(baskets, counts)
def test_minmax_alone_gives_every_rule(baskets, min_count):
    basis = mine(baskets, min_count=min_count, rules="minmax").rules
    rules = {}
    for left, right in oracle.all_rules({x for g, rest in basis for x in oracle.subsets(g | rest, 2)}, None):
        # Of the rules that enclose it, the tightest has its very counts.
        enclosing = [c for (g, rest), c in basis.items() if g <= left and left | right <= g | rest]
        if enclosing:
            rules[left, right] = max(c[0] for c in enclosing), min(c[1] for c in enclosing)
    assert rules == every_rule(baskets, min_count)


@given(baskets, counts)
def test_the_basis_with_the_closed_itemsets_gives_every_rule(baskets, min_count):
    found = mine(baskets, min_count=min_count, rules="basis")
    exact = [rule for rule, (both, left, _) in found.rules.items() if both == left]
    steps = {(left, left | right) for (left, right), counts in found.rules.items() if counts[0] < counts[1]}

    def closure(items):
        grown = items.union(*(right for left, right in exact if left <= items))
        return items if grown == items else closure(grown)

    def leads(lower, upper):
        return lower == upper or any(leads(b, upper) for a, b in steps if a == lower and b <= upper)

    frequent = {x for closed in found.itemsets for x in oracle.subsets(closed, 1)}
    rules = derived(lambda items: found.itemsets[closure(items)], frequent)
    assert rules == every_rule(baskets, min_count)
    assert all(leads(closure(left), closure(left | right)) for left, right in rules)
