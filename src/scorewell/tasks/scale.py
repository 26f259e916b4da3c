"""Settle the scale of some ratings: which there are, their order and how far apart they lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.checks.ratings import step_of
from scorewell.columns.classes import class_places, distinct_labels, number_value
from scorewell.columns.labels import MISSING
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option


class Order(NamedTuple):
    """`words` run from the lowest to the highest. Numbers need none."""

    words: Sequence[Label]
    column: str

    def positions(self, ratings: Sequence[Label]) -> list[float]:
        """A number lies at its value, and a word at its place among the `words`."""
        if are_numbers(ratings):
            return [float(number_value(rating) or 0) for rating in ratings]
        places = class_places(ratings, self.words) if self.words else [MISSING]
        if MISSING in places:
            raise InputError(
                f"{self.column} holds words, whose order as ratings is not known "
                f"({listing(ratings)}); list them all from the lowest to the highest in "
                f"{option('labels')}, or make it an ordered pandas Categorical or a Polars Enum"
            )
        return list(map(float, places))

    def sorted(self, ratings: Sequence[Label]) -> list[Label]:
        return [ratings[place] for place in np.argsort(self.positions(ratings), kind="stable")]


def are_numbers(ratings: Sequence[Label]) -> bool:
    """Or spell them."""
    return None not in map(number_value, ratings)


def found_ratings(survey: Survey, order: Order) -> list[Label]:
    """In order: the true ones, the predicted ones, and any that only have a column of scores."""
    ratings, width = distinct_labels(survey.truth.labels), survey.scores and survey.scores.width
    predicted = survey.pred.labels if survey.pred else []
    if not are_numbers(ratings):
        whole_scale = list(order.words)
        others = [word for word in predicted if word in whole_scale]
    else:
        numbers = [number for number in map(number_value, predicted) if number is not None]
        others = [_spelt(number, survey.truth.text) for number in numbers]
        values = order.positions(ratings)
        fits = width == max(values) - min(values) + 1 and not survey.truth.fractional
        whole_scale = [
            _spelt(min(values) + i, survey.truth.text) for i in range(width or 0) if fits
        ]
    if len(whole_scale) == width and len({*ratings, *others}) < len(whole_scale):
        others += whole_scale
    places = class_places(others, ratings)
    unseen = {other for other, place in zip(others, places, strict=True) if place == MISSING}
    return order.sorted([*ratings, *unseen])


def _spelt(number: float, as_text: bool) -> Label:
    number = int(number) if number == int(number) else number
    return str(number) if as_text else number


def falls_between(survey: Survey, named: Sequence[Label] | None) -> bool:
    """Whether some predictions are fractions, and neither ratings nor whole steps from one."""
    pred, ratings = survey.pred, named or survey.truth.labels
    if not (pred and pred.fractional and are_numbers(ratings)):
        return False
    if pred.counts is None:
        return True
    values = np.unique(Order((), "").positions(ratings))
    fractions = np.array([label for label in pred.labels if isinstance(label, float)])
    others = fractions[~np.isin(fractions, values)]
    if named or not len(others):
        return bool(len(others))
    steps = (others - values[0]) / step_of(values)
    return not np.allclose(steps, steps.round(), rtol=0, atol=1e-9)


def nearest(values: Array, ratings: Array) -> Array:
    """Each value's place among ascending ratings. A tie goes to an even one, as in `round`."""
    cuts = (ratings[:-1] + ratings[1:]) / 2
    cuts = np.where(ratings[1:] % 2 == 0, np.nextafter(cuts, -np.inf), cuts)
    return np.asarray(cuts.searchsorted(values))
