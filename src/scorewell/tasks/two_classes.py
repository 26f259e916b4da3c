"""Which of two classes is positive, and how its score follows from the caller's columns."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from scorewell.aliases import Label
from scorewell.columns.classes import binary_pair, label_named
from scorewell.columns.facts import ScoreFacts
from scorewell.columns.headings import class_named
from scorewell.columns.strays import Strays
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option
from scorewell.tasks.declared import Declared
from scorewell.tasks.scores import Scale, ScoreColumns, confidence_note, is_confidence


class ScoreForm(Enum):
    """How the positive class's score follows from what the caller gave."""

    AS_GIVEN = auto()
    COLUMN = auto()
    SOFTMAX_COLUMN = auto()
    CONFIDENCE = auto()
    """What was given is the probability of the predicted class."""
    SIGMOID = auto()


class Reading(NamedTuple):
    form: ScoreForm
    column: int
    """The positive class's, if each class has one."""
    probabilities: bool
    notes: tuple[str, ...] = ()


def read_scores(
    survey: Survey,
    scores: ScoreFacts,
    columns: ScoreColumns | None,
    pair: tuple[Label, Label],
    declared: Declared,
) -> Reading:
    """There are `columns` if each class has its own."""
    if columns:
        form = ScoreForm.SOFTMAX_COLUMN if columns.scale is Scale.LOGITS else ScoreForm.COLUMN
        probabilities = columns.scale is Scale.PROBABILITIES or declared.logits
        return Reading(form, columns.classes.index(pair[1]), probabilities, columns.notes)
    bounded = scores.extent.within(0, 1)
    if declared.logits:
        doubt = "The logits all lie between 0 and 1; check that they are not probabilities."
        return Reading(ScoreForm.SIGMOID, 0, True, (doubt,) if bounded else ())
    _refuse_doubtful_score(survey, scores, pair)
    if is_confidence(survey, declared):
        note = confidence_note(scores, "and is read as such")
        return Reading(ScoreForm.CONFIDENCE, 0, bounded, (note,))
    return Reading(ScoreForm.AS_GIVEN, 0, bounded)


def _refuse_doubtful_score(survey: Survey, scores: ScoreFacts, pair: Sequence[Label]) -> None:
    """Beside strays, nothing shows whether a score that is never under a half is a confidence."""
    named = class_named(scores.titles[0], pair, survey.truth.title, alone=True)
    if named is None and scores.extent.within(0.5, 1) and Strays.of(survey, pair):
        raise InputError(
            f"{scores.name} could be the probability of the predicted label, but some predicted "
            f"labels are not one of {listing(pair)}; fix those rows, or leave out the scores"
        )


def negative_and_positive(
    survey: Survey, declared: Declared, classes: list[Label]
) -> tuple[Label, Label] | None:
    """None if nothing says which class is positive, and no wanted metric cares."""
    positive = None if declared.positive is None else label_named(declared.positive, classes)
    scores = survey.scores
    if scores and scores.width == 1:
        named = class_named(scores.titles[0], classes, survey.truth.title, alone=True)
        if named is not None and positive in classes and positive != named:
            raise InputError(
                f"{scores.name} is named after class {named!r}, but the positive class is "
                f"{positive!r}; pass the scores of {positive!r}, or rename the column"
            )
        positive = named if positive is None else positive
    pair = binary_pair(classes, positive)
    if pair is None and (declared.needs_positive or scores or declared.threshold is not None):
        raise InputError(
            f"{survey.truth.name} has the classes {listing(classes)}, and nothing says which is "
            f"positive; name the one that the model looks for with {option('positive')}"
        )
    return pair
