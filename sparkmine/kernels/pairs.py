"""Count pairs of items. On sparse data there are too many to list as candidates."""

import numpy as np

from sparkmine.kernels.fptree import FPTree, count_paths
from sparkmine.kernels.intervals import Overflow
from sparkmine.kernels.jit import kernel
from sparkmine.kernels.search import Search
from sparkmine.kernels.sets import Array, Sets


def frequent_pairs(baskets: Sets, search: Search) -> tuple[Sets, Array]:
    """The pairs that the search asks for, and their counts."""
    tree = FPTree.unshared(baskets, search.roots)
    at_most = int((baskets.lengths**2).sum()) // (2 * search.min_count)
    found = np.empty((min(at_most, search.limit) + 1, 3), np.int64)
    counts, seen = np.zeros((2, len(tree.header)), np.int64)
    used = _list_pairs(*tree, search.min_count, counts, seen, found)
    if used == len(found):
        raise Overflow
    return Sets.of_width(found[:used, :2], 2), found[:used, 2].copy()


def triangle_size(first_root: int, n_items: int) -> int:
    """The cells of a pair-count array: for each root `b` in turn, a cell for each `a` below it."""
    return (n_items * (n_items - 1) - first_root * (first_root - 1)) // 2


def pairs_at(cells: Array, first_root: int, n_items: int) -> Sets:
    """The pairs that these cells of a pair-count array stand for."""
    roots = np.arange(first_root, n_items)
    starts = np.cumsum(roots) - roots
    rows = np.searchsorted(starts, cells, "right") - 1
    return Sets.of_width(np.column_stack([cells - starts[rows], roots[rows]]), 2)


@kernel
def _list_pairs(
    items: Array, header: Array, nodes: Array, min_count: int, counts: Array, seen: Array, found: Array
) -> int:
    """Rows of `found` become (item, root, count) until it is full. `counts` and `seen` are scratch."""
    used = 0
    for root in range(len(header) - 1):
        distinct, _ = count_paths(items, nodes[header[root] : header[root + 1]], counts, seen)
        for other in seen[:distinct]:
            if counts[other] >= min_count and used < len(found):
                found[used, 0], found[used, 1], found[used, 2] = other, root, counts[other]
                used += 1
            counts[other] = 0
    return used
