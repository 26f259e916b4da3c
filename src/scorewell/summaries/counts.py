"""Confusion counts."""

from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.counts import (
    add_pairs,
    binary_cells,
    class_cells,
    dense_indicator_cells,
    label_cells,
    sparse_indicator_cells,
)
from scorewell.kernels.threads import CHUNK, chunks, parallel_map
from scorewell.summaries.segments import BLOCK, blocks, reduce_segments, segments_adjacent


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
        cells = np.array([self[::-1], self])
        return Counts(*cells.transpose(*range(1, cells.ndim), 0))

    @staticmethod
    def from_matrix(matrix: Array) -> "Counts":
        mistakes = matrix * (1 - np.eye(len(matrix)))
        return Counts.from_cells(matrix.diagonal() * 1.0, mistakes.sum(0), mistakes.sum(1))

    @staticmethod
    def from_cells(tp: Array, fp: Array, fn: Array, total: Values = None) -> "Counts":
        """Add the true negatives. If each row has one true class, `total` follows from the rest."""
        total = (tp + fn).sum(-1, keepdims=True) if total is None else total
        tn = total - (tp + fn) - fp
        # With fractional weights, an empty cell would be left with rounding error.
        return Counts(tp, fp, fn, np.where(tn > 1e-14 * total, tn, 0.0))


def count_binary(truth: Array, pred: Array, weight: Array | None, edges: Array) -> Array:
    """For each segment: tp, fp, fn, tn, and the number of rows that are not all 0 or 1."""
    return reduce_segments(binary_cells, (5,), edges, (truth, pred, weight))


def binary_total(truth: Array, pred: Array, weight: Array | None) -> Counts | None:
    """The counts of labels that are all 0 or 1, or None if they are not."""
    parts = count_binary(truth, pred, weight, blocks(len(truth)))
    *cells, strays = parts.tolist()[0] if len(parts) == 1 else parts.sum(0).tolist()
    return None if strays else Counts._make(cells)


def count_classes(
    truth: Array, pred: Array, weight: Array | None, classes: int, edges: Array | None = None
) -> Counts:
    """Counts by segment and class, from class codes or from a 0/1 column for each class."""
    if edges is None:
        edges = blocks(len(truth), max(BLOCK, 256 * classes))
    if truth.ndim > 1:
        cells = reduce_segments(label_cells, (4, classes), edges, (truth, pred, weight))
        return Counts(*segments_adjacent(cells).swapaxes(0, 1))
    if classes == 2:
        return Counts(*count_binary(truth, pred, weight, edges).T[:4]).both_classes()
    cells = reduce_segments(class_cells, (3, classes), edges, (truth, pred, weight))
    return Counts.from_cells(*segments_adjacent(cells).swapaxes(0, 1))


def count_pairs(truth: Array, pred: Array, weight: Array | None, classes: int) -> Values:
    """The confusion matrix, with a row for each true class. Whole weights give exact integers."""
    kind = np.float64 if weight is not None and weight.dtype.kind == "f" else np.int64
    if classes == 2 and (weight is None or kind is np.float64):
        cells = count_binary(truth, pred, weight, blocks(len(truth))).sum(0)
        return cells[[[3, 1], [2, 0]]].astype(kind)

    def count(rows: slice) -> Array:
        out = np.zeros((classes, classes), kind)
        add_pairs(
            truth[rows], pred[rows], None if weight is None else np.asarray(weight[rows], kind), out
        )
        return out

    first, *others = parallel_map(count, chunks(len(truth), max(CHUNK, 8 * classes**2)))
    return sum(others, first)


def count_indicators(truth: Any, pred: Any, weight: Array | None, by_row: bool) -> Counts:
    """Counts of 0/1 matrices, dense or sparse: weighted by column, or unweighted by row."""
    rows, width = truth.shape
    dense = isinstance(truth, np.ndarray)
    weight = None if by_row else weight
    by_rows = np.zeros((3, rows if by_row else 0))

    def count(part: slice) -> Array:
        out = by_rows[:, part] if by_row else np.zeros((3, width))
        weights = None if weight is None else weight[part]
        if dense:
            dense_indicator_cells(truth[part], pred[part], weights, by_row, out)
        else:
            stored = [
                (m.indptr[part.start : part.stop + 1], m.indices, m.data) for m in (truth, pred)
            ]
            sparse_indicator_cells(
                *stored[0], *stored[1], weights, by_row, np.zeros(width, bool), out
            )
        return out

    values = truth.size + pred.size + 1  # Of a sparse matrix, those that are stored.
    parts = parallel_map(count, chunks(rows, max(1, max(CHUNK, 32 * width) * rows // values)))
    tp, fp, fn = by_rows if by_row else np.sum(parts, 0)
    total = width if by_row else rows if weight is None else weight.sum(dtype=np.float64)
    return Counts.from_cells(tp, fp, fn, total)
