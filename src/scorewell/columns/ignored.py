"""The rows that the caller's `ignore` leaves out."""

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.classes import class_places, label_named, number_value
from scorewell.columns.column import Column
from scorewell.columns.labels import MISSING, Labels
from scorewell.errors import InputError, option

PADDING = -100
"""The label that PyTorch's losses skip."""


def ignored_rows(truth: Column, label: Label | None) -> Array | None:
    """Which rows of a settled column have the label, or None if none does."""
    if label is None:
        return None
    if truth.wide:
        raise InputError(
            f"{option('ignore')} needs one true value in each row, but {truth.name} has shape "
            f"{truth.shape}; leave it out, or pass {option('task', 'multiclass')} if these are "
            "sequences of classes"
        )
    values = truth.values
    if isinstance(values, Labels):
        (place,) = class_places([label_named(label, values.classes)], values.classes)
        marked = np.zeros(0, bool) if place == MISSING else values.codes == place
    else:
        number = number_value(label_named(label, [0]))
        marked = np.zeros(0, bool) if number is None else values == number
    return marked if marked.any() else None
