"""The report on paper."""

import re
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import HEADERS

A4_WIDTH = 595.3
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
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    # Sizes are given in whole points, so they are read at ten times the scale.
    command = ["pdftohtml", "-xml", "-i", "-stdout", "-zoom", "10", "-noroundcoord", "-l", "12", tmp_path / "report.pdf"]
    document = ElementTree.fromstring(subprocess.check_output(command))
    scale = float(document.find("page").get("width")) / A4_WIDTH
    points = {font.get("id"): float(font.get("size")) / scale for font in document.iter("fontspec")}
    sizes = {word: points[text.get("font")] for text in document.iter("text") for word in "".join(text.itertext()).split()}
    assert min(sizes[variable] for variable in variables) >= 6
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
    assert len(sheets) > 1 and all(re.search(r"\d\n(x\d+\s*)+(How the table.*)?$", sheet, re.DOTALL) for sheet in sheets)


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
