"""Itemsets and rules as Arrow tables, with item values, names and group keys in place of their numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sparkmine.kernels.batching import batched
from sparkmine.kernels.codes import decode
from sparkmine.kernels.listing import Itemsets
from sparkmine.kernels.sets import Array, Sets
from sparkmine.kernels.threads import in_threads
from sparkmine.rules.batch import Rules
from sparkmine.rules.columns import NAMES_OF, SIDES
from sparkmine.rules.measures import DEFAULT, EXTRA, Counts, measure_columns

RESULT_COLUMNS = {
    "items",
    "names",
    *SIDES,
    *map(NAMES_OF.get, SIDES),
    "min_count",
    *Counts._fields,
    *DEFAULT,
    *EXTRA,
}

# Small batches are joined up to this many rows, and large ones are cut: an Arrow array holds 2 GB of text.
_CHUNK_ROWS = 2**17


@dataclass(frozen=True)
class Tables:
    items: pa.Array
    names: pa.Array | None
    keys: pa.Table
    sizes: Array  # by group

    def itemsets(self, found: Iterable[tuple[int, Itemsets]]) -> pa.Table:
        """From (group, itemsets)."""
        pieces = (
            (
                group,
                Itemsets(
                    each.sets.slice(start, start + _CHUNK_ROWS), each.counts[start : start + _CHUNK_ROWS]
                ),
            )
            for group, each in found
            for start in range(0, len(each.counts), _CHUNK_ROWS)
        )

        def chunk(joined: tuple[Array, list[Itemsets]]) -> pa.Table:
            groups, (sets, freq) = joined[0], Itemsets.concat(joined[1])
            return self._table(groups, {"items": sets}, {"freq": freq, "support": freq / self.sizes[groups]})

        return pa.concat_tables(
            in_threads(chunk, _chunks((group, len(each.counts), each) for group, each in pieces))
        )

    def rules(self, found: Iterable[tuple[int, Rules, Array]], measures: Iterable[str]) -> pa.Table:
        """From (group, rules, their consequents' counts)."""
        chunks = []
        for groups, batch in _chunks((group, each.size, (each, freq)) for group, each, freq in found):
            rules = Rules.concat([each for each, _ in batch])
            consequent_freq = np.concatenate([np.empty(0, np.int64), *(freq for _, freq in batch)])
            counts = Counts(self.sizes[groups], rules.freq, rules.antecedent_freq, consequent_freq)
            numbers = dict(zip(Counts._fields[1:], counts[1:], strict=True)) | measure_columns(
                counts, measures
            )
            chunks.append(self._table(groups, dict(zip(SIDES, rules[:2], strict=True)), numbers))
        return pa.concat_tables(chunks)

    def groups(self, min_counts: Array) -> pa.Table:
        return self._table(np.arange(len(self.sizes)), {}, {"baskets": self.sizes, "min_count": min_counts})

    def _table(self, groups: Array, lists: dict[str, Sets], numbers: dict[str, Any]) -> pa.Table:
        columns = {name: self.keys[name].take(groups) for name in self.keys.column_names}
        columns |= {name: decode(sets, self.items) for name, sets in lists.items()} | numbers
        if self.names is not None:
            columns |= {NAMES_OF[name]: decode(sets, self.names) for name, sets in lists.items()}
        return pa.table(columns)


def _chunks(pieces: Iterable[tuple[int, int, Any]]) -> Iterator[tuple[Array, list[Any]]]:
    """From (group, rows, piece), lists of pieces with each row's group; at least one, to carry the schema."""
    is_empty = True
    for batch in batched(pieces, lambda each: each[1], _CHUNK_ROWS):
        groups, rows, contents = zip(*batch, strict=True)
        is_empty = False
        yield np.repeat(groups, rows), list(contents)
    if is_empty:
        yield np.empty(0, np.int64), []
