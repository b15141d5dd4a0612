"""`sparkmine mine`: from basket files to rules."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from sparkmine.cli.flags.config import config_option
from sparkmine.cli.flags.inputs import (
    check_inputs,
    input_options,
    names_option,
    read_inputs,
    read_lookups,
    taxonomy_option,
)
from sparkmine.cli.flags.mining import mining_options, options_of
from sparkmine.cli.flags.spark import is_local, spark_options
from sparkmine.cli.progress import showing_progress
from sparkmine.cli.session import spark_session
from sparkmine.errors import OptionError
from sparkmine.urls import is_url, redact

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@click.command()
@click.argument("input", nargs=-1)
@click.option("--output", "-o", metavar="DIR", help="Save the result in this folder.")
@click.option("--overwrite/--no-overwrite", help="Replace an older result in that folder.")
@config_option
@mining_options
@taxonomy_option
@names_option
@input_options
@click.option("--top", type=click.IntRange(0), default=20, metavar="N", help="How many rules to print.")
@spark_options
def command(**flags: Any) -> None:
    """Find frequent itemsets and rules in the baskets of INPUT: files, folders, globs or tables."""
    inputs, output = flags["input"], flags["output"]
    if not inputs:
        raise OptionError("no input: name a file of baskets, as in `sparkmine mine baskets.csv`")
    options, sources = options_of(flags), check_inputs(inputs, flags)
    is_on_disk = output is not None and is_local(flags) and not is_url(output)
    if is_on_disk:  # no need to wait for Spark to be told of a mistake
        _check_output(flags, sources, None)

    with showing_progress(flags["quiet"]), spark_session(flags, inputs, _prepare) as spark:
        from sparkmine.api import mine
        from sparkmine.cli.summary import print_summary

        if output is not None and not is_on_disk:
            _check_output(flags, sources, spark)
        baskets = read_inputs(spark, inputs, flags, options.group_by)
        result = mine(baskets, **read_lookups(spark, flags), **asdict(options))
        if output is not None:
            result.save(output, flags["overwrite"])
    print_summary(result, flags["top"], output and redact(output))


def _check_output(flags: Mapping[str, Any], sources: Sequence[str], spark: "SparkSession | None") -> None:
    from sparkmine.storage.publishing import checked_output

    checked_output(flags["output"], flags["overwrite"], sources, spark)


def _prepare() -> None:
    """Load what the run will need while the JVM starts. Any fault shows again when the run meets it."""
    with suppress(Exception):
        from sparkmine.mining.precompiling import compile_kernels

        compile_kernels()
