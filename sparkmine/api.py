"""`mine`: from a DataFrame of baskets to a result."""

from typing import Any

from pyspark.sql import DataFrame

from sparkmine.mining.run import mined
from sparkmine.options import Options
from sparkmine.result import Result


def mine(
    baskets: DataFrame,
    *,
    taxonomy: DataFrame | None = None,
    item_names: DataFrame | None = None,
    **options: Any,
) -> Result:
    """Find the frequent itemsets of some baskets, and their rules. When this returns, the work is done.

    `baskets` has an array of items in the column `items_col`. The other options, all keywords, are:

    - thresholds: `min_support` (0.01), `min_count`, `top_k`, `min_confidence` (0.5)
    - what to report: `itemsets` ("all", "closed", "maximal", "generators"), `rules` ("all", "minmax",
      "basis", "none"), `max_length`, `max_consequent` (1), `max_results`, `measures`, `item_names`
    - which rules to keep: `min_lift`, `prune_redundant`, `max_p_value`
    - what to look at: `group_by`, `exclude`, `containing`, `consequent`, `taxonomy`
    - how to work, which never changes the answer: `algorithm`, `strategy`, `partitions`, `scratch_dir`
    """
    with mined(baskets, Options.of(options), taxonomy, item_names) as run:
        return Result(baskets.sparkSession, run.manifest, run.tables)
