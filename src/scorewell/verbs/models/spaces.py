"""What to search: the built-in spaces, and the caller's."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from math import prod
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from scorewell.errors import InputError, listing


def _scale(low: float, high: float) -> BaseDistribution:
    return FloatDistribution(low, high, log=True)


def _count(low: int, high: int) -> BaseDistribution:
    return IntDistribution(low, high, log=True)


_RATE, _LEAF, _SHARE = _scale(0.01, 0.3), _count(1, 50), FloatDistribution(0.1, 1)
_BOOSTING = (
    _RATE,
    _count(3, 64),
    _count(3, 80),
    _scale(1e-3, 30),
    FloatDistribution(0.2, 1),
    _count(40, 300),
)
_BOOSTING_STARTS = [
    (0.1, 4, 20, 1, 0.5, 60),
    (0.08, 12, 10, 1, 0.3, 120),
    (0.15, 5, 5, 1, 1.0, 200),
]

BUILT_IN: dict[str, tuple[str, Sequence[Any], Sequence[Sequence[Any]]]] = {
    "LogisticRegression LinearSVC LinearSVR": ("C", [_scale(1e-4, 1e3)], [(0.03,), (10,)]),
    "Ridge": ("alpha", [_scale(1e-4, 1e4)], [(30,), (0.03,)]),
    "Lasso": ("alpha", [_scale(1e-5, 1e2)], [(0.01,)]),
    "ElasticNet": (
        "alpha l1_ratio",
        [_scale(1e-5, 1e2), FloatDistribution(0.05, 1)],
        [(0.01, 0.5)],
    ),
    "SGD": ("alpha", [_scale(1e-6, 1)], [(0.01,)]),
    "SVC SVR": (
        "C gamma",
        [_scale(0.01, 1e3), _scale(1e-5, 10)],
        [(3, 0.003), (10, 0.02), (10, 0.2)],
    ),
    "KNeighbors": (
        "n_neighbors weights p",
        [_count(1, 60), ["uniform", "distance"], [1, 2]],
        [(15, "distance", 1)],
    ),
    "DecisionTree": ("max_depth min_samples_leaf", [_count(2, 30), _LEAF], [(5, 10)]),
    "RandomForest ExtraTrees": (
        "max_features min_samples_leaf",
        [_SHARE, _LEAF],
        [(0.3, 5), (0.5, 1)],
    ),
    "GradientBoosting": (
        "learning_rate max_depth min_samples_leaf subsample n_estimators",
        [_RATE, _count(1, 7), _LEAF, FloatDistribution(0.5, 1), _count(40, 300)],
        [(0.1, 2, 10, 0.7, 60)],
    ),
    "HistGradientBoosting": (
        "learning_rate max_leaf_nodes min_samples_leaf l2_regularization max_features max_iter",
        _BOOSTING,
        _BOOSTING_STARTS,
    ),
    "LGBM": (
        "learning_rate num_leaves min_child_samples reg_lambda colsample_bytree n_estimators",
        _BOOSTING,
        _BOOSTING_STARTS,
    ),
}
"""By estimator: the parameters, their ranges, and good places to start, cheapest first."""


class Dimension(NamedTuple):
    """What the sampler draws from, and how a draw becomes the parameter's value."""

    distribution: BaseDistribution
    decode: Callable[[Any], Any]
    text: str


class Space(NamedTuple):
    dimensions: dict[str, Dimension]
    starts: Sequence[dict[str, Any]] = ()

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: each.distribution for name, each in self.dimensions.items()}

    def decode(self, draws: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.dimensions[name].decode(draw) for name, draw in draws.items()}

    def size(self) -> float:
        """The number of different settings."""
        sizes = (_choices(d) for d in self.distributions.values())
        return prod(float("inf") if choices is None else len(choices) for choices in sizes)

    def grid(self) -> dict[str, list[Any]]:
        """Every draw from a list or a short range; a few, evenly spaced, from any other."""
        points = 7 if len(self.dimensions) == 1 else 5 if len(self.dimensions) == 2 else 3
        return {name: _points(each, points) for name, each in self.dimensions.items()}


def _choices(distribution: Any) -> Sequence[Any] | None:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices
    if isinstance(distribution, IntDistribution):
        return range(distribution.low, distribution.high + 1, distribution.step)
    step = distribution.step
    return step and np.arange(distribution.low, distribution.high + step / 2, step).tolist()


def _points(dimension: Dimension, count: int) -> list[Any]:
    distribution: Any = dimension.distribution
    choices = _choices(distribution)
    if choices is not None and not getattr(distribution, "log", False):
        return list(choices)
    values = (np.geomspace if distribution.log else np.linspace)(
        distribution.low, distribution.high, count
    )
    return list((values if choices is None else np.unique(values.round().astype(int))).tolist())


def _dimension(name: str, given: Any) -> Dimension:
    if isinstance(given, BaseDistribution):
        return Dimension(given, lambda draw: draw, repr(given))
    if hasattr(given, "ppf"):
        kind = int if hasattr(given, "pmf") else float
        text = " ".join(f"{value:.8g}" for value in given.ppf([0.01, 0.25, 0.5, 0.75, 0.99]))
        return Dimension(
            FloatDistribution(1e-6, 1 - 1e-6), lambda draw: kind(given.ppf(draw)), text
        )
    values = given.tolist() if isinstance(given, np.ndarray) else given
    if not (isinstance(values, list | tuple | range) and len(values)):
        raise InputError(f"space[{name!r}] must be a list, or a SciPy or Optuna distribution")
    places = range(len(values))
    ordered = all(isinstance(v, Real) for v in values) and list(values) == sorted(values)
    distribution = (
        IntDistribution(0, places[-1]) if ordered else CategoricalDistribution(list(places))
    )
    return Dimension(distribution, values.__getitem__, repr(list(values)))


def innermost(estimator: Any) -> tuple[str, Any]:
    """The model within any pipelines and wrappers, and the prefix of its parameters."""
    if hasattr(estimator, "steps"):
        name, inner = estimator.steps[-1]
    else:
        params = estimator.get_params(deep=False)
        name = next((n for n in ("estimator", "regressor") if hasattr(params.get(n), "fit")), "")
        if not name:
            return "", estimator
        inner = params[name]
    prefix, model = innermost(inner)
    return f"{name}__{prefix}", model


def read_space(estimator: Any, space: Mapping[str, Any] | None) -> Space:
    if space is None:
        return _built_in(estimator)
    if not (isinstance(space, Mapping) and space):
        raise InputError("space must map at least one parameter to its values")
    known = estimator.get_params()
    # LightGBM takes parameters that it does not list.
    for name in space if "LGBM" not in type(innermost(estimator)[1]).__name__ else ():
        if name not in known:
            close = [k for k in known if k.endswith(f"__{name}")] or get_close_matches(name, known)
            hint = f"did you mean {close[0]!r}?" if close else f"choose from {listing(known, 30)}"
            raise InputError(f"the estimator has no parameter {name!r}; {hint}")
    return Space({name: _dimension(name, given) for name, given in space.items()})


def _built_in(estimator: Any) -> Space:
    prefix, model = innermost(estimator)
    families = {name: entry for names, entry in BUILT_IN.items() for name in names.split()}
    kinds = [
        k.__name__.removesuffix("Classifier").removesuffix("Regressor") for k in type(model).__mro__
    ]
    if kinds[0].endswith("CV") or not (
        family := next((kind for kind in kinds if kind in families), None)
    ):
        raise InputError(f"there is no built-in space for {type(model).__name__}; pass space=")
    text, ranges, starts = families[family]
    names = [prefix + name for name in text.split()]

    def draws(start: Sequence[Any]) -> dict[str, Any]:
        each = zip(names, ranges, start, strict=True)
        return {name: given.index(v) if isinstance(given, list) else v for name, given, v in each}

    dimensions = {name: _dimension(name, given) for name, given in zip(names, ranges, strict=True)}
    return Space(dimensions, [draws(start) for start in starts])
