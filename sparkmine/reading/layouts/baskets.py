"""The baskets layout: each row has a basket's items, in an array or in one delimited cell."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkmine.errors import InputError
from sparkmine.naming import matches
from sparkmine.reading.fields import DROPPED, Drop, Field
from sparkmine.reading.layouts.rows import a_basket_a_row, carried
from sparkmine.reading.options import WHITESPACE, InputOptions
from sparkmine.reading.source import Source
from sparkmine.reading.table import Table, bad_row
from sparkmine.reading.text.sniff import SEPARATORS
from sparkmine.spark.columns import is_atomic, listed

_BRACKETS = r"(?s)^\s*[\[{(](.*)[\]})]\s*$"
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""


def read(table: Table, options: InputOptions) -> Source:
    column = options.items_col or "items"
    if options.items_col is None and not matches(column, table.columns):
        raise InputError(
            f"{table.name} has no column 'items'; its columns are {listed(table.columns)}: for line items "
            "add --basket-col and --item-col, for a column of baskets --items-col, or for a row of "
            "attributes --layout table"
        )
    kept = carried((), options.keep)
    frame = table.select({**kept, "items": Field(column)})
    kind, drops = frame.schema["items"].dataType, set(table.drops)
    if isinstance(kind, T.StringType):
        frame, drops = _split_cells(frame, table, column, options), drops | {Drop.BAD_ROW}
    elif not (isinstance(kind, T.ArrayType) and is_atomic(kind.elementType)):
        advice = f" (a field of a struct is {column}.FIELD)" * ("struct<" in kind.simpleString())
        raise InputError(
            f"{table.name}: {column} holds {kind.simpleString()}, not an array or delimited text{advice}"
        )
    return replace(a_basket_a_row(frame, kept, drops), names=table.item_names())


def _split_cells(frame: DataFrame, table: Table, column: str, options: InputOptions) -> DataFrame:
    sample = [row[0].strip() for row in table.sample([column]) if row[0] and row[0].strip()]
    lists = [match[1].strip() for cell in sample if (match := re.match(_BRACKETS, cell))]
    cell = F.col("items")
    if len(lists) <= len(sample) / 2:
        sep = options.item_sep or _find_sep(sample, f"{table.name}: {column}")
        pattern = r"\s+" if sep == WHITESPACE else rf"\s*\Q{sep}\E\s*"
        return frame.withColumn("items", F.array_remove(F.split(cell, pattern), ""))
    # A list as JSON, pandas, NumPy or Postgres writes one: in brackets, with items that may be in quotes.
    sep = options.item_sep or _find_sep(
        [re.sub(_QUOTED, "0", inside) for inside in lists], f"{table.name}: {column}"
    )
    mark = r"\s" if sep == WHITESPACE else re.escape(sep)
    inside = F.regexp_extract(cell, _BRACKETS, 1)
    items = F.transform(F.regexp_extract_all(inside, F.lit(rf"{_QUOTED}|[^\s{mark}][^{mark}]*"), 0), _unquote)
    refusal = bad_row(options, f"{table.name}: {column} is not a list in brackets like the others, in ", cell)
    dropped = F.coalesce(F.col(DROPPED), F.when(~cell.rlike(_BRACKETS), refusal))
    return frame.withColumns({"items": items, DROPPED: dropped})


def _unquote(item: Column) -> Column:
    parsed = F.from_json(F.concat(F.lit("["), item, F.lit("]")), "array<string>")[0]
    return F.trim(F.coalesce(F.when(item.rlike("^['\"]"), parsed), item))


def _find_sep(cells: Sequence[str], place: str) -> str:
    counts = {sep: sum(sep in cell for cell in cells) for sep in SEPARATORS}
    likely = [sep for sep, count in counts.items() if count > max(counts.values()) / 2]
    if not likely and any(WHITESPACE in cell for cell in cells):
        is_numeric = all(re.fullmatch(r"[\d\s]*", cell) for cell in cells)
        likely = [WHITESPACE] if is_numeric else [WHITESPACE, ","]
    if len(likely) > 1:
        marks = " or ".join(map(repr, likely))
        raise InputError(f"{place} may have {marks} between its items: say which with --item-sep")
    return likely[0] if likely else ","
