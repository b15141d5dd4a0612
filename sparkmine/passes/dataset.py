"""Encoded baskets as the later passes see them: blocks on the executors, and their tally at the driver."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkmine.errors import InputError
from sparkmine.kernels.codes import positions, row_positions
from sparkmine.kernels.packing import unpack
from sparkmine.kernels.sets import Array, Sets
from sparkmine.passes.encode import BASKETS, BLOCKS, CHECKSUM, TALLIES, Block, Tally
from sparkmine.passes.messages import Messages
from sparkmine.passes.phases import Phases


def changed_input() -> InputError:
    return InputError(
        "the baskets changed between two passes over them: mine a source that gives the same rows each time, "
        "or give scratch_dir a folder"
    )


class Ranking(NamedTuple):
    """How one search numbers the items: from the most frequent, with its roots last."""

    items: pa.Array  # by rank
    codes: Array  # by rank, the item's position in the vocabulary
    first_root: int
    keys: pa.Table

    def baskets(self, block: Block, rows: Array) -> Sets:
        """The block's baskets where the mask is true, as sorted ranks."""
        baskets = unpack([block.baskets])
        return (baskets if rows.all() else baskets.take(rows)).recode(positions(block.items, self.items))

    def groups(self, block: Block) -> Array:
        """The group of each basket of the block."""
        if not self.keys.column_names:
            return np.zeros(len(block.groups), np.int64)
        groups = row_positions(block.keys, self.keys)
        if (groups < 0).any():
            raise changed_input()
        return groups[block.groups]


class Vocabulary(NamedTuple):
    """The items that may be in the answer, sorted by value. The driver's sets hold positions in it."""

    items: pa.Array
    counts: Array

    @classmethod
    def of(cls, tally: Tally) -> "Vocabulary":
        order = pc.sort_indices(tally.items).to_numpy()
        return cls(tally.items.take(order), tally.item_counts[order])

    def mask(self, items: pa.Array) -> Array:
        return positions(self.items, items) >= 0


@dataclass(frozen=True)
class Dataset:
    blocks: Messages
    tally: Tally  # its groups are sorted by key
    cores: int
    scratch_dir: str | None
    phases: Phases

    @property
    def sizes(self) -> Array:
        """The number of baskets in each group."""
        return self.tally.groups[:, BASKETS]

    def rank(self, vocabulary: Vocabulary, min_count: int, roots: Array | None) -> Ranking:
        """Rank the items that reach the count; only itemsets with one in the mask `roots` will be mined."""
        frequent = np.flatnonzero(vocabulary.counts >= min_count)
        is_root = np.ones(len(frequent), bool) if roots is None else roots[frequent]
        codes = frequent[np.lexsort((-vocabulary.counts[frequent], is_root))]
        return Ranking(vocabulary.items.take(codes), codes, int((~is_root).sum()), self.tally.keys)

    def verify(self, groups: Array, checksums: Array) -> None:
        """Fail unless a pass has seen each of these groups' baskets, once."""
        if (checksums != self.tally.groups[groups, CHECKSUM]).any():
            raise changed_input()


@contextmanager
def dataset_of(
    encoded: Messages, nothing: Tally, cores: int, scratch_dir: str | None, phases: Phases
) -> Iterator[Dataset]:
    """Run the encode pass, and keep its blocks until the context ends."""
    with ExitStack() as stack:
        with phases("encode"):
            kept = stack.enter_context(encoded.kept(scratch_dir))
            tally = kept.at(TALLIES).total()
        if tally is None or not len(tally.groups):
            tally = nothing._replace(totals=(tally or nothing).totals)
        if names := tally.keys.column_names:
            order = pc.sort_indices(tally.keys, [(name, "ascending") for name in names]).to_numpy()
            tally = tally._replace(keys=tally.keys.take(order), groups=tally.groups[order])
        blocks = kept.at(BLOCKS).within(max(1, tally.totals["tasks"]))
        # A source that Spark could not split would leave cores idle in every later pass too.
        if 2 * tally.totals["tasks"] <= min(cores, tally.totals["blocks"] // 8):
            blocks = blocks.spread(cores)
        yield Dataset(blocks, tally, cores, scratch_dir, phases)
