"""The report as a reader uses it, in Chromium."""

import csv
import io
import shutil
from itertools import combinations

import pyarrow as pa
import pytest

from tests.made_up import result_of, rule, run, saved
from tests.report.results import MARKUP, RUN, report, with_revenue

pytestmark = pytest.mark.slow

STORES = {"store": pa.string()}
RULES = [
    *(rule([f"item {at}"], ["Café"], 0.5, 1 + at / 10, 100 - at, store="north") for at in range(20)),
    rule(["butter milk"], ["50's jam"], 0.7996, 9, 7, store="south"),
    rule(["butter", "whole milk"], ["dairy"], 0.8, 3, 6, store="south"),
    rule(["dairy"], ["tea"], 0.29, 0.5, 5, store="south"),
    rule(["bun"], ["tea"], 0.29, 0.5, 5, store="south"),
]
LONG = [
    f"{word} HANGING HEART T-LIGHT HOLDER WITH A VERY LONG NAME NUMBER {at}"
    for at in range(9)
    for word in "AB"
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser, capsys):
    """Opens the report on a saved result. Any error in it, or request from it, fails the test."""
    problems, pages = [], []

    def open_report(folder, *flags, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 800}, has_touch=width < 500)
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.goto(report(capsys, folder, *flags).as_uri())
        pages.append(page)
        return drawn(page)

    yield open_report
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture
def shop(tmp_path):
    return saved(tmp_path, RULES, groups=STORES, taxonomy=[("cheese", "dairy")], **RUN)


def drawn(page):
    page.wait_for_selector("#charts[aria-busy=false]", state="attached")
    return page


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def baskets(page):
    return list(map(int, texts(page, "#rules td[data-heading=Baskets]")))


def field(page, name):
    return page.locator(f"[name={name}]")


def middle(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_page_opens_on_the_families_that_show_prints(visit, shop, capsys):
    printed = [line.split() for line in run(capsys, "show", shop, "-n", 10)[1].splitlines()[2:]]
    page = visit(shop)
    assert texts(page, "#families td[data-heading=Baskets]") == [row[-6] for row in printed]
    page.locator("#families td[data-heading=Family] a").nth(1).click()
    assert (baskets(page), texts(page, "#chips button")) == ([7], ["family 2"])


def test_a_whole_name_chooses_that_product_alone(visit, shop):
    page = visit(shop)
    for typed, expected in [
        ("Butter  Milk", [7]),
        ("butter", [6]),
        ("50\u2019S JAM", [7]),
        ("CAFE 19", [81]),
    ]:
        field(page, "search").fill(typed)
        assert baskets(page) == expected
    field(page, "search").fill("mil")
    page.get_by_role("button", name="whole milk", exact=True).click()
    assert (baskets(page), texts(page, "#chips button")) == ([6], ["with whole milk"])
    field(page, "side").select_option("consequent")
    assert page.locator("#nothing").is_visible() and not page.locator("#scatter").is_visible()


def test_fields_table_charts_and_address_stay_in_step_through_back_and_reload(visit, shop):
    def state():
        dots = drawn(page).locator("#scatter .point").count()
        return field(page, "group").input_value(), field(page, "lift").input_value(), baskets(page)[:3], dots

    page = visit(shop)
    start = state()
    field(page, "group").select_option(label="north")
    north = state()
    field(page, "lift").press_sequentially("2.7")
    assert state() == ("store=north", "2.7", [81, 82, 83], 3)
    page.get_by_role("button", name="Baskets", exact=True).click()
    page.reload()
    assert state() == ("store=north", "2.7", [83, 82, 81], 3)
    page.goto("about:blank")
    page.go_back()
    assert state() == ("store=north", "2.7", [83, 82, 81], 3)
    page.go_back()
    page.go_back()
    assert state() == north != start
    page.get_by_role("button", name="Next").click()
    assert texts(page, "#count") == ["Rules 13 to 20 of 20"]
    page.get_by_role("button", name="Clear").click()
    assert state() == start


def test_a_rule_passes_a_filter_for_the_figure_that_it_shows(visit, shop):
    page = visit(shop)
    field(page, "group").select_option(label="south")
    assert texts(page, "#rules td[data-heading=Confidence]") == ["79.9%", "80.0%", "29.0%", "29.0%"]
    for floor, expected in [("80", [6]), ("79.9", [7, 6]), ("29", [7, 6, 5, 5])]:
        field(page, "confidence").fill(floor)
        assert baskets(page) == expected


def test_the_headline_says_whose_figures_it_gives_and_categories_can_be_hidden(visit, shop):
    page = visit(shop)
    assert texts(page, "#source") == ["From <i>.csv · all groups together"]
    field(page, "group").select_option(label="south")
    assert texts(page, "#source, #totals dd") == ["From <i>.csv · store: south", "1,000", "4"]
    assert texts(page, "#example")[0].startswith("In south, 79% of baskets with butter milk")
    assert texts(page, "#rules .category") == ["dairy (category)"] * 2
    field(page, "categories").select_option("hidden")
    assert baskets(page) == [7, 5]


def test_a_pointer_reads_and_chooses_in_the_charts(visit, shop):
    page = visit(shop)
    shared = middle(page.locator("#scatter .point").first)
    page.mouse.move(*shared)
    page.get_by_text("1 other rule on this dot").wait_for()
    page.mouse.click(*shared)
    page.get_by_text("one dot of the chart").wait_for()
    assert baskets(page) == [5, 5]
    drawn(page).get_by_role("button", name="Choose bun to see").locator("rect").click()
    assert (baskets(page), texts(page, "#chips button")) == ([5], ["with bun"])


def test_the_keyboard_reaches_products_and_both_charts(visit, shop):
    page = visit(shop)
    keys = page.keyboard
    keys.press("Tab")
    keys.type("tea")
    keys.press("Enter")
    assert (baskets(page), texts(page, "#chips button")) == ([5, 5], ["with tea"])
    drawn(page).locator("#families tbody a").last.focus()
    keys.press("Tab")
    assert "only 0.50 times the usual rate" in texts(page, "#graph + .tip")[0]
    keys.press("Enter")
    assert baskets(page) == [5]
    page.get_by_role("button", name="Clear").press("Enter")
    drawn(page).locator("#rules th button").first.focus()
    keys.press("Shift+Tab")
    keys.press("ArrowRight")
    assert "butter milk also have 50's jam" in texts(page, "#scatter + .tip")[0]
    keys.press("Enter")
    assert baskets(page) == [7]


def test_the_download_is_what_export_writes(visit, tmp_path, capsys):
    items = ["=1+1", "007", "a, b", '12" pie', "MAR-1", "two\nlines", "é", "5012345678900", *MARKUP]
    rules = [rule([item], ["x", "z"], lift=30 - at, store="@A1") for at, item in enumerate(items)]
    folder = saved(tmp_path, [*rules, rule("p", "q", store=None)], groups=STORES, names={"007": "-bond"})
    page = visit(folder)
    field(page, "lift").fill("3")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    exported = run(capsys, "export", folder, "--min-lift", 3, "--output", "-")[1]

    def cells(text):
        return [
            row[:5] + [float(cell) for cell in row[5:]] for row in list(csv.reader(io.StringIO(text)))[1:]
        ]

    downloaded = download.value.path().read_text("utf-8")
    assert downloaded.splitlines()[0] == exported.splitlines()[0]
    assert cells(downloaded) == cells(exported)
    assert cells(downloaded)[0][:2] == ["'@A1", "'=1+1"]


def test_printing_gives_every_chosen_rule_and_the_filters(visit, shop):
    page = visit(shop)
    field(page, "group").select_option(label="north")
    page.evaluate(
        "addEventListener('beforeprint', () => (window.rows = rules.querySelectorAll('td.words').length))"
    )
    page.pdf()
    assert (page.evaluate("rows"), len(baskets(page))) == (20, 12)
    page.emulate_media(media="print")
    assert page.get_by_role("button", name="store=north").is_visible()


def test_a_product_whose_rules_do_not_all_fit_says_how_to_get_them(visit, tmp_path):
    rules = [rule([a], [b], freq=1 + a + b) for a, b in combinations(range(30), 2)]
    page = visit(saved(tmp_path, rules, pa.int64()), "--max-rules", "4")
    field(page, "search").fill("0")
    assert baskets(page) == [30, 2]
    assert "holds 2 of the 29 rules with 0" in page.locator("#partial").inner_text()


def test_money_ranks_the_families_and_brings_bundles(visit, tmp_path):
    rows = [(["a"], 50, 9.0), (["b"], 50, 9.0), (["a", "b"], 10, 118528.64)]
    itemsets = pa.Table.from_pylist(
        [{"items": i, "freq": n, "support": n / 1000, "revenue": r} for i, n, r in rows]
    )
    result = with_revenue(result_of([rule("c", "d", freq=90), rule("a", "b")]), [5, 118528.64], itemsets)
    page = visit(result.save(tmp_path))
    assert texts(page, "#families td[data-heading=Revenue]") == ["118,528.64", "5.00"]
    assert texts(page, "#bundles td") == ["a and b", "10", "4.00", "118,528.64"]
    field(page, "revenue").fill("6")
    assert baskets(page) == [10]


@pytest.mark.parametrize("width", [1280, 390])
def test_long_names_are_whole_apart_and_on_the_screen(visit, tmp_path, width):
    rules = [rule(LONG[at : at + 2], [LONG[-at - 1]], 0.5 + at / 50, freq=50 - at) for at in range(8)]
    page = visit(saved(tmp_path, [*rules, rule(["X" * 90], ["y"], 0.1)]), width=width)
    page.locator("#scatter").press("ArrowLeft")
    labels = page.locator("#graph .node-label").filter(has_text="NUMBER")
    assert labels.count() > 8 and set(labels.all_text_contents()) <= set(LONG)
    boxes = [label.bounding_box() for label in labels.all()]
    for a, b in combinations(boxes, 2):
        gaps = [
            max(a[at] - b[at] - b[size], b[at] - a[at] - a[size])
            for at, size in [("x", "width"), ("y", "height")]
        ]
        assert max(gaps) >= 0
    for part in page.locator("#rules td, #graph .node-label, #scatter + .tip .item").all():
        box = part.bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= width
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_finger_on_the_scatter_scrolls_the_page(visit, shop):
    page = visit(shop, width=390)
    x, y = middle(page.locator("#scatter"))
    before = page.evaluate("scrollY")
    touch = page.context.new_cdp_session(page)
    for kind, step in [("touchStart", 0), *(("touchMove", step) for step in range(20, 200, 20))]:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - step}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"() => scrollY > {before} + 100")


def test_item_names_stay_text_in_the_page_and_its_charts(visit, tmp_path):
    rules = [rule([item], ["z"], 0.9 - at / 10, lift=9 - at) for at, item in enumerate(MARKUP)]
    page = visit(saved(tmp_path, rules, **RUN), "--title", "<b>&")
    page.locator("#scatter").press("ArrowRight")
    assert texts(page, "#rules .item:not(.also)") == texts(page, "#top-items dt") == MARKUP
    assert sorted(filter(None, texts(page, "#graph .node-label"))) == sorted([*MARKUP, "z"])
    assert texts(page, "h1, #scatter + .tip .item") == ["<b>&", MARKUP[0], "z"]
    page.locator("#rules .item").first.click()
    page.reload()
    assert texts(page, "#chips button") == [f"with {MARKUP[0]}"]
    assert page.locator("main b, header i, svg a").count() == 0


def test_a_result_with_no_rules_says_so_and_what_to_try(visit, tmp_path):
    page = visit(saved(tmp_path, [], advice=["Try this."]))
    assert texts(page, ".notice:visible") == ["There are no rules to show with these settings.", "Try this."]
    assert not page.locator("#filters, #charts").filter(visible=True).count()
