"""Keep stray predictions out of the survey from which the classes are settled."""

from collections import Counter
from dataclasses import replace

from scorewell.aliases import Label
from scorewell.columns.classes import (
    FEW_CLASSES,
    MOST_CLASSES,
    class_places,
    distinct_labels,
    loose_spelling,
    usual_pair,
)
from scorewell.columns.facts import ColumnFacts
from scorewell.columns.strays import stray_counts
from scorewell.columns.survey import Survey
from scorewell.tasks.declared import Declared
from scorewell.tasks.labels import declared_classes


def without_strays(survey: Survey, declared: Declared) -> Survey:
    """The survey as it would be if every prediction were a class.

    Whatever looks like a fault in the input, and not in the model, stays in to be refused.
    """
    truth, pred = survey.truth, survey.pred
    if pred and declared.missing_is_wrong and pred.counts is not None and not pred.fractional:
        return replace(survey, pred=truth)  # The caller has said that the fault is the model's.
    if pred is None or not _could_be_answers(pred, survey):
        return survey
    classes = _known_classes(survey, pred, declared)
    strays = stray_counts(pred, classes)
    if not strays:
        return survey
    spellings = {loose_spelling(label) for label in classes if isinstance(label, str)}
    counts: Counter[Label] = Counter()
    places = class_places(pred.labels, classes)
    for (label, rows), place in zip((pred.counts or {}).items(), places, strict=True):
        if label not in strays:
            # In a file, one stray word turns a column of numbers into text.
            counts[label if pred.text == truth.text else classes[place]] += rows
        elif isinstance(label, str) and loose_spelling(label) in spellings:
            counts[label] += rows
    return replace(survey, pred=replace(pred, counts=dict(counts)) if counts else None)


def no_word_matches(survey: Survey, declared: Declared) -> bool:
    """Whether the predictions are words of which none is a class."""
    pred, strays = survey.pred, _strays_among_classes(survey, declared)
    return bool(pred and pred.text and len(strays) == len(pred.labels))


def renames_a_pair(survey: Survey, declared: Declared) -> bool:
    """Whether predictions for two classes are written in another way than the true values."""
    pred, strays = survey.pred, _strays_among_classes(survey, declared)
    if pred is None or not strays:
        return False
    none_matches = len(strays) == len(pred.labels)
    one_renamed = len(pred.labels) == 2  # Such as `spam` and `not spam`, for `spam` and `ham`.
    another_scale = not pred.text and sum(strays.values()) > survey.rows / 2
    return none_matches or one_renamed or another_scale


def _strays_among_classes(survey: Survey, declared: Declared) -> dict[Label, int]:
    """The rows of each stray; none if there is only one class to tell a spelling by."""
    pred = survey.pred
    if pred is None or not _could_be_answers(pred, survey):
        return {}
    classes = _known_classes(survey, pred, declared)
    return stray_counts(pred, classes) if len(classes) > 1 else {}


def _could_be_answers(pred: ColumnFacts, survey: Survey) -> bool:
    """Scores, ids and labels of another type are not a model's answers gone astray."""
    truth = survey.truth
    if not (truth.counts and pred.counts) or pred.fractional:
        return False
    if pred.text != truth.text and not survey.from_files:
        return False
    return pred.text or len(pred.counts) <= max(
        MOST_CLASSES, survey.scores.width if survey.scores else 0
    )


def _are_some_of_many_numbers(classes: list[Label]) -> bool:
    """Whether they are numbered with gaps, as a batch's tokens are, so that others must exist."""
    numbers = [label for label in classes if type(label) is int and label >= 0]
    return FEW_CLASSES < len(numbers) == len(classes) and numbers[-1] > len(numbers)


def _known_classes(survey: Survey, pred: ColumnFacts, declared: Declared) -> list[Label]:
    """The true or the declared classes, and any predicted ones that the input has a place for."""
    if named := declared_classes(replace(survey, pred=None), declared):
        return named
    classes = distinct_labels(survey.truth.labels)
    if pred.text != survey.truth.text:
        return list(usual_pair(classes) or classes)
    others = list(stray_counts(pred, classes))
    if _are_some_of_many_numbers(classes):
        return [*classes, *(label for label in others if type(label) is int and label >= 0)]
    places = max(2, survey.scores.width if survey.scores else 0)
    if len(classes) + len(others) <= places:
        return [*classes, *others]
    if len(classes) == 1:
        return [*classes, *(label for label in others if usual_pair([*classes, label]))][:2]
    return classes
