"""The one file that `export`, `report` or `compare` writes."""

import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import click

from sparkmine.errors import OptionError

Command = TypeVar("Command", bound=Callable[..., Any])


def output_options(metavar: str, required: bool = True) -> Callable[[Command], Command]:
    text = "The file to write, or - for standard output."
    output = click.option("--output", "-o", metavar=metavar, required=required, help=text)
    overwrite = click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
    return lambda command: output(overwrite(command))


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
