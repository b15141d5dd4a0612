"""The manual's examples run, each page from top to bottom, and print what the manual shows.

A `text` block right after an example is its output. One that ends with `...` is the start of it. To write
today's output into those blocks, run these tests with UPDATE_MANUAL=1, and read the diff.
"""

import io
import os
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from docs import make_api
from sparkmine import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"^```(?P<language>python|sh)\n(?P<code>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```)?", re.M | re.S
)
PROGRESS = re.compile(r"\d{4}-\d\d-\d\dT\S+ INFO ")  # the only lines that hold times
CUT = "..."


def commands(example):
    lines = example["code"].replace("\\\n", " ").splitlines()
    found = (re.search(r"(?:^|\.venv/bin/)sparkmine (.*)", line) for line in lines)
    return [shlex.split(each[1], comments=True) for each in found if each]


def examples(page, on_spark):
    """A Python example is Spark's if it uses a session. Those do not build on the page's others."""
    return [
        example
        for example in EXAMPLE.finditer(page.read_text("utf-8"))
        if (example["language"] == "python" or commands(example))
        and on_spark == (example["language"] == "python" and bool(re.search(r"\bspark\b", example["code"])))
    ]


def each_page(on_spark):
    pages = [page for page in PAGES if examples(page, on_spark)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def printed_by(example, names):
    """The lines of both outputs, as a terminal mixes them."""
    with io.StringIO() as output, redirect_stdout(output), redirect_stderr(output):
        if example["language"] == "python":
            exec(example["code"], names)
        else:
            for command in commands(example):
                assert cli.run(command) == 0, output.getvalue()
        text = output.getvalue()
    return [line.rstrip() for line in text.rstrip().splitlines() if not PROGRESS.match(line)]


def check(page, found, names):
    outputs = []
    for example in found:
        printed = printed_by(example, names)
        if example["shown"] is not None:
            shown = example["shown"].splitlines()
            printed = [*printed[: len(shown) - 1], CUT] if shown[-1:] == [CUT] else printed
            outputs.append((example, "\n".join(printed) + "\n"))
    if os.environ.get("UPDATE_MANUAL"):
        text = page.read_text("utf-8")
        for example, printed in reversed(outputs):
            text = text[: example.start("shown")] + printed + text[example.end("shown") :]
        page.write_text(text, "utf-8")
        pytest.skip(f"updated {page.name}")
    for example, printed in outputs:
        assert printed == example["shown"], example["code"]


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    for folder in ("examples", "conf"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@each_page(on_spark=False)
def test_examples_without_java(page, in_a_clone, monkeypatch):
    monkeypatch.delenv("SPARK_REMOTE", raising=False)
    check(page, examples(page, on_spark=False), {})


@each_page(on_spark=True)
def test_examples_on_spark(page, spark, monkeypatch):
    monkeypatch.chdir(ROOT)  # a Connect server looks for a path from the folder that it started in
    check(page, examples(page, on_spark=True), {"spark": spark})


def test_the_api_reference_is_current():
    assert make_api.PAGE.read_text("utf-8") == make_api.page(), "run: python -m docs.make_api"


@pytest.mark.parametrize("name", ["mine", "show", "recommend"])
def test_the_manual_names_every_option(name):
    manual = "".join(page.read_text("utf-8") for page in PAGES if page != make_api.PAGE)
    words = set(re.findall(r"\w+", manual.replace("--", " ").replace("-", "_")))
    flags = {each.opts[0].strip("-").replace("-", "_") for each in cli.cli.get_command(None, name).params}
    assert flags - words <= {"result"}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "](" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
