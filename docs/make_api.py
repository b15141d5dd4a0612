"""Write docs/api.md from the docstrings: `python -m docs.make_api`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sparkmine as sm
from sparkmine.analysis.recommender import Recommendation

PAGE = Path(__file__).with_name("api.md")
HEAD = """# Python API

Everything here is reached through `import sparkmine as sm`. [Input](input.md) describes the keywords of
`read_baskets` and `to_baskets`, [Options](options.md) says more of those of `mine`, and
[Moving from MLlib](mllib.md) covers `sparkmine.ml`.

`python -m docs.make_api` makes this page from the docstrings."""

# The other members of these classes are for the package's own use.
MEMBERS = {"Baskets": ["schema", "table", "names"], "Recommender": ["load", "recommend"]}
CALLED_BY_USERS = ["Recommender"]


def page() -> str:
    public = {name: getattr(sm, name) for name in sm.__all__}
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    errors = {name: value for name, value in classes.items() if issubclass(value, Exception)}
    parts = [HEAD, "## Functions"]
    for name, value in public.items():
        if name not in classes:
            parts += entry(f"sm.{name}", value)
    for name, value in classes.items():
        if name not in errors:
            parts += class_entry(name, value)
    parts += ["## Recommendation", code(f"Recommendation({', '.join(Recommendation._fields)})")]
    parts += [prose(Recommendation), "## Errors"]
    rows = (f"| `sm.{name}` | {prose(value)} |" for name, value in errors.items())
    parts.append("\n".join(["| error | meaning |", "|---|---|", *rows]))
    return "\n\n".join(parts) + "\n"


def class_entry(name: str, kind: type) -> Iterator[str]:
    yield f"## {name}"
    if name in CALLED_BY_USERS:
        yield signature(f"sm.{name}", kind)
    yield prose(kind)
    for member in MEMBERS.get(name) or [each for each in vars(kind) if not each.startswith("_")]:
        yield from entry(f"{name}.{member}", getattr(kind, member))


def entry(name: str, value: Any) -> Iterator[str]:
    yield f"### {name}"
    if callable(value):
        yield signature(name, value)
    yield prose(value)


def signature(name: str, value: Any) -> str:
    """Without types, which are mostly `Any`, and without the keywords that are taken only to be refused."""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(value).parameters.values()
        if each.name not in ("self", "unknown")
    ]
    return code(f"{name}{inspect.Signature(parameters)}")


def code(text: str) -> str:
    return f"```\n{textwrap.fill(text, 110, subsequent_indent='    ')}\n```"


def prose(value: Any) -> str:
    """The docstring, with its `Args` as a table."""
    text, _, arguments = inspect.getdoc(value).partition("\n\nArgs:\n")
    if not arguments:
        return text
    arguments, _, rest = arguments.partition("\n\n")
    found = re.findall(r"^    (\S+): (.*(?:\n {8}.*)*)", arguments, re.M)
    rows = (f"| `{name}` | {' '.join(meaning.split())} |" for name, meaning in found)
    return "\n".join([text, "", "| argument | meaning |", "|---|---|", *rows, "", rest]).rstrip()


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
