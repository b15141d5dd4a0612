"""What the layouts share: the columns that they carry through, and the counting of dropped rows."""

from collections.abc import Iterable

from pyspark.sql import DataFrame

from sparkmine.errors import OptionError
from sparkmine.io.columns import DROPPED, Drop, Field, fold
from sparkmine.io.source import COUNTERS, Source
from sparkmine.io.table import quoted


def carried(names: Iterable[str], if_blank: Drop | None = None) -> dict[str, Field]:
    """Fields that come out beside `items`, under the names that the caller gave."""
    fields = {name: Field(name, if_blank=if_blank) for name in names}
    if "items" in map(fold, fields):
        raise OptionError(
            "a column named items cannot be a basket key or a group: that name is for the baskets"
        )
    return fields


def count_dropped(drops: Iterable[Drop], rows: str) -> dict[str, str]:
    """SQL for each counter, where a row of the frame stands for `rows` rows of the input."""
    return {COUNTERS[drop]: f"IF({DROPPED} = {drop.value}, {rows}, 0L) AS {COUNTERS[drop]}" for drop in drops}


def a_basket_a_row(frame: DataFrame, kept: Iterable[str], drops: Iterable[Drop]) -> Source:
    counters = count_dropped(drops, "1L")
    items = f"IF({DROPPED} IS NULL, items, NULL) AS items" if counters else "items"
    return Source(frame.selectExpr(*map(quoted, kept), items, *counters.values()), tuple(counters))
