"""The flags with which `show`, `export` and `report` choose rows of a saved result."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sparkmine.cli.display import printable

if TYPE_CHECKING:
    from sparkmine.using.selection import Selection

Command = TypeVar("Command", bound=Callable[..., Any])

_LISTS = {
    "item": ("ITEM", "Only rows that hold this item, by code or name."),
    "antecedent": ("ITEM", "Only rules with this item on the left."),
    "consequent": ("ITEM", "Only rules with this item on the right."),
    "group": ("COLUMN=VALUE", "Only this group."),
}
_FLOORS = {"support": 1, "confidence": 1, "lift": None}


def filter_options(command: Command) -> Command:
    for name, highest in reversed(_FLOORS.items()):
        text = f"Only rows with at least this {name}."
        command = click.option(f"--min-{name}", type=click.FloatRange(0, highest), metavar="X", help=text)(
            command
        )
    for name, (metavar, text) in reversed(_LISTS.items()):
        command = click.option(f"--{name}", metavar=metavar, multiple=True, help=f"{text} Repeatable.")(
            command
        )
    return command


def order_options(command: Command) -> Command:
    for option in (
        click.option("--reverse", is_flag=True, help="Worst first."),
        click.option("--sort", metavar="MEASURE", help="Best first by this.  [default: lift, or freq]"),
        click.option("--itemsets", is_flag=True, help="The itemsets instead of the rules."),
    ):
        command = option(command)
    return command


def selection_of(flags: Mapping[str, Any]) -> "Selection":
    from sparkmine.using.selection import Selection

    floors = {name: floor for name in _FLOORS if (floor := flags[f"min_{name}"]) is not None}
    return Selection(**{name: flags[name] for name in _LISTS}, floors=floors)


def table_and_measure(manifest: Mapping[str, Any], flags: Mapping[str, Any]) -> tuple[str, str]:
    """Which table the flags ask for, and its order. A run with no rules has only its itemsets to show."""
    if flags["itemsets"] or manifest["options"].get("rules") == "none":
        return "itemsets", flags["sort"] or "freq"
    return "rules", flags["sort"] or "lift"


def note(text: str) -> None:
    click.echo(printable(text), err=True)


@contextmanager
def plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: note(f"sparkmine: warning: {message}")
        yield
