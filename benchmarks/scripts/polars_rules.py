"""From a till log to rules, by polars and rusket. Takes a glob and a support, and prints what it found."""

import math
import sys

import numpy as np
import polars as pl
import rusket
from scipy.sparse import csr_matrix


def main(files: str, support: float) -> None:
    receipt = "store", "receipt"
    lines = (
        pl.scan_csv(files, schema_overrides={"sku": pl.Categorical})
        if files.endswith(".csv")
        else pl.scan_parquet(files)
    )
    baskets = (
        lines.group_by(*receipt, code=pl.col("sku").cast(pl.Categorical).to_physical())
        .agg(pl.sum("quantity"))
        .filter(pl.col("quantity") > 0)
        .group_by(receipt)
        .agg("code")
        .collect(engine="streaming")["code"]
        .to_arrow()
    )
    n, codes = len(baskets), baskets.values.to_numpy().astype(np.int32)
    held = csr_matrix((np.ones(len(codes), bool), codes, baskets.offsets.to_numpy()))
    # Halfway to the count below, where rounding cannot matter.
    itemsets = rusket.fpgrowth(held, (math.ceil(round(support * n, 6)) - 0.5) / n, use_colnames=False)
    rules = rusket.association_rules(
        itemsets, n, min_threshold=0.5, return_metrics=["support", "confidence", "lift"]
    )
    simple = rules["support"][[len(side) == 1 for side in rules["consequents"]]]
    print(n, len(simple), int((simple * n).round().sum()))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
