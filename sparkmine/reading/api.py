"""Files, tables and DataFrames to baskets: a format opens a table, and a layout makes baskets of its rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from sparkmine import urls
from sparkmine.errors import InputError, OptionError
from sparkmine.reading import paths as input_paths
from sparkmine.reading.fields import DROPPED, Field
from sparkmine.reading.files import Files
from sparkmine.reading.formats import open_table
from sparkmine.reading.frame_table import FrameTable
from sparkmine.reading.layouts import attributes, baskets, lines
from sparkmine.reading.options import InputOptions
from sparkmine.reading.table import Table
from sparkmine.spark.columns import check_frame, quoted
from sparkmine.spark.failures import plain_errors

_LAYOUTS = {"baskets": baskets.read, "lines": lines.read, "table": attributes.read}
_FILE_OPTIONS = ("format", "read_options", "sep", "encoding", "header", "multiline", "decimal", "date_order")


def read_baskets(spark: SparkSession, paths: input_paths.Paths, **options: Any) -> DataFrame:
    """Read files, folders, globs or catalog tables as a DataFrame with an `items` array column.

    The keywords are the command line's input options (docs/input.md), such as `basket_col`, `item_col`,
    `where` and `encoding`, and `keep`, which names columns to carry along. Given this very DataFrame,
    `mine` accounts for every line of the input in its manifest, and can group by any column of it.
    """
    settings, given = InputOptions.of(options), input_paths.as_list(paths)
    columns = [settings.items_col, *settings.basket_col, settings.item_col, settings.quantity_col]
    wanted = [*filter(None, [*columns, settings.name_col]), *settings.keep]
    with _opened(spark, given, settings, wanted) as table:
        again = partial(read_baskets, spark, given, **options)
        return _make_baskets(table, settings, given, again)


def to_baskets(rows: DataFrame, **options: Any) -> DataFrame:
    """Make baskets of a DataFrame, as `read_baskets` does of files.

    For line items, give `basket_col` (one column or several), `item_col` and perhaps `quantity_col`: an
    item stays in a basket if its quantities there sum to more than zero.
    """
    check_frame(rows, "the input of to_baskets")
    for name in options.keys() & _FILE_OPTIONS:
        raise OptionError(f"{name} is for files, which read_baskets reads")
    settings = InputOptions.of(options)
    with _plain_spark_errors("the DataFrame", (), settings):
        again = partial(to_baskets, rows, **options)
        return _make_baskets(FrameTable(rows, "the DataFrame", settings), settings, (), again)


def read_table(
    spark: SparkSession, paths: input_paths.Paths, columns: Sequence[str], **options: Any
) -> DataFrame:
    """Read some columns of a lookup file, such as item names or a taxonomy. Blank cells are null."""
    with _opened(spark, paths, InputOptions.of({**options, "layout": "table"}), columns) as table:
        return table.select({name: Field(name) for name in columns}).where(f"{DROPPED} IS NULL").drop(DROPPED)


def _make_baskets(
    table: Table, options: InputOptions, paths: Sequence[str], again: Callable[..., DataFrame]
) -> DataFrame:
    source = _LAYOUTS[options.layout or "baskets"](table, options)
    kept = [quoted(name) for name in source.frame.columns if name not in ("items", *source.counters)]
    # `mine` counts repeats itself, and has no use for an order that a shuffle does not keep.
    items = "array_sort(array_distinct(items)) AS items" if options.layout == "lines" else "items"
    clean = source.frame.where("items IS NOT NULL").selectExpr(*kept, items)

    def keeping(names: Sequence[str]) -> DataFrame:
        return again(keep=(*options.keep, *names))

    return replace(source, paths=tuple(map(urls.redact, paths)), keeping=keeping).attach(clean)


@contextmanager
def _opened(
    spark: SparkSession, paths: input_paths.Paths, options: InputOptions, wanted: Sequence[str]
) -> Iterator[Table]:
    files = Files(spark, input_paths.as_list(paths), dict(options.read_options))
    with _plain_spark_errors(files.name, files.given, options):
        yield open_table(files, options, wanted)


@contextmanager
def _plain_spark_errors(name: str, paths: Sequence[str], options: InputOptions) -> Iterator[None]:
    """Spark's own error stays out of the traceback, since it may quote a password."""
    try:
        with plain_errors():
            yield
    except (PySparkException, Py4JJavaError) as error:
        text = error.java_exception.toString() if isinstance(error, Py4JJavaError) else str(error)
        cause = urls.scrub(text.split("Most recent failure: ")[-1], paths, options.secrets)
        raise InputError(f"cannot read {name}: {cause.partition(' SQLSTATE')[0]}") from None
