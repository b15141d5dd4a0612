"""What the layouts share: the columns that they carry through, and the counting of dropped rows."""

from collections.abc import Iterable, Mapping, Sequence

from pyspark.sql import DataFrame

from sparkmine.errors import OptionError
from sparkmine.naming import fold
from sparkmine.reading.fields import DROPPED, Drop, Field
from sparkmine.reading.source import COUNTERS, Source
from sparkmine.spark.columns import quoted


def carried(keys: Iterable[str], keep: Sequence[str], if_no_key: Drop | None = None) -> dict[str, Field]:
    """The fields that come out beside `items`. They travel under plain names: `mapInArrow` trips on a dot."""
    fields = {fold(name): Field(name, if_blank=if_no_key) for name in keys}
    for name in keep:
        fields[fold(name)] = fields.get(fold(name), Field(name))._replace(column=name)
    if "items" in fields:
        raise OptionError(
            "a column named items cannot be a basket key or a group: the baskets take that name"
        )
    return {f"_carried_{index}": field for index, field in enumerate(fields.values())}


def as_given(fields: Mapping[str, Field]) -> list[str]:
    """SQL that gives the carried fields the names that the caller used."""
    return [f"{name} AS {quoted(field.column)}" for name, field in fields.items()]


def count_dropped(drops: Iterable[Drop], rows: str) -> dict[str, str]:
    """SQL for each counter, where a row of the frame stands for `rows` rows of the input."""
    return {
        COUNTERS[drop]: f"IF({DROPPED} = {drop.value}, {rows}, 0L) AS {COUNTERS[drop]}"
        for drop in sorted(drops)
    }


def a_basket_a_row(frame: DataFrame, kept: Mapping[str, Field], drops: Iterable[Drop]) -> Source:
    counters = count_dropped(drops, "1L")
    items = f"IF({DROPPED} IS NULL, items, NULL) AS items" if counters else "items"
    return Source(frame.selectExpr(*as_given(kept), items, *counters.values()), tuple(counters))
