"""For each item, how often every other meets it: cut at once to its best companions, or its substitutes."""

import math
from typing import NamedTuple

import numpy as np

from sparkmine.kernels.fptree import FPTree, count_paths
from sparkmine.kernels.jit import inline, kernel
from sparkmine.kernels.sets import Array, Sets, row_of


class Pairs(NamedTuple):
    items: Array
    others: Array
    freq: Array


def best_partners(
    baskets: Sets,
    roots: Array,
    counts: Array,
    ties: Array,
    k: int,
    min_count: int,
    by_lift: bool,
    fallback: bool,
) -> tuple[Pairs, Array]:
    """For each root in the baskets its `k` best partners in order, and a mask of those that are best sellers.

    By item, `counts` has its baskets, and `ties` its place among the items' values. Baskets are not cut.
    """
    sellers = np.lexsort((ties, -counts))[: 2 * k + 1] if fallback else np.empty(0, np.int64)
    tree = FPTree.unshared(baskets, roots, whole=True)
    found = np.empty((int((np.diff(tree.header) > 0).sum()) * k + 1, 4), np.int64)
    weights = counts.astype(np.float64) if by_lift else np.ones(len(counts))
    shared, seen = np.zeros((2, len(counts) + 1), np.int64)
    used = _best(tree, weights, ties, sellers[counts[sellers] > 0], k, min_count, shared, seen, found)
    return Pairs(*found[:used, :3].T.copy()), found[:used, 3] > 0


def rare_pairs(
    baskets: Sets, roots: Array, counts: Array, n_baskets: int, categories: Sets, level: float
) -> Pairs:
    """The pairs of a root and an earlier item of one category whose count might be too low for chance.

    Those left out are sure to have a p-value above `level`. Baskets may be cut after their last root.
    """
    order = np.argsort(-counts, kind="stable")
    present = categories.take(order[counts[order] > 0])
    members = Sets.of_pairs(present.items, present.owners, categories.span)
    members = Sets(members.offsets, order[members.items].astype(np.int32))  # the most frequent first
    tree, room = FPTree.unshared(baskets, roots), 2**16
    while True:
        found, marks = np.empty((room, 3), np.int64), np.full(len(counts), -1)
        shared, seen = np.zeros((2, len(counts) + 1), np.int64)
        used = _rare(
            tree, counts, n_baskets, categories, members, math.log(level), marks, shared, seen, found
        )
        if used <= room:
            return Pairs(*found[:used].T.copy())
        room = used


@kernel
def _best(
    tree: FPTree,
    weights: Array,
    ties: Array,
    sellers: Array,
    k: int,
    min_count: int,
    shared: Array,
    seen: Array,
    found: Array,
) -> int:
    """Each row of `found` becomes (root, partner, count, is a best seller). Returns how many; one is spare.

    A partner scores its count over its weight. By item, `shared` is zero between roots.
    """
    used = 0
    for root in range(len(tree.header) - 1):
        distinct, _ = count_paths(
            tree.items, tree.nodes[tree.header[root] : tree.header[root + 1]], shared, seen
        )
        best, size = found[used : used + k + 1, 1], 0
        for other in seen[:distinct]:
            if other != root and shared[other] >= min_count:
                place = size
                while place and _is_better(other, best[place - 1], shared, weights, ties):
                    best[place] = best[place - 1]
                    place -= 1
                best[place], size = other, min(size + 1, k)
        together = size
        for other in sellers:
            if distinct and size < k and other != root and shared[other] < min_count:
                best[size] = other
                size += 1
        for place in range(size):
            found[used, 0], found[used, 2], found[used, 3] = root, shared[best[place]], place >= together
            used += 1
        for other in seen[:distinct]:
            shared[other] = 0
    return used


@inline
def _is_better(item: int, other: int, shared: Array, weights: Array, ties: Array) -> bool:
    score, other_score = shared[item] / weights[item], shared[other] / weights[other]
    if score != other_score:
        return score > other_score
    return shared[item] > shared[other] or (shared[item] == shared[other] and ties[item] < ties[other])


@kernel
def _rare(
    tree: FPTree,
    counts: Array,
    n: int,
    categories: Sets,
    members: Sets,
    log_level: float,
    marks: Array,
    shared: Array,
    seen: Array,
    found: Array,
) -> int:
    """Each row of `found` becomes (root, other, count). Returns how many there are, which may not all fit.

    By item, `marks` has the last root that it was tried with, and `shared` is zero between roots.
    """
    used = 0
    for root in range(len(tree.header) - 1):
        nodes, x = tree.nodes[tree.header[root] : tree.header[root + 1]], counts[root]
        distinct, _ = count_paths(tree.items, nodes, shared, seen)
        for category in row_of(categories, root) if len(nodes) else categories.items[:0]:
            for other in row_of(members, category):
                y, both = counts[other], shared[other]
                if x + y <= n and _log_chance(n, 0, x, y) > log_level:
                    break  # even never meeting would be no surprise, nor for any rarer item
                if other < root and marks[other] != root and both < x * (y / n):
                    marks[other] = root
                    if _log_chance(n, both, x, y) <= log_level:
                        row = min(used, len(found) - 1)
                        found[row, 0], found[row, 1], found[row, 2] = root, other, both
                        used += 1
        for other in seen[:distinct]:
            shared[other] = 0
    return used


@inline
def _log_chance(n: int, both: int, x: int, y: int) -> float:
    """That exactly so many baskets have both, less a margin for rounding. No tail from there is smaller."""
    ways = _log_factorial(x) + _log_factorial(n - x) + _log_factorial(y) + _log_factorial(n - y)
    cells = _log_factorial(both) + _log_factorial(x - both) + _log_factorial(y - both)
    return ways - cells - _log_factorial(n - x - y + both) - _log_factorial(n) - 0.01


@inline
def _log_factorial(n: int) -> float:
    return math.lgamma(n + 1.0)
