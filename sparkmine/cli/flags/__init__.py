"""The flags that several commands share, a group to a module."""

from collections.abc import Callable, Iterable
from typing import Any

from sparkmine.errors import OptionError

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    """One decorator for several of click's, which `--help` lists in this order."""

    def add(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def settings_of(flag: str, pairs: Iterable[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise OptionError(f"{flag} takes KEY=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)
