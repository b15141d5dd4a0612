"""JSON Lines as a table. The types come from the first lines, where Spark would scan the input for them."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql import types as T

from sparkmine.errors import InputError
from sparkmine.naming import fold
from sparkmine.reading.fields import DROPPED, Drop
from sparkmine.reading.files import Files
from sparkmine.reading.frame_table import FrameTable
from sparkmine.reading.options import InputOptions
from sparkmine.reading.table import bad_row, file_name
from sparkmine.reading.text.head import Head, read_heads, wrong_encoding
from sparkmine.spark.columns import quoted

_CORRUPT = "_corrupt_record"


def open_json_lines(files: Files, options: InputOptions, wanted: Sequence[str]) -> FrameTable:
    """Each line is an object, or else an array that is a basket's items."""
    if options.encoding != "utf-8":
        raise InputError(f"{files.name}: JSON Lines must be UTF-8, so --encoding does not apply")
    rows = [row for head in read_heads(files.spark, files.uris, "utf-8") for row in _parse(head)]
    document = F.col("value")
    if all(isinstance(row, list) for row in rows):
        rows = [{"items": row} for row in rows or [[]]]
        document = F.concat(F.lit('{"items":'), document, F.lit("}"))
    identifiers = {fold(name) for name in (*wanted, "items")} - {fold(options.quantity_col or "")}
    schema = _struct([row for row in rows if isinstance(row, dict)], identifiers)

    lines = files.reader().text(files.globs)
    folders = [name for name in lines.columns if name not in ("value", *schema.names)]
    row = F.from_json(
        document,
        T.StructType([*schema, T.StructField(_CORRUPT, T.StringType())]),
        {"columnNameOfCorruptRecord": _CORRUPT},
    )
    parsed = lines.select(row.alias("_row"), "value", file_name().alias("_file"), *map(quoted, folders))
    complaint = ": not UTF-8 JSON with the types of the first lines, in "
    # Spark reads a byte that is not UTF-8 as U+FFFD, and a regular expression sees the same.
    is_garbled = F.col("value").rlike("\ufffd") & ~F.col("value").contains("\ufffd")
    is_broken = F.col("_row").isNull() | F.col(f"_row.{_CORRUPT}").isNotNull() | is_garbled
    dropped = F.when(F.col("value").rlike(r"^\s*$"), Drop.BLANK_LINE.value).when(
        is_broken, bad_row(options, F.col("_file"), complaint, F.substring("value", 1, 200))
    )
    columns = [F.col(f"_row.{quoted(name)}") for name in schema.names]
    frame = parsed.select(*columns, *map(quoted, folders), dropped.alias(DROPPED))
    drops = (Drop.BLANK_LINE, Drop.BAD_ROW)
    return FrameTable(frame, files.name, options, drops=drops, partition_columns=frozenset(folders))


def _parse(head: Head) -> list[Any]:
    lines = [line for line in head.lines if line.strip()]
    rows = []
    for line in lines:
        try:
            rows.append(json.loads(line.decode()))
        except UnicodeDecodeError:
            raise wrong_encoding(head.name, "utf-8") from None
        except ValueError:
            continue  # the scan reports or counts it
    rows = [row for row in rows if isinstance(row, dict | list)]
    is_one_document = len(lines) == len(rows) == 1 and any(isinstance(each, dict | list) for each in rows[0])
    if len(rows) < len(lines) / 2 or is_one_document or lines[0].strip() in (b"[", b"{"):
        raise InputError(f"{head.name} is not JSON Lines, which has one object or one array of items a line")
    return rows


def _struct(rows: Sequence[dict[str, Any]], identifiers: set[str] | None) -> T.StructType:
    """Whole numbers stay whole only in `identifiers`: a quantity or a price may have a fraction later on."""
    names = dict.fromkeys(name for row in rows for name in row)
    return T.StructType(
        [
            T.StructField(
                name, _type((row.get(name) for row in rows), identifiers is None or fold(name) in identifiers)
            )
            for name in names
        ]
    )


def _type(values: Iterable[Any], keep_whole: bool) -> T.DataType:
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if list in kinds:
        elements = (element for value in present if isinstance(value, list) for element in value)
        return T.ArrayType(_type(elements, keep_whole))
    if dict in kinds:
        return _struct([value for value in present if isinstance(value, dict)], None)
    if kinds == {bool}:
        return T.BooleanType()
    if kinds == {int} and (largest := max(map(abs, present))) < 2**63:
        return T.LongType() if keep_whole or largest > 2**53 else T.DoubleType()
    return T.DoubleType() if float in kinds and kinds <= {int, float} else T.StringType()
