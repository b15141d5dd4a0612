"""The input flags that several commands share, and the step from them to baskets."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sparkmine.errors import OptionError
from sparkmine.io import paths as input_paths
from sparkmine.io.input_options import CHOICES, InputOptions, flag

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Command = TypeVar("Command", bound=Callable[..., Any])

# With any of these set, a path with no scheme may lie on the cluster's file system.
_CLUSTER_SIGNS = ("HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_REMOTE", "PYSPARK_GATEWAY_PORT")
_PATHLESS_FORMATS = ("table", "jdbc")


def _option(name: str, text: str, *, switch: bool = False, **settings: Any) -> tuple[str, Callable[..., Any]]:
    spelling = f"{flag(name)}/{flag('no_' + name)}" if switch else flag(name)
    if name in CHOICES:
        settings["type"] = click.Choice(CHOICES[name])
    return name, click.option(spelling, name, default=None, help=text, **settings)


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
INPUT_FLAGS = tuple(_OPTIONS)


def input_options(command: Command) -> Command:
    """Add the input flags. The command receives them as the keywords named in `INPUT_FLAGS`."""
    for option in reversed(_OPTIONS.values()):
        command = option(command)
    return command


def check_inputs(paths: Sequence[str], flags: Mapping[str, Any]) -> None:
    """Refuse wrong flags and missing local files, before the seconds that Spark takes to start."""
    options = InputOptions.of(_keywords(flags))
    if options.format not in _PATHLESS_FORMATS and not any(map(os.environ.get, _CLUSTER_SIGNS)):
        for path in input_paths.as_list(paths):
            input_paths.check_local(path)


def read_inputs(
    spark: "SparkSession", paths: Sequence[str], flags: Mapping[str, Any], keep: Iterable[str] = ()
) -> "DataFrame":
    """Baskets in an `items` column, beside the `keep` columns. `flags` may hold other flags too."""
    from sparkmine.io.reading import read_baskets

    return read_baskets(spark, paths, keep=tuple(keep), **_keywords(flags))


def read_side_table(
    spark: "SparkSession", path: str, columns: Sequence[str], flags: Mapping[str, Any]
) -> "DataFrame":
    """A file of item names or a taxonomy, taken to be in the input's encoding."""
    from sparkmine.io.reading import read_table

    return read_table(spark, path, columns, encoding=flags.get("encoding"))


def _keywords(flags: Mapping[str, Any]) -> dict[str, Any]:
    keywords = {name: flags.get(name) for name in INPUT_FLAGS}
    pairs = keywords.pop("read_option") or ()
    if not all("=" in pair for pair in pairs):
        raise OptionError("--read-option takes KEY=VALUE")
    return {**keywords, "read_options": dict(pair.split("=", 1) for pair in pairs)}
