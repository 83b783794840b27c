"""Each kind of answer has its picture, and no picture misleads."""

import itertools
import json
import re

import pytest
from conftest import COMMANDS, download, npvar, study
from playwright.sync_api import expect

OPACITY = "part => getComputedStyle(part).opacity"
BOXES = "parts => parts.map(part => part.getBoundingClientRect().toJSON())"


@pytest.mark.parametrize(
    ("name", "field", "figures"),
    [
        ("effect", "effect", ["subgroups", "overlap", "balance"]),
        ("dose", "effect", ["curve"]),
        ("series", "response", ["over-time"]),
        ("what-if", "what_if", ["before-after"]),
        ("drivers", "drivers", ["by-size"]),
        ("explain", "explanation", ["causes"]),
        ("shares", "explanation", ["shares", "causes"]),
        ("check", "check", []),
        ("policy", "effect", ["event-study"]),
        ("duration", "effect", ["survival"]),
    ],
)
def test_an_answer_has_its_pictures_and_is_in_the_download(open_report, folder, name, field, figures):
    page = open_report(name)
    for figure in figures:
        expect(page.locator(f"#{figure} svg").first).to_be_visible()
    result = json.loads(download(page, "result.json"))
    assert result[field] == json.loads(npvar(folder, f"{COMMANDS[name]} --format json")) and "edges" in result
    first = page.locator("nav a").first
    assert first.text_content() == page.text_content("h1") and page.title().startswith(first.text_content())
    assert first.get_attribute("href") == "#" + page.locator("section").first.get_attribute("id")


def test_a_page_without_an_answer_also_leads_with_its_question(open_report):
    page = open_report("tie")
    assert page.locator("nav a").first.text_content() == page.text_content("h1") == "What acts on what?"


def test_the_parts_of_a_question_are_marked(open_report):
    page = open_report("effect")
    marked = {role: page.locator(f".node.{role} text").all_text_contents() for role in ("cause", "outcome", "adjusted")}
    assert marked == {"cause": ["group"], "outcome": ["pain"], "adjusted": ["âge", "site"]}
    assert page.text_content("h1") == "What is the effect of group on pain, and does it differ by site?"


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


def test_the_edges_download_with_a_byte_order_mark(open_report):
    edges = download(open_report("study"), "edges.csv")
    assert edges.startswith(b"\xef\xbb\xbffrom,to,") and "âge".encode() in edges


def test_an_event_study_is_flat_before_the_switch_and_rises_at_it(open_report):
    page = open_report("policy")
    since = [period["since"] for period in json.loads(download(page, "result.json"))["effect"]["periods"]]
    means, [zero] = heights(page.locator("#event-study .means")), heights(page.locator("#event-study .raw"))
    assert min(since) < -1 and len(means) == len(since)
    assert all((zero - mean > 60) == (period >= 0) for period, mean in zip(since, means))


def test_survival_curves_start_together_and_part(open_report):
    curves = [
        curve.get_attribute("points").split() for curve in open_report("duration").locator("#survival .curve").all()
    ]
    without, with_drug = ([float(point.split(",")[1]) for point in curve] for curve in curves)
    assert without[0] == with_drug[0] and without[-1] > with_drug[-1] + 20 > with_drug[0] + 40


def test_a_whole_number_is_plotted_only_at_its_values(open_report):
    plot = plot_of(open_report("years"), "year", "mpg")
    dots = {int(x) for x in re.findall(r"M(\d+) ", plot.locator(".points").get_attribute("d"))}
    corners = [float(point.split(",")[0]) for point in plot.locator(".curve").get_attribute("points").split()]
    diamonds = [float(x) for x in re.findall(r"M([\d.]+) ", plot.locator(".raw").get_attribute("d"))]
    assert len(corners) == len(dots) == 13 and all(min(abs(x - dot) for dot in dots) < 1 for x in corners + diamonds)


def test_lags_are_in_words_and_plots_of_series_say_that_they_are_detrended(open_report):
    page = open_report("lags")
    assert page.locator(".sign text").all_text_contents() == ["+ at lags 1 and 3"]
    assert "at lags 1 and 3" in page.inner_text("#edges") and "at lags 1 and 3" in page.inner_text("#neighbours")
    captions = plot_of(page, "x", "y").locator("figcaption").all_inner_texts()
    assert sorted(caption.split(":")[0] for caption in captions) == [f"x → y at lag {k}, detrended" for k in (1, 3)]
    assert "(t-" not in page.inner_text(".plots")


def test_an_edge_that_few_draws_have_is_fainter(open_report):
    page = open_report("weak")
    edges = json.loads(download(page, "result.json"))["edges"]
    shares = {frozenset((edge["from"], edge["to"])): edge["frequency"] + edge["reverse_frequency"] for edge in edges}
    assert shares[frozenset("ac")] < 0.7 < shares[frozenset("ab")]
    weak, firm = (
        float(page.locator(f".edge:is([data-from='{v}'], [data-to='{v}'])").evaluate(OPACITY)) for v in (2, 1)
    )
    assert weak < 0.8 < firm and "fainter" in page.text_content(".legend")


def test_an_edge_with_less_support_is_fainter(open_report):
    page = open_report("46")
    supports = sorted(edge["support"] for edge in json.loads(download(page, "result.json"))["edges"])
    opacities = sorted(float(edge.evaluate(OPACITY)) for edge in page.locator(".edge").all())
    assert supports[0] < 0.95 and opacities == pytest.approx([0.2 + 0.8 * support for support in supports], abs=0.01)
    assert min(page.locator("#edges [data-label=support]").all_text_contents()) == f"{supports[0]:.2f}"
