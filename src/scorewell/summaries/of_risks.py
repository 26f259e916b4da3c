"""Stated probabilities against what happened, in fixed bins."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from scorewell.aliases import Array
from scorewell.summaries.base import Batch, Reduction
from scorewell.summaries.losses import Losses, sum_losses
from scorewell.summaries.of_scores import rankings
from scorewell.summaries.ordered import Ordered
from scorewell.summaries.ranking import Ranking, rank_scores

EDGES = np.append(0, expit(np.linspace(-12, 12, 241)))
"""The bins are so narrow, a tenth in log odds, that each stands for one probability."""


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
    top = rows.score.argmax(1)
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


@dataclass(frozen=True)
class BinnedRisks(Reduction[RiskSums]):
    """Of a single group."""

    risks: Callable[[Batch], Risks]

    def build(self, batch: Batch) -> RiskSums:
        happened, stated, ranking = self.risks(batch)
        weight = batch.rows.weight
        hits, misses = _by_bin(ranking.positives), _by_bin(ranking.negatives)
        units, squared_gaps = Losses(np.zeros(0), np.zeros(0)), 0.0
        if not batch.sampling.independent:
            units = sum_losses(np.subtract, happened, stated, weight, batch.layout.edges)
            squares = sum_losses(lambda y, p: (y - p) ** 2, happened, stated, weight)
            squared_gaps = float(squares.total.sum())
        return RiskSums(
            hits=hits.weight,
            weight=hits.weight + misses.weight,
            expected=hits.total + misses.total,
            unit_gaps=units.total,
            unit_weights=units.weight,
            squared_gaps=squared_gaps,
            squared_weights=len(stated) if weight is None else float(weight @ weight),
        )

    def merge(self, ours: RiskSums, theirs: RiskSums) -> RiskSums:
        return RiskSums._make(map(add, ours, theirs))


def _by_bin(side: Ordered) -> Losses:
    """The weight in each bin, and the weighted sum of its scores."""
    starts = side.values.searchsorted(EDGES.astype(side.values.dtype))
    weights = None if side.above is None else side.weights()
    edges = np.append(starts, len(side.values))
    return sum_losses(lambda _, score: score, side.values, side.values, weights, edges)
