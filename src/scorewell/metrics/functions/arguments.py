"""Checks that the functions share."""

import sys
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.arrays import READABLE
from scorewell.columns.column import (
    LARGEST,
    Column,
    check_indexes,
    check_lengths,
    check_weights,
    within,
)
from scorewell.columns.labels import Labels
from scorewell.errors import InputError, listing

_FIRST_FEW = 8
"""How many labels are checked for fractions up front. Scores show them at once."""


class UndefinedMetricWarning(UserWarning):
    """A metric has no value for this input, and a stand-in was returned."""


def warn(message: str, kind: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn, pointing at the caller's line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals["__name__"].startswith("scorewell."):
        level += 1
        frame = frame.f_back
    warnings.warn(message, kind, stacklevel=level)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if isinstance(value, np.ndarray) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}, not {value!r}")


def kernel_ready(truth: ArrayLike, other: ArrayLike) -> bool:
    """Whether two arguments are flat arrays that the kernels can read as they are."""
    return (
        type(truth) is type(other) is np.ndarray
        and truth.ndim == other.ndim == 1
        and 0 < len(truth) == len(other)
        and truth.dtype in READABLE
        and other.dtype in READABLE
    )


def read(
    y_true: ArrayLike, other: ArrayLike, name: str, sample_weight: ArrayLike
) -> tuple[Column, Column, Array | None]:
    """The two main arguments as columns of one length, and the weights."""
    if kernel_ready(y_true, other):
        truth = Column("y_true", y_true)
        return truth, Column(name, other), read_weights(sample_weight, truth)
    check_indexes([("y_true", y_true), (name, other), ("sample_weight", sample_weight)])
    truth, column = Column.of(y_true, "y_true"), Column.of(other, name)
    check_lengths(truth, column)
    return truth, column, read_weights(sample_weight, truth)


def read_weights(sample_weight: ArrayLike, truth: Column) -> Array | None:
    if sample_weight is None:
        return None
    if kernel_ready(truth.values, sample_weight):
        return check_weights(Column("sample_weight", sample_weight))
    column = Column.of(sample_weight, "sample_weight")
    check_lengths(truth, column)
    return check_weights(column)


def check_finite(*columns: Column) -> None:
    for column in columns:
        values = column.numbers()
        if not within(values, -LARGEST, LARGEST):
            column.refuse(~np.isfinite(values), "missing or infinite value", "fix or drop the rows")


def class_labels(column: Column) -> Labels:
    """The column as classes: text or whole numbers, with none missing."""
    values = column.flat().values
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        # A glance saves sorting what may be millions of scores.
        for value in values[:_FIRST_FEW].tolist():
            if value % 1 > 0:
                _refuse_fractions(column)
    labels = column.labels()
    if not labels.complete:
        column.refuse(labels.codes < 0, "missing or infinite label", "fix or drop the rows")
    if float in map(type, labels.classes):
        _refuse_fractions(column)
    return labels


def _refuse_fractions(column: Column) -> None:
    values = column.numbers()
    cure = "labels are text or whole numbers, so apply a threshold to scores first"
    column.refuse(values != np.rint(values), "fractional value", cure)


def read_labels(labels: ArrayLike, text: bool) -> list[Any]:
    """The `labels` argument as a list. `text` says whether the true values are text."""
    classes: list[Any] = np.asarray(labels).ravel().tolist()
    if not classes:
        raise InputError("labels is empty; name at least one class, or leave it out")
    if isinstance(classes[0], str) != text:
        raise InputError(f"labels holds {listing(classes)}; use text or numbers as y_true does")
    return classes


def is_indicator(column: Column) -> bool:
    """Whether the labels come as a matrix with a column for each."""
    return len(column.shape) == 2 and column.shape[1] > 1
