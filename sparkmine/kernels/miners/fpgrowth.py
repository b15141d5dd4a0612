"""FP-growth (Han, Pei and Yin 2000), with perfect extensions and bitmaps for dense pattern bases.

A perfect extension is an item that every basket of a pattern has. It becomes an extra of the pattern's
interval, and is not searched. That includes the single-path shortcut: the base of a node on a single path
is nothing but perfect extensions. The intervals that come out are disjoint.
"""

from typing import NamedTuple

import numpy as np

from sparkmine.kernels.bits import intersect
from sparkmine.kernels.fptree import COUNT, FPTree, count_paths, fill_bitmaps
from sparkmine.kernels.intervals import Overflow, PatternTree
from sparkmine.kernels.jit import inline, kernel
from sparkmine.kernels.search import UNLIMITED, Search
from sparkmine.kernels.sets import Array, Sets, int64, shell_sort

# Both are address space: memory is taken only as it is written.
_FIRST_CAPACITY = 2**25
_BITMAP_WORDS = 2**25
_BITMAP_COLUMNS = 2**11

# What a conditional tree costs, in words of bitmap intersected: to set up, and for each item of its base.
_TREE_COST = 200_000
_TREE_ITEM_COST = 100

# A pattern is a row: its last entry in the output, the items that it may still gain, and the number of
# itemsets in its interval. While its extensions are searched, they are bitmaps NEXT to END.
ENTRY, ROOM, ITEMSETS, NEXT, END = range(5)
USED, SPARE_ITEMSETS = range(2)


class _Output(NamedTuple):
    parents: Array
    items: Array
    counts: Array
    state: Array  # USED, SPARE_ITEMSETS


class _Scratch(NamedTuple):
    counts: Array  # by item; zero between uses
    seen: Array
    pending: Array
    keys: Array  # of the extensions of the patterns on the stack: (count, column), to sort by
    labels: Array  # by bitmap
    bitmaps: Array
    stack: Array  # of patterns


def fpgrowth(baskets: Sets, search: Search, weights: Array | None = None) -> PatternTree:
    n_items, columns = len(search.roots), min(len(search.roots), _BITMAP_COLUMNS)
    tree = FPTree.build(baskets, search.roots, weights)
    capacity = min(search.limit, _FIRST_CAPACITY)
    counts_itemsets = search.lists_all and search.max_length == UNLIMITED
    while True:
        state = np.array([0, search.limit if counts_itemsets else UNLIMITED])
        parents, items, counts = (np.empty(capacity + 1, kind) for kind in (np.int32, np.int32, np.int64))
        out = _Output(parents, items, counts, state)
        scratch = _Scratch(
            counts=np.zeros(n_items, np.int64),
            seen=np.empty(n_items + 1, np.int64),
            pending=np.empty(n_items, np.uint64),
            keys=np.empty(n_items + columns**2, np.int64),
            labels=np.empty(n_items + columns**2, np.int64),
            bitmaps=np.empty(_BITMAP_WORDS, np.uint64),
            stack=np.empty((columns + 2, 5), np.int64),
        )
        empty_set = np.array([-1, search.max_length, counts_itemsets, 0, 0])
        _grow(tree, np.arange(n_items), empty_set, search.min_count, scratch, out)
        if state[USED] <= capacity and state[SPARE_ITEMSETS] >= 0:
            return PatternTree(*(column[: state[USED]].copy() for column in out[:3]))
        if capacity == search.limit or state[SPARE_ITEMSETS] < 0:
            raise Overflow
        capacity = min(search.limit, capacity * 8)


def _grow(
    tree: FPTree, labels: Array, suffix: Array, min_count: int, scratch: _Scratch, out: _Output
) -> None:
    """Write the patterns that extend `suffix`, whose conditional tree this is; `labels` names its items."""
    item = -1
    while True:
        item, frequent = _grow_until_sparse(*tree, labels, item + 1, suffix, min_count, scratch, out)
        if not frequent:
            return
        kept = scratch.seen[:frequent][::-1].copy()
        codes = np.full(item, -1)
        codes[kept] = np.arange(frequent)
        base, weights = tree.pattern_base(item)
        conditional = FPTree.build(base.recode(codes), np.ones(frequent, bool), weights)
        _grow(conditional, labels[kept], scratch.stack[0].copy(), min_count, scratch, out)


@kernel
def _grow_until_sparse(
    items: Array,
    header: Array,
    nodes: Array,
    labels: Array,
    first: int,
    suffix: Array,
    min_count: int,
    scratch: _Scratch,
    out: _Output,
) -> tuple[int, int]:
    """Grow each item from `first` on, until one has a base too sparse for bitmaps.

    Returns that item and how many extensions it has, which are in `scratch.seen`, rarest first, with its
    pattern in `scratch.stack[0]`; or zeros at the end.
    """
    counts, seen, keys, pattern = scratch.counts, scratch.seen, scratch.keys, scratch.stack[0]
    for item in range(first, len(labels)):
        base = nodes[header[item] : header[item + 1]]
        support = 0
        for k in range(len(base)):
            support += base[k, COUNT]
        if _is_full(out):
            break
        if support < min_count:
            continue
        _extend(suffix, labels[item], pattern, out)
        frequent = length = 0
        if pattern[ROOM]:
            distinct, length = count_paths(items, base, counts, seen)
            for other in seen[:distinct]:
                if counts[other] == support:
                    _add_extra(labels[other], pattern, out)
                elif counts[other] >= min_count:
                    keys[frequent] = counts[other] * len(labels) + len(labels) - 1 - other
                    frequent += 1
                counts[other] = 0
        _report(pattern, support, out)
        shell_sort(keys[:frequent])
        for k in range(frequent):
            seen[k] = len(labels) - 1 - keys[k] % len(labels)
            keys[k] = keys[k] // len(labels) * _BITMAP_COLUMNS**2 + k
            scratch.labels[k] = labels[seen[k]]
        words = (support + 63) // 64 if frequent > 1 and pattern[ROOM] > 1 else 0
        cost = frequent * (frequent + 1) // 2 * words
        if frequent > _BITMAP_COLUMNS or cost > min(
            len(scratch.bitmaps), _TREE_COST + _TREE_ITEM_COST * length
        ):
            return item, frequent
        if words:
            fill_bitmaps(items, base, seen[:frequent], words, scratch.pending, scratch.bitmaps, counts[:0])
        pattern[NEXT], pattern[END] = 0, frequent
        _grow_on_bitmaps(words, min_count, scratch, out)
    return 0, 0


@inline
def _grow_on_bitmaps(words: int, min_count: int, scratch: _Scratch, out: _Output) -> None:
    """Depth first from `scratch.stack[0]`: each pattern's bitmap meets those of its later siblings."""
    keys, labels, bitmaps, stack = scratch.keys, scratch.labels, scratch.bitmaps, scratch.stack
    depth = 0
    while depth >= 0 and not _is_full(out):
        parent, pattern = stack[depth], stack[depth + 1]
        if parent[NEXT] == parent[END]:
            depth -= 1
            continue
        support, column = divmod(np.uint64(keys[parent[NEXT]]), np.uint64(_BITMAP_COLUMNS**2))
        own = bitmaps[int64(column) * words :]
        parent[NEXT] += 1
        _extend(parent, labels[column], pattern, out)
        end = parent[END]
        if pattern[ROOM]:
            for key in keys[parent[NEXT] : parent[END]]:
                sibling = key & (_BITMAP_COLUMNS**2 - 1)
                count = intersect(own, bitmaps[sibling * words :], bitmaps[end * words : (end + 1) * words])
                if count == int64(support):
                    _add_extra(labels[sibling], pattern, out)
                elif count >= min_count:
                    keys[end], labels[end] = count * _BITMAP_COLUMNS**2 + end, labels[sibling]
                    end += 1
        _report(pattern, int64(support), out)
        if end > parent[END]:
            shell_sort(keys[parent[END] : end])
            pattern[NEXT], pattern[END] = parent[END], end
            depth += 1


@inline
def _extend(parent: Array, item: int, pattern: Array, out: _Output) -> None:
    pattern[ENTRY], pattern[ROOM], pattern[ITEMSETS] = parent[ENTRY], parent[ROOM] - 1, parent[ITEMSETS]
    _write(item, pattern, out)


@inline
def _add_extra(item: int, pattern: Array, out: _Output) -> None:
    pattern[ITEMSETS] = min(pattern[ITEMSETS], UNLIMITED // 2) * 2
    _write(~item, pattern, out)


@inline
def _write(item: int, pattern: Array, out: _Output) -> None:
    """Past the capacity, entries are counted and all written to one spare place."""
    entry = min(out.state[USED], len(out.items) - 1)
    out.parents[entry], out.items[entry], out.counts[entry] = pattern[ENTRY], item, 0
    out.state[USED] += 1
    pattern[ENTRY] = entry


@inline
def _report(pattern: Array, count: int, out: _Output) -> None:
    out.counts[pattern[ENTRY]] = count
    out.state[SPARE_ITEMSETS] -= pattern[ITEMSETS]


@inline
def _is_full(out: _Output) -> bool:
    return out.state[USED] >= len(out.items) or out.state[SPARE_ITEMSETS] < 0
