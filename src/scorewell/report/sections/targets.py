"""The table of each of several amounts."""

from __future__ import annotations

from dataclasses import replace

from scorewell.report.parts import BRIEF_ROWS, FULL_ROWS, Parts, TextTable, cell
from scorewell.report.sections import Topic
from scorewell.report.sections.errors import scatter_charts
from scorewell.results.evaluation import Evaluation

_SHOWN = ("r2", "mae", "rmse")


def _parts(result: Evaluation) -> Parts:
    parts: Parts = {"targets": _table(result, brief=False)}
    for name, target in result.weakest_targets():
        if target.scatter:
            chart = scatter_charts(target.scatter, result.rows)["predicted"]
            parts[f"predicted:{name}"] = replace(chart, title=f"{chart.title}: {name}")
    return parts


def _table(result: Evaluation, brief: bool) -> TextTable:
    shown = result.weakest_targets()[: BRIEF_ROWS if brief else FULL_ROWS]
    names = _SHOWN if brief else (*_SHOWN, "bias")
    rows = [[target, *(cell(own[name]) for name in names)] for target, own in shown]
    caption = "The weakest come first."
    if len(shown) < len(result.targets):
        caption = f"The weakest of {len(result.targets):,} targets."
    return TextTable("Targets", ["target", *names], rows, "<" * (1 + len(names)), caption)


TARGETS = Topic("Each target", _parts, lambda result: [_table(result, brief=True)])
