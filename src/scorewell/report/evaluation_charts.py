"""The charts of an evaluation."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from scorewell.metrics.registry import title
from scorewell.report.charts import COLOURS, GREY, Chart, LegendEntry, charts, legend, shorten
from scorewell.report.drawing import (
    Line,
    curve_charts,
    draw_estimates,
    draw_guide,
    draw_lines,
    draw_reliability,
)
from scorewell.report.groups import MOST_DRAWN, columns_of, shown_groups
from scorewell.report.importances import importance_charts
from scorewell.report.labels import label_chart
from scorewell.report.levels import level_charts
from scorewell.report.risk_models import risk_charts
from scorewell.report.tables import group_name
from scorewell.report.tasks import presentation
from scorewell.results.confusion import Confusion
from scorewell.results.diagnosis import Calibration, Grades, Scatter
from scorewell.results.evaluation import Curve, Evaluation
from scorewell.results.fitting import Validation
from scorewell.wording import amount, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These are judgements of what stays legible in a small chart.
_SCORE_BINS = 30
_MAX_CLASSES = 25
_MAX_CLASSES_WITH_NUMBERS = 10
_MAX_HORIZONTAL_LABELS = 4
_DARK_CELL_SHARE = 0.6
_MAX_LOCAL_MEANS = 12
_MIN_ROWS_PER_LOCAL_MEAN = 25

_NORMAL_IQR = 1.349
"""The distance between the quartiles of the standard normal distribution."""


@charts.register
def _charts(result: Evaluation) -> dict[str, Chart]:
    weakest_first = [(curve.label, curve) for curve in sorted(result.curves, key=_roc_area)]
    by_kind = curve_charts(weakest_first, "the weakest classes")
    if result.per_class and "labels" in presentation(result).sections:
        by_kind = {"labels": label_chart(result)} | by_kind
    if result.calibration:
        by_kind["calibration"] = _calibration_chart(result, result.calibration)
    by_kind |= risk_charts(result) | level_charts({"": result})
    if "scores by class" in presentation(result).sections and result.curves:
        caption = "The less the two classes overlap, the better."
        by_kind["scores"] = Chart("Scores by class", caption, partial(_draw_scores, result))
    if result.confusion:
        draw = partial(_draw_confusion, result.confusion)
        by_kind["confusion"] = Chart("Confusion matrix", "", draw, on_page=False)
    if result.grades:
        by_kind["grades"] = Chart("Grades", "", partial(_draw_grades, result.grades))
    if result.scatter:
        by_kind |= _scatter_charts(result.scatter, result.rows)
    for name, target in result.weakest_targets():
        if target.scatter:
            chart = _scatter_charts(target.scatter, result.rows)["predicted"]
            kind = f"predicted_{len(by_kind)}" if "predicted" in by_kind else "predicted"
            by_kind[kind] = chart._replace(title=f"{chart.title}: {name}")
    if result.validation and result.validation.learning_curve:
        caption = "If the held-out line is still rising, more rows will help."
        draw = partial(_draw_learning_curve, result.validation)
        by_kind["learning_curve"] = Chart("Learning curve", caption, draw)
    by_kind |= importance_charts(result)
    for column in columns_of(result):
        kind = f"slices_{len(by_kind)}" if "slices" in by_kind else "slices"
        by_kind[kind] = _slices_chart(result, column)
    return by_kind


def _roc_area(curve: Curve) -> float:
    return float(np.trapezoid([0, *curve.recall], [0, *curve.false_positive_rate]))


def _calibration_chart(result: Evaluation, calibration: Calibration) -> Chart:
    subject = presentation(result).probabilities
    caption = (
        f"{subject} that mean what they say follow the diagonal. "
        f"Error {number(calibration.error)}, slope {number(calibration.slope)}, "
        f"intercept {number(calibration.intercept)}."
    )
    return Chart("Calibration", caption, partial(draw_reliability, [("", calibration)]))


def _scatter_charts(scatter: Scatter, rows: int) -> dict[str, Chart]:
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


def _slices_chart(result: Evaluation, column: str) -> Chart:
    """Of the metric that shows a gap, or else the first that is tested for one."""
    groups, caption = shown_groups(result, column, MOST_DRAWN)
    gaps = [gap for gap in result.gaps if gap.column == column and gap.metric in result.metrics]
    metric = min(gaps, key=lambda gap: not gap.flagged).metric if gaps else result.headline
    estimates = [(group_name(group.value), group[metric]) for group in groups]
    draw = partial(draw_estimates, estimates, metric, result[metric].value)
    return Chart(f"By {column}", f"The dashed line is all rows. {caption}".strip(), draw)


def _draw_grades(grades: Grades, axes: Axes) -> None:
    axes.bar(
        grades.grade, grades.share, 0.9 * (grades.grade[1] - grades.grade[0]), color=COLOURS[0]
    )
    axes.set(xlabel="grade", ylabel="share of rows")


def _draw_scores(result: Evaluation, axes: Axes) -> None:
    """A histogram of each class's scores, recovered from the steps of the ROC curve."""
    curve = result.threshold_curves[0]
    scores = np.array(curve.threshold[::-1])
    edges = np.histogram_bin_edges(scores, _SCORE_BINS)
    entries: list[LegendEntry] = []
    for name, rates, colour, hatch in (
        ("other rows", curve.false_positive_rate, COLOURS[0], None),
        (f"class {curve.label}", curve.recall, COLOURS[1], "////"),
    ):
        share_at_score = -np.diff(rates[::-1], append=0)
        shares, _ = np.histogram(scores, edges, weights=share_at_score)
        translucent = colour + "44"
        bars = axes.stairs(
            shares,
            edges,
            fill=True,
            facecolor=translucent,
            edgecolor=colour,
            hatch=hatch,
            linewidth=1,
        )
        entries.append((bars, name))
    if result.threshold is not None:
        entries.append((axes.axvline(result.threshold, color=GREY, linestyle="--"), "threshold"))
    legend(axes, entries)
    axes.set(xlabel="Score", ylabel="Share of the class")


def _draw_confusion(confusion: Confusion, axes: Axes) -> None:
    shown = confusion.worst(_MAX_CLASSES)
    labels = [shorten(label, 14) for label in shown.labels]
    shares = np.array(confusion.shares(shown.labels))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(labels) <= _MAX_CLASSES_WITH_NUMBERS:
        for (row, column), weight in np.ndenumerate(np.array(shown.matrix)):
            colour = "white" if shares[row, column] > _DARK_CELL_SHARE else "black"
            axes.text(column, row, amount(weight), ha="center", va="center", color=colour)
    rotation = 90 if len(labels) > _MAX_HORIZONTAL_LABELS else 0
    axes.set_xticks(range(len(labels)), labels, rotation=rotation)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted", ylabel="Actual")
    axes.grid(False)


def _draw_points(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    axes.plot(x, y, "o", color=COLOURS[0], markersize=3, markeredgewidth=0, alpha=0.45)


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
    axes.plot(mean_predicted, mean_residuals, color=COLOURS[1])
    axes.set(xlabel="Predicted", ylabel="Actual minus predicted")


def _draw_quantiles(scatter: Scatter, axes: Axes) -> None:
    count = len(scatter.quantiles)
    _draw_points(axes, ndtri((np.arange(count) + 0.5) / count), scatter.quantiles)
    low, high = np.quantile(scatter.quantiles, [0.25, 0.75])
    draw_guide(axes, slope=(high - low) / _NORMAL_IQR, through=(0, (low + high) / 2))
    axes.set(xlabel="Normal quantile", ylabel="Residual")


def _draw_learning_curve(validation: Validation, axes: Axes) -> None:
    points = validation.learning_curve
    rows = [point.rows for point in points]
    held_out = Line("held out", rows, [point.test for point in points])
    training = Line("training", rows, [point.train for point in points])
    draw_lines(axes, [held_out, training], "best", marker="o")
    axes.set(xlabel="Training rows", ylabel=title(validation.metric))
