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
    assert set(tab.requests) <= {page_of(name).as_uri()}
    assert page_of(name).stat().st_size < 500_000


@every_page
def test_the_first_screen_has_the_verdict_the_figures_and_a_chart(tab, page_of, name):
    page, result = tab.open(page_of(name)), result_of(name)
    assert page.text_content(".verdict").split() == result.verdict.split()
    assert 1 <= page.locator(".key-figures .value").count() <= 4
    for part in (".verdict", ".key-figures", ".first-screen :is(svg, .rows)"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= VIEWS["desk"][1], part
    assert result.date in page.title()
    assert result.date in page.text_content("header")
    assert page.locator("details[open]").count() == 0


@every_page
def test_the_keyboard_reaches_every_section_and_each_findings_evidence(tab, page_of, name):
    page = tab.open(page_of(name), "phone")
    links = page.locator(".point a")
    assert links.count() == page.locator(".point").count()
    for link in links.all():
        link.press("Enter")
        evidence = page.locator(link.get_attribute("href"))
        assert evidence.is_visible()
        assert 0 <= evidence.bounding_box()["y"] < VIEWS["phone"][1]

    page = tab.open(page_of(name))
    last = "document.activeElement.matches('details:last-of-type > summary')"
    for _ in range(page.locator("a, summary, input, button").count()):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.localName") == "summary":
            page.keyboard.press("Enter")
        if page.evaluate(last):
            break
    assert page.locator("details:not([open])").count() == 0


@every_page
def test_each_finding_has_a_title_and_a_chart_or_table_of_its_own(name):
    report = outline(result_of(name))
    for point in report.points:
        assert point.title != point.code
        assert first_of(point.evidence, report.on_page)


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
    tab.open(page_of("threshold")).add_style_tag(content=style)
    tab.unfold()
    assert any(fault in each for each in tab.faults())
