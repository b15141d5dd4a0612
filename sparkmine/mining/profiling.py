"""`profile`: what some baskets are like, so that a threshold can be chosen before mining them."""

from collections import Counter
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from sparkmine.mining.baskets import Baskets
from sparkmine.mining.items import top_items
from sparkmine.mining.lookups import read_names
from sparkmine.passes.ladder import climb_down
from sparkmine.spark.failures import plain_errors

_QUANTILES = {"min": 0, "median": 0.5, "p90": 0.9, "p99": 0.99, "max": 1}


@plain_errors()
def profile(
    baskets: DataFrame,
    *,
    items_col: str = "items",
    item_names: DataFrame | None = None,
    scratch_dir: str | None = None,
) -> dict[str, Any]:
    """The numbers of baskets and items, basket sizes, the top items, and a ladder of supports.

    Each rung of the `ladder` has a `support`, its `min_count`, the `frequent_items` and the number of
    `itemsets`, whose `accuracy` is "exact", "about" (from a sample) or "over".
    """
    checked = Baskets.of(baskets, items_col)
    names = read_names(item_names, checked)
    with checked.encoded(scratch_dir) as data:
        return {
            "input": checked.source.account(data.tally.totals),
            "baskets": int(data.sizes.sum()),
            "items": {"distinct": len(data.tally.items), "top": top_items(data.tally, names)},
            "basket_sizes": _describe(data.tally.lengths),
            "ladder": [rung._asdict() for rung in climb_down(data)],
        }


def _describe(histogram: Counter[int]) -> dict[str, float]:
    if not histogram:
        return {}
    sizes, baskets = np.array(sorted(histogram.items())).T
    places = np.searchsorted(np.cumsum(baskets), np.array(list(_QUANTILES.values())) * baskets.sum())
    return {
        "mean": float(np.average(sizes, weights=baskets)),
        **dict(zip(_QUANTILES, sizes[places].tolist(), strict=True)),
    }
