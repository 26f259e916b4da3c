"""Draws results, and computes nothing."""

from pathlib import Path

# Importing these modules registers each kind of result's outline.
from scorewell.report import comparison, evaluation, monitoring, tuning  # noqa: F401
from scorewell.report.charts import plot
from scorewell.report.markdown import as_markdown
from scorewell.report.prometheus import as_prometheus
from scorewell.report.terminal import as_text
from scorewell.results.base import Result
from scorewell.results.monitoring import Monitoring

__all__ = ["as_fragment", "as_text", "plot", "render"]


def render(result: Result, target: Path) -> str:
    """The content of a `.html`, `.md` or `.prom` file."""
    suffix = target.suffix.lower()
    if suffix == ".prom" and isinstance(result, Monitoring):
        return as_prometheus(result, result.name or target.stem)
    if suffix == ".md":
        return as_markdown(result)
    from scorewell.report.page import as_page  # Only HTML needs Jinja.

    return as_page(result)


def as_fragment(result: Result) -> str:
    """The HTML that a notebook shows."""
    from scorewell.report import page

    return page.as_fragment(result)
