"""What a reader knows about its baskets, for `mine` to account for in the same scan."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame

from sparkmine.naming import matches
from sparkmine.reading.fields import Drop
from sparkmine.spark.cluster import BatchFunction

USED = "_rows_used"
COUNTERS = {reason: f"_rows_{reason.name.lower()}" for reason in Drop}


class LastStep(NamedTuple):
    """A reader's last step, where it is in Python: `mine` takes it in its own task, to spare a round trip.

    The function needs `items`, the counters that `frame` has, and the `extras`. It passes other columns on.
    """

    frame: DataFrame
    function: BatchFunction
    extras: tuple[str, ...]


@dataclass(frozen=True)
class Source:
    """Baskets, with counters that say what became of the lines behind them.

    Without a `USED` counter, each row of `frame` stands for one line. Dropped lines ride on rows whose
    `items` is null, or on the basket that they were taken from.
    """

    frame: DataFrame
    counters: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    names: DataFrame | None = None
    last_step: LastStep | None = None
    keeping: Callable[[Sequence[str]], DataFrame] | None = None  # reads the baskets again, with more columns

    @classmethod
    def of(cls, baskets: DataFrame) -> "Source":
        source = vars(baskets).get("_sparkmine_source") or cls(baskets)
        if vars(baskets).get("is_cached"):  # whoever cached them wants these rows, and no second parsing
            return cls(baskets, paths=source.paths, names=source.names)
        return source

    def attach(self, baskets: DataFrame) -> DataFrame:
        """Mark `baskets` as this source's. A DataFrame derived from it holds other rows, and has no mark."""
        vars(baskets)["_sparkmine_source"] = self
        return baskets

    def scan(self, columns: Mapping[str, Column]) -> tuple[DataFrame, BatchFunction]:
        """A DataFrame, and a function that turns its batches into these columns and then the counters."""
        frame, function, extras = self.last_step or (self.frame, iter, ())
        more = [name for name in (*self.counters, *extras) if name in frame.columns]
        return frame.select(*(column.alias(name) for name, column in columns.items()), *more), function

    def account(self, totals: Mapping[str, int]) -> dict[str, Any]:
        """The manifest's `input`.

        `totals` has the sum of each counter column, and what the encode pass saw in `frame`: `rows`,
        `null_baskets`, `empty_baskets`, `null_items` and `repeated_items`.
        """
        dropped = {
            drop.name.lower(): totals[name] for drop, name in COUNTERS.items() if name in self.counters
        }
        if USED in self.counters:
            used = totals[USED]
        else:
            used = totals["rows"] - totals["null_baskets"]
            dropped["null_basket"] = totals["null_baskets"] - sum(dropped.values())
        return {
            "paths": list(self.paths),
            "rows_read": used + sum(dropped.values()),
            "rows_used": used,
            "rows_dropped": {reason: count for reason, count in dropped.items() if count},
            **{name: totals[name] for name in ("empty_baskets", "null_items", "repeated_items")},
        }


def with_columns(baskets: DataFrame, names: Sequence[str]) -> DataFrame:
    """The baskets, read again with these columns if they come straight from a reader that left any out."""
    keeping = Source.of(baskets).keeping
    return (
        keeping(names) if keeping and not all(matches(name, baskets.columns) for name in names) else baskets
    )
