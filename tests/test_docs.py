"""The manual's examples run: its Python, and its `sparkmine` commands, each page from top to bottom."""

import re
import shlex
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from sparkmine.cli import job, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    for language, text in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if language == "python":
            yield text
        else:
            lines = text.replace("\\\n", " ").splitlines()
            commands = (re.search(r"(?:^|\.venv/bin/)sparkmine (.*)", line) for line in lines)
            yield from (shlex.split(found[1], comments=True) for found in commands if found)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_examples(page, spark, tmp_path, monkeypatch):
    for folder in ("examples", "conf"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "spark_session", lambda *_: nullcontext(spark))
    names = {"spark": spark}
    for example in examples(page):
        if isinstance(example, str):
            # Spark's working folder is the one that it started in.
            exec(example.replace('"out/', f'"{tmp_path}/out/'), names)
        else:
            with pytest.raises(SystemExit) as stop:
                main([word.replace("out/", f"{tmp_path}/out/") for word in example])
            assert stop.value.code == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
