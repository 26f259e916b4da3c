"""The tables and charts of a tuning run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.drawing import BLUE, GREY, RED, axis_label
from scorewell.report.outline import Outline, facts, outline, points, summary
from scorewell.report.parts import Chart, Legend, Parts, Range, Ranges, Section, TextTable
from scorewell.report.sections.metrics import key_figure
from scorewell.results.tuning import Remedy, Tuning
from scorewell.results.values import Estimate
from scorewell.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _setting_text(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else " ".join(repr(value).split())


@facts.register
def _facts(result: Tuning) -> str:
    text = f"{plural(result.rows, 'row')}; {result.method} search of "
    text += plural(len(result.trials), "trial")
    stopped = [trial for trial in result.trials if trial.state == "stopped"]
    if stopped:
        text += f", {len(stopped)} stopped early"
    if result.scored_by:
        text += f"; scored by {result.scored_by}"
    return text + "."


@summary.register
def _summary(result: Tuning) -> Iterator[TextTable]:
    if result.params:
        yield _best_settings(result)
    if result.remedies:
        yield _remedies(result.remedies)


@outline.register
def _outline(result: Tuning) -> Outline:
    caption = "These values steered the search, so the best of them is optimistic."
    parts: Parts = {"history": Chart("Search history", caption, partial(_draw_history, result))}
    if result.importances:
        caption = "How much each parameter sets the best trials apart from the rest."
        rows = [Range(name, Estimate(share)) for name, share in result.importances.items()]
        parts["importance"] = Ranges("What mattered", caption, "Share of the importance", rows, 0)
    parts |= {table.title: table for table in _summary(result)}
    sections = [Section("The search", parts)]
    if result.evaluation:
        sections += outline(result.evaluation).sections
    figures = [key_figure(title(result.metric), result.score)] if result.score else []
    return Outline(figures, ["history"], points(result, "metrics"), sections)


def _best_settings(result: Tuning) -> TextTable:
    importances = {name: percent(share) for name, share in result.importances.items()}
    header = ["parameter", "value", "importance" if importances else ""]
    rows = [
        [name, _setting_text(value), importances.get(name, "")]
        for name, value in result.params.items()
    ]
    return TextTable("Best settings", header, rows, "<<>")


def _remedies(remedies: list[Remedy]) -> TextTable:
    header = ["against imbalance", "recall", "precision", "calibration error"]
    rows = [
        [each.name, number(each.recall), number(each.precision), number(each.calibration_error)]
        for each in remedies
    ]
    caption = "With the estimator's own settings."
    return TextTable("Ways to treat the imbalance", header, rows, "<>>>", caption)


def _draw_history(result: Tuning, axes: Axes) -> Legend:
    entries = []
    for state, label, marker, colour in (
        ("complete", "all folds", "o", BLUE),
        ("stopped", "stopped early", "x", GREY),
    ):
        trials = [trial for trial in result.trials if trial.state == state]
        if trials:
            numbers = [trial.number for trial in trials]
            values = [trial.value for trial in trials]
            (points,) = axes.plot(numbers, values, marker, color=colour, markersize=4)
            entries.append((points, label))
    complete = [trial.value if trial.state == "complete" else np.nan for trial in result.trials]
    if result.better == "higher":
        best = np.fmax.accumulate(complete)
    elif isinstance(result.better, str):
        best = np.fmin.accumulate(np.abs(complete))
    else:
        distances = np.nan_to_num(np.abs(np.subtract(complete, result.better)), nan=np.inf)
        best = np.array([complete[distances[: end + 1].argmin()] for end in range(len(complete))])
    (steps,) = axes.step(range(len(best)), best, where="post", color=RED)
    entries.append((steps, "best so far"))
    axes.set(xlabel="Trial", ylabel=axis_label(title(result.metric)))
    return entries
