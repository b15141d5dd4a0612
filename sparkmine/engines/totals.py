"""Adding up a stream of parts, in bounded memory."""

from collections.abc import Iterable
from typing import Any


class RunningTotal:
    """The sum of parts that have a `size`, and whose class adds a list of them with `total`.

    Parts wait until they outweigh the sum so far, so the time is linear even where the sum keeps growing.
    """

    def __init__(self, parts: Iterable[Any] = ()) -> None:
        self._parts: list[Any] = []
        self._waiting = 0
        for part in parts:
            self.add(part)

    def add(self, part: Any) -> None:
        self._waiting += part.size + 1 if self._parts else 0
        self._parts.append(part)
        if self._waiting > self._parts[0].size:
            self.value()

    def value(self) -> Any:
        """The sum, or None if nothing was added."""
        if len(self._parts) > 1:
            self._parts, self._waiting = [self._parts[0].total(self._parts)], 0
        return self._parts[0] if self._parts else None
