"""The command line. A command's module loads only when it is used, and loads pyspark only when it runs."""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from sparkmine import __version__
from sparkmine.cli.display import note
from sparkmine.errors import SparkmineError, TooManyResults
from sparkmine.naming import flag

COMMANDS = {
    "mine": "Find frequent itemsets and rules in baskets.",
    "profile": "Describe baskets, to choose a threshold.",
    "show": "Print the best rules of a saved result.",
    "bundles": "Print the best bundles of a saved result.",
    "report": "Write a saved result as an HTML report.",
    "export": "Write a saved result as CSV for a spreadsheet.",
    "recommend": "Recommend items for a cart.",
    "compare": "Say which rules changed between two sets of baskets.",
    "generate": "Write seeded synthetic baskets, for benchmarks.",
    "warm-up": "Make later commands on this machine start sooner.",
}

WRONG_CALL = 2
FAILURE = 1


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{__name__}.commands.{cmd_name.replace('-', '_')}"
        return import_module(module).command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["--help", "-h"]}
)
@click.version_option(__version__, message="sparkmine %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """Exact, fast frequent itemsets and association rules on Spark."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help(), err=True)
        context.exit(WRONG_CALL)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit. Whatever a user can mend is one line on standard error."""
    try:
        sys.exit(cli.main(arguments, "sparkmine", standalone_mode=False) or 0)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("interrupted", FAILURE)
    except TooManyResults as error:
        _fail(_with_flags(str(error)), WRONG_CALL)
    except SparkmineError as error:
        _fail(str(error), FAILURE if isinstance(error, OSError | ImportError) else WRONG_CALL)


def _with_flags(refusal: str) -> str:
    """The remedies after the last colon, with their options spelt as they are typed here."""
    cause, colon, remedies = refusal.rpartition(": ")
    keywords = r"\b((?:min|max|top)_[a-z]+|\w+(?==))(=?)"
    return cause + colon + re.sub(keywords, lambda found: flag(found[1]) + " " * len(found[2]), remedies)


def _fail(message: str, status: int) -> NoReturn:
    note(f"sparkmine: error: {message}")
    sys.exit(status)
