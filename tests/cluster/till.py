"""The example till log, and how the tests mine it."""

import pyarrow as pa
from pyarrow import csv

import sparkmine as sm
from tests.cluster.answers import rows_of
from tests.deployment.tools import ROOT

TILL = ROOT / "examples" / "till.csv"
READING = {"basket_col": ["store", "receipt"], "item_col": "sku", "quantity_col": "quantity"}
MINING = {"min_support": 0.02, "min_confidence": 0.3}


def till_rows():
    return csv.read_csv(TILL, convert_options=csv.ConvertOptions(column_types={"sku": pa.string()}))


def mined(session, path, **reading):
    return rows_of(sm.mine(sm.read_baskets(session, str(path), **READING, **reading), **MINING))
