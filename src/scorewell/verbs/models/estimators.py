"""Copy and set up an estimator, allowing for the ways of each library."""

from collections.abc import Mapping
from copy import deepcopy
from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline

from scorewell.aliases import Array, ArrayLike
from scorewell.tasks.fitting import Estimator

Settings = dict[str, Any]
"""Parameters of an estimator, as `set_params` takes them."""

_THREADS = {"LGBM": "n_jobs", "XGB": "n_jobs", "CatBoost": "thread_count"}
"""The libraries that take every core unless they are told otherwise."""
_NEED_WATCHED_ROWS = {
    "LGBM": ("early_stopping_round", "early_stopping_rounds", "early_stopping"),
    "XGB": ("early_stopping_rounds",),
    "CatBoost": ("use_best_model",),
}
_VERBOSITY = {"verbose", "verbosity", "silent", "logging_level"}
_QUIET: dict[str, Settings] = {"LGBM": {"verbose": -1}, "CatBoost": {"verbose": False}}


def kinds_of(model: Estimator) -> list[str]:
    """The names of its class and then of that one's ancestors, less "Classifier" or "Regressor"."""
    names = (ancestor.__name__ for ancestor in type(model).__mro__)
    return [name.removesuffix("Classifier").removesuffix("Regressor") for name in names]


def innermost(estimator: Estimator) -> tuple[str, Estimator]:
    """The model within any pipelines and wrappers, led by the prefix of its parameters."""
    wrapped = _wrapped(estimator)
    if wrapped is None:
        return "", estimator
    name, inner = wrapped
    prefix, model = innermost(inner)
    return f"{name}__{prefix}", model


def _wrapped(estimator: Estimator) -> tuple[str, Estimator] | None:
    """A pipeline's last step or a wrapper's estimator, with its name."""
    if hasattr(estimator, "steps"):
        name, step = estimator.steps[-1]
        return name, step
    params = estimator.get_params(deep=False)
    for name in ("estimator", "regressor"):
        if hasattr(params.get(name), "fit"):
            return name, params[name]
    return None


def taker_of_weights(estimator: Estimator) -> tuple[str, Estimator]:
    """The part whose `fit` gets them, led by the prefix that pipelines need for its arguments."""
    wrapped = _wrapped(estimator)
    if wrapped is None or "sample_weight" in signature(estimator.fit).parameters:
        return "", estimator
    name, inner = wrapped
    prefix, taker = taker_of_weights(inner)
    return (f"{name}__{prefix}" if isinstance(estimator, Pipeline) else prefix), taker


def parameter_names(estimator: Estimator) -> list[str]:
    """CatBoost lists only the parameters that have been set, so its constructor is read too."""
    prefix, model = innermost(estimator)
    of_constructor = (prefix + name for name in signature(type(model)).parameters)
    return list(dict.fromkeys([*estimator.get_params(), *of_constructor]))


def configured(
    estimator: Estimator, params: Mapping[str, object], seed: int, threads: int
) -> Estimator:
    """A fresh, quiet copy, with any unset random state seeded and any threads capped."""
    model = _unfitted(estimator).set_params(**clone(dict(params), safe=False))
    changes: Settings = {}
    for name, value in model.get_params().items():
        own_name = name.rpartition("__")[2]
        if own_name == "random_state" and value is None:
            changes[name] = seed
        if own_name == "n_jobs" and value is not None:
            changes[name] = threads
    prefix, inner = innermost(model)
    changes |= {prefix + name: value for name, value in _habits(inner, threads).items()}
    return model.set_params(**changes)


def needs_watched_rows(model: Estimator) -> list[str]:
    """The parameters that are set and stop it from fitting without them."""
    params = model.get_params()
    names = (name for kind in kinds_of(model) for name in _NEED_WATCHED_ROWS.get(kind, ()))
    return [name for name in names if params.get(name)]


def uses_threads(estimator: Estimator) -> bool:
    """Whether one fit goes faster with more of them."""
    threaded = {*_THREADS, "HistGradientBoosting", "BaseForest"}
    return not threaded.isdisjoint(kinds_of(innermost(estimator)[1]))


def with_own_threads(fitted: Estimator, estimator: Estimator) -> Estimator:
    """The model with the caller's `n_jobs` again, by which it will predict."""
    (_, model), (_, given) = innermost(fitted), innermost(estimator)
    if type(model) is type(given) and hasattr(given, "n_jobs"):
        model.n_jobs = given.n_jobs
    return fitted


def _unfitted(estimator: Estimator) -> Estimator:
    try:
        return clone(estimator)
    except RuntimeError:  # CatBoost copies lists such as cat_features, which `clone` refuses.
        return type(estimator)(**deepcopy(estimator.get_params(deep=False)))


def _habits(model: Estimator, threads: int) -> Settings:
    """What keeps many fits of a boosting library from flooding the cores, screen and folder."""
    kind = next((name for name in kinds_of(model) if name in _THREADS), None)
    if kind is None:
        return {}
    given = model.get_params()
    changes: Settings = {_THREADS[kind]: threads}
    if _VERBOSITY.isdisjoint(given):
        changes |= _QUIET.get(kind, {})
    if kind == "CatBoost" and "train_dir" not in given:
        changes["allow_writing_files"] = False
    return changes


def for_labels(model: Estimator, target: Array) -> Estimator:
    """The model, wrapped if it is XGBoost's classifier and the labels are not 0, 1, 2..."""
    _, inner = innermost(model)
    if not ("XGB" in kinds_of(inner) and isinstance(inner, ClassifierMixin)):
        return model
    classes = np.unique(target)
    numbered = classes.dtype.kind in "iuf" and np.array_equal(classes, np.arange(len(classes)))
    return model if numbered else NumberedClasses(model)


class NumberedClasses(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Gives any labels to a classifier that takes only 0, 1, 2..., and predicts the same ones."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def fit(self, X: object, y: ArrayLike, **arguments: object) -> Self:
        """Like a pipeline, it fits the estimator that it holds, and not a copy."""
        self.classes_, numbers = np.unique(y, return_inverse=True)
        self.estimator.fit(X, numbers, **arguments)
        return self

    def predict(self, X: object) -> Array:
        return np.asarray(self.classes_[self.estimator.predict(X)])

    def predict_proba(self, X: object) -> Array:
        return np.asarray(self.estimator.predict_proba(X))
