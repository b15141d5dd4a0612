"""`sparkmine recommend`: what to offer with a cart, with no JVM."""

import json
from dataclasses import replace

import click

from sparkmine.cli.display import note, print_table
from sparkmine.cli.flags.choosing import explain_barren_groups
from sparkmine.cli.progress import plain_warnings
from sparkmine.errors import OptionError


@click.command()
@click.argument("result", metavar="DIR")
@click.option(
    "--item", "items", metavar="ITEM", multiple=True, help="In the cart, by code or name. Repeatable."
)
@click.option(
    "--group", "groups", metavar="COLUMN=VALUE", multiple=True, help="The cart's group. Repeatable."
)
@click.option(
    "--k", "-k", type=click.IntRange(1), default=5, show_default=True, metavar="N", help="Most items."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@plain_warnings()
def command(result: str, items: tuple[str, ...], groups: tuple[str, ...], k: int, as_json: bool) -> None:
    """Recommend items for a cart, each with the rule behind it."""
    import pyarrow as pa

    from sparkmine.storage.saved import open_saved
    from sparkmine.using.groups import find_groups, in_groups
    from sparkmine.using.recommender import Recommender
    from sparkmine.using.rule_set import RuleSet
    from sparkmine.using.selection import find_items

    saved = open_saved(result)
    rules = RuleSet.of(saved)
    named = find_groups(saved, groups)
    if any(len(named.get(column, ())) != 1 for column in rules.group_by):
        raise OptionError(
            f"give the cart's group: {' '.join(f'--group {name}=VALUE' for name in rules.group_by)}"
        )
    if groups:
        rules = replace(rules, table=in_groups(rules.table, named), group_by=())
    if not len(rules.table) and explain_barren_groups(saved, groups):
        items = ()

    recommender = Recommender(rules)
    found = recommender.recommend(find_items(items, recommender.known_items(), "rules"), k)
    rows = [recommendation._asdict() for recommendation in found]
    if as_json:
        click.echo(json.dumps(rows, default=str))
    elif rows:
        table = pa.Table.from_pylist([row | {"code": row["item"]} for row in rows])
        print_table(
            table, [*["code"] * rules.has_names, "item", "confidence", "lift", "antecedent"], ["code"]
        )
    else:
        note("No rule offers anything for this cart.")
