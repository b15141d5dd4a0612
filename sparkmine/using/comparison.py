"""What changed between two periods or two stores."""

from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sparkmine.errors import InputError, OptionError
from sparkmine.kernels.codes import encode, factorize_rows, vocabulary_of
from sparkmine.kernels.index import SetIndex
from sparkmine.kernels.sets import Array
from sparkmine.mining.baskets import Baskets
from sparkmine.mining.lookups import read_lookup, read_names
from sparkmine.mining.run import Run, mined
from sparkmine.options import Options
from sparkmine.rules.changes import CHANGES, judge
from sparkmine.rules.columns import NAMES_OF, SIDES
from sparkmine.rules.measures import measure_columns
from sparkmine.spark.failures import plain_errors
from sparkmine.spark.frames import to_frame
from sparkmine.using.evaluation import recount
from sparkmine.using.rule_set import RuleSet


def compare(
    before: DataFrame,
    after: DataFrame,
    *,
    alpha: float = 0.05,
    taxonomy: DataFrame | None = None,
    item_names: DataFrame | None = None,
    **options: Any,
) -> DataFrame:
    """Every rule of either DataFrame of baskets, with its counts in both and a verdict in `change`.

    Both are mined with the options of `mine`. A rule is new, gone, stronger or weaker if its p-value,
    corrected for the number of rules, is at most `alpha`; else it is steady. The surest changes come first.
    """
    table, _ = changes(before, after, Options.of(options), alpha, taxonomy=taxonomy, item_names=item_names)
    return to_frame(before.sparkSession, table)


@plain_errors()
def changes(
    before: DataFrame,
    after: DataFrame,
    options: Options,
    alpha: float,
    taxonomy: DataFrame | None = None,
    item_names: DataFrame | None = None,
) -> tuple[pa.Table, list[dict[str, Any]]]:
    """The table of `compare`, and the manifests of its two runs."""
    sides = _checked(before, after, options, alpha)
    # Both get the same names, so that a product that was renamed is excluded from both, or from neither.
    found = [read_names(item_names, side) for side in sides[: 2 if item_names is None else 1]]
    names = [each for each in found if each is not None]
    lookups = read_lookup("taxonomy", taxonomy), pa.concat_tables(names) if names else None
    with mined(before, options, *lookups) as earlier, mined(after, options, *lookups) as later:
        rules, in_before, in_after = _united(earlier, later)
        counts = dict(zip(("before", "after"), recount(rules, earlier.data, later.data), strict=True))
    change, p_value = judge(counts["before"], counts["after"], in_before, in_after, alpha)

    columns = dict(zip(rules.table.column_names, rules.table.columns, strict=True))
    for side, own in counts.items():
        measures = own._asdict() | measure_columns(own, options.measures)
        columns |= {f"{side}_{name}": values for name, values in measures.items()}
    columns |= {"p_value": p_value, "change": pa.array(CHANGES).take(change)}
    return pa.table(columns).take(np.argsort(p_value, kind="stable")), [earlier.manifest, later.manifest]


def _checked(before: DataFrame, after: DataFrame, options: Options, alpha: float) -> list[Baskets]:
    if not isinstance(alpha, Real) or not 0 < alpha < 1:
        raise OptionError(f"alpha must be between 0 and 1, not {alpha!r}")
    if options.rules == "none":
        raise OptionError("compare needs rules, and rules is 'none'")
    for name in options.group_by:
        if name.lower() == "change" or name.lower().startswith(("before_", "after_")):
            raise OptionError(f"cannot group by {name}, since a comparison has such columns: rename it")
    sides = [Baskets.of(frame, options.items_col, options.group_by) for frame in (before, after)]
    kinds = [
        ", ".join([f"{side.item_type} items", *(key.simpleString() for key in side.keys)]) for side in sides
    ]
    if kinds[0] != kinds[1]:
        raise InputError(f"before has {kinds[0]} but after has {kinds[1]}: cast one to match the other")
    return sides


def _united(earlier: Run, later: Run) -> tuple[RuleSet, Array, Array]:
    """Each rule once, without its numbers, and a mask for each side of the rules that it has."""
    group_by, tables = earlier.data.tally.keys.column_names, [earlier.tables["rules"], later.tables["rules"]]
    table = pa.concat_tables(tables, promote_options="default")
    items = vocabulary_of(*(table[side] for side in SIDES))
    keys = [
        *(table[name] for name in group_by),
        *(SetIndex(encode(table[side], items)).firsts for side in SIDES),
    ]
    codes, firsts = factorize_rows(pa.table({str(at): key for at, key in enumerate(keys)}), len(table))
    found = np.zeros((2, len(firsts)), bool)
    found[(np.arange(len(table)) >= len(tables[0])).astype(int), codes] = True
    kept = [name for name in (*group_by, *SIDES, *map(NAMES_OF.get, SIDES)) if name in table.column_names]
    return RuleSet(table.select(kept).take(firsts), tuple(group_by)), found[0], found[1]
