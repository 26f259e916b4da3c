"""Fit an estimator on folds, and collect what it predicts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.kernels.threads import thread_count
from scorewell.metrics.definition import Metric
from scorewell.summaries.base import Batch
from scorewell.tasks.base import Estimator
from scorewell.verbs.models.data import TrainingData

Output = TypeVar("Output")


def configured(
    estimator: Estimator, params: Mapping[str, object], seed: int, threads: int | None = None
) -> Estimator:
    """A fresh copy, with any unset random state seeded and any threads capped."""
    model = clone(estimator).set_params(**clone(dict(params), safe=False))
    all_cores_by_default = "LGBM" in type(_final(model)).__name__
    changes = {}
    for name, value in model.get_params().items():
        own_name = name.rpartition("__")[2]
        if own_name == "random_state" and value is None:
            changes[name] = seed
        if own_name == "n_jobs" and threads and (value is not None or all_cores_by_default):
            changes[name] = threads
    return model.set_params(**changes)


def _final(model: Estimator) -> Estimator:
    return _final(model[-1]) if isinstance(model, Pipeline) else model


def fit(model: Estimator, data: TrainingData) -> Estimator:
    weights, step, prefix = {}, model, ""
    if data.rows.weight is not None:
        while isinstance(step, Pipeline):
            name, step = step.steps[-1]
            prefix += f"{name}__"
        weights[f"{prefix}sample_weight"] = data.rows.weight
    try:
        model.fit(data.features, data.target, **weights)
    except TypeError as error:
        # scikit-learn has no other sign that holds for wrappers which pass their arguments on.
        if weights and "sample_weight" in str(error):
            raise InputError(
                f"{type(step).__name__} takes no sample_weight; leave it out"
            ) from None
        raise
    return model


def predict(model: Estimator, data: TrainingData, metric: Metric | None = None) -> Rows:
    """The data's rows with the model's predictions; given a metric, only those that it needs."""
    return data.task.predict(model, data.features, data.rows, metric)


def score(metric: Metric, rows: Rows) -> float:
    if lack := rows.task.lacks(metric):
        raise InputError(
            f"{metric.name!r} needs {lack}, which the estimator lacks; choose another metric"
        )
    return float(metric.values(Batch.for_values(rows)).item())


def stack(parts: Sequence[Rows]) -> Rows:
    """Folds' rows, one below another."""

    def joined(arrays: Iterable[Array | None]) -> Array | None:
        present = [array for array in arrays if array is not None]
        return np.concatenate(present) if len(present) == len(parts) else None

    return Rows(
        task=parts[0].task,
        truth=np.concatenate([part.truth for part in parts]),
        pred=joined(part.pred for part in parts),
        score=joined(part.score for part in parts),
        weight=joined(part.weight for part in parts),
    )


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _limited(threads: int, function: Callable[..., Output], *arguments: object) -> Output:
    with _libraries().limit(limits=threads, user_api="openmp"):  # This limit is for one thread.
        return function(*arguments)


class Workers:
    """Runs fits side by side on threads, or on the backend that `joblib.parallel_config` names."""

    def __init__(self, n_jobs: int | None) -> None:
        self.count = thread_count() if n_jobs is None else effective_n_jobs(n_jobs)
        self.threads = max(1, thread_count() // self.count)
        self.parallel = Parallel(self.count, prefer="threads", batch_size=1)

    def map(
        self, function: Callable[..., Output], calls: Iterable[tuple[object, ...]]
    ) -> list[Output]:
        with _libraries().limit(limits=self.threads, user_api="blas"):
            return list(
                self.parallel(delayed(_limited)(self.threads, function, *call) for call in calls)
            )
