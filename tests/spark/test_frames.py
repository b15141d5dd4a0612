import datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from sparkmine.spark import frames

MOMENT = datetime.datetime(2024, 3, 31, 1, 30, 0, 5)
ITEMS = {
    "string": pa.array(["007", "é"]),
    "binary": pa.array([b"\x00", b"\xff"]),
    "boolean": pa.array([False, True]),
    "tinyint": pa.array([-128, 127], pa.int8()),
    "int": pa.array([1, 2], pa.int32()),
    "bigint": pa.array([-(2**63), 2**63 - 1]),
    "float": pa.array([0.1, float("inf")], pa.float32()),
    "decimal(5,2)": pa.array([Decimal("1.50"), Decimal("2.25")], pa.decimal128(5, 2)),
    "date": pa.array([datetime.date(1500, 1, 1), MOMENT.date()]),
    "timestamp": pa.array([MOMENT, MOMENT], pa.timestamp("us", "UTC")),
    "timestamp_ntz": pa.array([MOMENT, MOMENT], pa.timestamp("us")),
    "interval day to second": pa.array([datetime.timedelta(1), datetime.timedelta(0, 1)]),
}


def table_of_every_type():
    offsets = pa.array([0, 2, 2], pa.int32())
    return pa.table([pa.ListArray.from_arrays(offsets, items) for items in ITEMS.values()], list(ITEMS))


@pytest.mark.parametrize(("copies", "piece_bytes"), [(0, 2**20), (3, 2**20), (40, 4000)])
def test_every_item_type_goes_there_and_back(spark, monkeypatch, copies, piece_bytes):
    monkeypatch.setattr(frames, "PIECE_BYTES", piece_bytes)
    table = pa.concat_tables([table_of_every_type()] * (copies + 1)).slice(2)
    table = table.append_column("row", pa.array(range(len(table)), pa.int64()))

    frame = frames.to_frame(spark, table)

    assert [kind for _, kind in frame.dtypes] == [*(f"array<{kind}>" for kind in ITEMS), "bigint"]
    back = frames.to_table(frame)
    assert back.column_names == table.column_names
    assert back.to_pylist() == table.to_pylist()


def test_arrow_types_that_spark_lacks_become_its_own(spark):
    table = pa.table(
        {
            "store": pa.array(["x", None]).dictionary_encode(),
            "items": pa.array([["a"], ["b", None]], pa.list_(pa.large_string())),
        }
    )
    assert frames.to_frame(spark, table).collect() == [("x", ["a"]), (None, ["b", None])]
