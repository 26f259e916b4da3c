"""Boosting needs no search for its rounds or its learning rate.

Each setting is fitted at a high rate until held-out rows stop gaining, which finds its rounds. The
best is then fitted at a lower rate for more rounds, which is slower and nearly always better.
"""

from dataclasses import dataclass, replace
from math import inf
from time import monotonic
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from scorewell.aliases import Array
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.data import TrainingData
from scorewell.verbs.models.estimators import NumberedClasses, Settings, for_labels
from scorewell.verbs.models.fitting import fit
from scorewell.verbs.models.tuning.boosters import WAYS_TO_BOOST, Booster, Watched, booster_of
from scorewell.verbs.models.tuning.built_in_spaces import synonyms
from scorewell.verbs.models.tuning.spaces import Space
from scorewell.verbs.models.tuning.study import Schedule

# These were chosen on the development data of `benchmarks.tuning`.
MANY_ROWS = 20_000
RATE, RATE_FOR_MANY_ROWS = 0.1, 0.2
PATIENCE = 2.0
"""Divided by the learning rate, the rounds that held-out rows may go without gaining."""
MOST_ROUNDS = 1_000
"""In a search. The final fit may have more."""
ROWS_FOR_A_THREAD = 4_000
"""With fewer each, threads spend their time waiting for each other."""
GROWTH = 0.5
"""The best number of rounds grows as this power of the number of rows."""


class Range(NamedTuple):
    parameter: str
    low: float
    high: float

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)


@dataclass(frozen=True)
class Boosting:
    booster: Booster
    rate: Range
    rounds: Range

    @staticmethod
    def of(estimator: Estimator, space: Space) -> "Boosting | None":
        """None unless the space has a range for both the rate and the rounds, and for more."""
        prefix, model = final_step(estimator)
        booster = booster_of(model)
        other_kinds = {prefix.removesuffix("__"), *(prefix + name for name in WAYS_TO_BOOST)}
        if booster is None or len(space.dimensions) < 3 or other_kinds & space.parameters:
            return None

        def range_of(usual: str) -> Range | None:
            for name in (prefix + each for each in sorted(synonyms(usual))):
                if name in space.dimensions and (ends := space.dimensions[name].ends):
                    return Range(name, *ends)
            return None

        rate, rounds = range_of("learning_rate"), range_of(booster.rounds)
        return Boosting(booster, rate, rounds) if rate and rounds else None

    @property
    def parameters(self) -> tuple[str, str]:
        return self.rate.parameter, self.rounds.parameter

    def for_search(self, rows: int) -> Schedule:
        rate = self.rate.nearest(RATE if rows < MANY_ROWS else RATE_FOR_MANY_ROWS)
        return Schedule(rate, int(self.rounds.nearest(MOST_ROUNDS)), rows, converged=False)

    def scaled(self, found: Schedule, rows: int, slowing: float = 1.0) -> Schedule:
        """For a fit on some `rows`, with `slowing` times the rounds as far as the ranges allow."""
        rounds = found.rounds * (rows / found.rows) ** GROWTH
        if not found.converged:  # It was still gaining, so some of the time goes on learning more.
            rounds *= slowing**0.5
            slowing **= 0.5
        progress = found.rate * rounds
        rate = self.rate.nearest(progress / self.rounds.nearest(rounds * slowing))
        rate = self.rate.nearest(float(f"{rate:.3g}"))
        return Schedule(rate, round(self.rounds.nearest(progress / rate)), rows, found.converged)

    def settings(self, schedule: Schedule) -> Settings:
        return {self.rate.parameter: schedule.rate, self.rounds.parameter: schedule.rounds}


def final_step(estimator: Estimator) -> tuple[str, Estimator]:
    """The step that can be fitted apart from those before it, led by its parameters' prefix."""
    if type(estimator) is not Pipeline:  # A subclass may resample between its steps.
        return "", estimator
    name, step = estimator.steps[-1]
    return f"{name}__", step


class Boosted(NamedTuple):
    model: Estimator
    best_round: int
    rounds: int
    """How many were run."""
    late: bool
    """Whether the deadline stopped it."""


def boost(
    model: Estimator,
    train: TrainingData,
    threads: int,
    deadline: float = inf,
    watched: TrainingData | None = None,
    rate: float = RATE,
) -> Boosted:
    """Fit a booster or a pipeline that ends in one, stopping early on any `watched` rows."""
    prefix, step = final_step(model)
    booster = booster_of(step)
    assert booster is not None
    arguments: Settings = {}
    if watched is not None:
        assert not prefix
        arguments = booster.watching(step, _watched(step, train, watched, round(PATIENCE / rate)))
    timed = deadline < inf and booster.keeps_time
    if timed:
        arguments = booster.until(step, deadline, arguments)
    fitted = fit(model, train, threads, arguments)
    late = timed and monotonic() > deadline
    if timed:
        booster.tidy(step)
    return Boosted(fitted, *booster.rounds_of(step), late)


def _watched(model: Estimator, train: TrainingData, test: TrainingData, patience: int) -> Watched:
    """The libraries refuse a class that they were not trained on."""
    if train.strata is not None and test.strata is not None:
        known = np.bincount(train.strata, minlength=len(train.task.classes))[test.strata] > 0
        test = test if known.all() else test.take(np.flatnonzero(known))
    target: Array = test.target
    if isinstance(for_labels(model, train.target), NumberedClasses):
        target = np.unique(train.target).searchsorted(target)
    features = np.asarray(test.features) if isinstance(test.features, list) else test.features
    return Watched(features, target, test.rows.weight, max(patience, 2))


def transformed(
    model: Estimator, train: TrainingData, test: TrainingData
) -> tuple[TrainingData, TrainingData]:
    """The rows as the `final_step` gets them."""
    prefix, _ = final_step(model)
    if not prefix or len(model) == 1:
        return train, test
    steps, train = model[:-1], train.in_time_order()
    features = steps.fit_transform(train.features, train.target)
    return replace(train, features=features), replace(test, features=steps.transform(test.features))
