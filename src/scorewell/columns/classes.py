"""Settle the task, the classes and the positive class, or ask."""

import re
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np

from scorewell.aliases import Label, Task
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.errors import InputError, listing, option

MOST_CLASSES = 5_000
FEW_CLASSES = 20
"""Whole numbers with more distinct values than this are not taken for classes unasked."""

_PAIRS: list[tuple[Any, Any]] = [(0, 1), (-1, 1), ("false", "true"), ("no", "yes")]
_WORDS = "probabilities|probability|probs|proba|prob|pr|p|class"
_VAGUE_WORDS = "prediction|predicted|pred|score|confidence"
_GAP = r"[_.: (\[]*"


def infer_task(truth: Column, pred: Column | None, scores: Sequence[Column], named: bool) -> Task:
    """The task, where the values leave no doubt. `named` says that the caller named a class."""
    if scores or named or not (pred and _numeric(truth) and _numeric(pred)):
        if not scores or not _fractional(truth):
            width = sum(int(np.prod(column.shape[1:])) for column in scores)
            return "binary" if max(width, len(truth.labels().classes)) <= 2 else "multiclass"
        raise InputError(
            f"{truth.name} holds fractions, so this is regression, but scores are for classes; "
            f"pass the predicted values as {option('y_pred')}"
        )
    if _fractional(truth):
        return "regression"
    actual = set(truth.labels().classes)
    if usual_pair(sorted(actual)):
        return "binary"
    if _fractional(pred):
        return "regression"
    predicted = pred.labels()
    classes = actual | set(predicted.classes)
    known = np.isin(predicted.classes, list(actual))[predicted.codes].mean()
    if known <= 0.5 and not classes <= set(range(len(classes) + 1)):
        return "regression"
    if len(classes) <= FEW_CLASSES:
        return "binary" if len(actual) <= 2 else "multiclass"
    raise InputError(
        f"{truth.name} and {pred.name} hold {len(classes):,} different whole numbers, which could "
        f"be amounts or classes; pass {option('task', 'regression')} or "
        f"{option('task', 'multiclass')}"
    )


def _numeric(column: Column) -> bool:
    values = column.values
    return not values.text if isinstance(values, Labels) else values.dtype.kind in "iuf"


def _fractional(column: Column) -> bool:
    values = column.values
    if isinstance(values, Labels):
        return any(isinstance(label, float) for label in values.classes)
    parts = (values[:100], values)
    return values.dtype.kind == "f" and any((part != np.rint(part)).any() for part in parts)


def usual_pair(classes: Sequence[Label]) -> tuple[Label, Label] | None:
    """(negative, positive), if the classes are of 0/1, -1/1, false/true or no/yes."""
    if not 0 < len(classes) <= 2:
        return None
    if isinstance(classes[0], bool):
        return (False, True) if set(classes) <= {0, 1} else None
    spelt = {label.casefold() if isinstance(label, str) else label: label for label in classes}
    for negative, positive in _PAIRS:
        if spelt.keys() <= {negative, positive} and len(spelt) == len(classes):
            return spelt.get(negative, negative), spelt.get(positive, positive)
    return None


def stem_of(title: str, vague: bool = True) -> str:
    """What is left of a heading such as `prob_cat` or `P(cat)` without the word for a score."""
    words = f"(?:{_WORDS}|{_VAGUE_WORDS})" if vague else f"(?:{_WORDS})"
    pattern = (
        rf"\.?(?:y_)?(?:{words}{_GAP})*?{words}(?:(?=-?\d)|[_.: (\[]+)(?!{words}[_. ])(.+?)[)\]]?"
    )
    found = re.fullmatch(pattern, title, re.I) or re.fullmatch(rf"(.+?)[_. ]{words}", title, re.I)
    return found[1] if found else title


def class_named(title: str, classes: Sequence[Label], alone: bool = False) -> Label | None:
    """The class that a score column is named after. `score_0` `alone` may be a model's number."""
    for label in classes:
        cautious = alone and not isinstance(label, str)
        stem = stem_of(title, vague=not cautious)
        names = {stem} - {title} if cautious else {stem, title}
        spellings = {str(label)} | ({f"{label}.0"} if type(label) is int else set())
        if {name.casefold() for name in names} & {name.casefold() for name in spellings}:
            return label
    return None


def classes_named(titles: Sequence[str], classes: Sequence[Label]) -> list[Label] | None:
    """The class of each score column, if every class has a column that is named after it."""
    named = [class_named(title, classes) for title in titles]
    if not set(classes) <= set(named):
        return None
    stems: list[Any] = [stem_of(title) for title in titles]
    if not isinstance(classes[0], str):
        stems = [int(stem) if re.fullmatch(r"-?\d+", stem) else None for stem in stems]
    found = [stem if label is None else label for stem, label in zip(stems, named, strict=True)]
    return found if None not in found and len(set(found)) == len(found) else None


def find_classes(
    columns: Sequence[tuple[Column, Labels]], declared: Sequence[Label] | None
) -> list[Label]:
    """The classes of the true and predicted labels, after checking that they belong together."""
    (truth, actual), *others = columns
    for column, labels in columns:
        if len(labels.classes) > MOST_CLASSES:
            raise InputError(
                f"{column.name} has {len(labels.classes):,} different values, and the limit is "
                f"{MOST_CLASSES:,} classes; check that it is not an id or a score, or pass "
                f"{option('task', 'regression')}"
            )
        if labels.text != actual.text:
            raise InputError(
                f"{truth.name} holds labels like {actual.classes[0]!r} but {column.name} holds "
                f"ones like {labels.classes[0]!r}; use text in both, or numbers in both"
            )
        if declared is not None:
            refuse_unknown(
                column, labels, declared, f"add it to {option('labels')} or fix the rows"
            )
    if declared is not None:
        return list(declared)
    classes = sorted({label for _, labels in columns for label in labels.classes})
    _refuse_near_twins(columns)
    for column, labels in others:
        apart = len(actual.classes) > 1 and set(actual.classes).isdisjoint(labels.classes)
        if apart and actual.text:
            refuse_unknown(column, labels, actual.classes, "spell the classes alike in both")
    return classes


def refuse_unknown(column: Column, labels: Labels, classes: Sequence[Label], cure: str) -> None:
    """Refuse any label that is not one of `classes`."""
    if not set(labels.classes) <= set(classes):
        bad = labels.recoded(classes) < 0
        first = labels.classes[labels.codes[bad.argmax()]]
        column.refuse(bad, f"unknown label: {first!r} is not one of {listing(classes)}", cure)


def _refuse_near_twins(columns: Sequence[tuple[Column, Labels]]) -> None:
    seen: dict[str, str] = {}
    for column, labels in columns:
        for code, label in enumerate(labels.classes if labels.text else ()):
            twin = seen.setdefault(" ".join(normalize("NFKC", label).casefold().split()), label)
            if twin != label:
                column.refuse(
                    labels.codes == code,
                    f"doubtful label: {label!r} differs from {twin!r} only by case or spaces",
                    f"spell them alike, or name every class in {option('labels')}",
                )


def binary_pair(classes: Sequence[Label], positive: Label | None) -> tuple[Label, Label] | None:
    """(negative, positive), or None if nothing says which class is positive."""
    usual = usual_pair(classes)
    if positive is None:
        return usual
    known = list(usual or classes)
    if positive not in known:
        if len(known) > 1 or isinstance(positive, str) != isinstance(known[0], str):
            raise InputError(
                f"{option('positive', positive)} is not one of the classes; "
                f"choose from {listing(known)}"
            )
        return known[0], positive
    positive = known.pop(known.index(positive))
    if not known:
        return f"not {positive}", positive
    return known[0], positive
