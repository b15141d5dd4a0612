"""`mine`: from a DataFrame of baskets to a result."""

import warnings
from typing import Any

from pyspark.sql import DataFrame

from sparkmine.cluster import plain_errors
from sparkmine.errors import OptionError
from sparkmine.mining.baskets import Baskets
from sparkmine.mining.job import Job
from sparkmine.mining.lookups import listed_items, read_lookup, with_taxonomy
from sparkmine.mining.tables import RESULT_COLUMNS
from sparkmine.options import Options
from sparkmine.passes.taxonomy import Taxonomy
from sparkmine.result import Result
from sparkmine.rules.measures import DEFAULT, EXTRA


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
    return run(baskets, Options.of(options), taxonomy=taxonomy, item_names=item_names)


@plain_errors()
def run(
    frame: DataFrame,
    options: Options,
    *,
    taxonomy: DataFrame | None = None,
    item_names: DataFrame | None = None,
) -> Result:
    _check(options, has_taxonomy=taxonomy is not None)
    baskets = Baskets.of(frame, options.items_col, options.group_by)
    baskets, edges = with_taxonomy(baskets, read_lookup(taxonomy, "taxonomy", "parent"))
    hierarchy = (
        None if edges is None else Taxonomy.of(edges, listed_items(options.exclude, baskets.item_type))
    )
    names = read_lookup(baskets.source.names if item_names is None else item_names, "item_names", "name")

    with baskets.encoded(hierarchy, options.scratch_dir) as data:
        job = Job(data, options, hierarchy, names)
        notes = job.warnings()
        for note in notes:
            warnings.warn(note, stacklevel=4)
        tables = job.tables()

    manifest = job.manifest(tables) | {
        "input": baskets.source.account(data.tally.totals),
        "warnings": notes,
    }
    return Result(frame.sparkSession, manifest, tables if edges is None else tables | {"taxonomy": edges})


def _check(options: Options, has_taxonomy: bool) -> None:
    for name in options.measures:
        if name not in DEFAULT | EXTRA:
            raise OptionError(f"unknown measure {name!r}: the measures are {', '.join(EXTRA)}")
    for name in options.group_by:
        if str(name).lower() in RESULT_COLUMNS:
            raise OptionError(f"cannot group by {name}, since results have a column of that name: rename it")
    if has_taxonomy and options.rules == "basis":
        raise OptionError(
            "rules='basis' cannot be used with a taxonomy, which leaves itemsets without closures"
        )
