"""A search space in the form that the sampler draws from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from math import inf, prod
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
from scorewell.tasks.base import Estimator
from scorewell.verbs.models.built_in_spaces import BUILT_IN, Family

Draws = dict[str, Any]
"""What the sampler drew for each parameter: a value, a place in a list, or a quantile."""
Settings = dict[str, object]
"""The estimator's parameters that some draws stand for."""

_SCIPY_TAIL = 1e-6
"""Draws avoid this much of each tail of a SciPy distribution, whose ends may be infinite."""
_SCIPY_FINGERPRINT = (0.01, 0.25, 0.5, 0.75, 0.99)
"""The quantiles that identify a SciPy distribution in a saved study, so they must not change."""


class Dimension(NamedTuple):
    """What the sampler draws from, and how a draw becomes the parameter's value."""

    distribution: BaseDistribution
    decode: Callable[[Any], Any]
    text: str
    """Identifies the range, so that a saved study can tell whether the space has changed."""


class Space(NamedTuple):
    """The range of each parameter to search."""

    dimensions: dict[str, Dimension]
    starts: Sequence[Draws] = ()
    """Draws to try before any others."""

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: each.distribution for name, each in self.dimensions.items()}

    def decode(self, draws: Draws) -> Settings:
        return {name: self.dimensions[name].decode(draw) for name, draw in draws.items()}

    def size(self) -> float:
        """The number of different settings."""
        choices = [_choices(distribution) for distribution in self.distributions.values()]
        return prod(inf if each is None else len(each) for each in choices)

    def grid(self) -> dict[str, list[Any]]:
        """Every draw from a list or a stepped range; a few, evenly spaced, from any other."""
        # A judgement: the grid grows as a power of the number of parameters, so it gets coarser.
        count = {1: 7, 2: 5}.get(len(self.dimensions), 3)
        return {name: _grid_points(each, count) for name, each in self.distributions.items()}


def _choices(distribution: BaseDistribution) -> Sequence[Any] | None:
    """Every possible draw, or None if the distribution is continuous."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices
    if isinstance(distribution, IntDistribution):
        return range(distribution.low, distribution.high + 1, distribution.step)
    assert isinstance(distribution, FloatDistribution)
    step = distribution.step
    if step is None:
        return None
    return list(np.arange(distribution.low, distribution.high + step / 2, step).tolist())


def _grid_points(distribution: BaseDistribution, count: int) -> list[Any]:
    if isinstance(distribution, IntDistribution | FloatDistribution) and distribution.log:
        points = np.geomspace(distribution.low, distribution.high, count)
        if isinstance(distribution, IntDistribution):
            return list(np.unique(points.round().astype(int)).tolist())
        return list(points.tolist())
    choices = _choices(distribution)
    if choices is not None:
        return list(choices)
    assert isinstance(distribution, FloatDistribution)
    return list(np.linspace(distribution.low, distribution.high, count).tolist())


def _dimension(name: str, given: object) -> Dimension:
    if isinstance(given, BaseDistribution):
        return Dimension(given, lambda draw: draw, repr(given))
    if hasattr(given, "ppf"):
        return _from_scipy(given)
    values = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(values, list | tuple | range) or len(values) == 0:
        raise InputError(f"space[{name!r}] must be a list, or a SciPy or Optuna distribution")
    return _from_list(values)


def _from_scipy(distribution: Any) -> Dimension:
    """The sampler draws a quantile, which the distribution turns into a value."""
    value_type = int if hasattr(distribution, "pmf") else float
    text = " ".join(f"{value:.8g}" for value in distribution.ppf(_SCIPY_FINGERPRINT))
    quantiles = FloatDistribution(_SCIPY_TAIL, 1 - _SCIPY_TAIL)
    return Dimension(quantiles, lambda draw: value_type(distribution.ppf(draw)), text)


def _from_list(values: Sequence[Any]) -> Dimension:
    """The sampler draws an index. Among ascending numbers, it may take neighbours to be alike."""
    indexes: BaseDistribution
    if all(isinstance(value, Real) for value in values) and list(values) == sorted(values):
        indexes = IntDistribution(0, len(values) - 1)
    else:
        indexes = CategoricalDistribution(list(range(len(values))))
    return Dimension(indexes, lambda draw: values[draw], repr(list(values)))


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


def read_space(estimator: Estimator, space: Mapping[str, object] | None) -> Space:
    """The caller's space, checked against the estimator, or else the built-in one."""
    if space is None:
        return _built_in(estimator)
    if not (isinstance(space, Mapping) and space):
        raise InputError("space must map at least one parameter to its values")
    _check_parameters(estimator, space)
    return Space({name: _dimension(name, given) for name, given in space.items()})


def _check_parameters(estimator: Estimator, names: Iterable[str]) -> None:
    known = estimator.get_params()
    _, model = innermost(estimator)
    if "LGBM" in type(model).__name__:
        return  # LightGBM takes parameters that it does not list.
    for name in names:
        if name not in known:
            with_prefix = [other for other in known if other.endswith(f"__{name}")]
            close = with_prefix or get_close_matches(name, known)
            hint = f"did you mean {close[0]!r}?" if close else f"choose from {listing(known, 30)}"
            raise InputError(f"the estimator has no parameter {name!r}; {hint}")


def _built_in(estimator: Estimator) -> Space:
    prefix, model = innermost(estimator)
    family = _family(type(model))
    if family is None:
        raise InputError(f"there is no built-in space for {type(model).__name__}; pass space=")
    ranges = {prefix + name: given for name, given in family.ranges.items()}
    starts = []
    for values in family.starts:
        draws = {}
        for (name, given), value in zip(ranges.items(), values, strict=True):
            draws[name] = given.index(value) if isinstance(given, list) else value
        starts.append(draws)
    return Space({name: _dimension(name, given) for name, given in ranges.items()}, starts)


def _family(model_class: type) -> Family | None:
    """The built-in space of the class, or of the nearest class that it inherits from."""
    names = [
        ancestor.__name__.removesuffix("Classifier").removesuffix("Regressor")
        for ancestor in model_class.__mro__
    ]
    if names[0].endswith("CV"):
        return None  # It tunes itself, and lacks the parameters of the class that it extends.
    return next((BUILT_IN[name] for name in names if name in BUILT_IN), None)
