"""One tuning run: search, estimate the score, and fit the model, all by the deadline."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import inf, nan
from time import monotonic

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier

from scorewell.errors import InputError, option, plural
from scorewell.results.tuning import Remedy, Trial, Tuning
from scorewell.tasks.base import Estimator
from scorewell.verbs.models.estimators import Settings, configured, innermost, with_own_threads
from scorewell.verbs.models.fitting import fit
from scorewell.verbs.models.folds import OutOfFold
from scorewell.verbs.models.tuning.boosting import boost
from scorewell.verbs.models.tuning.clock import Budget
from scorewell.verbs.models.tuning.course import reach
from scorewell.verbs.models.tuning.estimate import Estimation, HeldOut, Nesting
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.remedies import remedies
from scorewell.verbs.models.tuning.search import Search
from scorewell.verbs.models.tuning.study import Record
from scorewell.verbs.models.tuning.verdict import verdict

# Shares of the time. They were chosen on the development data of `benchmarks.tuning`.
NESTED_SEARCH = 0.2
"""For the main search, when five more follow on four fifths of the rows each."""
LEAST_SEARCH, FEW_TRIALS = 0.45, 4
"""What it gets in any case, unless the final fit needs it; and under nesting, for few trials."""
NESTED_FITS = 0.25
"""For the slow fits of boosting, under nesting."""
USABLE = 0.97
"""The rest is for the work between fits."""
LEAST_FINAL_FIT = 0.7
"""Of its predicted time: what a booster's final fit gets even when the deadline has passed."""
SLOWING, MOST_SLOWING = 4.0, 10.0
"""How many times lower a booster's final learning rate is: as wished, and if time is left."""


@dataclass
class Run:
    plan: Plan
    nesting: Nesting
    trials: float
    deadline: float

    def __post_init__(self) -> None:
        self.data, self.started = self.nesting.data, monotonic()
        self.seconds = USABLE * (self.deadline - self.started)
        self.deadline = self.started + self.seconds
        self.main = Search(self.plan, *self.nesting.of_main_search(), "main")
        self.notes: list[str] = []

    @property
    def _nested(self) -> bool:
        return bool(self.nesting.outer) and not self.nesting.locked

    def result(self) -> Tuning:
        main, plan = self.main, self.plan
        treatments: list[Remedy] = []
        interrupted, held_out, slowing = False, None, 1.0
        try:
            # Poor settings warn. The final fit, outside this block, still may.
            with warnings.catch_warnings(action="ignore"):
                self._search()
                chosen, treatments = self._chosen(), remedies(main)
                slowing = self._slowing(chosen)
                held_out = self._estimate(chosen, slowing)
        except KeyboardInterrupt:
            if not main.best:
                raise
            chosen, interrupted, slowing = main.best, True, 1.0
            self.notes.append("The run was interrupted; these are the best settings so far.")
        if held_out and held_out.keeps_own:
            chosen = main.own() or chosen
        result = Tuning(
            verdict="",
            estimator=type(innermost(plan.estimator)[1]).__name__,
            metric=plan.metric.name,
            better=plan.metric.better,
            method=plan.method,
            rows=len(self.data),
            params={},
            trials=list(self._trials(chosen)),
            importances=main.sampler.importances(),
            remedies=treatments,
            interrupted=interrupted,
            confidence=plan.options.confidence,
            threshold=self._threshold(chosen, held_out),
        )
        if held_out:
            result = self._with_score(result, held_out)
        model, params = self._final_fit(chosen, slowing)
        if result.threshold is not None:
            model = self._at_threshold(model, result.threshold)
        result = replace(result, params=params, _model=model, notes=[*self._notes(chosen)])
        out_of_time = self.deadline < inf and self._learnt_nothing(interrupted)
        return replace(result, verdict=verdict(result, plan.metric, chosen.value, out_of_time))

    # The search and its time.

    def _search(self) -> None:
        if self.deadline == inf:
            self.main.run(self.trials, Budget())
            return
        if self._nested:
            self.main.run(self.trials, self._budget(NESTED_SEARCH))
            self.main.run(min(self.trials, FEW_TRIALS), self._budget(LEAST_SEARCH))
        else:
            self.main.run(self.trials, self._budget(1.0))

    def _budget(self, share: float) -> Budget:
        def wanted_after(record: Record) -> float:
            wished = 0.0 if self._nested else self._cost_of_ending(record, SLOWING)
            return max(self._cost_of_final_fit(record), min(wished, most_wished))

        most_wished = (1 - LEAST_SEARCH) * self.seconds
        whole = min(share, LEAST_SEARCH) * self.seconds
        ends = self.started + share * self.seconds
        return Budget(self.deadline, ends, whole, wanted_after, self._cost_of_final_fit)

    def _cost_of_final_fit(self, record: Record, slowing: float = 1.0) -> float:
        threads = self.plan.workers.threads_each(1)
        return self.main.costs.of_fit(record, len(self.data), threads, slowing)

    def _cost_of_ending(self, record: Record, slowing: float) -> float:
        """Of the final fit, and of those for the score."""
        scoring = (self.main.costs.of_scoring(record, each, slowing) for each in self.nesting.outer)
        return self._cost_of_final_fit(record, slowing) + sum(scoring)

    def _slowing(self, chosen: Record) -> float:
        """The most that there is time for."""
        if self.deadline == inf or chosen.schedule is None:
            return SLOWING if chosen.schedule else 1.0
        left = self.deadline - monotonic()
        if self._nested:
            left = min(left, NESTED_FITS * self.seconds)
        choices = np.geomspace(MOST_SLOWING, 1, 40).tolist()
        return next((each for each in choices if self._cost_of_ending(chosen, each) <= left), 1.0)

    def _chosen(self) -> Record:
        main = self.main
        if main.best:
            return main.best
        if main.too_slow:  # The deadline will be missed in any case, so by as little as may be.
            return min(main.too_slow, key=self._cost_of_final_fit)
        own = main.own()
        if own and own.state == "stopped":
            return own
        error = next(record.error for record in main.records if record.error)
        raise InputError(f"every fit failed, the first with {error}") from main.first_error

    def _learnt_nothing(self, interrupted: bool) -> bool:
        """Whether more trials were wanted, and no setting of the space has been tried."""
        tried = any(record.draws for record in self.main.records)
        return not (tried or interrupted) and len(self.main.records) < self.trials

    # The score and the model.

    def _estimate(self, chosen: Record, slowing: float) -> HeldOut | None:
        if not self.nesting.outer:
            return None
        deadline = self.deadline
        if deadline < inf:
            deadline -= self._cost_of_final_fit(chosen, slowing)
        estimation = Estimation(self.main, self.nesting, chosen, slowing, deadline)
        held_out = estimation.run()
        self.notes += estimation.notes
        return held_out

    def _with_score(self, result: Tuning, held_out: HeldOut) -> Tuning:
        evaluation, scored_by = held_out.evaluation, self.nesting.scored_by
        estimate = evaluation[self.plan.metric.name]
        return replace(
            result,
            score=replace(estimate, method=f"{scored_by}; {estimate.method}"),
            scored_by=scored_by,
            gain=held_out.gain,
            evaluation=evaluation,
            findings=evaluation.findings,
        )

    def _threshold(self, chosen: Record, held_out: HeldOut | None) -> float | None:
        options, main = self.plan.options, self.main
        if options.rule is None:
            return options.declared.threshold
        if held_out:
            return held_out.evaluation.threshold
        folds = OutOfFold(main.data, main.last_splits(chosen), main.predictions(chosen), options)
        if unmet := folds.pooled.settled.unmet_goal:
            self.notes.append(unmet)
        return folds.pooled.settled.task.threshold

    def _final_fit(self, chosen: Record, slowing: float) -> tuple[Estimator, Settings]:
        """The model, and the settings that it has: the deadline may cut a booster's rounds."""
        plan, rounds = self.plan, self.plan.boosting and self.plan.boosting.rounds.parameter
        params = plan.params(chosen, len(self.data), slowing)
        # However late it is, a model with few of its rounds would be of no use.
        least = LEAST_FINAL_FIT * self._cost_of_final_fit(chosen, slowing)
        deadline = max(self.started + self.seconds / USABLE, monotonic() + least)

        def job(threads: int) -> tuple[Estimator, Settings]:
            model = configured(plan.estimator, params, plan.options.seed, threads)
            if not (rounds and rounds in params):
                return fit(model, self.data, threads), params
            boosted = boost(model, self.data, threads, deadline)
            return boosted.model, params | ({rounds: boosted.rounds} if boosted.late else {})

        ((model, settings),) = plan.workers.run([job])
        return with_own_threads(model, plan.estimator), settings

    def _at_threshold(self, model: Estimator, threshold: float) -> Estimator:
        positive = self.data.target[self.data.rows.truth.argmax()]
        wrapper = partial(FixedThresholdClassifier, threshold=threshold, pos_label=positive)
        return wrapper(FrozenEstimator(model)).fit(self.data.features, self.data.target)

    # What is said of it.

    def _trials(self, chosen: Record) -> Iterator[Trial]:
        for place, record in enumerate(self.main.records):
            short = record.state == "complete" and reach(record) < reach(chosen)
            yield Trial(
                number=place,
                params=self.plan.params(record),
                state="stopped" if short else record.state,
                seconds=record.seconds,
                value=nan if record.value is None else record.value,
                error=record.error,
            )

    def _notes(self, chosen: Record) -> Iterator[str]:
        main, more = self.main, f"allow more {option('seconds')}"
        if errors := [record.error for record in main.records if record.error]:
            yield f"{plural(len(errors), 'trial')} failed, the first with {errors[0]}"
        if passed_over := sum(record.passed_over for record in main.records):
            yield (
                f"{plural(passed_over, 'setting')} scored a little better, but not clearly, and "
                "had larger squared errors than the estimator's own, or class weights."
            )
        if chosen.samples and not chosen.folds and len(main.records) > 1:
            yield f"Settings were compared on a sample of {max(chosen.samples):,} rows; {more}."
        if any(record is not chosen for record in main.too_slow):
            yield f"A setting that may be better was too slow to fit on all the rows; {more}."
        yield from self.notes
