"""The same baskets, written in every layout and format and cut up in any way, give one answer."""

import csv
import gzip
import io
import json
import random
import tempfile
import warnings
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparkmine as sm
from tests import oracle
from tests.harness import Answer, in_pieces
from tests.reading.test_ordinary_files import workbook

ITEMS = ["007", "7", "a,b", '12" pie', "é", "=1+1 <b>", "two words"]
baskets = st.lists(
    st.sets(st.sampled_from(ITEMS), min_size=1, max_size=5).map(sorted), min_size=1, max_size=12
)


def delimited(rows, sep=","):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows(rows)
    return text.getvalue().encode()


def rows_of(table):
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


def arff(table):
    lines = [*(f"@attribute {name!r} string" for name in table.column_names), "@data"]
    return "\n".join(
        lines + [",".join("?" if cell is None else repr(cell) for cell in row) for row in rows_of(table)[1:]]
    ).encode()


WRITERS = {
    "csv": lambda table, path: path.write_bytes(delimited(rows_of(table))),
    "tsv.gz": lambda table, path: path.write_bytes(gzip.compress(delimited(rows_of(table), "\t"))),
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=3),
    "orc": lambda table, path: pyarrow.orc.write_table(table, path),
    "jsonl": lambda table, path: path.write_text(
        "".join(json.dumps(row) + "\n" for row in table.to_pylist())
    ),
    "json": lambda table, path: path.write_text(json.dumps(table.to_pylist(), indent=2)),
    "xlsx": lambda table, path: path.write_bytes(
        workbook(
            Sales=[[f" {cell}" if isinstance(cell, str) else cell for cell in row] for row in rows_of(table)]
        )
    ),
    "arff": lambda table, path: path.write_bytes(arff(table)),
}
FRAMES = {"arrow": lambda table: table, "pandas": pa.Table.to_pandas, "polars": pl.from_arrow}


def as_lines(baskets, draw):
    """Shuffled, with returns that cancel each other, and with stores that number their own receipts."""
    lines = [(n % 2, n // 2, item, 2) for n, basket in enumerate(baskets) for item in basket]
    for n, basket in enumerate(baskets):
        item = draw.choice(ITEMS)
        lines += [(n % 2, n // 2, item, -1)] + [(n % 2, n // 2, item, 1)] * (item not in basket)
    if draw.random() < 0.5:
        draw.shuffle(lines)
    table = pa.table(list(zip(*lines, strict=True)), ["store", "receipt", "item", "qty"])
    return table, {"basket_col": ["store", "receipt"], "item_col": "item", "quantity_col": "qty"}


def as_cells(baskets, draw):
    return pa.table({"id": range(len(baskets)), "bought": ["|".join(each) for each in baskets]}), {
        "items_col": "bought",
        "item_sep": "|",
    }


def as_lists(baskets, draw):
    return pa.table({"id": range(len(baskets)), "bought": [json.dumps(each) for each in baskets]}), {
        "items_col": "bought"
    }


def as_one_hot(baskets, draw):
    return pa.table({item: [int(item in each) for each in baskets] for item in ITEMS}), {"one_hot": True}


def as_wide(baskets, draw):
    columns = {
        f"item {k}": pa.array([[*each, *[None] * 5][k] for each in baskets], pa.string()) for k in range(5)
    }
    return pa.table({"id": range(len(baskets)), **columns}), {"ignore_col": "id"}


layouts = st.sampled_from([as_lines, as_lines, as_cells, as_lists, as_one_hot, as_wide])


def check(session, baskets, layout, form, seed, cells, cores):
    table, options = layout(baskets, random.Random(seed))
    with tempfile.TemporaryDirectory() as folder, in_pieces(cells, cores), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if form in FRAMES:
            source = sm.to_baskets(
                session.createDataFrame(table.to_pandas()) if session else FRAMES[form](table), **options
            )
        else:
            for number, part in enumerate(filter(len, [table[: len(table) // 2], table[len(table) // 2 :]])):
                WRITERS[form](part, Path(folder, f"{number}.{form}"))
            source = sm.read_baskets(session, folder, **options)
        found = Answer.of(sm.mine(source, min_count=2, rules="all" if session is None else "none"))
    assert found.itemsets == oracle.itemsets(baskets, 2)
    assert (found.manifest["baskets"], found.manifest["input"]["rows_read"]) == (len(baskets), len(table))


@pytest.mark.parametrize("form", [*WRITERS, *FRAMES])
@settings(max_examples=25)
@given(baskets, layouts, st.integers(0, 99), st.sampled_from([3, 20, 2**20]), st.integers(1, 3))
def test_on_threads(form, baskets, layout, seed, cells, cores):
    check(None, baskets, layout, form, seed, cells, cores)


@settings(max_examples=8)
@given(
    baskets.map(lambda some: some * 3),
    st.sampled_from(["csv", "parquet", "jsonl", "arrow"]),
    st.integers(0, 99),
)
def test_on_spark_with_several_blocks_in_a_task(spark, baskets, form, seed):
    check(spark, baskets, as_lines, form, seed, cells=4, cores=2)


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        ([["a", "b"], ("a",), {"a", "b"}, None], pd.DataFrame),
        (pd.DataFrame({"items": [["a", "b"], ["a"], frozenset("ab"), float("nan")]}), pd.DataFrame),
        (pd.Series([["a", "b"], ["a"], ["b", "a"]]), pd.DataFrame),
        (pl.DataFrame({"items": [["a", "b"], ["a"], ["b", "a"]]}), pl.DataFrame),
        (
            pl.LazyFrame({"items": [["a", "b"], ["a"], ["b", "a"]]}).cast(pl.List(pl.Categorical)),
            pl.DataFrame,
        ),
        (
            pa.table({"items": pa.array([["a", "b"], ["a"], ["b", "a"]], pa.large_list(pa.large_string()))}),
            pa.Table,
        ),
        (pa.table({"items": [["x"], ["a", "b"], ["a"], ["b", "a"]]})[1:], pa.Table),
    ],
    ids=range(7),
)
def test_a_result_comes_back_in_the_kind_of_frame_that_was_given(given, kind):
    result = sm.mine(given, min_count=2, min_confidence=1)
    assert isinstance(result.rules, kind) and isinstance(result.evaluate(given), kind)
    assert result.table("rules").select(["antecedent", "consequent", "freq"]).to_pylist() == [
        {"antecedent": ["b"], "consequent": ["a"], "freq": 2}
    ]


def test_a_spreadsheets_mixed_codes_in_pandas_are_text():
    lines = pd.DataFrame({"bill": [1, 1, "C2"], "code": [85123, "85123A", 85123], "unused": [object()] * 3})
    found = sm.to_baskets(lines, basket_col="bill", item_col="code").table().to_pylist()
    assert found == [{"bill": "1", "items": ["85123", "85123A"]}, {"bill": "C2", "items": ["85123"]}]
