"""The rows that patterns are looked for in, and their features cut into bins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.columns.rows import Rows
from scorewell.errors import InputError, option
from scorewell.kernels.threads import parallel_map

SAMPLE = 200_000
BINS = 16
MOST_FEATURES = 2_000


@dataclass(frozen=True)
class Feature:
    """A code for each row; the last code is for missing values and for rare categories.

    A number has `edges`, with code `i` for values above `edges[i - 1]` and up to `edges[i]`.
    """

    name: str
    codes: Array
    size: int
    edges: Array | None = None
    values: Array | None = None
    levels: Sequence[object] = ()
    pooled: bool = False
    """Whether rare categories share the last code."""

    def describe(self, first: int, last: int) -> str:
        """The codes from `first` to `last` in words."""
        if first == self.size - 1:
            return f"{self.name} is {'rare or missing' if self.pooled else 'missing'}"
        if self.edges is None:
            return f"{self.name} = {self.levels[first]}"
        if last == len(self.edges):
            return f"{self.name} > {self.edges[first - 1]:.12g}"
        lower = f"{self.edges[first - 1]:.12g} < " if first else ""
        return f"{lower}{self.name} <= {self.edges[last]:.12g}"


@dataclass(frozen=True)
class Sample:
    """All the rows, or a random part if they are many. `units` are clusters, or else rows."""

    rows: Rows
    clusters: Array | None
    features: list[Feature]
    partial: bool

    @property
    def weight(self) -> Array:
        weight = self.rows.weight
        return np.ones(len(self.rows)) if weight is None else np.asarray(weight / weight.mean())

    def unit_sums(self, terms: Array) -> Array:
        """Each independent unit's sum of (term, row) values."""
        if self.clusters is None:
            return terms
        return np.array([np.bincount(self.clusters, row) for row in terms])


def draw_sample(rows: Rows, clusters: Array | None, columns: Sequence[Column], seed: int) -> Sample:
    if len(columns) > MOST_FEATURES:
        raise InputError(
            f"{option('features')} takes at most {MOST_FEATURES:,} columns; pass fewer"
        )
    some: slice | Array = slice(None)
    if partial := len(rows) > SAMPLE:
        some = np.sort(np.random.default_rng(seed).choice(len(rows), SAMPLE, False, shuffle=False))
        columns = parallel_map(lambda column: column.take(np.asarray(some)), columns)
    features = parallel_map(binned, columns)
    return Sample(rows.take(some), None if clusters is None else clusters[some], features, partial)


def binned(column: Column) -> Feature:
    name, values = column.title or column.name, column.flat().values
    if not isinstance(values, Labels) and values.dtype.kind in "mM":
        values = values.astype(
            "datetime64[M]" if values.dtype.kind == "M" else values.dtype
        ).astype(str)
    values = column._replace(values=values).settled().values
    if not isinstance(values, Labels) and values.dtype.kind != "b":
        finite = values[np.isfinite(values)][:: 1 + len(values) // 20_000].astype(np.float64)
        if len(np.unique(finite)) > 2:
            return _of_numbers(name, values.astype(np.float64), finite)
    labels = column._replace(values=values).labels()
    codes, levels = labels.codes, labels.classes
    common = np.argsort(-labels.sizes(), kind="stable")[: 4 * BINS - 1]
    table = np.full(len(levels) + 1, len(common), np.uint8)
    table[common] = np.arange(len(common))
    shown = [levels[code] for code in common]
    return Feature(
        name, table[codes], len(common) + 1, levels=shown, pooled=len(common) < len(levels)
    )


def _of_numbers(name: str, values: Array, finite: Array) -> Feature:
    distinct = np.unique(finite)
    edges = distinct[:-1]
    if len(distinct) > BINS:
        edges = np.unique(np.quantile(finite, np.arange(1, BINS) / BINS, method="lower"))
        gap = np.diff(edges).min() if len(edges) > 1 else np.ptp(distinct)
        edges = np.unique(edges.round(int(-np.floor(np.log10(gap / 4)))))  # Edges that read well.
    codes = np.zeros(len(values), np.uint8)
    for edge in edges:
        codes += values > edge
    codes[np.isnan(values)] = len(edges) + 1
    return Feature(name, codes, len(edges) + 2, edges + 0.0, values)
