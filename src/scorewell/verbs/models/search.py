"""One search for the best settings on some data."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil, inf
from time import monotonic
from typing import NamedTuple

import numpy as np
import optuna
from sklearn.model_selection import ParameterGrid

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.metrics.definition import Metric
from scorewell.tasks.base import Estimator
from scorewell.verbs.models.data import Split, Splitter, TrainingData, make_splits
from scorewell.verbs.models.fitting import Workers, configured, fit, predict, score
from scorewell.verbs.models.spaces import Draws, Settings, Space
from scorewell.verbs.models.study import Record, Store

METHODS = ("bayes", "grid", "random", "halving")
RANDOM_TRIALS = 6
"""Before the model-based sampler has enough to learn from; chosen with `benchmarks.tuning`."""
MOST_REPEATS = 200
"""A sampler that draws this many known settings in a row has used up its space."""
CHECKPOINTS = {"bayes": (2,), "random": (2,), "halving": (1, 2, 4), "grid": ()}
"""After how many folds a hopeless setting is stopped."""
FEWEST_VALUES_FOR_IMPORTANCE = 8
"""Fewer distinct results cannot show which parameter matters. It is a judgement."""


class Candidate(NamedTuple):
    """A setting to try."""

    draws: Draws
    """Empty for the estimator's own settings."""
    balanced: bool
    trial: optuna.Trial | None
    """What the sampler knows it by. It is not told of the estimator's own settings."""


@dataclass(frozen=True)
class Plan:
    """What every search of a run shares. `class_weight` names that parameter, if it is tried."""

    estimator: Estimator
    space: Space
    metric: Metric
    method: str
    trials: float
    cv: Splitter
    seed: int
    class_weight: str | None
    workers: Workers
    store: Store
    tick: Callable[[], None]

    def params(self, record: Record) -> Settings:
        params = self.space.decode(record.draws)
        if record.balanced and self.class_weight:
            params[self.class_weight] = "balanced"
        return params

    def model(self, params: Settings) -> Estimator:
        return configured(self.estimator, params, self.seed, self.workers.threads)


def held_out(
    model: Estimator, train: TrainingData, test: TrainingData, metric: Metric | None
) -> Rows | Exception:
    """The predictions for `test`, or what stopped the fit."""
    try:
        return predict(fit(model, train), test, metric)
    except Exception as error:
        return error


@dataclass
class Search:
    """Call `run`. `best` is sound whenever it stops, even on an interrupt."""

    plan: Plan
    data: TrainingData
    name: str
    records: list[Record] = field(default_factory=list)
    own_predictions: dict[bool, list[Rows]] = field(default_factory=dict)
    """Each fold's predictions by the estimator's own settings, keyed by `Record.balanced`."""
    first_error: Exception | None = None
    fit_seconds: float = 0.0
    """The longest that one round of fits has taken."""

    def __post_init__(self) -> None:
        self.splits = make_splits(self.data, self.plan.cv, self.plan.seed)
        self.records = self.plan.store.load(self.name)
        seed = self.plan.seed + len(self.records)  # Or a resumed run would repeat its first draws.
        sampler: optuna.samplers.BaseSampler = optuna.samplers.RandomSampler(seed)
        if self.plan.method == "bayes":
            with warnings.catch_warnings(action="ignore"):
                sampler = optuna.samplers.TPESampler(
                    seed=seed, n_startup_trials=RANDOM_TRIALS, multivariate=True
                )
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=2)
        self.study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        for record in self._drawn_records():
            self._tell(self._ask(record.draws), record)

    @property
    def best(self) -> Record | None:
        """The first of the best, so that a tie goes to the estimator's own settings."""
        complete = (record for record in self.records if record.state == "complete")
        return max(complete, key=lambda record: self.plan.metric.merit(record.value), default=None)

    def run(self, deadline: float, reserve: float = 0.0) -> None:
        """Search until the trials or the time are used, leaving time for `reserve` full fits."""
        candidates = self._candidates()
        while len(self.records) < self.plan.trials:
            candidate = next(candidates, None)
            if candidate is None:
                return
            record = self._try(candidate, deadline, reserve)
            if record is None:
                return
            self.plan.store.add(self.name, record)
            self.records.append(record)
            self.plan.tick()
            if candidate.trial:
                self._tell(candidate.trial, record)

    def _candidates(self) -> Iterator[Candidate]:
        """The untried settings: the estimator's own, then the planned, then the drawn."""
        plan = self.plan
        weightings = (False, True) if plan.class_weight else (False,)
        for balanced in weightings:
            if self._own_record(balanced) is None:
                yield Candidate({}, balanced, trial=None)

        planned = ParameterGrid(plan.space.grid()) if plan.method == "grid" else plan.space.starts
        for draws in planned:
            if self._record_of(draws) is None and (
                candidate := self._unless_known(self._ask(draws))
            ):
                yield candidate
        if plan.method == "grid":
            return

        size, repeats = plan.space.size(), 0
        while repeats < MOST_REPEATS and len(self._drawn_records()) < size:
            candidate = self._unless_known(self._ask(None, at_random=repeats > 0))
            if candidate is None:
                repeats += 1
            else:
                repeats = 0
                yield candidate

    def _unless_known(self, trial: optuna.Trial) -> Candidate | None:
        """The trial's setting. If that has been tried, the sampler is told its result instead."""
        known = self._record_of(trial.params)
        if known is None:
            return Candidate(trial.params, self._keeps_balance(), trial)
        self._tell(trial, known)
        return None

    def _drawn_records(self) -> list[Record]:
        return [record for record in self.records if record.draws]

    def _record_of(self, draws: Draws) -> Record | None:
        return next((record for record in self.records if record.draws == draws), None)

    def _own_record(self, balanced: bool) -> Record | None:
        """That of the estimator's own settings, with or without class weights."""
        own = (record for record in self.records if not record.draws)
        return next((record for record in own if record.balanced == balanced), None)

    def _keeps_balance(self) -> bool:
        """Class weights distort probabilities, so they stay only where they help a label metric."""
        metric = self.plan.metric
        if not self.plan.class_weight or metric.source.reads != "predictions":
            return False
        unweighted, weighted = self._own_record(balanced=False), self._own_record(balanced=True)
        if not (unweighted and weighted) or unweighted.value is None or weighted.value is None:
            return False
        return bool(metric.merit(weighted.value) > metric.merit(unweighted.value))

    def _ask(self, draws: Draws | None, at_random: bool = False) -> optuna.Trial:
        """A trial of the given draws, or of whatever the sampler chooses."""
        if draws:
            self.study.enqueue_trial(draws)
        sampler = self.study.sampler
        if at_random:  # In a small space the model-based sampler keeps returning to its favourite.
            self.study.sampler = optuna.samplers.RandomSampler(
                self.plan.seed + len(self.study.trials)
            )
        trial = self.study.ask(self.plan.space.distributions)
        self.study.sampler = sampler
        return trial

    def _tell(self, trial: optuna.Trial, record: Record) -> None:
        self.study.tell(
            trial, -inf if record.value is None else self.plan.metric.merit(record.value)
        )

    def _try(self, candidate: Candidate, deadline: float, reserve: float) -> Record | None:
        """Fit a setting's folds, a few at a time until it is hopeless. None if time runs out."""
        plan, started, fold_count = self.plan, monotonic(), len(self.splits)
        draws, balanced, trial = candidate
        record = Record(draws, balanced, state="complete", seconds=0.0, folds=[])
        # `remedies` needs all that the estimator's own settings predict, not only for the metric.
        for_remedies = bool(plan.class_weight and not draws)
        only_for = None if for_remedies else plan.metric
        checkpoints = CHECKPOINTS[plan.method] if trial else ()
        stops = [stop for stop in checkpoints if stop < fold_count]
        predictions: list[Rows] = []
        for done, stop in pairwise([0, *stops, fold_count]):
            rounds = ceil((stop - done) / plan.workers.count)
            if self.best and monotonic() + (rounds + reserve) * self.fit_seconds > deadline:
                return None
            fits_started = monotonic()
            try:
                predictions += self.folds(plan.params(record), self.splits[done:stop], only_for)
                record.folds += self._scores(predictions[done:])
            except Exception as error:
                self.first_error = self.first_error or error
                text = f"{type(error).__name__}: {error}"
                seconds = monotonic() - started
                return Record(draws, balanced, "failed", seconds, folds=[], error=text)
            self.fit_seconds = max(self.fit_seconds, (monotonic() - fits_started) / rounds)
            if stop < fold_count and trial and self._hopeless(record, trial):
                record.state = "stopped"
                break
        if for_remedies:
            self.own_predictions[balanced] = predictions
        record.seconds = monotonic() - started
        record.value = self._value(record)
        return record

    def _scores(self, predictions: Sequence[Rows]) -> list[float]:
        metric = self.plan.metric
        scores = [score(metric, fold) for fold in predictions]
        if not np.isfinite(scores).all():
            raise InputError(f"{metric.name} is undefined in a fold: {metric.undefined}")
        return scores

    def _value(self, record: Record) -> float:
        """The mean over its folds. If it was stopped, this allows for those being easy or hard."""
        value, best = float(np.mean(record.folds)), self.best
        if record.state == "stopped" and best:
            value += float(np.mean(best.folds) - np.mean(best.folds[: len(record.folds)]))
        return value

    def folds(self, params: Settings, splits: Sequence[Split], metric: Metric | None) -> list[Rows]:
        """Each split's held-out predictions; given a metric, only those that it needs."""
        calls = [
            (self.plan.model(params), self.data.take(train), self.data.take(test), metric)
            for train, test in splits
        ]
        parts = []
        for part in self.plan.workers.map(held_out, calls):
            if isinstance(part, Exception):
                raise part
            parts.append(part)
        return parts

    def _hopeless(self, record: Record, trial: optuna.Trial) -> bool:
        """Whether it trails the best setting on the same folds by over a standard error."""
        merit, done, best = self.plan.metric.merit, len(record.folds), self.best
        if best is None:
            return False
        if self.plan.method == "halving":
            trial.report(merit(float(np.mean(record.folds))), done)
            return trial.should_prune()

        def gaps(other: Record) -> Array:
            return np.asarray(
                merit(np.array(other.folds[:done])) - merit(np.array(best.folds[:done]))
            )

        def error(other: Record) -> float:
            return float(gaps(other).std(ddof=1) / done**0.5)

        # Its own error rests on two folds, so it is steadied by that of the other settings.
        far_enough = [other for other in (*self.records, record) if len(other.folds) >= done]
        rivals = [other for other in far_enough if other is not best]
        typical = np.median([error(rival) for rival in rivals])
        return bool(gaps(record).mean() < -(error(record) + typical) / 2)

    def importances(self) -> dict[str, float]:
        """Each parameter's share in what sets the best trials apart, if there is enough to tell."""
        values = {record.value for record in self._drawn_records() if record.value is not None}
        if len(values) < FEWEST_VALUES_FOR_IMPORTANCE or len(self.plan.space.dimensions) < 2:
            return {}
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.suppress(ValueError, RuntimeError),
        ):
            evaluator = optuna.importance.PedAnovaImportanceEvaluator()
            found = optuna.importance.get_param_importances(self.study, evaluator=evaluator)
            return {name: float(share) for name, share in found.items() if np.isfinite(share)}
        return {}
