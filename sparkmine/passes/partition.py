"""The Partition algorithm (Savasere, Omiecinski and Navathe 1995), from blocks to exact covers."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparkmine.kernels.border import missed, with_border
from sparkmine.kernels.intervals import Intervals, Overflow
from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.miners import MINERS
from sparkmine.kernels.pairs import pairs_at, triangle_size
from sparkmine.kernels.refine import refine
from sparkmine.kernels.search import UNLIMITED, Search
from sparkmine.kernels.sets import Array, Sets
from sparkmine.kernels.threads import in_threads
from sparkmine.passes.dataset import Dataset, Ranking, Vocabulary
from sparkmine.passes.encode import ENTRIES
from sparkmine.passes.mine import Goal, mine_pass
from sparkmine.passes.plan import CANDIDATE_LIMIT, PAIR_CELLS, Load, Plan, choose_plan, chunked
from sparkmine.passes.recount import Counted, recount_pass

Lattices = dict[int, Lattice]


@dataclass
class Partition:
    """Mines groups at their counts. A group that is past the goal's limit is left out of what it returns."""

    data: Dataset
    vocabulary: Vocabulary
    strategy: str = "auto"
    partitions: int | None = None
    plans: dict[int, Plan] = field(default_factory=dict)  # the last that each group was mined by
    candidates: int = 0
    misses: int = 0

    def mine(self, min_counts: Mapping[int, int], goal: Goal, roots: Array | None = None) -> Lattices:
        """With a mask of `roots`, only the itemsets that hold one of them."""
        ranking = self.data.rank(self.vocabulary, min(min_counts.values(), default=1), roots)
        loads = self._loads(min_counts, ranking)
        plans = {group: choose_plan(load, self.strategy, self.partitions) for group, load in loads.items()}
        found = {group: self._lattice(group, []) for group in min_counts.keys() - plans}
        while plans:
            self.plans.update(plans)
            found |= self._carry_out(plans, loads, ranking, goal)
            # Candidates can blow up where the answer is small. Fewer chunks propose fewer; one needs none.
            failed = (group for group, plan in plans.items() if group not in found and not plan.is_exact)
            plans = {group: chunked(loads[group], plans[group].chunks // 4) for group in failed}
        return found

    def with_subsets(
        self, lattices: Lattices, min_counts: Mapping[int, int], roots: Array, with_items: bool
    ) -> Lattices:
        """Add what mining with `roots` skips and rules need: subsets with no root, and maybe all items."""
        singles = Intervals.plain(Sets.of_width(np.arange(len(roots) if with_items else 0), 1))
        subsets = {
            group: Intervals.concat([lattice.cover.without(roots), singles]).merged()
            for group, lattice in lattices.items()
            if lattice.cover.size
        }
        # The fewer items are ranked, the less of each basket the recount has to look at.
        counts = np.zeros_like(self.vocabulary.counts)
        for items in (sets.items for each in subsets.values() for sets in (each.bottoms, each.extras)):
            counts[items] = self.vocabulary.counts[items]
        ranking = self.data.rank(self.vocabulary._replace(counts=counts), 1, None)
        ranks = np.full(len(roots), -1)
        ranks[ranking.codes] = np.arange(len(ranking.codes))
        candidates = {group: each.recode(ranks) for group, each in subsets.items() if each.size}
        completed = dict(lattices)
        for group, counted in recount_pass(self.data, ranking, candidates).items():
            recounted = candidates[group]._replace(counts=counted.counts)
            cover = refine(recounted, counted.cells, min_counts[group], UNLIMITED)
            completed[group] = self._lattice(group, [lattices[group].cover, cover.recode(ranking.codes)])
        return completed

    def summary(self) -> dict[str, Any]:
        """The manifest's `plan`."""
        plans = list(self.plans.values())
        return {
            "strategy": "sample" if any(plan.strategy == "sample" for plan in plans) else "partition",
            "chunks": max(1, sum(plan.chunks for plan in plans)),
            "parts": max((plan.parts for plan in plans), default=1),
            "candidates": self.candidates,
            "misses": self.misses,
        }

    def _loads(self, min_counts: Mapping[int, int], ranking: Ranking) -> dict[int, Load]:
        """Of the groups that can have a frequent itemset, the largest first."""
        if ranking.first_root == len(ranking.codes):
            return {}
        counts = self.vocabulary.counts[ranking.codes]
        # Only the baskets that hold a root are mined, and only their frequent items.
        rooted = (
            min(1, counts[ranking.first_root :].sum() / self.data.sizes.sum()) if ranking.first_root else 1
        )
        entries = self.data.tally.groups[:, ENTRIES] * (
            rooted * counts.sum() / self.data.tally.item_counts.sum()
        )
        groups = [group for group, count in min_counts.items() if self.data.sizes[group] >= count]
        per_core = max(1, entries[groups].sum()) / self.data.cores
        samples = PAIR_CELLS // max(1, triangle_size(ranking.first_root, len(ranking.codes)))
        return {
            group: Load(
                baskets=math.ceil(rooted * self.data.sizes[group]),
                entries=int(entries[group]),
                min_count=min_counts[group],
                cores=min(round(entries[group] / per_core), len(ranking.codes) - ranking.first_root),
                may_sample=place < samples,
            )
            for place, group in enumerate(sorted(groups, key=lambda group: -entries[group]))
        }

    def _carry_out(
        self, plans: Mapping[int, Plan], loads: Mapping[int, Load], ranking: Ranking, goal: Goal
    ) -> Lattices:
        covers, candidates = mine_pass(self.data, ranking, plans, loads, goal)
        found = {}
        for group, parts in covers.items():
            self.candidates += sum(part.packed.size for part in parts)
            exact = in_threads(lambda part: part.cover(ranking.codes), parts)
            found[group] = self._lattice(group, exact, MINERS[goal.algorithm].disjoint)

        sampled = {group: candidates.pop(group) for group in list(candidates) if plans[group].fraction < 1}
        search = Search(
            1, np.arange(len(ranking.codes)) >= ranking.first_root, goal.max_length, CANDIDATE_LIMIT
        )
        for group, cover in sampled.items():
            with suppress(Overflow):
                candidates[group] = with_border(cover, search)
        with_pairs = sampled.keys() & candidates.keys() if goal.max_length > 1 else ()

        to_repair = {}
        for group, counted in recount_pass(self.data, ranking, candidates, with_pairs).items():
            self.candidates += candidates[group].size
            recounted, min_count = candidates[group]._replace(counts=counted.counts), loads[group].min_count
            with suppress(Overflow):
                cover = refine(recounted, counted.cells, min_count, max(goal.limit, CANDIDATE_LIMIT))
                found[group] = self._lattice(group, [cover.recode(ranking.codes)])
                if (
                    group in sampled
                    and (misses := _misses(sampled[group], recounted, counted, ranking, min_count)).rows
                ):
                    to_repair[group] = ranking.codes[misses.lasts]
        if to_repair:
            self.misses += sum(map(len, to_repair.values()))
            repairs = self._repair({group: loads[group].min_count for group in to_repair}, to_repair, goal)
            for group in to_repair:
                cover = found.pop(group).cover
                if group in repairs:
                    found[group] = self._lattice(group, [cover, repairs[group].cover])
        return found

    def _repair(self, min_counts: Mapping[int, int], items: Mapping[int, Array], goal: Goal) -> Lattices:
        """Every itemset that a sample has lost holds a missed one, and so that one's rarest item."""
        roots = np.isin(np.arange(len(self.vocabulary.counts)), np.concatenate(list(items.values())))
        return Partition(self.data, self.vocabulary, "partition").mine(min_counts, goal, roots)

    def _lattice(self, group: int, covers: list[Intervals], disjoint: bool = False) -> Lattice:
        return Lattice(Intervals.concat(covers), int(self.data.sizes[group]), disjoint)


def _misses(
    sampled: Intervals, recounted: Intervals, counted: Counted, ranking: Ranking, min_count: int
) -> Sets:
    pairs = pairs_at(np.flatnonzero(counted.pairs >= min_count), ranking.first_root, len(ranking.codes))
    return missed(sampled, Sets.concat([recounted.bottoms.take(recounted.counts >= min_count), pairs]))
