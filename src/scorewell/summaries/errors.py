"""Sums of residuals, with the moments of the true values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.sums import error_sums, errors_without_each, pool_errors
from scorewell.kernels.threads import CHUNK, SMALL_CHUNK, chunks, parallel_map
from scorewell.summaries.segments import blocks, reduce_segments

Transform = Callable[[Array, Array], tuple[Array, Array]]


class Errors(NamedTuple):
    """Weighted sums over residuals (actual minus predicted)."""

    rows: Values
    weight: Values
    under: Values
    """The sum of the positive residuals, where the model predicts too little."""
    over: Values
    """The size of the sum of the negative residuals."""
    squares: Values
    offsets: Values
    """The sum of the true values' distances from `origin`."""
    offset_squares: Values
    """The sum of the squares of those distances."""
    origin: Values
    largest: Values

    @property
    def mean(self) -> Values:
        """The mean true value."""
        return self.origin + self.offsets / self.weight

    @property
    def scatter(self) -> Values:
        """The true values' sum of squares about their mean: exactly 0 when they are all equal."""
        scatter = self.offset_squares - self.offsets * self.offsets / self.weight
        return scatter * (scatter > 1e-14 * self.offset_squares)  # A mask, for numbers or arrays.

    def pooled(self, axis: int = 0) -> "Errors":
        """Over the first axis or the last, about the origin of the part nearest their mean."""
        parts = np.array(self)
        if axis == 0:
            parts = np.ascontiguousarray(np.moveaxis(parts, 1, -1))
        totals = np.empty(parts.shape[:-1])
        pool_errors(parts.reshape(FIELDS, -1, parts.shape[-1]), totals.reshape(FIELDS, -1))
        return Errors(*totals)

    def without_each(self, units: "Errors") -> "Errors":
        """Each group's sums less each of its units'."""
        rest = np.empty((FIELDS, *units.rows.shape))
        errors_without_each(np.array(self), np.array(units), rest)
        return Errors(*rest)


FIELDS = len(Errors._fields)


def sum_errors(
    truth: Array,
    pred: Array,
    weight: Array | None,
    edges: Array,
    transform: Transform | None = None,
) -> Array:
    """The fields of `Errors` for each segment. `transform` is applied a chunk at a time."""
    columns = (truth, pred, weight)
    if transform is None:
        return reduce_segments(error_sums, (FIELDS,), edges, columns, CHUNK)

    def reduce(edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
        with np.errstate(all="ignore"):
            error_sums(edges, *transform(truth, pred), weight, out)

    return reduce_segments(reduce, (FIELDS,), edges, columns, SMALL_CHUNK)


def total_errors(
    truth: Array, pred: Array, weight: Array | None, transform: Transform | None = None
) -> Errors:
    """One summary of all the rows; for matrices, one for each column."""
    if truth.ndim == 2:
        return _by_column(truth, pred, weight, transform)
    parts = sum_errors(truth, pred, weight, blocks(len(truth)), transform)
    if len(parts) == 1:
        return Errors._make(parts.tolist()[0])
    return Errors._make(map(float, Errors(*parts.T).pooled()))


def _by_column(
    truth: Array, pred: Array, weight: Array | None, transform: Transform | None
) -> Errors:
    width = truth.shape[1]

    def task(rows: slice) -> Array:
        # Laid end to end, the columns of a block of rows are segments.
        columns = truth[rows].ravel("F"), pred[rows].ravel("F")
        weights = None if weight is None else np.tile(weight[rows], width)
        edges = np.arange(width + 1) * (rows.stop - rows.start)
        return sum_errors(*columns, weights, edges, transform)

    parts = np.array(parallel_map(task, chunks(len(truth), max(128, 2 * SMALL_CHUNK // width))))
    if len(parts) == 1:
        return Errors(*parts[0].T)
    return Errors(*parts.transpose(2, 0, 1)).pooled()
