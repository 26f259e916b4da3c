"""Stated probabilities against what happened, in fixed bins."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from scorewell.aliases import Array
from scorewell.columns.tops import top_places
from scorewell.summaries.base import Reduction
from scorewell.summaries.batch import Batch
from scorewell.summaries.logistic import NEAR_CERTAIN
from scorewell.summaries.losses import Losses, sum_losses
from scorewell.summaries.of_scores import rankings
from scorewell.summaries.ordered import Ordered
from scorewell.summaries.ranking import Ranking, rank_scores

EDGES = np.append(0, expit(np.linspace(-12, 12, 241)))
"""The bins are so narrow, a tenth in log odds, that each stands for one probability."""
BANDS = 10
"""The most runs of bins that the calibration error is taken over."""


class Bins(NamedTuple):
    """By bin: the sum of the stated probabilities, the events that happened, and the rows."""

    expected: Array
    hits: Array
    rows: Array

    @property
    def stated(self) -> Array:
        return np.clip(self.expected / self.rows, 0, 1)

    def filled(self) -> "Bins":
        used = self.rows > 0
        return Bins._make(part[used] for part in self)

    def bands(self) -> Array:
        """For each bin, the number of its band. The bands hold about equal information."""
        stated = np.clip(self.expected / np.where(self.rows > 0, self.rows, 1), 0, 1)
        information = (self.rows * np.sqrt(stated * (1 - stated) + 1e-4)).cumsum()
        share = information / (information[-1] or 1)
        return np.asarray(np.minimum(share * BANDS, BANDS - 1), int)


class Risks(NamedTuple):
    """For each row an event, the probability that the model gave it, and how those rank."""

    happened: Array
    stated: Array
    ranking: Ranking


def of_positive_class(batch: Batch) -> Risks:
    assert batch.rows.score is not None
    return Risks(batch.rows.truth, batch.rows.score, rankings(batch)[0])


def of_predicted_class(batch: Batch) -> Risks:
    rows = batch.rows
    assert rows.score is not None
    top = top_places(rows.score)
    right, stated = (top == rows.truth).view(np.int8), rows.score[np.arange(len(top)), top]
    return Risks(right, stated, rank_scores(right, 1, stated, rows.weight))


class RiskSums(NamedTuple):
    hits: Array
    """By bin: the weight of the rows in which the event happened."""
    weight: Array
    expected: Array
    """By bin: the weighted sum of the stated probabilities."""
    unit_gaps: Array
    """By unit, where rows are not independent: the sum of happened minus stated."""
    unit_weights: Array
    squared_gaps: float
    squared_weights: float
    hidden_loss: float
    """The log loss that the outermost bins hide: that of mistakes which were all but certain."""


@dataclass(frozen=True)
class BinnedRisks(Reduction[RiskSums]):
    """Of a single group."""

    risks: Callable[[Batch], Risks]

    def build(self, batch: Batch) -> RiskSums:
        happened, stated, ranking = self.risks(batch)
        weight = batch.rows.weight
        bins = binned(ranking)
        units, squared_gaps = Losses(np.zeros(0), np.zeros(0)), 0.0
        if not batch.sampling.independent:
            units = sum_losses(np.subtract, happened, stated, weight, batch.layout.edges)
            squares = sum_losses(lambda y, p: (y - p) ** 2, happened, stated, weight)
            squared_gaps = float(squares.total.sum())
        return RiskSums(
            hits=bins.hits,
            weight=bins.rows,
            expected=bins.expected,
            unit_gaps=units.total,
            unit_weights=units.weight,
            squared_gaps=squared_gaps,
            squared_weights=len(stated) if weight is None else float(weight @ weight),
            hidden_loss=_hidden_loss(ranking),
        )

    def merge(self, ours: RiskSums, theirs: RiskSums) -> RiskSums:
        return RiskSums._make(map(add, ours, theirs))


def binned(ranking: Ranking) -> Bins:
    hits, misses = map(_by_bin, ranking)
    return Bins(hits.total + misses.total, hits.weight, hits.weight + misses.weight)


def _hidden_loss(ranking: Ranking) -> float:
    positives, negatives = ranking
    kind = positives.values.dtype
    if kind.kind != "f":  # Whole numbers are labels, whose calibration is not judged.
        return 0.0
    missed = positives.values[: positives.values.searchsorted(kind.type(NEAR_CERTAIN))]
    alarms = negatives.beyond(kind.type(1 - NEAR_CERTAIN), "right")
    if not (len(missed) or len(alarms.values)):
        return 0.0
    chances = np.append(missed, 1 - alarms.values).clip(np.finfo(kind).eps, None)
    weights = np.append(positives.weights()[: len(missed)], alarms.weights())
    return float(weights @ np.log(NEAR_CERTAIN / chances.astype(np.float64)))


def _by_bin(side: Ordered) -> Losses:
    """The weight in each bin, and the weighted sum of its scores."""
    starts = side.values.searchsorted(EDGES.astype(side.values.dtype))
    weights = None if side.above is None else side.weights()
    edges = np.append(starts, len(side.values))
    return sum_losses(lambda _, score: score, side.values, side.values, weights, edges)
