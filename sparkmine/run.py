"""One run, from encoded baskets to the tables and the manifest of its result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa

from sparkmine import __version__
from sparkmine.errors import TooManyResults
from sparkmine.kernels.antichains import unrelated
from sparkmine.kernels.intervals import Overflow
from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.listing import Itemsets
from sparkmine.kernels.search import UNLIMITED
from sparkmine.kernels.sets import Array
from sparkmine.lookups import absence_warning, listed_items, names_of, top_items
from sparkmine.options import Options
from sparkmine.passes import top_k
from sparkmine.passes.codes import positions
from sparkmine.passes.dataset import Dataset, Vocabulary
from sparkmine.passes.mine import Goal, TotalOverflow
from sparkmine.passes.partition import Lattices, Partition
from sparkmine.passes.plan import choose_algorithm
from sparkmine.passes.taxonomy import Taxonomy
from sparkmine.rules.answer import Question
from sparkmine.rules.batch import Rules
from sparkmine.tables import Tables

_TRIAL_SIZE = 100_000  # what a guess at the threshold for `top_k` may find before it is given up


class Run:
    def __init__(
        self, data: Dataset, options: Options, taxonomy: Taxonomy | None = None, names: pa.Table | None = None
    ) -> None:
        self.data, self.options, self.taxonomy, self.names = data, options, taxonomy, names
        self.min_counts = {group: options.count_for(n) for group, n in enumerate(data.sizes.tolist())}
        self._allowed = data.tally.where(positions(data.tally.items, self._listed("exclude")) < 0)
        is_frequent = self._allowed.item_counts >= min(self.min_counts.values(), default=1)
        self.vocabulary = Vocabulary.of(self._allowed.where(is_frequent))
        masks = (
            self.vocabulary.mask(self._listed(name)) if getattr(options, name) else None
            for name in ("containing", "consequent")
        )
        self.question = Question(options, *masks)
        self._partition = Partition(data, self.vocabulary, options.strategy, options.partitions)
        # Only itemsets with an item of each mask are wanted, so only those with one of the rarer are mined.
        self._roots = min(
            self.question.masks, key=lambda mask: self.vocabulary.counts[mask].sum(), default=None
        )

    def warnings(self) -> list[str]:
        tally = self.data.tally
        return [
            absence_warning(option, item, tally, self.names)
            for option in ("exclude", "containing", "consequent")
            for item, place in zip(
                getattr(self.options, option), positions(self._listed(option), tally.items), strict=True
            )
            if place < 0
        ]

    def tables(self) -> dict[str, pa.Table]:
        """Mine, and then finish at the driver."""
        lattices = self._find_top_k() if self.options.top_k else self._mine(self.min_counts)
        for group in sorted(self.min_counts.keys() - lattices.keys()):
            raise self._refusal("itemsets", group)
        items = self.vocabulary.items
        layout = Tables(items, names_of(items, self.names), self.data.tally.keys, self.data.sizes)
        with self.data.phases("itemsets"):
            itemsets = dict(self._itemsets(lattices))
            tables = {"itemsets": layout.itemsets(itemsets.items())}
        with self.data.phases("rules"):
            tables["rules"] = layout.rules(self._rules(lattices, itemsets), self.options.measures)
        if self.options.group_by:
            tables["groups"] = layout.groups(np.array(list(self.min_counts.values()), np.int64))
        return tables

    def manifest(self, tables: Mapping[str, pa.Table]) -> dict[str, Any]:
        manifest = {
            "version": __version__,
            "baskets": int(self.data.sizes.sum()),
            "min_count": min(self.min_counts.values(), default=self.options.count_for(0)),
            **{name: len(table) for name, table in tables.items()},
            "options": asdict(self.options) | {"group_by": self.data.tally.keys.column_names},
            "plan": {"algorithm": choose_algorithm(self.options.algorithm), **self._partition.summary()},
            "seconds": self.data.phases.seconds,
        }
        return manifest | {"items": self._describe_items(manifest["min_count"])}

    def _mine(self, min_counts: Mapping[int, int], limit: int = UNLIMITED) -> Lattices:
        """The lattices of the groups that stay within the limit, with all that their rules will need."""
        options, question = self.options, self.question
        lists_all = options.itemsets == "all" and len(question.masks) < 2 and not self.taxonomy
        # To judge whether an itemset is closed or maximal takes those one item longer.
        looks_beyond = options.max_length is not None and (
            options.itemsets in ("closed", "maximal") or options.wants_basis
        )
        most = (
            options.max_results if lists_all and not (looks_beyond or options.top_k) else options.work_limit
        )
        goal = Goal(
            choose_algorithm(options.algorithm),
            question.max_length + looks_beyond,
            min(limit, most),
            most,
            lists_all,
        )
        try:
            lattices = self._partition.mine(min_counts, goal, self._roots)
        except TotalOverflow as overflow:
            raise self._refusal("itemsets", overflow.args[0]) from None
        with self._refusing("itemsets", None):
            if self._roots is not None and (options.rules != "none" or options.itemsets == "generators"):
                lattices = self._partition.with_subsets(lattices, min_counts, self._roots, options.work_limit)
            if self.taxonomy:
                relatives = self.taxonomy.relatives(self.vocabulary.items)
                for group, each in lattices.items():
                    lattices[group] = Lattice(
                        unrelated(each.cover, relatives, most), each.baskets, each.disjoint
                    )
        return lattices

    def _find_top_k(self) -> Lattices:
        k = self.options.top_k or 0
        trial = 20 * k + max(1000, _TRIAL_SIZE // max(1, len(self.min_counts)))

        def counts_of(lattice: Lattice, in_full: bool) -> Array:
            sets, counts = self.question.itemsets(lattice, self.options.work_limit if in_full else trial)
            return counts[sets.lengths > 1]

        # k itemsets take at least log2(k) items, and none is more frequent than its rarest.
        counts = np.sort(
            self.vocabulary.counts if self._roots is None else self.vocabulary.counts[self._roots]
        )
        highest = counts[-k.bit_length() - 1 :][0] / self.data.sizes.sum() if len(counts) else 0
        found = top_k.search(
            k,
            self.data.sizes,
            highest,
            lambda at, in_full: self._mine(at, UNLIMITED if in_full else trial),
            counts_of,
        )
        self.min_counts = {group: found[group][0] for group in sorted(found)}
        return {group: lattice for group, (_, lattice) in found.items() if lattice}

    def _itemsets(self, lattices: Lattices) -> Iterator[tuple[int, Itemsets]]:
        room = self.options.max_results
        for group in sorted(group for group, lattice in lattices.items() if lattice.cover.size):
            with self._refusing("itemsets", group):
                found = self.question.itemsets(lattices[group], room)
            room -= found.sets.rows
            yield group, found

    def _rules(self, lattices: Lattices, itemsets: dict[int, Itemsets]) -> Iterator[tuple[int, Rules, Array]]:
        room = self.options.max_results
        for group in list(itemsets):
            with self._refusing("rules", group):
                for rules, counts in self.question.rules(lattices.pop(group), itemsets.pop(group), room):
                    room -= rules.size
                    yield group, rules, counts.consequent_freq

    def _describe_items(self, min_count: Any) -> dict[str, Any]:
        items, counts = self._allowed.items, self._allowed.item_counts
        top = top_items(self._allowed, self.names)
        described = {"distinct": len(items), "frequent": int((counts >= min_count).sum()), "top": top}
        if self.taxonomy:
            described["unmapped"] = int((positions(items, self.taxonomy.items) < 0).sum())
        return described

    def _listed(self, option: str) -> pa.Array:
        return listed_items(getattr(self.options, option), self.data.tally.items.type)

    @contextmanager
    def _refusing(self, what: str, group: int | None) -> Iterator[None]:
        try:
            yield
        except Overflow:
            raise self._refusal(what, group) from None

    def _refusal(self, what: str, group: int | None) -> TooManyResults:
        options, keys = self.options, self.data.tally.keys
        remedies = ["lower top_k" if options.top_k else "raise min_support or min_count", "set max_length"]
        if what == "rules":
            remedies += ["raise min_confidence", "ask for rules='basis' or 'none'"]
        elif options.algorithm == "apriori":
            remedies.append("use another algorithm than apriori, which lists every itemset on its way")
        elif options.itemsets == "all":
            remedies.append("ask for itemsets='closed' or 'maximal'")
        else:
            what = (
                f"itemsets on the way to the {options.itemsets} ones"
                if options.max_results == options.work_limit
                else what
            )
        if keys.column_names and group is not None:
            what += " at group " + ", ".join(
                f"{name}={keys[name][group].as_py()!r}" for name in keys.column_names
            )
        return TooManyResults.of(what, options.max_results, ", ".join(remedies))
