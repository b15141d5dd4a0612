"""What the commands print about a run: what became of the input, and what was found."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from sparkmine.cli.display import label, percent, print_itemsets, print_rules, print_table, printable
from sparkmine.using.groups import best_of_each, overview
from sparkmine.using.mined import groups_of
from sparkmine.using.ranking import best_first

if TYPE_CHECKING:
    from sparkmine.result import Result

_GROUPS = 10


def print_summary(result: "Result", top: int, saved_to: str | None) -> None:
    """The counts, then the `top` best rules or, where there are none, the most frequent itemsets."""
    manifest = result.manifest
    group_by = manifest["options"]["group_by"]
    for heading, line in _facts(manifest, len(result.table("groups")) if group_by else None, saved_to):
        click.echo(f"{heading:<9}{printable(line)}")
    if top and group_by and manifest["baskets"]:
        _print_groups(result)
    if top and manifest["rules"] and group_by:
        best = best_of_each(result, top)
        click.echo(f"\n{_share_shown(len(best), manifest['rules'], 'rule')}, by group, highest lift first:\n")
        print_rules(best, group_by, manifest["options"]["measures"])
    elif top and manifest["rules"]:
        click.echo(f"\n{_share_shown(top, manifest['rules'], 'rule')}, highest lift first:\n")
        best = best_first(result.table("rules"), "lift", limit=top)
        print_rules(best, group_by, manifest["options"]["measures"])
    elif top and manifest["itemsets"]:
        click.echo(f"\n{_share_shown(top, manifest['itemsets'], 'itemset')}, most frequent first:\n")
        print_itemsets(best_first(result.table("itemsets"), "freq", limit=top), group_by)


def _print_groups(result: "Result") -> None:
    groups = overview(result)
    barren = groups["rules found"].to_pylist().count(0) if result.manifest["rules"] else 0
    remark = f"; {barren:,} gave no rules" if barren else ""
    click.echo(f"\n{_share_shown(_GROUPS, len(groups), 'group')}, largest first{remark}:\n")
    print_table(groups[:_GROUPS], groups.column_names, groups_of(result))


def _facts(
    manifest: Mapping[str, Any], groups: int | None, saved_to: str | None
) -> Iterator[tuple[str, str]]:
    yield "Read", reconciliation(manifest["input"])
    baskets = f"{_count(manifest['baskets'], 'basket')} with {_count(manifest['items']['distinct'], 'item')}"
    if groups is None:
        yield "Mined", f"{baskets}, for itemsets in at least {_count(manifest['min_count'], 'basket')}"
    else:
        yield "Mined", f"{baskets}, in {_count(groups, 'group')}"
    yield "Found", f"{_count(manifest['itemsets'], 'itemset')} and {_count(manifest['rules'], 'rule')}"
    if advice := _advice(manifest):
        yield "", advice
    if saved_to:
        yield "Saved", saved_to


def reconciliation(source: Mapping[str, Any]) -> str:
    dropped = [
        f"{rows:,} dropped ({why.replace('_', ' ')})" for why, rows in source["rows_dropped"].items() if rows
    ]
    terms = " + ".join([f"{source['rows_used']:,} used", *dropped])
    line = _count(source["rows_read"], "row") + (f" = {terms}" if dropped else ", all used")
    ignored = [
        _count(source[f"{kind}_items"], f"{kind} item")
        for kind in ("repeated", "null")
        if source.get(f"{kind}_items")
    ]
    return f"{line}; {' and '.join(ignored)} ignored" if ignored else line


def _advice(manifest: Mapping[str, Any]) -> str | None:
    """Why an answer is empty, and what to try."""
    options, items = manifest["options"], manifest["items"]
    if not items["top"] or manifest["rules"]:
        return None
    if not manifest["itemsets"]:
        item = items["top"][0]
        return (
            f"The highest support is {percent(item['freq'] / manifest['baskets'])}:"
            f" {label(item['item'], item.get('name'))}, in {_count(item['freq'], 'basket')}."
            f" Lower --min-support or --min-count{', or filter less' if items['frequent'] else ''}."
        )
    return None if options["rules"] == "none" else "For rules, lower --min-support or --min-confidence."


def _share_shown(shown: int, total: int, noun: str) -> str:
    return f"{shown:,} of the {_count(total, noun)}" if shown < total else f"The {_count(total, noun)}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
