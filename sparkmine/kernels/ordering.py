"""Lexicographic order for sets. Sorted sets with their shared prefixes are a prefix tree in preorder."""

import numpy as np

from sparkmine.kernels.bits import prefetch
from sparkmine.kernels.jit import inline, kernel
from sparkmine.kernels.sets import Array, Sets, int64

_FEW = 16
_MAX_DIGIT = 11


def sort_order(sets: Sets, order: Array | None = None, bounds: Array | None = None) -> Array:
    """The positions of the sets, sorted. Given an `order`, each stretch between `bounds` is sorted alone."""
    bounds = np.array([0, sets.rows]) if bounds is None else bounds
    order = np.arange(sets.rows, dtype=np.int64) if order is None else order.astype(np.int64)
    keys, spare = np.empty(sets.rows, np.int64), np.empty((sets.rows, 2), np.int64)
    stack, buckets = np.empty((sets.rows // 2 + 1, 3), np.int64), np.empty(2**_MAX_DIGIT + 1, np.int64)
    _radix_sort(*sets, max(1, sets.span.bit_length()), bounds, order, keys, spare, stack, buckets)
    return order


def shared_prefixes(sets: Sets, order: Array) -> Array:
    """For each set in `order`, how many leading items it shares with the one before."""
    shared = np.zeros(len(order), np.int32)
    _compare_neighbours(*sets, order, shared)
    return shared


@kernel
def _radix_sort(
    offsets: Array,
    items: Array,
    item_bits: int,
    bounds: Array,
    order: Array,
    keys: Array,
    spare: Array,
    stack: Array,
    buckets: Array,
) -> None:
    """Most significant digit first, on keys that pack several items. `stack` holds (start, stop, depth)."""
    per_key = 62 // item_bits
    for stretch in range(len(bounds) - 1):
        top = _push(stack, int64(0), bounds[stretch], bounds[stretch + 1], -per_key)
        for k in range(bounds[stretch], bounds[stretch + 1]):
            keys[k] = 1
        while top:
            top -= 1
            start, stop, depth = stack[top, 0], stack[top, 1], stack[top, 2]
            own_keys, rows = keys[start:stop], order[start:stop]
            low = high = own_keys[0]
            for k in range(len(own_keys)):
                low, high = min(low, own_keys[k]), max(high, own_keys[k])
            if low == high:
                if low & ((1 << item_bits) - 1):  # else the sets have ended, and are equal
                    _pack(offsets, items, rows, depth + per_key, item_bits, own_keys)
                    top = _push(stack, top, start, stop, depth + per_key)
                continue
            shift = 0
            if len(rows) <= _FEW:
                _insertion_sort(own_keys, rows)
            else:
                while (high - low) >> shift >= min(len(rows), 2**_MAX_DIGIT):
                    shift += 1
                _distribute(own_keys, rows, low, shift, buckets[: ((high - low) >> shift) + 2], spare)
            run = 0
            for k in range(1, len(rows) + 1):
                if k == len(rows) or (own_keys[k] - low) >> shift != (own_keys[run] - low) >> shift:
                    top = _push(stack, top, start + run, start + k, depth)
                    run = k


@inline
def _push(stack: Array, top: int, start: int, stop: int, depth: int) -> int:
    stack[top, 0], stack[top, 1], stack[top, 2] = start, stop, depth
    return top + (stop - start > 1)


@inline
def _pack(offsets: Array, items: Array, rows: Array, depth: int, item_bits: int, keys: Array) -> None:
    """Each row's items from `depth` on, as many as fit; zero bits stand for the end of the set."""
    per_key = 62 // item_bits
    for k in range(len(rows)):
        prefetch(offsets, rows[min(k + 16, len(rows) - 1)])
        prefetch(items, offsets[rows[min(k + 8, len(rows) - 1)]])
        start = offsets[rows[k]] + depth
        packed = items[start : min(start + per_key, offsets[rows[k] + 1])]
        key = 0
        for item in packed:
            key = key << item_bits | (item + 1)
        keys[k] = key << item_bits * (per_key - len(packed))


@inline
def _insertion_sort(keys: Array, rows: Array) -> None:
    for k in range(1, len(keys)):
        key, row, slot = keys[k], rows[k], k
        while slot > 0 and keys[slot - 1] > key:
            keys[slot], rows[slot] = keys[slot - 1], rows[slot - 1]
            slot -= 1
        keys[slot], rows[slot] = key, row


@inline
def _distribute(keys: Array, rows: Array, low: int, shift: int, buckets: Array, spare: Array) -> None:
    """A counting sort on the digit `(key - low) >> shift`."""
    for k in range(len(buckets)):
        buckets[k] = 0
    for key in keys:
        buckets[np.uint64((key - low >> shift) + 1)] += 1
    for k in range(1, len(buckets)):
        buckets[k] += buckets[k - 1]
    for k in range(len(keys)):
        digit = np.uint64(keys[k] - low >> shift)
        slot = np.uint64(buckets[digit])
        buckets[digit] += 1
        spare[slot, 0], spare[slot, 1] = keys[k], rows[k]
    for k in range(len(keys)):
        keys[k], rows[k] = spare[k, 0], spare[k, 1]


@kernel
def _compare_neighbours(offsets: Array, items: Array, order: Array, shared: Array) -> None:
    """`shared[k]` becomes the length of the prefix that sets `order[k - 1]` and `order[k]` have in common."""
    for k in range(1, len(order)):
        prefetch(offsets, order[min(k + 16, len(order) - 1)])
        prefetch(items, offsets[order[min(k + 8, len(order) - 1)]])
        before = items[offsets[order[k - 1]] : offsets[order[k - 1] + 1]]
        this = items[offsets[order[k]] : offsets[order[k] + 1]]
        same = 0
        while same < min(len(before), len(this)) and before[same] == this[same]:
            same += 1
        shared[k] = same
