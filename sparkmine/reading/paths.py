"""Input paths: which are local, and how Spark should be given them."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from sparkmine.errors import InputError
from sparkmine.urls import is_url, redact

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_GLOB = re.compile(r"[*?\[\]{}\\]")


def as_list(paths: Paths) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given:
        raise InputError("no input path given")
    names = (os.fspath(path) for path in given)
    return list(dict.fromkeys(os.path.expanduser(name) for name in names))  # noqa: PTH111


def local_path(uri: str) -> Path | None:
    """Where a file that Spark listed lies on this machine, if it does."""
    if not uri.startswith("file:"):
        return None
    path = Path(re.sub(r"^file:(//)?(/(?=[A-Za-z]:))?", "", unquote(uri)))
    return path if os.path.exists(path) else None  # noqa: PTH110 (Path.exists raises without permission)


def partition_values(uri: str) -> dict[str, str | None]:
    """The columns that `week=3` folders give to the files below them."""
    pairs = (map(unquote, folder.split("=", 1)) for folder in unquote(uri).split("/")[:-1] if "=" in folder)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def literal(uri: str) -> str:
    """A file that Spark listed, in the form in which Spark takes it back."""
    return _escape(unquote(uri))


def _escape(path: str) -> str:
    return _GLOB.sub(r"\\\g<0>", path)


def for_spark(path: str) -> str:
    """Spark takes every path as a glob, but a file that is really named `sales [2].csv` is meant as it is."""
    return _escape(path.replace(os.sep, "/")) if os.path.exists(path) else path  # noqa: PTH110


def missing(path: str) -> InputError:
    is_name = re.fullmatch(r"\w+(\.\w+){1,2}", path) and len(path.rpartition(".")[2]) > 3
    advice = " (for a catalog table, add --format table)" if is_name and ".parquet" not in path else ""
    return InputError(f"no such file or folder: {redact(path)}{advice}")


def check_local(path: str) -> None:
    """Refuse a path that matches nothing on this machine. Hadoop's `{a,b}` globs are left to Spark."""
    if not (is_url(path) or "{" in path or os.path.exists(path) or glob.glob(path)):  # noqa: PTH110, PTH207
        raise missing(path)
