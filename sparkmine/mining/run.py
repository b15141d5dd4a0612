"""One run, from a DataFrame of baskets to the tables and the manifest of its result."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame

from sparkmine.errors import OptionError
from sparkmine.mining.baskets import Baskets
from sparkmine.mining.items import by_code
from sparkmine.mining.job import Job
from sparkmine.mining.lookups import Lookup, read_lookup, read_names
from sparkmine.mining.tables import RESULT_COLUMNS
from sparkmine.options import Options
from sparkmine.passes.dataset import Dataset
from sparkmine.spark.failures import plain_errors


class Run(NamedTuple):
    manifest: dict[str, Any]
    tables: dict[str, pa.Table]
    data: Dataset


@contextmanager
def mined(
    frame: DataFrame, options: Options, taxonomy: Lookup = None, item_names: Lookup = None
) -> Iterator[Run]:
    """A finished run. Its encoded baskets stay on the executors until the context ends."""
    _check(options, has_taxonomy=taxonomy is not None)
    with plain_errors():
        baskets = Baskets.of(frame, options.items_col, options.group_by)
        edges, names = read_lookup("taxonomy", taxonomy), read_names(item_names, baskets)
        # A taxonomy must know what is excluded before the scan shows which items there are.
        categories = [] if edges is None else edges.columns
        excluded = () if edges is None else by_code(options, names, *categories).exclude
        baskets = baskets.under(edges, excluded)
        with baskets.encoded(options.scratch_dir) as data:
            options = by_code(options, names, data.tally.items, *categories)
            if edges is not None and options.exclude != excluded:
                raise OptionError("exclude has one item's code that is another's name: add it to item_names")
            job = Job(data, options, baskets.taxonomy, names)
            notes = job.warnings()
            for note in notes:
                warnings.warn(note, stacklevel=4)
            tables = job.tables()
            account = baskets.source.account(data.tally.totals)
            yield Run(job.manifest(tables) | {"input": account, "warnings": notes}, tables, data)


def _check(options: Options, has_taxonomy: bool) -> None:
    for name in options.group_by:
        if str(name).lower() in RESULT_COLUMNS:
            raise OptionError(f"cannot group by {name}, since results have a column of that name: rename it")
    if has_taxonomy and options.rules == "basis":
        raise OptionError(
            "rules='basis' cannot be used with a taxonomy, which leaves itemsets without closures"
        )
