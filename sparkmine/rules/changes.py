"""Say of each rule whether it really changed between two sets of baskets, or only wavered by chance."""

import numpy as np

from sparkmine.kernels.sets import Array
from sparkmine.rules.measures import Counts
from sparkmine.rules.significance import fisher_tail

CHANGES = ("new", "gone", "stronger", "weaker", "steady")


def judge(
    before: Counts, after: Counts, in_before: Array, in_after: Array, alpha: float
) -> tuple[Array, Array]:
    """Each rule's place in `CHANGES`, and its corrected p-value. The masks say where it was found."""
    rules = len(in_before)
    one_side = in_before != in_after
    p_support = np.ones(rules)
    shares = (before.freq, before.baskets, after.freq, after.baskets)
    p_support[one_side] = _two_sided(*(count[one_side] for count in shares))
    p_confidence = _two_sided(before.freq, before.antecedent_freq, after.freq, after.antecedent_freq)
    p_support, p_confidence = (np.minimum(1, rules * p) for p in (p_support, p_confidence))  # Bonferroni

    moved, shifted = p_support <= alpha, p_confidence <= alpha
    rose = _rose(before.freq, before.antecedent_freq, after.freq, after.antecedent_freq)
    change = np.select([moved & in_after, moved, shifted & rose, shifted], range(4), default=4)
    return change, np.where(moved, p_support, np.minimum(p_support, p_confidence))


def _two_sided(hits: Array, trials: Array, later_hits: Array, later_trials: Array) -> Array:
    """Fisher's exact test that two shares are equal: twice the tail on the side that was seen."""
    rose = _rose(hits, trials, later_hits, later_trials)
    higher = Counts(
        baskets=trials + later_trials,
        freq=np.where(rose, later_hits, hits),
        antecedent_freq=np.where(rose, later_trials, trials),
        consequent_freq=hits + later_hits,
    )
    return np.minimum(1, 2 * fisher_tail(higher))


def _rose(hits: Array, trials: Array, later_hits: Array, later_trials: Array) -> Array:
    return later_hits / np.maximum(1, later_trials) > hits / np.maximum(1, trials)
