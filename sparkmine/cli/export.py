"""`sparkmine export`: a saved result as CSV, with no JVM."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from sparkmine.cli import choosing
from sparkmine.cli.output_file import output_file, output_options

if TYPE_CHECKING:
    import pyarrow as pa

decimal_comma_option = click.option(
    "--decimal-comma", is_flag=True, help="Write 0,5 and separate cells with ; as much of Europe does."
)


@click.command()
@click.argument("result", metavar="DIR")
@output_options("FILE.csv")
@decimal_comma_option
@choosing.filter_options
@choosing.order_options
@click.option("--limit", "-n", type=click.IntRange(0), default=0, metavar="N", help="Only the first N rows.")
@choosing.plain_warnings()
def command(result: str, output: str, overwrite: bool, decimal_comma: bool, limit: int, **flags: Any) -> None:
    """Write the rules or itemsets of a saved result as CSV for a spreadsheet."""
    from sparkmine.io.saved import open_saved
    from sparkmine.using.rule_set import groups_of
    from sparkmine.using.selection import best_first

    saved = open_saved(result)
    name, measure = choosing.table_and_measure(saved.manifest, flags)
    rows = best_first(
        choosing.selection_of(flags).rows_of(saved, name), measure, flags["reverse"], limit or None
    )
    with output_file(output, overwrite) as file:
        write_sheet(rows, file, groups_of(saved), decimal_comma)
    choosing.note(f"Wrote {len(rows):,} of {saved.manifest[name]:,} {name} to {output}")


def write_sheet(rows: "pa.Table", file: BinaryIO, group_by: Sequence[str], decimal_comma: bool) -> None:
    from sparkmine.io.spreadsheet import SHEET_ROWS, write_csv
    from sparkmine.using.selection import is_number

    measures = [
        column.name for column in rows.schema if is_number(column.type) and column.name not in group_by
    ]
    write_csv(rows, file, measures, decimal_comma)
    if len(rows) > SHEET_ROWS:
        choosing.note(f"sparkmine: warning: a spreadsheet opens only the first {SHEET_ROWS:,} rows")
