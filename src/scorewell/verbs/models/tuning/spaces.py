"""What to search: the caller's space or a built-in one, and good settings to try first."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from math import inf, prod
from typing import Any, NamedTuple

from optuna.distributions import BaseDistribution
from sklearn.model_selection import ParameterGrid

from scorewell.errors import InputError, listing
from scorewell.tasks.fitting import Estimator
from scorewell.verbs.models.estimators import Settings, innermost, kinds_of, parameter_names
from scorewell.verbs.models.tuning.built_in_spaces import BUILT_IN, WIDE, Family, synonyms
from scorewell.verbs.models.tuning.dimensions import (
    Dimension,
    choices_of,
    grid_points,
    read_dimension,
)

Draws = dict[str, Any]
"""What the sampler drew for each dimension: a value, a place in a list, or a quantile."""
Given = Mapping[str, object] | Sequence[Mapping[str, object]]

GRID = "grid:"
"""The dimension that chooses among a list of grids. Theirs are named like `"0:alpha"`."""


class Space(NamedTuple):
    """The range of each parameter to search."""

    dimensions: dict[str, Dimension]

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {name: each.distribution for name, each in self.dimensions.items()}

    @property
    def parameters(self) -> set[str]:
        return {_parameter(name) for name in self.dimensions if name != GRID}

    def without(self, names: Collection[str]) -> "Space":
        return Space({name: each for name, each in self.dimensions.items() if name not in names})

    def decode(self, draws: Draws) -> Settings:
        return {
            _parameter(name): self.dimensions[name].decode(draw)
            for name, draw in draws.items()
            if name != GRID
        }

    def encode(self, settings: Settings) -> Draws:
        """The nearest draws, for those parameters that it has."""
        known = (name for name in settings if name in self.dimensions)
        draws = {name: self.dimensions[name].encode(settings[name]) for name in known}
        return {name: draw for name, draw in draws.items() if draw is not None}

    def chosen(self, draws: Draws) -> Draws:
        """The draws without those of the grids that were not chosen."""
        if GRID not in draws:
            return draws
        own = (GRID, f"{draws[GRID]}:")
        return {name: draw for name, draw in draws.items() if name.startswith(own)}

    def size(self) -> float:
        """The number of different settings."""
        counts = {name: choices_of(each) for name, each in self.distributions.items()}
        return sum(
            prod(inf if counts[name] is None else len(counts[name] or ()) for name in names)
            for _, names in self._grids()
        )

    def grid(self) -> Iterator[Draws]:
        """Every draw from a list or a stepped range; a few, evenly spaced, from any other."""
        for fixed, names in self._grids():
            # A judgement: the grid grows as a power of the number of parameters, so it coarsens.
            count = {1: 7, 2: 5}.get(len(names), 3)
            points = {name: grid_points(self.distributions[name], count) for name in names}
            yield from (fixed | draws for draws in ParameterGrid(points))

    def _grids(self) -> Iterator[tuple[Draws, list[str]]]:
        """For each grid, the draw that chooses it and the names of its dimensions."""
        if GRID not in self.dimensions:
            yield {}, list(self.dimensions)
            return
        for place in range(len(self.dimensions[GRID].listed)):
            yield {GRID: place}, [name for name in self.dimensions if name.startswith(f"{place}:")]


def _parameter(dimension: str) -> str:
    return dimension.rpartition(":")[2]


def read_space(estimator: Estimator, space: Given) -> Space:
    """The caller's space, checked against the estimator."""
    grids: Sequence[Any] = space if isinstance(space, list | tuple) else [space]
    if not (all(isinstance(grid, Mapping) for grid in grids) and any(grids)):
        raise InputError(
            "space must map at least one parameter to its values, or be a list of such mappings"
        )
    dimensions = {}
    if len(grids) > 1:
        dimensions[GRID] = read_dimension(GRID, [f"grid {place}" for place in range(len(grids))])
    for place, grid in enumerate(grids):
        _check_parameters(estimator, grid)
        start = f"{place}:" if len(grids) > 1 else ""
        dimensions |= {start + name: read_dimension(name, given) for name, given in grid.items()}
    return Space(dimensions)


def _check_parameters(estimator: Estimator, names: Collection[str]) -> None:
    if "LGBM" in kinds_of(innermost(estimator)[1]):
        return  # LightGBM takes parameters that it does not list.
    known = parameter_names(estimator)
    replaced_steps = tuple(f"{name}__" for name in names)
    for name in names:
        if name not in known and not name.startswith(replaced_steps):
            with_prefix = [other for other in known if other.endswith(f"__{name}")]
            close = with_prefix or get_close_matches(name, known)
            hint = f"did you mean {close[0]!r}?" if close else f"choose from {listing(known, 30)}"
            raise InputError(f"the estimator has no parameter {name!r}; {hint}")


def built_in_space(estimator: Estimator, wide: bool) -> Space:
    family = _family(estimator, wide)
    if family is None:
        name = type(innermost(estimator)[1]).__name__
        raise InputError(f"there is no built-in space for {name}; pass space=")
    ranges = zip(_names(estimator, family), family.ranges.values(), strict=True)
    return Space({name: read_dimension(name, given) for name, given in ranges})


def good_starts(estimator: Estimator, wide: bool, many_rows: bool) -> list[Settings]:
    family = _family(estimator, wide)
    if family is None:
        return []
    starts = (many_rows and family.starts_for_many_rows) or family.starts
    return [dict(zip(_names(estimator, family), values, strict=False)) for values in starts]


def _family(estimator: Estimator, wide: bool) -> Family | None:
    """That of the model's class, or of the nearest class that it inherits from."""
    kinds = kinds_of(innermost(estimator)[1])
    if kinds[0].endswith("CV"):
        return None  # It tunes itself, and lacks the parameters of the class that it extends.
    families = WIDE if wide else BUILT_IN
    return next((families[kind] for kind in kinds if kind in families), None)


def _names(estimator: Estimator, family: Family) -> list[str]:
    """The family's parameters as this estimator knows them."""
    prefix, model = innermost(estimator)
    in_use = {name for name, value in model.get_params().items() if value is not None}

    def known_as(name: str) -> str:
        return min((synonyms(name) - {name}) & in_use, default=name)

    return [prefix + known_as(name) for name in family.ranges]
