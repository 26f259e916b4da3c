"""Deviances, and the share of a trivial model's loss that a regression removes."""

from functools import partial
from math import nan
from typing import Any

import numpy as np

from scorewell.aliases import Array, ArrayLike, Values
from scorewell.errors import InputError
from scorewell.metrics import formulas, losses
from scorewell.metrics.functions.arguments import warn
from scorewell.metrics.functions.outputs import Outputs, combine, read_outputs
from scorewell.metrics.functions.regression import check_above, check_alpha
from scorewell.summaries.errors import total_errors
from scorewell.summaries.losses import total_losses
from scorewell.summaries.selection import select_quantile


def _explained(loss: Values, trivial: Values, force_finite: bool = True) -> Values:
    """`1 - loss / trivial`, where `trivial` is the loss of the best constant prediction.

    For a constant target, that is zero. With `force_finite`, a perfect model then scores 1 and
    any other 0. Without it, they score NaN and minus infinity.
    """
    share = formulas.explained(loss, trivial)
    if type(share) is float and trivial:
        return share
    if force_finite:
        for_constant_target = np.where(loss == 0, 1.0, 0.0)
    else:
        for_constant_target = np.where(loss == 0, nan, -np.inf)
    return np.where(trivial == 0, for_constant_target, share)


def _warn_if_single_row(outputs: Outputs) -> bool:
    """Whether there is only one row, which leaves a score undefined."""
    single_row = len(outputs.truth) < 2
    if single_row:
        warn("the score is undefined for a single row")
    return single_row


def _deviance(outputs: Outputs, power: float) -> float:
    if not (-np.inf < power <= 0 or 1 <= power < np.inf):
        raise InputError(f"power must be 0 or less, or 1 or more, not {power!r}")
    outputs = outputs.single()
    if power == 0:
        return float(formulas.mse(outputs.errors()))
    check_above(outputs.pred, "y_pred", 0)
    if power >= 1:
        check_above(outputs.truth, "y_true", 0, inclusive=power < 2)
    else:
        outputs.check_finite()
    return _mean_deviance(outputs, power)


def _mean_deviance(outputs: Outputs, power: float) -> float:
    half_deviances = total_losses(partial(losses.tweedie, power=power), *outputs)
    return 2 * float(formulas.mean_loss(half_deviances))


def _trivial_pinball(truth: Array, pred: Array, weight: Array | None, alpha: float) -> float:
    """The pinball loss of always predicting the true values' own `alpha` quantile."""
    quantile = select_quantile(lambda rows: truth[rows].astype(float), len(truth), weight, alpha)
    errors = total_errors(truth, np.broadcast_to(quantile, truth.shape), weight)
    return float(formulas.pinball(errors, alpha))


def _as_residuals(truth: Array, pred: Array) -> tuple[Array, Array]:
    """Puts the residuals in the place of the true values, so that `scatter` is theirs."""
    residuals = np.subtract(truth, pred, dtype=np.float64)
    return residuals, residuals


def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """The share of the mean's squared error that the model removes. 1 is best; it can be negative.

    NaN for one row. A constant target scores 1 if it is hit and 0 if not, unless `force_finite`
    is off.

    >>> r2_score([1, 2, 6], [1, 4, 5])
    0.642...
    """
    outputs = read_outputs(y_true, y_pred, sample_weight)
    errors = outputs.errors()
    if _warn_if_single_row(outputs):
        return nan
    scatter = errors.scatter
    return combine(_explained(errors.squares, scatter, force_finite), multioutput, scatter)


def adjusted_r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    n_features: int,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """R², less what `n_features` features gain by luck on their training rows. 1 is best.

    NaN for a constant target, or unless the rows exceed the features by two.

    >>> adjusted_r2_score([1, 2, 6], [1, 4, 5], n_features=1)
    0.285...
    """
    if n_features < 0:
        raise InputError(f"n_features must be 0 or more, not {n_features!r}")
    errors = read_outputs(y_true, y_pred, sample_weight).errors()
    values = formulas.adjusted_r2(errors, n_features)
    if np.isnan(values).any():
        warn("adjusted R² is undefined for a constant target, or with too few rows")
    return combine(values, multioutput, errors.scatter)


def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """Like R², but blind to a constant offset in the predictions. 1 is best.

    >>> explained_variance_score([1, 2, 6], [2, 3, 7])
    1.0
    """
    outputs = read_outputs(y_true, y_pred, sample_weight)
    scatter = outputs.errors().scatter
    residual_scatter = outputs.errors(_as_residuals).scatter
    return combine(_explained(residual_scatter, scatter, force_finite), multioutput, scatter)


def d2_pinball_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    alpha: float = 0.5,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The share of the `alpha` quantile's pinball loss that the model removes. 1 is best.

    >>> d2_pinball_score([1, 2, 6], [1, 4, 5], alpha=0.5)
    0.4
    """
    check_alpha(alpha)
    outputs = read_outputs(y_true, y_pred, sample_weight)
    loss = formulas.pinball(outputs.errors(), alpha)
    if _warn_if_single_row(outputs):
        return nan
    trivial = outputs.each(partial(_trivial_pinball, alpha=alpha))
    return combine(_explained(loss, trivial), multioutput)


def d2_absolute_error_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The share of the median's absolute error that the model removes. 1 is best.

    >>> d2_absolute_error_score([1, 2, 6], [1, 4, 5])
    0.4
    """
    return d2_pinball_score(y_true, y_pred, sample_weight=sample_weight, multioutput=multioutput)


def mean_tweedie_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None, power: float = 0
) -> float:
    """The mean deviance when variance grows as the mean to the `power`. Lower is better.

    >>> mean_tweedie_deviance([1, 2, 6], [1, 4, 5], power=0)
    1.666...
    """
    return _deviance(read_outputs(y_true, y_pred, sample_weight), power)


def mean_poisson_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The mean deviance for counts, whose predictions must be positive. Lower is better.

    >>> mean_poisson_deviance([0], [1])
    2.0
    """
    return _deviance(read_outputs(y_true, y_pred, sample_weight), power=1)


def mean_gamma_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The mean deviance for positive amounts, which depends only on ratios. Lower is better.

    >>> mean_gamma_deviance([2], [1])
    0.613...
    """
    return _deviance(read_outputs(y_true, y_pred, sample_weight), power=2)


def d2_tweedie_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None, power: float = 0
) -> float:
    """The share of the mean's deviance that the model removes. 1 is best; NaN if nothing varies.

    >>> d2_tweedie_score([1, 2, 6], [1, 4, 5])
    0.642...
    """
    outputs = read_outputs(y_true, y_pred, sample_weight)
    loss = _deviance(outputs, power)
    errors = outputs.errors()
    if not errors.scatter:
        warn("D² is undefined when the true values are all the same")
        return nan
    if power == 0:
        return float(formulas.r2(errors))
    trivial = outputs._replace(pred=np.broadcast_to(errors.mean, outputs.truth.shape))
    return float(formulas.explained(loss, _mean_deviance(trivial, power)))
