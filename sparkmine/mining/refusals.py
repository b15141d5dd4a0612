"""The error for an answer past `max_results`, with the remedies that fit the run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from sparkmine.errors import TooManyResults
from sparkmine.kernels.intervals import Overflow
from sparkmine.kernels.miners import MINERS
from sparkmine.kernels.sets import Array
from sparkmine.options import DEFAULT_GROUP_FLOOR, Options
from sparkmine.passes.plan import choose_algorithm


@dataclass(frozen=True)
class Refusals:
    options: Options
    keys: pa.Table
    sizes: Array  # by group

    @contextmanager
    def on_overflow(self, what: str, group: int | None = None) -> Iterator[None]:
        try:
            yield
        except Overflow:
            raise self.of(what, group) from None

    def of(self, what: str, group: int | None = None) -> TooManyResults:
        """Too many "itemsets" or "rules"; or, while mining, too many "intervals"."""
        options, limit = self.options, self.options.max_results
        remedies = ["lower top_k" if options.top_k else "raise min_support or min_count", "set max_length"]
        if what == "rules":
            remedies += ["raise min_confidence", "ask for rules='basis' or 'none'"]
        elif options.itemsets == "all":
            what = "itemsets"
            remedies.append("ask for itemsets='closed' or 'maximal'")
        elif what == "intervals":
            what, limit = f"itemsets on the way to the {options.itemsets} ones", options.work_limit
            if MINERS[choose_algorithm(options.algorithm)].lists_all:
                remedies.append(f"use another algorithm, since {options.algorithm} lists them all")
        if group is not None and (names := self.keys.column_names):
            what += " at group " + ", ".join(f"{name}={self.keys[name][group].as_py()!r}" for name in names)
            baskets = int(self.sizes[group])
            if not options.top_k and (count := options.count_for(baskets)) < DEFAULT_GROUP_FLOOR:
                what += f", where the threshold is only {count} of {baskets:,} baskets"
                remedies.insert(0, f"give small groups a floor with min_count={DEFAULT_GROUP_FLOOR}")
        return TooManyResults.of(what, limit, ", ".join(remedies))
