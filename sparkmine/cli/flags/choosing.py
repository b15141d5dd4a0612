"""The flags with which `show`, `export` and `report` choose rows of a saved result."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from sparkmine.cli.flags import together

if TYPE_CHECKING:
    from sparkmine.using.selection import Selection


_LISTS = {
    "item": ("ITEM", "Only rows that hold this item, by code or name."),
    "antecedent": ("ITEM", "Only rules with this item on the left."),
    "consequent": ("ITEM", "Only rules with this item on the right."),
    "group": ("COLUMN=VALUE", "Only this group."),
}
_FLOORS = {"support": 1, "confidence": 1, "lift": None}


filter_options = together(
    *(
        click.option(f"--{name}", metavar=metavar, multiple=True, help=f"{text} Repeatable.")
        for name, (metavar, text) in _LISTS.items()
    ),
    *(
        click.option(
            f"--min-{name}",
            type=click.FloatRange(0, most),
            metavar="X",
            help=f"Only rows with at least this {name}.",
        )
        for name, most in _FLOORS.items()
    ),
)
order_options = together(
    click.option("--itemsets", is_flag=True, help="The itemsets instead of the rules."),
    click.option("--sort", metavar="MEASURE", help="Best first by this.  [default: lift, or freq]"),
    click.option("--reverse", is_flag=True, help="Worst first."),
)


def selection_of(flags: Mapping[str, Any]) -> "Selection":
    from sparkmine.using.selection import Selection

    floors = {name: floor for name in _FLOORS if (floor := flags[f"min_{name}"]) is not None}
    return Selection(**{name: flags[name] for name in _LISTS}, floors=floors)


def table_and_measure(manifest: Mapping[str, Any], flags: Mapping[str, Any]) -> tuple[str, str]:
    """Which table the flags ask for, and its order. A run with no rules has only its itemsets to show."""
    if flags["itemsets"] or manifest["options"].get("rules") == "none":
        return "itemsets", flags["sort"] or "freq"
    return "rules", flags["sort"] or "lift"
