"""Settle the classes from the labels that a survey found."""

import re
from collections.abc import Hashable, Sequence
from functools import partial
from typing import NoReturn

import numpy as np

from scorewell.aliases import Label
from scorewell.columns.classes import (
    MOST_CLASSES,
    class_codes,
    class_places,
    distinct_labels,
    is_plain_truth,
    label_named,
    near_twins,
    number_value,
    refuse_labels,
    refuse_uncoded,
    truth_value,
)
from scorewell.columns.column import Column
from scorewell.columns.facts import ColumnFacts
from scorewell.columns.ignored import PADDING
from scorewell.columns.labels import MISSING, in_order
from scorewell.columns.survey import Objection, Survey
from scorewell.errors import InputError, listing, option
from scorewell.tasks.declared import Declared


def found_classes(survey: Survey) -> list[Label]:
    """The true and the predicted labels in order, with one spelling for each."""
    columns = list(survey.labelled.values())
    wordy = [facts for facts in _as_written(survey).values() if facts.text]
    labels = {label for facts in wordy or columns for label in facts.labels}
    classes = distinct_labels(in_order(labels, " with ".join(facts.name for facts in columns)))
    for facts in columns:
        if wordy and facts not in wordy:
            classes = distinct_labels([*classes, *_spelt_like(facts.labels, classes)])
    return classes


def _as_written(survey: Survey) -> dict[str, ColumnFacts]:
    """The labelled columns whose spelling counts.

    A file's column of `Yes` and `No` is read as `yes` and `no`, but one that also has `Maybe` is
    left as it is. The latter then spells the classes for both.
    """
    if not survey.from_files:
        return survey.labelled
    written = {
        role: facts
        for role, facts in survey.labelled.items()
        if not all(map(is_plain_truth, facts.labels))
    }
    return written if any(facts.text for facts in written.values()) else survey.labelled


def _spelt_like(numbers: Sequence[Label], words: Sequence[Label]) -> list[Label]:
    """Text for those of the numbers or truths that the words do not spell already."""
    places = class_places(numbers, words)
    lacking = [number for number, place in zip(numbers, places, strict=True) if place == MISSING]
    if None not in map(truth_value, [*numbers, *words]):
        return ["yes" if truth_value(number) else "no" for number in lacking]
    return [str(number) for number in lacking]


def declared_classes(survey: Survey, declared: Declared) -> list[Label] | None:
    if declared.labels is None:
        return None
    if set(map(type, declared.labels)) == {int} and len(set(declared.labels)) == len(
        declared.labels
    ):
        return list(declared.labels)  # Numbers have only one spelling.
    if not declared.labels or not all(isinstance(each, Hashable) for each in declared.labels):
        raise InputError(
            f"{option('labels')} is empty or nested; list each class once, or leave it out"
        )
    found = found_classes(survey)
    classes = [label_named(label, found) for label in declared.labels]
    if len(set(classes)) < len(classes):
        raise InputError(f"{option('labels')} repeats a class: {listing(classes)}; name each once")
    return classes


def check_labels(survey: Survey, declared: Declared) -> None:
    """Refuse labels that cannot be classes, or cannot be those of one task."""
    truth, pred = survey.truth, survey.pred
    if pred and pred.fractional and truth.counts is not None:
        fractions = {label for label in pred.labels if isinstance(label, float)}
        if pred.counts is None or not fractions <= set(truth.labels):
            message = f"{pred.name} holds fractions, which are not classes"
            raise Objection(message, "y_pred", partial(_refuse_fractions, truth.labels))
    most = max(MOST_CLASSES, survey.scores.width if survey.scores else 0)
    for facts in survey.labelled.values():
        if facts.counts is None or len(facts.counts) > most:
            count = "too many" if facts.counts is None else f"{len(facts.counts):,}"
            raise InputError(
                f"{facts.name} has {count} different values, and the limit is {MOST_CLASSES:,} "
                f"classes; check that it is not an id or a score, or pass "
                f"{option('task', 'regression')}"
            )
    if pred and pred.text != truth.text and not (survey.from_files and _reconcilable(truth, pred)):
        raise InputError(
            f"{truth.name} holds labels like {truth.labels[0]!r} but {pred.name} holds ones like "
            f"{pred.labels[0]!r}; use text in both, or numbers in both"
        )
    if classes := declared_classes(survey, declared):
        cure = f"add it to {option('labels')} or fix the rows"
        if survey.scores and survey.scores.width > 1:
            cure = f"fix the rows. {unscored_class(declared)}"
        refuse_others(survey, classes, cure)
    else:
        cure = f"spell them alike, or name every class in {option('labels')}"
        refuse_near_twins(_as_written(survey), cure)


def unscored_class(declared: Declared) -> str:
    """The cure for a true class that has no column of scores."""
    lowest = "-inf" if declared.logits else "zeros"
    return (
        f"If the model never saw a class, give it a column of {lowest} and a place in "
        f"{option('labels')}, or leave out its rows with {option('ignore')}"
    )


def refuse_padding(survey: Survey, declared: Declared) -> None:
    """Refuse PyTorch's label for padding among classes that count from 0, unless it is declared."""
    truth = survey.truth
    numbers = [number_value(label) or 0 for label in truth.labels]
    from_zero = 1 in numbers or -PADDING not in numbers  # Unlike a scale from -100 to 100.
    padded = from_zero and [number for number in numbers if number < 0] == [PADDING]
    if padded and PADDING not in map(number_value, declared.labels or ()):
        raise InputError(
            f"{truth.name} has the label {PADDING}, which usually marks padding; leave those rows "
            f"out with {option('ignore', PADDING)}, or list every class in {option('labels')}"
        )


def check_overlap(survey: Survey) -> None:
    """Refuse predicted words of which none is a true one, as they are spelt another way."""
    truth, pred = survey.truth, survey.pred
    if pred and truth.text and pred.text and len(truth.labels) > 1:
        apart = len(distinct_labels(truth.labels)) + len(distinct_labels(pred.labels))
        if len(found_classes(survey)) == apart:
            cure = "spell the classes alike in both"
            what = f"unknown label: {pred.labels[0]!r} is not one of {listing(truth.labels)}"
            refuse = partial(refuse_labels, unwanted=pred.labels, what=what, cure=cure)
            raise Objection(f"{pred.name} has an {what}; {cure}", "y_pred", refuse)


def _reconcilable(truth: ColumnFacts, pred: ColumnFacts) -> bool:
    """Whether a file's columns differ only in spelling: `1` and `yes`, or `3` beside `other`."""
    words, numbers = (truth, pred) if truth.text else (pred, truth)
    truths = None not in map(truth_value, [*words.labels, *numbers.labels])
    folded = {str(word).casefold() for word in words.labels}
    spelt_out = any(str(number).casefold() in folded for number in numbers.labels)
    return truths or spelt_out or any(number_value(word) is not None for word in words.labels)


def _refuse_fractions(classes: Sequence[Label], pred: Column) -> None:
    values = pred.numbers()
    numbers = [label for label in classes if not isinstance(label, str)]
    bad = (values != np.rint(values)) & ~np.isin(values, numbers)
    if bad.any():
        pred.refuse(
            bad,
            f"fractional value: {values[bad.argmax()]:g}",
            f"these look like scores, not labels: pass them as {option('y_score')} (with "
            f"{option('threshold')} if need be), or pass {option('task', 'regression')}",
        )


def refuse_others(survey: Survey, classes: Sequence[Label], cure: str) -> None:
    """Refuse any true or predicted label that is not one of `classes`."""
    for role, facts in survey.labelled.items():
        if MISSING in class_places(facts.labels, classes):
            message = f"{facts.name} has labels that are not one of {listing(classes)}; {cure}"
            raise Objection(message, role, partial(_refuse_others, classes, cure))


def _refuse_others(classes: Sequence[Label], cure: str, column: Column) -> None:
    labels = column.labels()
    refuse_uncoded(column, labels, class_codes(labels, classes), classes, cure)


def refuse_near_twins(by_role: dict[str, ColumnFacts], cure: str, index: int = 0) -> None:
    """Refuse labels that differ only by case or spaces, in or between the columns."""
    twins = near_twins(label for facts in by_role.values() for label in facts.labels)
    if twins is None:
        return
    label, earlier = twins
    role = next(role for role, facts in by_role.items() if label in facts.labels)
    what = f"doubtful label: {label!r} differs from {earlier!r} only by case or spaces"
    refuse = partial(refuse_labels, unwanted=[label], what=what, cure=cure)
    raise Objection(f"{by_role[role].name} has a {what}; {cure}", role, refuse, index)


def refuse_stray_words(survey: Survey) -> None:
    """A file's column of amounts with a word in it must not pass for a column of classes."""
    for role, facts in survey.labelled.items():
        if facts.text:
            words = list(map(str, facts.labels))
            amounts = [word for word in words if re.fullmatch(r"[-+]?[\d.,]*\d[\d.,e+-]*%?", word)]
            fractional = any(re.search(r"[.,]\d*[1-9]", amount) for amount in amounts)
            if len(amounts) >= len(words) / 2 and (fractional or len(amounts) > 100):
                raise Objection(f"{facts.name} holds words among its numbers", role, _refuse_words)


def _refuse_words(column: Column) -> None:
    words = [label for label in column.labels().classes if number_value(label) is None]
    if words:
        column.numbers()


def refuse_extra_classes(survey: Survey, classes: Sequence[Label]) -> NoReturn:
    """For a binary task: point at the rows that are not of the two commonest classes."""
    cure = f"a binary task has two classes, so fix the rows or pass {option('task', 'multiclass')}"
    commonest: list[Label] = []
    for facts in survey.labelled.values():
        counts = facts.counts or {}
        by_size = sorted(counts, key=counts.__getitem__, reverse=True)
        commonest += [classes[place] for place in class_places(by_size, classes)]
    refuse_others(survey, list(dict.fromkeys(commonest))[:2], cure)
    raise InputError(f"there are {len(classes)} classes ({listing(classes)}); {cure}")
