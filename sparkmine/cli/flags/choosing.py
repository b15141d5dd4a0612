"""The flags with which `show`, `export` and `report` choose rows of a saved result."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from sparkmine.cli.display import label, note
from sparkmine.cli.flags import together

if TYPE_CHECKING:
    from sparkmine.using.mined import Mined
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
    measure = "freq" if flags["sort"] == "baskets" else flags["sort"]  # as tables head that column
    if flags["itemsets"] or manifest["options"].get("rules") == "none":
        return "itemsets", measure or "freq"
    return "rules", measure or "lift"


def explain_barren_groups(result: "Mined", texts: Sequence[str]) -> bool:
    """If the named groups have no rules at all, say how small each is. Returns whether that is so."""
    from sparkmine.using.groups import find_groups, in_groups, overview

    groups = in_groups(overview(result), find_groups(result, texts)).to_pylist() if texts else []
    if any(group["rules found"] for group in groups):
        return False
    for *keys, baskets, min_count, _ in map(dict.values, groups):
        name = ", ".join(map(label, keys))
        note(f"{name} has no rules: an itemset had to be in {min_count:,} of its {baskets:,} baskets.")
    return bool(groups)
