"""Settle what columns of scores mean: which class each is for, and whether it is a probability."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.classes import binary_pair, class_places, label_named, usual_pair
from scorewell.columns.facts import ScoreFacts
from scorewell.columns.headings import class_named, classes_named, partly_named
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option, plural
from scorewell.tasks.declared import Declared
from scorewell.tasks.labels import found_classes, unscored_class
from scorewell.tasks.strays import without_strays

SOFTMAX = "The scores are ranked by their softmax."
ROUNDING = 0.005
"""Files often round probabilities to two decimals."""


class Scale(Enum):
    """How the scores of a row's classes relate."""

    PROBABILITIES = auto()
    SHARES = auto()
    """Such as percentages or votes, which rank as probabilities would."""
    LOGITS = auto()
    """Anything else, where only the differences within a row count."""


class ScoreColumns(NamedTuple):
    """Several columns of scores."""

    classes: list[Label]
    """The class of each."""
    scale: Scale
    notes: tuple[str, ...]


def not_probabilities() -> str:
    return (
        "The scores are not probabilities, so log loss and Brier score do not apply. If they are "
        f"logits, pass {option('logits', True)}."
    )


def are_one_distribution(scores: ScoreFacts) -> bool:
    """False if each column is plainly a probability of its own."""
    return not scores.extent.within(0, 1) or _scale(scores) is Scale.PROBABILITIES


def read_score_columns(survey: Survey, classes: list[Label], declared: Declared) -> ScoreColumns:
    """Any labels that the caller gave are the `classes`, in the order of the columns."""
    scores, in_order = survey.scores, declared.labels is not None
    assert scores is not None
    titles, scale = scores.titles, _scale(scores)
    notes = (SOFTMAX,) if scale is Scale.LOGITS and not declared.logits else ()
    if declared.logits:
        if scale is Scale.PROBABILITIES:
            raise InputError(
                f"the scores in each row add up to 1, so they are probabilities already; leave out "
                f"{option('logits')}"
            )
        scale = Scale.LOGITS
    elif scores.width == 2 and scores.extent.within(0, 1) and scale is not Scale.PROBABILITIES:
        which = listing(titles) if len(titles) == 2 else f"the two columns of {scores.name}"
        raise InputError(
            f"{which} lie between 0 and 1 but do not add up to 1, so they look like two models and "
            "not two classes; use compare, or pass only the positive class's scores"
        )
    named = classes_named(titles, classes, survey.truth.title) if len(titles) > 1 else None
    if named and in_order and named != classes:
        raise InputError(
            f"the score columns {listing(titles)} are not in the order of {option('labels')} "
            f"{listing(classes)}; put them in the same order"
        )
    if named:
        return ScoreColumns(named, scale, notes)
    if len(classes) == 1:
        classes = list(usual_pair(classes) or classes)
    if scores.width != len(classes):
        extra = f". {unscored_class(declared)}"
        raise InputError(
            f"there are {scores.width} columns of scores but {plural(len(classes), 'class')} "
            f"({listing(classes)}); name the class of each column, in order, in {option('labels')}"
            f"{extra if scores.width < len(classes) else ''}"
        )
    if in_order:
        return ScoreColumns(classes, scale, notes)
    if len(titles) > 1:
        classes = partly_named(titles, classes, survey.truth.title)
    order = f"Score columns are taken in the order {listing(classes)}."
    return ScoreColumns(classes, scale, (order, *notes))


def _scale(scores: ScoreFacts) -> Scale:
    assert scores.row_sums is not None
    slack = min(ROUNDING * scores.width, 0.05) + 1e-6
    if scores.extent.within(0, 1) and scores.row_sums.within(1 - slack, 1 + slack):
        return Scale.PROBABILITIES
    lowest, highest = scores.row_sums
    if scores.extent.low >= 0 and highest - lowest <= 2 * slack * highest:
        return Scale.SHARES
    return Scale.LOGITS


def softmax(scores: Array) -> Array:
    shares = np.subtract(scores, scores.max(1, keepdims=True), dtype=np.float64)
    np.exp(shares, out=shares)
    shares /= shares.sum(1, keepdims=True)
    return np.asarray(shares)


def is_confidence(survey: Survey, declared: Declared) -> bool:
    """Whether a lone score is the probability of whichever class was predicted."""
    scores = survey.scores
    if not (scores and scores.width == 1 and survey.pred and survey.pred.counts) or declared.logits:
        return False
    classes = found_classes(without_strays(survey, declared))
    if len(classes) > 2:
        return scores.extent.within(1 / len(classes) - ROUNDING, 1)
    named = class_named(scores.titles[0], classes, survey.truth.title, alone=True)
    if scores.by_prediction is None or named is not None:
        return False
    positive = None if declared.positive is None else label_named(declared.positive, classes)
    pair = binary_pair(classes, positive)
    if pair is None:
        return len(scores.by_prediction) == 2
    places = class_places(list(scores.by_prediction), pair)
    extents = dict(zip(places, scores.by_prediction.values(), strict=True))
    cleared, flagged = extents.get(0), extents.get(1)
    # The positive class's own probability would be higher in every flagged row than in the others.
    return cleared is not None and (flagged is None or cleared.high > flagged.low)


def confidence_note(scores: ScoreFacts, use: str) -> str:
    name = repr(scores.titles[0]) if scores.titles[0] else scores.name
    return f"{name} is the probability of the predicted class, {use}."
