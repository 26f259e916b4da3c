"""Fit an estimator, and collect and score what it predicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from joblib import parallel_config
from sklearn import get_config
from sklearn.utils.metadata_routing import get_routing_for_object

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.metrics.definition import Metric
from scorewell.summaries.base import Batch
from scorewell.tasks.base import Estimator
from scorewell.verbs.models.data import TrainingData
from scorewell.verbs.models.estimators import for_labels, last_step, uses_threads


def fit(
    model: Estimator, data: TrainingData, threads: int, extra: Mapping[str, object] | None = None
) -> Estimator:
    """The model fitted, and wrapped if it must be. `extra` arguments go to its last step."""
    data = data.in_time_order()
    prefix, step = last_step(model)
    arguments = {prefix + name: value for name, value in (extra or {}).items()}
    arguments |= _metadata(model, data)
    # A forest grows its trees on any threads that other fits leave free.
    spread = threads if uses_threads(model) else 1
    fitted = for_labels(model, data.target)
    try:
        with parallel_config("threading", n_jobs=spread):
            fitted.fit(data.features, data.target, **arguments)
    except TypeError as error:
        # scikit-learn has no other sign that holds for wrappers which pass their arguments on.
        if data.rows.weight is not None and "sample_weight" in str(error):
            routed = get_config()["enable_metadata_routing"]
            cure = "call its set_fit_request(sample_weight=True)" if routed else "leave it out"
            raise InputError(f"{type(step).__name__} takes no sample_weight; {cure}") from None
        raise
    return fitted


def _metadata(model: Estimator, data: TrainingData) -> dict[str, object]:
    """The weights, and the groups if an inner search splits by them, as arguments of `fit`."""
    if get_config()["enable_metadata_routing"]:
        prefix, takes_groups = "", _wants_groups(model, "fit")
    else:
        prefix, step = last_step(model)
        takes_groups = _wants_groups(getattr(step, "cv", None), "split")
    arguments: dict[str, object] = {}
    if data.rows.weight is not None:
        arguments[f"{prefix}sample_weight"] = data.rows.weight
    if data.groups is not None and takes_groups:
        arguments[f"{prefix}groups"] = data.groups
    return arguments


def _wants_groups(user: object, method: str) -> bool:
    return bool(get_routing_for_object(user).consumes(method, ["groups"]))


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
    """Folds' rows, one below another, with the kinds of output that they all have."""

    def joined(arrays: Iterable[Array | None]) -> Array | None:
        present = [array for array in arrays if array is not None]
        return np.concatenate(present) if len(present) == len(parts) else None

    tasks = (part.task for part in parts)
    rows = Rows(
        task=min(tasks, key=lambda task: (task.has_scores, task.probabilities)),
        truth=np.concatenate([part.truth for part in parts]),
        pred=joined(part.pred for part in parts),
        score=joined(part.score for part in parts),
        weight=joined(part.weight for part in parts),
    )
    if len(parts) == 1:
        return rows
    return replace(rows, fold=np.repeat(np.arange(len(parts)), [len(part) for part in parts]))
