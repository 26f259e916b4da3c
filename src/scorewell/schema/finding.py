"""Find the obvious columns: those whose names and values agree on their role."""

import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from scorewell.aliases import Label
from scorewell.columns import sets
from scorewell.columns.classes import MOST_CLASSES, distinct_labels
from scorewell.columns.column import Column
from scorewell.columns.facts import ColumnFacts, Expect
from scorewell.columns.headings import class_named, classes_named, paired_headings, stem_of
from scorewell.columns.labels import Labels
from scorewell.columns.roles import PREDICTION_ROLES
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option
from scorewell.io.names import Kind, Kinds, bare_name, units_differ
from scorewell.io.tables import Table
from scorewell.schema import layouts
from scorewell.tasks.choosing import expected
from scorewell.tasks.declared import Declared
from scorewell.tasks.odd_truths import are_nearly_marks
from scorewell.tasks.scores import ROUNDING

_THING = "(y|label|class|value|target|outcome|category)"
_TRUE = "(true|truth|groundtruth|gt|gold|actual|observed|obs|reference|test)"
_PREDICTED = "(pred|predict|prediction|predicted|hat|fitted|forecast|scored)"
_SCORE = "(score|probability|prob|proba|p|confidence|risk|logit)"
_NAMES = {
    "y_true": (
        rf"(?!test$){_THING}?{_TRUE}{_THING}?s?",
        rf"({_THING}(?<!value)(?<!category)|response)s?",
    ),
    "y_pred": (rf"{_THING}?{_PREDICTED}{_THING}?s?", "emclassification", "emprediction"),
    "y_score": (
        rf"(y|model|pos|positive)?{_PREDICTED}?{_SCORE}{{1,2}}(pos|positive)?s?",
        "emeventprobability",
    ),
}
"""For each role, patterns of lower-case letters from the most telling to the least."""

MARKS = "(is)?correct"
GRADES = (f"{MARKS}|grade|passed",)

_IN_WORDS = {"y_true": "the true values", "y_pred": "the predictions", "y_score": "the scores"}


def candidates(role: str, names: Sequence[str]) -> list[str]:
    """The columns whose names suggest the role; failing those, the ones that do without a unit."""
    if found := matching(_NAMES[role], names):
        return found
    bare = {name: bare_name(name) for name in names if name.endswith(("]", ")"))}
    found = matching(_NAMES[role], list(bare.values()))
    return [name for name in bare if bare[name] in found]


def matching(patterns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names that fit the first pattern that any does, whatever their case and punctuation."""
    for pattern in patterns:
        if found := [n for n in names if re.fullmatch(pattern, re.sub(r"[\W_]", "", n).lower())]:
            return found
    return []


def _ask(table: Table, role: str, found: Sequence[str]) -> NoReturn:
    """Say which option would settle the matter."""
    doubt = f"{listing(found)} could each be" if found else "no column is clearly"
    also = f" or {option('y_score')}" if role == "y_pred" and not found else ""
    if not found and (grades := matching(GRADES, table.names)):
        also += f", or evaluate graded answers with {option('grade', grades[0])}"
    raise InputError(
        f"in {table.label}, {doubt} {_IN_WORDS[role]}; name the column with {option(role)}{also}. "
        f"The columns are {listing(table.names, 30)}{table.advice}"
    )


def likely_truths(names: Sequence[str]) -> list[str]:
    """A column that others say they predict outranks a vague name, which may be a feature's."""
    found = candidates("y_true", names)
    is_clear = matching(_NAMES["y_true"][:1], list(map(bare_name, found)))
    answers = [name for role in PREDICTION_ROLES for name in candidates(role, names)]
    if is_clear or (found and layouts.without_subjects(answers, names)):
        return found
    return layouts.truths_named(names) or found


def find_truth(table: Table, free: Sequence[str]) -> str:
    found = likely_truths(free)
    if len(found) != 1:
        _ask(table, "y_true", found)
    return found[0]


def possible_classes(truth: Column, declared: Declared, survey: Survey | None) -> list[Label]:
    """The true labels, or none if the true values cannot be classes."""
    if expected(declared) is Expect.AMOUNTS:
        return []
    if truth.has_fractions() or (survey is not None and survey.truth.fractional):
        facts = ColumnFacts.of(truth, Expect.EITHER) if survey is None else survey.truth
        return [0, 1] if are_nearly_marks(facts) else []  # The odd rows are refused later.
    if truth.wide:
        return list(truth.headings)
    if expected(declared) is Expect.SETS or truth.holds_sets():
        texts = truth.labels().classes if survey is None else survey.truth.labels
        return sorted(sets.typed(sets.every_member(texts, sets.delimiter_of(texts))))
    labels = truth.labels().classes if survey is None else survey.truth.labels
    return distinct_labels(labels) if len(labels) <= MOST_CLASSES else []


def find_predictions(
    table: Table, free: Sequence[str], target: str, classes: Sequence[Label], kinds: Kinds
) -> tuple[list[str], list[str]]:
    """The column of predicted labels or amounts, if there is one, and those of scores."""
    preds = _predictions(table, free, target)
    scores: list[str] = []
    if classes:
        if len(classes) <= 2 or isinstance(classes[0], str):
            # Whatever it is called, a column of probabilities or of lists holds no labels.
            read = table.read(preds, kinds)
            scores = [name for name in preds if holds_probabilities(read[name])]
            preds = [name for name in preds if name not in scores]
        others = [name for name in free if name not in preds]
        plain = [name for name in table.names if stem_of(name) == name and name not in preds]
        others = layouts.going_with(target, others, plain, classes)
        scores = _per_class_scores(table, others, target, classes, bool(preds or scores)) or (
            _lone_score(table, others, scores, usable=len(classes) <= 2 or not preds)
        )
        if not (preds or scores):
            preds, scores = layouts.of_one_model(others, classes)
        if not preds and len(scores) == 1:
            preds = _pipeline_labels(free, table.read(scores, {})[scores[0]], len(classes))
    if len(preds) > 1 or not (preds or scores):
        _ask(table, "y_pred", preds)
    return preds, scores


def _predictions(table: Table, free: Sequence[str], target: str) -> list[str]:
    """Going by the headings: those that name the target, or else those that name no other."""
    plain = layouts.without_subjects(candidates("y_pred", free), table.names)
    return layouts.predictions_of(target, free) or [n for n in plain if not units_differ(n, target)]


def _pipeline_labels(free: Sequence[str], score: Column, classes: int) -> list[str]:
    """A spare `label` is predicted, if the `score` beside it could be the likeliest class's."""
    values, least = score.values, 1 / max(2, classes) - ROUNDING
    if isinstance(values, Labels) or values.ndim > 1 or ((values < least) | (values > 1)).any():
        return []
    return matching(["label"], free) if matching([f"{_SCORE}s?"], [score.title]) else []


def find_paired(free: Sequence[str], truth: Column) -> list[str]:
    """The prediction for each of several true amounts, such as `price_pred` for `price`."""
    if not truth.headings or truth.marks() is not None:
        return []
    predicted = [name for name in free if re.search(_PREDICTED, name.casefold())]
    return [predicted[place] for place in paired_headings(truth.headings, predicted)]


def _per_class_scores(
    table: Table, free: Sequence[str], target: str, classes: Sequence[Label], optional: bool
) -> list[str]:
    """The columns that are named after classes. If not `optional`, near misses are refused."""
    alone = len(classes) <= 2
    named = [name for name in free if class_named(name, classes, target, alone) is not None]
    family = [name for name in free if stem_of(name) != name and name not in named]
    # The others of the family may stand for classes that no row has.
    whole_family = classes_named([*named, *family], classes, target) if named or family else None
    found = [*named, *family] if whole_family else named
    if found and all(map(_holds_scores, table.read(found, {}).values())):
        return found
    if not optional and len(family) == len(classes) and not candidates("y_score", free):
        raise InputError(
            f"in {table.label}, {listing(family)} look like scores, but are not named after the "
            f"classes {listing(classes)}; give each with {option('y_score')}, in the order of the "
            "classes"
        )
    return []


def _lone_score(table: Table, free: Sequence[str], known: list[str], usable: bool) -> list[str]:
    """One column of scores, or of lists of them.

    One score for many classes is not `usable`, but with nothing else it is refused for what it is.
    """
    read = table.read([*known, *candidates("y_score", free)], {})
    found = [
        name
        for name, column in read.items()
        if _holds_scores(column) and (usable or len(column.shape) > 1)
    ]
    if len(found) > 1:
        _ask(table, "y_score", found)
    return found


def labels_for_confidence(
    table: Table, free: Sequence[str], truth: Column, scores: Sequence[Column], codes: bool
) -> list[str]:
    """The column of predicted labels, if a named score could be the probability of those."""
    score = scores[0].values
    if len(scores) != 1 or isinstance(score, Labels) or score.ndim > 1:
        return []
    if score.dtype.kind != "f" or truth.wide or truth.has_fractions():
        return []
    preds = _predictions(table, free, truth.title)
    if not (preds or matching(["label"], free)):
        return []
    classes = len(truth.labels().classes)
    preds = preds or _pipeline_labels(free, scores[0], classes)
    if len(preds) != 1 or (classes <= 2 and (score < 0.5).any()):
        return []
    (labels,) = table.read(preds, {preds[0]: Kind.CODES if codes else Kind.UNKNOWN}).values()
    return [] if len(labels.shape) > 1 or labels.has_fractions() else preds


def _holds_scores(column: Column) -> bool:
    values = column.values
    if isinstance(values, Labels):
        # A stray word should be reported as such, not make the column go unnoticed.
        return values.text and any(label[-1:].isdigit() for label in values.classes)
    return values.dtype.kind in "iuf"


def holds_probabilities(column: Column) -> bool:
    values = column.values
    if isinstance(values, Labels):
        return False
    if values.ndim > 1:
        return values.dtype.kind in "iuf"
    return column.has_fractions() and bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)
