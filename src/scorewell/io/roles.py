"""Find the obvious columns: those whose names and values agree on their role."""

import re
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from scorewell.columns.classes import MOST_CLASSES, class_named, classes_named, stem_of
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.errors import InputError, listing, option
from scorewell.io.tables import Table

_THING = "(y|label|class|value|target|outcome|category)"
_TRUE = "(true|truth|groundtruth|gt|gold|actual|observed|obs|reference|test)"
_PREDICTED = "(pred|predict|prediction|predicted|hat|fitted|forecast|scored)"
_SCORE = "(score|probability|prob|proba|p|confidence|risk|logit)"
_NAMES = {
    "y_true": (
        rf"(?!test$){_THING}?{_TRUE}{_THING}?s?",
        rf"({_THING}(?<!value)(?<!category)|response)s?",
    ),
    "y_pred": (rf"{_THING}?{_PREDICTED}{_THING}?s?",),
    "y_score": (rf"(y|model|pos|positive)?{_PREDICTED}?{_SCORE}{{1,2}}(pos|positive)?s?",),
}
"""For each role, patterns of lower-case letters from the most telling to the least."""

_ASK = {"y_true": "the true values", "y_pred": "the predictions", "y_score": "the scores"}


def candidates(role: str, names: Sequence[str]) -> list[str]:
    """The columns whose names suggest the role."""
    for pattern in _NAMES[role]:
        if found := [n for n in names if re.fullmatch(pattern, re.sub(r"[\W_]", "", n).lower())]:
            return found
    return []


def ask(table: Table, role: str, found: Sequence[str] = ()) -> NoReturn:
    """Say which option would settle the matter."""
    doubt = f"{listing(found)} could each be" if found else "no column is clearly"
    also = f" or {option('y_score')}" if role == "y_pred" and not found else ""
    raise InputError(
        f"in {table.label}, {doubt} {_ASK[role]}; name the column with {option(role)}{also}. "
        f"The columns are {listing(table.names, 30)}"
    )


def find_truth(table: Table, free: Sequence[str]) -> str:
    found = candidates("y_true", free)
    return found[0] if len(found) == 1 else ask(table, "y_true", found)


def find_predictions(
    table: Table,
    free: Sequence[str],
    truth: Column,
    read: Callable[[Sequence[str]], list[Column]],
    regression: bool,
) -> tuple[Column | None, list[Column]]:
    """The predicted labels or values, and the scores."""
    preds = read(candidates("y_pred", free))
    classes = [] if regression or _fractions(truth) else truth.labels().classes
    scores: list[Column] = []
    if 0 < len(classes) <= MOST_CLASSES:
        if len(classes) <= 2 or isinstance(classes[0], str):
            # Whatever it is called, a column of probabilities or of lists holds no labels.
            scores = [column for column in preds if _is_score(column, probability=True)]
            preds = [column for column in preds if not _is_score(column, probability=True)]
        free = [name for name in free if name not in {column.title for column in preds}]
        named = [
            name for name in free if class_named(name, classes, alone=len(classes) <= 2) is not None
        ]
        family = [name for name in free if stem_of(name) != name and name not in named]
        per_class = next(
            (names for names in ([*named, *family], named) if classes_named(names, classes)), named
        )
        if per_class and all(_is_score(column) for column in read(per_class)):
            scores = read(per_class)
        else:
            scores += [c for c in read(candidates("y_score", free)) if _is_score(c)]
            # One score for many classes is of no use, but alone it is best refused for what it is.
            scores = [c for c in scores if len(classes) <= 2 or len(c.shape) > 1 or not preds]
            if len(scores) > 1:
                ask(table, "y_score", [column.title for column in scores])
        if not (preds or scores) and len(family) == len(classes):
            raise InputError(
                f"in {table.label}, {listing(family)} look like scores, but are not named after "
                f"the classes {listing(classes)}; give each with {option('y_score')}, in the "
                "order of the classes"
            )
    if len(preds) > 1 or not (preds or scores):
        ask(table, "y_pred", [column.title for column in preds])
    return preds[0] if preds else None, scores


def _fractions(column: Column) -> bool:
    values = column.values
    if isinstance(values, Labels) or values.dtype.kind != "f":
        return False
    return any((np.abs(part - np.rint(part)) > 0).any() for part in (values[:100], values))


def _is_score(column: Column, probability: bool = False) -> bool:
    values = column.values
    if isinstance(values, Labels):
        # A stray word should be reported as such, not make the column go unnoticed.
        return not probability and values.text and any(c[-1:].isdigit() for c in values.classes)
    if not probability or values.ndim > 1:
        return values.dtype.kind in "iuf"
    return _fractions(column) and bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)


def is_confidence(pred: Column, score: Column) -> bool:
    """Whether a score is the probability of whichever of two classes was predicted."""
    values = score.values
    if isinstance(values, Labels) or values.ndim > 1 or _fractions(pred):
        return False
    if not 0.5 <= np.nanmin(values, initial=1) <= np.nanmax(values, initial=0) <= 1:
        return False
    labels = pred.labels()
    if len(labels.classes) != 2:
        return False
    first, second = (values[labels.codes == code] for code in (0, 1))
    # A true score would have a threshold that tells the predicted classes apart.
    return bool(np.nanmax(first) > np.nanmin(second) and np.nanmax(second) > np.nanmin(first))
