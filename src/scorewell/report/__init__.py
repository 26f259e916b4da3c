"""Draws results, and computes nothing."""

from scorewell.report import evaluation_charts, evaluation_tables, fitting, monitoring
from scorewell.report.charts import plot
from scorewell.report.markdown import as_markdown
from scorewell.report.terminal import as_text
from scorewell.results.base import Result
from scorewell.results.monitoring import Monitoring

__all__ = [
    "as_fragment",
    "as_text",
    "evaluation_charts",
    "evaluation_tables",
    "fitting",
    "plot",
    "render",
]


def render(result: Result, suffix: str) -> str:
    """The content of a `.html`, `.md` or `.prom` file."""
    if suffix == ".prom" and isinstance(result, Monitoring):
        return monitoring.as_prometheus(result)
    if suffix == ".md":
        return as_markdown(result)
    from scorewell.report.page import as_page

    return as_page(result)


def as_fragment(result: Result) -> str:
    from scorewell.report import page

    return page.as_fragment(result)
