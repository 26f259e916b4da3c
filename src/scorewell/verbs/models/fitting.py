"""Fit an estimator, and collect and score what it predicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from joblib import parallel_config
from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.errors import InputError
from scorewell.metrics.definition import Metric
from scorewell.summaries.batch import Batch
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.data import Features, TrainingData
from scorewell.verbs.models.estimators import for_labels, taker_of_weights, uses_threads


def fit(
    model: Estimator, data: TrainingData, threads: int, extra: Mapping[str, object] | None = None
) -> Estimator:
    """The model fitted, and wrapped if it must be. `extra` arguments go to its last step."""
    data, asked_for_routing = data.in_time_order(), get_config()["enable_metadata_routing"]
    groups = data.groups
    if groups is not None and not (_splits_by_groups(model) or _is_routed_groups(model)):
        groups = None
    # Only routing brings groups to a splitter anywhere inside, but it makes demands about weights.
    routing = asked_for_routing or (groups is not None and data.rows.weight is None)
    prefix, step = taker_of_weights(model)
    arguments: dict[str, object] = {}
    if not (routing and prefix):  # Routing has no way to them.
        arguments |= {prefix + name: value for name, value in (extra or {}).items()}
    if data.rows.weight is not None:
        arguments[f"{'' if routing else prefix}sample_weight"] = data.rows.weight
    if groups is not None:
        arguments[f"{'' if routing else _prefix_of_search(model)}groups"] = groups
    fitted = for_labels(model, data.target)
    try:
        # A forest grows its trees on any threads that other fits leave free.
        with (
            parallel_config("threading", n_jobs=threads if uses_threads(model) else 1),
            config_context(enable_metadata_routing=routing),
        ):
            fitted.fit(data.features, data.target, **arguments)
    except TypeError as error:
        # scikit-learn has no other sign that holds for wrappers which pass their arguments on.
        if data.rows.weight is not None and "sample_weight" in str(error):
            cure = "call its set_fit_request(sample_weight=True)" if routing else "leave it out"
            raise InputError(f"{type(step).__name__} takes no sample_weight; {cure}") from None
        raise
    return fitted


def _splits_by_groups(model: Estimator) -> bool:
    splitters = (cv for name, cv in model.get_params().items() if name.split("__")[-1] == "cv")
    return any(get_routing_for_object(cv).consumes("split", ["groups"]) for cv in splitters)


def _is_routed_groups(model: Estimator) -> bool:
    routing = get_config()["enable_metadata_routing"]
    return bool(routing and get_routing_for_object(model).consumes("fit", ["groups"]))


def _prefix_of_search(model: Estimator) -> str:
    """Without routing, groups can reach a search only if it is the model or its last step."""
    return f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""


def predict(model: Estimator, data: TrainingData, metric: Metric | None = None) -> Rows:
    """The data's rows with the model's predictions; given a metric, only those that it needs."""
    model, features = _past_transformers(model, data.features)
    return data.task.predict(model, features, data.rows, metric)


def _past_transformers(model: Estimator, features: Features) -> tuple[Estimator, Features]:
    """A pipeline's last step and its input, so that labels and scores share one transformation."""
    if type(model) is not Pipeline:  # A subclass may predict in a way of its own.
        return model, features
    *transformers, last = (step for _, step in model.steps)
    for transformer in transformers:
        if transformer not in (None, "passthrough"):
            features = transformer.transform(features)
    return _past_transformers(last, features)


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
