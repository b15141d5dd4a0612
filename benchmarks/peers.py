"""The peers, each from Parquet to counted itemsets by its quickest way in. Checking is never timed."""

import gc
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset  # or the first read would import it on a peer's time
import pyarrow.parquet as pq
from scipy.sparse import csr_matrix

from benchmarks.measuring import Timed, fingerprint, read, spark, timed

_FEW_ITEMSETS = 200_000


def mllib(path: Path, min_count: int, baskets: int, partitions: int, expected: int) -> Timed:
    from pyspark.ml.fpm import FPGrowth

    spark()

    def work() -> Any:
        miner = FPGrowth(minSupport=_support(min_count, baskets), numPartitions=partitions)
        itemsets = miner.fit(read(path)).freqItemsets
        if expected < _FEW_ITEMSETS:  # keeping so few costs nothing, and spares the check a second run
            itemsets.persist()
        itemsets.count()
        return itemsets

    return timed(work, 1)


def pyfim(path: Path, min_count: int, baskets: int, method: str) -> Timed:
    import fim

    gc.disable()  # Python's collector would walk millions of lists many times over
    seconds, found = timed(
        lambda: getattr(fim, method)(pq.read_table(path)["items"].to_pylist(), supp=-min_count), 1
    )
    return Timed(seconds, fingerprint(pyfim_table(found), baskets))


def pyfim_table(found: list[tuple[tuple[int, ...], int]]) -> pa.Table:
    items = pa.array((each for each, _ in found), pa.list_(pa.int32()))
    return pa.table({"items": items, "freq": pa.array((count for _, count in found), pa.int64())})


def rusket(path: Path, min_count: int, baskets: int, method: str) -> Timed:
    import rusket

    support = _support(min_count, baskets)
    seconds, found = timed(
        lambda: rusket.fpgrowth(_matrix(path), support, use_colnames=False, method=method), 1
    )
    return Timed(seconds, _frame_fingerprint(found, baskets))


def mlxtend(path: Path, min_count: int, baskets: int, method: str) -> Timed:
    from mlxtend import frequent_patterns

    def work() -> Any:
        matrix = _matrix(path)
        frequent = np.flatnonzero(np.bincount(matrix.indices) >= min_count)
        table = pd.DataFrame(matrix[:, frequent].toarray(), columns=frequent)
        return getattr(frequent_patterns, method)(table, _support(min_count, baskets), use_colnames=True)

    seconds, found = timed(work, 1)
    return Timed(seconds, _frame_fingerprint(found, baskets))


def _support(min_count: int, baskets: int) -> float:
    """Halfway to the count below, where no peer's rounding matters."""
    return (min_count - 0.5) / baskets


def _matrix(path: Path) -> Any:
    lists = pq.read_table(path)["items"].combine_chunks()
    matrix = csr_matrix((np.ones(len(lists.values), bool), np.array(lists.values), np.array(lists.offsets)))
    matrix.sort_indices()
    return matrix


def _frame_fingerprint(found: Any, baskets: int) -> tuple[int, int]:
    freq = (found["support"] * baskets).round().astype(int)
    return fingerprint(pyfim_table(list(zip(map(tuple, found["itemsets"]), freq, strict=True))), baskets)
