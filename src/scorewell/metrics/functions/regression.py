"""The size of a regression's errors."""

from functools import partial
from typing import Any

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.column import LARGEST, Column, within
from scorewell.errors import InputError
from scorewell.metrics import formulas, losses
from scorewell.metrics.functions.outputs import Outputs, combine, read_outputs
from scorewell.summaries.errors import Errors
from scorewell.summaries.losses import total_losses
from scorewell.summaries.selection import select_quantile

_MAPE_FLOOR = float(np.finfo(np.float64).eps)
"""What scikit-learn divides by in place of a true value of zero."""


def check_above(values: Array, name: str, low: float, inclusive: bool = False) -> None:
    """Refuse values that a metric's logarithms or powers cannot take."""
    least = low if inclusive else float(np.nextafter(low, np.inf))
    if not within(values, least, LARGEST):
        bound = f"{low:g} or more" if inclusive else f"above {low:g}"
        in_range = values >= low if inclusive else values > low
        bad = ~(in_range & np.isfinite(values))
        Column(name, values).refuse(
            bad, "unusable value", f"this metric needs finite ones, {bound}"
        )


def check_alpha(alpha: float) -> None:
    if not 0 <= alpha <= 1:
        raise InputError(f"alpha is a quantile from 0 to 1, not {alpha!r}")


def _log_errors(outputs: Outputs) -> Errors:
    errors = outputs.errors(losses.logs)
    if not np.isfinite(errors.squares).all():
        check_above(outputs.truth, "y_true", -1)
        check_above(outputs.pred, "y_pred", -1)
    return errors


def _mape(truth: Array, pred: Array, weight: Array | None) -> float:
    loss = partial(losses.relative_error, floor=_MAPE_FLOOR)
    return float(formulas.mean_loss(total_losses(loss, truth, pred, weight)))


def _median_error(truth: Array, pred: Array, weight: Array | None) -> float:
    def sizes(rows: slice | Array) -> Array:
        with np.errstate(invalid="ignore"):
            errors: Array = np.subtract(truth[rows], pred[rows], dtype=np.float64)
        return np.abs(errors, out=errors)

    return select_quantile(sizes, len(truth), weight, 0.5)


def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The mean of the squared errors. Lower is better.

    >>> mean_squared_error([1, 2, 6], [1, 4, 5])
    1.666...
    """
    return combine(formulas.mse(read_outputs(y_true, y_pred, sample_weight).errors()), multioutput)


def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The root of the mean squared error, in the target's units. Lower is better.

    >>> root_mean_squared_error([1, 2, 6], [1, 4, 5])
    1.290...
    """
    return combine(formulas.rmse(read_outputs(y_true, y_pred, sample_weight).errors()), multioutput)


def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The mean size of the errors. Lower is better.

    >>> mean_absolute_error([1, 2, 6], [1, 4, 5])
    1.0
    """
    return combine(formulas.mae(read_outputs(y_true, y_pred, sample_weight).errors()), multioutput)


def mean_pinball_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    alpha: float = 0.5,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The loss that the `alpha` quantile minimises. Lower is better.

    >>> mean_pinball_loss([1, 2, 6], [1, 4, 5], alpha=0.25)
    0.583...
    """
    check_alpha(alpha)
    errors = read_outputs(y_true, y_pred, sample_weight).errors()
    return combine(formulas.pinball(errors, alpha), multioutput)


def mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The mean squared error of log(1 + value), for values above -1. Lower is better.

    >>> mean_squared_log_error([0], [1])
    0.480...
    """
    return combine(
        formulas.mse(_log_errors(read_outputs(y_true, y_pred, sample_weight))), multioutput
    )


def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The root mean squared error of log(1 + value), for values above -1. Lower is better.

    >>> root_mean_squared_log_error([0], [1])
    0.693...
    """
    return combine(
        formulas.rmse(_log_errors(read_outputs(y_true, y_pred, sample_weight))), multioutput
    )


def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    multioutput: ArrayLike = "uniform_average",
) -> Any:
    """The mean error as a fraction of the true value. Lower is better.

    As scikit-learn documents, a true value of zero makes it huge. `evaluate` calls it undefined.

    >>> mean_absolute_percentage_error([2, 4], [1, 4])
    0.25
    """
    return combine(read_outputs(y_true, y_pred, sample_weight).each(_mape), multioutput)


def median_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    multioutput: ArrayLike = "uniform_average",
    sample_weight: ArrayLike = None,
) -> Any:
    """The size that half of the errors stay below. Lower is better.

    >>> median_absolute_error([1, 2, 6], [1, 4, 5])
    1.0
    """
    return combine(read_outputs(y_true, y_pred, sample_weight).each(_median_error), multioutput)


def max_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The size of the largest error. Lower is better.

    >>> max_error([1, 2, 6], [1, 4, 5])
    2.0
    """
    return float(formulas.max_error(read_outputs(y_true, y_pred).single().errors()))


def residuals(y_true: ArrayLike, y_pred: ArrayLike) -> Array:
    """Actual minus predicted, row by row: positive where the model predicts too little.

    >>> residuals([5], [8])
    array([-3.])
    """
    outputs = read_outputs(y_true, y_pred)
    outputs.check_finite()
    return np.asarray(np.subtract(outputs.truth, outputs.pred, dtype=np.float64))
