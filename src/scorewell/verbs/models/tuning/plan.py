"""What every search of a tuning run shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite

from scorewell.columns.rows import Observations, Rows
from scorewell.engine.predictions import chooses_threshold
from scorewell.errors import InputError
from scorewell.metrics.definition import Metric
from scorewell.schema.options import Options
from scorewell.tasks.fitting import Estimator, fittable
from scorewell.verbs.models.estimators import Settings
from scorewell.verbs.models.fitting import score
from scorewell.verbs.models.tuning.boosting import Boosting
from scorewell.verbs.models.tuning.spaces import Draws, Space
from scorewell.verbs.models.tuning.study import Record, Store
from scorewell.verbs.models.workers import Workers


@dataclass(frozen=True, kw_only=True)
class Plan:
    estimator: Estimator
    space: Space
    starts: list[Draws]
    """Good settings to try first. They need not have a draw for every dimension."""
    boosting: Boosting | None
    """If fits stop early."""
    class_weight: str | None
    """The name of that parameter, if it is tried."""
    metric: Metric
    method: str
    every_fold: bool
    """Whether the folds are the caller's choice, so that a hold-out may not stand in for them."""
    options: Options
    workers: Workers
    store: Store
    tick: Callable[[], None]
    """Called after each trial."""

    @cached_property
    def drawn_space(self) -> Space:
        """The part of the space that is left to the sampler."""
        return self.space.without(self.boosting.parameters if self.boosting else ())

    @property
    def may_be_balanced(self) -> bool:
        """Class weights distort probabilities, so they stay only for a metric of labels."""
        sets_threshold = self.options.threshold is not None or self.options.rule is not None
        return self.metric.source.reads == "predictions" and not sets_threshold

    def weights_classes(self, record: Record) -> bool:
        """Whether it adds class weights, where the search could have done without."""
        for name, value in self.space.decode(record.draws).items():
            if name.split("__")[-1] == "class_weight" and value is not None:
                dimension = self.space.dimensions.get(name)
                return dimension is not None and any(each is None for each in dimension.listed)
        return record.balanced

    def value_of(self, rows: Rows) -> float:
        """The metric on one fold's predictions, at the threshold if there is one."""
        metric, options = self.metric, self.options
        if metric.source.reads == "predictions":
            if options.declared.threshold is not None:
                rows = fittable(rows.task).with_threshold(rows, options.declared.threshold)
            elif options.rule and chooses_threshold(rows.task, options):
                held = Observations(rows)
                _, choice = rows.task.choose_threshold(options.rule, held, options.seed)
                if choice.unmet_goal:
                    raise InputError(choice.unmet_goal)
                rows = replace(rows, pred=choice.pred)
        value = score(metric, rows)
        if not isfinite(value):
            raise InputError(f"{metric.name} is undefined in a fold: {metric.undefined}")
        return value

    def params(self, record: Record, rows: int | None = None, slowing: float = 1.0) -> Settings:
        """For a fit on some `rows`; by default, on as many as it was tried on."""
        params = self.space.decode(record.draws)
        if record.balanced and self.class_weight:
            params[self.class_weight] = "balanced"
        if self.boosting and (found := record.schedule):
            schedule = self.boosting.scaled(found, rows or found.rows, slowing)
            params |= self.boosting.settings(schedule)
        return params
