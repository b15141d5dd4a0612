"""`sparkmine mine`: from basket files to rules."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from sparkmine.cli.config import config_option
from sparkmine.cli.inputs import check_inputs, input_options, read_inputs, read_side_table
from sparkmine.cli.mining_flags import mining_options, options_of
from sparkmine.cli.progress import showing_progress
from sparkmine.cli.session import is_local, spark_options, spark_session
from sparkmine.errors import OptionError
from sparkmine.io.paths import is_url, redact

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SIDE_TABLES = {"taxonomy": ("item", "parent"), "item_names": ("item", "name")}


@click.command()
@click.argument("input", nargs=-1)
@click.option("--output", "-o", metavar="DIR", help="Save the result in this folder.")
@click.option("--overwrite/--no-overwrite", help="Replace an older result in that folder.")
@config_option
@mining_options
@click.option("--taxonomy", metavar="FILE", help="A table of item and parent, for rules across levels.")
@click.option("--item-names", metavar="FILE", help="A table of item and name, to show products by name.")
@input_options
@click.option("--top", type=click.IntRange(0), default=20, metavar="N", help="How many rules to print.")
@click.option("--quiet", is_flag=True, help="Show no progress.")
@spark_options
def command(**flags: Any) -> None:
    """Find frequent itemsets and rules in the baskets of INPUT: files, folders, globs or tables."""
    inputs, output = flags["input"], flags["output"]
    if not inputs:
        raise OptionError("no input: name a file of baskets, as in `sparkmine mine baskets.csv`")
    options = options_of(flags)
    check_inputs(inputs, flags)
    side_paths = {name: flags[name] for name in _SIDE_TABLES if flags[name] is not None}
    for path in side_paths.values():
        check_inputs([path], {})
    sources = [*inputs, *side_paths.values()]
    is_on_disk = output is not None and is_local(flags) and not is_url(output)
    if is_on_disk:  # no need to wait for Spark to be told of a mistake
        _check_output(flags, sources, None)

    with showing_progress(flags["quiet"]), spark_session(flags, inputs, _prepare) as spark:
        from sparkmine.cli.summary import print_summary
        from sparkmine.mining import api

        if output is not None and not is_on_disk:
            _check_output(flags, sources, spark)
        sides = {
            name: read_side_table(spark, path, _SIDE_TABLES[name], flags) for name, path in side_paths.items()
        }
        result = api.run(read_inputs(spark, inputs, flags, options.group_by), options, **sides)
        if output is not None:
            result.save(output, flags["overwrite"])
    print_summary(result, flags["top"], output and redact(output))


def _check_output(flags: Mapping[str, Any], sources: Sequence[str], spark: "SparkSession | None") -> None:
    from sparkmine.io.publishing import checked_output

    checked_output(flags["output"], flags["overwrite"], sources, spark)


def _prepare() -> None:
    """Load what the run will need while the JVM starts. Any fault shows again when the run meets it."""
    with suppress(Exception):
        from sparkmine.mining.warm_up import compile_kernels

        compile_kernels()
