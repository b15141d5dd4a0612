"""The options that say how to read an input, checked before any of it is opened."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from sparkmine.errors import OptionError
from sparkmine.naming import did_you_mean, flag

CHOICES = {"layout": ("baskets", "lines", "table"), "decimal": (".", ","), "date_order": ("dmy", "mdy")}
WHITESPACE = " "

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": WHITESPACE}
_LAYOUTS_OF = {
    "items_col": ("baskets",),
    "item_sep": ("baskets",),
    "item_col": ("lines",),
    "quantity_col": ("lines",),
    "name_col": ("lines",),
    "basket_col": ("lines", "table"),
    "one_hot": ("table",),
}


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """How to read baskets. docs/input.md gives each option's meaning."""

    layout: str | None = None
    items_col: str | None = None
    item_sep: str | None = None
    basket_col: tuple[str, ...] = ()
    item_col: str | None = None
    quantity_col: str | None = None
    name_col: str | None = None
    one_hot: bool | None = None
    keep: tuple[str, ...] = ()
    where: str | None = None
    format: str | None = None
    read_options: Mapping[str, str] = field(default_factory=dict, repr=False)  # may hold passwords
    sep: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    multiline: bool = False
    decimal: str | None = None
    date_order: str | None = None
    skip_bad_rows: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "InputOptions":
        """Options from a user's keywords, where None stands for the default."""
        known = [field.name for field in fields(cls)]
        for name in given.keys() - known:
            raise OptionError(f"unknown input option {name}{did_you_mean(name, known)}")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        for name in ("basket_col", "keep"):
            value = getattr(self, name)
            self._set(name, (value,) if isinstance(value, str) else tuple(dict.fromkeys(value)))
        for name in ("sep", "item_sep"):
            self._set(name, _SEPARATOR_NAMES.get(getattr(self, name), getattr(self, name)))
        self._set("format", self.format and self.format.lower())
        self._set("where", (self.where or "").strip() or None)
        self._check_values()
        self._settle_layout()

    @property
    def secrets(self) -> list[str]:
        pattern = re.compile("password|pwd|secret|token|key|credential|url", re.IGNORECASE)
        return [str(value) for name, value in self.read_options.items() if pattern.search(name)]

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _check_values(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise OptionError(f"{flag(name)} must be {' or '.join(map(repr, choices))}, not {value!r}")
        if self.sep is not None and (len(self.sep) != 1 or self.sep in '"\r\n' or not self.sep.isascii()):
            raise OptionError(f"--sep must be one ASCII character, 'tab' or 'space', not {self.sep!r}")
        if self.item_sep == "":
            raise OptionError("--item-sep cannot be empty")
        try:
            "".encode(self.encoding)
        except LookupError:
            advice = "try utf-8, windows-1252 or utf-16"
            raise OptionError(f"unknown --encoding {self.encoding!r}: {advice}") from None
        self._set("encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))

    def _settle_layout(self) -> None:
        """A column option implies its layout. With none, the layout stays open for the reader to check."""
        given = [name for name in _LAYOUTS_OF if getattr(self, name) not in (None, ())]
        if given and self.layout is None:
            self._set("layout", "table" if "one_hot" in given else _LAYOUTS_OF[given[0]][0])
        for name in given:
            if self.layout not in _LAYOUTS_OF[name]:
                raise OptionError(f"{flag(name)} is for --layout {_LAYOUTS_OF[name][0]}, not {self.layout}")
        if self.layout == "lines" and not (self.basket_col and self.item_col):
            raise OptionError("line items need both --basket-col and --item-col")
