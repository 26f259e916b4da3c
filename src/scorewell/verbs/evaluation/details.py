"""The parts of an evaluation that are not one metric: confusion matrix, curves and residuals."""

from math import sqrt

import numpy as np

from scorewell.columns.rows import Rows
from scorewell.metrics import formulas
from scorewell.results.diagnosis import Scatter
from scorewell.results.evaluation import Confusion, Curve, Residuals
from scorewell.summaries.bundle import Summaries
from scorewell.summaries.ordered import Ordered

SCATTER_POINTS = 800
CURVE_POINTS = 1_000
"""Curves with more distinct scores are thinned to about this many points, over all classes."""


def confusion(summaries: Summaries) -> Confusion:
    rows, scale = summaries.rows, summaries.scale
    cells = (summaries.matrix if scale == 1 else summaries.matrix * scale).tolist()
    named = [*cells[0], *cells[1]] if rows.positive is not None else []
    return Confusion(list(rows.classes), cells, *named)


def curves(summaries: Summaries) -> list[Curve]:
    scale = summaries.scale
    rows, rankings = summaries.rows, summaries.rankings[0]
    found = []
    for label, ranking in zip(rows.classes[-len(rankings) :], rankings, strict=True):
        positives, negatives = ranking.positives.weight, ranking.negatives.weight
        if positives and negatives:
            curve = ranking.curve(max(CURVE_POINTS // len(rankings), 100), rows.threshold)
            thresholds, tp, fp = (values[::-1] for values in curve)
            points = (thresholds, tp / positives, fp / negatives, tp / (tp + fp))
            found.append(
                Curve(label, positives * scale, negatives * scale, *(p.tolist() for p in points))
            )
    return found


def scatter(rows: Rows, ordered: Ordered, seed: int) -> Scatter:
    some = rows.take(np.random.default_rng(seed).permutation(len(rows))[:SCATTER_POINTS])
    assert some.pred is not None
    count = min(len(rows), 400)
    quantiles = ordered.quantile((np.arange(count) + 0.5) / count)
    return Scatter(some.truth.tolist(), some.pred.tolist(), quantiles.tolist())


def residuals(summaries: Summaries) -> Residuals:
    errors, ordered = summaries.pooled("errors"), summaries.residuals
    mean = -formulas.bias(errors).item()
    spread = sqrt(max(0, formulas.mse(errors).item() - mean * mean))
    return Residuals(
        mean, spread, *ordered.quantile(np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])).tolist()
    )
