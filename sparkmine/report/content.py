"""The data behind a report: a part of the rules small enough for a browser, and the words to say which."""

from typing import Any

import numpy as np
import pyarrow as pa

from sparkmine.report import facts
from sparkmine.rules.columns import NAMES_OF, SIDES
from sparkmine.using.groups import overview
from sparkmine.using.mined import Mined, groups_of
from sparkmine.using.ranking import best_first, ranking
from sparkmine.using.selection import Selection

_MEASURES = ("lift", "confidence", "support")
_NUMBERS = ("freq", "antecedent_freq", *_MEASURES)
_TOP_ITEMS = 12
_MOST_GROUPS = 1000


def content_of(result: Mined, selection: Selection, max_rules: int) -> dict[str, Any]:
    manifest = result.manifest
    chosen = selection.rows_of(result, "rules")
    shown, part = _part_of(chosen, max_rules)
    if str(selection):
        part = f"{len(chosen):,} of the {manifest['rules']:,} rules fit the filter ({selection}). {part}"
    top = manifest.get("items", {}).get("top", [])[:_TOP_ITEMS]
    return {
        "version": manifest.get("version"),
        "paths": (manifest.get("input") or {}).get("paths", []),
        "baskets": manifest["baskets"],
        "totals": facts.totals(manifest),
        "settings": facts.settings(manifest),
        "lines": facts.lines(manifest),
        "warnings": manifest.get("warnings", []),
        "topItems": [{"label": str(row.get("name") or row["item"]), "freq": row["freq"]} for row in top],
        "groupBy": groups_of(result),
        "groups": _groups(result) if groups_of(result) else [],
        "part": part.strip(),
        "rules": readable(best_first(shown, "lift"), groups_of(result)),
    }


def readable(rules: pa.Table, group_by: tuple[str, ...]) -> list[dict[str, Any]]:
    """Rules with their items and groups as text. `codes` are the items that names stand for."""
    rows = []
    for rule in rules.to_pylist():
        row = {name: rule[name] for name in _NUMBERS}
        for side in SIDES:
            names = rule.get(NAMES_OF[side]) or rule[side]
            row[side] = [
                str(item if name is None else name) for item, name in zip(rule[side], names, strict=True)
            ]
        row["codes"] = [str(item) for side in SIDES for item in rule[side]]
        row["group"] = _group_label(rule, group_by)
        rows.append(row)
    return rows


def _groups(result: Mined) -> list[list[Any]]:
    """The largest, each as its label, its baskets, its threshold and its number of rules."""
    return [
        [_group_label(group, groups_of(result)), group["baskets"], group["min_count"], group["rules found"]]
        for group in overview(result)[:_MOST_GROUPS].to_pylist()
    ]


def _group_label(row: dict[str, Any], group_by: tuple[str, ...]) -> str:
    return ", ".join("(none)" if row[name] is None else str(row[name]) for name in group_by)


def _part_of(rules: pa.Table, most: int) -> tuple[pa.Table, str]:
    """The best by one measure would hide the others' best, and the best alone would hide what is usual."""
    if len(rules) <= most:
        return rules, ""
    each = most // (len(_MEASURES) + 1)
    is_shown = np.zeros(len(rules), bool)
    for measure in _MEASURES:
        is_shown[ranking(rules, measure, limit=each).to_numpy()] = True
    rest = np.flatnonzero(~is_shown)
    is_shown[np.random.default_rng(0).choice(rest, most - is_shown.sum(), replace=False)] = True
    return rules.filter(is_shown), (
        f"This page holds {most:,} of {len(rules):,} rules: the top {each:,} by each of lift, confidence and"
        " support, and a random sample of the rest. Search covers only these."
    )
