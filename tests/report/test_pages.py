"""What holds for every page, in a browser."""

import pytest

from scorewell.report.outline import first_of, outline
from tests.report.browsers import VIEWS
from tests.report.gallery import PAGES, result_of

LOOKS = [("phone", False), ("desk", False), ("phone", True), ("desk", True), ("printed", True)]

every_page = pytest.mark.parametrize("name", PAGES)


@every_page
def test_nothing_is_clipped_overlapping_or_faint(tab, page_of, name):
    tab.open(page_of(name))
    tab.unfold()
    faults = {}
    for look in LOOKS:
        tab.show(*look)
        faults[look] = tab.faults()
    assert faults == {look: [] for look in LOOKS}
    assert tab.complaints == []
    assert tab.fetched() <= {page_of(name).as_uri()}
    assert page_of(name).stat().st_size < 500_000


@every_page
def test_the_first_screen_has_the_verdict_the_figures_and_a_chart(tab, page_of, name):
    page, result = tab.open(page_of(name)), result_of(name)
    assert tab.each(".verdict")[0].split() == result.verdict.split()
    assert 1 <= len(tab.each(".key-figures .value")) <= 4
    for part in (".verdict", ".key-figures", ".first-screen :is(svg, .rows, .matrix)"):
        assert tab.each(part, "it.getBoundingClientRect().bottom")[0] <= VIEWS["desk"][1], part
    assert result.date in page.evaluate("document.title")
    assert result.date in tab.each("header")[0]
    assert tab.each("details[open]") == []


@every_page
def test_the_keyboard_reaches_every_section_and_each_findings_evidence(tab, page_of, name):
    page = tab.open(page_of(name), "phone")
    links = tab.each(".point a", "it.hash")
    assert len(links) == len(tab.each(".point"))
    for place, link in enumerate(links):
        page.evaluate(f"document.querySelectorAll('.point a')[{place}].focus()")
        page.keyboard.press("Enter")
        ((visible, top),) = tab.each(link, "[it.checkVisibility(), it.getBoundingClientRect().top]")
        assert visible
        assert 0 <= top < VIEWS["phone"][1]

    tab.open(page_of(name))
    for _ in tab.each("a, summary, input, button"):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.localName") == "summary":
            page.keyboard.press("Enter")
        if not tab.each("details:not([open])"):
            break
    assert tab.each("details:not([open])") == []


@every_page
def test_each_finding_has_a_title_and_a_chart_or_table_of_its_own(name):
    report = outline(result_of(name))
    for point in report.points:
        assert point.title != point.code
        assert first_of(point.evidence, report.on_page)
        # A comparison has room for the charts of only a few of its models.
        *own, _last_resort = point.evidence
        if point.code and own and result_of(name).kind != "comparison":
            assert first_of(own, report.on_page), point.code


def test_the_theme_follows_the_reader_but_paper_is_white(tab, page_of):
    backgrounds = []
    for look in (("desk", False), ("desk", True), ("printed", True)):
        page = tab.open(page_of("threshold"), *look)
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds == ["rgb(255, 255, 255)", "rgb(20, 23, 27)", "rgb(255, 255, 255)"]


@pytest.mark.parametrize(
    ("style", "fault"),
    [
        (".verdict { white-space: nowrap }", "scrolls sideways"),
        ("td { position: relative; left: 3em } th { position: relative; left: 9em }", "overlaps"),
        ("svg text { translate: 300px }", "leaves its svg"),
        (".verdict { color: #ccc }", "too faint"),
    ],
)
def test_the_search_for_faults_finds_them(tab, page_of, style, fault):
    page = tab.open(page_of("threshold"))
    page.evaluate("(style) => document.querySelector('style').append(style)", style)
    tab.unfold()
    assert any(fault in each for each in tab.faults())
