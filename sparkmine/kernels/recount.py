"""Count given candidates in baskets.

The baskets are projected on each candidate's rarest item, and bitmaps are built over those baskets alone.
Candidates are sorted, rarest item first, so each node of their prefix tree costs one AND and popcount.
"""

from typing import NamedTuple

import numpy as np

from sparkmine.kernels.bits import intersect, lowest_bit
from sparkmine.kernels.fptree import START, FPTree, fill_bitmaps
from sparkmine.kernels.index import ABSENT, sum_equal
from sparkmine.kernels.jit import inline, kernel
from sparkmine.kernels.ordering import shared_prefixes, sort_order
from sparkmine.kernels.sets import Array, Sets, int64, offsets_of, row_of

_TILE_WORDS = 256  # the prefix stack of a tile stays in the first-level cache
_BITMAP_WORDS = 2**22

# What to find out besides the counts.
_COUNTS, _FIRST_HOLDERS, _HOLDERS, _COMMON_EXTRAS, _CELLS = range(5)


class Cells(NamedTuple):
    """The baskets that hold a candidate's bottom but not its whole top.

    A key is the candidate's position, followed by the extras that its `weights` baskets lack.
    """

    keys: Sets
    weights: Array

    @property
    def size(self) -> int:
        return len(self.weights)

    @classmethod
    def total(cls, parts: "list[Cells]") -> "Cells":
        weights = np.concatenate([np.empty(0, np.int64), *(part.weights for part in parts)])
        return cls(*sum_equal(Sets.concat([part.keys for part in parts]), weights))


class _Findings(NamedTuple):
    counts: Array
    firsts: Array  # where in `items` the first holder starts; or, for all holders, where to stop
    common: Array  # by entry of the extras
    cell_lengths: Array
    cell_items: Array
    cells_used: Array  # of the two before; it goes on counting when they are full
    pairs: Array


class _Scratch(NamedTuple):
    column_of: Array  # by item, its bitmap among those of the current root
    columns: Array
    pending: Array
    bitmaps: Array
    stack: Array  # the holders of each prefix of the current candidate, in the current tile
    sizes: Array
    partners: Array  # by item, its count beside the current root


class Candidates:
    """Itemsets, with any extras, laid out for counting. Items are numbered from the most frequent."""

    def __init__(self, bottoms: Sets, extras: Sets | None = None) -> None:
        self.size = bottoms.rows
        self._extras = Sets.empty(self.size) if extras is None else extras
        backwards = Sets(bottoms.offsets[-1] - bottoms.offsets[::-1], bottoms.items[::-1].copy())
        order = sort_order(backwards)
        self._paths, self._shared = backwards.take(order), shared_prefixes(backwards, order)
        self._order = self.size - 1 - order
        self._span = max(bottoms.span, self._extras.span)
        self._longest = int(bottoms.lengths.max(initial=1))
        self._roots = np.flatnonzero(np.bincount(bottoms.lasts))
        self._whole = bool((self._extras.items > bottoms.lasts[self._extras.owners]).any())

    def count(self, baskets: Sets) -> Array:
        """How many baskets hold each bottom."""
        return self._scan(baskets, _COUNTS).counts

    def first_holders(self, baskets: Sets) -> Array:
        """The position of the first basket that holds each bottom, or `ABSENT`."""
        starts = self._scan(baskets, _FIRST_HOLDERS).firsts
        return np.searchsorted(baskets.offsets, starts, "right") - 1

    def holders(self, baskets: Sets, stops: Array, room: int) -> tuple[Array, Array]:
        """Pairs of a bottom and a basket before its stop that holds it: at most `room`, sorted."""
        found = self._scan(baskets, _HOLDERS, room + 1, baskets.offsets[stops])
        bottoms, starts = (column[: found.cells_used[0]] for column in (found.cell_lengths, found.cell_items))
        order = np.argsort(bottoms, kind="stable")
        return bottoms[order].astype(np.int64), baskets.owners[starts[order]]

    def common_extras(self, baskets: Sets) -> Sets:
        """The extras that are in every basket that holds their bottom."""
        return self._extras.where(self._scan(baskets, _COMMON_EXTRAS).common)

    def count_cells(self, baskets: Sets, pairs: Array | None = None) -> tuple[Array, Cells]:
        """How many baskets hold each bottom, and what those lack that do not hold its top.

        A pair-count array for the candidates' roots, if one is given, has the baskets' pairs added to it.
        """
        found = self._scan(baskets, _CELLS, room=2**22, pairs=pairs)
        if found.cells_used[1] > len(found.cell_items):
            found = self._scan(baskets, _CELLS, room=found.cells_used[1])
        cells, entries = found.cells_used
        keys = Sets(offsets_of(found.cell_lengths[:cells]), found.cell_items[:entries])
        return found.counts, Cells(*sum_equal(keys, np.ones(cells, np.int64)))

    def _scan(
        self, baskets: Sets, goal: int, room: int = 1, stops: Array | None = None, pairs: Array | None = None
    ) -> _Findings:
        n_items = max(self._span, baskets.span)
        linked = np.zeros(n_items, bool)
        linked[self._roots] = True
        found = _Findings(
            counts=np.zeros(self.size, np.int64),
            firsts=np.full(self.size, ABSENT) if stops is None else stops,
            common=np.ones(len(self._extras.items), bool),
            cell_lengths=np.empty(room, np.int32),
            cell_items=np.empty(room, np.int32),
            cells_used=np.zeros(2, np.int64),
            pairs=np.empty(0, np.uint32) if pairs is None else pairs,
        )
        tree = FPTree.unshared(baskets, linked, self._whole)
        scratch = _Scratch(
            column_of=np.full(n_items, ABSENT),
            columns=np.empty(n_items, np.int64),
            pending=np.empty(n_items, np.uint64),
            bitmaps=np.empty(max(n_items, _BITMAP_WORDS), np.uint64),
            stack=np.empty((self._longest, _TILE_WORDS), np.uint64),
            sizes=np.empty(self._longest, np.int64),
            partners=np.zeros(n_items if len(found.pairs) else 0, np.int64),
        )
        _scan(tree, self._paths, self._shared, self._order, self._extras, goal, scratch, found)
        return found


@kernel
def _scan(
    tree: FPTree,
    paths: Sets,
    shared: Array,
    order: Array,
    extras: Sets,
    goal: int,
    scratch: _Scratch,
    found: _Findings,
) -> None:
    column_of, columns, pending, bitmaps, stack, sizes, partners = scratch
    stop = cell = 0
    while stop < len(order):
        start, width = stop, int64(0)
        while stop == start or (stop < len(order) and shared[stop]):
            new_items = paths.items[paths.offsets[stop] + max(1, shared[stop]) : paths.offsets[stop + 1]]
            width = _add_columns(new_items, column_of, columns, width)
            width = _add_columns(row_of(extras, order[stop]), column_of, columns, width)
            stop += 1
        root = paths.items[paths.offsets[start]]
        base = tree.nodes[tree.header[root] : tree.header[root + 1]]
        tile_rows = 64 * min(_TILE_WORDS, len(bitmaps) // max(1, width))
        for first_row in range(0, len(base), tile_rows):
            tile = base[first_row : first_row + tile_rows]
            words = (len(tile) + 63) // 64
            if width or len(partners):
                fill_bitmaps(tree.items, tile, columns[:width], words, pending, bitmaps, partners)
            for word in range(words):
                stack[0, word] = ~np.uint64(0) >> np.uint64(max(0, 64 * (word + 1) - len(tile)))
            sizes[0], known = len(tile), 1
            for k in range(start, stop):
                known = max(1, min(known, shared[k]))
                candidate, path = order[k], row_of(paths, k)
                if goal == _FIRST_HOLDERS and found.firsts[candidate] != ABSENT:
                    continue
                while known < len(path) and sizes[known - 1]:
                    column = bitmaps[column_of[path[known]] * words :]
                    sizes[known] = intersect(stack[known - 1], column, stack[known, :words])
                    known += 1
                if sizes[known - 1]:
                    holders = stack[known - 1, :words]
                    found.counts[candidate] += sizes[known - 1]
                    if goal == _FIRST_HOLDERS:
                        found.firsts[candidate] = tile[_first_bit(holders), START]
                    elif goal == _HOLDERS:
                        _note_holders(candidate, holders, tile, found)
                    elif goal == _COMMON_EXTRAS:
                        _note_common(candidate, extras, holders, column_of, bitmaps, found.common)
                    elif goal == _CELLS:
                        _note_cells(candidate, row_of(extras, candidate), holders, column_of, bitmaps, found)
        for item in columns[:width]:
            column_of[item] = ABSENT
        if len(partners):
            row = found.pairs[cell : cell + root]
            for other in range(root):
                row[other] += partners[other]
            for other in range(len(partners)):
                partners[other] = 0
            cell += root


@inline
def _add_columns(items: Array, column_of: Array, columns: Array, width: int) -> int:
    for item in items:
        if column_of[item] == ABSENT:
            column_of[item], columns[width] = width, item
            width += 1
    return width


@inline
def _first_bit(bitmap: Array) -> int:
    word = 0
    while not bitmap[word]:
        word += 1
    return 64 * word + lowest_bit(bitmap[word])


@inline
def _note_holders(candidate: int, holders: Array, tile: Array, found: _Findings) -> None:
    used = found.cells_used
    for word in range(len(holders)):
        left = holders[word]
        while left:
            start = tile[64 * word + lowest_bit(left), START]
            if start >= found.firsts[candidate]:
                return
            found.cell_lengths[used[0]], found.cell_items[used[0]] = candidate, start
            used[0] += 1
            left &= left - np.uint64(1)


@inline
def _note_common(
    candidate: int, extras: Sets, holders: Array, column_of: Array, bitmaps: Array, common: Array
) -> None:
    for at in range(extras.offsets[candidate], extras.offsets[candidate + 1]):
        column, word = bitmaps[column_of[extras.items[at]] * len(holders) :], 0
        while common[at] and word < len(holders):
            common[at] = not holders[word] & ~column[word]
            word += 1


@inline
def _note_cells(
    candidate: int, extras: Array, holders: Array, column_of: Array, bitmaps: Array, found: _Findings
) -> None:
    words, used, last = len(holders), found.cells_used, len(found.cell_items) - 1
    for word in range(words if len(extras) else 0):
        complete = holders[word]
        for item in extras:
            complete &= bitmaps[column_of[item] * words + word]
        exceptions = holders[word] & ~complete
        while exceptions:
            bit = np.uint64(1) << np.uint64(lowest_bit(exceptions))
            exceptions ^= bit
            begin = used[1]
            found.cell_items[min(begin, last)] = candidate
            used[1] += 1
            for item in extras:
                if not bitmaps[column_of[item] * words + word] & bit:
                    found.cell_items[min(used[1], last)] = item
                    used[1] += 1
            found.cell_lengths[min(used[0], last)] = used[1] - begin
            used[0] += 1
