"""Run the benchmark suites, and write their tables into docs/performance.md."""

import os
import re
from pathlib import Path

import click

from benchmarks import data, features, interfaces, kernels, miners, scale, start
from benchmarks.measuring import isolated, tabulate

SUITES = {
    "mllib": miners.mllib,
    "peers": miners.one_machine,
    "scale": scale.ten_and_a_hundred_million,
    "layout": scale.layouts,
    "low-count": scale.low_count,
    "kernels": kernels.beside_pyfim,
    "close": kernels.close_and_apriori,
    "lines": features.line_items,
    "rules": features.rules,
    "groups": features.groups,
    "recommend": features.recommending,
    "functions": interfaces.functions,
    "commands": interfaces.commands,
    "start": start.cold_start,
}
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


@click.command(help=f"{__doc__} The suites are {', '.join(SUITES)}; the default is all.")
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)), metavar="[SUITE]...")
@click.option("--write/--no-write", default=True, help="Whether to update the page.")
def main(suites: tuple[str, ...], write: bool) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(
        data.FOLDER.resolve() / "cache"
    )  # so a user's `warm-up` has no effect
    for name in suites or SUITES:
        table = isolated(tabulate, SUITES[name])
        click.echo(f"\n{name}\n\n{table}\n")
        if write and table:
            block = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
            PAGE.write_text(block.sub(lambda _, table=table: table + "\n", PAGE.read_text(), count=1))


if __name__ == "__main__":
    main()
