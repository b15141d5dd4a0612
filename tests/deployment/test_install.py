"""Installed outside the checkout, sparkmine finds the 15 known rules of the groceries."""

import sys

import pytest

from tests.deployment.tools import JOB, ROOT, SPARK_SUBMIT, python_without, rows_in, run

pytestmark = pytest.mark.slow


def built_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT, cwd=folder)
    return next(folder.glob("sparkmine-*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_install_mines_by_command_and_by_spark_submit(source, public_data, tmp_path):
    python, groceries = python_without(tmp_path / "env"), public_data / "groceries.csv"
    run(python, "-m", "pip", "install", "--quiet", source(tmp_path), cwd=tmp_path)

    printed = run(python.with_name("sparkmine"), "mine", groceries, "--output", "command", cwd=tmp_path)
    run(*SPARK_SUBMIT, JOB, groceries, "--output", "submitted", cwd=tmp_path, PYSPARK_PYTHON=python)

    assert "333 itemsets and 15 rules" in printed.stdout
    rows = rows_in(tmp_path / "command")
    assert (len(rows["itemsets"]), len(rows["rules"])) == (333, 15)
    assert rows_in(tmp_path / "submitted") == rows
