"""How well the scores rank the rows: ROC and precision-recall curves, and gains."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.report.drawing import MAX_LINES, Line, draw_band, draw_guide, draw_lines
from scorewell.report.parts import Chart, Legend, Parts, TextTable
from scorewell.report.sections import Topic
from scorewell.report.sections.risks import cells
from scorewell.results.evaluation import Curve, Evaluation
from scorewell.results.risk_tables import Gains
from scorewell.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


NamedCurves = Sequence[tuple[object, Curve]]


def _parts(result: Evaluation) -> Parts:
    weakest_first = [(curve.label, curve) for curve in sorted(result.curves, key=_roc_area)]
    parts = curve_charts(weakest_first, "the weakest classes")
    if result.gains:
        caption = "The diagonal is taking rows at random."
        parts["gains"] = Chart("Gains", caption, partial(_draw_gains, result.gains), on_page=False)
        parts["gains_table"] = _gains(result.gains)
    return parts


def _roc_area(curve: Curve) -> float:
    return float(np.trapezoid([0, *curve.recall], [0, *curve.false_positive_rate]))


def curve_charts(curves: NamedCurves, first_ones: str) -> Parts:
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


def _draw_roc(curves: NamedCurves, axes: Axes) -> Legend:
    draw_guide(axes)
    lines = [
        Line(name, [0, *curve.false_positive_rate], [0, *curve.recall]) for name, curve in curves
    ]
    axes.set(xlabel="False positive rate", ylabel="Recall", xlim=(-0.01, 1), ylim=(0, 1.01))
    return draw_lines(axes, lines)


def _draw_precision_recall(curves: NamedCurves, axes: Axes) -> Legend:
    # The lowest threshold flags every row, so its precision is what chance scores.
    base_rates = {round(curve.precision[-1], 9) for _, curve in curves}
    if len(base_rates) == 1:
        draw_guide(axes, slope=0, through=(0, base_rates.pop()))
    lines = [
        Line(name, [0, *curve.recall], [curve.precision[0], *curve.precision])
        for name, curve in curves
    ]
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    return draw_lines(axes, lines, drawstyle="steps-pre")


def _gains(gains: Gains) -> TextTable:
    columns = (
        map(percent, gains.share),
        map(number, gains.threshold),
        cells(gains.precision, gains.precision_low, gains.precision_high),
        cells(gains.recall, gains.recall_low, gains.recall_high),
        cells(gains.lift, gains.lift_low, gains.lift_high),
    )
    header = ["top", "from score", "precision", "recall", "lift"]
    rows = list(map(list, zip(*columns, strict=True)))
    caption = "What taking the rows with the highest scores would give."
    return TextTable("Gains", header, rows, "<><<<", caption)


def _draw_gains(gains: Gains, axes: Axes) -> Legend:
    shares = [0, *gains.share]
    draw_band(axes, shares, [0, *gains.recall_low], [0, *gains.recall_high])
    lines = [Line("model", shares, [0, *gains.recall]), Line("chance", [0, 1], [0, 1])]
    axes.set(xlabel="Share of the rows taken", ylabel="Share of the positives found")
    return draw_lines(axes, lines)


RANKING = Topic("How well the scores rank the rows", _parts)
