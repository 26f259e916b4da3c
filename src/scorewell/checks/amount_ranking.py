"""How well the predictions rank amounts, which takes far fewer rows to show than smaller errors."""

from dataclasses import replace

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Observations
from scorewell.metrics.definition import Metric
from scorewell.summaries.batch import Batch

GINI_INDEX = Metric.from_loss(
    "gini_index",
    lambda _, part: part,
    per=lambda truth, _: truth,
    better="higher",
    range=(-1, 1),
    baseline=0,
    heading="Gini index",
)
"""Twice the area between the diagonal and the Lorenz curve of the true amounts, in order of
prediction. It is a formula over the rows of `ranked` alone."""


def ranked(observations: Observations, seed: int) -> Batch:
    """The rows, each with its part of the Gini index in place of its prediction."""
    rows = observations.rows
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    # Centring leaves the total as it is, and gives the parts the variance of the index.
    excess = rows.truth - np.average(rows.truth, weights=weight)
    parts = excess * (2 * _share_below(rows.task.loss_input(rows), weight) - 1)
    return Batch.of(replace(observations, rows=replace(rows, pred=parts)), seed)


def _share_below(values: Array, weight: Array) -> Array:
    """Of the weight, for each row. A tie counts half."""
    codes = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(codes, weight)
    return np.asarray(((tied.cumsum() - tied / 2) / tied.sum())[codes])
