"""All the confident rules of some itemsets (Agrawal and Srikant 1994)."""

from collections.abc import Callable, Iterator

import numpy as np

from sparkmine.kernels.listing import Itemsets
from sparkmine.kernels.sets import Array, Sets, slices
from sparkmine.rules.batch import Rules

_BATCH_ITEMS = 2**21


def all_rules(
    itemsets: Itemsets,
    count: Callable[[Sets], Array],
    min_confidence: float,
    max_consequent: int | None = 1,
    may_follow: Array | None = None,
) -> Iterator[Rules]:
    """Batches of rules. `count` gives subsets' counts; consequents hold only items of the mask `may_follow`.

    Items move to the right in ascending order. Each move can only lower the confidence, so a rule that
    fails is not grown further.
    """

    def grow(rules: Rules, length: int) -> Iterator[Rules]:
        for start, stop in slices(rules.antecedents.lengths**2, _BATCH_ITEMS):
            left, right = rules.antecedents.slice(start, stop), rules.consequents.slice(start, stop)
            owners, subsets = left.owners, left.drop_each()
            movable = subsets.lengths > 0
            if length > 1:
                movable &= left.items > right.lasts[owners]
            if may_follow is not None:
                movable &= may_follow[left.items]
            moves = np.flatnonzero(movable)
            owners, subsets = owners[moves], subsets.take_ascending(moves)
            consequents = right.take(owners).union(Sets.of_width(left.items[moves], 1))
            grown = Rules(subsets, consequents, rules.freq[start:stop][owners], count(subsets))
            yield (grown := grown.confident(min_confidence))
            if length != max_consequent:
                yield from grow(grown, length + 1)

    return grow(Rules(itemsets.sets, Sets.empty(itemsets.sets.rows), itemsets.counts, itemsets.counts), 1)
