"""What a threshold does to two classes, and the slider that tries others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.metrics import formulas
from scorewell.report.drawing import GUIDE, Line, draw_lines
from scorewell.report.parts import Chart, Explorer, KeyFigure, Legend, Parts, Setting, TextTable
from scorewell.report.sections import Topic
from scorewell.report.sections.classes import class_parts
from scorewell.report.sections.matrices import matrix_chart, matrix_table
from scorewell.results.confusion import Confusion
from scorewell.results.evaluation import Evaluation
from scorewell.results.risk_tables import Stop
from scorewell.summaries.counts import Counts
from scorewell.wording import amount, class_name, exactly, number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SKEWED = 30
"""Scores go on a logarithmic axis if the highest is this many times the median. A judgement."""
_MOST_DECADES = 4
_SUM_DIGITS = 12
"""Sums of weights differ beyond these by the order in which they were added."""
_MOST_AS_SHARES = 100
"""Fractions that add up to no more than this count nothing, so they are given as shares."""


def _counts(confusion: Confusion | None) -> Counts | None:
    if confusion is None or confusion.tp is None:
        return None
    (tn, fp), (fn, tp) = confusion.matrix
    return Counts(tp, fp, fn, tn)


def own_counts(result: Evaluation) -> Counts | None:
    """What the report's threshold, or else the predicted labels, do to these very rows."""
    return _counts(result.plain_confusion or result.confusion)


def _own_threshold(result: Evaluation) -> float | None:
    """The one that gives `own_counts`. For a chosen one, 0.1.0 saved only cross-fitted counts."""
    was_chosen = isinstance(result.options.get("threshold"), str) or (
        "costs" in result.options and "threshold" not in result.options
    )
    return None if was_chosen and not result.stops else result.short_threshold


def own_name(result: Evaluation) -> str:
    if (threshold := _own_threshold(result)) is not None:
        return f"threshold {exactly(threshold)}"
    return "the predicted labels" if result.threshold is None else "the cross-fitted labels"


def _stops(result: Evaluation) -> list[Stop]:
    """A result that was saved without any has its curve's points, whose scores are exact."""
    if result.stops or not result.curves:
        return result.stops
    curve = result.threshold_curves[0]
    points = zip(curve.threshold, curve.recall, curve.false_positive_rate, strict=True)
    return [Stop(at, at, tp * curve.positives, fp * curve.negatives) for at, tp, fp in points][::-1]


def typical_threshold(stops: list[Stop]) -> float:
    """The one in whose style they are all written."""
    return float(np.median([abs(stop.threshold) for stop in stops]))


def _figures(result: Evaluation) -> Iterator[KeyFigure]:
    """The threshold, if the caller gave it or asked for it."""
    counts, threshold = own_counts(result), _own_threshold(result)
    if counts and threshold is not None and {"threshold", "costs"} & result.options.keys():
        remark = f"flags {_flagged(counts)}{_by_weight(result, counts)}"
        yield KeyFigure("threshold", exactly(threshold), [remark], beside=("precision", "recall"))


def _by_weight(result: Evaluation, counts: Counts) -> str:
    return "" if np.isclose(sum(counts), result.rows, 1e-9) else ", by weight"


def _summary(result: Evaluation) -> Iterator[TextTable]:
    if confusion := result.plain_confusion or result.confusion:
        yield _matrix(result, confusion)


def _parts(result: Evaluation) -> Parts:
    parts: Parts = {}
    confusion = result.plain_confusion or result.confusion
    if stops := _stops(result):
        parts["matrix"] = _explorer(result, stops)
    elif confusion:
        parts["matrix"] = _matrix(result, confusion)
    if result.curves:
        caption = "The wider the gap between the lines, the better a threshold there does."
        parts["scores"] = Chart("What each threshold flags", caption, partial(_draw_scores, result))
    if confusion:
        parts["confusion"] = matrix_chart(confusion, [0, 1], on_page=False)
        parts |= class_parts(result, with_ranges=not result.curves)
    return parts


def _matrix(result: Evaluation, confusion: Confusion) -> TextTable:
    counts = own_counts(result)
    if counts is None:
        return matrix_table(confusion, list(range(len(confusion.labels))))
    by_weight = _by_weight(result, counts)
    caption = f"With {own_name(result)}, {_flagged(counts)} are flagged{by_weight}."
    if result.plain_confusion and (fitted := _counts(result.confusion)):
        caption += (
            " These rows chose that threshold, so their plain counts can flatter it. For new rows, "
            f"go by the cross-fitted estimate: precision {number(formulas.precision(fitted))}, "
            f"recall {number(formulas.recall(fitted))}."
        )
    return _table(result, _setting("", counts), caption)


def _table(result: Evaluation, setting: Setting, caption: str) -> TextTable:
    labels = result.confusion.labels if result.confusion else ["other", result.positive]
    names, cells, shades = list(map(str, labels)), setting.cells, setting.shades
    rows = [[names[0], *cells[:2]], [names[1], *cells[2:]]]
    header = ["actual \\ predicted", *names]
    return TextTable(
        "Confusion matrix", header, rows, "<>>", caption, shades=[shades[:2], shades[2:]]
    )


def _weight(total: float) -> str:
    return amount(float(f"{total:.{_SUM_DIGITS}g}"))


def _are_shares(counts: Counts) -> bool:
    fractions = not np.allclose(counts, np.round(counts), 0, 1e-9 * sum(counts))
    return fractions and round(sum(counts)) <= _MOST_AS_SHARES


def _flagged(counts: Counts) -> str:
    flagged, every = float(counts.predicted), float(sum(counts))
    if _are_shares(counts):
        return f"{percent(flagged / every)} of the rows"
    return f"{_weight(flagged)} of {_weight(every)} ({percent(flagged / every)})"


def _setting(threshold: str, counts: Counts) -> Setting:
    tp, fp, fn, tn = map(float, counts)
    cells = {"TN": tn, "FP (type I)": fp, "FN (type II)": fn, "TP": tp}
    negatives, positives = tn + fp or 1, tp + fn or 1
    shares = tn / negatives, fp / negatives, fn / positives, tp / positives
    if _are_shares(counts):
        texts = [percent(weight / (tp + fp + fn + tn)) for weight in cells.values()]
    else:
        texts = list(map(_weight, cells.values()))
    return Setting(
        {
            "Threshold": threshold,
            "Flagged": _flagged(counts),
            "Precision here": number(formulas.precision(counts)),
            "Recall here": number(formulas.recall(counts)),
        },
        [f"{name} {text}" for name, text in zip(cells, texts, strict=True)],
        [round(share, 2) for share in shares],
        {"fp": fp / (tp + fp + fn + tn), "fn": fn / (tp + fp + fn + tn)},
    )


def _explorer(result: Evaluation, stops: list[Stop]) -> Explorer:
    """It starts from the report's own counts, which need not be those of any stop."""
    every = stops[0]
    counts = {s.threshold: Counts(s.tp, s.fp, every.tp - s.tp, every.fp - s.fp) for s in stops}
    own, threshold = own_counts(result), _own_threshold(result)
    if own and threshold is not None:
        others = {at: each for at, each in counts.items() if not np.allclose(each, own, 1e-9, 0)}
        counts = dict(sorted((others | {threshold: own}).items()))
    typical = typical_threshold(stops)
    settings = [
        _setting(exactly(at, like=at if at == threshold else typical), each)
        for at, each in counts.items()
    ]
    costs = result.options.get("costs") or {"fp": 1, "fn": 1}

    # With no threshold or labels, it starts where as many rows are flagged as are positive.
    flagged = own.predicted if own else every.tp
    start = int(np.argmin([abs(each.predicted - flagged) for each in counts.values()]))
    if own is None or result.confusion is None:
        example = settings[start]
        caption = (
            f"The report has no threshold. For example, {example.figures['Threshold']} flags "
            f"{example.figures['Flagged']}, the nearest to as many as are positive."
        )
        table = replace(_table(result, example, caption), title="An example threshold")
        return Explorer(table.title, table, example, settings, start, costs)
    setting = _setting("as predicted" if threshold is None else exactly(threshold), own)
    table = _matrix(result, result.confusion)
    return Explorer(table.title, table, setting, settings, start, costs)


def _draw_scores(result: Evaluation, axes: Axes) -> Legend:
    """Unlike a histogram, this is exact at every point of a thinned curve."""
    curve = result.threshold_curves[0]
    scores = np.array(curve.threshold)
    lines = [
        Line("other rows", scores, curve.false_positive_rate),
        Line(class_name(curve.label), scores, curve.recall),
    ]
    legend = list(draw_lines(axes, lines, drawstyle="steps-post"))
    if (threshold := result.short_threshold) is not None:
        legend.append((axes.axvline(threshold, **GUIDE), f"threshold {exactly(threshold)}"))
    axes.set(xlabel="Threshold", ylabel="Share that is flagged", ylim=(-0.02, 1.02))
    median = scores[np.searchsorted(curve.false_positive_rate, 0.5)]
    highest = max(scores[0], threshold or 0)
    if scores[-1] >= 0 and 0 < _SKEWED * median < highest:
        lowest = max(scores[-1], highest / 10**_MOST_DECADES)
        lowest = min(lowest, threshold or lowest)
        if lowest > 0:
            axes.set(
                xscale="log", xlim=(lowest / 1.5, highest * 1.5), xlabel="Threshold (log scale)"
            )
    return legend


THRESHOLD = Topic("The threshold, and the mistakes that it makes", _parts, _summary, _figures)
