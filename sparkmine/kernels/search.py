"""What a local miner is asked for."""

from typing import NamedTuple

from sparkmine.kernels.sets import Array

UNLIMITED = 2**62


class Search(NamedTuple):
    """Cover every itemset that has `min_count`, at most `max_length` items, and a root as its last item.

    Items are numbered from the most frequent, so an itemset's last item is its rarest. `roots` is a mask over
    the items; a basket may have been cut after its last root. A miner raises `Overflow` past `limit`
    intervals. With `lists_all` every itemset will be listed, so it may also do so past `limit` itemsets. Only
    those without an item of the mask `uncounted` count towards that.

    A `kind` other than "all" asks for just the closed or the maximal itemsets, of baskets that are not cut.
    """

    min_count: int
    roots: Array
    max_length: int = UNLIMITED
    limit: int = UNLIMITED
    lists_all: bool = False
    kind: str = "all"
    uncounted: Array | None = None
