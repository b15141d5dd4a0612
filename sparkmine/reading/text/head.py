"""The first lines of a text file, which are all that the driver reads of it."""

import codecs
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import SparkSession

from sparkmine import urls
from sparkmine.errors import InputError
from sparkmine.reading import paths

_MOST_BYTES = 64 << 10
_BYTES_FOR_ALL_FILES = 8 << 20
_LEAST_LINES = 20
_BYTES_IN_A_LINE = 64
_LOCAL_CODECS = {".gz": "gzip", ".bz2": "bz2"}
COMPRESSED = (*_LOCAL_CODECS, ".deflate", ".lz4", ".snappy", ".zst")
_NOT_TEXT = {
    b"PK\3\4": "a zip archive or a workbook: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "a workbook: save it as CSV",
    b"\x1f\x8b": "compressed: end its name with .gz",
    b"PAR1\x15": "Parquet: add --format parquet",
}


class Head(NamedTuple):
    uri: str
    lines: list[bytes]  # as UTF-8, apart from bytes that the file's encoding does not have
    is_whole: bool

    @property
    def name(self) -> str:
        return urls.shown(self.uri)


def is_wide(encoding: str) -> bool:
    """Whether line ends take several bytes, as in UTF-16, so that Spark cannot find the lines."""
    return "\n".encode(encoding) != b"\n"


def to_utf8(data: bytes, encoding: str, name: str, *, final: bool = True) -> bytes:
    if encoding == "utf-8":
        return data
    try:
        errors = "strict" if is_wide(encoding) else "surrogateescape"
        text = codecs.getincrementaldecoder(encoding)(errors).decode(data, final)
    except UnicodeError:
        raise wrong_encoding(name, encoding) from None
    return text.removeprefix("\ufeff").encode(errors="surrogateescape")


def wrong_encoding(place: str, encoding: str) -> InputError:
    advice = "give the file's encoding with --encoding, such as windows-1252 or utf-16"
    return InputError(f"{place} is not {encoding.upper()} text: {advice}")


def read_heads(spark: SparkSession, files: Sequence[str], encoding: str) -> list[Head]:
    """The heads of the files that hold more than blank lines. Only a remote file costs a Spark job."""
    size = max(4 << 10, min(_MOST_BYTES, _BYTES_FOR_ALL_FILES // len(files)))
    with ThreadPoolExecutor(16) as pool:
        heads = pool.map(lambda uri: _read_head(spark, uri, encoding, size), files)
        return [head for head in heads if not head.is_whole or any(map(bytes.strip, head.lines))]


def _read_head(spark: SparkSession, uri: str, encoding: str, size: int) -> Head:
    """Read more until the head shows some rows: lines may be long, and SPMF lists all its names first."""
    path = paths.local_path(uri)
    while True:
        if path and path.suffix.lower() not in set(COMPRESSED) - set(_LOCAL_CODECS):
            data, is_whole = _read_locally(path, size)
        else:
            data, is_whole = _read_with_spark(spark, uri, size, is_wide(encoding))
        head = head_of(uri, data, is_whole, encoding)
        if is_whole or sum(line[:1] not in b"@#" for line in head.lines) >= _LEAST_LINES or size >= 64 << 20:
            return head
        size *= 4


def head_of(uri: str, data: bytes, is_whole: bool, encoding: str) -> Head:
    name = urls.shown(uri)
    for magic, what in _NOT_TEXT.items():
        if data.startswith(magic):
            raise InputError(f"{name} is {what}")
    if data.startswith(codecs.BOM_UTF8) and encoding != "utf-8":
        raise InputError(f"{name} is marked as UTF-8, but --encoding says {encoding}")
    text = to_utf8(data.removeprefix(codecs.BOM_UTF8), encoding, name, final=is_whole)
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0\n\0" in text or b"\0\r\0" in text:
        raise wrong_encoding(name, encoding)
    lines = text.splitlines()
    return Head(uri, lines if is_whole else lines[:-1], is_whole)


def _read_locally(path: Path, size: int) -> tuple[bytes, bool]:
    try:
        with path.open("rb") as file:
            data = pa.input_stream(file, _LOCAL_CODECS.get(path.suffix.lower())).read(size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    return data, len(data) < size


def _read_with_spark(spark: SparkSession, uri: str, size: int, whole: bool) -> tuple[bytes, bool]:
    text = spark.read.text(paths.literal(uri), wholetext=whole)
    if whole:
        rows = text.selectExpr(f"substring(CAST(value AS BINARY), 1, {size})").collect()
        data = b"".join(row[0] for row in rows)
        return data, len(data) < size
    most = size // _BYTES_IN_A_LINE
    rows = text.selectExpr("CAST(value AS BINARY)").limit(most).collect()
    return b"".join(row[0] + b"\n" for row in rows), len(rows) < most
