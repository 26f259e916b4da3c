"""One self-contained HTML page, and the shorter fragment that a notebook shows."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scorewell.report.charts import as_svg, charts
from scorewell.report.tables import facts, provenance, tables
from scorewell.report.terminal import printable
from scorewell.results.base import Result
from scorewell.results.evaluation import Evaluation


def _render(template: str, result: Result, **context: Any) -> str:
    environment = Environment(
        loader=PackageLoader("scorewell.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(result=result, facts=facts(result), **context)


def as_fragment(result: Result) -> str:
    return _render("fragment.html", result, tables=list(tables(result, True)))


def as_page(result: Result) -> str:
    drawn = [(c, Markup(as_svg(kind, c))) for kind, c in charts(result).items() if c.on_page]
    context = {"charts": drawn, "made": provenance(result), "slider": _slider(result)}
    return _render("page.html", result, tables=list(tables(result, False)), **context)


def _slider(result: Result) -> dict[str, Any] | None:
    """What the page's script needs: numbers only, from the lowest threshold up."""
    if not (isinstance(result, Evaluation) and result.task == "binary" and result.curves):
        return None
    curve = result.curves[0]
    thresholds = curve.threshold[::-1]
    below = (
        sum(t < result.threshold for t in thresholds)
        if result.threshold is not None
        else len(thresholds) // 2
    )
    return {
        "thresholds": [float(f"{t:.6g}") for t in thresholds],
        "tp": [float(f"{r * curve.positives:.10g}") for r in curve.recall[::-1]],
        "fp": [float(f"{r * curve.negatives:.10g}") for r in curve.false_positive_rate[::-1]],
        "start": min(below, len(thresholds) - 1),
        "costs": result.options.get("costs", {"fp": 1, "fn": 1}),
    }
