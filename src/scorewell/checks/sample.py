"""The rows that patterns are looked for in, and their features cut into bins."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.columns.rows import Observations, Rows, sampled_rows
from scorewell.errors import InputError, option
from scorewell.kernels.bins import bin_codes, bin_edges, spaced_finite
from scorewell.kernels.threads import map_columns, parallel_map
from scorewell.summaries.periods import Timing
from scorewell.wording import edge

BINS = 16
"""For a number. They are few enough that every range of them can be searched."""
CATEGORIES = 63
MOST_FEATURES = 2_000


class Feature(NamedTuple):
    """A code for each row; the last code is for missing values and for rare categories.

    A number has `edges`, with code `i` for values above `edges[i - 1]` and up to `edges[i]`.
    """

    name: str
    codes: Array
    sizes: Array
    """The rows that have each code."""
    edges: Array | None = None
    values: Array | None = None
    levels: Sequence[object] = ()
    pooled: bool = False
    """Whether rare categories share the last code."""

    @property
    def size(self) -> int:
        return len(self.sizes)

    def describe(self, low: int, high: int, write: Callable[[float], str] = edge) -> str:
        """The codes from `low` to `high` in words."""
        if low == self.size - 1:
            return f"{self.name} is {'rare or missing' if self.pooled else 'missing'}"
        if self.edges is None:
            return f"{self.name} = {self.levels[low]}"
        if high == len(self.edges):
            return f"{self.name} > {write(self.edges[low - 1])}"
        lower = f"{write(self.edges[low - 1])} < " if low else ""
        return f"{lower}{self.name} <= {write(self.edges[high])}"


@dataclass(frozen=True)
class Sample:
    """All the rows, or a random part if they are many."""

    observations: Observations
    features: list[Feature]
    whole: bool = True
    """Whether it has every row of the input."""

    @property
    def caveat(self) -> str:
        """What follows figures that come from it."""
        return "" if self.whole else f" These figures are from a random {len(self.rows):,} rows."

    @property
    def rows(self) -> Rows:
        return self.observations.rows

    @property
    def clusters(self) -> Array | None:
        return self.observations.cluster_codes

    @cached_property
    def ones(self) -> Array:
        return np.ones(len(self.rows))

    @cached_property
    def weight(self) -> Array:
        weight = self.rows.weight
        return self.ones if weight is None else np.asarray(weight / weight.mean())

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.observations)

    def of_target(self, place: int) -> "Sample":
        return replace(self, observations=self.observations.of_target(place))

    def unit_sums(self, terms: Array) -> Array:
        """Each independent unit's sum of (term, row) values."""
        if self.clusters is None:
            return terms
        return np.array([np.bincount(self.clusters, row) for row in terms])


def sample_of(evidence: Evidence) -> Sample:
    held, columns = evidence.held, evidence.held.features
    if len(columns) > MOST_FEATURES:
        raise InputError(
            f"{option('features')} takes at most {MOST_FEATURES:,} columns; pass fewer"
        )
    some = sampled_rows(len(held), evidence.seed) if evidence.sampled is None else evidence.sampled
    if some is None:
        whole = len(held) == len(evidence.summaries)
        return Sample(held, map_columns(binned, columns, len(held)), whole)
    features = parallel_map(lambda column: binned(column.take(some)), columns)
    return Sample(held.only(some), features, whole=False)


def binned(column: Column) -> Feature:
    name, column = column.title or column.name, column.flat()
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        coarse = values.astype("datetime64[M]") if values.dtype.kind == "M" else values
        column = column.with_values(coarse.astype(str))
    column = column.settled()
    values = column.values
    if not isinstance(values, Labels) and values.dtype.kind != "b":
        values = np.ascontiguousarray(values, np.float64)
        ordered = spaced_finite(values, 1 + len(values) // 20_000)
        ordered.sort()
        edges = np.empty(BINS - 1)
        if count := bin_edges(ordered, edges):
            return _of_numbers(name, values, edges[:count] + 0.0)  # Adding 0 turns -0 into 0.
    return _of_categories(name, column.labels())


def _of_categories(name: str, labels: Labels) -> Feature:
    common = np.argsort(-labels.sizes(), kind="stable")[:CATEGORIES]
    table = np.full(len(labels.classes) + 1, len(common), np.uint8)
    table[common] = np.arange(len(common))
    levels = [labels.classes[code] for code in common]
    pooled = len(common) < len(labels.classes)
    codes = table[labels.codes]
    sizes = np.bincount(codes, minlength=len(common) + 1)
    return Feature(name, codes, sizes, levels=levels, pooled=pooled)


def _of_numbers(name: str, values: Array, edges: Array) -> Feature:
    codes, sizes = np.zeros(len(values), np.uint8), np.zeros(len(edges) + 2, np.intp)
    bin_codes(values, edges, codes, sizes)
    return Feature(name, codes, sizes, edges, values)
