"""Drawings that several kinds of result share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from scorewell.metrics.registry import title
from scorewell.report.charts import COLOURS, DASHES, GREY, Chart, LegendLocation, legend, shorten
from scorewell.results.diagnosis import Calibration
from scorewell.results.evaluation import Curve
from scorewell.results.values import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LINES = len(COLOURS)
_MAX_BANDS = 2
"""Only the first lines get a shaded interval, since more bands would hide each other."""
_GUIDE_DASHES = (0, (4, 3))

NamedCurves = Sequence[tuple[object, Curve]]


class Line(NamedTuple):
    name: object
    x: Sequence[float]
    y: Sequence[float]


def draw_lines(
    axes: Axes, lines: Sequence[Line], legend_location: LegendLocation, **style: Any
) -> None:
    """Each line in its own colour and dashes, with a legend if there are several."""
    entries = []
    for line, colour, dashes in zip(lines, COLOURS, DASHES, strict=False):
        (handle,) = axes.plot(
            line.x, line.y, color=colour, linestyle=dashes, linewidth=1.7, **style
        )
        entries.append((handle, line.name))
    if len(entries) > 1:
        legend(axes, entries, legend_location)


def draw_guide(axes: Axes, slope: float = 1.0, through: tuple[float, float] = (0, 0)) -> None:
    """A dashed straight line to compare with: the diagonal by default."""
    axes.axline(through, slope=slope, color=GREY, linewidth=0.9, linestyle=_GUIDE_DASHES)


def curve_charts(curves: NamedCurves, first_ones: str) -> dict[str, Chart]:
    """ROC and precision-recall charts. If only the first curves fit, `first_ones` names them."""
    if not curves:
        return {}
    note = ""
    if len(curves) > MAX_LINES:
        curves = curves[:MAX_LINES]
        note = f" Only {first_ones} are shown."
    return {
        "roc": Chart(
            "ROC curve",
            "Nearer the top left is better. The diagonal is chance." + note,
            partial(_draw_roc, curves),
        ),
        "precision_recall": Chart(
            "Precision and recall",
            "Nearer the top right is better." + note,
            partial(_draw_precision_recall, curves),
        ),
    }


def _draw_roc(curves: NamedCurves, axes: Axes) -> None:
    draw_guide(axes)
    lines = [
        Line(name, [0, *curve.false_positive_rate], [0, *curve.recall]) for name, curve in curves
    ]
    draw_lines(axes, lines, "lower right")
    axes.set(xlabel="False positive rate", ylabel="Recall", xlim=(-0.01, 1), ylim=(0, 1.01))


def _draw_precision_recall(curves: NamedCurves, axes: Axes) -> None:
    # The lowest threshold flags every row, so its precision is what chance scores.
    base_rates = {round(curve.precision[-1], 9) for _, curve in curves}
    if len(base_rates) == 1:
        draw_guide(axes, slope=0, through=(0, base_rates.pop()))
    lines = [
        Line(name, [0, *curve.recall], [curve.precision[0], *curve.precision])
        for name, curve in curves
    ]
    draw_lines(axes, lines, "best", drawstyle="steps-pre")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))


def draw_reliability(curves: Sequence[tuple[object, Calibration]], axes: Axes) -> None:
    """Observed shares against stated probabilities, zoomed in if all of them are small."""
    draw_guide(axes)
    for (_, curve), colour in zip(curves[:_MAX_BANDS], COLOURS, strict=False):
        axes.fill_between(
            curve.stated, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0
        )
    lines = [Line(name, curve.stated, curve.observed) for name, curve in curves]
    draw_lines(axes, lines, "upper left", marker="o", markersize=3)
    largest = max(max(*curve.stated, *curve.observed, 1e-6) for _, curve in curves)
    top = min(1.01, 1.1 * largest)
    axes.set(xlabel="Stated probability", ylabel="Observed share", xlim=(0, top), ylim=(0, top))


def draw_estimates(
    estimates: Sequence[tuple[object, Estimate]], metric: str, guide: float | None, axes: Axes
) -> None:
    """Estimates with their intervals, one above another, and a dashed line at `guide`."""
    for row, (_, estimate) in enumerate(estimates):
        if estimate.low is not None and estimate.high is not None:
            axes.plot([estimate.low, estimate.high], [row, row], color=COLOURS[0], linewidth=2)
        axes.plot(estimate.value, row, "o", color=COLOURS[0])
    if guide is not None:
        axes.axvline(guide, color=GREY, linewidth=0.9, linestyle=_GUIDE_DASHES)
    axes.set_yticks(range(len(estimates)), [shorten(name, 18) for name, _ in estimates])
    axes.set(xlabel=shorten(title(metric), 40), ylim=(len(estimates) - 0.4, -0.6))
    axes.locator_params("x", nbins=5)
