"""Cut a column of many numbers into a few bands, which do not depend on how it is read."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, log10

import numpy as np

from scorewell.aliases import Array

BANDS = 5
LEEWAY = 0.05
"""The share of the rows by which an edge may miss its quantile, in order to be a round number."""
MOST_CELLS = 1_000
LARGEST_POWER = 22
"""Floats hold powers of ten exactly up to here, so a coarser grid's lines are a finer one's."""
DIGITS = 15
GUIDE_ROWS = 1 << 14


def _line(cells: Array, power: int) -> Array:
    """Where each cell starts."""
    return np.asarray(cells * 10.0**power if power >= 0 else cells / 10.0**-power)


def _cells(values: Array, power: int) -> Array:
    cells = np.rint(values / 10.0**power)
    return np.asarray(cells - (_line(cells, power) > values), np.int64)


def _clipped(values: Array) -> Array:
    return np.asarray(values.astype(np.float64).clip(-(10.0**LARGEST_POWER), 10.0**LARGEST_POWER))


@dataclass(frozen=True, eq=False)
class Tally:
    """The rows in each cell of the finest decimal grid of which few enough cells are filled."""

    power: int
    """A cell is ten to this power wide."""
    cells: Array
    rows: Array

    @staticmethod
    def of(values: Array, rows: Array | None = None) -> "Tally":
        """Of finite values. `rows` says how often each occurs, if not once."""
        values = _clipped(values)
        largest = np.abs(values).max(initial=10.0**-LARGEST_POWER)
        power = max(ceil(log10(largest)) - DIGITS, -LARGEST_POWER)
        if rows is not None:
            return Tally._coarse_enough(power, _cells(values, power), rows)
        if len(values) > GUIDE_ROWS:  # A grid that is too fine for some is too fine for all.
            power = max(power, Tally.of(values[:GUIDE_ROWS]).power)
        return Tally._coarse_enough(power, *np.unique(_cells(values, power), return_counts=True))

    @staticmethod
    def _coarse_enough(power: int, cells: Array, rows: Array) -> "Tally":
        while True:
            cells, places = np.unique(cells, return_inverse=True)
            rows = np.bincount(places, rows).astype(np.int64)
            if len(cells) <= MOST_CELLS:
                return Tally(power, cells, rows)
            power, cells = power + 1, cells // 10

    def merge(self, other: "Tally") -> "Tally":
        power = max(self.power, other.power)
        cells = [each.cells // 10 ** min(power - each.power, DIGITS + 1) for each in (self, other)]
        return Tally._coarse_enough(power, np.concatenate(cells), np.append(self.rows, other.rows))

    @property
    def starts(self) -> Array:
        return _line(self.cells, self.power)

    def edges(self, whole: bool) -> Array:
        """Round numbers near the quantiles, with some rows between each two."""
        below, chosen = self.rows.cumsum()[:-1] / self.rows.sum(), {}
        for band in range(1, BANDS if len(below) else 0):
            distance = np.abs(below - band / BANDS)
            near = np.flatnonzero(distance <= max(LEEWAY, distance.min()))
            low, high = int(self.cells[near[0]]) + 1, int(self.cells[near[-1] + 1])
            aim = int(self.cells[distance.argmin() + 1])
            edge = _roundest(low, high, aim, 10 ** max(-self.power, 0) if whole else 1)
            chosen[int(self.cells.searchsorted(edge))] = edge
        return _line(np.array(sorted(chosen.values()), np.int64), self.power)


def _roundest(low: int, high: int, aim: int, unit: int) -> int:
    """A multiple of `unit` from `low` to `high`: the nearest to `aim` of the roundest."""
    steps = (unit * first * 10**power for power in range(DIGITS, -1, -1) for first in (5, 1))
    for step in steps:
        around = [
            each for each in (aim // step * step, -(-aim // step) * step) if low <= each <= high
        ]
        if around:
            return int(min(around, key=lambda each: abs(each - aim)))
    return aim


def band_codes(values: Array, edges: Array) -> Array:
    """A value on an edge is in the band above. One that is not finite gets the code after all."""
    codes, clipped = np.zeros(len(values), np.int32), _clipped(values)
    for edge in edges:
        codes += clipped >= edge
    codes[~np.isfinite(values)] = len(edges) + 1
    return codes


def band_names(edges: Array, whole: bool) -> list[str]:
    def text(value: float) -> str:
        return f"{value:{',' if abs(value) >= 10_000 else ''}.{DIGITS}g}"  # Years have no comma.

    def between(low: float, high: float) -> str:
        if not whole:
            return f"{text(low)} to <{text(high)}"
        return text(low) if high - low == 1 else f"{text(low)} to {text(high - 1)}"

    if not len(edges):
        return ["any"]
    inner = [between(low, high) for low, high in pairwise(edges.tolist())]
    return [f"under {text(edges[0])}", *inner, f"{text(edges[-1])} and over"]
