"""One tuning run: search, estimate the score, and fit the model."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from math import nan
from typing import NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier

from scorewell.errors import InputError, option, plural
from scorewell.results.base import today
from scorewell.results.tuning import Remedy, Trial, Tuning
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.estimators import Settings, configured, innermost, with_own_threads
from scorewell.verbs.models.fitting import fit
from scorewell.verbs.models.splits import notes_on
from scorewell.verbs.models.tuning.boosting import boost
from scorewell.verbs.models.tuning.course import beats, is_telling, reach
from scorewell.verbs.models.tuning.estimate import Estimation, HeldOut, Nesting
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.remedies import remedies
from scorewell.verbs.models.tuning.search import Search
from scorewell.verbs.models.tuning.study import Record
from scorewell.verbs.models.tuning.timetable import (
    LAST_CHANCE,
    LEAST_SEARCH,
    NESTED_SEARCH,
    Timetable,
)
from scorewell.verbs.models.tuning.verdict import verdict

FEW_TRIALS = 4
"""For so many, a nested run's main search may take time from the score."""


class Final(NamedTuple):
    model: Estimator
    params: Settings
    """Those that it has: the deadline may cut a booster's rounds."""


class Run:
    def __init__(
        self, plan: Plan, nesting: Nesting, trials: float, started: float, seconds: float
    ) -> None:
        self.plan, self.nesting, self.trials, self.data = plan, nesting, trials, nesting.data
        self.main = Search(plan, *nesting.of_main_search(), "main")
        self.timetable = Timetable(started, seconds, nesting, self.main.costs)
        self.notes: list[str] = []

    def result(self) -> Tuning:
        main, timetable = self.main, self.timetable
        treatments: list[Remedy] = []
        interrupted, held_out, final = False, None, None
        try:
            with warnings.catch_warnings(action="ignore"):  # Only the final fit's are of use.
                self._search()
                chosen, treatments = self._chosen(), remedies(main)
            slowing = timetable.slowing(chosen)
            if timetable.timed and not timetable.can_be_cut(chosen):
                final = self._final_fit(chosen, slowing)  # If it is slow, only the score suffers.
            deadline = timetable.end_of_score(None if final else chosen, slowing)
            estimation = Estimation(main, self.nesting, chosen, slowing, deadline, self.notes)
            with warnings.catch_warnings(action="ignore"):
                held_out = estimation.run()
        except KeyboardInterrupt:
            if not main.best:
                raise
            chosen, interrupted, slowing = main.best, True, 1.0
            self.notes.append("The run was interrupted; these are the best settings so far.")
        if held_out and held_out.keeps_own and (own := main.own()):
            chosen, final = own, None
        result = self._described(chosen, held_out, final or self._final_fit(chosen, slowing))
        out_of_time = not (interrupted or result.params) and self._learnt_nothing()
        words = verdict(result, self.plan.metric, chosen.value, out_of_time)
        return replace(result, verdict=words, remedies=treatments, interrupted=interrupted)

    def _learnt_nothing(self) -> bool:
        """Whether the clock stopped every other setting before it had enough rows to be judged."""
        drawn = [record for record in self.main.records if record.draws]
        judged = any(record.error or is_telling(record) for record in drawn)
        wanted_more = bool(drawn) or len(self.main.records) < self.trials
        return self.timetable.timed and wanted_more and not judged

    def _search(self) -> None:
        budget = self.timetable.for_search
        if self.nesting.nested:
            self.main.run(self.trials, budget(NESTED_SEARCH))
            if self.timetable.timed and len(self.main.records) < FEW_TRIALS:
                self.main.run(min(self.trials, FEW_TRIALS), budget(LEAST_SEARCH))
            if self.timetable.timed and not (self.main.best and self.main.best.draws):
                self.main.run(self.trials, budget(LAST_CHANCE))
        else:
            self.main.run(self.trials, budget())

    def _chosen(self) -> Record:
        main = self.main
        if main.best:
            return main.best
        if main.too_slow:  # The deadline will be missed in any case, so by as little as may be.
            return self.timetable.quickest(main.too_slow)
        own = main.own()
        if own and own.state == "complete":  # There was no time to try it.
            return own
        error = next(record.error for record in main.records if record.error)
        raise InputError(f"every fit failed, the first with {error}") from main.first_error

    def _final_fit(self, chosen: Record, slowing: float) -> Final:
        plan, deadline = self.plan, self.timetable.end_of_final_fit(chosen, slowing)
        params = plan.params(chosen, len(self.data), slowing)

        def job(threads: int) -> Final:
            model = configured(plan.estimator, params, plan.options.seed, threads)
            if not (plan.boosting and chosen.schedule):
                return Final(fit(model, self.data, threads), params)
            boosted = boost(model, self.data, threads, deadline)
            cut = {plan.boosting.rounds.parameter: boosted.rounds} if boosted.late else {}
            return Final(boosted.model, params | cut)

        (final,) = plan.workers.run([job])
        return final._replace(model=with_own_threads(final.model, plan.estimator))

    def _described(self, chosen: Record, held_out: HeldOut | None, final: Final) -> Tuning:
        plan, main, threshold = self.plan, self.main, self._threshold(chosen, held_out)
        trials = list(self._trials(chosen))
        searched = {name for trial in trials for name in trial.params}
        own = plan.estimator.get_params()
        result = Tuning(
            verdict="",
            date=today(),
            estimator=type(innermost(plan.estimator)[1]).__name__,
            metric=plan.metric.name,
            better=plan.metric.better,
            method=plan.method,
            rows=len(self.data),
            params=final.params,
            own_params={name: value for name, value in own.items() if name in searched},
            trials=trials,
            importances=self.main.sampler.importances(),
            confidence=plan.options.confidence,
            threshold=threshold,
            notes=[*self._notes_on_search(chosen), *self.notes, *notes_on(main.data, main.splits)],
            _model=final.model if threshold is None else self._cut_at(threshold, final.model),
        )
        if held_out is None:
            return result
        evaluation, scored_by = held_out.evaluation, self.nesting.scored_by
        estimate = evaluation[plan.metric.name]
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
        folds = main.out_of_fold(chosen, main.splits_of(chosen))
        if unmet := folds.pooled.settled.unmet_goal:
            self.notes.append(unmet)
        return folds.pooled.settled.task.threshold

    def _cut_at(self, threshold: float, model: Estimator) -> Estimator:
        """The fitted model, wrapped so that it predicts its labels by the threshold."""
        positive = self.data.target[self.data.rows.truth.argmax()]
        wrapper = FixedThresholdClassifier(
            FrozenEstimator(model), threshold=threshold, pos_label=positive
        )
        return wrapper.fit(self.data.features, self.data.target)

    def _trials(self, chosen: Record) -> Iterator[Trial]:
        for place, record in enumerate(self.main.records):
            short = reach(record) < reach(chosen) or record.value is None
            yield Trial(
                number=place,
                params=self.plan.params(record),
                state="stopped" if short and record.state == "complete" else record.state,
                seconds=record.seconds,
                value=nan if record.value is None else record.value,
                error=record.error,
            )

    def _notes_on_search(self, chosen: Record) -> Iterator[str]:
        main, more = self.main, f"allow more {option('seconds')}"
        if errors := [record.error for record in main.records if record.error]:
            yield f"{plural(len(errors), 'trial')} failed, the first with {errors[0]}"
        passed_over = [each for each in main.records if each.passed_over and each.draws]
        if any(beats(self.plan.metric, record, chosen) for record in passed_over):
            yield (
                "A setting that scored a little better was passed over: its gain was not clear, "
                "and it weighted the classes or had a larger squared error than your own."
            )
        if chosen.samples and not chosen.folds and len(main.records) > 1:
            yield f"Settings were compared on a sample of {max(chosen.samples):,} rows; {more}."
        if self.plan.method == "grid" and self.timetable.timed:
            untried = sum(1 for _ in self.plan.space.grid()) - sum(
                bool(r.draws) for r in main.records
            )
            if untried and len(main.records) < self.trials:
                yield f"There was no time for {plural(untried, 'setting')} of the grid; {more}."
        own = main.own()
        if own and own is not chosen and own.value is None and not own.error:
            yield f"The estimator's own settings were too slow to try; {more} to compare them."
        if any(beats(self.plan.metric, record, chosen) for record in main.too_slow):
            yield f"A setting that may be better was too slow to fit on all the rows; {more}."
