"""The summary of whether the true class is among those with the highest scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.logits import places_of_truth
from scorewell.summaries.base import Reduction, Summaries, SumsByUnit
from scorewell.summaries.batch import Batch
from scorewell.summaries.losses import Losses, sum_losses
from scorewell.summaries.of_classes import COUNTS, WEIGHT_SQUARES, class_weights


def places(truth: Array, score: Array) -> Array:
    """How many classes come before each row's true one."""
    found = np.empty(len(truth), np.int32)
    places_of_truth(truth, np.ascontiguousarray(score), found)
    return found


def in_top(truth: Array, score: Array, k: int) -> Array:
    return places(truth, score) < k


@dataclass(frozen=True)
class TopHits(SumsByUnit[Losses]):
    """The weight of the rows, and of those whose class is in the top `k`."""

    reads = "scores"
    unseen_row = COUNTS.unseen_row

    k: int

    @property
    def trivial(self) -> str:  # type: ignore[override]
        commonest = f"{self.k} commonest classes" if self.k > 1 else "commonest class"
        return f"always answering the {commonest}"

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return self, COUNTS, WEIGHT_SQUARES

    def hits(self, truth: Array, score: Array) -> Array:
        return in_top(truth, score, self.k)

    def build(self, batch: Batch) -> Losses:
        rows = batch.rows
        sums = sum_losses(self.hits, rows.truth, rows.ranked, rows.weight, batch.layout.edges)
        return Losses._make(map(batch.by_unit, sums))

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Losses:
        """A hit and a miss. With neither in sight, a whole cluster could be the first."""
        weight, total = summaries.total(self)
        added = summaries[WEIGHT_SQUARES].sum(1) / weight
        if summaries.sampling.clustered:
            added = np.where(flawless, (summaries[self].weight ** 2).sum(1) / weight, added)
        return Losses(np.stack([weight + added] * 2, 1), np.stack([total + added, total], 1))

    def base_rate_units(self, model: Summaries) -> Losses:
        actual = model[COUNTS].actual
        commonest = np.argsort(-class_weights(model), 1, kind="stable")[:, None, : self.k]
        return Losses(actual.sum(-1), np.take_along_axis(actual, commonest, -1).sum(-1))
