"""A result's rules, with what it takes to apply them to other baskets. Imports neither pyspark nor numba."""

import os
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from sparkmine.errors import InputError
from sparkmine.rules.columns import NAMES_OF
from sparkmine.storage.saved import open_saved


class Mined(Protocol):
    """A result, in memory or saved."""

    @property
    def manifest(self) -> dict[str, Any]: ...

    @property
    def tables(self) -> list[str]: ...

    def table(self, name: str) -> pa.Table: ...


@dataclass(frozen=True)
class RuleSet:
    table: pa.Table
    group_by: tuple[str, ...] = ()
    taxonomy: pa.Table | None = None
    exclude: tuple[Any, ...] = ()  # matters with a taxonomy: an excluded cola is no soft drink

    @classmethod
    def of(cls, result: Mined) -> "RuleSet":
        options = result.manifest["options"]
        if options.get("rules") == "none":
            raise InputError("this result has no rules: it was mined with rules set to 'none'")
        taxonomy = result.table("taxonomy") if "taxonomy" in result.tables else None
        return cls(result.table("rules"), groups_of(result), taxonomy, tuple(options.get("exclude") or ()))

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


def groups_of(result: Mined) -> tuple[str, ...]:
    """The columns that the result is grouped by."""
    return tuple(result.manifest["options"].get("group_by") or ())
