"""From a till log to rules, by DuckDB and pyfim. Takes a glob and a support, and prints what it found."""

import gc
import math
import sys
from typing import Any

import duckdb
import fim
import pyarrow as pa

BASKETS = """
SET preserve_insertion_order = false;
WITH kept AS (SELECT store, receipt, sku FROM '{}' GROUP BY ALL HAVING sum(quantity) > 0)
SELECT list(sku) AS skus FROM kept GROUP BY store, receipt
"""


def main(files: str, support: float) -> None:
    gc.disable()  # Python's collector would walk millions of lists many times over
    query: Any = duckdb.sql(BASKETS.format(files))
    skus = query.to_arrow_table()["skus"].combine_chunks()
    codes = skus.values.dictionary_encode().indices  # which become Python objects faster than texts do
    baskets = pa.ListArray.from_arrays(skus.offsets, codes).to_pylist()
    count = math.ceil(round(support * len(baskets), 6))
    # Mode "o" takes a rule's support to be that of both sides.
    rules = fim.eclat(baskets, target="r", supp=-count, conf=50, zmin=2, mode="o", report="a")
    print(len(baskets), len(rules), sum(freq for _, _, freq in rules))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
