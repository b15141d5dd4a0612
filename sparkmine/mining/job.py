"""What the options ask of some encoded baskets: the thresholds, the mining, and the manifest."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from sparkmine import __version__
from sparkmine.kernels.antichains import unrelated
from sparkmine.kernels.codes import positions, whole
from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.search import UNLIMITED
from sparkmine.kernels.sets import Array
from sparkmine.kernels.taxonomy import Taxonomy
from sparkmine.mining.finish import Finish
from sparkmine.mining.items import absence_warning, listed_items, names_of, top_items
from sparkmine.mining.question import Question
from sparkmine.mining.refusals import Refusals
from sparkmine.mining.tables import Tables
from sparkmine.options import ITEM_LISTS, Options
from sparkmine.passes import top_k
from sparkmine.passes.dataset import Dataset, Vocabulary
from sparkmine.passes.mine import Goal, TotalOverflow
from sparkmine.passes.partition import Lattices, Partition
from sparkmine.passes.plan import choose_algorithm

_TRIAL_SIZE = 100_000  # what guesses at the thresholds for `top_k` may find beyond a multiple of k


class Job:
    def __init__(
        self, data: Dataset, options: Options, taxonomy: Taxonomy | None = None, names: pa.Table | None = None
    ) -> None:
        self._data, self._options, self._taxonomy, self._names = data, options, taxonomy, names
        self._min_counts = {group: options.count_for(n) for group, n in enumerate(data.sizes.tolist())}
        self._allowed = data.tally.where(positions(data.tally.items, self._listed("exclude")) < 0)
        self._vocabulary = Vocabulary.of(self._allowed.where(self._allowed.item_counts >= self._min_count))
        self._question = Question(options, self._mask("containing"), self._mask("consequent"))
        self._partition = Partition(data, self._vocabulary, options.strategy, options.partitions)
        self._refusals = Refusals(options, data.tally.keys, data.sizes)
        # Only itemsets with an item of each mask are wanted, so only those with one of the rarer are mined.
        counts = self._vocabulary.counts
        self._roots = min(self._question.masks, key=lambda mask: counts[mask].sum(), default=None)

    def warnings(self) -> list[str]:
        tally, found = self._data.tally, []
        if not self._data.sizes.sum():
            return ["there are no baskets: the input is empty, or a filter has left none"]
        for option in ITEM_LISTS:
            for place in np.flatnonzero(positions(self._listed(option), tally.items) < 0):
                found.append(
                    absence_warning(option, getattr(self._options, option)[place], tally, self._names)
                )
        return found

    def tables(self) -> dict[str, pa.Table]:
        """Mine, and then finish at the driver."""
        lattices = self._mine_top_k() if self._options.top_k else self._mine(self._min_counts)
        if overflowed := self._min_counts.keys() - lattices.keys():
            raise self._refusals.of("intervals", min(overflowed))
        items = self._vocabulary.items
        layout = Tables(items, names_of(items, self._names), self._data.tally.keys, self._data.sizes)
        tables = Finish(lattices, self._question, self._refusals).tables(layout, self._data.phases)
        if self._options.group_by:
            tables["groups"] = layout.groups(np.array(list(self._min_counts.values()), np.int64))
        if self._taxonomy:
            # Named, so that a cart can name a product that is in no rule, and still get its category.
            edges = self._taxonomy.edges
            names = names_of(whole(edges["item"]), self._names)
            tables["taxonomy"] = edges if names is None else edges.append_column("name", names)
        return tables

    def manifest(self, tables: Mapping[str, pa.Table]) -> dict[str, Any]:
        items = {
            "distinct": len(self._allowed.items),
            "frequent": int((self._allowed.item_counts >= self._min_count).sum()),
            "top": top_items(self._allowed, self._names),
        }
        if self._taxonomy:
            items["unmapped"] = int((positions(self._allowed.items, self._taxonomy.items) < 0).sum())
        return {
            "version": __version__,
            "baskets": int(self._data.sizes.sum()),
            "min_count": self._min_count,
            **{name: len(table) for name, table in tables.items() if name != "taxonomy"},
            "items": items,
            "options": asdict(self._options) | {"group_by": self._data.tally.keys.column_names},
            "plan": {"algorithm": choose_algorithm(self._options.algorithm), **self._partition.summary()},
            "seconds": self._data.phases.seconds,
        }

    def _mine(self, min_counts: Mapping[int, int], limit: int = UNLIMITED) -> Lattices:
        """The lattices of the groups that stay within the limit, with all that their rules will need."""
        options, goal = self._options, self._goal(limit)
        try:
            lattices = self._partition.mine(min_counts, goal, self._roots)
        except TotalOverflow as overflow:
            raise self._refusals.of("intervals", overflow.args[0]) from None
        with self._refusals.on_overflow("intervals"):
            if self._roots is not None and (options.rules != "none" or options.itemsets == "generators"):
                needs_items = options.max_p_value is not None
                lattices = self._partition.with_subsets(lattices, min_counts, self._roots, needs_items)
            if self._taxonomy:
                relatives = self._taxonomy.relatives(self._vocabulary.items)
                for group, each in lattices.items():
                    cover = unrelated(each.cover, relatives, goal.total_limit)
                    lattices[group] = Lattice(cover, each.baskets, each.disjoint)
        return lattices

    def _goal(self, limit: int) -> Goal:
        options = self._options
        lists_all = options.itemsets == "all" and len(self._question.masks) < 2 and not self._taxonomy
        # To judge whether an itemset is closed or maximal takes those one item longer.
        judges = options.itemsets in ("closed", "maximal") or options.wants_basis
        beyond = int(judges and options.max_length is not None)
        is_the_answer = lists_all and not beyond and not options.top_k
        total = options.max_results if is_the_answer else options.work_limit
        algorithm, max_length = choose_algorithm(options.algorithm), self._question.max_length + beyond
        return Goal(algorithm, max_length, min(limit, total), total, lists_all)

    def _mine_top_k(self) -> Lattices:
        k, sizes = self._options.top_k or 0, self._data.sizes
        trial = 20 * k + max(1000, _TRIAL_SIZE // max(1, len(sizes)))

        def mine(min_counts: Mapping[int, int], in_full: bool) -> Lattices:
            return self._mine(min_counts, UNLIMITED if in_full else trial)

        def counts_of(lattice: Lattice, in_full: bool) -> Array:
            sets, counts = self._question.itemsets(lattice, self._options.work_limit if in_full else trial)
            return counts[sets.lengths > 1]

        # k itemsets take at least log2(k) items, and none is more frequent than its rarest.
        counts = self._vocabulary.counts[slice(None) if self._roots is None else self._roots]
        highest = np.sort(counts)[-k.bit_length() - 1 :][0] / sizes.sum() if len(counts) else 0
        found = top_k.search(k, sizes, highest, mine, counts_of)
        self._min_counts = {group: found[group][0] for group in sorted(found)}
        return {group: lattice for group, (_, lattice) in found.items() if lattice}

    @property
    def _min_count(self) -> int:
        return min(self._min_counts.values(), default=self._options.count_for(0))

    def _listed(self, option: str) -> pa.Array:
        return listed_items(getattr(self._options, option), self._data.tally.items.type)

    def _mask(self, option: str) -> Array | None:
        return self._vocabulary.mask(self._listed(option)) if getattr(self._options, option) else None
