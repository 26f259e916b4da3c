"""Fit an estimator on folds, and collect what it predicts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from scorewell.aliases import Array
from scorewell.columns.reading import with_scores
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.kernels.threads import thread_count
from scorewell.metrics.definition import Metric
from scorewell.summaries.bundle import Summaries
from scorewell.summaries.segments import Layout, blocks
from scorewell.verbs.models.data import Data

Output = TypeVar("Output")


def configured(
    estimator: Any, params: Mapping[str, Any], seed: int, threads: int | None = None
) -> Any:
    """A fresh copy, with any unset random state seeded and any threads capped."""
    model = clone(estimator).set_params(**clone(dict(params), safe=False))
    changes = {}
    for name, value in model.get_params().items():
        last = name.rpartition("__")[2]
        if last == "random_state" and value is None:
            changes[name] = seed
        if (
            last == "n_jobs"
            and threads
            and (value is not None or "LGBM" in repr(type(_final(model))))
        ):
            changes[name] = threads
    return model.set_params(**changes)


def _final(model: Any) -> Any:
    return _final(model[-1]) if isinstance(model, Pipeline) else model


def fit(model: Any, data: Data) -> Any:
    weights, step, prefix = {}, model, ""
    if data.rows.weight is not None:
        while isinstance(step, Pipeline):
            prefix, step = f"{prefix}{step.steps[-1][0]}__", step[-1]
        weights[f"{prefix}sample_weight"] = data.rows.weight
    try:
        model.fit(data.features, data.target, **weights)
    except TypeError as error:
        if weights and "sample_weight" in str(error):
            raise InputError(
                f"{type(step).__name__} takes no sample_weight; leave it out"
            ) from None
        raise
    return model


def predict(model: Any, data: Data, metric: Metric | None = None) -> Rows:
    """The data's rows with the model's predictions; given a metric, only those that it needs."""
    rows, features = data.rows, data.features
    if not rows.classes:
        pred = np.asarray(model.predict(features), np.float64).reshape(len(rows))
        return replace(rows, pred=_finite(pred))
    places = {label: place for place, label in enumerate(rows.classes)}
    if metric is None or metric.summary in ("cells", "counts"):
        labels, codes = np.unique(model.predict(features), return_inverse=True)
        if not set(labels.tolist()) <= set(places):
            raise InputError(
                f"{type(model).__name__} predicts values that are not classes; check task="
            )
        table = np.array([places[label] for label in labels.tolist()], rows.truth.dtype)
        rows = replace(rows, pred=table[codes.ravel()])
    method = next(
        (name for name in ("predict_proba", "decision_function") if hasattr(model, name)), None
    )
    if method is None or (metric and rows.pred is not None):
        return rows
    found = _finite(np.asarray(getattr(model, method)(features), np.float64))
    probabilities = method == "predict_proba"
    found = np.column_stack([-found, found]) if found.ndim == 1 else found
    # A fold may lack a class, which then gets the lowest score.
    score = np.full((len(rows), len(places)), 0.0 if probabilities else found.min())
    score[:, [places[label] for label in np.asarray(model.classes_).tolist()]] = found
    score = score[:, 1].copy() if rows.task == "binary" else score
    return replace(rows, score=score, probabilities=probabilities)


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise InputError("the estimator predicts values that are not finite; check its settings")
    return values


def score(metric: Metric, rows: Rows) -> float:
    if lack := metric.lacks(rows):
        raise InputError(
            f"{metric.name!r} needs {lack}, which the estimator lacks; choose another metric"
        )
    return float(metric.values(Summaries(rows, Layout(blocks(len(rows))))).item())


def stack(parts: Sequence[Rows], threshold: float | None = None) -> Rows:
    """Folds' rows, one below another."""
    names = [
        name for name in ("truth", "pred", "score", "weight") if getattr(parts[0], name) is not None
    ]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts]) for name in names
    }
    rows = replace(parts[0], **arrays)
    return (
        rows
        if threshold is None
        else replace(with_scores(rows, threshold), probabilities=rows.probabilities)
    )


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _limited(threads: int, function: Callable[..., Output], *arguments: Any) -> Output:
    with _libraries().limit(limits=threads, user_api="openmp"):  # This limit is for one thread.
        return function(*arguments)


class Workers:
    """Runs fits side by side on threads, or on the backend that `joblib.parallel_config` names."""

    def __init__(self, n_jobs: int | None) -> None:
        self.count = thread_count() if n_jobs is None else effective_n_jobs(n_jobs)
        self.threads = max(1, thread_count() // self.count)
        self.parallel = Parallel(self.count, prefer="threads", batch_size=1)

    def map(
        self, function: Callable[..., Output], calls: Iterable[tuple[Any, ...]]
    ) -> list[Output]:
        with _libraries().limit(limits=self.threads, user_api="blas"):
            return list(
                self.parallel(delayed(_limited)(self.threads, function, *call) for call in calls)
            )
