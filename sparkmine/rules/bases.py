"""Rule bases: short lists from which every other rule follows, made of closed itemsets and generators."""

from collections.abc import Iterator

import numpy as np

from sparkmine.kernels.jit import kernel
from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.listing import Itemsets
from sparkmine.kernels.recount import Candidates
from sparkmine.kernels.sets import Array, Sets, slices
from sparkmine.rules.batch import Rules
from sparkmine.rules.pseudo_closed import pseudo_closed

_BATCH_PAIRS = 2**24
_BATCH_RULES = 2**18


def minmax_rules(lattice: Lattice, min_confidence: float, max_length: int) -> Iterator[Rules]:
    """From each generator to each closed itemset above it (Bastide et al. 2000)."""
    closed = _short(lattice.closed, max_length)
    if lattice.baskets in closed.counts[:1]:
        yield _from_nothing(closed, lattice.baskets).confident(min_confidence)
    generators = _short(lattice.generators, max_length - 1)
    for lower, upper in _nested(generators, closed, lattice.ranks, min_confidence):
        yield from _between(generators, lower, closed, upper, min_confidence)


def basis_rules(lattice: Lattice, min_confidence: float, max_length: int) -> Iterator[Rules]:
    """The Duquenne-Guigues basis of the exact rules, then the Luxenburger basis of the others."""
    closed = _short(lattice.closed, max_length)
    universal = closed.take(closed.counts == lattice.baskets)
    yield _from_nothing(universal, lattice.baskets)

    generators = _short(lattice.generators, max_length - 1)
    closures = lattice.closures(generators.sets)
    sizes = lattice.closed.sets.lengths[closures]
    implying = np.flatnonzero((sizes > generators.sets.lengths) & (sizes <= max_length))
    implying = implying[np.argsort(closures[implying], kind="stable")]
    premises, closures = pseudo_closed(
        generators.sets.take(implying),
        closures[implying],
        lattice.closed.sets,
        universal.sets.items,
        lattice.ranks,
    )
    exact = Itemsets(premises, lattice.closed.counts[closures])
    yield from _between(exact, np.arange(premises.rows), lattice.closed, closures, min_confidence)

    for lower, upper in _nested(closed, closed, lattice.ranks, min_confidence):
        is_cover, marks = np.empty(len(lower), bool), np.full(len(lattice.ranks), -1)
        _find_covers(*closed.sets, lower, upper, marks, is_cover)
        yield from _between(closed, lower[is_cover], closed, upper[is_cover], min_confidence)


def _short(itemsets: Itemsets, max_length: int) -> Itemsets:
    return itemsets.take(itemsets.sets.lengths <= max_length)


def _from_nothing(closed: Itemsets, baskets: int) -> Rules:
    return Rules(Sets.empty(closed.sets.rows), closed.sets, closed.counts, np.full(closed.sets.rows, baskets))


def _nested(
    parts: Itemsets, closed: Itemsets, ranks: Array, min_confidence: float
) -> Iterator[tuple[Array, Array]]:
    """Sorted pairs of positions: a part, and a larger closed itemset that holds it and may be confident."""
    ranked, above = parts.sets.recode(ranks), closed.sets.recode(ranks)
    stops = np.searchsorted(-closed.counts, 1 - parts.counts * min_confidence, "right")
    most = np.minimum(Candidates(ranked).count(above), stops)
    for start, stop in slices(most, _BATCH_PAIRS):
        lower, upper = Candidates(ranked.slice(start, stop)).holders(
            above, stops[start:stop], most[start:stop].sum()
        )
        is_larger = above.lengths[upper] > ranked.lengths[start + lower]
        yield start + lower[is_larger], upper[is_larger]


def _between(
    parts: Itemsets, lower: Array, wholes: Itemsets, upper: Array, min_confidence: float
) -> Iterator[Rules]:
    for start in range(0, len(lower), _BATCH_RULES):
        part, whole = (
            parts.take(lower[start : start + _BATCH_RULES]),
            wholes.take(upper[start : start + _BATCH_RULES]),
        )
        yield Rules(part.sets, whole.sets.minus(part.sets), whole.counts, part.counts).confident(
            min_confidence
        )


@kernel
def _find_covers(
    offsets: Array, items: Array, lower: Array, upper: Array, marks: Array, is_cover: Array
) -> None:
    """Which closed sets lie right above a lower one, whose supersets come by falling count.

    A set right above is the closure of the lower one with any one of its new items. So a later superset
    holds it exactly if it has one of them: they are marked with the lower set's position.
    """
    for k in range(len(lower)):
        own, above = (
            items[offsets[lower[k]] : offsets[lower[k] + 1]],
            items[offsets[upper[k]] : offsets[upper[k] + 1]],
        )
        is_cover[k] = True
        for item in above:
            is_cover[k] &= marks[item] != lower[k]
        if is_cover[k]:
            for item in above:
                marks[item] = lower[k]
            for item in own:
                marks[item] = -1
