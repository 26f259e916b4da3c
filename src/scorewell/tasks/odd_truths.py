"""Refuse a few odd true values, which must not decide the task for all the other rows."""

from functools import partial

import numpy as np

from scorewell.aliases import Label
from scorewell.columns.classes import FEW_CLASSES, number_value, refuse_labels, truth_value
from scorewell.columns.column import Column
from scorewell.columns.facts import FEW_ODD_ROWS, ColumnFacts
from scorewell.columns.survey import Objection
from scorewell.errors import option

_ROWS_FOR_EACH_ODD_ONE = 10
"""In fewer rows, a value that is seen once is not yet odd."""


def refuse_odd_truths(
    truth: ColumnFacts, from_files: bool, pred: ColumnFacts | None = None
) -> None:
    """A fraction among 0 and 1. In a file, also a word among numbers or a number among truths."""
    if truth.fractional and are_nearly_marks(truth):
        message = f"{truth.name} has a few values besides 0 and 1"
        raise Objection(message, "y_true", _refuse_beyond_marks)
    if from_files and truth.text and (odd := _odd_labels(truth.counts or {})):
        if pred and _are_rare_classes(odd, truth.labels, pred.counts or {}):
            return
        cure = f"fix or remove such rows, or pass {option('task', 'multiclass')} if it is a class"
        refuse = partial(refuse_labels, unwanted=odd, what=f"stray value: {odd[0]!r}", cure=cure)
        raise Objection(f"{truth.name} has a few stray values; {cure}", "y_true", refuse)


def are_nearly_marks(truth: ColumnFacts) -> bool:
    """Whether all but a few rows are 0 or 1, and both of those are commoner than the rest."""
    zeros, ones, others = truth.marks or (0, 0, 0)
    return others <= min(zeros, ones) and _are_few(others, zeros + ones)


def _are_few(odd_rows: int, usual_rows: int) -> bool:
    return 0 < odd_rows <= min(FEW_ODD_ROWS, usual_rows / _ROWS_FOR_EACH_ODD_ONE)


def _odd_labels(counts: dict[Label, int]) -> list[Label]:
    words = [label for label in counts if number_value(label) is None]
    odd = words
    if words and all(truth_value(word) is not None for word in words):
        odd = [label for label in counts if number_value(label) not in (None, 0, 1)]
    odd_rows = sum(counts[label] for label in odd)
    return odd if _are_few(odd_rows, sum(counts.values()) - odd_rows) else []


def _are_rare_classes(odd: list[Label], labels: list[Label], predicted: dict[Label, int]) -> bool:
    """Whether the model predicts them too, beside some numbered classes: 1, 2, 3 and "4+"."""
    return 2 < len(labels) - len(odd) <= FEW_CLASSES and all(word in predicted for word in odd)


def _refuse_beyond_marks(column: Column) -> None:
    values = column.flat().numbers()
    if (odd := ~np.isin(values, (0, 1)) & ~np.isnan(values)).any():
        cure = f"fix or remove such rows, or pass {option('task', 'regression')} for amounts"
        column.refuse(odd, f"stray value: {values[odd.argmax()]:g} among 0 and 1", cure)
