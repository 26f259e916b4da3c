"""One self-contained HTML page, and the shorter fragment that a notebook shows."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scorewell.report.card import card_tables
from scorewell.report.charts import as_svg, charts
from scorewell.report.tables import facts, heading, provenance, tables
from scorewell.report.tasks import known_checks, presentation
from scorewell.report.terminal import printable
from scorewell.results.base import Result
from scorewell.results.evaluation import Evaluation


def _render(template: str, result: Result, **context: object) -> str:
    environment = Environment(
        loader=PackageLoader("scorewell.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template(template).render(
        result=result, facts=facts(result), checks=known_checks(), **context
    )


def as_fragment(result: Result) -> str:
    return _render("fragment.html", result, tables=list(tables(result, brief=True)))


def as_page(result: Result) -> str:
    drawn = {
        kind: (chart, Markup(as_svg(kind, chart)))
        for kind, chart in charts(result).items()
        if chart.on_page
    }
    card = None
    if isinstance(result, Evaluation) and result.card is not None:
        card = card_tables(result)
    return _render(
        "page.html",
        result,
        heading=heading(result, "card" if card else None),
        card=card,
        tables=list(tables(result, brief=False)),
        charts=drawn,
        provenance=provenance(result),
        slider=_slider(result),
    )


def _slider(result: Result) -> dict[str, object] | None:
    """The data for the page's threshold slider: numbers only, from the lowest threshold up."""
    if not (isinstance(result, Evaluation) and result.curves):
        return None
    if "threshold slider" not in presentation(result).sections:
        return None
    curve = result.threshold_curves[0]
    thresholds = curve.threshold[::-1]
    if result.threshold is None:
        start = len(thresholds) // 2
    else:
        start = len([threshold for threshold in thresholds if threshold < result.threshold])
    return {
        "thresholds": [_rounded(threshold, 6) for threshold in thresholds],
        "tp": [_rounded(rate * curve.positives, 10) for rate in curve.recall[::-1]],
        "fp": [_rounded(rate * curve.negatives, 10) for rate in curve.false_positive_rate[::-1]],
        "start": min(start, len(thresholds) - 1),
        "costs": result.options.get("costs", {"fp": 1, "fn": 1}),
    }


def _rounded(value: float, significant_digits: int) -> float:
    return float(f"{value:.{significant_digits}g}")
