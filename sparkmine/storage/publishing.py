"""Put a result in a folder so that, whenever this process dies, the old or the new one is there whole.

Only single files are moved, which no store shows half done, and only files that sparkmine wrote are removed.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from sparkmine.errors import InputError, SparkmineError
from sparkmine.storage.locating import locate
from sparkmine.storage.locations import Location, PathLike
from sparkmine.storage.lock import CLAIM, locked, new_claim, touch
from sparkmine.storage.saved import MANIFEST, PART, PREVIOUS, TABLES, Manifest, current_manifest, parts_of
from sparkmine.urls import is_url, redact

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

STAGING = "_sparkmine-staging"


class WriteError(SparkmineError, OSError):
    """The store refused a write. The folder still holds what it held."""


def checked_output(
    path: PathLike, overwrite: bool, inputs: Iterable[str] = (), spark: "SparkSession | None" = None
) -> Location:
    """The folder at `path`, unless it must not or cannot be written. The check leaves no trace."""
    folder = locate(path, spark)
    try:
        if folder.exists():
            for source in inputs:
                if _holds(folder, source, spark):
                    raise InputError(f"the output {folder} holds the input: choose another folder")
            _check_replaceable(folder, overwrite)
        with _removed_if_unused(folder):
            probe = new_claim(folder)
            try:
                touch(probe)
            finally:
                probe.delete()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error}") from None
    return folder


def publish(folder: Location, manifest: Manifest, tables: Mapping[str, pa.Table], overwrite: bool) -> None:
    """Write a result to a folder from `checked_output`."""
    try:
        with _removed_if_unused(folder), locked(folder):
            _check_replaceable(folder, overwrite)  # again, since another run may have got there first
            _settle(folder)
            try:
                _stage(folder / STAGING, manifest, tables)
                _swap(folder, manifest)
            finally:
                with suppress(OSError):  # readers cope with what is left, and the next run clears it
                    _settle(folder)
    except OSError as error:
        raise WriteError(f"could not write the result to {folder}: {error}") from None


def _holds(folder: Location, source: str, spark: "SparkSession | None") -> bool:
    source = redact(source)
    if not is_url(source) or source.startswith("file:"):  # opening another store may take credentials
        source = str(locate(source, spark))
    return f"{source}/".startswith(f"{folder}/")


def _check_replaceable(folder: Location, overwrite: bool) -> None:
    names = folder.children().keys()
    if names and current_manifest(folder):
        if not overwrite:
            raise InputError(
                f"{folder} already holds a result: pass --overwrite (overwrite=True) to replace it"
            )
        return
    ours = {name for name in names if name.startswith(CLAIM) or name == STAGING}
    if STAGING in names:  # a first result may be on its way in
        ours |= {name for name in TABLES if all(map(PART.fullmatch, (folder / name).children()))}
    if names - ours:
        raise InputError(f"{folder} exists and is not a sparkmine result, so it is never replaced")
    if not names and not overwrite:
        raise InputError(f"{folder} already exists: pass --overwrite (overwrite=True) to write into it")


def _stage(staging: Location, manifest: Manifest, tables: Mapping[str, pa.Table]) -> None:
    for name, part in parts_of(manifest).items():
        (staging / part).write(partial(_write_parquet, tables[name]))
    text = json.dumps(manifest, indent=2) + "\n"
    (staging / MANIFEST).write(lambda file: file.write(text.encode()))


def _write_parquet(table: pa.Table, file: IO[bytes]) -> None:
    pq.write_table(table, file, row_group_size=2**19, write_page_checksum=True)


def _swap(folder: Location, manifest: Manifest) -> None:
    """Every old file leaves before a new one arrives. The manifest leaves first and arrives last."""
    if old := current_manifest(folder):
        for name in (MANIFEST, *parts_of(old).values()):
            if (folder / name).exists():  # a damaged result may lack one
                (folder / name).move_to(folder / PREVIOUS / name)
    for name in (*parts_of(manifest).values(), MANIFEST):
        (folder / STAGING / name).move_to(folder / name)


def _settle(folder: Location) -> None:
    """Leave just the result in force, in its place: finish a swap that got its manifest in, else undo it."""
    manifest = current_manifest(folder)
    parts = list(parts_of(manifest).values()) if manifest else []
    for table in TABLES:
        for name in filter(PART.fullmatch, (folder / table).children()):
            if f"{table}/{name}" not in parts:
                (folder / table / name).delete()
    for name in (*parts, MANIFEST):
        if (folder / PREVIOUS / name).exists() and not (folder / name).exists():
            (folder / PREVIOUS / name).move_to(folder / name)
    for table in TABLES:
        (folder / table).remove_if_empty()
    (folder / PREVIOUS).delete()
    (folder / STAGING).delete()


@contextmanager
def _removed_if_unused(folder: Location) -> Iterator[None]:
    """Afterwards remove `folder` and those above it, where they are new and empty."""
    new = []
    if any(
        name.startswith(CLAIM) for name in folder.children()
    ):  # another run's, and the last one out clears up
        new.append(folder)
    while not folder.exists() and folder != folder.parent:
        new.append(folder)
        folder = folder.parent
    try:
        yield
    finally:
        for made in new:
            made.remove_if_empty()
