"""Predict what a fit will cost from those that have been timed, to keep to a deadline."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf, log, prod
from numbers import Real
from time import monotonic

from scorewell.verbs.models.data import Split
from scorewell.verbs.models.estimators import Settings
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.study import Cost, Record

GROWTH, LEAST_GROWTH, MOST_GROWTH = 1.5, 1.15, 2.3
"""A fit's time grows as a power of its rows: the guess until it is measured, and its limits. Trees
are near the least, and kernel machines near the most."""
THREAD_GAIN = 0.4
"""A booster's speed grows as about this power of its threads."""
WORK = {
    **dict.fromkeys(("n_estimators", "iterations", "num_iterations", "num_boost_round"), 1.0),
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
    wanted_after: Callable[[Record], float] = lambda record: 0.0
    """The seconds that should be left if a record is the best."""
    needed_after: Callable[[Record], float] = lambda record: 0.0
    """Those without which it cannot be the best."""

    @property
    def timed(self) -> bool:
        return self.deadline < inf

    def left(self, best: Record | None) -> float:
        """The seconds in which to go on searching."""
        after = self.wanted_after(best) if best and self.timed else 0.0
        return min(self.search_ends, self.deadline - after) - monotonic()

    def affords(self, record: Record) -> bool:
        return not self.timed or monotonic() + self.needed_after(record) <= self.deadline


@dataclass
class Costs:
    """Of one run's fits, in seconds."""

    plan: Plan
    growth: float = GROWTH
    _dearest: dict[int, float] = field(default_factory=dict)
    """By the number of training rows: the most that a unit of `work` has taken."""

    def learn(self, params: Settings, cost: Cost, earlier: Cost | None) -> None:
        """`earlier` is that of the same setting on fewer rows."""
        if earlier and cost.rows > 2 * earlier.rows:
            power = log(cost.fit / earlier.fit) / log(cost.rows / earlier.rows)
            self.growth = min(max(power, LEAST_GROWTH), MOST_GROWTH)
        of_unit = (cost.fit + cost.predict) / self.work(params, cost.rounds)
        self._dearest[cost.rows] = max(of_unit, self._dearest.get(cost.rows, 0.0))

    def work(self, params: Settings, rounds: float | None = None) -> float:
        """How dear a setting is beside others, as far as its parameters say."""
        values = {name: value for name, value in self._own.items() if value is not None} | params
        if self.plan.boosting:
            name = self.plan.boosting.rounds.parameter
            own_rounds = values.pop(name, 1)
            stops_early = rounds is not None and name in params
            return self._product(values) * (rounds if stops_early else own_rounds)
        return self._product(values)

    @staticmethod
    def _product(values: Settings) -> float:
        powers = ((value, WORK.get(name.rpartition("__")[2])) for name, value in values.items())
        return prod(
            max(float(value), 1) ** power
            for value, power in powers
            if power and isinstance(value, Real)
        )

    def __post_init__(self) -> None:
        self._own: Settings = self.plan.estimator.get_params()

    def untried(self, params: Settings, rows: int) -> float:
        """Of a fit and its predictions, if the setting is as dear as the dearest so far."""
        if not self._dearest:
            return 0.0
        nearest = min(self._dearest, key=lambda known: abs(log(rows / known)))
        return float(self._dearest[nearest] * self.work(params) * (rows / nearest) ** self.growth)

    def of_fit(self, record: Record, rows: int, threads: int, slowing: float = 1.0) -> float:
        """Of fitting a setting that has been tried, as `Plan.params` gives it."""
        cost, boosting = record.cost, self.plan.boosting
        if cost is None:  # Release 0.1.0 saved only the time for all the folds.
            return record.seconds
        gain = 1.0
        if threads < cost.threads:
            gain = threads / cost.threads
        elif boosting and boosting.booster.keeps_time:  # Hope is safe where a fit can be stopped.
            gain = (threads / cost.threads) ** THREAD_GAIN
        if boosting and record.schedule:
            rounds = boosting.scaled(record.schedule, rows, slowing).rounds
            return float(cost.fit * rounds / cost.rounds * rows / cost.rows / gain)
        return float(cost.fit * (rows / cost.rows) ** self.growth / gain)

    def of_fold(self, record: Record, rows: int, threads: int, slowing: float = 1.0) -> float:
        """Of such a fit, and its predictions for a fold."""
        cost = record.cost
        predicting = 0.0 if cost is None else cost.predict * slowing * rows / cost.rows
        return self.of_fit(record, rows, threads, slowing) + predicting

    def of_scoring(self, record: Record, split: Split, slowing: float) -> float:
        """Of an outer fold's fit, beside which the estimator's own settings are fitted."""
        return self.of_fold(record, len(split.train), self.plan.workers.threads_each(2), slowing)
