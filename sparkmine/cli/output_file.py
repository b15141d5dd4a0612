"""The one file that `export`, `report` or `compare` writes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO

import click

from sparkmine.cli.display import note
from sparkmine.cli.flags import Decorator, together
from sparkmine.errors import OptionError

if TYPE_CHECKING:
    import pyarrow as pa

_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".pdf", ".parquet", ".json")

decimal_comma_option = click.option(
    "--decimal-comma", is_flag=True, help="Write 0,5 and separate cells with ; as much of Europe does."
)


def output_options(suffix: str, required: bool = True) -> Decorator:
    def check(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
        if name and name.lower().endswith(_OTHER_FORMATS):
            raise OptionError(f"{name} would not be what its name says: end it with {suffix}")
        return name

    text = "The file to write, or - for standard output."
    return together(
        click.option("--output", "-o", metavar=f"FILE{suffix}", required=required, callback=check, help=text),
        click.option("--overwrite", is_flag=True, help="Replace the file if it exists."),
    )


def write_sheet(rows: "pa.Table", file: BinaryIO, group_by: Sequence[str], decimal_comma: bool) -> None:
    from sparkmine.analysis.ranking import is_number
    from sparkmine.report.spreadsheet import SHEET_ROWS, write_csv

    labels = (*group_by, "item", "companion", "other")
    measures = [column.name for column in rows.schema if is_number(column.type) and column.name not in labels]
    words = [name for name in rows.column_names if name not in measures]  # they are what a reader looks for
    write_csv(rows.select([*words, *measures]), file, measures, decimal_comma)
    if len(rows) > SHEET_ROWS:
        note(f"sparkmine: warning: a spreadsheet opens only the first {SHEET_ROWS:,} rows")
