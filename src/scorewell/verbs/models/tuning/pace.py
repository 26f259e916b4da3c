"""Where on the course a setting starts, and whether there is time for its next stage."""

from dataclasses import dataclass

from scorewell.verbs.models.tuning.clock import Budget, Costs
from scorewell.verbs.models.tuning.course import SMALLEST_TELLING_SAMPLE, Stage, has_started
from scorewell.verbs.models.tuning.plan import Plan
from scorewell.verbs.models.tuning.study import Record
from scorewell.verbs.models.tuning.trials import Order

STAGE_SHARE = 1 / 3
"""The most of a search's time that a step to more rows may take, so that several are tried."""


@dataclass(frozen=True)
class Pace:
    plan: Plan
    stages: list[Stage]
    costs: Costs
    budget: Budget
    best: Record | None

    def stages_for(self, record: Record) -> list[Stage]:
        """A new setting starts where it can be compared with the best, or one sample sooner."""
        if has_started(record):
            return self.stages[self._furthest(record) + 1 :]
        if self.best is None and self.budget.timed:  # Nothing is known of what a fit costs.
            return self.stages
        start = sum(stage.sample is not None for stage in self.stages)
        if self.best:
            start = start if self.best.folds else self._furthest(self.best)
        if start and not self.plan.boosting:  # Boosting saves time by stopping early instead.
            telling = self.stages[start - 1].rows >= SMALLEST_TELLING_SAMPLE
            if self.budget.timed or (telling and self.plan.method != "grid"):
                start -= 1
        return self.stages[start:]

    def _furthest(self, record: Record) -> int:
        """A study may hold a hold-out that is only part of this course's first folds."""
        done = [
            stage.is_done(record) or bool(stage.sample and record.folds) for stage in self.stages
        ]
        return max((place for place, is_done in enumerate(done) if is_done), default=-1)

    def order(self, record: Record, stage: Stage) -> Order | None:
        """What to fit at a stage, or None if there is no time for it."""
        plan, boosting = self.plan, self.plan.boosting
        # Labels are judged by the probabilities too, and class weights by all that is predicted.
        needs_all = plan.metric.source.reads == "predictions" or not record.draws
        order = Order(plan.params(record), None if needs_all else plan.metric)
        if boosting and record.draws:
            schedule = boosting.settings(boosting.for_search(self.stages[-1].rows))
            order = order._replace(params=order.params | schedule, stops_early=True)
        if not self.budget.timed:
            return order
        rounds = plan.workers.rounds(len(stage.splits))
        left = max(0.0, self.budget.left(self.best) / rounds)
        share = min(left, STAGE_SHARE * self.budget.whole / rounds)
        catches_up = stage.folds_before or (self.best and stage.is_done(self.best))
        allowed = share if has_started(record) and not catches_up else left
        if self._expected(order, record, stage) > allowed:
            return None
        return self._limited(order, stage, share)

    def _expected(self, order: Order, record: Record, stage: Stage) -> float:
        """The seconds for one of the stage's fits."""
        threads = self.plan.workers.threads_each(len(stage.splits))
        if has_started(record):
            return self.costs.of_fold(record, stage.rows, threads)
        if not order.stops_early:
            return self.costs.untried(order.params, stage.rows)
        if self.best and self.best.draws:  # It can be cut short, but not by more than half.
            return self.costs.of_fold(self.best, stage.rows, threads) / 2
        return 0.0

    def _limited(self, order: Order, stage: Stage, seconds: float) -> Order:
        """A booster stops when its seconds are up, or else gets only the rounds that fit them."""
        boosting = self.plan.boosting
        if boosting and order.stops_early and not boosting.booster.keeps_time:
            name = boosting.rounds.parameter
            if of_round := self.costs.untried(order.params | {name: 1}, stage.rows):
                rounds = boosting.rounds.nearest(min(order.params[name], seconds / of_round))
                return order._replace(params=order.params | {name: int(rounds)})
        return order._replace(seconds=seconds)
