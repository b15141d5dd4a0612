"""The one file that `export`, `report` or `compare` writes."""

import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from sparkmine.cli.display import note
from sparkmine.cli.flags import Decorator, together
from sparkmine.errors import OptionError

if TYPE_CHECKING:
    import pyarrow as pa

decimal_comma_option = click.option(
    "--decimal-comma", is_flag=True, help="Write 0,5 and separate cells with ; as much of Europe does."
)


def output_options(metavar: str, required: bool = True) -> Decorator:
    text = "The file to write, or - for standard output."
    return together(
        click.option("--output", "-o", metavar=metavar, required=required, help=text),
        click.option("--overwrite", is_flag=True, help="Replace the file if it exists."),
    )


@contextmanager
def output_file(name: str, overwrite: bool) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is whole. A name that will not do is refused at once."""
    if name == "-":
        yield sys.stdout.buffer
        return
    if "://" in name:
        raise OptionError("--output must be a file on this machine")
    path = Path(name).expanduser().resolve()
    if path.exists() and not path.is_file():
        raise OptionError(f"{name} is not a file: --output takes a file's name")
    if path.exists() and not overwrite:
        raise OptionError(f"{name} exists: add --overwrite to replace it")
    draft = path.with_name(f".sparkmine-{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
    except OSError as error:
        raise OptionError(f"cannot write {name}: {error.strerror}") from None
    try:
        with file:
            yield file
        if path.exists():
            draft.chmod(path.stat().st_mode)  # a private file stays private
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_sheet(rows: "pa.Table", file: BinaryIO, group_by: Sequence[str], decimal_comma: bool) -> None:
    from sparkmine.report.spreadsheet import SHEET_ROWS, write_csv
    from sparkmine.using.ranking import is_number

    measures = [
        column.name for column in rows.schema if is_number(column.type) and column.name not in group_by
    ]
    write_csv(rows, file, measures, decimal_comma)
    if len(rows) > SHEET_ROWS:
        note(f"sparkmine: warning: a spreadsheet opens only the first {SHEET_ROWS:,} rows")
