"""The ROC and precision-recall curves of an evaluation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from scorewell.aliases import Array
from scorewell.columns.logits import sigmoid
from scorewell.results.deferred import deferred
from scorewell.results.evaluation import Curve, Evaluation
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_scores import RANKS, exact_rankings

CURVE_POINTS = 1_000
"""Curves with more distinct scores are thinned to about this many points, over all classes."""
FEWEST_POINTS = 100


def with_curves(evaluation: Evaluation, summaries: Summaries) -> Evaluation:
    whole = _curves(summaries)
    folds = summaries.folds(RANKS)
    if not folds:
        return replace(evaluation, curves=whole)
    by_fold = [curve for fold in folds for curve in _curves(fold)]
    means = []
    for pooled in whole:
        if of_class := [curve for curve in by_fold if curve.label == pooled.label]:
            means.append(_mean_curve(pooled, of_class, _points(summaries)))
    return replace(evaluation, curves=means, pooled_curves=whole)


def _points(summaries: Summaries) -> int:
    return max(CURVE_POINTS // summaries.task.scores_per_row, FEWEST_POINTS)


def _curves(summaries: Summaries) -> list[Curve]:
    task, scale = summaries.task, summaries.sampling.weight_scale
    labels, most = task.classes[-task.scores_per_row :], _points(summaries)
    through = logit(task.threshold) if task.from_logits and task.threshold else task.threshold
    points = [
        (label, each.positives.weight, each.negatives.weight, each.curve(most, through))
        for label, each in zip(labels, exact_rankings(summaries), strict=True)
        if each.positives.weight and each.negatives.weight
    ]

    def make() -> Iterator[Curve]:
        for label, positives, negatives, ascending in points:
            thresholds, tp, fp = (values[::-1] for values in ascending)
            yield Curve(
                label=label,
                positives=positives * scale,
                negatives=negatives * scale,
                threshold=(sigmoid(thresholds) if task.from_logits else thresholds).tolist(),
                recall=(tp / positives).tolist(),
                false_positive_rate=(fp / negatives).tolist(),
                precision=(tp / (tp + fp)).tolist(),
            )

    return deferred(make, len(points))


def _mean_curve(pooled: Curve, folds: Sequence[Curve], points: int) -> Curve:
    """The folds' means at each recall, so that its areas are the means of theirs."""
    recalls = np.arange(1, points + 1) / points

    def on_reaching_each(curve: Curve) -> tuple[Array, Array, Array]:
        wanted = recalls - 1e-9
        first = np.searchsorted(curve.recall, wanted)
        rates = np.interp(wanted, [0, *curve.recall], [0, *curve.false_positive_rate])
        return np.take(curve.threshold, first), rates, np.take(curve.precision, first)

    thresholds, rates, precisions = np.mean([on_reaching_each(each) for each in folds], 0).tolist()
    return replace(
        pooled,
        threshold=[*thresholds, pooled.threshold[-1]],
        recall=[*recalls.tolist(), 1.0],
        false_positive_rate=[*rates, 1.0],
        precision=[*precisions, pooled.precision[-1]],
    )
