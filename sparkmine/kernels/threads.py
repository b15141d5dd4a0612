"""Work for the driver's cores. Kernels and most of numpy and Arrow release the interpreter's lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

MOST_THREADS = min(os.cpu_count() or 1, 8)


def in_threads(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    items = list(items)
    if min(len(items), MOST_THREADS) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(MOST_THREADS) as pool:
        return list(pool.map(function, items))
