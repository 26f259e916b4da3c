"""The errors of predicted amounts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from scorewell.report.drawing import BLUE, RED, draw_guide
from scorewell.report.parts import Chart, Parts, TextTable
from scorewell.report.sections import Topic
from scorewell.results.diagnosis import Scatter
from scorewell.results.evaluation import Evaluation, Residuals
from scorewell.wording import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# These are judgements of what stays legible in a small chart.
_MAX_LOCAL_MEANS = 12
_MIN_ROWS_PER_LOCAL_MEAN = 25

_NORMAL_IQR = 1.349
"""The distance between the quartiles of the standard normal distribution."""


def _summary(result: Evaluation) -> Iterator[TextTable]:
    if result.residuals:
        yield _residuals(result.residuals, brief=True)


def _parts(result: Evaluation) -> Parts:
    parts: Parts = {}
    if result.scatter:
        parts |= scatter_charts(result.scatter, result.rows)
    if result.residuals:
        parts["spread"] = _residuals(result.residuals, brief=False)
    return parts


def _residuals(residuals: Residuals, brief: bool) -> TextTable:
    statistics = asdict(residuals)
    names = ["min", "q05", "median", "q95", "max", "std"] if brief else list(statistics)
    values = [number(statistics[name], like=residuals.std) for name in names]
    row = ["actual - predicted", *values]
    return TextTable("Residuals", ["", *names], [row], "<" + ">" * len(names))


def scatter_charts(scatter: Scatter, rows: int) -> dict[str, Chart]:
    note = ""
    if len(scatter.actual) < rows:
        note = f" A random {len(scatter.actual):,} rows."
    return {
        "predicted": Chart(
            "Predicted against actual",
            "Perfect predictions lie on the diagonal." + note,
            partial(_draw_predicted, scatter),
        ),
        "residuals": Chart(
            "Residuals",
            "A level band of even width is healthy. The line is the local mean." + note,
            partial(_draw_residuals, scatter),
        ),
        "qq": Chart(
            "Q-Q plot of the residuals",
            "Normal residuals follow the line. Ends that bend away are heavy tails.",
            partial(_draw_quantiles, scatter),
        ),
    }


def _draw_points(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    axes.plot(x, y, "o", color=BLUE, markersize=3, markeredgewidth=0, alpha=0.45)


def _draw_predicted(scatter: Scatter, axes: Axes) -> None:
    _draw_points(axes, scatter.predicted, scatter.actual)
    # The axes grow to include the guide's point, so it is taken from the data.
    draw_guide(axes, slope=1, through=(scatter.actual[0], scatter.actual[0]))
    axes.set(xlabel="Predicted", ylabel="Actual")


def _draw_residuals(scatter: Scatter, axes: Axes) -> None:
    predicted = np.array(scatter.predicted)
    residuals = np.subtract(scatter.actual, scatter.predicted)
    _draw_points(axes, predicted, residuals)
    draw_guide(axes, slope=0, through=(predicted[0], 0))
    group_count = max(1, min(_MAX_LOCAL_MEANS, len(predicted) // _MIN_ROWS_PER_LOCAL_MEAN))
    groups = np.array_split(predicted.argsort(), group_count)
    mean_predicted = [predicted[group].mean() for group in groups]
    mean_residuals = [residuals[group].mean() for group in groups]
    axes.plot(mean_predicted, mean_residuals, color=RED)
    axes.set(xlabel="Predicted", ylabel="Actual minus predicted")


def _draw_quantiles(scatter: Scatter, axes: Axes) -> None:
    count = len(scatter.quantiles)
    _draw_points(axes, ndtri((np.arange(count) + 0.5) / count), scatter.quantiles)
    low, high = np.quantile(scatter.quantiles, [0.25, 0.75])
    draw_guide(axes, slope=(high - low) / _NORMAL_IQR, through=(0, (low + high) / 2))
    axes.set(xlabel="Normal quantile", ylabel="Residual")


ERRORS = Topic("The errors", _parts, _summary)
