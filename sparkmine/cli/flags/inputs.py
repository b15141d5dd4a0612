"""The input flags that several commands share, and the step from them to baskets."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from sparkmine.cli.flags import Decorator, optional, settings_of, together
from sparkmine.options import LOOKUPS
from sparkmine.reading import paths as input_paths
from sparkmine.reading.options import CHOICES, InputOptions

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


# With any of these set, a path with no scheme may lie on the cluster's file system.
_CLUSTER_SIGNS = ("HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_REMOTE", "PYSPARK_GATEWAY_PORT")


def _option(name: str, text: str, **settings: Any) -> tuple[str, Decorator]:
    return name, optional(name, text, CHOICES, **settings)


_OPTIONS = dict(
    [
        _option("layout", "A row is a basket, a line item, or a record of a table."),
        _option("items_col", "The column that holds each basket's items.", metavar="COLUMN"),
        _option("item_sep", "What separates the items inside that column.", metavar="TEXT"),
        _option("basket_col", "Line items: the basket's key. Repeatable.", metavar="COLUMN", multiple=True),
        _option("item_col", "Line items: the item.", metavar="COLUMN"),
        _option("quantity_col", "Line items: the quantity, so that returns cancel sales.", metavar="COLUMN"),
        _option("name_col", "Line items: the product name to show beside each item.", metavar="COLUMN"),
        _option("one_hot", "Table: cells say whether the column's item is present.", switch=True),
        _option("where", "Read only the rows that meet this SQL condition.", metavar="SQL"),
        _option("format", "csv, jsonl, parquet, orc, table or another Spark format.", metavar="NAME"),
        _option(
            "read_option", "An option for Spark's reader. Repeatable.", metavar="KEY=VALUE", multiple=True
        ),
        _option("sep", "The separator of a text file: one character, tab or space.", metavar="CHAR"),
        _option("encoding", "The encoding of a text file, if not UTF-8.", metavar="NAME"),
        _option("header", "Whether a text file has a header.", switch=True),
        _option("multiline", "Read each text file in one task, for quoted line breaks.", switch=True),
        _option("decimal", "The decimal mark, where a text file leaves it in doubt."),
        _option("date_order", "Day or month first, where a text file leaves it in doubt."),
        _option("skip_bad_rows", "Count and skip unreadable rows instead of stopping.", switch=True),
    ]
)
input_options = together(*_OPTIONS.values())
taxonomy_option = click.option(
    "--taxonomy", metavar="FILE", help="A table of item and parent, for rules across levels."
)
names_option = click.option(
    "--item-names", metavar="FILE", help="A table of item and name, to show products by name."
)


def check_inputs(paths: Sequence[str], flags: Mapping[str, Any]) -> list[str]:
    """Refuse wrong flags and missing local files, before the seconds that Spark takes to start.

    Returns all that will be read: these paths, and those of the taxonomy and the names.
    """
    lookups = list(_lookups(flags).values())
    is_named_format = InputOptions.of(_keywords(flags)).format is not None  # its inputs may be tables
    files = lookups if is_named_format else [*paths, *lookups]
    if files and not any(map(os.environ.get, _CLUSTER_SIGNS)):
        for path in input_paths.as_list(files):
            input_paths.check_local(path)
    return [*paths, *lookups]


def read_inputs(
    spark: "SparkSession", paths: Sequence[str], flags: Mapping[str, Any], keep: Iterable[str] = ()
) -> "DataFrame":
    """Baskets in an `items` column, beside the `keep` columns. `flags` may hold other flags too."""
    from sparkmine.reading.api import read_baskets

    return read_baskets(spark, paths, keep=tuple(keep), **_keywords(flags))


def read_lookups(spark: "SparkSession", flags: Mapping[str, Any]) -> dict[str, "DataFrame"]:
    """The taxonomy and the names that the flags give, by option, taken to be in the input's encoding."""
    from sparkmine.reading.api import read_table

    return {
        name: read_table(spark, path, LOOKUPS[name], encoding=flags["encoding"])
        for name, path in _lookups(flags).items()
    }


def _lookups(flags: Mapping[str, Any]) -> dict[str, str]:
    return {name: flags[name] for name in LOOKUPS if flags.get(name) is not None}


def _keywords(flags: Mapping[str, Any]) -> dict[str, Any]:
    keywords = {name: flags.get(name) for name in _OPTIONS}
    read_options = settings_of("--read-option", keywords.pop("read_option") or ())
    return {**keywords, "read_options": read_options}
