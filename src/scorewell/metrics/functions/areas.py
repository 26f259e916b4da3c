"""Areas under the ROC and precision-recall curves."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from math import isnan, nan
from typing import Any

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label
from scorewell.columns.column import Column, sum_to_one
from scorewell.errors import InputError, listing
from scorewell.metrics import formulas
from scorewell.metrics.functions import arguments
from scorewell.metrics.functions.arguments import check_choice, class_labels, kernel_ready, warn
from scorewell.metrics.functions.curves import NO_CLASS, ranking_of
from scorewell.metrics.functions.scores import class_codes, score_array
from scorewell.metrics.functions.targets import indicator
from scorewell.summaries.ordered import order_in_place
from scorewell.summaries.ranking import Ranking, Ranks, quick_ranks

Area = Callable[[Ranking], float]
_AVERAGES = ("macro", "micro", "weighted", "samples", None)
_ONE_CLASS = "ROC AUC is undefined when the true values are all of one class"
_SUM_TOLERANCE = 1.001e-5
"""How far from 1 a row of probabilities may sum: what `np.allclose` allows by default."""


def _roc_area(ranking: Ranking, max_fpr: float | None = None) -> float:
    if not (ranking.positives.weight and ranking.negatives.weight):
        warn(_ONE_CLASS)
        return nan
    if max_fpr is None or max_fpr == 1:
        return float(formulas.roc_auc(ranking.ranks()))
    positives, negatives = ranking.positives.weight, ranking.negatives.weight
    area = ranking.partial_area(max_fpr * negatives) / (positives * negatives)
    chance = max_fpr**2 / 2  # McClish (1989) rescales the area so that chance is still a half.
    return float(0.5 + 0.5 * (area - chance) / (max_fpr - chance))


def _precision_area(ranking: Ranking) -> float:
    area = formulas.average_precision(ranking.ranks())
    if isnan(area):
        warn("y_true has no positive rows, so average precision is set to 0", UserWarning)
        return 0.0
    return float(area)


def _quick_ranks(truth: ArrayLike, score: ArrayLike, weight: Array | None) -> Ranks | None:
    return quick_ranks(truth, score, weight) if kernel_ready(truth, score) else None


def _averaged(
    area: Area, truth: Array, column: Column, weight: Array | None, average: str | None
) -> float | Array:
    """The area of each label against the rest. `truth` is an indicator matrix or class codes."""
    score = score_array(column)
    if score.ndim != 2 or (truth.ndim > 1 and truth.shape[1:] != score.shape[1:]):
        raise InputError(f"y_score has shape {score.shape}; pass a column for each class or label")
    width = score.shape[1]
    if truth.ndim == 1 and average in ("micro", "samples"):
        truth = truth[:, None] == np.arange(width)
    if average == "micro":
        cell_weights = None if weight is None else weight.repeat(width)
        return area(ranking_of(truth.ravel(), 1, score.ravel(), cell_weights, column))
    if average == "samples":
        values = [
            area(ranking_of(row_truth, 1, row_score, None, column))
            for row_truth, row_score in zip(truth, score, strict=True)
        ]
        return _mean(values, weight)
    values, sizes = [], []
    for place in range(width):
        if truth.ndim == 1:
            ranking = ranking_of(truth, place, score[:, place], weight, column)
        else:
            ranking = ranking_of(truth[:, place], 1, score[:, place], weight, column)
        values.append(area(ranking))
        sizes.append(ranking.positives.weight)
    if average is None:
        return np.array(values)
    return _mean(values, np.array(sizes) if average == "weighted" else None)


def _mean(values: list[float], weights: Array | None) -> float:
    if weights is None:
        return sum(values) / len(values)
    if not weights.any():
        return 0.0
    counted = np.where(weights != 0, values, 0)  # A NaN with no weight must not spoil the mean.
    return float(counted @ weights / weights.sum())


def _one_against_one(codes: Array, score: Array, weighted: bool) -> float:
    """Hand and Till (2001). Each class's scores are sorted once for all its pairs."""
    rows_of_class = {}
    for code in range(score.shape[1]):
        rows = np.flatnonzero(codes == code)
        if len(rows):
            rows_of_class[code] = rows
    areas = {}
    for own in rows_of_class:
        scores = [score[:, own].take(rows) for rows in rows_of_class.values()]
        ordered = dict(zip(rows_of_class, order_in_place(scores, None), strict=True))
        for other in rows_of_class.keys() - {own}:
            areas[own, other] = _roc_area(Ranking(ordered[own], ordered[other]))
    pairs = list(combinations(rows_of_class, 2))
    if not pairs:
        warn(_ONE_CLASS)
        return nan
    sizes = None
    if weighted:
        sizes = np.array([len(rows_of_class[a]) + len(rows_of_class[b]) for a, b in pairs])
    return _mean([(areas[a, b] + areas[b, a]) / 2 for a, b in pairs], sizes)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike = None,
) -> Any:
    """How often a positive row outscores a negative one; a tie counts half. Higher is better.

    Of two classes, the later in sorted order is positive. For more, choose `multi_class`: "ovr"
    (each against the rest) or "ovo" (each pair). NaN when only one class occurs.

    >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if max_fpr is not None and not 0 < max_fpr <= 1:
        raise InputError(f"max_fpr must be above 0 and at most 1, not {max_fpr!r}")
    truth, column, weight = arguments.read(y_true, y_score, "y_score", sample_weight)
    if max_fpr is None and (ranks := _quick_ranks(truth.values, column.values, weight)):
        return float(formulas.roc_auc(ranks))
    if arguments.is_indicator(truth):
        return _averaged(
            partial(_roc_area, max_fpr=max_fpr), indicator(truth), column, weight, average
        )
    score = score_array(column)
    if score.ndim == 1:
        codes, classes, _ = class_labels(truth)
        if len(classes) > 2:
            raise InputError(
                f"y_true has {len(classes)} classes; pass a column of scores for each, and "
                "multi_class='ovr' or 'ovo'"
            )
        return _roc_area(ranking_of(codes, 1, score, weight, column), max_fpr)
    if score.shape[1] == 2:
        raise InputError("with two classes, pass only the second one's scores: y_score[:, 1]")
    check_choice("multi_class, for several classes,", multi_class, ("ovr", "ovo"))
    check_choice("max_fpr, for several classes,", max_fpr, (None, 1))
    if not sum_to_one(score, _SUM_TOLERANCE):
        arguments.check_finite(column)
        raise InputError("the rows of y_score do not sum to 1; pass class probabilities")
    codes = class_codes(truth, score, labels, if_unsorted="refuse")
    return _multiclass_roc_area(codes, column, weight, multi_class, average)


def _multiclass_roc_area(
    codes: Array, column: Column, weight: Array | None, multi_class: str, average: str | None
) -> float | Array:
    if multi_class == "ovr":
        check_choice("average, for several classes,", average, ("macro", "micro", "weighted", None))
        return _averaged(_roc_area, codes, column, weight, average)
    if average is None:
        raise NotImplementedError("multi_class='ovo' has no score for each class; use 'ovr'")
    check_choice("average, with 'ovo',", average, ("macro", "weighted"))
    if weight is not None:
        raise InputError("multi_class='ovo' takes no sample_weight; use 'ovr'")
    return _one_against_one(codes, score_array(column), weighted=average == "weighted")


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike = None,
) -> Any:
    """Precision, averaged over the thresholds at which each positive is found. Higher is better.

    It is 0, with a warning, when there are no positives.

    >>> average_precision_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.833...
    """
    check_choice("average", average, _AVERAGES)
    truth, column, weight = arguments.read(y_true, y_score, "y_score", sample_weight)
    if pos_label == 1 and (ranks := _quick_ranks(truth.values, column.values, weight)):
        return float(formulas.average_precision(ranks))
    if arguments.is_indicator(truth):
        codes = indicator(truth)
    else:
        codes, classes, _ = class_labels(truth)
        if len(classes) <= 2:
            if pos_label not in classes and len(classes) == 2:
                raise InputError(
                    f"pos_label={pos_label!r} is not a class; choose from {listing(classes)}"
                )
            code = classes.index(pos_label) if pos_label in classes else NO_CLASS
            return _precision_area(ranking_of(codes, code, column.flat().numbers(), weight, column))
        if column.shape[1:] != (len(classes),):
            raise InputError(f"y_true has {len(classes)} classes; pass a column of scores for each")
    check_choice("pos_label, for several classes or labels,", pos_label, (1,))
    return _averaged(_precision_area, codes, column, weight, average)
