"""Each kind of answer has its picture, and no picture misleads."""

import base64
import itertools
import json
import re

import pytest
from conftest import COMMANDS, npvar, study
from playwright.sync_api import expect

BOXES = "parts => parts.map(part => part.getBoundingClientRect().toJSON())"


def download(page, name):
    return base64.b64decode(page.get_attribute(f"a[download='{name}']", "href").partition("base64,")[2])


@pytest.mark.parametrize(
    ("name", "field", "figures"),
    [
        ("effect", "effect", ["subgroups", "overlap", "balance"]),
        ("dose", "effect", ["curve"]),
        ("series", "response", ["over-time"]),
        ("what-if", "what_if", ["before-after"]),
        ("drivers", "drivers", ["by-size"]),
        ("explain", "explanation", ["causes"]),
        ("check", "check", []),
    ],
)
def test_an_answer_has_its_pictures_and_is_in_the_download(open_report, folder, name, field, figures):
    page = open_report(name)
    for figure in figures:
        expect(page.locator(f"#{figure} svg")).to_be_visible()
    result = json.loads(download(page, "result.json"))
    assert result[field] == json.loads(npvar(folder, f"{COMMANDS[name]} --format json")) and result["edges"]


def test_the_parts_of_a_question_are_marked(open_report):
    page = open_report("effect")
    marked = {role: page.locator(f".node.{role} text").all_text_contents() for role in ("cause", "outcome", "adjusted")}
    assert marked == {"cause": ["group"], "outcome": ["pain"], "adjusted": ["âge", "site"]}
    assert open_report("explain").locator("#causes .line text").first.text_content() == "pain"


def test_a_check_draws_each_objection_with_its_rank(open_report, folder):
    page, check = open_report("check"), json.loads(npvar(folder, f"{COMMANDS['check']} --format json"))
    badges = page.locator("#check .graph .sign text").all_text_contents()
    for kind in ("missing", "unsupported", "reversed"):
        assert page.locator(f"#check .graph .edge.{kind}").count() == len(check[kind]) > 0
        assert f"{kind[0].upper()}{len(check[kind])}" in badges


def plot_of(page, cause, effect):
    return page.locator(".plots figure").filter(has=page.locator("b", has_text=re.compile(f"^{cause} . {effect}$")))


def heights(path):
    """The height on the page at which each part of a path starts."""
    return [float(y) for y in re.findall(r"M[\d.]+ ([\d.]+)", path.get_attribute("d"))]


def test_a_plot_says_what_it_holds_fixed_and_shows_the_table_too(open_report):
    plot, table = plot_of(open_report("effect"), "group", "pain"), study(2000)
    caption = " ".join(plot.locator("figcaption").text_content().split())
    assert '"exposed" goes with more pain; strength 0.' in caption and "Held fixed: âge, site." in caption
    assert "±" not in caption and table["pain"][table["group"] == "exposed"].mean() < table["pain"].mean()
    held, raw = heights(plot.locator(".means")), heights(plot.locator(".raw"))
    assert held[0] < held[1] and raw[0] > raw[1]


def test_bars_agree_with_their_sign(open_report):
    plot = plot_of(open_report("effect"), "group", "falls")
    assert '"exposed" goes with "yes"' in plot.locator("figcaption").text_content()
    held, raw = (re.findall(r"V([\d.]+)H", plot.locator(part).last.get_attribute("d")) for part in (".bars", ".raw"))
    assert float(held[0]) < float(held[1]) and float(raw[0]) > float(raw[1])


def test_a_level_with_one_row_has_the_widest_interval(open_report):
    intervals = plot_of(open_report("effect"), "site", "pain").locator(".intervals").get_attribute("d")
    east, lone, west = (float(low) - float(high) for low, high in re.findall(r" ([\d.]+)h6m-3 0V([\d.]+)", intervals))
    assert lone > 10 * max(east, west) > 0


@pytest.mark.parametrize("name", ["labels", "study", "46"])
def test_axes_have_ticks_and_signs_stay_apart(open_report, name):
    page = open_report(name)
    counts = "plots => plots.flatMap(plot => ['.across', '.up'].map(axis => plot.querySelectorAll(axis).length))"
    assert min(page.locator(".plots svg").evaluate_all(counts)) >= 2
    for a, b in itertools.combinations(page.locator(".sign rect").evaluate_all(BOXES), 2):
        assert max(a["left"] - b["right"], b["left"] - a["right"], a["top"] - b["bottom"], b["top"] - a["bottom"]) > -1


def test_the_control_hides_the_less_sure_edges(open_report):
    page = open_report("labels")
    confidences = [edge["confidence"] for edge in json.loads(download(page, "result.json"))["edges"]]
    page.locator("#confidence").evaluate("range => { range.value = 0.9; range.dispatchEvent(new Event('input')) }")
    sure = sum(confidence >= 0.9 for confidence in confidences)
    for part in (".edge:not(.unsure)", "#edges tbody tr:visible", ".plots figure:visible"):
        expect(page.locator(part)).to_have_count(sure)
    assert sure < len(confidences) and "at least 0.9" in page.text_content("#filtered")


def test_the_edges_download_with_a_byte_order_mark(open_report):
    edges = download(open_report("study"), "edges.csv")
    assert edges.startswith(b"\xef\xbb\xbffrom,to,") and "âge".encode() in edges
