"""The tables and charts of a tuning run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.charts import COLOURS, GREY, Chart, charts, legend, shorten
from scorewell.report.tables import TextTable, facts, tables
from scorewell.results.tuning import Remedy, Tuning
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


@tables.register
def _tables(result: Tuning, brief: bool) -> Iterator[TextTable]:
    if result.params:
        yield _best_settings(result)
    if result.remedies:
        yield _remedies(result.remedies)
    if result.evaluation and not brief:
        yield from tables(result.evaluation, brief=False)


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


@charts.register
def _charts(result: Tuning) -> dict[str, Chart]:
    caption = "These values steered the search, so the best of them is optimistic."
    by_kind = {"history": Chart("Search history", caption, partial(_draw_history, result))}
    if result.importances:
        caption = "How much each parameter sets the best trials apart from the rest."
        by_kind["importance"] = Chart("What mattered", caption, partial(_draw_importance, result))
    if result.evaluation:
        by_kind |= charts(result.evaluation)
    return by_kind


def _draw_history(result: Tuning, axes: Axes) -> None:
    entries = []
    for state, label, marker, colour in (
        ("complete", "all folds", "o", COLOURS[0]),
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
    (steps,) = axes.step(range(len(best)), best, where="post", color=COLOURS[1])
    entries.append((steps, "best so far"))
    legend(axes, entries)
    axes.set(xlabel="Trial", ylabel=shorten(title(result.metric)))


def _draw_importance(result: Tuning, axes: Axes) -> None:
    # A parameter within a pipeline is shown without its "step__" prefix.
    names = [shorten(name.rsplit("__", 1)[-1]) for name in result.importances]
    axes.barh(range(len(names)), list(result.importances.values()), color=COLOURS[0], height=0.6)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Share of the importance", ylim=(len(names) - 0.4, -0.6))
