"""One search for the best settings on some data."""

from collections.abc import Iterator, Sequence
from time import monotonic

import numpy as np

from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.verbs.comparison.ranking import is_clear_lead
from scorewell.verbs.models.data import Split, TrainingData
from scorewell.verbs.models.fitting import stack
from scorewell.verbs.models.fold_tests import gain_of
from scorewell.verbs.models.folds import OutOfFold
from scorewell.verbs.models.learning import is_worse_otherwise, squared_error
from scorewell.verbs.models.tuning import course
from scorewell.verbs.models.tuning.clock import Budget, Costs
from scorewell.verbs.models.tuning.course import Stage
from scorewell.verbs.models.tuning.pace import Pace
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.sampler import Sampler
from scorewell.verbs.models.tuning.spaces import Draws
from scorewell.verbs.models.tuning.study import Record, Schedule
from scorewell.verbs.models.tuning.trials import Fitter, Order, Outcome, OutOfTimeError

MOST_SKIPS = 5
"""When so many settings in a row are too dear for the time that is left, the search ends."""


class Search:
    """Call `run`. `best` is sound whenever it stops, even on an interrupt."""

    def __init__(
        self,
        plan: Plan,
        data: TrainingData,
        splits: Sequence[Split],
        name: str,
        balanced: bool | None = None,
    ) -> None:
        """`balanced` says whether to weight the classes, if that is already decided."""
        self.plan, self.data, self.name, self.balanced = plan, data, name, balanced
        self.records = plan.store.load(name)
        self.splits = self._splits_to_use(splits)
        smallest = course.SMALLEST_TELLING_SAMPLE if plan.boosting else course.SMALLEST_SAMPLE
        self.stages = course.stages(data, self.splits, plan.method, smallest, plan.options.seed)
        self.fitter, self.costs, self.budget = Fitter.of(plan, data), Costs(plan), Budget()
        self.first_error: Exception | None = None
        self.best: Record | None = None
        self.too_slow: list[Record] = []
        """Those that would be the best, were there time to fit them on all the rows."""
        self._predictions: dict[str, list[Rows]] = {}
        """By key, those of the best and of the estimator's own settings, at their last stage."""
        seed = plan.options.seed + len(self.records)  # Or a resumed run would repeat its draws.
        self.sampler = Sampler(plan.drawn_space, plan.method == "bayes", seed)
        self._candidates = self._untried()
        for record in self.records:
            self._take_note(record)

    def _splits_to_use(self, splits: Sequence[Split]) -> list[Split]:
        metric = self.plan.metric
        if metric.source.reads == "scores":
            assert self.data.strata is not None
            splits = [each for each in splits if np.ptp(self.data.strata[each.test])]
            if not splits:
                raise InputError(
                    f"no fold has rows of two classes, and {metric.title} is computed within "
                    "folds; use fewer folds, or another metric"
                )
        if self.plan.every_fold:
            return list(splits)
        resumed = (len(record.folds) for record in self.records)
        return list(splits[: max([course.folds_needed(self.data, splits), *resumed])])

    def own(self, balanced: bool = False) -> Record | None:
        """The record of the estimator's own settings, with or without class weights."""
        own = (record for record in self.records if not record.draws)
        return next((record for record in own if record.balanced == balanced), None)

    def run(self, trials: float, budget: Budget) -> None:
        """Search until there are that many trials, or the time is used."""
        self.budget, skips = budget, 0
        for record in (self.own(), self.best):  # An earlier run may have had less time.
            if record and record.state == "complete" and not self.stages[-1].is_done(record):
                self._try(record)
        while len(self.records) < trials and skips < MOST_SKIPS:
            if self.records and budget.left(self.best) <= 0:
                return
            record = next(self._candidates, None)
            if record is None:
                return
            skips = 0 if self._try(record) else skips + 1

    def _untried(self) -> Iterator[Record]:
        """The estimator's own settings, then the planned ones, then the drawn."""
        plan, sampler = self.plan, self.sampler

        def record(draws: Draws, balanced: bool) -> Record:
            return Record(draws, balanced, state="complete", seconds=0.0, folds=[])

        def own_settings(balanced: bool) -> list[Record]:
            undecided = plan.class_weight and self.balanced is None
            wanted = undecided or balanced == bool(self.balanced)
            return [record({}, balanced)] if wanted and self.own(balanced) is None else []

        yield from own_settings(balanced=False)
        if self.plan.may_be_balanced or not self.budget.timed:  # Otherwise it is only for show.
            yield from own_settings(balanced=True)
        balanced = bool(self.balanced or (self.best and self.best.balanced))
        planned = list(plan.drawn_space.grid()) if plan.method == "grid" else []
        if self.budget.timed:
            planned.sort(key=lambda draws: self.costs.work(plan.space.decode(draws)))
        starts = (sampler.completed(some) for some in plan.starts if not self._has_tried(some))
        for source in (planned, starts):
            yield from (record(draws, balanced) for draws in sampler.untried(source))
        yield from own_settings(balanced=True)
        if plan.method != "grid":
            yield from (record(draws, balanced) for draws in sampler.drawn())

    def _has_tried(self, some: Draws) -> bool:
        return any(some.items() <= record.draws.items() for record in self.records)

    def _try(self, record: Record) -> bool:
        """Take a setting through the stages while it has hope. False if there was no time to."""
        started, reached = monotonic(), course.reach(record)
        try:
            predictions = self._run_stages(record)
        except Exception as error:
            self.first_error = self.first_error or error
            record.state, record.error = "failed", f"{type(error).__name__}: {error}"
            record.folds, record.samples, record.value, predictions = [], {}, None, []
        else:
            if course.reach(record) == reached and record.state == "complete":
                return False
            self._judge(record, predictions)
        record.seconds += monotonic() - started
        self.plan.store.add(self.name, record)
        if all(record is not other for other in self.records):
            self.records.append(record)
            self.plan.tick()
        self._take_note(record)
        if predictions and (record is self.best or not record.draws):
            self._predictions[record.key] = predictions
        return True

    def _run_stages(self, record: Record) -> list[Rows]:
        """Gives the predictions at the last stage that it reaches."""
        plan, predictions = self.plan, self._predictions.get(record.key, []).copy()
        pace = Pace(plan, self.stages, self.costs, self.budget, self.best)
        for stage in pace.stages_for(record):
            order = pace.order(record, stage)
            if order is None:
                break
            try:
                outcomes = self.fitter.outcomes(order, stage.splits)
            except OutOfTimeError:
                record.state = "complete" if course.has_started(record) else "stopped"
                break
            if not stage.folds_before:
                predictions = []
            predictions += [outcome.predictions for outcome in outcomes]
            self._note_stage(record, stage, order, outcomes)
            others = [other for other in self.records if other is not record]
            may_stop = bool(record.draws) and stage is not self.stages[-1]
            best = self.best if may_stop and self.best is not record else None
            if best and course.is_hopeless(plan.metric, plan.method, record, best, others):
                record.state = "stopped"
                break
        return predictions

    def _note_stage(
        self, record: Record, stage: Stage, order: Order, outcomes: Sequence[Outcome]
    ) -> None:
        values = [self.plan.value_of(outcome.predictions) for outcome in outcomes]
        cost = max((outcome.cost for outcome in outcomes), key=lambda cost: cost.fit)
        self.costs.learn(order.params, cost, record.cost)
        record.cost = cost
        found = [outcome.schedule for outcome in outcomes if outcome.schedule]
        if found:
            earlier = [record.schedule] * stage.folds_before if record.schedule else []
            record.schedule = _mean_schedule([*earlier, *found])
        if stage.sample is None:
            record.folds = [*record.folds, *values]
        else:
            record.samples = record.samples | {stage.sample: values[0]}

    def _judge(self, record: Record, predictions: Sequence[Rows]) -> None:
        """Give it its value, and see whether it deserves to replace the best."""
        if not course.has_started(record):
            return
        best, own = self.best, self.own()
        record.value = course.latest_value(record)
        if best and course.reach(record) < course.reach(best):
            record.state = "stopped" if record.draws else record.state
            if shared := course.shared_values(record, best):
                # This allows for its stages being easier or harder than all of the best's.
                record.value = shared[0] + course.latest_value(best) - shared[1]
        if record.state != "complete":
            return
        if len(predictions) == max(len(record.folds), 1):
            record.squared_error = squared_error(stack(predictions))
        leads = best is None or course.beats(self.plan.metric, record, best)
        if own and own is not record and own.state == "complete" and leads:
            record.passed_over = not self._is_worth_it(record, predictions, own)

    def _is_worth_it(self, record: Record, predictions: Sequence[Rows], own: Record) -> bool:
        """A setting that is worse in other ways needs a clear gain on the estimator's own."""
        alike = course.reach(record) == course.reach(own) and record.squared_error is not None
        worse = alike and is_worse_otherwise(record.squared_error, own.squared_error)
        if not (worse or (record.balanced and not record.draws)):
            return True
        if course.reach(record) != course.reach(own):
            return False
        splits, options = self.last_splits(record), self.plan.options
        ours = OutOfFold(self.data, splits, predictions, options)
        theirs = OutOfFold(self.data, splits, self.predictions(own), options)
        return is_clear_lead(gain_of(self.plan.metric, ours, theirs), self.plan.metric)

    def _take_note(self, record: Record) -> None:
        if record.draws:
            merit = None if record.value is None else float(self.plan.metric.merit(record.value))
            self.sampler.tell(record.draws, merit)
        challengers = [record]
        if record is self.best and (record.state != "complete" or record.passed_over):
            self.best, challengers = None, self.records  # It fell at a later stage.
        for challenger in challengers:
            self._challenge(challenger)

    def _challenge(self, record: Record) -> None:
        allowed = self.plan.may_be_balanced or not record.balanced
        if record.state != "complete" or record.passed_over or not allowed:
            return
        if self.best is None or course.beats(self.plan.metric, record, self.best):
            if self.budget.affords(record):
                self.best = record
            else:
                self.too_slow.append(record)

    def last_splits(self, record: Record) -> Sequence[Split]:
        if record.folds:
            return self.splits[: len(record.folds)]
        return next(each.splits for each in reversed(self.stages) if each.is_done(record))

    def predictions(self, record: Record) -> list[Rows]:
        """At its last stage. A study keeps none, so a resumed setting is fitted again."""
        if len(self._predictions.get(record.key, ())) != len(self.last_splits(record)):
            order = Order(self.plan.params(record))
            outcomes = self.fitter.outcomes(order, self.last_splits(record))
            self._predictions[record.key] = [outcome.predictions for outcome in outcomes]
        return self._predictions[record.key]


def _mean_schedule(found: Sequence[Schedule]) -> Schedule:
    rounds, rows = np.mean([(each.rounds, each.rows) for each in found], 0).round().tolist()
    return Schedule(found[0].rate, int(rounds), int(rows), all(each.converged for each in found))
