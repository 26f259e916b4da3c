"""Summaries of true and predicted ratings, which are classes that lie along a scale."""

from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.columns.rows import Rows
from scorewell.kernels.sums import rating_sums
from scorewell.summaries.base import Summaries, SumsByUnit
from scorewell.summaries.batch import Batch
from scorewell.summaries.of_classes import COUNTS, class_weights, unseen_weights
from scorewell.summaries.segments import reduce_segments

if TYPE_CHECKING:
    from scorewell.tasks.base import Task
    from scorewell.tasks.ordinal import Ordinal


def positions_of(task: "Task") -> Array:
    """How far each rating lies from the lowest."""
    values = cast("Ordinal", task).values
    return np.asarray(np.subtract(values, values[0]))


class Ratings(NamedTuple):
    """Weighted sums of the ratings' positions, and of the distances between the two in a row."""

    weight: Values
    truth: Values
    pred: Values
    products: Values
    distances: Values
    squares: Values

    @staticmethod
    def of(weight: Array, truth: Array, pred: Array) -> "Ratings":
        """The sums that each pair of a true and a predicted position gives on its own."""
        terms = (1, truth, pred, truth * pred, np.abs(truth - pred), (truth - pred) ** 2)
        return Ratings._make(weight * term for term in terms)

    def pooled(self, axis: int = 0) -> "Ratings":
        return Ratings._make(field.sum(axis) for field in self)


class RatingSums(SumsByUnit[Ratings]):
    unseen_row = 0.35

    def build(self, batch: Batch) -> Ratings:
        batch = batch.tallied
        rows, positions = batch.rows, positions_of(batch.task)

        def reduce(edges: Array, truth: Array, pred: Array, weight: Array, out: Array) -> None:
            rating_sums(edges, truth, pred, weight, positions, out)

        columns = (rows.truth, answers_on_scale(rows), rows.weight)
        sums = reduce_segments(reduce, (len(Ratings._fields),), batch.layout.edges, columns)
        return Ratings._make(map(batch.by_unit, sums.T))

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Ratings:
        """A row at each end of the scale, predicted at each end."""
        truth, pred = [0, 0, -1, -1], [0, -1, 0, -1]
        positions, weights = positions_of(summaries.task), unseen_weights(summaries, flawless)
        added = Ratings.of(weights[:, truth], positions[truth], positions[pred])
        pairs = zip(summaries.total(self), added, strict=True)
        return Ratings._make(total[:, None] + more for total, more in pairs)

    def base_rate_units(self, model: Summaries) -> Ratings:
        """Of always answering the group's median rating."""
        positions = positions_of(model.task)
        medians = positions[median_ratings(model)][:, None]
        of_one_row = Ratings.of(np.ones((len(medians), len(positions))), positions, medians)
        actual = model[COUNTS].actual
        return Ratings._make(np.einsum("guk,gk->gu", actual, field) for field in of_one_row)


RATINGS = RatingSums()


def median_ratings(summaries: Summaries) -> Array:
    """The code of each group's median true rating."""
    so_far = class_weights(summaries).cumsum(1)
    return np.asarray((2 * so_far >= so_far[:, -1:]).argmax(1))


def answers_on_scale(rows: Rows) -> Array:
    """The predicted codes. One that is no rating counts as the farthest from the truth."""
    assert rows.pred is not None
    if rows.task.strays is None:
        return rows.pred
    positions = positions_of(rows.task)
    farthest = np.where(2 * positions > positions[-1], 0, len(positions) - 1)
    stray = rows.pred == len(positions)
    return np.where(stray, farthest.astype(rows.pred.dtype)[rows.truth], rows.pred)
