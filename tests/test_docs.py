import inspect
import re
from pathlib import Path

import pytest

import scorewell as sw
from scripts import write_api_reference as api
from scripts.write_metric_reference import reference

ROOT = Path(__file__).parents[1]


def test_the_metric_reference_is_current():
    assert reference() in (ROOT / "docs/metrics.md").read_text()


def test_the_api_reference_is_current():
    is_current = api.reference() == (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert is_current, "run python -m scripts.write_api_reference"


def test_the_api_reference_has_every_public_name():
    page = api.reference()
    headings = re.findall(r"^#+ (?:sw\.|scorewell\.)?(\w+)$", page, re.MULTILINE)
    assert set(dir(sw)) <= set(headings)
    assert all(f"| `{name}` | " in page for name in sw.metrics.__all__)


@pytest.mark.parametrize("verb", api.VERBS, ids=lambda verb: verb.__name__)
def test_every_argument_is_explained(verb):
    """In the verb's own docstring, or in that of a verb to which it refers."""
    referral = re.search(r"arguments are those of (.*?)\.", verb.__doc__)
    others = [getattr(sw, name) for name in re.findall(r"`(\w+)`", referral[1] if referral else "")]
    own, *borrowed = (set(api.arguments_in(inspect.getdoc(each))) for each in (verb, *others))
    assert own <= set(inspect.signature(verb).parameters) <= own.union(*borrowed)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    for link, anchor in re.findall(r"\]\(([\w./-]*)#([\w-]+)", page.read_text()):
        assert anchor in anchors(page.parent / link if link else page)
