"""One parameter's range, in the form that the sampler draws from."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from scorewell.errors import InputError

_SCIPY_TAIL = 1e-6
"""Draws avoid this much of each tail of a SciPy distribution, whose ends may be infinite."""
_SCIPY_FINGERPRINT = (0.01, 0.25, 0.5, 0.75, 0.99)
"""The quantiles that identify a SciPy distribution in a saved study, so they must not change."""


class Dimension(NamedTuple):
    """What the sampler draws from, and how a draw becomes the parameter's value."""

    distribution: BaseDistribution
    decode: Callable[[Any], Any]
    encode: Callable[[Any], Any]
    """The draw that comes nearest to a value, or None if none does."""
    text: str
    """Identifies the range, so that a saved study can tell whether the space has changed."""
    ends: tuple[float, float] | None = None
    """The least and the most, if it holds every value between them."""
    listed: Sequence[Any] = ()


def choices_of(distribution: BaseDistribution) -> Sequence[Any] | None:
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


def grid_points(distribution: BaseDistribution, count: int) -> list[Any]:
    if isinstance(distribution, IntDistribution | FloatDistribution) and distribution.log:
        points = np.geomspace(distribution.low, distribution.high, count)
        if isinstance(distribution, IntDistribution):
            return list(np.unique(points.round().astype(int)).tolist())
        return list(points.tolist())
    choices = choices_of(distribution)
    if choices is not None:
        return list(choices)
    assert isinstance(distribution, FloatDistribution)
    return list(np.linspace(distribution.low, distribution.high, count).tolist())


def read_dimension(name: str, given: object) -> Dimension:
    if isinstance(given, BaseDistribution):
        return _from_optuna(given)
    if hasattr(given, "ppf"):
        return _from_scipy(given)
    values = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(values, list | tuple | range) or len(values) == 0:
        raise InputError(f"space[{name!r}] must be a list, or a SciPy or Optuna distribution")
    return _from_list(values)


def _from_optuna(given: BaseDistribution) -> Dimension:
    ends = None
    if isinstance(given, IntDistribution | FloatDistribution):
        whole = isinstance(given, IntDistribution)
        if given.step == (1 if whole else None):
            ends = given.low, given.high

    def encode(value: Any) -> Any:
        if ends is None:
            choices = choices_of(given) or ()
            place = _nearest(choices, value)
            return None if place is None else choices[place]
        if not isinstance(value, Real):
            return None
        within = min(max(float(value), ends[0]), ends[1])
        return round(within) if whole else within

    return Dimension(given, lambda draw: draw, encode, repr(given), ends)


def _from_scipy(distribution: Any) -> Dimension:
    """The sampler draws a quantile, which the distribution turns into a value."""
    value_type = int if hasattr(distribution, "pmf") else float
    text = " ".join(f"{value:.8g}" for value in distribution.ppf(_SCIPY_FINGERPRINT))
    least, most = _SCIPY_TAIL, 1 - _SCIPY_TAIL

    def decode(draw: float) -> float:
        return value_type(distribution.ppf(draw))

    def encode(value: Any) -> float | None:
        if not isinstance(value, Real):
            return None
        return float(np.clip(distribution.cdf(value) - _SCIPY_TAIL, least, most))

    ends = decode(least), decode(most)
    return Dimension(FloatDistribution(least, most), decode, encode, text, ends)


def _from_list(values: Sequence[Any]) -> Dimension:
    """The sampler draws an index. Among ascending numbers, it may take neighbours to be alike."""
    indexes: BaseDistribution
    if all(isinstance(value, Real) for value in values) and list(values) == sorted(values):
        indexes = IntDistribution(0, len(values) - 1)
    else:
        indexes = CategoricalDistribution(list(range(len(values))))
    encode = partial(_nearest, values)
    return Dimension(indexes, values.__getitem__, encode, repr(list(values)), listed=values)


def _nearest(values: Sequence[Any], wanted: Any) -> int | None:
    """The place of the nearest number, or else of the same word."""
    if not isinstance(wanted, Real):
        words = [value if isinstance(value, str) else None for value in values]
        return words.index(wanted) if wanted in words else None
    gaps = {
        place: abs(float(value) - float(wanted))
        for place, value in enumerate(values)
        if isinstance(value, Real)
    }
    return min(gaps, key=gaps.__getitem__, default=None)
