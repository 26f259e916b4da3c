"""Fit one setting on some splits, and time it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from math import inf
from time import monotonic
from typing import NamedTuple

from scorewell.columns.rows import Rows
from scorewell.metrics.definition import Metric
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.data import Split, TrainingData
from scorewell.verbs.models.estimators import Settings, configured
from scorewell.verbs.models.fitting import fit, predict
from scorewell.verbs.models.tuning.boosting import Boosting, boost, final_step, transformed
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.study import Cost, Schedule
from scorewell.verbs.models.workers import Workers


class OutOfTimeError(Exception):
    """A booster was stopped before its last round, so the setting was not tried."""


class Outcome(NamedTuple):
    predictions: Rows
    cost: Cost
    schedule: Schedule | None = None
    """What early stopping found."""


class Order(NamedTuple):
    """What to fit, and how."""

    params: Settings
    only_for: Metric | None = None
    """If the predictions serve only this metric."""
    seconds: float = inf
    """The most that each fit may take, if it can be stopped."""
    stops_early: bool = False


@dataclass
class Fitter:
    """It holds only what a worker needs, since that may be another process."""

    estimator: Estimator
    boosting: Boosting | None
    seed: int
    workers: Workers
    data: TrainingData
    _sides: dict[int, tuple[TrainingData, TrainingData]] = field(default_factory=dict)
    """Each split's rows as a booster gets them, by the split's `id`."""

    @staticmethod
    def of(plan: Plan, data: TrainingData) -> "Fitter":
        return Fitter(plan.estimator, plan.boosting, plan.options.seed, plan.workers, data)

    def outcomes(self, order: Order, splits: Sequence[Split]) -> list[Outcome]:
        found = self.attempts([(order, split) for split in splits])
        for each in found:
            if isinstance(each, Exception):
                raise each
        return [each for each in found if isinstance(each, Outcome)]

    def attempts(self, pairs: Sequence[tuple[Order, Split]]) -> list[Outcome | Exception]:
        """Side by side. A failure is returned, so that no fit is left running."""
        return self.workers.run(
            [partial(self._attempt, order, split, id(split)) for order, split in pairs]
        )

    def _attempt(self, order: Order, split: Split, key: int, threads: int) -> Outcome | Exception:
        try:
            model = configured(self.estimator, order.params, self.seed, threads)
            if order.stops_early:
                return self._stopped_early(model, order, split, key, threads)
            train, test = self.data.sides(split)
            started = monotonic()
            rounds = 1
            if self.boosting is None:
                model = fit(model, train, threads)
            else:
                model, _, rounds, late = boost(model, train, threads, started + order.seconds)
                if late and not order.params:
                    raise OutOfTimeError
            return _timed(
                model, test, order, Cost(monotonic() - started, 0, len(train), threads, rounds)
            )
        except Exception as error:
            return error

    def _stopped_early(
        self, model: Estimator, order: Order, split: Split, key: int, threads: int
    ) -> Outcome:
        assert self.boosting is not None
        prefix, step = final_step(model)
        started = monotonic()
        sides = self._sides.get(key) or transformed(model, *self.data.sides(split))
        if all(name.startswith(prefix) for name in order.params):  # The earlier steps stay as is.
            self._sides[key] = sides
        train, test = sides
        rate, most = (order.params[name] for name in self.boosting.parameters)
        boosted = boost(step, train, threads, started + order.seconds, test, rate)
        cost = Cost(monotonic() - started, 0, len(train), threads, boosted.rounds)
        converged = not boosted.late and boosted.rounds < most
        schedule = Schedule(rate, boosted.best_round, len(train), converged)
        return _timed(boosted.model, test, order, cost)._replace(schedule=schedule)


def _timed(model: Estimator, test: TrainingData, order: Order, cost: Cost) -> Outcome:
    started = monotonic()
    predictions = predict(model, test, order.only_for)
    cost.predict = monotonic() - started
    return Outcome(predictions, cost)
