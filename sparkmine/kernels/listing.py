"""List the itemsets of intervals, in the order that results have: by falling count, then by their items."""

from typing import NamedTuple

import numpy as np

from sparkmine.kernels.index import SetIndex
from sparkmine.kernels.intervals import Intervals, Overflow
from sparkmine.kernels.jit import kernel
from sparkmine.kernels.ordering import sort_order
from sparkmine.kernels.sets import Array, Sets, slices

_BATCH = 2**17


class Itemsets(NamedTuple):
    sets: Sets
    counts: Array

    @classmethod
    def concat(cls, parts: "list[Itemsets]") -> "Itemsets":
        counts = np.concatenate([np.empty(0, np.int64), *(part.counts for part in parts)])
        return cls(Sets.concat([part.sets for part in parts]), counts)

    def take(self, rows: Array) -> "Itemsets":
        return Itemsets(self.sets.take(rows), self.counts[rows])

    def distinct(self) -> "Itemsets":
        return self.take(SetIndex(self.sets).is_first)

    def in_order(self) -> "Itemsets":
        return self.take(np.argsort(-self.counts, kind="stable")).sort_ties()

    def sort_ties(self) -> "Itemsets":
        """In order, given that the counts are."""
        return Itemsets(self.sets.take(sort_order(self.sets, _runs(self.counts))), self.counts)


def list_itemsets(cover: Intervals, max_length: int, limit: int, disjoint: bool) -> Itemsets:
    """Every itemset of the cover that is short enough, once. Raises `Overflow` past the limit."""
    cover = cover.take(np.argsort(-cover.counts, kind="stable"))
    sizes, entries = measure(cover, max_length)
    if (sizes.sum() if disjoint else sizes.max(initial=0)) > limit:
        raise Overflow

    def spell(start: int, stop: int) -> Itemsets:
        each = sizes[start:stop].astype(np.int64)
        sets = Sets(np.zeros(each.sum() + 1, np.int64), np.empty(int(entries[start:stop].sum()), np.int32))
        _spell(*cover.bottoms.slice(start, stop), *cover.extras.slice(start, stop), max_length, *sets)
        return Itemsets(sets, np.repeat(cover.counts[start:stop], each))

    def spell_distinct(start: int, stop: int) -> Itemsets:
        found = Itemsets.concat([])
        for low, high in slices(sizes[start:stop], 32 * _BATCH):
            found = Itemsets.concat([found, spell(start + low, start + high)]).distinct()
            if found.sets.rows > limit:
                raise Overflow
        return found

    # Equal itemsets have equal counts, so batches of whole runs of a count can be finished one by one.
    runs, parts = _runs(cover.counts), []
    for first, last in slices(np.diff(np.append(0, np.cumsum(sizes))[runs]), _BATCH):
        parts.append((spell if disjoint else spell_distinct)(runs[first], runs[last]).sort_ties())
        limit -= parts[-1].sets.rows
        if limit < 0:
            raise Overflow
    return Itemsets.concat(parts)


def measure(cover: Intervals, max_length: int) -> tuple[Array, Array]:
    """How many itemsets each interval has, and items in them. They are floats: either can pass 2**64."""
    sizes, entries = np.empty(cover.size), np.empty(cover.size)
    _measure(cover.bottoms.lengths, cover.extras.lengths, max_length, sizes, entries)
    return sizes, entries


def _runs(counts: Array) -> Array:
    """The bounds of the stretches of equal counts."""
    return np.append(np.flatnonzero(np.diff(counts, prepend=-1)), len(counts))


@kernel
def _measure(bottoms: Array, extras: Array, max_length: int, sizes: Array, entries: Array) -> None:
    for k in range(len(sizes)):
        sizes[k] = entries[k] = 0
        ways = 1.0
        for chosen in range(min(extras[k], max_length - bottoms[k]) + 1):
            sizes[k] += ways
            entries[k] += ways * (bottoms[k] + chosen)
            ways = ways * (extras[k] - chosen) / (chosen + 1)


@kernel
def _spell(
    b_offsets: Array,
    bottoms: Array,
    e_offsets: Array,
    extras: Array,
    max_length: int,
    offsets: Array,
    out: Array,
) -> None:
    """Start from each bottom; each extra in turn is inserted in a copy of every itemset so far."""
    rows = end = 0
    for k in range(len(b_offsets) - 1):
        if b_offsets[k + 1] - b_offsets[k] > max_length:
            continue
        first = rows
        for item in bottoms[b_offsets[k] : b_offsets[k + 1]]:
            out[end] = item
            end += 1
        rows += 1
        offsets[rows] = end
        for extra in extras[e_offsets[k] : e_offsets[k + 1]]:
            for row in range(first, rows):
                source, target = out[offsets[row] : offsets[row + 1]], out[end:]
                if len(source) < max_length:
                    carried = extra
                    for at in range(len(source)):
                        target[at], carried = min(source[at], carried), max(source[at], carried)
                    target[len(source)] = carried
                    end += len(source) + 1
                    rows += 1
                    offsets[rows] = end
