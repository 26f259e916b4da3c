import re
from pathlib import Path

import pytest

from scripts.write_metric_reference import reference

ROOT = Path(__file__).parents[1]


def test_the_metric_reference_is_current():
    assert reference() in (ROOT / "docs/metrics.md").read_text()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
