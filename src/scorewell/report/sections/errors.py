"""The errors of predicted amounts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from scorewell.aliases import Array
from scorewell.checks.residuals import BIAS_CODE
from scorewell.checks.spread import FEW_NEGATIVE
from scorewell.report.drawing import BLUE, GUIDE, RED, axis_label, draw_guide
from scorewell.report.parts import MOST_RANGES, Chart, Legend, Parts, Range, Ranges, TextTable
from scorewell.report.scatter import Scale, are_skewed, draw_cloud, draw_points
from scorewell.report.sections import Topic
from scorewell.results.diagnosis import Bands, Scatter, Trend
from scorewell.results.evaluation import Evaluation, Residuals, TargetResult
from scorewell.results.values import Estimate
from scorewell.wording import number

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


# These are judgements of what stays legible in a small chart.
_MAX_LOCAL_MEANS = 10
_MIN_ROWS_PER_LOCAL_MEAN = 40

_NORMAL_IQR = 1.349
"""The distance between the quartiles of the standard normal distribution."""
_RESIDUAL = "Actual minus predicted"
_MEASURES = {
    "residual": "Mean actual minus predicted",
    "ratio": "True total over predicted",
    "size": "MAE",
}
_HEALTHY = {"residual": 0.0, "ratio": 1.0}


def _summary(result: Evaluation) -> Iterator[TextTable]:
    if result.residuals:
        yield _residuals(result.residuals, brief=True)


def _parts(result: Evaluation) -> Parts:
    parts = error_charts(result)
    if any(each.code == BIAS_CODE and each.subject is None for each in result.findings):
        parts |= total_chart(result)
    if result.residuals:
        parts["spread"] = _residuals(result.residuals, brief=False)
    return parts


def _residuals(residuals: Residuals, brief: bool) -> TextTable:
    statistics = asdict(residuals)
    names = ["min", "q05", "median", "q95", "max", "std"] if brief else list(statistics)
    values = [number(statistics[name], like=residuals.std) for name in names]
    row = ["actual - predicted", *values]
    caption = "" if brief else "Above zero, a prediction is too low. The bias has the other sign."
    return TextTable("Residuals", ["", *names], [row], "<" + ">" * len(names), caption)


def error_charts(result: Evaluation | TargetResult) -> Parts:
    scatter = result.scatter
    if not scatter:
        return {}
    note = ""
    if len(scatter.actual) < result.rows:
        note = f" The points are a random {len(scatter.actual):,} rows."
    parts: Parts = {"bands": _by_band(scatter.bands, result.rows)} if scatter.bands else {}
    parts |= {
        "predicted": Chart(
            "Predicted against actual",
            "Perfect predictions lie on the dashed line." + note,
            partial(_draw_predicted, scatter),
        ),
        "residuals": Chart(
            "Residuals",
            "A level band of even width around zero is healthy." + note,
            partial(_draw_residuals, scatter),
        ),
    }
    for trend in result.trends:
        kind = "sizes" if trend.measure == "size" else "residuals"
        parts[f"{kind}:{trend.feature}"] = _along(trend) if trend.centres else _by_part(trend)
    parts["qq"] = Chart(
        "The tails of the errors",
        "A Q-Q plot: normal errors follow the line, and ends that bend away are heavy tails.",
        partial(_draw_quantiles, scatter, result.residuals, result.rows),
    )
    return parts


def _by_band(bands: Bands, rows: int) -> Chart:
    caption = (
        f"Each point is one of {len(bands.actual)} bands of the rows, by their prediction. Right "
        "predictions lie near the dashed line, though a few large amounts can move a point far."
    )
    if bands.rows < rows:
        caption += f" It is drawn from a random {bands.rows:,} rows."
    return Chart("Mean actual against mean predicted", caption, partial(_draw_bands, bands))


def _draw_bands(bands: Bands, axes: Axes) -> Legend:
    ends = [min(bands.predicted), max(bands.predicted)]
    axes.plot(ends, ends, **GUIDE)
    axes.plot(bands.predicted, bands.actual, "o-", color=BLUE, linewidth=1.2, markersize=5)
    axes.update_datalim([(0, 0)], updatex=False)
    axes.set(xlabel="Mean predicted", ylabel="Mean actual")
    return []


def total_chart(result: Evaluation | TargetResult) -> Parts:
    """By their ratio if the amounts have a total, and else by the mean error."""
    if not result.scatter:
        return {}
    ratio, bias = (result.metrics.get(name) for name in ("observed_expected", "bias"))
    if ratio and ratio.value > 0 and np.quantile(result.scatter.actual, FEW_NEGATIVE) >= 0:
        rows = [Range("actual", ratio, tone="bad"), Range("predicted", Estimate(1), tone="muted")]
        measure, caption = "As a multiple of the predicted total", "The two should be equal."
        return {
            "total": Ranges("The total, actual and predicted", caption, measure, rows, bars=True)
        }
    if not bias:
        return {}
    rows = [Range("all rows", bias, tone="bad")]
    caption = "It should be on the upright line, at zero."
    return {"total": Ranges("The mean error", caption, "Predicted minus actual", rows, 0.0)}


def _local_means(keys: Array, values: Array) -> tuple[Array, Array]:
    count = max(1, min(_MAX_LOCAL_MEANS, len(keys) // _MIN_ROWS_PER_LOCAL_MEAN))
    groups = np.array_split(keys.argsort(kind="stable"), count)
    x, y = np.array([(np.median(keys[group]), values[group].mean()) for group in groups]).T
    return x, y


def _draw_means(axes: Axes, x: Array, y: Array) -> Artist:
    return axes.plot(x, y, "o-", color=RED, linewidth=1.8, markersize=4)[0]


def _draw_predicted(scatter: Scatter, axes: Axes) -> Legend:
    predicted, actual = np.array(scatter.predicted), np.array(scatter.actual)
    log = are_skewed(actual) and np.quantile(predicted, 0.25) > 0
    x, means = _local_means(predicted, actual)
    across = Scale.of(predicted, log=bool(log))
    up = Scale.of(actual, [across.low, across.high], across.log)
    axes.set(xlabel="Predicted", ylabel="Actual")
    legend = [*draw_cloud(axes, predicted, actual, across, up)]
    axes.plot([across.low, across.high], [across.low, across.high], **GUIDE)
    if log:  # Most skewed amounts are below their mean, so the points alone seem too low.
        legend.insert(0, (_draw_means(axes, across.clip(x), up.clip(means)), "local mean"))
    return legend


def _draw_residuals(scatter: Scatter, axes: Axes) -> Legend:
    predicted = np.array(scatter.predicted)
    residuals = np.subtract(scatter.actual, scatter.predicted)
    x, means = _local_means(predicted, residuals)
    across, up = _scale_along(predicted), Scale.of(residuals, [0])
    axes.set(xlabel="Predicted", ylabel=_RESIDUAL)
    legend = draw_cloud(axes, predicted, residuals, across, up)
    axes.axhline(0, **GUIDE)
    return [(_draw_means(axes, across.clip(x), up.clip(means)), "local mean"), *legend]


def _scale_along(values: Array, kept: list[float] | None = None) -> Scale:
    return Scale.of(values, kept or (), log=bool(values.min() > 0 and are_skewed(values)))


def _draw_quantiles(scatter: Scatter, residuals: Residuals | None, rows: int, axes: Axes) -> Legend:
    count = len(scatter.quantiles)
    draw_points(axes, ndtri((np.arange(count) + 0.5) / count), scatter.quantiles)
    low, high = np.quantile(scatter.quantiles, [0.25, 0.75])
    draw_guide(axes, slope=(high - low) / _NORMAL_IQR, through=(0, (low + high) / 2))
    axes.set(xlabel="Normal quantile", ylabel=_RESIDUAL)
    if residuals is None:
        return []
    ends = [residuals.min, residuals.max]
    (marks,) = axes.plot(ndtri([0.5 / rows, 1 - 0.5 / rows]), ends, "o", color=RED, markersize=5)
    return [(marks, f"the extremes of all rows: {' and '.join(map(number, ends))}")]


def _extremes(trend: Trend) -> list[int]:
    """The two parts that the finding quotes."""
    return [int(np.argmin(trend.values)), int(np.argmax(trend.values))]


def _title(trend: Trend) -> str:
    subject = "The size of the errors" if trend.measure == "size" else "Errors"
    return f"{subject} along {trend.feature}"


def _along(trend: Trend) -> Chart:
    least, most = (f"{number(trend.values[i])} where {trend.parts[i]}" for i in _extremes(trend))
    healthy = f"stay at {_HEALTHY[trend.measure]:g}" if trend.measure in _HEALTHY else "keep level"
    caption = f"The line should {healthy}. Its lowest is {least}, and its highest {most}."
    return Chart(_title(trend), caption, partial(_draw_trend, trend))


def _draw_trend(trend: Trend, axes: Axes) -> Legend:
    of_size = trend.measure == "size"
    centres, values = np.array(trend.centres), np.array(trend.values)
    axes.set(xlabel=axis_label(trend.feature))
    if trend.measure in _HEALTHY:
        axes.axhline(_HEALTHY[trend.measure], **GUIDE)
    if not trend.at:
        _draw_means(axes, centres, values)
        axes.set(ylabel=_MEASURES[trend.measure])
        return []
    x, y = np.array(trend.at), np.abs(trend.residuals) if of_size else np.array(trend.residuals)
    across, up = _scale_along(x, trend.centres), Scale.of(y, [0, *trend.values])
    legend = draw_cloud(axes, x, y, across, up)
    line = _draw_means(axes, centres, values)
    axes.set(ylabel="Size of the error" if of_size else _RESIDUAL)
    return [(line, "MAE" if of_size else "mean error"), *legend]


def _by_part(trend: Trend) -> Ranges:
    rows = list(map(Range, trend.parts, map(Estimate, trend.values)))
    for place, remark in zip(_extremes(trend), ("lowest", "highest"), strict=True):
        rows[place] = rows[place]._replace(remark=remark, tone="bad")
    guide = _HEALTHY.get(trend.measure)
    caption = "They should be alike." if guide is None else "They should be on the upright line."
    ranges = Ranges(_title(trend), caption, _MEASURES[trend.measure], rows, guide)
    if len(rows) <= MOST_RANGES:
        return ranges
    ordered, half = sorted(rows, key=lambda row: row.estimate.value), MOST_RANGES // 2
    caption += f" The lowest and the highest of {len(rows)}."
    brief = replace(ranges, rows=ordered[:half] + ordered[-half:], caption=caption)
    return replace(ranges, brief=brief)


ERRORS = Topic("The errors", _parts, _summary)
