"""Taking a stream of parts a few at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Part = TypeVar("Part")


def batched(parts: Iterable[Part], size: Callable[[Part], int], budget: int) -> Iterator[list[Part]]:
    """The parts in order, in lists that just reach the budget."""
    batch: list[Part] = []
    weight = 0
    for part in parts:
        batch.append(part)
        weight += size(part)
        if weight >= budget:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
