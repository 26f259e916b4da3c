"""How rows depend on each other, which decides the units and how their influences add up."""

import zlib
from dataclasses import dataclass
from math import frexp
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array, Label
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census


class Variation(NamedTuple):
    """How a metric would vary between samples, by group."""

    variance: Array
    skew: Array
    """The size of a typical influential unit, with the sign of the longer tail."""
    freedom: Array
    """The degrees of freedom of `variance`."""


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Independent rows, each of which is a unit."""

    unit: ClassVar[str] = "rows"
    independent: ClassVar[bool] = True
    method_suffix: ClassVar[str] = ""

    weighted: bool = False
    weight_scale: float = 1.0
    """The caller's weight that counts as 1. Only the ratios of sampling weights matter."""
    widening: float = 1.0
    """How many times wider intervals must be, for folds that share training rows."""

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

    def variation(self, influence: Array, units: Array) -> Variation:
        """From each (group, unit)'s influence, and the number of units that have rows.

        The degrees of freedom are Satterthwaite's: few, when a few units make up the variance.
        """
        variance = np.einsum("gu,gu->g", influence, influence)
        error = np.sqrt(variance)
        scaled = influence / np.where(error, error, 1)[:, None]
        squares = scaled * scaled
        excess = np.einsum("gu,gu->g", squares, squares) - 1 / units
        freedom = np.minimum(2 / np.maximum(excess, 1e-12), units - 1)
        return Variation(variance, error * np.einsum("gu,gu->g", squares, scaled), freedom)


@dataclass(frozen=True, kw_only=True)
class Clusters(Sampling):
    """Rows that are alike within clusters, such as a patient's visits. Each cluster is a unit."""

    unit = "clusters"
    independent = False
    method_suffix = " of clusters"

    names: list[Label] | None
    """In order; None if they are so many that they are hashed."""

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


def sampling_of(census: Census, widening: float = 1.0) -> Sampling:
    weighted, scale = False, 1.0
    if census.weights:
        lightest, heaviest = census.weights
        weighted = lightest < heaviest  # Equal weights are no weights.
        scale = 2.0 ** frexp(heaviest)[1] if weighted else heaviest  # A power of 2 divides exactly.
    if census.clustered:
        return Clusters(
            weighted=weighted, weight_scale=scale, widening=widening, names=census.clusters
        )
    return Sampling(weighted=weighted, weight_scale=scale, widening=widening)
