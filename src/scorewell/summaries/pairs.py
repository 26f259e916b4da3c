"""The confusion matrix, as the cells that have rows. With many classes, most have none."""

from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.counts import count_pairs

CELLS_FOR_A_ROW = 8
"""Up to this many, filling the whole matrix is quicker than sorting the rows. A judgement."""


class Pairs(NamedTuple):
    """Each pair of a true and a predicted code that occurs, in order, with its rows' weight."""

    actual: Array
    predicted: Array
    weight: Array

    @staticmethod
    def of(truth: Array, pred: Array, weight: Array | None, codes: int) -> "Pairs":
        if codes**2 <= CELLS_FOR_A_ROW * len(truth):
            matrix = count_pairs(truth, pred, weight, codes).ravel()
            cells = np.flatnonzero(matrix != 0)
            totals = matrix[cells]
        elif weight is None:
            cells, totals = np.unique(truth.astype(np.int32) * codes + pred, return_counts=True)
        else:
            cells, places = np.unique(truth.astype(np.int32) * codes + pred, return_inverse=True)
            totals = np.bincount(places, weight).astype(weight.dtype)
        actual, predicted = np.divmod(cells.astype(np.int32), codes)
        return Pairs(actual, predicted, totals)

    def matrix(self, classes: int) -> Array:
        """With a row for each true class, and a column for each predicted one. Strays have none."""
        matrix = np.zeros((classes, classes + 1), self.weight.dtype)
        matrix[self.actual, self.predicted] = self.weight
        return matrix[:, :classes]

    def merge(self, other: "Pairs") -> "Pairs":
        actual, predicted, weight = map(np.concatenate, zip(self, other, strict=True))
        codes = 1 + int(max(actual.max(initial=0), predicted.max(initial=0)))
        return Pairs.of(actual, predicted, weight, codes)
