"""Input paths: which are local, how Spark should be given them, and how to show them safely."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from sparkmine.errors import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SCHEME = re.compile(r"[a-zA-Z][\w+.-]+:(?:/|[\w+.-]+:)")
_GLOB = re.compile(r"[*?\[\]{}\\]")
# Azure puts the container, which is no secret, where other schemes put the user.
_CONTAINER = re.compile(r"(abfss?|wasbs?)://[\w$-]+@")
_CREDENTIALS = [
    r"(?<=://)[^/:@;?]+:(?!\d+(?:[/;?:,]|$))[^@]*@",  # a password may hold any of the marks below
    r"(?:[?;:,(](?=\s*[\w.-]+=)).*",
    r"(?<=://)[^/]*@",
    r"(?<=:)[^:/@]+/[^/@]*@",  # Oracle's user/password@host
]


def as_list(paths: Paths) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given:
        raise InputError("no input path given")
    names = (os.fspath(path) for path in given)
    return list(dict.fromkeys(os.path.expanduser(name) for name in names))  # noqa: PTH111


def is_url(path: str) -> bool:
    return bool(_SCHEME.match(path))


def redact(path: str) -> str:
    """The path without user, password, query string or JDBC properties."""
    if not is_url(path):
        return path
    container = _CONTAINER.match(path)
    start = container.end() if container else 0
    rest = path[start:]
    for pattern in _CREDENTIALS:
        rest = re.sub(pattern, "", rest, flags=re.DOTALL)
    has_no_globs = path.startswith(("http", "jdbc:"))
    return path[:start] + (rest.partition("?")[0] if has_no_globs else rest)


def scrub(message: str, paths: Iterable[str], secrets: Iterable[str] = ()) -> str:
    """The first line of a message from Spark, without the credentials that it may quote."""
    hidden = set(secrets)
    for path in paths:
        message = message.replace(path, redact(path))
        hidden |= set(_words(path)) - set(_words(redact(path)))
    for secret in sorted(filter(None, hidden), key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
    return message.strip().partition("\n")[0]


def _words(path: str) -> list[str]:
    return re.split(r"[:/@?&;=,]", path)


def local_path(uri: str) -> Path | None:
    """Where a file that Spark listed lies on this machine, if it does."""
    if not uri.startswith("file:"):
        return None
    path = Path(re.sub(r"^file:(//)?(/(?=[A-Za-z]:))?", "", unquote(uri)))
    return path if os.path.exists(path) else None  # noqa: PTH110 (Path.exists raises without permission)


def shown(uri: str) -> str:
    """A file that Spark listed, as its owner would write it."""
    return redact(re.sub(r"^file:(//)?", "", unquote(uri)))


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
