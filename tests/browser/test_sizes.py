"""Text can be read on a phone, and names stay whole."""

import pytest
from conftest import COMMANDS

PHONE = {"width": 360, "height": 700}
SIZES = """() => [...document.querySelectorAll("svg text, .forest span")].filter(text => text.checkVisibility()).map(text => {
    const scale = text.getScreenCTM?.() ?? { a: 1, b: 0 };
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(scale.a, scale.b);
})"""
BROKEN_WORDS = """() => {
    const [broken, range, texts] = [[], new Range(), document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)];
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/[\\p{L}\\d_]+/gu)) {
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            const tops = [...range.getClientRects()].filter(box => box.width > 0).map(box => box.top);
            if (!texts.currentNode.parentElement.closest("svg") && new Set(tops).size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.mark.parametrize("engine", ["chromium"])
@pytest.mark.parametrize("name", COMMANDS)
def test_the_text_of_every_picture_has_9_pixels_on_a_phone(open_report, name):
    page = open_report(name, viewport=PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert min(page.evaluate(SIZES)) >= 9
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_small_graph_fits_a_phone_and_a_large_one_scrolls_or_shrinks(open_report):
    hidden = "graph => graph.scrollWidth - graph.clientWidth"
    small, large = (open_report(name, viewport=PHONE) for name in ("effect", "46"))
    # A phone's scroll bar takes no room, and that of Firefox on a desktop does.
    small.add_style_tag(content="html { scrollbar-width: none }")
    assert small.locator(".graph").evaluate(hidden) == 0 and min(small.evaluate(SIZES)) >= 9
    assert large.locator(".graph").evaluate(hidden) > 0 and min(large.evaluate(SIZES)) >= 9
    large.locator("#shrink").check()
    assert large.locator(".graph").evaluate(hidden) == 0


@pytest.mark.parametrize("engine", ["chromium"])
@pytest.mark.parametrize("name", ["long", "longer", "listed", "study", "effect", "explain"])
def test_no_name_breaks_inside_a_word(open_report, name):
    page = open_report(name)
    for media, width in [("screen", 360), ("screen", 700), ("screen", 1100), ("print", 703)]:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(BROKEN_WORDS) == [] and page.evaluate("document.documentElement.scrollWidth") <= width
