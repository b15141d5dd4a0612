"""The last phases, at the driver: from each group's lattice to the tables of itemsets and rules."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa

from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.listing import Itemsets
from sparkmine.kernels.sets import Array
from sparkmine.mining.question import Question
from sparkmine.mining.refusals import Refusals
from sparkmine.mining.tables import Tables
from sparkmine.passes.phases import Phases
from sparkmine.rules.batch import Rules

# Past this many rules the rest are counted first, so that a refusal does not fill the memory.
_TRUSTED_RULES = 3_000_000


@dataclass(frozen=True)
class Finish:
    lattices: Mapping[int, Lattice]
    question: Question
    refusals: Refusals

    def tables(self, layout: Tables, phases: Phases) -> dict[str, pa.Table]:
        with phases("itemsets"):
            itemsets = dict(self._itemsets())
            tables = {"itemsets": layout.itemsets(itemsets.items())}
        with phases("rules"):
            tables["rules"] = layout.rules(self._rules_that_fit(itemsets), self.question.options.measures)
        return tables

    def _itemsets(self) -> Iterator[tuple[int, Itemsets]]:
        room = self.question.options.max_results
        for group, lattice in sorted(self.lattices.items()):
            if lattice.cover.size:
                with self.refusals.on_overflow("itemsets", group):
                    found = self.question.itemsets(lattice, room)
                room -= found.sets.rows
                yield group, found

    def _rules_that_fit(self, itemsets: Mapping[int, Itemsets]) -> Iterator[tuple[int, Rules, Array]]:
        options, kept = self.question.options, 0
        has_one_each = options.rules == "all" and options.max_consequent == 1
        will_fit = (
            has_one_each and sum(len(each.sets.items) for each in itemsets.values()) <= options.max_results
        )
        for batch in self._rules(itemsets):
            kept += batch[1].size
            if kept > _TRUSTED_RULES and not will_fit:
                deque(self._rules(itemsets), maxlen=0)
                will_fit = True
            yield batch

    def _rules(self, itemsets: Mapping[int, Itemsets]) -> Iterator[tuple[int, Rules, Array]]:
        room = self.question.options.max_results
        for group, found in itemsets.items():
            with self.refusals.on_overflow("rules", group):
                for rules, consequent_freq in self.question.rules(self.lattices[group], found, room):
                    room -= rules.size
                    yield group, rules, consequent_freq
