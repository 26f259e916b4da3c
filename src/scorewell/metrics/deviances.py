"""The metrics for amounts whose spread grows with their size: counts, claims and prices."""

from math import inf

import numpy as np

from scorewell.aliases import Array
from scorewell.metrics import formulas, losses
from scorewell.metrics.definition import Metric
from scorewell.summaries.base import BAD_ERROR
from scorewell.summaries.losses import Loss
from scorewell.summaries.of_losses import LossSums


def _deviance(truth: Array, pred: Array, power: float) -> Array:
    """NaN outside its domain. Rounding could take an exact row below zero, so that is clipped."""
    deviance = 2 * np.maximum(losses.tweedie(truth, pred, power), 0)
    return np.where((pred > 0) & (truth >= 0), deviance, np.nan)


# Unlike partials, these three are still themselves when a worker has unpickled them.
def _poisson(truth: Array, pred: Array) -> Array:
    return _deviance(truth, pred, power=1)


def _tweedie(truth: Array, pred: Array) -> Array:
    return _deviance(truth, pred, power=1.5)


def _gamma(truth: Array, pred: Array) -> Array:
    return _deviance(truth, pred, power=2)


def _squared_log_error(truth: Array, pred: Array) -> Array:
    return np.asarray(np.square(np.subtract(*losses.logs(truth, pred))))


def _sums(loss: Loss) -> LossSums:
    """Each of these losses grows like the square of the error."""
    return LossSums(loss, of_bad_error=BAD_ERROR**2)


def _mean_deviance(name: str, loss: Loss, **details: str) -> Metric:
    details.setdefault("undefined", "a true value is negative, or a prediction is zero or less")
    return Metric.from_loss(name, loss, range=(0, inf), own_summary=_sums(loss), **details)


POISSON_DEVIANCE = _mean_deviance(
    "poisson_deviance",
    _poisson,
    heading="Poisson deviance",
    meaning="the error for counts, whose variance grows in step with the mean",
)
TWEEDIE_DEVIANCE = _mean_deviance(
    "tweedie_deviance",
    _tweedie,
    heading="Tweedie deviance",
    meaning="the error for amounts that are often zero, such as claims; its power is 1.5",
)
GAMMA_DEVIANCE = _mean_deviance(
    "gamma_deviance",
    _gamma,
    meaning="the error for positive amounts, whose spread is a fixed share of the mean",
    undefined="a true value or a prediction is zero or less",
)
RMSLE = Metric(
    "rmsle",
    lambda sums: np.sqrt(formulas.mean_loss(sums)),
    "losses",
    loss=_squared_log_error,
    own_summary=_sums(_squared_log_error),
    better="lower",
    range=(0, inf),
    baseline="geometric mean",
    heading="RMSLE",
    meaning="the RMSE of log(1 + value); it favours predictions below the mean",
    undefined="a true value or a prediction is -1 or less",
)
OF_SKEWED_AMOUNTS = (RMSLE, POISSON_DEVIANCE, GAMMA_DEVIANCE, TWEEDIE_DEVIANCE)
