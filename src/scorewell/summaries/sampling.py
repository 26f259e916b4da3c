"""How rows depend on each other, which decides the units and how their influences add up."""

import zlib
from dataclasses import dataclass
from math import frexp
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array, Label
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census
from scorewell.errors import InputError
from scorewell.kernels.influences import variations
from scorewell.summaries.units import Arrangement, Units

FLAT = 1e-13
"""An influence below this is the rounding of floats."""


class Variation(NamedTuple):
    """How a metric would vary between samples, by group."""

    variance: Array
    skew: Array
    """The size of a typical influential unit, with the sign of the longer tail."""
    freedom: Array
    """The degrees of freedom of `variance`."""
    most_freedom: Array
    """What those would be if no unit stood out."""


class Plan(NamedTuple):
    """The units of some groups, and the sampling that knows how they vary."""

    sampling: "Sampling"
    units: Units


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Independent rows, each of which is a unit."""

    weighted: bool = False
    weight_scale: float = 1.0
    """The caller's weight that counts as 1. Only the ratios of sampling weights matter."""
    widening: float = 1.0
    """How many times wider intervals must be, for folds that share training rows."""
    unseen_run: float = 1.0
    """How many rows a limit allows for where it would allow for one, as mistakes come in runs."""

    @property
    def clustered(self) -> bool:
        return False

    @property
    def independent(self) -> bool:
        return not self.clustered

    @property
    def unit(self) -> str:
        """What there must be enough of."""
        return "clusters" if self.clustered else "rows"

    @property
    def method_suffix(self) -> str:
        return " of clusters" if self.clustered else ""

    @property
    def how_to_grow(self) -> str:
        """What to add to advice that there should be more rows."""
        return ", by adding clusters" if self.clustered else ""

    @property
    def simple(self) -> bool:
        """Whether the rows are independent and count the same, as exact tests assume."""
        return self.independent and not self.weighted

    def level(self, confidence: float) -> float:
        """The level at which an interval for these units is as wide as it must be."""
        if self.widening == 1:
            return confidence
        return min(float(2 * ndtr(self.widening * ndtri(0.5 + confidence / 2)) - 1), 1 - 1e-12)

    def scaled(self, weight: Array | None) -> Array | None:
        return weight / self.weight_scale if self.weighted and weight is not None else None

    def members(self, group_rows: Array) -> Array:
        """How many units each group could have, given its number of rows."""
        return group_rows

    def keys(self, observations: Observations) -> Array | None:
        """A number that the rows of one unit share, or None if each row stands alone."""
        return None

    def plan(self, group_rows: Array, classes: int, seed: int) -> Plan:
        return Plan(self, Units.plan(self.members(group_rows), classes, seed))

    def arrange(
        self, observations: Observations, units: Units, groups: Array | None, earlier: Array | None
    ) -> Arrangement:
        """`groups` and `earlier` are as in `Units.arrange`."""
        return units.arrange(len(observations), groups, self.keys(observations), earlier)

    def count(self, filled: Array) -> Array:
        """How many rows or clusters count in each group, given which of its units have rows."""
        return np.asarray(filled.sum(1))

    def most_clusters(self, filled: Array) -> Array:
        """By group: how many there could be, given which of its units have rows."""
        return self.count(filled)

    def pools(self, units: int, most: int) -> Array:
        """For each unit, one of at most so many pools that vary as the units do."""
        if units <= most:
            return np.arange(units)
        return np.random.default_rng(0).permutation(units) % most

    def worth(self, influence: Array, units: Array, confidence: float) -> Array:
        """By group: how many independent rows a row is worth, weights and clusters apart."""
        return np.ones(len(influence))

    def variation(self, influence: Array, units: Array) -> Variation:
        """From each (group, unit)'s influence, and the `count` of units that have rows."""
        return self.timeless(influence, units)

    def shared(self, influence: Array, units: Array) -> Array:
        """For rows that are not independent: terms whose products are the groups' correlations."""
        return unit_length(influence)

    def timeless(self, influence: Array, units: Array) -> Variation:
        """The variation if time made no difference.

        The degrees of freedom are Satterthwaite's: few, when a few units make up the variance.
        """
        assert len(units) == len(influence)
        found = np.empty((4, len(influence)))
        variations(np.ascontiguousarray(influence, np.float64), units, found)
        return Variation(found[0], found[1], found[2], found[3])


@dataclass(frozen=True, kw_only=True)
class Clusters(Sampling):
    """Rows that are alike within clusters, such as a patient's visits. Each cluster is a unit."""

    names: list[Label] | None
    """In order; None if they are so many that they are hashed."""

    @property
    def clustered(self) -> bool:
        return True

    def members(self, group_rows: Array) -> Array:
        count = np.iinfo(np.int64).max if self.names is None else len(self.names)
        return np.full(len(group_rows), count)

    def keys(self, observations: Observations) -> Array:
        clusters = observations.clusters
        assert clusters is not None
        if self.names is not None:
            return clusters.recoded(self.names)
        numbers = [
            name % 2**63 if isinstance(name, int) else zlib.crc32(ascii(name).encode())
            for name in clusters.classes
        ]
        return np.asarray(np.array(numbers, np.int64)[clusters.codes])


def unit_length(terms: Array) -> Array:
    """Each row at a length of 1, or of 0 if it is flat."""
    lengths = np.sqrt(np.einsum("gu,gu->g", terms, terms))
    return np.asarray(terms / np.where(lengths > FLAT, lengths, np.inf)[:, None])


def sampling_of(census: Census, widening: float = 1.0) -> Sampling:
    weighted, scale = False, 1.0
    if census.weights:
        lightest, heaviest = census.weights
        if heaviest > np.finfo(float).max / (2 * max(census.rows, 1)):
            raise InputError(f"weights of {heaviest:.0e} are too large to add up; scale them down")
        weighted = lightest < heaviest  # Equal weights are no weights.
        scale = 2.0 ** frexp(heaviest)[1] if weighted else heaviest  # A power of 2 divides exactly.
    if census.clustered:
        return Clusters(
            weighted=weighted, weight_scale=scale, widening=widening, names=census.clusters
        )
    return Sampling(weighted=weighted, weight_scale=scale, widening=widening)
