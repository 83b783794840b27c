"""The report on paper."""

import re
import subprocess

import pytest
from conftest import HEADERS

# The height of a word's box in the graph's font, as a multiple of the font's size.
LINE_HEIGHT = """() => {
    const context = document.createElement("canvas").getContext("2d");
    context.font = `1000px ${getComputedStyle(document.querySelector(".node text")).fontFamily}`;
    const box = context.measureText("x");
    return (box.fontBoundingBoxAscent + box.fontBoundingBoxDescent) / 1000;
}"""
pytestmark = pytest.mark.parametrize("engine", ["chromium"])


def printed(page, folder, *options):
    page.pdf(path=folder / "report.pdf", format="A4")
    return subprocess.check_output(["pdftotext", *options, folder / "report.pdf", "-"], text=True)


def test_the_graph_is_whole_and_legible_on_the_first_sheet(open_report, tmp_path):
    words = printed(open_report("46"), tmp_path, "-bbox", "-l", "1")
    boxes = re.findall(r'yMin="([\d.]+)" xMax="([\d.]+)" yMax="([\d.]+)">(x\d+)<', words)
    assert {name for *_, name in boxes} == {f"x{j}" for j in range(46)}
    assert all(float(right) < 595 and float(bottom) - float(top) >= 5.5 for top, right, bottom, _ in boxes)


@pytest.mark.parametrize(("name", "variables"), [("100", [f"x{j}" for j in range(100)]), ("long", HEADERS["long"])])
def test_the_names_in_a_graph_of_100_variables_have_6_points(open_report, tmp_path, name, variables):
    page = open_report(name)
    # Only the graph's own names are left to find.
    page.add_style_tag(content="#trust, #variables, #table { visibility: hidden }")
    words = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">(\w+)<', printed(page, tmp_path, "-bbox"))
    heights = {word: float(bottom) - float(top) for top, bottom, word in words}
    assert min(heights[variable] for variable in variables) / page.evaluate(LINE_HEIGHT) >= 6
    assert (page.locator(".sheet").count() > 0) == (name == "long")


def test_headings_repeat_and_no_plot_is_parted_from_its_caption(open_report, tmp_path):
    page = open_report("46")
    text = printed(page, tmp_path, "-raw")
    edges = text[text.index("The sign says") : text.index("Each shows one end")].split("\f")
    with_rows = [sheet for sheet in edges if "decided" in sheet]
    assert len(with_rows) > 1 and all("Strength" in sheet for sheet in with_rows)
    sheets = text[text.index("Each shows one end") : text.index("Rows read")].split("\f")
    assert sum(sheet.count("Held fixed") for sheet in sheets) == page.locator(".plots figure").count()
    # A caption starts a plot, and the title of an axis ends it.
    assert len(sheets) > 1 and all(
        re.search(r"\d\n(x\d+\s*)+(How the table.*)?$", sheet, re.DOTALL) for sheet in sheets
    )


def test_a_filtered_page_says_so(open_report, tmp_path):
    assert "filtered" not in printed(open_report("study"), tmp_path)
    assert 'This page is filtered. It shows only what touches "pain"' in printed(open_report("study", "#v3"), tmp_path)


@pytest.mark.parametrize("scripted", [True, False])
def test_closed_sections_are_printed(open_report, tmp_path, scripted):
    assert "7, 8)" in printed(open_report("wild", java_script_enabled=scripted), tmp_path).replace("\n", " ")


def test_the_reason_has_room_beside_a_bootstrap(open_report):
    page = open_report("study", viewport={"width": 700, "height": 900})
    page.emulate_media(media="print")
    assert page.locator("#edges td.long").first.bounding_box()["width"] >= 150
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
