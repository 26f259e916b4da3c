"""Rows in runs, such as windows, and how much each run is exposed to days, hours and clusters."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.labels import Labels, encode
from scorewell.kernels.sums import day_and_hour_sums

HOUR = 3_600_000_000
HOURS_AS_ONE = 4
"""Within a day, whatever sets an hour apart from its usual self lasts about this long."""
_FIRST_WEEKDAY = 3
"""1 January 1970 was a Thursday, and Monday is 0."""


class Selection(NamedTuple):
    """Run `i` holds the rows from `edges[i]` up to `edges[i + 1]` of `order`."""

    edges: Array
    order: Array | None = None
    """None stands for all the rows as they are."""

    @property
    def sizes(self) -> Array:
        return np.diff(self.edges)

    def pick(self, values: Array) -> Array:
        return values if self.order is None else values[self.order]

    def where(self, wanted: Array) -> "Selection":
        """Only the rows that are marked in `wanted`, which is in the rows' own order."""
        if wanted.all():
            return self
        kept = np.flatnonzero(self.pick(wanted))
        order = kept if self.order is None else self.order[kept]
        return Selection(kept.searchsorted(self.edges), order)

    def runs(self) -> Array:
        """The run of each picked row."""
        return np.repeat(np.arange(len(self.edges) - 1, dtype=np.int32), self.sizes)

    def sums(self, picked: Array) -> Array:
        """By run."""
        sums, filled = np.zeros(len(self.sizes)), self.sizes > 0
        if filled.any():
            sums[filled] = np.add.reduceat(picked, self.edges[:-1][filled], dtype=np.float64)
        return sums


class Cells(NamedTuple):
    """Runs of rows that share an hour; or, with numbers for times, a value, which is a day."""

    edges: Array
    day: Array
    weekday: Array | None
    hour: Array | None

    @staticmethod
    def of(times: Array, edges: Array) -> "Cells":
        """The `times` ascend, and no cell crosses one of the `edges`."""
        if times.dtype.kind != "M":
            edges = np.union1d(edges, np.flatnonzero(times[1:] != times[:-1]) + 1)
            return Cells(edges, times[edges[:-1]], None, None)
        ticks = times.view(np.int64)
        starts = ticks.searchsorted(np.arange(ticks[0] // HOUR, ticks[-1] // HOUR + 1) * HOUR)
        edges = np.sort(np.append(edges, starts))
        edges = edges[np.diff(edges, prepend=-1) > 0]
        first = ticks[edges[:-1]] // HOUR
        return Cells(edges, first // 24, weekday_of(first // 24), first % 24)


class Grid(NamedTuple):
    """Cells by day and hour. Only the days that have rows count."""

    sizes: Array
    day: Array
    hour: Array
    rows: Array
    """By day and hour. It is empty if there are no times."""
    weekday: Array | None
    """Of each day."""

    @staticmethod
    def of(sizes: Array, cells: Cells | None) -> "Grid":
        sizes, filled = sizes.astype(np.float64), sizes > 0
        day = hour = np.zeros(len(sizes), np.int64)
        if cells is None:
            return Grid(sizes, day, hour, np.zeros((0, 24)), None)
        days = np.unique(cells.day[filled])
        day, hour = days.searchsorted(cells.day), hour if cells.hour is None else cells.hour
        rows = np.bincount((24 * day + hour)[filled], sizes[filled], 24 * len(days))
        weekday = None if cells.weekday is None else weekday_of(days)
        return Grid(sizes, day, hour, rows.reshape(-1, 24), weekday)

    def sums(self, counts: Array, design: Array, mean: Array) -> tuple[Array, Array, Array]:
        """Of `counts @ design`, beyond the `mean`: by day, by hour, and the cells' squares."""
        by_day, by_hour = (np.zeros((count, len(mean))) for count in self.rows.shape)
        squares = np.zeros(len(mean))
        day_and_hour_sums(
            counts, design, mean, self.sizes, self.day, self.hour, by_day, by_hour, squares
        )
        return by_day, by_hour, squares


def weekday_of(day: Array) -> Array:
    return np.asarray((day + _FIRST_WEEKDAY) % 7)


@dataclass(frozen=True)
class Exposure:
    """Names for the columns of an array with a row for each run. Adding its rows pools runs."""

    packed: Array

    WIDTH = 5 + 7 + 24

    @property
    def rows(self) -> Array:
        """With weights, the number of equal rows that they are worth."""
        return self.packed[:, 0]

    @cached_property
    def weekdays(self) -> Array:
        """The share of the rows on each."""
        return np.asarray(self.packed[:, 5:12] / self.rows[:, None])

    @cached_property
    def hours(self) -> Array:
        return np.asarray(self.packed[:, 12:] / self.rows[:, None])

    @cached_property
    def pairs(self) -> Array:
        """The shares of all pairs of rows that have one day, one hour and one cluster.

        Pooled runs may share these, so their length and the roots of their squares set a floor.
        """
        rows, by_day, by_hour, cluster_root, days = self.packed[:, :5].T
        same_day = np.maximum(by_day / rows**2, 1 / np.maximum(days, 1))
        same_hour = np.maximum(by_hour / rows**2, 1 / np.maximum(24 * days, 1))
        same_hour = np.where(days < 1, np.minimum(HOURS_AS_ONE * same_hour, 1), same_hour)
        same_cluster = (cluster_root / rows) ** 2
        return np.array([same_day - 1 / rows, same_hour - 1 / rows, same_cluster]).clip(0)


class Traffic(NamedTuple):
    """What is known of some rows besides their values. Each is in the rows' own order."""

    times: Array | None
    clusters: Array | None
    weight: Array | None

    def weights(self, selection: Selection) -> Array | None:
        """Of the picked rows, scaled so that each run's sum to the equal rows that it is worth."""
        if self.weight is None:
            return None
        weight, runs = selection.pick(self.weight), selection.runs()
        total, squares = np.bincount(runs, weight), np.bincount(runs, weight**2)
        return np.asarray(weight * (total / np.maximum(squares, 1e-300))[runs])

    def cluster_labels(self, selection: Selection) -> Labels | None:
        """Of the picked rows."""
        return None if self.clusters is None else encode(selection.pick(self.clusters), "cluster")

    def exposure(self, selection: Selection, days: Array) -> Exposure:
        """`days` is how long each run lasts."""
        count, weight = len(days), self.weights(selection)
        packed = np.zeros((count, Exposure.WIDTH))
        packed[:, 0] = selection.sizes if weight is None else selection.sums(weight)
        packed[:, 4] = days
        if self.times is not None and selection.edges[-1]:
            cells = Cells.of(selection.pick(self.times), selection.edges)
            within = Selection(cells.edges)
            sizes = within.sizes if weight is None else within.sums(weight)
            run = selection.edges.searchsorted(cells.edges[:-1], "right") - 1
            packed[:, 1] = _squares(run, cells.day, sizes, count)
            packed[:, 2] = np.bincount(run, sizes**2.0, count)
            if cells.weekday is not None and cells.hour is not None:
                np.add.at(packed, (run, 5 + cells.weekday), sizes)
                np.add.at(packed, (run, 12 + cells.hour), sizes)
        if self.clusters is not None and selection.edges[-1]:
            squares = _squares(selection.runs(), selection.pick(self.clusters), weight, count)
            packed[:, 3] = np.sqrt((squares - packed[:, 0]).clip(0))
        return Exposure(packed)


def _squares(run: Array, key: Array, sizes: Array | None, runs: int) -> Array:
    """By run: the sum of the squared sizes of its groups of one key."""
    codes = np.unique(key, return_inverse=True)[1] if key.dtype.kind == "f" else key - key.min()
    width = int(codes.max()) + 1
    groups, of_each = np.unique(run.astype(np.int64) * width + codes, return_inverse=True)
    return np.bincount(groups // width, np.bincount(of_each, sizes) ** 2.0, runs)
