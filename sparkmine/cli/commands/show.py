"""`sparkmine show`: a saved result in the terminal, with no JVM."""

from typing import Any

import click

from sparkmine.cli.display import note, print_itemsets, print_rules
from sparkmine.cli.flags import choosing
from sparkmine.cli.progress import plain_warnings


@click.command()
@click.argument("result", metavar="DIR")
@choosing.filter_options
@choosing.order_options
@click.option(
    "--limit", "-n", type=click.IntRange(0), default=20, show_default=True, metavar="N", help="0 for all."
)
@plain_warnings()
def command(result: str, limit: int, **flags: Any) -> None:
    """Print the best rules or itemsets of a saved result."""
    from sparkmine.storage.saved import open_saved
    from sparkmine.using.mined import groups_of
    from sparkmine.using.ranking import best_first

    saved = open_saved(result)
    name, measure = choosing.table_and_measure(saved.manifest, flags)
    selection = choosing.selection_of(flags)
    chosen = selection.rows_of(saved, name)
    shown = best_first(chosen, measure, flags["reverse"], limit or None)
    if len(shown) and name == "rules":
        print_rules(shown, groups_of(saved), [*(saved.manifest["options"].get("measures") or ()), measure])
    elif len(shown):
        print_itemsets(shown, groups_of(saved))
    elif name == "rules":
        choosing.explain_barren_groups(saved, selection.group)
    filtered = f" {selection} ({saved.manifest[name]:,} in all)" if str(selection) else ""
    more = " --limit shows more." if len(shown) < len(chosen) else ""
    note(f"{len(shown):,} of {len(chosen):,} {name}{filtered}, by {measure}.{more}")
