"""Regression targets with one output or several."""

from collections.abc import Callable
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, ArrayLike, Values
from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.metrics.functions import arguments
from scorewell.summaries.errors import Errors, Transform, total_errors


class Outputs(NamedTuple):
    """True and predicted amounts: both flat, or both with the same several columns."""

    truth: Array
    pred: Array
    weight: Array | None

    def check_finite(self) -> None:
        arguments.check_finite(Column("y_true", self.truth), Column("y_pred", self.pred))

    def errors(self, transform: Transform | None = None) -> Errors:
        """The sums of the errors: numbers for one output, or arrays for several."""
        errors = total_errors(*self, transform)
        # A bad value spoils the sum, so the rows need searching only then.
        if not isfinite(errors.squares if self.truth.ndim == 1 else errors.squares.sum()):
            self.check_finite()
        return errors

    def each(self, reduce: Callable[[Array, Array, Array | None], float]) -> Values:
        """`reduce(truth, pred, weight)` for each output."""
        if self.truth.ndim == 1:
            values: Values = reduce(*self)
        else:
            pairs = zip(self.truth.T, self.pred.T, strict=True)
            values = np.array([reduce(truth, pred, self.weight) for truth, pred in pairs])
        if not np.isfinite(values).all():
            self.check_finite()
        return values

    def single(self) -> "Outputs":
        if self.truth.ndim > 1:
            raise InputError("this metric takes a single output; pass one column at a time")
        return self


def read_outputs(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None) -> Outputs:
    if sample_weight is None and arguments.kernel_ready(y_true, y_pred):
        return Outputs(y_true, y_pred, None)
    true_column, pred_column, weight = arguments.read(y_true, y_pred, "y_pred", sample_weight)
    truth, pred = true_column.numbers(), pred_column.numbers()
    if truth.shape[1:] == (1,):
        truth = truth[:, 0]
    if pred.shape[1:] == (1,):
        pred = pred[:, 0]
    if truth.shape != pred.shape or truth.ndim > 2 or not truth.size:
        raise InputError(
            f"y_true has shape {true_column.shape} and y_pred {pred_column.shape}; pass a row "
            "for each case and the same number of outputs in both"
        )
    return Outputs(truth, pred, weight)


def combine(values: Values, multioutput: ArrayLike, variances: Values = None) -> Any:
    """Average the outputs' scores, or keep them apart, as `multioutput` asks."""
    if isinstance(multioutput, str):
        if multioutput == "uniform_average":
            return values if type(values) is float else float(np.mean(values))
        choices = ["uniform_average", "raw_values"]
        if variances is not None:
            choices.append("variance_weighted")
        arguments.check_choice("multioutput", multioutput, choices)
        if multioutput == "raw_values":
            return np.atleast_1d(values)
        weights = variances if np.any(variances) else None
    else:
        weights = Column.of(multioutput, "multioutput").numbers()
        if np.size(values) == 1 or weights.shape != np.shape(values) or not weights.sum():
            raise InputError(
                f"multioutput has {weights.size} weights for {np.size(values)} outputs; it needs "
                "several outputs, a weight for each, and a total that is not zero"
            )
    with np.errstate(invalid="ignore"):
        return float(np.average(values, weights=weights))
