"""How much each unit moves a metric, and how much a row that was not seen could."""

from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.metrics.definition import Metric
from scorewell.summaries.bundle import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.losses import row_losses

SURPRISE = 0.05
"""The probability that an unseen confident mistake gives to the true class."""


class Spread(NamedTuple):
    """By group. The squares of `influence`, which has an axis of units, sum to the variance."""

    value: Array
    influence: Array
    units: Array
    down: Array
    """How far one more row, of the most harmful or helpful kind, would lower the value."""
    up: Array

    @property
    def variance(self) -> Array:
        return np.asarray(np.einsum("gu,gu->g", self.influence, self.influence))

    def shape(self) -> tuple[Array, Array]:
        """The size of a typical influential unit, signed by the skew; and the degrees of freedom.

        These are Satterthwaite's: few, when a handful of units make up the variance.
        """
        spread = np.sqrt(self.variance)
        scaled = self.influence / np.where(spread, spread, 1)[:, None]
        squares = scaled * scaled
        excess = np.einsum("gu,gu->g", squares, squares) - 1 / self.units
        freedom = np.minimum(2 / np.maximum(excess, 1e-12), self.units - 1)
        return spread * np.einsum("gu,gu->g", squares, scaled), freedom


def spread_of(metric: Metric, summaries: Summaries) -> Spread:
    """The delete-one-unit jackknife of a metric in each group."""
    if metric.summary == "sizes":
        return _of_median(metric, summaries)
    value = metric.values(summaries)
    without = metric.apply(summaries.without_each(metric.summary, metric.loss))
    filled = summaries.layout.sizes > 0
    leverage = _leverage(summaries) if metric.summary == "ranks" else None
    influence = _influence(value, without, filled, leverage)
    down = up = np.zeros(len(value))
    if summaries.rows.classes:
        sizes = summaries.row_weights
        if summaries.layout.clustered:
            # With no mistake in sight, nothing shows that a cluster would not fail as a whole.
            actual = summaries.counts.actual
            whole = (actual**2).sum(1) / np.maximum(actual.sum(1), 1e-300)
            sizes = np.where(np.abs(influence).max(1, keepdims=True) > 1e-13, sizes, whole)
        down, up = _unseen(metric, summaries, value, sizes)
    return Spread(value, influence, filled.sum(1), down, up)


def spread_by_class(metric: Metric, summaries: Summaries) -> Spread:
    """The same for each class of a single group, in place of the groups."""
    total = Counts(*(cell[0] for cell in summaries.pooled("counts")))
    value = metric.apply(total)
    without = metric.apply(summaries.without_each("counts"))[0].T
    filled = np.broadcast_to(summaries.layout.sizes > 0, without.shape)
    own = summaries.row_weights[0]
    rest = np.full(len(own), np.average(own, weights=total.actual))
    steps = _changes(metric, _plus_each_cell(total, own, rest), value)
    return Spread(value, _influence(value, without, filled, None), filled.sum(1), *steps)


def _influence(value: Array, without: Array, filled: Array, leverage: Array | None) -> Array:
    # Where the metric needs a unit in order to exist, the unseen row stands in for it.
    moves = np.subtract(value[:, None], without, out=without)
    moves[np.isnan(moves) | ~filled] = 0
    units = filled.sum(1, keepdims=True)
    moves *= np.sqrt(1 - (1 / units if leverage is None else leverage))
    moves -= filled * (moves.sum(1, keepdims=True) / units)
    return np.asarray(moves)


def _leverage(summaries: Summaries) -> Array:
    """Each unit's share of its class. With it, the jackknife of an AUC is DeLong's variance."""
    actual = summaries.counts.actual
    shares = actual / np.maximum(actual.sum(1, keepdims=True), 1e-300)
    return np.asarray(np.minimum(shares.max(-1), 1))


def _unseen(
    metric: Metric, summaries: Summaries, value: Array, sizes: Array
) -> tuple[Array, Array]:
    """The changes that one more row could make. `sizes` is its weight, by group and class."""
    total = summaries.pooled(metric.summary, metric.loss)
    actual = summaries.pooled("counts").actual
    if metric.summary == "cells":
        return _changes(metric, _plus_each_cell(total, sizes[:, 1], sizes[:, 0]), value)
    if metric.summary == "counts":
        return _changes(metric, _plus_each_class(total, sizes), value)
    if metric.summary == "ranks":
        return _changes(metric, _plus_each_end(total, sizes), value)
    assert metric.loss is not None
    classes = actual.shape[1]
    wrong = np.where(np.eye(classes), SURPRISE, np.roll(np.eye(classes), 1, 1) * (1 - SURPRISE))
    score = wrong[:, 1] if summaries.rows.task == "binary" else wrong
    losses = row_losses(metric.loss, np.arange(classes), score)
    more = type(total)(total.weight[:, None] + sizes, total.total[:, None] + sizes * losses)
    return _changes(metric, more, value)


def _changes(metric: Metric, candidates: Any, value: Array) -> tuple[Array, Array]:
    changes = np.nan_to_num(metric.apply(candidates) - value[:, None])
    return np.maximum(-changes.min(1), 0), np.maximum(changes.max(1), 0)


def _plus_each_cell(total: Counts, positive: Array, negative: Array) -> Counts:
    sizes = (positive, negative, positive, negative)
    return Counts(
        *(c[:, None] + s[:, None] * e for c, s, e in zip(total, sizes, np.eye(4), strict=True))
    )


def _plus_each_class(total: Counts, sizes: Array) -> Counts:
    """A hit, a miss and a false alarm for each of the smallest classes, against the largest."""
    order = np.argsort(np.where(total.actual > 0, total.actual, np.inf), 1, kind="stable")
    largest = total.actual.argmax(1)[:, None]
    small = order[:, :8]
    large = np.broadcast_to(largest, small.shape)
    classes = np.arange(sizes.shape[1])
    truth = np.hstack([small, small, large])[..., None] == classes
    pred = np.hstack([small, large, small])[..., None] == classes
    weight = (truth * (sizes * (total.actual > 0))[:, None]).sum(-1, keepdims=True)
    cells = (truth & pred, pred & ~truth, truth & ~pred, ~truth & ~pred)
    return Counts(*(c[:, None] + weight * cell for c, cell in zip(total, cells, strict=True)))


def _plus_each_end(total: Any, sizes: Array) -> Any:
    """A row of the smallest class at the top or the bottom; or a negative at the top."""
    positives, negatives = total.positives, total.negatives
    rankings = positives.shape[1]
    chosen = np.arange(rankings) == np.where(positives > 0, positives, np.inf).argmin(1)[:, None]
    size, other = sizes[:, -rankings:] * chosen, sizes[:, :1] * chosen * (rankings == 1)
    zero, count = 0 * size, positives / sizes[:, -rankings:]
    # A negative at the top costs the positive of rank r about its precision squared, over r.
    drag = -other * np.nan_to_num((total.precision / positives) ** 2) * np.log1p(count)
    steps = (
        (size, size, zero, zero),
        (zero, zero, other, other),
        (zero, size * negatives, other * positives, zero),
        (size, size * positives / (positives + negatives), drag, zero),
    )
    return type(total)(*(t[:, None] + np.stack(s, 1) for t, s in zip(total, steps, strict=True)))


def _of_median(metric: Metric, summaries: Summaries) -> Spread:
    """The jackknife fails for a quantile, so this is of the share of errors below the median."""
    value = metric.values(summaries)
    below = summaries.errors_below(value)
    weight, filled = below.weight.sum(1, keepdims=True), summaries.layout.sizes > 0
    share = below.total.sum(1, keepdims=True) / weight
    without = (share * weight - below.total) / (weight - below.weight)
    influence = -_influence(share[:, 0], without, filled, None)
    return Spread(value, influence, filled.sum(1), 0 * value, 0 * value)
