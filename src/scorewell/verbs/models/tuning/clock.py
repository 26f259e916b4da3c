"""Predict what a fit will cost from those that have been timed, to keep to a deadline."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log, prod
from numbers import Real
from time import monotonic
from typing import NamedTuple

from scorewell.verbs.models.data import Split
from scorewell.verbs.models.estimators import Settings, uses_threads
from scorewell.verbs.models.tuning.built_in_spaces import synonyms
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.study import Cost, Record


class Growth(NamedTuple):
    """A time is a fixed part, and one that grows as a power of the training rows."""

    power: float
    """A guess until it is measured."""
    least: float
    most: float
    fixed: float = 0.0
    """The rows that would take as long as the fixed part does."""

    def measured(self, before: float, after: float, rows: int, more_rows: int) -> "Growth":
        """From the seconds of two fits. Growth that is under the least shows a fixed part."""
        if after < SHORTEST_TIMING:
            return self
        ratio = max(after / before, LEAST_RATIO)
        power = log(ratio) / log(more_rows / rows)
        if power >= self.least:
            # A kernel machine grows faster still once it outgrows its cache.
            return self._replace(power=min(power + (power - self.least) / 2, self.most), fixed=0.0)
        fixed = (more_rows**self.least - ratio * rows**self.least) / (ratio - 1)
        return self._replace(power=self.least, fixed=fixed ** (1 / self.least))

    def between(self, rows: int, more_rows: int) -> float:
        """How many times longer the second takes."""
        before, after = (each**self.power + self.fixed**self.power for each in (rows, more_rows))
        return float(after / before)


SHORTEST_TIMING, LEAST_RATIO = 0.005, 1.3
"""A shorter time in seconds, or a smaller ratio of two, is mostly noise."""
OF_FITS = Growth(1.4, 1.15, 2.6)
"""Trees are near the least, and kernel machines near the most."""
OF_ROUNDS = Growth(0.8, 1.0, 1.1)
"""Part of a boosting round's time goes on its leaves, however few the rows."""
OF_PREDICTIONS = Growth(0.5, 0.3, 1.0)
THREAD_GAIN = 0.5
"""A booster's or a forest's speed grows as about this power of its threads."""
WORK = {
    **dict.fromkeys(synonyms("n_estimators"), 1.0),
    **dict.fromkeys(("num_leaves", "max_leaf_nodes"), 0.6),
}
"""The parameters that are known to make a fit dearer, each as some power of its value."""


@dataclass(frozen=True)
class Budget:
    """The time for one search, and for the fits that follow from it."""

    deadline: float = inf
    search_ends: float = inf
    whole: float = inf
    """The seconds that the search can count on."""
    kept_back: float = 0.0
    """The seconds that must be left while no setting is known to be quick enough."""
    wanted_after: Callable[[Record], float] = lambda record: 0.0
    """The seconds that should be left if a record is the best."""
    needed_after: Callable[[Record], float] = lambda record: 0.0
    """Those without which it cannot be the best."""

    @property
    def timed(self) -> bool:
        return self.deadline < inf

    def left(self, best: Record | None) -> float:
        """The seconds in which to go on searching."""
        if not self.timed:
            return inf
        after = self.wanted_after(best) if best else self.kept_back
        return min(self.search_ends, self.deadline - after) - monotonic()

    def affords(self, record: Record) -> bool:
        return not self.timed or monotonic() + self.needed_after(record) <= self.deadline


class Costs:
    """Of one search's fits, in seconds."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.own_settings = plan, plan.estimator.get_params()
        self.fits = OF_ROUNDS if plan.boosting else OF_FITS
        self.predictions = OF_PREDICTIONS
        self._thread_gain = THREAD_GAIN if uses_threads(plan.estimator) else 0.0
        self._dearest: dict[int, float] = {}
        """By the number of training rows: the most that a unit of `work` has taken."""

    def learn(self, params: Settings, cost: Cost, earlier: Cost | None) -> None:
        """`earlier` is that of the same setting on fewer rows."""
        if earlier and cost.rows >= max(2 * earlier.rows, *self._dearest, 0):
            rows, rounds = (earlier.rows, cost.rows), cost.rounds / earlier.rounds
            fit = earlier.fit * rounds * (earlier.threads / cost.threads) ** self._thread_gain
            self.fits = self.fits.measured(fit, cost.fit, *rows)
            predict = earlier.predict * rounds
            self.predictions = self.predictions.measured(predict, cost.predict, *rows)
        if self.plan.boosting:
            params = params | {self.plan.boosting.rounds.parameter: cost.rounds}
        of_unit = (cost.fit + cost.predict) / self.work(params)
        self._dearest[cost.rows] = max(of_unit, self._dearest.get(cost.rows, 0.0))

    def work(self, params: Settings) -> float:
        """How dear a setting is beside others, as far as its parameters say."""
        rounds = self.plan.boosting.rounds.parameter if self.plan.boosting else None
        return prod(
            max(float(value), 1) ** (1 if name == rounds else WORK.get(name.split("__")[-1], 0))
            for name, value in (self.own_settings | params).items()
            if isinstance(value, Real)
        )

    def untried(self, params: Settings, rows: int) -> float:
        """Of a fit and its predictions, if the setting is as dear as the dearest so far."""
        if not self._dearest:
            return 0.0
        nearest = min(self._dearest, key=lambda known: abs(log(rows / known)))
        return self._dearest[nearest] * self.work(params) * self.fits.between(nearest, rows)

    def of_fit(self, record: Record, rows: int, threads: int, slowing: float = 1.0) -> float:
        """Of fitting a setting that has been tried, as `Plan.params` gives it."""
        cost = record.cost
        if cost is None:  # Release 0.1.0 saved only the time for all the folds.
            return record.seconds
        gain = (threads / cost.threads) ** self._thread_gain
        growth = self.fits.between(cost.rows, rows) * self._more_rounds(record, rows, slowing)
        return float(cost.fit * growth / gain)

    def of_fold(self, record: Record, rows: int, threads: int, slowing: float = 1.0) -> float:
        """Of such a fit, and its predictions for a fold."""
        fitting, cost = self.of_fit(record, rows, threads, slowing), record.cost
        if cost is None:
            return fitting
        growth = self.predictions.between(cost.rows, rows)
        return float(fitting + cost.predict * growth * self._more_rounds(record, rows, slowing))

    def of_scoring(self, record: Record, split: Split, slowing: float) -> float:
        """Of an outer fold's fit, beside which the estimator's own settings are fitted."""
        return self.of_fold(record, len(split.train), self.plan.workers.threads_each(2), slowing)

    def _more_rounds(self, record: Record, rows: int, slowing: float) -> float:
        if not (self.plan.boosting and record.schedule and record.cost):
            return 1.0
        return self.plan.boosting.scaled(record.schedule, rows, slowing).rounds / record.cost.rounds
