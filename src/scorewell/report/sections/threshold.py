"""What a threshold does to two classes, and the slider that tries others."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.report.drawing import BLUE, GREY, RED
from scorewell.report.parts import FULL_ROWS, Chart, Explorer, Legend, Parts, TextTable
from scorewell.report.sections import Topic
from scorewell.report.sections.classes import class_table, confusion_matrix, confusion_parts
from scorewell.results.evaluation import Evaluation

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


_SCORE_BINS = 30


def _summary(result: Evaluation) -> Iterator[TextTable]:
    if result.confusion:
        yield confusion_matrix(result.confusion)


def _parts(result: Evaluation) -> Parts:
    parts = confusion_parts(result.confusion) if result.confusion else {}
    if result.curves:
        parts["slider"] = Explorer("Try another threshold", _slider(result))
        caption = "The less the two classes overlap, the better."
        parts["scores"] = Chart("Scores by class", caption, partial(_draw_scores, result))
    if result.per_class:
        parts["classes"] = class_table(result.per_class, FULL_ROWS)
    return parts


def _slider(result: Evaluation) -> dict[str, object]:
    """The data for the page's threshold slider: numbers only, from the lowest threshold up."""
    curve = result.threshold_curves[0]
    thresholds = curve.threshold[::-1]
    if result.threshold is None:
        start = len(thresholds) // 2
    else:
        start = len([threshold for threshold in thresholds if threshold < result.threshold])
    return {
        "thresholds": [_rounded(threshold, 6) for threshold in thresholds],
        "tp": [_rounded(rate * curve.positives, 10) for rate in curve.recall[::-1]],
        "fp": [_rounded(rate * curve.negatives, 10) for rate in curve.false_positive_rate[::-1]],
        "start": min(start, len(thresholds) - 1),
        "costs": result.options.get("costs", {"fp": 1, "fn": 1}),
    }


def _rounded(value: float, significant_digits: int) -> float:
    return float(f"{value:.{significant_digits}g}")


def _draw_scores(result: Evaluation, axes: Axes) -> Legend:
    """A histogram of each class's scores, recovered from the steps of the ROC curve."""
    curve = result.threshold_curves[0]
    scores = np.array(curve.threshold[::-1])
    edges = np.histogram_bin_edges(scores, _SCORE_BINS)
    entries: list[tuple[Artist, object]] = []
    for name, rates, colour, hatch in (
        ("other rows", curve.false_positive_rate, BLUE, None),
        (f"class {curve.label}", curve.recall, RED, "////"),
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
    axes.set(xlabel="Score", ylabel="Share of the class")
    return entries


THRESHOLD = Topic("The threshold, and the mistakes that it makes", _parts, _summary)
