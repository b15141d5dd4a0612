"""A result's rules, with what it takes to apply them to other baskets. Imports neither pyspark nor numba."""

import os
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sparkmine.errors import InputError
from sparkmine.rules.columns import NAMES_OF
from sparkmine.storage.saved import open_saved
from sparkmine.using.mined import Mined, groups_of


@dataclass(frozen=True)
class RuleSet:
    table: pa.Table
    group_by: tuple[str, ...] = ()
    taxonomy: pa.Table | None = None
    exclude: tuple[Any, ...] = ()  # matters with a taxonomy: an excluded cola is no soft drink
    groups: pa.Table | None = None

    @classmethod
    def of(cls, result: Mined) -> "RuleSet":
        options = result.manifest["options"]
        if options.get("rules") == "none":
            raise InputError("this result has no rules: it was mined with rules set to 'none'")
        taxonomy, groups = (
            result.table(name) if name in result.tables else None for name in ("taxonomy", "groups")
        )
        return cls(
            result.table("rules"), groups_of(result), taxonomy, tuple(options.get("exclude") or ()), groups
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "RuleSet":
        return cls.of(open_saved(path))

    @property
    def item_type(self) -> pa.DataType:
        return self.table["antecedent"].type.value_type

    @property
    def spells_numbers(self) -> bool:
        """Whether baskets may hold these items as numbers: named categories turn every item into text."""
        return self.taxonomy is not None and pa.types.is_string(self.item_type)

    @property
    def has_names(self) -> bool:
        return NAMES_OF["antecedent"] in self.table.column_names
