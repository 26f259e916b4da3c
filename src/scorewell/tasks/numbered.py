"""Whole-number labels that count the columns of scores, though some classes have no rows."""

from scorewell.aliases import Label
from scorewell.columns.headings import classes_named
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, option

SHIFTED = 3.0
"""Labels count from 1 if the column before theirs leads it by this many standard errors."""


def numbered_classes(survey: Survey) -> list[Label] | None:
    """The class of each column, if the labels are fewer than the columns and can number them."""
    truth, scores = survey.truth, survey.scores
    numbers = [label for label in truth.labels if type(label) is int]
    if scores is None or not 0 < len(numbers) == len(truth.labels) < scores.width:
        return None
    if scores.width == 2:  # The other class is then the other of a usual pair.
        return None
    if len(scores.titles) > 1 and (named := classes_named(scores.titles, numbers, truth.title)):
        return named
    first = 1 if numbers[-1] == scores.width else 0
    if numbers[0] < first or numbers[-1] > scores.width:
        return None
    if first == 0 and (scores.earlier_leads or 0) > SHIFTED * survey.rows**0.5:
        raise InputError(
            f"the labels in {truth.name} seem to count the {scores.width:,} columns of scores from "
            f"1, and not from 0; name the class of each column, in order, in {option('labels')}"
        )
    return list(range(first, first + scores.width))
