"""The figures and charts of each of several amounts."""

from __future__ import annotations

from collections.abc import Sized
from dataclasses import replace

from scorewell.checks.targets import subject_in
from scorewell.metrics.registry import title
from scorewell.report.outline import first_of, points, presentation
from scorewell.report.parts import (
    BRIEF_ROWS,
    FULL_ROWS,
    MOST_RANGES,
    Chart,
    Parts,
    Range,
    Ranges,
    TextTable,
    belonging_to,
    cell,
)
from scorewell.report.sections import Topic
from scorewell.report.sections.errors import error_charts, total_chart
from scorewell.report.sections.time import order_charts, time_charts
from scorewell.results.evaluation import Evaluation

_SHOWN = ("r2", "mae", "rmse")
_MOST_SCATTERS = 4


def _parts(result: Evaluation) -> Parts:
    """The page has the charts that findings link to, and the scatter of each weak target."""
    charts: Parts = {}
    for name, target in result.weakest_targets():
        own = error_charts(target) | time_charts(result, target.timeline)
        for key, part in (own | order_charts(target.runs) | total_chart(target)).items():
            kind, _, subject = key.partition(":")
            charts[f"{kind}:{subject_in(name, subject)}"] = belonging_to(name, part)
    weakest = [name for name, _ in result.weakest_targets()[:_MOST_SCATTERS]]
    wanted = {first_of(point.evidence, charts) for point in points(result, "")}
    wanted |= {f"predicted:{name}" for name in weakest}
    wanted |= {first_of([f"{kind}:{weakest[0]}" for kind in presentation(result).leads], charts)}
    for key in charts.keys() - wanted:
        if isinstance(part := charts[key], Chart):
            charts[key] = replace(part, on_page=False)
        else:
            del charts[key]
    return {"each_target": _ranges(result), "targets": _table(result, brief=False), **charts}


def _ranges(result: Evaluation) -> Ranges:
    """R² has no units, so the targets can share its scale."""
    shown = result.weakest_targets()[:MOST_RANGES]
    rows = [Range(name, own["r2"]) for name, own in shown]
    caption = f"At the upright line, a target does no better than its mean. {_which(result, rows)}"
    return Ranges("How well each target is predicted", caption, title("r2"), rows, 0.0)


def _which(result: Evaluation, shown: Sized) -> str:
    if len(shown) < len(result.targets):
        return f"The weakest of {len(result.targets):,} targets."
    return "The weakest come first."


def _table(result: Evaluation, brief: bool) -> TextTable:
    shown = result.weakest_targets()[: BRIEF_ROWS if brief else FULL_ROWS]
    names = _SHOWN if brief else (*_SHOWN, "bias")
    rows = [[target, *(cell(own[name]) for name in names)] for target, own in shown]
    caption = _which(result, shown)
    return TextTable("Targets", ["target", *names], rows, "<" * (1 + len(names)), caption)


TARGETS = Topic("Each target", _parts, lambda result: [_table(result, brief=True)])
