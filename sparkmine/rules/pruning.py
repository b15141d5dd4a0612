"""Drop the rules that a simpler rule matches or beats (Bayardo, Agrawal and Gunopulos 1999)."""

from collections.abc import Callable

import numpy as np

from sparkmine.kernels.jit import kernel
from sparkmine.kernels.sets import Array, Sets, offsets_of, ramps, slices
from sparkmine.kernels.threads import in_threads
from sparkmine.rules.batch import Rules

_BATCH_ITEMS = 2**18


def is_productive(rules: Rules, count: Callable[[Sets], Array]) -> Array:
    """Whether each rule is more confident than every one with a smaller, non-empty part of its antecedent.

    Parts are tried in rounds that double, those one item short first, and most rules fall at once. A rule
    that outlasts those has a generator for its antecedent, which is short: it has at most log2(N) items.
    """
    lengths, confidence = rules.antecedents.lengths, rules.freq / rules.antecedent_freq
    trials = np.where(lengths > 2, lengths + 2 ** np.minimum(lengths, 61) - 2, lengths * (lengths > 1))
    productive, tried = np.ones(rules.size, bool), 0

    def beaten(rules_now: Array) -> Array:
        now = np.minimum(trials[rules_now] - tried, width)
        rows = np.repeat(rules_now, now)
        parts = _parts(rules.antecedents, rows, tried + ramps(now))
        return rows[count(parts.union(rules.consequents.take(rows))) / count(parts) >= confidence[rows]]

    while len(standing := np.flatnonzero(productive & (trials > tried))):
        width = min(max(tried, 1), 2**12)
        batches = (standing[start:stop] for start, stop in slices(width * lengths[standing], _BATCH_ITEMS))
        productive[np.concatenate(in_threads(beaten, batches))] = False
        tried += width
    return productive


def _parts(sets: Sets, rows: Array, trials: Array) -> Sets:
    lengths, items = (
        np.zeros(len(rows), np.int64),
        np.empty((sets.offsets[rows + 1] - sets.offsets[rows]).sum(), np.int32),
    )
    _fill_parts(*sets, rows, trials, lengths, items)
    return Sets(offsets_of(lengths), items[: lengths.sum()])


@kernel
def _fill_parts(offsets: Array, items: Array, rows: Array, trials: Array, lengths: Array, out: Array) -> None:
    """Of a set of L items, trial t < L drops item t; later ones keep the items of a bit mask from 1 up."""
    end = 0
    for k in range(len(rows)):
        members, start = items[offsets[rows[k]] : offsets[rows[k] + 1]], end
        mask = trials[k] - len(members) + 1
        for at in range(len(members)):
            out[end] = members[at]
            end += mask >> min(at, 62) & 1 if mask > 0 else at != trials[k]
        lengths[k] = end - start
