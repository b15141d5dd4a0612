import sys

import pyarrow as pa
import pytest

from sparkmine.cli.summary import print_summary
from tests.made_up import result_of, rule
from tests.report.results import RUN

OPTIONS = {"rules": "all"}


@pytest.mark.parametrize(("columns", "fewest"), [(None, 20), (200, 20), (80, 10), (40, 4)])
def test_the_summary_fits_sixty_lines_with_names_uncut(capsys, monkeypatch, columns, fewest):
    names = [f"A RATHER LONG NAME OF PRODUCT NUMBER {at:03}" for at in range(60)]
    rules = [rule([names[at]], [names[at + 30]], freq=99 - at, store=at) for at in range(30)]
    result = result_of(rules, groups={"store": pa.int64()}, advice=["One.", "Two."], **RUN)
    if columns:
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", str(columns))
    print_summary(result, 20, "out")
    out = capsys.readouterr().out
    assert sum(len(line[:: columns or 999]) or 1 for line in out.splitlines()) <= 60
    shown = sum(name in out for name in names[:30])
    assert fewest <= shown == sum(name in out for name in names[30:])
    assert f"{shown} families hold {shown} of the 30 rules" in out


@pytest.mark.parametrize(
    ("advice", "lines"),
    [
        ({}, ["For rules, lower --min-support or --min-confidence."]),
        ({"advice": []}, ["For rules, lower --min-support or --min-confidence."]),
        ({"advice": ["Try this.", "Or that."]}, ["Try this.", "Or that."]),
    ],
)
def test_the_advice_of_a_run_replaces_the_general_one(capsys, advice, lines):
    print_summary(result_of([], itemsets=4, options=OPTIONS, **advice, **RUN), 0, None)
    assert [line.strip() for line in capsys.readouterr().out.splitlines()[3:]] == lines
