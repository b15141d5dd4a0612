"""`sparkmine substitutes`: products that are bought instead of each other."""

from typing import Any

import click

from sparkmine.cli.flags.config import config_option, input_argument
from sparkmine.cli.flags.engine import engine_options
from sparkmine.cli.flags.inputs import input_options, names_option, taxonomy_option
from sparkmine.cli.flags.mining import alpha_option, options_of, some_mining_options
from sparkmine.cli.job import folder_options, job
from sparkmine.cli.pairs import print_pairs, top_option
from sparkmine.options import PAIR_OPTIONS


@click.command()
@input_argument
@folder_options
@config_option
@taxonomy_option
@click.option(
    "--within", metavar="LEVEL", help="Test the pairs of each category of this level.  [default: the lowest]"
)
@alpha_option
@some_mining_options("taxonomy_cols", *PAIR_OPTIONS)
@names_option
@input_options
@top_option
@engine_options
def command(**flags: Any) -> None:
    """Find the pairs of items that share a basket of INPUT significantly less often than by chance."""
    options = options_of(flags)
    with job(flags, flags["input"], flags["output"]) as work:
        from sparkmine.analysis.substitutes import find_substitutes
        from sparkmine.result import Result

        baskets = work.baskets(flags["input"])
        found = find_substitutes(baskets, options, work.lookups(options), flags["within"], flags["alpha"])
        result = Result(*found, spark=baskets.spark)
        if flags["output"] is not None:
            result.save(flags["output"], flags["overwrite"])
    print_pairs(result, flags["top"], flags["output"])
