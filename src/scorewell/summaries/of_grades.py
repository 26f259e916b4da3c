"""The sums of grades that lie on a known scale."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.facts import Extent
from scorewell.kernels.bins import nearest_steps
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.batch import Batch
from scorewell.summaries.losses import Loss, Losses
from scorewell.summaries.of_losses import LossSums
from scorewell.summaries.segments import blocks, reduce_segments

STEPS = 20
"""Of a scale, in the chart of the grades. On usual scales up to 20, whole numbers fall on them."""


def grade_itself(grades: Array, _: Array) -> Array:
    return grades


def _is_no_mark(grades: Array, _: Array) -> Array:
    return np.asarray((grades != 0) & (grades != 1))


class _SumsOfGrades(LossSums):
    def build(self, batch: Batch) -> Losses:
        return super().build(batch.tallied)


SCORED_ROWS = _SumsOfGrades(_is_no_mark)
"""Its total is zero where every grade is a plain mark."""


@dataclass(frozen=True)
class GradeSteps(Reduction[Array]):
    """The weight of the rows whose grade is nearest to each step of the scale."""

    scale: Extent

    def build(self, batch: Batch) -> Array:
        rows = batch.tallied.rows
        reduce = partial(nearest_steps, float(self.scale.low), float(self.scale.high))
        sums = reduce_segments(reduce, (STEPS + 1,), blocks(len(rows)), (rows.truth, rows.weight))
        return np.asarray(sums.sum(0))


@dataclass(frozen=True)
class GradeSums(_SumsOfGrades):
    unseen_row = 0.5
    every_row_differs = False

    loss: Loss = grade_itself
    scale: Extent = field(kw_only=True, compare=False)
    """The sums are the same on any, so a stream keeps them if later grades widen it."""

    def independent_units(self, summaries: Summaries) -> Array:
        """By group: how many rows or clusters of equal weight it is worth (Kish, 1965)."""
        weights = summaries[self].weight
        if not summaries.sampling.clustered:  # A unit may be a bucket of rows.
            return summaries.layout.effective_rows(weights)
        most = summaries.sampling.most_clusters(summaries.filled)  # In time, one has many units.
        return np.asarray(np.minimum(weights.sum(1) ** 2 / (weights**2).sum(1), most))

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Losses:
        """A whole cluster at each end of the scale, since one prompt's samples fail together."""
        total: Losses = summaries.total(self)
        return total.with_row_of(self.scale, self.independent_units(summaries))

    def with_extreme_rows(self, summaries: Summaries) -> Losses:
        total: Losses = summaries.total(self)
        return total.with_row_of(self.scale, summaries.layout.sizes.sum(1))
