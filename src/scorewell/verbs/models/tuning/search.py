"""One search for the best settings on some data."""

from collections.abc import Iterator, Sequence
from time import monotonic

import numpy as np

from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.verbs.comparison.ranking import is_clear_lead
from scorewell.verbs.models.data import Split, TrainingData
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
        self._predictions: dict[str, dict[int, Rows]] = {}
        """Those of the best and of the own settings, by the record's key and the split's `id`."""
        seed = plan.options.seed + len(self.records)  # Or a resumed run would repeat its draws.
        self.sampler = Sampler(plan.drawn_space, plan.method == "bayes", seed)
        self._candidates = self._untried()
        for record in self.records:
            self._tell_sampler(record)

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
        self._choose_best_anew()
        for record in (self.best, self.own()):  # An earlier run may have had less time.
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
            self._run_stages(record)
            if course.reach(record) == reached and (record.draws or self._is_listed(record)):
                return False
            self._judge(record)
        except Exception as error:
            self.first_error = self.first_error or error
            record.state, record.error = "failed", f"{type(error).__name__}: {error}"
            record.folds, record.samples, record.value = [], {}, None
        record.seconds += monotonic() - started
        self.plan.store.add(self.name, record)
        if not self._is_listed(record):
            self.records.append(record)
            self.plan.tick()
        self._tell_sampler(record)
        self._update_best(record)
        return True

    def _is_listed(self, record: Record) -> bool:
        return any(record is other for other in self.records)

    def _run_stages(self, record: Record) -> None:
        plan, best = self.plan, self.best
        pace = Pace(plan, self.stages, self.costs, self.budget, best)
        others = [other for other in self.records if other is not record]
        for stage in pace.stages_for(record):
            order = pace.order(record, stage)
            if order is None:
                return
            try:
                outcomes = self.fitter.outcomes(order, stage.splits)
            except OutOfTimeError:
                return
            self._note_stage(record, stage, order, outcomes)
            may_stop = record.draws and record is not best and stage is not self.stages[-1]
            if (
                may_stop
                and best
                and course.is_hopeless(plan.metric, plan.method, record, best, others)
            ):
                record.state = "stopped"
                return

    def _note_stage(
        self, record: Record, stage: Stage, order: Order, outcomes: Sequence[Outcome]
    ) -> None:
        parts = [outcome.predictions for outcome in outcomes]
        values = [self.plan.value_of(rows) for rows in parts]
        errors = [error for error in map(squared_error, parts) if error is not None]
        if stage.sample is None:
            done = stage.folds_before
            record.folds = [*record.folds[:done], *values]
            if len(record.fold_errors) >= done:
                record.fold_errors = [*record.fold_errors[:done], *errors]
        else:
            record.samples = record.samples | {stage.sample: values[0]}
            record.sample_errors = record.sample_errors | dict(
                zip([stage.sample], errors, strict=False)
            )
        cost = max((outcome.cost for outcome in outcomes), key=lambda cost: cost.fit)
        self.costs.learn(order.params, cost, record.cost)
        record.cost = cost
        if found := [outcome.schedule for outcome in outcomes if outcome.schedule]:
            earlier = [record.schedule] * stage.folds_before if record.schedule else []
            record.schedule = _mean_schedule([*earlier, *found])
        kept = self._predictions.setdefault(record.key, {})
        kept |= dict(zip(map(id, stage.splits), parts, strict=True))

    def _judge(self, record: Record) -> None:
        """Give it its value, and see whether it deserves to replace the best."""
        if not course.has_started(record):
            return
        best, own = self.best, self.own()
        record.value = course.latest_value(record)
        shared = course.shared_values(record, best) if best else None
        if best and shared and course.reach(record) < course.reach(best):
            # This allows for its stages being easier or harder than all of the best's.
            record.value = shared[0] + course.latest_value(best) - shared[1]
        leads = best is None or best is record or course.beats(self.plan.metric, record, best)
        if leads and record.state == "complete" and own and own is not record:
            record.passed_over = not self._is_worth_it(record, own)

    def _is_worth_it(self, record: Record, own: Record) -> bool:
        """Class weights, or a larger squared error, need a clear gain on the own settings."""
        plan, errors = self.plan, course.shared_errors(record, own)
        if plan.weights_classes(record) and not plan.may_be_balanced:
            return False
        if not (plan.weights_classes(record) or (errors and is_worse_otherwise(*errors))):
            return True
        splits = self.splits_of(record, own)
        if not splits:
            return True
        ours, theirs = (self.out_of_fold(each, splits) for each in (record, own))
        return is_clear_lead(gain_of(plan.metric, ours, theirs), plan.metric)

    def _tell_sampler(self, record: Record) -> None:
        if record.draws:
            merit = None if record.value is None else float(self.plan.metric.merit(record.value))
            self.sampler.tell(record.draws, merit)

    def _update_best(self, record: Record) -> None:
        if record is self.best and not self._may_win(record):  # It fell at a later stage.
            self._choose_best_anew()
        self._challenge(record)
        kept = {each.key for each in self.records if each is self.best or not each.draws}
        self._predictions = {key: rows for key, rows in self._predictions.items() if key in kept}

    def _choose_best_anew(self) -> None:
        self.best, self.too_slow = None, []
        for record in self.records:
            self._challenge(record)

    def _may_win(self, record: Record) -> bool:
        allowed = self.plan.may_be_balanced or not self.plan.weights_classes(record)
        finished = record.state == "complete" and course.has_started(record)
        return allowed and finished and not record.passed_over

    def _challenge(self, record: Record) -> None:
        if not self._may_win(record):
            return
        if self.best is None or course.can_replace(self.plan.metric, record, self.best):
            if self.budget.affords(record):
                self.best = record
            else:
                self.too_slow.append(record)

    def splits_of(self, *records: Record) -> Sequence[Split]:
        """Those of the last stage that they have all run."""
        if folds := min(len(record.folds) for record in records):
            return self.splits[:folds]
        samples = (stage for stage in reversed(self.stages) if stage.sample)
        return next((each.splits for each in samples if all(map(each.is_done, records))), ())

    def out_of_fold(self, record: Record, splits: Sequence[Split]) -> OutOfFold:
        """A study keeps no predictions, so a resumed setting is fitted again."""
        kept = self._predictions.setdefault(record.key, {})
        if missing := [split for split in splits if id(split) not in kept]:
            outcomes = self.fitter.outcomes(Order(self.plan.params(record)), missing)
            kept |= {
                id(split): each.predictions for split, each in zip(missing, outcomes, strict=True)
            }
        parts = [kept[id(split)] for split in splits]
        return OutOfFold(self.data, splits, parts, self.plan.options)


def _mean_schedule(found: Sequence[Schedule]) -> Schedule:
    rounds, rows = np.mean([(each.rounds, each.rows) for each in found], 0).round().tolist()
    return Schedule(found[0].rate, int(rounds), int(rows), all(each.converged for each in found))
