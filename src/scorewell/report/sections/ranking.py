"""How well the scores rank the rows: ROC and precision-recall curves, and gains."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scorewell.aliases import Values
from scorewell.metrics import formulas
from scorewell.report.drawing import MAX_LINES, RED, Line, draw_band, draw_guide, draw_lines
from scorewell.report.parts import Chart, Legend, Parts, TextTable
from scorewell.report.sections import Topic
from scorewell.report.sections.risks import cells
from scorewell.report.sections.threshold import own_counts, own_name, typical_threshold
from scorewell.results.evaluation import Curve, Evaluation
from scorewell.results.risk_tables import Gains
from scorewell.summaries.counts import Counts
from scorewell.wording import exactly, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_RECALL = "Recall: real cases found"

NamedCurves = Sequence[tuple[object, Curve]]


class Mark(NamedTuple):
    """The point on the curves at which the model is used."""

    name: str
    counts: Counts


def _parts(result: Evaluation) -> Parts:
    weakest_first = [(curve.label, curve) for curve in sorted(result.curves, key=_roc_area)]
    parts = curve_charts(weakest_first, "the weakest classes", _mark(result))
    if result.gains:
        caption = "The diagonal is taking rows at random."
        parts["gains"] = Chart("Gains", caption, partial(_draw_gains, result.gains), on_page=False)
        parts["gains_table"] = _gains(result, result.gains)
    return parts


def _mark(result: Evaluation) -> Mark | None:
    counts = own_counts(result)
    if counts is None:
        return None
    plain = ", on these rows" if result.plain_confusion else ""
    return Mark(own_name(result) + plain, counts)


def _draw_mark(axes: Axes, mark: Mark, x: Values, y: Values) -> Legend:
    """Where no row is flagged, there is no precision to mark."""
    if np.isnan([x, y]).any():
        return []
    (dot,) = axes.plot(x, y, "o", color=RED, markersize=7, clip_on=False)
    return [(dot, mark.name)]


def _roc_area(curve: Curve) -> float:
    return float(np.trapezoid([0, *curve.recall], [0, *curve.false_positive_rate]))


def curve_charts(curves: NamedCurves, first_ones: str, mark: Mark | None = None) -> Parts:
    """ROC and precision-recall charts. If only the first curves fit, `first_ones` names them."""
    if not curves:
        return {}
    note = ""
    if len(curves) > MAX_LINES:
        curves = curves[:MAX_LINES]
        note = f" Only {first_ones} are shown."
    chance = "" if _base_rate(curves) is None else " The level line is chance."
    return {
        "roc": Chart(
            "ROC curve",
            "Nearer the top left is better. The diagonal is chance." + note,
            partial(_draw_roc, curves, mark),
        ),
        "precision_recall": Chart(
            "Precision and recall",
            "Nearer the top right is better." + chance + note,
            partial(_draw_precision_recall, curves, mark),
        ),
    }


def _draw_roc(curves: NamedCurves, mark: Mark | None, axes: Axes) -> Legend:
    draw_guide(axes)
    lines = [
        Line(name, [0, *curve.false_positive_rate], [0, *curve.recall]) for name, curve in curves
    ]
    axes.set(xlabel="False positive rate: other rows flagged", ylabel=_RECALL)
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01))
    legend = draw_lines(axes, lines)
    if mark is None:
        return legend
    rate = 1 - formulas.specificity(mark.counts)
    return _draw_mark(axes, mark, rate, formulas.recall(mark.counts))


def _base_rate(curves: NamedCurves) -> float | None:
    """What chance scores, if all share it: the precision of flagging every row."""
    rates = {round(curve.precision[-1], 9) for _, curve in curves}
    return rates.pop() if len(rates) == 1 else None


def _draw_precision_recall(curves: NamedCurves, mark: Mark | None, axes: Axes) -> Legend:
    if (rate := _base_rate(curves)) is not None:
        draw_guide(axes, slope=0, through=(0, rate))
    lines = [
        Line(name, [0, *curve.recall], [curve.precision[0], *curve.precision])
        for name, curve in curves
    ]
    axes.set(xlabel=_RECALL, ylabel="Precision: flags that are real", xlim=(0, 1), ylim=(0, 1.02))
    legend = draw_lines(axes, lines, drawstyle="steps-pre")
    if mark is None:
        return legend
    return _draw_mark(axes, mark, formulas.recall(mark.counts), formulas.precision(mark.counts))


def _gains(result: Evaluation, gains: Gains) -> TextTable:
    columns = {
        "top": [percent(share) for share in gains.share],
        "precision": cells(gains.precision, gains.precision_low, gains.precision_high),
        "recall": cells(gains.recall, gains.recall_low, gains.recall_high),
        "lift": cells(gains.lift, gains.lift_low, gains.lift_high),
    }
    caption = "What taking the rows with the highest scores would give."
    at_score = {stop.score: stop for stop in result.stops}
    # Means over folds are not what any one threshold gives.
    if len(result.folds) <= 1 and all(score in at_score for score in gains.threshold):
        stops, every = [at_score[score] for score in gains.threshold], result.stops[0]
        typical = typical_threshold(result.stops)
        columns["threshold"] = [exactly(stop.threshold, like=typical) for stop in stops]
        flagged = [percent((stop.tp + stop.fp) / (every.tp + every.fp)) for stop in stops]
        if flagged != columns["top"]:
            columns["which flags"] = flagged
            caption += " Rows at the edge of a tenth count in part, but a threshold flags them all."
    return TextTable.of_columns("Gains", columns, "<" * len(columns), caption)


def _draw_gains(gains: Gains, axes: Axes) -> Legend:
    shares = [0, *gains.share]
    draw_band(axes, shares, [0, *gains.recall_low], [0, *gains.recall_high])
    lines = [Line("model", shares, [0, *gains.recall]), Line("chance", [0, 1], [0, 1])]
    axes.set(xlabel="Share of the rows taken", ylabel="Share of the positives found")
    return draw_lines(axes, lines)


RANKING = Topic("How well the scores rank the rows", _parts)
