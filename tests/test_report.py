import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pyarrow as pa
import pytest

from tests.made_up import result_of, rule, run, saved

MARKUP = ["</script><b>x</b>", "<!--", '<a href="#">y</a>', "&amp; $style %{x}"]
RUN = {
    "input": {
        "paths": ["<i>.csv"],
        "rows_read": 1200,
        "rows_used": 1150,
        "rows_dropped": {"no_item": 50, "x": 0},
    },
    "items": {"distinct": 40, "top": [{"item": item, "freq": 500} for item in MARKUP]},
}

# Runs after the page's own script. `set` and `click` act as a person would; `texts` reads what they see.
DRIVER = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((found) => found.textContent);
const click = (selector) => document.querySelector(selector).click();
const settle = () => new Promise((done) => setTimeout(done, 1000));
const set = (name, value) => {
  const field = document.querySelector(`[name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
};
settle().then(async () => { STEPS }).then((seen) => {
  document.body.replaceChildren(JSON.stringify({ seen, problems }));
});
"""
WATCHER = """<script>const problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("unhandledrejection", (event) => problems.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
</script>"""


def report(capsys, tmp_path, rules, *flags, **result):
    path = tmp_path / "report.html"
    assert run(capsys, "report", saved(tmp_path, rules, **result), "--output", path, *flags)[0] == 0
    return path


def content_of(path):
    return json.loads(re.search('type="application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def browse(path, steps):
    """Open the page in headless Chromium, and return what the JavaScript `steps` return."""
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    page = path.read_text("utf-8").replace("<title>", f"{WATCHER}<title>", 1)
    path.write_text(f"{page}<script>{DRIVER.replace('STEPS', steps)}</script>", "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update window-size=1280,900 virtual-time-budget=10000 dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    call = [chromium, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={path.parent}/profile"]
    dom = subprocess.run([*call, path.as_uri()], capture_output=True, encoding="utf-8", timeout=120).stdout
    outcome = json.loads(html.unescape(re.search("<body>(.*)</body>", dom)[1]))
    assert outcome["problems"] == []
    return outcome["seen"]


def test_a_large_result_shows_the_best_by_each_measure_and_says_so(capsys, tmp_path):
    rules = [rule([at], [-1], (at * 7 % 500 + 1) / 500, lift=500 - at, freq=at + 1) for at in range(500)]
    content = content_of(report(capsys, tmp_path, rules, "--max-rules", "40", kind=pa.int64()))
    assert len(content["rules"]) == 40
    assert "holds 40 of 500 rules: the top 10 by each" in content["part"]
    for measure in ("lift", "confidence", "support"):
        shown, every = (sorted(row[measure] for row in rows) for rows in (content["rules"], rules))
        assert shown[-10:] == every[-10:]


def test_the_report_accounts_for_the_input_and_names_its_filter(capsys, tmp_path):
    content = content_of(report(capsys, tmp_path, [rule("a", "b"), rule("c", "d")], "--item", "a", **RUN))
    assert content["part"] == "1 of the 2 rules fit the filter (with a)."
    expected = {"Lines read": "1,200", "Lines used": "1,150", "Lines dropped": "50", "Dropped: no item": "50"}
    assert dict(content["lines"]) == expected


def test_a_notebook_gets_a_table_in_which_names_stay_text():
    rules = [rule([1], [2], lift=3, store="<s>"), rule([], [1], lift=1, store=None)]
    result = result_of(rules, pa.int64(), {"store": pa.string()}, {1: MARKUP[0]})
    totals, best = ElementTree.fromstring(result._repr_html_()).findall("table")
    assert [cell.text for cell in totals.iter("td")][:3] == ["1,000", "2", "2"]
    assert [[cell.text for cell in row] for row in best.find("tbody")] == [
        ["<s>", MARKUP[0], "2", "10", "50.0%", "3.00"],
        ["(none)", "(anything)", MARKUP[0], "10", "50.0%", "1.00"],
    ]
    assert len(ElementTree.fromstring(result_of([])._repr_html_()).findall("table")) == 1


@pytest.mark.slow
def test_a_reader_can_search_filter_sort_and_page(capsys, tmp_path):
    rules = [rule([f"item {at}"], ["Café"], 0.5, 1 + at / 10, 100 - at, store="north") for at in range(20)]
    rules += [
        rule(["café", "tea"], ["jam", "bun"], 0.9, 9, 5, store="south"),
        rule([], ["bag"], 1, 1, store="x"),
    ]
    steps = """
        const seen = {};
        const look = (name) => (seen[name] = texts("#rules td:nth-child(3)").map(Number));
        seen.sentence = texts("#rules td")[1];
        seen.dots = all("#scatter .point").length;
        seen["in the graph"] = all("#graph .point").length;
        click("#next"); look("second page");
        click("[data-sort=freq]"); look("sorted");
        set("search", "CAFE 19"); look("searched");
        set("search", "cafe"); set("side", "antecedent"); look("on the left");
        click("[type=reset]"); await settle();
        set("group", "north"); set("lift", "2.7"); look("filtered"); await settle();
        seen.fewerDots = all("#scatter .point").length;
        set("confidence", "99"); look("none"); await settle();
        seen.leftOver = all("#scatter .point, #graph .point").length;
        return seen;
    """
    assert browse(report(capsys, tmp_path, rules, groups={"store": pa.string()}), steps) == {
        "sentence": "90% of baskets with café and tea also have bun and jam, 9 times the usual rate.",
        "dots": 22,
        "in the graph": 15,
        "second page": [*range(92, 100), 10, 100],
        "sorted": list(range(100, 88, -1)),
        "searched": [81],
        "on the left": [5],
        "filtered": [83, 82, 81],
        "fewerDots": 3,
        "none": [],
        "leftOver": 0,
    }


@pytest.mark.slow
def test_item_names_stay_text_in_the_page_and_its_charts(capsys, tmp_path):
    rules = [rule([item], ["z"], lift=9 - at) for at, item in enumerate(MARKUP)]
    steps = """
        Plotly.Fx.hover("scatter", [{ curveNumber: 0, pointNumber: 3 }]); await settle();
        return [
          texts("#rules .item:not(.also)"),
          texts("#graph .annotation-text").filter((text) => text.trim()).sort(),
          texts("#top-items .ytick"),
          texts("h1, #source"), texts("#scatter .hovertext .line")[0], all("main b, main a, header i").length,
        ];
    """
    assert browse(report(capsys, tmp_path, rules, "--title", "<b>&", **RUN), steps) == [
        MARKUP,
        sorted([*MARKUP, "z"]),
        MARKUP,
        ["<b>&", "From <i>.csv"],
        f"If a basket has {MARKUP[0]}",
        0,
    ]


@pytest.mark.slow
def test_a_result_with_no_rules_says_so(capsys, tmp_path):
    (notice,) = browse(report(capsys, tmp_path, []), "return texts('.notice')")
    assert notice.startswith("There are no rules")
