"""What a task needs so that estimators can be fitted for it."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.errors import InputError, option, with_article
from scorewell.metrics.definition import Metric
from scorewell.tasks.base import Task

Estimator = Any
"""A scikit-learn estimator, or anything that behaves like one."""


@dataclass(frozen=True, kw_only=True)
class Fittable(Task):
    """A task that `cross_validate` and `tune` take."""

    def for_estimator(self, estimator: Estimator) -> Self:
        """The task with the kinds of output that the estimator has."""
        return self

    @abstractmethod
    def predict(
        self, model: Estimator, features: object, rows: Rows, metric: Metric | None = None
    ) -> Rows:
        """The rows with a fitted model's predictions; given a metric, only those that it needs."""

    @abstractmethod
    def outcomes_and_forecasts(self, rows: Rows) -> tuple[Array, Array] | None:
        """What happened, and its mean according to the model: amounts, or probabilities."""

    @abstractmethod
    def fit_gauge(self) -> tuple[Metric, float]:
        """A metric that runs up to 1, to compare training with held-out rows; and its floor."""

    @abstractmethod
    def as_table(self, rows: Rows) -> dict[str, Array]:
        """The rows as columns that `evaluate` would find again."""

    def check_threshold(self) -> None:
        """Refuse a threshold, unless it can apply."""
        raise InputError(
            f"{option('threshold')} does not apply to {with_article(self.name)} task; leave it out"
        )

    def with_threshold(self, rows: Rows, threshold: float) -> Rows:
        self.check_threshold()
        raise NotImplementedError

    def imbalance_metrics(self) -> tuple[Metric, Metric]:
        """The recall and the precision that show what a remedy for imbalance does."""
        raise NotImplementedError

    def matching_recall(self, rows: Rows, recall: float) -> Rows | None:
        """The rows at the threshold that reaches a recall, if one threshold can."""
        return None


def refuse_unfittable(kind: type[Task]) -> None:
    if not issubclass(kind, Fittable):
        levels = f" with {option('quantiles')}" if "quantiles" in kind.takes else ""
        raise InputError(
            f"estimators are not fitted for a {kind.name} task; pass held-out predictions, such as "
            f"those of scikit-learn's cross_val_predict, to evaluate{levels}"
        )


def fittable(task: Task) -> Fittable:
    """The task itself, or an error if estimators are not fitted for it."""
    refuse_unfittable(type(task))
    assert isinstance(task, Fittable)
    return task


def finite_predictions(predictions: object) -> Array:
    values = np.asarray(predictions, np.float64)
    if not np.isfinite(values).all():
        raise InputError("the estimator predicts values that are not finite; check its settings")
    return values
