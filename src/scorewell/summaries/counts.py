"""Confusion counts."""

from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.counts import add_pairs, binary_cells, class_cells
from scorewell.kernels.threads import CHUNK, chunks, parallel_map
from scorewell.summaries.segments import BLOCK, blocks, reduce_segments


class Counts(NamedTuple):
    """The weight of true and false positives and negatives.

    With a class axis, which comes last, each class in turn is the positive one.
    """

    tp: Values
    fp: Values
    fn: Values
    tn: Values

    @property
    def actual(self) -> Values:
        return self.tp + self.fn

    @property
    def predicted(self) -> Values:
        return self.tp + self.fp

    def pooled(self, axis: int = 0) -> "Counts":
        return Counts(*(cell.sum(axis) for cell in self))

    def of_class(self, index: Values) -> "Counts":
        return Counts(*(cell[..., index] for cell in self))

    def both_classes(self) -> "Counts":
        """Give the counts of a binary problem a class axis: negative, then positive."""
        return Counts(*(np.stack(pair, -1) for pair in zip(reversed(self), self, strict=True)))

    @staticmethod
    def from_cells(tp: Array, fp: Array, fn: Array) -> "Counts":
        """Complete the counts of rows that each have one true and one predicted class."""
        total = (tp + fn).sum(-1, keepdims=True)
        tn = total - (tp + fn) - fp
        # With fractional weights, an empty cell would be left with rounding error.
        return Counts(tp, fp, fn, np.where(tn > 1e-14 * total, tn, 0.0))


def count_binary(truth: Array, pred: Array, weight: Array | None, edges: Array) -> Array:
    """For each segment: tp, fp, fn, tn, and the number of rows that are not all 0 or 1."""
    return reduce_segments(binary_cells, (5,), edges, (truth, pred, weight))


def count_classes(
    truth: Array, pred: Array, weight: Array | None, classes: int, edges: Array | None = None
) -> Counts:
    """Counts by segment and class, from class codes."""
    if edges is None:
        edges = blocks(len(truth), max(BLOCK, 256 * classes))
    if classes == 2:
        return Counts(*count_binary(truth, pred, weight, edges).T[:4]).both_classes()
    cells = reduce_segments(class_cells, (3, classes), edges, (truth, pred, weight))
    return Counts.from_cells(cells[:, 0], cells[:, 1], cells[:, 2])


def count_pairs(truth: Array, pred: Array, weight: Array | None, classes: int) -> Values:
    """The confusion matrix: a row for each true class, a column for each predicted one."""
    if classes == 2:
        return count_binary(truth, pred, weight, blocks(len(truth))).sum(0)[[[3, 1], [2, 0]]]

    def count(rows: slice) -> Array:
        out = np.zeros((classes, classes))
        add_pairs(truth[rows], pred[rows], None if weight is None else weight[rows], out)
        return out

    first, *others = parallel_map(count, chunks(len(truth), max(CHUNK, 8 * classes**2)))
    return sum(others, first)
