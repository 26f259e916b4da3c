"""Put rows in order of group, and within it of unit: the thing that resampling leaves out.

Where the units are too many, they are hashed into buckets, which gives the same variance at a
small part of the cost. A row's unit does not depend on how the input is cut into batches.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.survey import MOST_NAMED_CLUSTERS
from scorewell.kernels.threads import CHUNK, chunks, parallel_map
from scorewell.kernels.units import deal, place, scatter, scatter_rows
from scorewell.summaries.segments import Layout

EXACT_UNITS = MOST_NAMED_CLUSTERS
"""The most units in a group that are kept apart."""
BUCKETS = 1 << 12
"""With this many, the seed changes an interval's width by about 1%."""
QUICK_SUMS, QUICK_BUCKETS = 1 << 14, 256
"""Each class has sums in each bucket, so many classes get fewer buckets. The seed then changes a
width by up to 4%."""
FEWEST_BUCKETS = 64
MOST_SUMS = 1 << 18
"""About the most sums, over groups, units and classes, that a summary may hold."""


def affordable_units(groups: int, classes: int) -> int:
    return max(FEWEST_BUCKETS, MOST_SUMS // (groups * max(2, classes)))


def bucket_count(groups: int, classes: int) -> int:
    """Unless groups limit it, a power of 2, as it is for a stream."""
    quick = max(QUICK_BUCKETS, QUICK_SUMS >> (max(1, classes) - 1).bit_length())
    return min(BUCKETS, quick, affordable_units(groups, classes))


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Where some rows belong in a layout."""

    layout: Layout
    segments: Array
    """Each row's `group * units + unit`."""
    in_order: bool = False

    @cached_property
    def _places(self) -> Array:
        places = np.empty_like(self.segments)
        place(self.segments, self.layout.edges.copy(), places)
        return places

    def move(self, values: Array) -> Array:
        """Any column of the rows, in the order that `layout` describes."""
        if self.in_order:
            return np.asarray(values)
        places, out = self._places, np.empty_like(values, order="A")
        parts = chunks(len(places), max(CHUNK, 32 * len(self.layout.edges)))
        if values.size == len(values):
            flat, target = values.reshape(-1), out.reshape(-1)
            parallel_map(lambda part: scatter(flat[part], places[part], target), parts)
        elif values.flags.f_contiguous:
            columns = range(values.shape[1])
            parallel_map(lambda each: scatter(values[:, each], places, out[:, each]), columns)
        else:
            parallel_map(lambda part: scatter_rows(values[part], places[part], out), parts)
        return out


@dataclass(frozen=True, eq=False)
class Units:
    """How many units each group has, and in which groups they are hashed buckets."""

    count: int
    hashed: Array
    seed: int

    @staticmethod
    def plan(members: Array, classes: int, seed: int) -> "Units":
        """`members` are the rows or clusters in each group."""
        count = int(members.max())
        if count > min(EXACT_UNITS, affordable_units(len(members), classes)):
            count = bucket_count(len(members), classes)
        return Units(count, members > count, seed)

    def arrange(
        self, rows: int, groups: Array | None, keys: Array | None, earlier: Array | None = None
    ) -> Arrangement:
        """`groups` are codes from 0, and rows with equal `keys` share a unit.

        `earlier` counts each group's rows in the batches before this one.
        """
        group_count = len(self.hashed)
        one_each = groups is None and keys is None and earlier is None and not self.hashed[0]
        if one_each and rows == self.count:
            return Arrangement(Layout(np.arange(rows + 1)), np.arange(rows), in_order=True)

        seen = np.zeros(group_count, np.uint64) if earlier is None else earlier.astype(np.uint64)
        segments: Array = np.empty(rows, np.uint32 if rows < 2**32 else np.int64)
        edges = np.zeros(group_count * self.count + 1, np.int64)
        deal(groups, keys, self.hashed, self.count, self.seed % 2**63, seen, edges[1:], segments)
        return Arrangement(Layout(edges.cumsum(), group_count), segments)
