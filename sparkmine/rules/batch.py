"""Rules as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparkmine.kernels.sets import Array, Sets


class Rules(NamedTuple):
    antecedents: Sets
    consequents: Sets
    freq: Array
    antecedent_freq: Array

    @classmethod
    def concat(cls, parts: Sequence["Rules"]) -> "Rules":
        if len(parts) == 1:
            return parts[0]
        nothing = cls(Sets.empty(0), Sets.empty(0), np.empty(0, np.int64), np.empty(0, np.int64))
        antecedents, consequents, freq, antecedent_freq = zip(*parts or [nothing], strict=True)
        return cls(
            Sets.concat(antecedents),
            Sets.concat(consequents),
            np.concatenate(freq),
            np.concatenate(antecedent_freq),
        )

    @property
    def size(self) -> int:
        return len(self.freq)

    @property
    def entries(self) -> int:
        return len(self.antecedents.items) + len(self.consequents.items)

    def take(self, rows: Array) -> "Rules":
        if rows.dtype == bool and rows.all():
            return self
        return Rules(
            self.antecedents.take(rows),
            self.consequents.take(rows),
            self.freq[rows],
            self.antecedent_freq[rows],
        )

    def confident(self, min_confidence: float) -> "Rules":
        return self.take(self.freq / self.antecedent_freq >= min_confidence)
