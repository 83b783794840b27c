"""The report on a screen, as its reader meets it."""

import csv
import json
from pathlib import Path

import pytest
from conftest import HOSTILE, download, npvar
from playwright.sync_api import expect


@pytest.mark.parametrize("name", ["labels", "hostile", "100", "study", "effect", "what-if", "explain", "check"])
def test_no_screen_scrolls_sideways(open_report, name):
    page = open_report(name)
    for width in (390, 701, 850, 999, 1100):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".graph").evaluate("graph => graph.getBoundingClientRect().right") <= width
        assert min(page.locator("#edges .long").evaluate_all("cells => cells.map(cell => cell.offsetWidth)")) > 200
        if width == 390:
            assert (
                max(page.locator("#edges tbody th").evaluate_all("cells => cells.map(cell => cell.offsetHeight)")) < 50
            )


def test_a_flag_never_breaks_across_lines(open_report):
    page = open_report("wild")
    for width in range(300, 500, 20):
        page.set_viewport_size({"width": width, "height": 800})
        lines = page.locator("code").evaluate_all("flags => flags.map(flag => flag.getClientRects().length)")
        assert len(lines) >= 2 and max(lines) == 1


def test_back_and_a_copied_link_restore_the_chosen_variable(open_report):
    page, shown = open_report("study"), "#neighbours tbody tr:visible > th"
    for name in ("pain", "falls"):
        page.locator(".node", has_text=name).click()
    copied = open_report("study", page.evaluate("location.hash"))
    expect(copied.locator(shown)).to_have_text(["falls"])
    page.evaluate("history.back()")
    expect(page.locator(shown)).to_have_text(["pain"])
    page.evaluate("history.back()")
    expect(page.locator(shown)).to_have_count(6)


def test_the_least_confidence_acts_on_the_whole_page_and_survives_back(open_report):
    page = open_report("labels")
    confidences = [edge["confidence"] for edge in json.loads(download(page, "result.json"))["edges"]]
    sure = sum(confidence >= 0.9 for confidence in confidences)

    def expect_filtered():
        for part in (".edge:not(.unsure)", "#edges tbody tr:visible", ".plots figure:visible"):
            expect(page.locator(part)).to_have_count(sure)
        expect(page.locator("#neighbours td a:visible")).to_have_count(2 * sure)
        expect(page.locator("#filtered")).to_contain_text("at least 0.9. Answers, counts, warnings and downloads")

    page.locator("#neighbours tbody th a").first.click()
    page.locator("#confidence").evaluate("range => { range.value = 0.9; range.dispatchEvent(new Event('input')) }")
    page.evaluate("history.back()")
    expect_filtered()
    page.evaluate("location.reload()")
    expect_filtered()
    assert 0 < sure < len(confidences)


@pytest.mark.parametrize("engine", ["chromium"])
def test_the_least_confidence_survives_a_visit_to_another_page(open_report, folder):
    page = open_report("labels")
    page.locator("#confidence").fill("0.9")
    page.goto((folder / "tie.html").as_uri())
    page.go_back()
    expect(page.locator("#confidence")).to_have_value("0.9")
    expect(page.locator("#filtered")).to_contain_text("at least 0.9")


def test_a_search_or_a_click_shows_one_variable(open_report, folder):
    page = open_report("100")
    edges = list(csv.DictReader(npvar(folder, "discover 100.csv --format csv").split()))

    def expect_only(name):
        touching = sum(name in (edge["from"], edge["to"]) for edge in edges)
        expect(page.locator("#neighbours tbody tr:visible > th")).to_have_text([name])
        expect(page.locator("#edges tbody tr:visible")).to_have_count(touching)
        expect(page.locator(".plots figure:visible")).to_have_count(touching)

    page.fill("#search", "X4")
    expect_only("x4")
    node = page.locator(".node", has_text="x71")
    # A locator's click scrolls first, which Firefox gets wrong for a part of a tall picture.
    node.evaluate("node => scrollBy(0, node.getBoundingClientRect().top - innerHeight / 2)")
    box = node.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect_only("x71")
    page.click("#show-all")
    expect(page.locator("#edges tbody tr:visible")).to_have_count(len(edges))
    assert (folder / "100.html").stat().st_size < 3_000_000


def test_the_edge_table_sorts(open_report):
    page = open_report("46")
    for descending in (False, True):
        page.locator("#edges thead th", has_text="Strength").click()
        strengths = [float(text) for text in page.locator("#edges td[data-label=strength]").all_text_contents()]
        assert strengths == sorted(strengths, reverse=descending) and strengths[0] != strengths[-1]


@pytest.mark.parametrize("engine", ["chromium"])
def test_the_downloads_are_the_command_s_own_files_and_need_no_script(open_report, folder):
    page = open_report("labels", java_script_enabled=False)
    for name, options in [("graph.svg", "svg"), ("edges.csv", "csv --details"), ("result.json", "json")]:
        with page.expect_download() as saved:
            page.click(f"a[download='labels-{name}']")
        assert (
            Path(saved.value.path()).read_text("utf-8-sig").strip()
            == npvar(folder, f"discover labels.csv --format {options}").strip()
        )
    edges = json.loads(Path(saved.value.path()).read_text())["edges"]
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
