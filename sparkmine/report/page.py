"""The report as one HTML file that needs no network."""

import json
from collections.abc import Mapping
from importlib import resources
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs

from sparkmine.analysis.any_result import AnyResult
from sparkmine.analysis.selection import Selection
from sparkmine.report.content import content_of
from sparkmine.storage.single_file import output_file

_SCRIPTS = (
    "words.js",
    "rules.js",
    "address.js",
    "charts.js",
    "tables.js",
    "download.js",
    "facts.js",
    "page.js",
)


def write_report(
    result: AnyResult, path: str, overwrite: bool, title: str | None, selection: Selection, max_rules: int
) -> int:
    """Returns how many rules the page holds."""
    content = content_of(result, selection, max_rules)
    with output_file(path, overwrite) as file:
        file.write(_page_of(content | {"title": title}).encode())
    return len(content["rules"]["freq"])


def _page_of(content: Mapping[str, Any]) -> str:
    """Users' text enters only as JSON, and the scripts show it only as text."""
    folder = resources.files(__package__)
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        style=(folder / "page.css").read_text("utf-8"),
        # With no `<` in it, nothing in the JSON can close the element or open a comment.
        content=json.dumps(content, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c"),
        plotly=get_plotlyjs(),
        script="\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS),
    )
