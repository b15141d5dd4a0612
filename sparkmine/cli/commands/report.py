"""`sparkmine report`: a saved result as one HTML file, with no JVM."""

from typing import Any

import click

from sparkmine.cli.display import note
from sparkmine.cli.flags import choosing
from sparkmine.cli.output_file import output_file, output_options
from sparkmine.cli.progress import plain_warnings


@click.command()
@click.argument("result", metavar="DIR")
@output_options("FILE.html")
@click.option("--title", metavar="TEXT", help="The page's heading.")
@click.option(
    "--max-rules",
    type=click.IntRange(4, 50_000),
    default=4000,
    show_default=True,
    metavar="N",
    help="The most rules that the page holds.",
)
@choosing.filter_options
@plain_warnings()
def command(
    result: str, output: str, overwrite: bool, title: str | None, max_rules: int, **flags: Any
) -> None:
    """Write a saved result as an HTML report that works offline."""
    from sparkmine.report.content import content_of
    from sparkmine.report.page import page_of
    from sparkmine.storage.saved import open_saved

    saved = open_saved(result)
    content = content_of(saved, choosing.selection_of(flags), max_rules)
    with output_file(output, overwrite) as file:
        file.write(page_of({**content, "title": title}).encode())
    note(f"Wrote a report with {len(content['rules']):,} of {saved.manifest['rules']:,} rules to {output}")
