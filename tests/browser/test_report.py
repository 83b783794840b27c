"""The report in Chromium, as its reader meets it. Run with NPVAR set to the command, and `chromium` on the path."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

NPVAR = os.path.abspath(os.environ.get("NPVAR", "target/debug/npvar"))
HOSTILE = [
    "<script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "</title></svg><b>R&D",
    "a very long name that goes on and on, first",
    "a very long name that goes on and on, second",
]


def npvar(*words):
    return subprocess.run([NPVAR, *map(str, words)], check=True, capture_output=True, text=True).stdout


def make_report(folder, *simulation, names=None):
    table, page = folder / "table.csv", folder / "report.html"
    rows = list(csv.reader(npvar("simulate", *simulation).splitlines()))
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([names or rows[0], *rows[1:]])
    npvar("discover", table, "--report", page)
    return page


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    settings = {
        "labels": (["--variables", 8, "--labels", 0.4, "--counts", 0.2, "--gaps", 0.05, "--seed", 2], None),
        "hostile": (["--graph", "chain", "--variables", 5], HOSTILE),
        "46": (["--variables", 46, "--degree", 2, "--mechanism", "additive-gp", "--rows", 400], None),
        "100": (["--variables", 100, "--degree", 2, "--rows", 400], None),
    }
    return {
        name: make_report(tmp_path_factory.mktemp("report"), *simulation, names=names)
        for name, (simulation, names) in settings.items()
    }


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser, reports):
    """Opens a report, and in the end asserts that it logged no error and asked for nothing."""
    faults = []

    def open_page(name, **options):
        page = browser.new_page(**options)
        page.on("console", lambda message: faults.extend([message.text] if message.type == "error" else []))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: faults.extend([request.url] if request.url.startswith("http") else []))
        page.goto(reports[name].as_uri())
        return page

    yield open_page
    assert faults == []


def test_the_printed_graph_is_whole_and_legible_on_the_first_page(open_report, tmp_path):
    open_report("46").pdf(path=tmp_path / "report.pdf", format="A4")
    command = ["pdftotext", "-bbox", "-l", "1", tmp_path / "report.pdf", "-"]
    words = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    boxes = re.findall(r'yMin="([\d.]+)" xMax="([\d.]+)" yMax="([\d.]+)">(x\d+)<', words)
    assert {name for *_, name in boxes} == {f"x{j}" for j in range(46)}
    assert all(float(right) < 595 and float(bottom) - float(top) >= 5.5 for top, right, bottom, _ in boxes)


def test_no_printed_plot_is_parted_from_its_caption(open_report, tmp_path):
    page = open_report("46")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(["pdftotext", "-raw", tmp_path / "report.pdf", "-"], text=True)
    sheets = text[text.index("Each shows an effect") : text.index("Rows read")].split("\f")
    captions = [len(re.findall(r"x\d+ [→—↔] x\d+", sheet)) for sheet in sheets]
    assert sum(captions) == page.locator(".plots figure").count() and len(sheets) > 1
    # Each name stands once in a caption, and once on an axis.
    assert [len(re.findall(r"x\d+", sheet)) for sheet in sheets] == [4 * count for count in captions]


@pytest.mark.parametrize("name", ["labels", "hostile", "100"])
def test_a_narrow_screen_does_not_scroll_sideways_or_break_names(open_report, name):
    page = open_report(name, viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    heights = page.locator("#edges tbody th").evaluate_all("cells => cells.map(cell => cell.offsetHeight)")
    assert heights and max(heights) < 50


def test_a_search_or_a_click_shows_one_variable(open_report, reports):
    page = open_report("100")
    edges = list(csv.DictReader(npvar("discover", reports["100"].with_name("table.csv"), "--format", "csv").split()))

    def expect_only(name):
        touching = sum(name in (edge["from"], edge["to"]) for edge in edges)
        expect(page.locator("#neighbours tbody tr:visible > th")).to_have_text([name])
        expect(page.locator("#edges tbody tr:visible")).to_have_count(touching)
        expect(page.locator(".plots figure:visible")).to_have_count(touching)

    page.fill("#search", "X4")
    expect_only("x4")
    page.locator(".node", has_text="x71").click()
    expect_only("x71")
    page.click("#show-all")
    expect(page.locator("#edges tbody tr:visible")).to_have_count(len(edges))
    assert reports["100"].stat().st_size < 3_000_000


def test_the_edge_table_sorts(open_report):
    page = open_report("46")
    for descending in (False, True):
        page.locator("#edges thead th", has_text="Strength").click()
        strengths = [float(text) for text in page.locator("#edges td[data-label=strength]").all_text_contents()]
        assert strengths == sorted(strengths, reverse=descending) and strengths[0] != strengths[-1]


def test_the_downloads_are_the_command_s_own_files_and_need_no_script(open_report, reports):
    page, table = open_report("labels", java_script_enabled=False), reports["labels"].with_name("table.csv")
    for name, options in [("graph.svg", ["svg"]), ("edges.csv", ["csv", "--details"]), ("result.json", ["json"])]:
        with page.expect_download() as download:
            page.click(f"a[download='{name}']")
        assert Path(download.value.path()).read_text().strip() == npvar("discover", table, "--format", *options).strip()
    edges = json.loads(Path(download.value.path()).read_text())["edges"]
    expect(page.locator(".plots figure:visible")).to_have_count(len(edges))
    expect(page.locator("#search")).to_be_hidden()
    assert page.locator(".plots .bars").count() > 0 and page.locator(".plots .means").count() > 0
    assert page.locator(".edge polygon").count() == sum(edge["decided"] + 2 * edge["confounded"] for edge in edges)


def test_hostile_names_stay_text_and_long_ones_stay_distinct(open_report):
    page = open_report("hostile")
    assert page.locator("#neighbours tbody th").all_text_contents() == HOSTILE
    for node, name in enumerate(HOSTILE):
        page.locator(f".node[data-variable='{node}']").click()
        expect(page.locator("#search")).to_have_value(name)
    assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert len(set(page.locator(".node text").all_text_contents())) == len(HOSTILE)


def test_a_curve_stops_with_its_points_and_has_titled_axes(open_report):
    for plot in open_report("hostile").locator(".plots svg").all():
        points, curve = (plot.locator(part).evaluate("part => part.getBBox().width") for part in (".points", ".curve"))
        assert abs(points - curve) < 2 and all(plot.locator(".title").all_text_contents())
