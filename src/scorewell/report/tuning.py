"""The outline of a tuning run: which settings to use, what they score, and whether they helped."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.drawing import BLUE, GREY, RED, axis_label
from scorewell.report.outline import Outline, facts, outline, points, summary
from scorewell.report.parts import (
    MOST_RANGES,
    Chart,
    KeyFigure,
    Legend,
    Parts,
    Range,
    Ranges,
    Section,
    TextTable,
    is_clear,
)
from scorewell.report.sections.metrics import key_figure
from scorewell.results.comparison import Difference
from scorewell.results.tuning import Remedy, Tuning
from scorewell.results.values import Estimate
from scorewell.wording import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TRIAL_TICKS = 6


@facts.register
def _facts(result: Tuning) -> str:
    text = f"{result.estimator} on " if result.estimator else ""
    text += f"{plural(result.rows, 'row')}; {result.method} search of "
    text += plural(len(result.trials), "trial")
    stopped = [trial for trial in result.trials if trial.state == "stopped"]
    if stopped:
        text += f", {len(stopped)} stopped early"
    if result.scored_by:
        text += f"; scored by {result.scored_by}"
    return text + "."


@summary.register
def _summary(result: Tuning) -> Iterator[TextTable]:
    if (settings := _settings(result)).rows:
        yield settings
    if result.remedies:
        yield _remedies(result.remedies)


@outline.register
def _outline(result: Tuning) -> Outline:
    sections = [Section("The search", _search(result))]
    if result.evaluation:
        sections += outline(result.evaluation).sections
    return Outline(
        list(_key_figures(result)),
        ["gain", "history"],
        points(result, "metrics"),
        sections,
        beside=["settings"],
    )


def _key_figures(result: Tuning) -> Iterator[KeyFigure]:
    if result.score:
        yield key_figure(f"{title(result.metric)} on new data", result.score)
    best = "a tuned one is kept" if result.params else "its own are kept"
    yield KeyFigure("settings tried", f"{len(result.trials):,}", [best])


def _search(result: Tuning) -> Parts:
    parts: Parts = {}
    if result.gain and result.gain.low != result.gain.high:
        parts["gain"] = _gain(result, result.gain)
    if (settings := _settings(result)).rows:
        parts["settings"] = settings
    caption = "These values steered the search, so the best of them is optimistic."
    parts["history"] = Chart("Search history", caption, partial(_draw_history, result))
    if result.importances:
        caption = "How much each parameter sets the best trials apart from the rest."
        rows = [Range(name, Estimate(share)) for name, share in result.importances.items()]
        measure = "Share of the importance"
        parts["importance"] = Ranges("What mattered", caption, measure, rows[:MOST_RANGES], 0)
    if result.remedies:
        parts["remedies"] = _remedies(result.remedies)
    return parts


def _gain(result: Tuning, gain: Difference) -> Ranges:
    row = Range("Tuned settings minus its own", gain, "no clear change", "muted")
    if is_clear(gain) and (gain.value > 0) == (result.better == "higher"):
        row = row._replace(remark="better", tone="good")
    elif is_clear(gain):
        row = row._replace(remark="worse", tone="bad")
    caption = "On rows that the search did not see. The upright line is no change."
    return Ranges("What tuning gained", caption, title(result.metric), [row], 0.0)


def _settings(result: Tuning) -> TextTable:
    """The settings to use, which are the estimator's own unless the search found better."""
    own = result.own_params
    if not result.params:
        names = dict.fromkeys(name for trial in result.trials for name in trial.params)
        rows = [[name, _setting(own, name)] for name in names] if own is not None else []
        caption = "These are the estimator's own values of the parameters that were searched."
        return TextTable("Settings to use", ["parameter", "value"], rows, "<<", caption)
    columns = {"value": result.params} | ({} if own is None else {"before": own})
    rows = [[name, *(_setting(each, name) for each in columns.values())] for name in result.params]
    return TextTable("Settings to use", ["parameter", *columns], rows, "<" * (1 + len(columns)))


def _setting(params: dict[str, Any], name: str) -> str:
    if name not in params:
        return "(default)"
    value = params[name]
    if isinstance(value, float):
        return repr(float(f"{value:.4g}"))
    return " ".join(repr(value).split())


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
    for state, label, colour in (
        ("complete", "all folds", BLUE),
        ("stopped", "stopped early", GREY),
    ):
        trials = [trial for trial in result.trials if trial.state == state]
        if trials:
            numbers = [trial.number for trial in trials]
            values = [trial.value for trial in trials]
            (points,) = axes.plot(numbers, values, "o", color=colour, markersize=4)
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
    axes.set_xticks(range(0, len(best), ceil(len(best) / _TRIAL_TICKS) or 1))
    axes.set(xlabel="Trial", ylabel=axis_label(title(result.metric)))
    return entries
