"""The metrics that forecasts are reported with."""

from math import inf

import numpy as np

from scorewell.aliases import Array
from scorewell.metrics import formulas
from scorewell.metrics.definition import Metric


def _size_of_error(truth: Array, pred: Array) -> Array:
    errors: Array = truth - pred
    return np.abs(errors, out=errors)


def _size_of_truth(truth: Array, pred: Array) -> Array:
    return np.abs(truth)


def _symmetric_error(truth: Array, pred: Array) -> Array:
    """A zero that is predicted as zero has no error."""
    sizes = np.abs(truth) + np.abs(pred) + np.finfo(np.float64).tiny
    return np.asarray(2 * _size_of_error(truth, pred) / sizes)


RELATIVE_MAE = Metric(
    "relative_mae",
    lambda both: formulas.ratio(formulas.mae(both.model), formulas.mae(both.baseline)),
    "relative",
    better="lower",
    range=(0, inf),
    baseline=1,
    heading="relative MAE",
    meaning="MAE divided by the baseline's; below 1 is better than the baseline",
    undefined="the baseline makes no errors",
)
WAPE = Metric.from_loss(
    "wape",
    _size_of_error,
    per=_size_of_truth,
    range=(0, inf),
    baseline="median",
    heading="WAPE",
    meaning="the total size of the errors as a fraction of the total of the true values",
    undefined="the true values are all zero",
)
SMAPE = Metric.from_loss(
    "smape",
    _symmetric_error,
    range=(0, 2),
    baseline="median",
    heading="sMAPE",
    meaning="the mean error as a fraction of the average of the true and the predicted value",
)
OF_FORECASTS = (RELATIVE_MAE, WAPE, SMAPE)
