"""The second pass: run the local miner on every unit, and merge what they find."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sparkmine.kernels.intervals import Intervals, Overflow
from sparkmine.kernels.local import Mined, mine_locally
from sparkmine.kernels.search import Search
from sparkmine.passes.dataset import Dataset, Ranking, changed_input
from sparkmine.passes.deal import Dealer, Hand, Unit
from sparkmine.passes.encode import ENTRIES, Block
from sparkmine.passes.messages import Addressed, Messages, Step
from sparkmine.passes.plan import CANDIDATE_LIMIT, Load, Plan
from sparkmine.passes.totals import RunningTotal

REPORTS, COVERS = range(2)

# Up to this many entries read in all, or with two tasks, reading every block in every task beats a shuffle.
_REREAD_ENTRIES = 100_000_000
_REREAD_TASKS = 32


class Goal(NamedTuple):
    """What to mine in each group. The limits count intervals; `Search` has the other fields' meanings."""

    algorithm: str
    max_length: int
    limit: int
    total_limit: int  # of all groups together
    lists_all: bool


class TotalOverflow(Exception):
    """All groups together are past the limit. The argument is the largest."""


class Report(NamedTuple):
    """What units have found, by group, short of the covers of exact plans."""

    candidates: dict[int, Intervals]
    sizes: Counter[int]  # of those covers
    overflows: set[int]
    checksums: Counter[tuple[int, int]]  # by group and part

    @property
    def size(self) -> int:
        return len(self.checksums) + sum(each.size for each in self.candidates.values())

    @classmethod
    def total(cls, parts: "list[Report]") -> "Report":
        total = cls({}, Counter(), set(), Counter())
        proposed: dict[int, list[Intervals]] = {}
        for part in parts:
            total.sizes.update(part.sizes)
            total.overflows.update(part.overflows)
            total.checksums.update(part.checksums)
            for group, candidates in part.candidates.items():
                proposed.setdefault(group, []).append(candidates)
        for group in proposed.keys() - total.overflows:
            merged = Intervals.concat(proposed[group]).merged() if proposed[group][1:] else proposed[group][0]
            if merged.size > CANDIDATE_LIMIT:
                total.overflows.add(group)
            else:
                total.candidates[group] = merged
        return total


def mine_pass(
    data: Dataset, ranking: Ranking, plans: Mapping[int, Plan], loads: Mapping[int, Load], goal: Goal
) -> tuple[dict[int, list[Mined]], dict[int, Intervals]]:
    """By group, the covers of exact plans and the candidates of others. One that overflows has neither."""
    miner = _Miner(Dealer(ranking, plans, loads, data.cores), plans, goal, is_alone=len(data.sizes) == 1)
    found = _run(data, miner)
    # Each task stays within the limit, but many together need not: then sizes come first, and covers wait.
    is_bounded = miner.dealer.tasks <= 2
    with data.phases("mine"), nullcontext(found) if is_bounded else found.kept(data.scratch_dir) as found:
        early = found.collect() if is_bounded else [found.at(REPORTS).total()]
        report = RunningTotal(each for each in early if isinstance(each, Report)).value()
        if report is None:
            raise changed_input()
        overflows = report.overflows | {group for group, size in report.sizes.items() if size > goal.limit}
        if report.sizes.total() > goal.total_limit:
            raise TotalOverflow(report.sizes.most_common(1)[0][0])
        late = found.at(COVERS).collect() if report.sizes and not is_bounded else []

    whole = [
        (group, part) for group, plan in plans.items() if plan.fraction == 1 for part in range(plan.parts)
    ]
    seen = np.array([report.checksums[key] % 2**64 for key in whole], np.uint64).view(np.int64)
    data.verify(np.array([group for group, _ in whole], np.int64), seen)
    covers: dict[int, list[Mined]] = {group: [] for group in report.sizes.keys() - overflows}
    for group, mined in (pair for each in early + late if isinstance(each, list) for pair in each):
        covers.get(group, []).append(mined)
    return covers, {group: each for group, each in report.candidates.items() if group not in overflows}


def _run(data: Dataset, miner: "_Miner") -> Messages:
    tasks = miner.dealer.tasks
    rereads = tasks * int(data.tally.groups[:, ENTRIES].sum())
    needs_all = miner.is_alone and miner.plans[0].is_exact and not miner.dealer.ranking.first_root
    if (tasks <= 2 and needs_all) or (tasks <= _REREAD_TASKS and rereads <= _REREAD_ENTRIES):
        steps: list[Step] = [partial(miner.deal_and_mine, task) for task in range(tasks)]
        return data.blocks.map_all(steps)
    return data.blocks.map(miner.dealer.deal).routed(tasks).map(miner.mine)


@dataclass(frozen=True)
class _Miner:
    dealer: Dealer
    plans: Mapping[int, Plan]
    goal: Goal
    is_alone: bool  # whether there is one group

    def deal_and_mine(self, task: int, blocks: Iterator[Block]) -> Addressed:
        return self.mine(hand for _, hand in self.dealer.deal(blocks, only=task))

    def mine(self, hands: Iterator[Hand]) -> Addressed:
        total, covers, overflows, size = RunningTotal(), [], set(), 0
        for unit in self.dealer.units(hands):
            report = Report({}, Counter(), set(), Counter({(unit.group, unit.part): int(unit.checksum)}))
            try:
                if unit.group in overflows or size > self.goal.total_limit:
                    raise Overflow
                mined = self._mine_unit(unit)
            except Overflow:
                overflows.add(unit.group)
                report.overflows.add(unit.group)
            else:
                if self.plans[unit.group].is_exact:
                    covers.append((unit.group, mined))
                    report.sizes[unit.group] = mined.packed.size
                    size += mined.packed.size
                else:
                    report.candidates[unit.group] = mined.cover()
            total.add(report)
        yield REPORTS, total.value() or Report.total([])
        yield COVERS, covers

    def _mine_unit(self, unit: Unit) -> Mined:
        plan, goal, ranking = self.plans[unit.group], self.goal, self.dealer.ranking
        ranks = np.arange(len(ranking.codes))
        roots = (ranks >= ranking.first_root) & (ranks % plan.parts == unit.part)
        search = Search(plan.local_count, roots, goal.max_length, CANDIDATE_LIMIT)
        if plan.is_exact:
            search = search._replace(limit=goal.limit, lists_all=goal.lists_all)
        return mine_locally(
            goal.algorithm, unit.baskets, search, all_frequent=self.is_alone and plan.is_exact
        )
