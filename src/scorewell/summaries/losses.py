"""Weighted sums of any loss that is computed row by row."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.errors import InputError
from scorewell.kernels.sums import weighted_sums
from scorewell.kernels.threads import SMALL_CHUNK
from scorewell.summaries.segments import BLOCK, blocks, reduce_segments

Loss = Callable[[Array, Array], Array]
"""Takes some rows' true values and predictions, and gives each row's loss."""


class Losses(NamedTuple):
    """The weight of the rows, and the weighted sum of their losses."""

    weight: Values
    total: Values

    def pooled(self, axis: int = 0) -> "Losses":
        return Losses(self.weight.sum(axis), self.total.sum(axis))

    def with_row_of(self, values: Sequence[float], rows: Array) -> "Losses":
        """Each group's sums with one row more than its `rows`, which has each value in turn."""
        added = (self.weight / rows)[:, None]
        weight, total = (np.expand_dims(field, 1) for field in self)
        return Losses(weight + added, total + added * np.array(values))

    def with_row_of_mean_times(self, multiples: Sequence[float], rows: Array) -> "Losses":
        """The same, where the row's value is each multiple of the group's mean in turn."""
        weight, total, rows = (np.expand_dims(each, 1) for each in (*self, rows))
        return Losses(weight + weight / rows, total + total / rows * np.array(multiples))


def row_losses(loss: Loss, truth: Array, pred: Array) -> Array:
    """Each row's loss. Where it is undefined the result is NaN or infinite, with no warning."""
    with np.errstate(all="ignore"):
        values = np.asarray(loss(truth, pred), np.float64)
    if values.shape != truth.shape[:1]:
        raise InputError(
            f"a loss must give one number for each row, but gave shape {values.shape} for "
            f"{len(truth)} rows; leave the averaging to scorewell"
        )
    return values


def sum_losses(
    loss: Loss, truth: Array, pred: Array, weight: Array | None, edges: Array | None = None
) -> Losses:
    """Losses by segment, computed a chunk at a time so that memory stays constant."""

    def reduce(edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
        weighted_sums(edges, row_losses(loss, truth, pred), weight, out)

    chunk = SMALL_CHUNK if pred.ndim == 1 else max(1, 8 * SMALL_CHUNK // max(8, pred.shape[1]))
    if edges is None:
        edges = blocks(len(truth), min(BLOCK, chunk))
    return Losses(*reduce_segments(reduce, (2,), edges, (truth, pred, weight), chunk).T)


def total_losses(loss: Loss, truth: Array, pred: Array, weight: Array | None) -> Losses:
    """One summary of all the rows."""
    parts = sum_losses(loss, truth, pred, weight)
    if len(parts.total) == 1:
        return Losses(parts.weight.item(), parts.total.item())
    with np.errstate(invalid="ignore"):
        return parts.pooled()


def base_rate_losses(loss: Loss, class_weights: Array, positive_only: bool) -> Array:
    """By group and class: a row's loss if each class is scored by its share of the group.

    With `positive_only` the loss is given the score of class 1 alone.
    """
    groups, classes = class_weights.shape
    shares = np.repeat(class_weights / class_weights.sum(1, keepdims=True), classes, axis=0)
    codes = np.tile(np.arange(classes), groups)
    losses = row_losses(loss, codes, shares[:, 1] if positive_only else shares)
    return np.where(class_weights > 0, losses.reshape(groups, classes), 0)
