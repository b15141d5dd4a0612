"""FP-growth (Han, Pei and Yin 2000), with perfect extensions and bitmaps for dense pattern bases.

A perfect extension is an item that every basket of a pattern has. It becomes an extra of the pattern's
interval, and is not searched. That includes the single-path shortcut: the base of a node on a single path
is nothing but perfect extensions. The intervals that come out are disjoint.

For closed or maximal itemsets, a pattern also watches its *blockers*: the frequent items that belong to other
branches. If all its baskets have one, nothing in its branch is closed (LCM: Uno, Kiyomi and Arimura 2004).
If the pattern and all its extensions together are frequent, nothing else there is maximal (MAFIA: Burdick,
Calimlim and Gehrke 2001). So each part of a search judges its own itemsets, with no list of those found.
"""

from typing import Any, NamedTuple

import numpy as np

from sparkmine.kernels.bits import intersect
from sparkmine.kernels.fptree import COUNT, STOP, FPTree, count_paths, fill_bitmaps
from sparkmine.kernels.index import sum_equal
from sparkmine.kernels.intervals import Overflow, PatternTree
from sparkmine.kernels.jit import inline, kernel
from sparkmine.kernels.search import UNLIMITED, Search
from sparkmine.kernels.sets import Array, Sets, int64, shell_sort

# Both are address space: memory is taken only as it is written.
_FIRST_CAPACITY = 2**25
_BITMAP_WORDS = 2**25
_BITMAP_COLUMNS = 2**11
_ENTRIES_PER_RESULT = 3  # what an output of one kind may take, with the inner nodes of its tree

# What a conditional tree costs, in words of bitmap intersected: to set up, and for each item of its base.
_TREE_COST = 200_000
_TREE_ITEM_COST = 100

# Baskets that hold less than this share of the items have too few prefixes in common to repay a sort.
_SPARSE = 0.05

# A key is a count, shifted left by this, and a number: sorting keys sorts the numbers by their counts.
_KEY_BITS = 27
_NUMBER = 2**_KEY_BITS - 1

# A pattern is a row: its last entry in the output, the items that it may still gain, and the number of
# itemsets in its interval that count towards the limit. While its extensions are searched, their keys are
# NEXT to END of `_Scratch.keys`, and it has the first BLOCKERS of `_Pruning.blockers`. BLOCKED_BY is the
# key of the extension that is being searched, which will block those after it, or -1.
ENTRY, ROOM, ITEMSETS, NEXT, END, BLOCKERS, BLOCKED_BY = range(7)
USED, NEEDED, SPARE_ITEMSETS = range(3)


class _Output(NamedTuple):
    """A `PatternTree` with one spare entry. Those from `state[NEEDED]` on are in no reported interval."""

    parents: Array
    items: Array
    counts: Array
    is_counted: Array  # by label: 1, or 0 if its itemsets do not count towards the limit
    state: Array


class _Scratch(NamedTuple):
    counts: Array  # by item; zero between uses
    seen: Array  # items: a root's extensions, rarest first, and then its blockers
    pending: Array  # by item
    keys: Array  # of the extensions of the patterns on the stack, each with the number of its bitmap
    labels: Array  # by bitmap
    bitmaps: Array
    stack: Array  # of patterns, by depth


class _Pruning(NamedTuple):
    """Kernels take None in its place to find every itemset, and are then compiled without its branches."""

    blockers: Array  # keys, each with the number of its bitmap
    is_maximal: bool


def fpgrowth(baskets: Sets, search: Search, weights: Array | None = None) -> PatternTree:
    n_items, columns = len(search.roots), min(len(search.roots), _BITMAP_COLUMNS)
    pruning = None
    if search.kind != "all":
        pruning = _Pruning(np.empty(n_items + columns**2, np.int64), search.kind == "maximal")
    tree = _tree(baskets, search.roots, weights, pruning)
    most_entries = min(search.limit * _ENTRIES_PER_RESULT + 2**25, UNLIMITED) if pruning else search.limit
    capacity = min(most_entries, _FIRST_CAPACITY)
    counts_itemsets = bool(pruning) or (search.lists_all and search.max_length == UNLIMITED)
    is_counted = np.ones(n_items, np.int8) if search.uncounted is None else (~search.uncounted).view(np.int8)
    while True:
        state = np.array([0, 0, search.limit if counts_itemsets else UNLIMITED])
        parents, items, counts = (np.empty(capacity + 1, kind) for kind in (np.int32, np.int32, np.int64))
        out = _Output(parents, items, counts, is_counted, state)
        scratch = _Scratch(
            counts=np.zeros(n_items, np.int64),
            seen=np.empty(2 * n_items + 1, np.int64),
            pending=np.empty(n_items, np.uint64),
            keys=np.empty(n_items + columns**2, np.int64),
            labels=np.empty(2 * n_items + columns**2, np.int64),
            bitmaps=np.empty(_BITMAP_WORDS, np.uint64),
            stack=np.empty((columns + 2, BLOCKED_BY + 1), np.int64),
        )
        empty_set = np.array([-1, search.max_length, counts_itemsets, 0, 0, 0, -1])
        _grow(tree, np.arange(n_items), empty_set, search.min_count, pruning, scratch, out)
        if state[USED] <= capacity and state[SPARE_ITEMSETS] >= 0:
            return PatternTree(*(column[: state[NEEDED]].copy() for column in out[:3]))
        if capacity == most_entries or state[SPARE_ITEMSETS] < 0:
            raise Overflow
        capacity = min(most_entries, capacity * 8)


def _tree(baskets: Sets, roots: Array, weights: Array | None, pruning: _Pruning | None) -> FPTree:
    """Blockers come after the root in a basket, where paths that share a prefix differ."""
    if pruning is None:
        if len(baskets.items) < _SPARSE * baskets.rows * len(roots):
            return FPTree.unshared(baskets, roots, False, weights)
        return FPTree.build(baskets, roots, weights)
    distinct, weights = sum_equal(baskets, np.ones(baskets.rows, np.int64) if weights is None else weights)
    return FPTree.unshared(distinct, roots, True, weights)


def _grow(
    tree: FPTree,
    labels: Array,
    suffix: Array,
    min_count: int,
    pruning: _Pruning | None,
    scratch: _Scratch,
    out: _Output,
) -> None:
    """Write the patterns that extend `suffix`, whose conditional tree this is; `labels` names its items."""
    item = -1
    while True:
        item, frequent, blockers = _grow_until_sparse(
            tree, labels, item + 1, suffix, min_count, pruning, scratch, out
        )
        if not frequent:
            return
        kept = np.append(scratch.seen[:frequent][::-1], scratch.seen[frequent : frequent + blockers])
        codes = np.full(len(labels), -1)
        codes[kept] = np.arange(len(kept))
        base, weights = tree.pattern_base(item)
        conditional = _tree(base.recode(codes), np.arange(len(kept)) < frequent, weights, pruning)
        _grow(conditional, labels[kept], scratch.stack[0].copy(), min_count, pruning, scratch, out)


@kernel
def _grow_until_sparse(
    tree: FPTree,
    labels: Array,
    first: int,
    suffix: Array,
    min_count: int,
    pruning: Any,
    scratch: _Scratch,
    out: _Output,
) -> tuple[int, int, int]:
    """Grow each item from `first` on, until one has a base too sparse for bitmaps.

    Returns that item and how many extensions and blockers it has, which are in `scratch.seen`, with its
    pattern in `scratch.stack[0]`; or zeros at the end.
    """
    items, seen, keys, pattern = tree.items, scratch.seen, scratch.keys, scratch.stack[0]
    for item in range(first, len(labels)):
        base = tree.nodes[tree.header[item] : tree.header[item + 1]]
        support = 0
        for k in range(len(base)):
            support += base[k, COUNT]
        if _is_full(out):
            break
        if support < min_count:
            continue
        if pruning is not None:  # noqa: SIM102 (numba drops only a branch that tests nothing else)
            if _share_a_later_last_item(items, base, item):
                continue
        _extend(suffix, labels[item], pattern, out)
        frequent = blockers = length = int64(0)
        if pattern[ROOM] or pruning is not None:
            frequent, blockers, length = _count_extensions(
                items, base, item, support, labels, min_count, pruning, scratch, out
            )
        if not _settle(pattern, support, frequent, blockers, pruning, out):
            continue
        shell_sort(keys[:frequent])
        for k in range(frequent):  # from the numbers of items to those of bitmaps
            seen[k] = len(labels) - 1 - (keys[k] & _NUMBER)
            keys[k] = keys[k] & ~_NUMBER | k
            scratch.labels[k] = labels[seen[k]]
        words = (
            (support + 63) // 64
            if frequent + blockers > 1 and (pattern[ROOM] > 1 or pruning is not None)
            else 0
        )
        if pruning is not None:
            for k in range(blockers):
                seen[frequent + k] = pruning.blockers[k] & _NUMBER
                pruning.blockers[k] = pruning.blockers[k] & ~_NUMBER | frequent + k
        cost = frequent * (frequent + 1) // 2 * words
        most = min(len(scratch.bitmaps) - (blockers + 2) * words, _TREE_COST + _TREE_ITEM_COST * length)
        if frequent > _BITMAP_COLUMNS or cost > most:
            return item, frequent, blockers
        if words:
            columns = seen[: frequent + blockers]
            fill_bitmaps(items, base, columns, words, scratch.pending, scratch.bitmaps, scratch.counts[:0])
        pattern[NEXT], pattern[END], pattern[BLOCKERS], pattern[BLOCKED_BY] = 0, frequent, blockers, -1
        _grow_on_bitmaps(words, blockers, min_count, pruning, scratch, out)
    return 0, 0, 0


@inline
def _count_extensions(
    items: Array,
    base: Array,
    root: int,
    support: int,
    labels: Array,
    min_count: int,
    pruning: Any,
    scratch: _Scratch,
    out: _Output,
) -> tuple[int, int, int]:
    """Add a root's extras to `scratch.stack[0]`, and write the keys of its extensions and its blockers.

    Returns how many of each there are, and the length of its paths. A blocker in every basket makes the
    second -1.
    """
    counts = scratch.counts
    distinct, length = count_paths(items, base, counts, scratch.seen)
    frequent, blockers, is_blocked = int64(0), int64(0), False
    for other in scratch.seen[:distinct]:
        count, counts[other] = counts[other], 0
        if count < min_count or other == root:
            continue
        if pruning is not None:  # noqa: SIM102
            if other > root:
                pruning.blockers[blockers] = count << _KEY_BITS | other
                blockers, is_blocked = blockers + 1, is_blocked or count == support
                continue
        if count == support:
            _add_extra(labels[other], scratch.stack[0], pruning, out)
        else:  # of two with one count, the later item is the rarer
            scratch.keys[frequent] = count << _KEY_BITS | len(labels) - 1 - other
            frequent += 1
    return frequent, -1 if is_blocked else blockers, length


@inline
def _grow_on_bitmaps(
    words: int, shift: int, min_count: int, pruning: Any, scratch: _Scratch, out: _Output
) -> None:
    """Depth first from `scratch.stack[0]`: each pattern's bitmap meets those of its later siblings.

    The extension whose key is at place `k` past the root's own has bitmap `k + shift`, after the blockers'.
    """
    keys, labels, bitmaps, stack = scratch.keys, scratch.labels, scratch.bitmaps, scratch.stack
    depth = 0
    while depth >= 0 and not _is_full(out):
        parent, pattern = stack[depth], stack[depth + 1]
        if parent[NEXT] == parent[END]:
            depth -= 1
            continue
        key = keys[parent[NEXT]]
        support, own = key >> _KEY_BITS, bitmaps[(key & _NUMBER) * words :][:words]
        parent[NEXT] += 1
        if pruning is not None:
            if parent[BLOCKED_BY] >= 0:  # the sibling before this one, whose own branch is now done
                pruning.blockers[parent[BLOCKERS]] = parent[BLOCKED_BY]
                parent[BLOCKERS], parent[BLOCKED_BY] = parent[BLOCKERS] + 1, -1
            if _is_blocked(own, support, pruning.blockers[: parent[BLOCKERS]], bitmaps):
                continue  # nor need it block its later siblings: whatever it would, its own blocker does
            parent[BLOCKED_BY], pattern[BLOCKERS], pattern[BLOCKED_BY] = key, parent[BLOCKERS], -1
        _extend(parent, labels[key & _NUMBER], pattern, out)
        end = parent[END]
        if pattern[ROOM] or pruning is not None:
            for sibling in keys[parent[NEXT] : parent[END]]:
                number = sibling & _NUMBER
                count = intersect(own, bitmaps[number * words :], bitmaps[(end + shift) * words :][:words])
                if count == support:
                    _add_extra(labels[number], pattern, pruning, out)
                elif count >= min_count:
                    keys[end], labels[end + shift] = count << _KEY_BITS | end + shift, labels[number]
                    end += 1
        pattern[NEXT], pattern[END] = parent[END], end
        shell_sort(keys[parent[END] : end])
        if pruning is None:
            _report(pattern, support, out)
            depth += end > parent[END]
        elif pattern[ROOM] >= 0:
            spare = bitmaps[(end + shift) * words :][: 2 * words]
            if not pruning.is_maximal:
                _report(pattern, support, out)
            elif _looks_ahead(pattern, own, support, min_count, spare, pruning, scratch, out):
                continue
            depth += end > parent[END] and pattern[ROOM] > 0


@inline
def _looks_ahead(
    pattern: Array,
    own: Array,
    support: int,
    min_count: int,
    spare: Array,
    pruning: Any,
    scratch: _Scratch,
    out: _Output,
) -> bool:
    """Whether a pattern with all its extensions is frequent. If so, that is reported if it is maximal."""
    words, extensions = len(own), scratch.keys[pattern[NEXT] : pattern[END]]
    together = spare[:words]
    intersect(own, own, together)
    for key in extensions:
        support = intersect(together, scratch.bitmaps[(key & _NUMBER) * words :], together)
        if support < min_count:
            return False
    blockers = pruning.blockers[: pattern[BLOCKERS]]
    if len(extensions) <= pattern[ROOM] and not _is_extensible(
        together, min_count, blockers, scratch.bitmaps, spare[words:]
    ):
        for key in extensions:
            _add_extra(scratch.labels[key & _NUMBER], pattern, pruning, out)
        _report(pattern, support, out)
    return True


@inline
def _settle(pattern: Array, support: int, frequent: int, blockers: int, pruning: Any, out: _Output) -> bool:
    """Report a root's pattern if it is of the kind asked for, and say whether it has a branch to search."""
    if pruning is not None:
        if blockers < 0 or pattern[ROOM] < 0:
            return False
        if not pruning.is_maximal or frequent + blockers == 0:
            _report(pattern, support, out)
        return frequent > 0 and pattern[ROOM] > 0
    _report(pattern, support, out)
    return frequent > 0


@inline
def _share_a_later_last_item(items: Array, base: Array, root: int) -> bool:
    """A quick test for a blocker in every basket, which spares counting the items of a huge one."""
    last, k = items[base[0, STOP] - 1], 1
    while k < len(base) and items[base[k, STOP] - 1] == last:
        k += 1
    return k == len(base) and last != root


@inline
def _is_blocked(own: Array, support: int, blockers: Array, bitmaps: Array) -> bool:
    """Whether some blocker is in all of these baskets."""
    for key in blockers:
        if key >> _KEY_BITS >= support:
            other, word = bitmaps[(key & _NUMBER) * len(own) :], 0
            while word < len(own) and not own[word] & ~other[word]:
                word += 1
            if word == len(own):
                return True
    return False


@inline
def _is_extensible(own: Array, min_count: int, blockers: Array, bitmaps: Array, spare: Array) -> bool:
    """Whether some blocker is frequent in these baskets. The latest are the likeliest."""
    for at in range(len(blockers) - 1, -1, -1):
        if intersect(own, bitmaps[(blockers[at] & _NUMBER) * len(own) :], spare) >= min_count:
            return True
    return False


@inline
def _extend(parent: Array, item: int, pattern: Array, out: _Output) -> None:
    """The entries of any branch before this one that reported nothing are written over."""
    out.state[USED] = max(out.state[NEEDED], parent[ENTRY] + 1)
    pattern[ENTRY], pattern[ROOM] = parent[ENTRY], parent[ROOM] - 1
    pattern[ITEMSETS] = parent[ITEMSETS] * out.is_counted[item]
    _write(item, pattern, out)


@inline
def _add_extra(item: int, pattern: Array, pruning: Any, out: _Output) -> None:
    if pruning is None:
        pattern[ITEMSETS] = min(pattern[ITEMSETS], UNLIMITED // 2) << out.is_counted[item]
        _write(~item, pattern, out)
    else:  # only the top of the interval is wanted, so it is all bottom
        pattern[ROOM] -= 1
        _write(item, pattern, out)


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
    out.state[NEEDED] = out.state[USED]
    out.state[SPARE_ITEMSETS] -= pattern[ITEMSETS]


@inline
def _is_full(out: _Output) -> bool:
    return out.state[USED] >= len(out.items) or out.state[SPARE_ITEMSETS] < 0
