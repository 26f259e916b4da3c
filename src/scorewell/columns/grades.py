"""Grades as numbers: a right-or-wrong mark is 1 or 0, and a judge's score stays as it is."""

from itertools import chain
from math import nan

import numpy as np

from scorewell.aliases import Label
from scorewell.columns.arrays import unmixed
from scorewell.columns.classes import loose_spelling, number_value
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels, encode_objects
from scorewell.errors import InputError, option

_LIST = (list, tuple, np.ndarray)
_RIGHT = ("correct", "c", "right", "pass", "passed", "success", "true", "t", "yes", "y")
_WRONG = ("incorrect", "i", "wrong", "fail", "failed", "failure", "false", "f", "no", "n")
_GAPS = ("", "na", "n/a", "nan", "null", "none")
_WORDS = dict.fromkeys(_RIGHT, 1.0) | dict.fromkeys(_WRONG, 0.0) | dict.fromkeys(_GAPS, nan)
"""Inspect's `P`, for partly right, is not among them, as others write it for a pass."""

_SCHOOL_GRADES = frozenset("abcdf")
_ONLY_MARKS = frozenset("it")
"""Incorrect and true. Beside either, C and F are marks too."""


def grade_of(label: Label) -> float | None:
    """NaN for a word that stands for a gap, and None for one that is no grade."""
    if isinstance(label, str):
        label = loose_spelling(label)
        return _WORDS.get(label, number_value(label))
    return label if isinstance(label, int | float) else None


def holds_grades(column: Column) -> bool:
    """Whether most of its values are grades. A stray word must not make it go unnoticed."""
    if _holds_numbers(column) or _as_lists(column):
        return True
    labels = _as_labels(column)
    known = np.array([grade_of(label) is not None for label in labels.classes], bool)
    return bool(2 * labels.sizes()[known].sum() >= labels.sizes().sum())


def as_grades(column: Column, lenient: bool = False) -> Column:
    """With NaN for a gap. A word that is no grade is refused; or if `lenient`, is a gap too."""
    if _holds_numbers(column):
        return column.with_values(column.numbers())
    if lists := _as_lists(column):
        return _of_lists(column, lists, lenient)
    values = _as_labels(column)
    _refuse_school_grades(column, values)
    grades = [grade_of(label) for label in values.classes]
    codes = values.codes.reshape(column.shape)
    if None in grades and not lenient:
        unknown = np.array([grade is None for grade in grades] + [False])[codes]
        column.refuse(
            unknown,
            f"unreadable grade: {values.classes[codes[unknown][0]]!r}",
            "write each as a number or as a word such as 'correct' or 'fail', or count the others "
            f"as wrong with {option('missing', 'wrong')}",
        )
    return column.with_values(np.array([*grades, nan], np.float64)[codes])


def _refuse_school_grades(column: Column, values: Labels) -> None:
    """Else a C would be read as correct and an F as false."""
    words = {loose_spelling(label) for label in values.classes if isinstance(label, str)}
    if len(words & _SCHOOL_GRADES) > 1 and not words & _ONLY_MARKS:
        raise InputError(
            f"{column.name} seems to hold letter grades, from A to F; give each a number, with the "
            "best the highest"
        )


def _as_lists(column: Column) -> list[list[object]]:
    """Each row's samples, if it is a column of lists. An empty list is a gap."""
    values = column.values
    if isinstance(values, Labels) or values.dtype != object or values.ndim > 1:
        return []
    if not any(isinstance(row, _LIST) for row in values):
        return []
    return [(list(row) or [None]) if isinstance(row, _LIST) else [row] for row in values]


def _of_lists(column: Column, lists: list[list[object]], lenient: bool) -> Column:
    """A matrix; or if the lists differ in length, the mean of each."""
    sizes = np.array([len(each) for each in lists])
    ends, samples = sizes.cumsum(), np.fromiter(chain.from_iterable(lists), object)

    def place(sample: int) -> str:
        return column.place(int(ends.searchsorted(sample, "right")))

    grades = as_grades(Column(column.name, samples, place=place), lenient).numbers()
    if np.ptp(sizes):
        return column.with_values(np.add.reduceat(grades, ends - sizes) / sizes)
    return column.with_values(grades.reshape(len(sizes), -1))


def _holds_numbers(column: Column) -> bool:
    return not isinstance(column.values, Labels) and column.values.dtype.kind in "biuf"


def _as_labels(column: Column) -> Labels:
    """Of every value, however many there are in a row."""
    values = column.values
    if isinstance(values, Labels):
        return values
    return encode_objects(unmixed(values.ravel().tolist()), column.name)
