"""A hash table of sets. Every hit is compared item by item, so a collision costs time and never truth."""

import numpy as np

from sparkmine.kernels.bits import prefetch, scramble
from sparkmine.kernels.jit import kernel
from sparkmine.kernels.sets import Array, Sets

ABSENT = -1


class SetIndex:
    """Finds the position of a set among `sets`; among equal sets, that of the first."""

    def __init__(self, sets: Sets) -> None:
        self.sets = sets
        self._slots = np.full(1 << (2 * sets.rows).bit_length(), ABSENT, np.int32)
        self.firsts = self._probe(sets, insert=True)

    @property
    def is_first(self) -> Array:
        """A mask that keeps one of each set."""
        return self.firsts == np.arange(self.sets.rows)

    @property
    def codes(self) -> Array:
        """For each set, its position among those that `is_first` keeps."""
        return (np.cumsum(self.is_first) - 1)[self.firsts]

    def find(self, queries: Sets) -> Array:
        """The position of each query, or `ABSENT`."""
        return self._probe(queries, insert=False)

    def _probe(self, queries: Sets, insert: bool) -> Array:
        found = np.empty(queries.rows, np.int64)
        _probe(*self.sets, self._slots, *queries, insert, found)
        return found


def sum_equal(sets: Sets, weights: Array) -> tuple[Sets, Array]:
    """The distinct sets, each with the sum of its weights."""
    index = SetIndex(sets)
    sums = np.zeros(sets.rows, np.int64)
    np.add.at(sums, index.firsts, weights)
    return sets.take(index.is_first), sums[index.is_first]


@kernel
def _probe(
    offsets: Array, items: Array, slots: Array, q_offsets: Array, q_items: Array, insert: bool, found: Array
) -> None:
    """`found` gets each query's set, or ABSENT. With `insert`, the queries are the sets, and fill `slots`.

    The length of `slots` is a power of two, and over twice the number of sets.
    """
    mask = len(slots) - 1
    # Hashing comes first, so that the probes can fetch ahead.
    for query in range(len(found)):
        key = 0
        for item in q_items[q_offsets[query] : q_offsets[query + 1]]:
            key = key * 0x2545F4914F6CDD1D + item + 1
        found[query] = np.int64(scramble(key)) & mask
    for query in range(len(found)):
        if query + 24 < len(found):
            prefetch(slots, found[query + 24])
            prefetch(offsets, np.int64(slots[found[query + 16]]))
            prefetch(items, offsets[slots[found[query + 8]]])
        wanted = q_items[q_offsets[query] : q_offsets[query + 1]]
        slot = found[query]
        while slots[slot] != ABSENT:
            held = items[offsets[slots[slot]] : offsets[slots[slot] + 1]]
            if len(held) == len(wanted):
                differences = 0
                for k in range(len(held)):
                    differences |= held[k] ^ wanted[k]
                if not differences:
                    break
            slot = (slot + 1) & mask
        if insert and slots[slot] == ABSENT:
            slots[slot] = query
        found[query] = slots[slot]
