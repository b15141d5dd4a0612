"""The first pass, and the only one that reads the source: baskets become blocks of integer codes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.kernels.batching import batched
from sparkmine.kernels.codes import factorize, factorize_rows, sums_by_code, whole
from sparkmine.kernels.packing import Packed, clean, narrow
from sparkmine.kernels.sets import Array, Sets, offsets_of
from sparkmine.kernels.taxonomy import Taxonomy
from sparkmine.passes.messages import Addressed
from sparkmine.passes.totals import RunningTotal

BLOCKS, TALLIES = range(2)

# The columns of a tally's groups. A checksum is the sum of the baskets' hashes, and wraps around.
BASKETS, ENTRIES, CHECKSUM = range(3)

_BLOCK_ENTRIES = 2**20


class Block(NamedTuple):
    """Some baskets, with dictionaries of their own for items and for groups."""

    baskets: Packed  # unsorted
    items: pa.Array
    groups: Array
    keys: pa.Table
    hashes: Array  # by basket: later passes add them up to prove that they saw the same baskets


class Tally(NamedTuple):
    """What the driver needs to know of some blocks."""

    items: pa.Array
    item_counts: Array
    keys: pa.Table  # of the groups; with no `group_by` it has no columns, and there is one group
    groups: Array
    totals: Counter[str]
    lengths: Counter[int]  # how many baskets have each number of items

    @property
    def size(self) -> int:
        return len(self.items) + len(self.groups)

    def where(self, keep: Array) -> "Tally":
        """With only the items of this mask."""
        return self._replace(items=self.items.filter(keep), item_counts=self.item_counts[keep])

    @classmethod
    def total(cls, parts: "list[Tally]") -> "Tally":
        codes, items = factorize(pa.concat_arrays([part.items for part in parts]))
        counts = sums_by_code(codes, np.concatenate([part.item_counts for part in parts]), len(items))
        keys, groups = (
            pa.concat_tables(part.keys for part in parts),
            np.concatenate([part.groups for part in parts]),
        )
        codes, firsts = factorize_rows(keys, len(groups))
        totals: Counter[str] = sum((part.totals for part in parts), Counter())
        lengths: Counter[int] = sum((part.lengths for part in parts), Counter())
        groups = sums_by_code(codes, groups, len(firsts))
        return cls(items, counts, _take(keys, firsts), groups, totals, lengths).where(counts > 0)


@dataclass(frozen=True)
class Encoder:
    """Reads batches of an array of items, then the group keys, then columns to add up."""

    item_type: pa.DataType
    keys: pa.Schema
    counters: tuple[str, ...] = ()
    taxonomy: Taxonomy | None = None

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Addressed:
        tally = RunningTotal()
        for batch in batched(batches, _entries, _BLOCK_ENTRIES):
            block, part = self._encode(pa.Table.from_batches(batch))
            yield BLOCKS, block
            tally.add(part)
        if total := tally.value():
            yield TALLIES, total._replace(totals=total.totals + Counter(tasks=1))

    def nothing(self) -> Tally:
        """The tally of no baskets."""
        groups = np.zeros((0 if self.keys.names else 1, 3), np.int64)
        return Tally(
            pa.array([], self.item_type),
            np.empty(0, np.int64),
            self.keys.empty_table(),
            groups,
            Counter(),
            Counter(),
        )

    def _encode(self, table: pa.Table) -> tuple[Block, Tally]:
        first_counter = 1 + len(self.keys)
        counted = (pc.sum(column, min_count=0).as_py() for column in table.columns[first_counter:])
        totals = Counter(dict(zip(self.counters, counted, strict=True)))
        totals.update(rows=len(table), null_baskets=table[0].null_count, blocks=1)
        table = table.filter(table[0].is_valid()) if table[0].null_count else table

        values, lengths = pc.list_flatten(table[0]), np.asarray(pc.list_value_length(table[0]))
        codes, items = factorize(values)
        items = items.cast(self.item_type)
        baskets, counts, hashes = clean(Sets(offsets_of(lengths), codes), _hashes(items))
        totals.update(
            null_items=values.null_count,
            repeated_items=len(values) - values.null_count - len(baskets.items),
        )
        if self.taxonomy:
            baskets, items = self.taxonomy.extend(baskets, items)
            baskets, counts, _ = clean(baskets, _hashes(items))

        keys = pa.Table.from_arrays(table.columns[1:first_counter], self.keys.names).cast(self.keys)
        groups, firsts = factorize_rows(keys, baskets.rows)
        keys = _take(keys, firsts)
        sizes = [np.bincount(groups, weights) for weights in (None, baskets.lengths, hashes)]
        histogram = Counter({size: n for size, n in enumerate(np.bincount(baskets.lengths).tolist()) if n})
        totals.update(empty_baskets=histogram[0])
        tally = Tally(items, counts, keys, np.column_stack(sizes).astype(np.int64), totals, histogram)
        return Block(Packed.of(baskets), items, narrow(groups), keys, hashes), tally.where(counts > 0)


def _entries(batch: pa.RecordBatch) -> int:
    return len(batch) + pc.sum(pc.list_value_length(batch[0]), min_count=0).as_py()


def _hashes(items: pa.Array) -> Array:
    items = items.cast(pa.string()) if pa.types.is_decimal(items.type) else items
    return pd.util.hash_array(items.to_numpy(zero_copy_only=False), categorize=False)


def _take(keys: pa.Table, rows: Array) -> pa.Table:
    return pa.Table.from_arrays([whole(column.take(rows)) for column in keys.columns], schema=keys.schema)
