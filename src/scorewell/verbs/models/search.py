"""One search for the best settings on some data."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil, inf
from time import monotonic
from typing import Any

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
from scorewell.verbs.models.spaces import Space
from scorewell.verbs.models.study import Record, Store

METHODS = ("bayes", "grid", "random", "halving")
RANDOM_TRIALS = 6
"""Before the model-based sampler has enough to learn from; chosen with `benchmarks.tuning`."""
MOST_REPEATS = 200
"""A sampler that draws this many known settings in a row has used up its space."""
CHECKPOINTS = {"bayes": (2,), "random": (2,), "halving": (1, 2, 4), "grid": ()}
"""After how many folds a hopeless setting is stopped."""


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

    def params(self, record: Record) -> dict[str, Any]:
        weights = {self.class_weight: "balanced"} if record.balanced and self.class_weight else {}
        return self.space.decode(record.draws) | weights

    def model(self, params: dict[str, Any]) -> Estimator:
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
    """Each fold's, by the estimator's own settings: with class weights, and without."""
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
        for record in self.records:
            if record.draws:
                self._tell(self._ask(record.draws), record)

    @property
    def best(self) -> Record | None:
        """The first of the best, so that a tie goes to the estimator's own settings."""
        complete = (record for record in self.records if record.state == "complete")
        return max(complete, key=lambda record: self.plan.metric.merit(record.value), default=None)

    def run(self, deadline: float, reserve: float = 0.0) -> None:
        """Search until the trials or the time are used, leaving time for `reserve` full fits."""
        plan, repeats = self.plan, 0
        planned, size = self._planned(), plan.space.size()
        while len(self.records) < plan.trials and repeats < MOST_REPEATS:
            draws, balanced = next(planned, (None, self._keeps_balance()))
            drawn = sum(bool(record.draws) for record in self.records)
            if draws is None and (plan.method == "grid" or drawn >= size):
                return
            trial = None if draws == {} else self._ask(draws, at_random=repeats > 0)
            draws = trial.params if trial else {}
            same = (
                r for r in self.records if r.draws == draws and (draws or r.balanced == balanced)
            )
            record = next(same, None)
            repeats = repeats + 1 if record and trial else 0
            if record is None:
                if not (record := self._try(draws, balanced, trial, deadline, reserve)):
                    return
                plan.store.add(self.name, record)
                self.records.append(record)
                plan.tick()
            if trial:
                self._tell(trial, record)

    def _planned(self) -> Iterator[tuple[dict[str, Any], bool]]:
        plan = self.plan
        yield {}, False
        if plan.class_weight:
            yield {}, True
        draws = ParameterGrid(plan.space.grid()) if plan.method == "grid" else plan.space.starts
        for each in draws:
            if not any(record.draws == each for record in self.records):
                yield each, self._keeps_balance()

    def _keeps_balance(self) -> bool:
        """Class weights distort probabilities, so they stay only where they help a label metric."""
        metric = self.plan.metric
        values = [record.value for record in self.records[:2] if record.value is not None]
        labels = self.plan.class_weight and metric.source.reads == "predictions"
        return bool(
            labels and len(values) == 2 and metric.merit(values[1]) > metric.merit(values[0])
        )

    def _ask(self, draws: dict[str, Any] | None, at_random: bool = False) -> optuna.Trial:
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

    def _try(
        self,
        draws: dict[str, Any],
        balanced: bool,
        trial: optuna.Trial | None,
        deadline: float,
        reserve: float,
    ) -> Record | None:
        """One setting's folds, in rounds. None if the time ran out."""
        plan, start, count = self.plan, monotonic(), len(self.splits)
        record = Record(draws, balanced, "complete", 0.0, [])
        keep, parts = bool(plan.class_weight and not draws), []
        checkpoints = CHECKPOINTS[plan.method] if trial else ()
        for done, end in pairwise([0, *(n for n in checkpoints if n < count), count]):
            rounds = ceil((end - done) / plan.workers.count)
            if self.best and monotonic() + (rounds + reserve) * self.fit_seconds > deadline:
                return None
            began = monotonic()
            try:
                parts += self.folds(
                    plan.params(record), self.splits[done:end], None if keep else plan.metric
                )
                record.folds += [score(plan.metric, part) for part in parts[done:]]
                if not np.isfinite(record.folds).all():
                    raise InputError(
                        f"{plan.metric.name} is undefined in a fold: {plan.metric.undefined}"
                    )
            except Exception as error:
                self.first_error = self.first_error or error
                text = f"{type(error).__name__}: {error}"
                return Record(draws, balanced, "failed", monotonic() - start, [], error=text)
            self.fit_seconds = max(self.fit_seconds, (monotonic() - began) / rounds)
            if end < count and trial and self._hopeless(record, trial):
                record.state = "stopped"
                break
        if keep:
            self.own_predictions[balanced] = parts
        record.seconds, record.value = monotonic() - start, float(np.mean(record.folds))
        best = self.best
        if record.state == "stopped" and best:  # Allow for its folds being easy or hard.
            record.value += float(np.mean(best.folds) - np.mean(best.folds[: len(record.folds)]))
        return record

    def folds(
        self, params: dict[str, Any], splits: Sequence[Split], metric: Metric | None
    ) -> list[Rows]:
        calls = [
            (self.plan.model(params), self.data.take(a), self.data.take(b), metric)
            for a, b in splits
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
        rivals = [r for r in (*self.records, record) if r is not best and len(r.folds) >= done]
        typical = np.median([error(rival) for rival in rivals])
        return bool(gaps(record).mean() < -(error(record) + typical) / 2)

    def importances(self) -> dict[str, float]:
        values = {record.value for record in self.records if record.draws}
        if len(values - {None}) < 8 or len(self.plan.space.dimensions) < 2:
            return {}
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.suppress(ValueError, RuntimeError),
        ):
            evaluator = optuna.importance.PedAnovaImportanceEvaluator()
            found = optuna.importance.get_param_importances(self.study, evaluator=evaluator)
            return {name: float(share) for name, share in found.items() if np.isfinite(share)}
        return {}
