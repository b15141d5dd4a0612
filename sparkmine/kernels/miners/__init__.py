"""The local miners. To add one, list it here: the options, the flags and the tests all follow this table.

Miner `x` is the function `x` in the module `x` of this folder. It takes baskets and a `Search`, and returns a
cover, as `Intervals` or a `PatternTree`. It is imported only when it runs, since numba is slow to load.
"""

from typing import NamedTuple


class Miner(NamedTuple):
    disjoint: bool  # whether no itemset is in two of its intervals
    level_wise: bool = False  # whether it holds all the candidates of one length at once
    lists_all: bool = False  # whether it goes through every itemset, whatever kind is asked for


MINERS = {
    "fpgrowth": Miner(disjoint=True),
    "close": Miner(disjoint=False, level_wise=True),
    "apriori": Miner(disjoint=True, level_wise=True, lists_all=True),
    "mannila": Miner(disjoint=True, level_wise=True, lists_all=True),
    "dic": Miner(disjoint=True, level_wise=True, lists_all=True),
}
