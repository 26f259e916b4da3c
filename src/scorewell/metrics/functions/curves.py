"""Curves over every threshold."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label
from scorewell.columns.column import Column
from scorewell.errors import InputError, listing
from scorewell.kernels.sums import trapezoids
from scorewell.kernels.threads import chunks, parallel_map
from scorewell.metrics.functions import arguments
from scorewell.metrics.functions.arguments import class_labels, warn
from scorewell.summaries.ranking import CurveCounts, Ranking, rank_scores

NO_CLASS = -1
"""The code for a positive class that does not occur, which makes every row negative."""


def ranking_of(
    codes: Array, code: int, score: Array, weight: Array | None, source: Column
) -> Ranking:
    """The ranking of the class `code` against the rest. An error about a score names `source`."""
    ranking = rank_scores(codes, code, score, weight)
    if not ranking.finite:
        arguments.check_finite(source)
    return ranking


def _curve(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Label | None, sample_weight: ArrayLike
) -> CurveCounts:
    """The curve from the highest threshold down."""
    truth, column, weight = arguments.read(y_true, y_score, "y_score", sample_weight)
    codes, classes, _ = class_labels(truth)
    score = column.flat().numbers()
    if pos_label is None:
        if not (set(classes) <= {0, 1} or set(classes) <= {-1, 1}):
            raise InputError(f"y_true holds {listing(classes)}; name the positive one in pos_label")
        pos_label = 1
    if weight is not None and not weight.all():
        arguments.check_finite(column)
        kept = weight > 0
        codes, score, weight = codes[kept], score[kept], weight[kept]
    code = classes.index(pos_label) if pos_label in classes else NO_CLASS
    thresholds, tp, fp = ranking_of(codes, code, score, weight, column).curve()
    return CurveCounts(thresholds[::-1].astype(score.dtype, copy=False), tp[::-1], fp[::-1])


def _thinned(curve: CurveCounts, keep: Array) -> CurveCounts:
    """The ends of the curve, and the points between that `keep` marks."""
    places = np.flatnonzero(np.concatenate([[True], keep, [True]]))
    return CurveCounts(*(values[places] for values in curve))


def _where_recall_moves(curve: CurveCounts) -> CurveCounts:
    """The curve without the points whose two neighbours have the same recall."""
    if len(curve.tp) <= 2:
        return curve
    before, after = curve.tp[:-2], curve.tp[2:]
    return _thinned(curve, before != after)


def _from_origin(curve: CurveCounts) -> CurveCounts:
    """The curve led by the threshold that no score reaches."""
    thresholds, tp, fp = curve
    return CurveCounts(
        np.concatenate([[np.inf], thresholds]),
        np.concatenate([[0.0], tp]),
        np.concatenate([[0.0], fp]),
    )


def _as_rate(counts: Array, kind: str) -> Array:
    """Running counts as shares of their total, computed in place."""
    if counts[-1] > 0:
        counts /= counts[-1]
        return counts
    warn(f"y_true has no {kind} rows, so their rate is undefined")
    return np.full(len(counts), nan)


def confusion_matrix_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike = None,
) -> tuple[Array, Array, Array, Array, Array]:
    """tn, fp, fn and tp at each distinct score, and those scores, from the highest down.

    >>> [part.tolist() for part in confusion_matrix_at_thresholds([0, 1], [0.2, 0.7])]
    [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.7, 0.2]]
    """
    thresholds, tp, fp = _curve(y_true, y_score, pos_label, sample_weight)
    return fp[-1] - fp, fp, tp[-1] - tp, tp, thresholds


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """False positive rate, recall and threshold, from an infinite threshold down.

    >>> [part.tolist() for part in roc_curve([0, 1], [0.2, 0.7])]
    [[0.0, 0.0, 1.0], [0.0, 1.0, 1.0], [inf, 0.7, 0.2]]
    """
    curve = _curve(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate and len(curve.tp) > 2:
        rise, run = np.diff(curve.tp), np.diff(curve.fp)
        curve = _thinned(curve, (rise[1:] != rise[:-1]) | (run[1:] != run[:-1]))
    thresholds, tp, fp = _from_origin(curve)
    return _as_rate(fp, "negative"), _as_rate(tp, "positive"), thresholds


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precision, recall and threshold, from the lowest up. A last point (1, 0) has no threshold.

    >>> [part.tolist() for part in precision_recall_curve([0, 1], [0.2, 0.7])]
    [[0.5, 1.0, 1.0], [1.0, 1.0, 0.0], [0.2, 0.7]]
    """
    curve = _curve(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate:
        curve = _where_recall_moves(curve)
    thresholds, tp, fp = (values[::-1] for values in curve)
    precision, recall = np.empty(len(tp) + 1), np.empty(len(tp) + 1)
    precision[-1], recall[-1] = 1, 0
    flagged = np.add(tp, fp, out=fp)
    np.divide(tp, flagged, out=precision[:-1])
    if tp[0]:
        np.divide(tp, tp[0], out=recall[:-1])
    else:
        warn("y_true has no positive rows, so recall is set to 1", UserWarning)
        recall[:-1] = 1
    return precision, recall, thresholds


def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None = None,
    sample_weight: ArrayLike = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """False positive rate, false negative rate and threshold, over the range where both move.

    >>> [part.tolist() for part in det_curve([1, 0, 1], [0.1, 0.2, 0.7])]
    [[1.0, 1.0, 0.0], [0.0, 0.5, 0.5], [0.1, 0.2, 0.7]]
    """
    curve = _from_origin(_curve(y_true, y_score, pos_label, sample_weight))
    thresholds, tp, fp = _where_recall_moves(curve) if drop_intermediate else curve
    if not (tp[-1] and fp[-1]):
        raise InputError("a detection error curve needs both classes; y_true has only one")
    positives, negatives = tp[-1], fp[-1]
    last_without_fp = fp.searchsorted(0, "right") - 1
    first_without_fn = tp.searchsorted(positives)
    moving = slice(last_without_fp, first_without_fn + 1)
    thresholds, tp, fp = thresholds[moving][::-1], tp[moving][::-1], fp[moving][::-1]
    return fp / negatives, (positives - tp) / positives, thresholds


def metric_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric_func: Callable[..., Any],
    *,
    sample_weight: ArrayLike = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Array]:
    """`metric_func(y_true, y_score >= t)` at each distinct score `t`, from the highest down.

    >>> from scorewell.metrics import accuracy_score
    >>> [part.tolist() for part in metric_at_thresholds([0, 1], [0.2, 0.7], accuracy_score)]
    [[1.0, 0.5], [0.7, 0.2]]
    """
    _, column, weight = arguments.read(y_true, y_score, "y_score", sample_weight)
    arguments.check_finite(column)
    truth, score = np.asarray(y_true).reshape(-1), column.flat().numbers()
    options = dict(metric_params or {})
    if weight is not None:
        kept = weight > 0
        truth, score = truth[kept], score[kept]
        options["sample_weight"] = weight[kept]
    thresholds = np.unique(score)[::-1]
    values = [metric_func(truth, (score >= cut).astype(np.int32), **options) for cut in thresholds]
    return np.asarray(values), thresholds


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """The area under the points, by trapezoids. `x` must only rise or only fall.

    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    xs = Column.of(x, "x").flat().numbers()
    ys = Column.of(y, "y").flat().numbers()
    if not 2 <= len(xs) == len(ys):
        raise InputError(f"x has {len(xs)} points and y {len(ys)}; pass 2 or more in each")
    # Each span shares its last point with the next, so that no trapezoid is lost between them.
    spans = [slice(part.start, part.stop + 1) for part in chunks(len(xs) - 1)]
    parts = parallel_map(lambda span: trapezoids(xs[span], ys[span]), spans)
    area, rises, falls = map(sum, zip(*parts, strict=True))
    if rises and falls:
        raise InputError("x both rises and falls; sort the points by x")
    return float(-area if falls else area)
