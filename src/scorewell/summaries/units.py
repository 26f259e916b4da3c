"""Put rows in order of group, and within it of unit: the thing that resampling leaves out.

A unit is a row, or a cluster. Where those are too many, it is a random bucket of them, which
gives the same variance at a small part of the cost.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.threads import chunks, parallel_map
from scorewell.kernels.units import deal, place, scatter
from scorewell.summaries.segments import Layout

EXACT_UNITS = 1 << 15
BUCKETS = 1 << 12
FEWEST_BUCKETS = 64
BUDGET = 1 << 18
"""About the most sums, over groups, units and classes, that a summary may hold."""


class Arrangement(NamedTuple):
    """`move` puts any column of the rows in the order that `layout` describes."""

    layout: Layout
    move: Callable[[Array], Array]


def bucket_count(groups: int, classes: int, most: int = BUCKETS) -> int:
    return min(most, max(FEWEST_BUCKETS, BUDGET // (groups * max(2, classes))))


def arrange(
    rows: int,
    classes: int,
    groups: Array | None = None,
    clusters: Array | None = None,
    seed: int = 0,
    units: int = 0,
    group_count: int = 1,
) -> Arrangement:
    """`groups` and `clusters` are codes from 0. `units` fixes how many each group has."""
    members = np.array([rows]) if groups is None else np.bincount(groups, minlength=group_count)
    if clusters is not None:
        members = np.full(len(members), int(clusters.max()) + 1)
    if not units:
        exact = members.max() <= bucket_count(len(members), classes, EXACT_UNITS)
        units = int(members.max()) if exact else bucket_count(len(members), classes)
    if groups is None and clusters is None and units == rows:
        return Arrangement(Layout(np.arange(rows + 1)), np.asarray)

    places: Array = np.empty(rows, np.uint32 if rows < 2**32 else np.int64)
    edges = np.zeros(len(members) * units + 1, np.int64)
    deal(groups, clusters, members > units, units, seed % 2**63, edges[1:], places)
    edges = edges.cumsum()
    place(places, edges.copy())

    def move(values: Array) -> Array:
        out = np.empty(values.shape, values.dtype)
        if values.ndim > 1:
            out[places] = values
        else:
            parts = chunks(rows, max(1 << 18, 32 * len(edges)))
            parallel_map(lambda part: scatter(values[part], places[part], out), parts)
        return out

    return Arrangement(Layout(edges, len(members), clusters is not None), move)
