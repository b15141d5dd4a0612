"""Compile the kernels of an ordinary run ahead of it, with no Spark, so that its tasks find them cached."""

import numpy as np

from sparkmine.kernels.lattice import Lattice
from sparkmine.kernels.local import mine_locally
from sparkmine.kernels.packing import clean, cut
from sparkmine.kernels.search import UNLIMITED, Search
from sparkmine.kernels.sets import Sets
from sparkmine.rules.generate import all_rules


def compile_kernels() -> None:
    """In the order in which a run needs them."""
    items, rows = np.arange(3), np.zeros(2, np.int64)
    baskets, _, _ = clean(Sets.of([[0, 1, 2], [0, 1]]), items)
    baskets, _ = cut(baskets.recode(items), rows, rows + 1, 0, np.ones(1, bool))
    mined = mine_locally("fpgrowth", baskets, Search(1, items >= 0))
    lattice = Lattice(mined.cover(), baskets.rows, disjoint=True)
    list(all_rules(lattice.itemsets("all", UNLIMITED, UNLIMITED), lattice.count, 0.5))
