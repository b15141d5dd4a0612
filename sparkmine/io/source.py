"""What a reader knows about its baskets, for `mine` to account for in the same scan."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Source:
    """Baskets, with counters that say what became of the lines behind them."""

    frame: DataFrame
    counters: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    names: DataFrame | None = None

    @classmethod
    def of(cls, baskets: DataFrame) -> "Source":
        return vars(baskets).get("_sparkmine_source") or cls(baskets)

    def account(self, totals: Mapping[str, int]) -> dict[str, Any]:
        """The manifest's `input`.

        `totals` has the sum of each counter column, and what the encode pass saw in `frame`: `rows`,
        `null_baskets`, `empty_baskets`, `null_items` and `repeated_items`.
        """
        return {
            "paths": list(self.paths),
            "rows_read": totals["rows"],
            "rows_used": totals["rows"] - totals["null_baskets"],
            "rows_dropped": {"null_basket": totals["null_baskets"]},
            **{name: totals[name] for name in ("empty_baskets", "null_items", "repeated_items")},
        }
