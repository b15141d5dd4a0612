"""Items as text, for a cell of a sheet or of a table."""

import pyarrow as pa
import pyarrow.compute as pc


def as_text(values: pa.Array) -> pa.Array:
    """As Spark and Python write them, so a double is 1.0 where Arrow would write 1. Bytes are in hex."""
    if pa.types.is_binary(values.type):
        return pa.array([None if each is None else each.hex() for each in values.to_pylist()], pa.string())
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type):
        return pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
    return text


def joined(offsets: pa.Array, texts: pa.Array) -> pa.Array:
    """Each list of these as one text. Quotes keep the one item `a, b` apart from the two, `a` and `b`."""
    distinct = texts.fill_null("").dictionary_encode()
    items = distinct.dictionary
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(items, '"', '""'), '"', "")
    items = pc.if_else(pc.match_substring_regex(items, '^"|, '), quoted, items)
    lists = pa.LargeListArray.from_arrays(offsets.cast(pa.int64()), items.take(distinct.indices))
    return pc.binary_join(lists, ", ")
