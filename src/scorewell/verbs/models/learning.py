"""Whether an estimator learns too little from its training rows, or learns their noise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.checks import of_verbs
from scorewell.columns.rows import Rows
from scorewell.metrics.definition import Metric
from scorewell.results.fitting import LearningPoint
from scorewell.results.values import Finding
from scorewell.summaries.base import mean_over_folds
from scorewell.tasks.fitting import fittable
from scorewell.verbs.models.data import Split
from scorewell.verbs.models.fitting import score, stack
from scorewell.verbs.models.fold_tests import corrected_mean
from scorewell.wording import number, percent

OVERFIT, UNDERFIT, NO_SKILL = 0.2, 0.25, 0.1
"""In skill, which runs from 0 for a trivial model to 1: a gap too large, a fit too poor, and a
score that a constant matches."""
GAP_CONFIDENCE = 0.9
"""Of the interval for that gap. Only its lower end is read, so it is a one-sided test at 5%."""
WORTH_SHRINKING = 0.05
"""The least part of the squared error that a simpler model must save. It is a judgement."""
NOTICEABLY = 0.01
"""How much more squared error makes a model worse. It is a judgement."""


class Predicted(NamedTuple):
    """A fold's predictions for some of its training rows, and for its held-out ones."""

    train: Rows
    test: Rows


def learning_point(
    gauge: Metric, splits: Sequence[Split], folds: Sequence[Predicted]
) -> LearningPoint:
    rows = round(sum(len(split.train) for split in splits) / len(splits))
    train, test = mean_over_folds(_gauged(gauge, folds)).tolist()
    if np.isnan(test):  # The folds are too small to have values of their own.
        test = score(gauge, stack([fold.test for fold in folds]))
    return LearningPoint(rows, train, test)


def _gauged(gauge: Metric, folds: Sequence[Predicted]) -> Array:
    return np.array([[score(gauge, side) for side in fold] for fold in folds])


def fit_findings(
    point: LearningPoint, splits: Sequence[Split], folds: Sequence[Predicted]
) -> Iterator[Finding]:
    gauge, floor = fittable(folds[0].test.task).fit_gauge()
    train_skill, test_skill = ((value - floor) / (1 - floor) for value in (point.train, point.test))
    evidence = (
        f"{gauge.title} is {number(point.train)} on training rows and {number(point.test)} on "
        "held-out ones"
    )
    if train_skill < UNDERFIT:
        advice = "Try a more flexible model or better features; more rows will not help."
        yield of_verbs.UNDERFIT.finding(f"The model learns little: {evidence}. {advice}")
    elif train_skill - test_skill > OVERFIT and _gap_is_clear(gauge, splits, folds):
        # A gap alone shows no harm: a forest recalls its training rows, and is no worse for it.
        simpler = _simpler_model(stack([fold.test for fold in folds]), test_skill)
        if simpler:
            advice = "Regularise, simplify the model, or add rows."
            message = f"The model learns noise: {evidence}, and {simpler}. {advice}"
            yield of_verbs.OVERFIT.finding(message)


def _gap_is_clear(gauge: Metric, splits: Sequence[Split], folds: Sequence[Predicted]) -> bool:
    train, test = _gauged(gauge, folds).T
    gaps = (train - test)[~np.isnan(train - test)]
    return len(gaps) > 1 and corrected_mean(gaps, splits).limits(GAP_CONFIDENCE)[0] > 0


def squared_error(rows: Rows) -> float | None:
    """The mean, of amounts or of probabilities. None if the model gives neither."""
    both = fittable(rows.task).outcomes_and_forecasts(rows)
    if both is None:
        return None
    squares = np.square(np.subtract(*both)).reshape(len(rows), -1).sum(1)
    return float(np.average(squares, weights=rows.weight))


def is_worse_otherwise(squared: float | None, than: float | None) -> bool:
    """By `squared_error`, which tells whatever a metric of ranks or labels overlooks."""
    return squared is not None and than is not None and squared > (1 + NOTICEABLY) * than


def _simpler_model(rows: Rows, skill: float) -> str | None:
    """In words, a simpler model that does better on the held-out rows, if there is one."""
    both = fittable(rows.task).outcomes_and_forecasts(rows)
    if both is None:
        return "a constant answer would do about as well" if skill < NO_SKILL else None
    outcomes, forecasts = (values.reshape(len(rows), -1) for values in both)
    weight = (np.ones(len(rows)) if rows.weight is None else rows.weight)[:, None]
    centre = (weight * forecasts).sum(0) / weight.sum()
    outcomes, forecasts = outcomes - centre, forecasts - centre
    spread = (weight * forecasts**2).sum()
    if not spread:
        return None
    slope = np.clip((weight * outcomes * forecasts).sum() / spread, 0, 1)
    as_it_is, shrunk = ((weight * (outcomes - part * forecasts) ** 2).sum() for part in (1, slope))
    if shrunk >= (1 - WORTH_SHRINKING) * as_it_is:
        return None
    return (
        f"moving its predictions {percent(1 - slope)} of the way to their mean would cut its "
        f"squared error by {percent(1 - shrunk / as_it_is)}"
    )
