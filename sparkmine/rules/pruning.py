"""Drop the rules that a simpler rule matches or beats (Bayardo, Agrawal and Gunopulos 1999)."""

from collections.abc import Callable

import numpy as np

from sparkmine.kernels.index import SetIndex
from sparkmine.kernels.sets import Array, Sets, slices
from sparkmine.kernels.threads import in_threads
from sparkmine.rules.batch import Rules

Count = Callable[[Sets], Array]

_BATCH_ITEMS = 2**18
_MOST_LINKS = 2**26  # between rules and their simpler ones, held at once


def is_productive(rules: Rules, count: Count) -> Array:
    """Whether each rule is more confident than every one with a smaller, non-empty part of its antecedent.

    Most rules fall to a part that is one item short. One that outlasts those has a generator for its
    antecedent, which has at most log2(N) items, and so few enough parts to go through.
    """
    productive = _beats_the_next_simpler(rules, count)
    deep = np.flatnonzero(productive & (rules.antecedents.lengths > 2))
    standing = rules.take(deep)
    productive[deep] = standing.freq / standing.antecedent_freq > _best_of_the_simpler(standing, count)
    return productive


def _beats_the_next_simpler(rules: Rules, count: Count) -> Array:
    """Round `k` leaves out item `k` of each antecedent that still stands."""
    left, productive = rules.antecedents, np.ones(rules.size, bool)
    lengths, confidence = left.lengths, rules.freq / rules.antecedent_freq

    def beaten(rows: Array) -> Array:
        starts = left.offsets[rows]
        before = left.spans(starts, np.full(len(rows), place))
        parts = before.union(left.spans(starts + place + 1, lengths[rows] - place - 1))
        return rows[_confidence(parts, rules.consequents.take(rows), count) >= confidence[rows]]

    standing, place = np.flatnonzero(lengths > 1), 0
    while len(standing):
        batches = (standing[start:stop] for start, stop in slices(lengths[standing], _BATCH_ITEMS))
        productive[np.concatenate(in_threads(beaten, batches))] = False
        place += 1
        standing = standing[productive[standing] & (lengths[standing] > place)]
    return productive


def _best_of_the_simpler(rules: Rules, count: Count) -> Array:
    """For each rule, the highest confidence with a smaller part of its antecedent: a dynamic programme.

    A node is an antecedent and, as one more item, the number of its consequent. Going down, each length's
    distinct nodes are linked to those one item shorter. Going up, each takes the best of its links.
    """
    sides, span = SetIndex(rules.consequents), rules.antecedents.span
    tagged = rules.antecedents.union(Sets.of_width(span + sides.firsts, 1))
    lengths, levels, n_links = rules.antecedents.lengths, [], 0
    parts = Sets.empty(0)
    for length in range(lengths.max(initial=0), 0, -1):
        rows = np.flatnonzero(lengths == length)
        index = SetIndex(Sets.concat([parts, tagged.take(rows)]))
        nodes, codes = index.sets.take(index.is_first), index.codes
        levels.append((nodes, codes[: parts.rows], rows, codes[parts.rows :]))
        n_links += nodes.rows * length
        if n_links * length > _MOST_LINKS and rules.size > 1:
            del levels[:], index, nodes, parts
            halves = np.array_split(np.arange(rules.size), 2)
            return np.concatenate([_best_of_the_simpler(rules.take(half), count) for half in halves])
        parts = nodes.drop_each().take(nodes.items < span)

    simpler, links = np.zeros(rules.size), np.empty(0)
    for length, (nodes, from_above, rows, own) in enumerate(reversed(levels), 1):
        below = links.reshape(nodes.rows, length).max(axis=1) if length > 1 else np.zeros(nodes.rows)
        simpler[rows] = below[own]
        right = rules.consequents.take(nodes.lasts - span)
        links = np.maximum(below, _confidence(nodes.where(nodes.items < span), right, count))[from_above]
    return simpler


def _confidence(antecedents: Sets, consequents: Sets, count: Count) -> Array:
    return count(antecedents.union(consequents)) / count(antecedents)
