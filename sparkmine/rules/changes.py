"""Say of each rule whether it really changed between two sets of baskets, or only wavered by chance."""

import math

import numpy as np

from sparkmine.kernels.jit import kernel
from sparkmine.kernels.sets import Array
from sparkmine.rules.measures import Counts, measure
from sparkmine.rules.significance import fisher_tail

CHANGES = ("new", "gone", "stronger", "weaker", "more common", "less common", "steady")


def judge(
    before: Counts, after: Counts, in_before: Array, in_after: Array, alpha: float
) -> tuple[Array, Array]:
    """Each rule's place in `CHANGES`, and its corrected p-value. The masks mark frequent itemsets."""
    p_support, is_commoner = share_test(before.freq, before.baskets, after.freq, after.baskets)
    p_link, is_closer = _link_test(before, after)
    p_support, p_link = (np.minimum(1, len(in_before) * p) for p in (p_support, p_link))  # Bonferroni
    earlier, later = measure("lift", before), measure("lift", after)
    moved, shifted = p_support <= alpha, p_link <= alpha
    tests = [
        moved & is_commoner & in_after & ~in_before,
        moved & ~is_commoner & in_before & ~in_after,
        shifted & is_closer & (later > earlier),
        shifted & ~is_closer & (later < earlier),
        moved & is_commoner,
        moved,
    ]
    deciding = [p_support, p_support, p_link, p_link, p_support, p_support]
    return np.select(tests, range(len(tests)), len(tests)), np.select(
        tests, deciding, np.minimum(p_support, p_link)
    )


def share_test(hits: Array, trials: Array, later_hits: Array, later_trials: Array) -> tuple[Array, Array]:
    """Fisher's exact test that two shares are equal (twice the tail that was seen), and whether it rose."""
    rose = later_hits / np.maximum(1, later_trials) > hits / np.maximum(1, trials)
    higher = Counts(
        baskets=trials + later_trials,
        freq=np.where(rose, later_hits, hits),
        antecedent_freq=np.where(rose, later_trials, trials),
        consequent_freq=hits + later_hits,
    )
    return np.minimum(1, 2 * fisher_tail(higher)), rose


def _link_test(before: Counts, after: Counts) -> tuple[Array, Array]:
    """Woolf's test that two odds ratios are equal, and whether it rose. One side's sales do not move it."""
    shift, variance = np.zeros((2, len(before.freq)))
    for sign, counts in ((-1, before), (1, after)):
        n, xy, x, y = counts.as_floats()
        both, only_x, only_y, neither = (cell + 0.5 for cell in (xy, x - xy, y - xy, n - x - y + xy))
        shift += sign * np.log(both * neither / (only_x * only_y))
        variance += 1 / both + 1 / only_x + 1 / only_y + 1 / neither
    tails = np.abs(shift) / np.sqrt(2 * variance)
    _erfc(tails)
    return np.where((before.baskets > 0) & (after.baskets > 0), tails, 1), shift > 0


@kernel
def _erfc(values: Array) -> None:
    """In place. NumPy has no error function."""
    for k in range(len(values)):
        values[k] = math.erfc(values[k])
