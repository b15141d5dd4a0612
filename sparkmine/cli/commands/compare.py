"""`sparkmine compare`: what changed between two sets of baskets."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sparkmine.cli.display import note, print_table
from sparkmine.cli.flags.inputs import (
    check_inputs,
    input_options,
    names_option,
    read_inputs,
    read_lookups,
    taxonomy_option,
)
from sparkmine.cli.flags.mining import mining_options, options_of
from sparkmine.cli.flags.spark import spark_options
from sparkmine.cli.output_file import decimal_comma_option, output_options, write_sheet
from sparkmine.cli.progress import showing_progress
from sparkmine.cli.session import spark_session
from sparkmine.errors import OptionError
from sparkmine.storage.single_file import output_file

if TYPE_CHECKING:
    import pyarrow as pa


@click.command()
@click.argument("before")
@click.argument("after", required=False)
@click.option("--before-where", metavar="SQL", help="Read only these rows of BEFORE.")
@click.option("--after-where", metavar="SQL", help="Read only these rows of AFTER.")
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.05,
    show_default=True,
    help="The highest corrected p-value of a change.",
)
@output_options(".csv", required=False)
@decimal_comma_option
@mining_options
@taxonomy_option
@names_option
@input_options
@click.option("--top", type=click.IntRange(0), default=20, metavar="N", help="How many changes to print.")
@spark_options
def command(before: str, after: str | None, **flags: Any) -> None:
    """Say which rules changed between the baskets in BEFORE and those in AFTER, or two parts of BEFORE."""
    if after is None and not (flags["before_where"] and flags["after_where"]):
        raise OptionError("name a second input, or two parts of one with --before-where and --after-where")
    after = after or before
    options, output = options_of(flags), flags["output"]
    sides = [(before, _narrowed(flags, "before_where")), (after, _narrowed(flags, "after_where"))]
    for path in check_inputs([before, after], flags):
        if output and Path(output).resolve() == Path(path).resolve():
            raise OptionError(f"{output} is an input: write the changes to another file")

    with output_file(output, flags["overwrite"]) if output else nullcontext() as file:
        with showing_progress(flags["quiet"]), spark_session(flags, [before, after]) as spark:
            from sparkmine.cli.summary import reconciliation
            from sparkmine.using.comparison import changes

            earlier, later = (read_inputs(spark, [path], own, options.group_by) for path, own in sides)
            table, manifests = changes(earlier, later, options, flags["alpha"], **read_lookups(spark, flags))
        group_by = table.column_names[: len(options.group_by)]
        if file:
            write_sheet(table, file, group_by, flags["decimal_comma"])
    for side, manifest in zip(("Before", "After"), manifests, strict=True):
        note(f"{side}: {manifest['baskets']:,} baskets from {reconciliation(manifest['input'])}")
    _print_changes(table, group_by, 0 if output == "-" else flags["top"])
    if output:
        note(f"Wrote every rule to {output}")


def _narrowed(flags: Mapping[str, Any], name: str) -> dict[str, Any]:
    conditions = [f"({flags[each]})" for each in ("where", name) if flags[each]]
    return {**flags, "where": " AND ".join(conditions) or None}


def _print_changes(table: "pa.Table", group_by: Sequence[str], top: int) -> None:
    import pyarrow.compute as pc

    from sparkmine.rules.changes import CHANGES

    counts = dict.fromkeys(CHANGES, 0)
    counts |= {row["values"]: row["counts"] for row in pc.value_counts(table["change"]).to_pylist()}
    changed = len(table) - counts["steady"]
    if shown := min(top, changed):
        numbers = [f"{side}_{name}" for name in ("support", "confidence") for side in ("before", "after")]
        print_table(table[:shown], [*group_by, "change", "antecedent", "consequent", *numbers], group_by)
    tally = ", ".join(f"{count:,} {change}" for change, count in counts.items())
    note(
        f"{len(table):,} rules: {tally}."
        + (f" Shown: the {shown:,} surest changes." if 0 < shown < changed else "")
    )
