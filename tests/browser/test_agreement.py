"""The rest of a page agrees with its answer."""

import json

import pytest
from conftest import COMMANDS, download, npvar
from playwright.sync_api import expect

pytestmark = pytest.mark.parametrize("engine", ["chromium"])


def listed(page, variable, heading):
    row = page.locator("#neighbours tbody tr").filter(has=page.locator("th").get_by_text(variable, exact=True))
    return row.locator(f"[data-label='{heading}'] a").all_text_contents()


def test_a_check_ranks_its_objections_and_shows_none_as_found(open_report, folder):
    page, check = open_report("check"), json.loads(npvar(folder, f"{COMMANDS['check']} --format json"))
    faults = [objection["fault"] for objection in check["objections"]]
    assert page.locator("#check [data-label=objection]").all_text_contents() == faults and len(set(faults)) == 3
    assert f"First, {page.locator('[data-label^=what]').first.text_content()}." in page.text_content(".headline")
    badges = page.locator(".graph .sign text").all_text_contents()
    assert all(f"{fault[0].upper()}{rank}" in badges for rank, fault in enumerate(faults, 1))
    assert all(page.locator(f".edge.{fault}").count() == faults.count(fault) for fault in faults)
    assert "1.00" not in page.inner_text("#edges") and "decided" not in page.inner_text("#edges")
    assert "rest" not in listed(page, "pain", "causes") and "site" not in listed(page, "falls", "causes")
    assert "reversed" in page.locator("#edges tr", has_text="rest").inner_text()
    assert "raises" not in page.locator(".plots figcaption", has_text="reversed").inner_text()


def test_the_mended_graph_is_offered(open_report, folder):
    (folder / "mended.txt").write_bytes(download(open_report("check"), "study-mended.dagitty"))
    assert npvar(folder, "check study.csv mended.txt").startswith("The table has nothing to say against this graph.")


@pytest.mark.parametrize(("name", "cause", "outcome"), [("forward", "a", "b"), ("backward", "b", "a")])
def test_an_effect_shows_the_direction_that_it_assumed(open_report, name, cause, outcome):
    page = open_report(name)
    assert [edge["decided"] for edge in json.loads(download(page, "result.json"))["edges"]] == [False]
    assert page.locator(".edge").count() == page.locator(".edge.assumed polygon").count() == 1
    assert listed(page, cause, "effects") == [outcome] and listed(page, cause, "not decided") == []
    assert page.locator("#edges tbody th").all_text_contents() == [cause, outcome]
    assert page.text_content(".plots b") == f"{cause} → {outcome}"
    assert f"assumes that {outcome} is no cause of {cause}" in page.text_content(".assumption")


def test_an_effect_without_an_edge_is_still_among_the_cause_s_effects(open_report):
    page = open_report("indirect")
    assert "rest" in listed(page, "group", "effects") and page.locator(".edge.asked").count() == 1


def test_an_undecided_effect_shows_each_order_and_adjusts_under_none(open_report):
    page = open_report("undecided")
    assert sorted(page.locator("[data-label='if the order is']").all_text_contents()) == ["m after x", "m before x"]
    assert page.locator("#overlap, #balance, .node.adjusted").count() == 0


def test_an_undecided_driver_has_its_move_and_the_columns_whose_timing_matters(open_report):
    page = open_report("undecided-drivers")
    assert "m" in page.locator("[data-label='timing in doubt']").all_text_contents()
    assert ["→" in note for note in page.locator("#by-size .note").all_text_contents()] == [True, True]


def test_the_count_of_warnings_is_that_of_the_list(open_report):
    page = open_report("formulas")
    count = page.locator(".warnings li").count()
    assert count < len(json.loads(download(page, "result.json"))["diagnostics"])
    assert f"Warnings: {count}." in page.inner_text("#found")


def test_an_undecided_edge_s_caption_claims_no_direction(open_report):
    caption = open_report("tie").inner_text(".plots figcaption")
    assert " — " in caption and "they rise together" in caption and "raises" not in caption


@pytest.mark.parametrize("name", ["opposed", "opposed-effect", "opposed-drivers"])
def test_a_total_effect_is_told_from_a_direct_one_of_the_other_sign(open_report, name):
    page = open_report(name)
    [note] = page.locator(".opposed").all_text_contents()
    assert note.startswith("The total effect of x on y, through all paths, is positive") and "is negative" in note
    assert "the direct effect lowers it" in page.locator(".plots figcaption", has_text="x → y").inner_text()


@pytest.mark.parametrize("name", ["effect", "what-if", "drivers"])
def test_signs_that_agree_get_no_such_note(open_report, name):
    expect(open_report(name).locator(".opposed")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "words"), [("differs", "differs between"), ("same", "shows no clear difference between")]
)
def test_subgroups_have_their_own_headline(open_report, name, words):
    assert f"{words} the subgroups of" in open_report(name).locator(".headline").nth(1).text_content()


def test_an_explanation_starts_with_its_rows_and_marks_its_causes(open_report):
    page = open_report("explain")
    assert page.locator("#explanation table").first.bounding_box()["y"] < page.locator("#causes").bounding_box()["y"]
    assert "pain" in page.locator(".node.changed text").all_text_contents()
    assert page.locator("#causes .name").first.text_content() == "pain"


def test_each_cause_s_share_is_a_bar_of_that_length(open_report):
    page = open_report("shares")
    mechanisms = json.loads(download(page, "result.json"))["explanation"]["mechanisms"]
    shares = {own["name"]: own["share"] for own in mechanisms if own["share"] != 0}
    names = page.locator("#shares .name").all_text_contents()
    assert names == sorted(shares, key=lambda name: -abs(shares[name])) and names[0] == "pain"
    lengths = page.locator("#shares .bar").evaluate_all(
        "bars => bars.map(bar => bar.x2.baseVal.value - bar.x1.baseVal.value)"
    )
    assert [length / sum(lengths) for length in lengths] == pytest.approx([shares[name] for name in names], abs=0.01)
    assert (
        page.text_content("h1") == "What moved the mean of rest?" and page.text_content(".node.outcome text") == "rest"
    )


def test_candidates_are_not_marked_as_changed(open_report):
    page = open_report("candidates")
    assert sorted(page.locator(".node.candidate text").all_text_contents()) == ["a", "b"]
    assert page.locator(".node.changed").count() == 0 and page.inner_text("#causes").count("a candidate") == 2


def test_long_lists_are_folded_and_never_cut(open_report):
    page = open_report("many", java_script_enabled=False)
    rows, causes = "#explanation [data-label=row]:not(:empty)", "#causes .line"
    assert page.locator(f"{rows}:visible").count() <= 30 and page.locator(f"{causes}:visible").count() == 30
    for summary in page.locator("#explanation summary").all():
        summary.click()
    assert page.locator(f"{rows}:visible").count() == 80 and page.locator(f"{causes}:visible").count() == 46


def test_a_page_has_its_table_s_name_and_no_folder(open_report, folder):
    npvar(folder, f"check {folder}/study.csv {folder}/drawn.txt --report={folder}/named.html -o{folder}/named.txt")
    page = open_report("named")
    assert folder.name not in (folder / "named.html").read_text() + download(page, "result.json").decode()
    assert "npvar check study.csv drawn.txt --report=named.html -onamed.txt" in page.inner_text(".settings")
    assert page.text_content("#source") == "From study.csv" and "study.csv" in page.title()
    names = [link.get_attribute("download") for link in page.locator("a[download]").all()]
    assert names == [f"study-{ending}" for ending in ("mended.dagitty", "graph.svg", "edges.csv", "result.json")]
