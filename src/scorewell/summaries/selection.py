"""A few exact quantiles of many values, without sorting them all.

One pass puts each value in a bin of a histogram, which shows the bin that holds any quantile.
Only that bin's values are then sorted.
"""

from collections.abc import Callable
from math import nan

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.bins import even_bins, find_code
from scorewell.kernels.threads import CHUNK, SMALL_CHUNK, chunks, parallel_map
from scorewell.summaries.ordered import WEIGHT_SLACK, Ordered, order_values

ValuesOf = Callable[[slice | Array], Array]
"""Is given a slice or the numbers of some rows, and returns their values in a new array."""

# These are judgements that affect only speed.
FEWEST_ROWS = 1 << 16
"""Fewer are quicker to sort."""
_BINS = 1 << 12
_PROBES = 2_000
"""About this many values set the range of the bins."""
_OUTER_SHARE = 0.002
"""Of the values on each side, which share one bin so that a long tail does not widen the rest."""


class Selection:
    """It answers as the `Ordered` of the same values would."""

    def __init__(self, values: ValuesOf, rows: int, weight: Array | None) -> None:
        self._values, self._row_weight = values, weight
        # The step is odd, so as not to fall in with alternating rows.
        probes = order_values(values(slice(0, rows, rows // _PROBES | 1)), None)
        self._low, self._high = probes.quantile(np.array([_OUTER_SHARE, 1 - _OUTER_SHARE]))
        self._codes = np.empty(rows, np.uint16)
        self._sorted: dict[int, Ordered] = {}
        self._weights = np.sum(parallel_map(self._count, chunks(rows)), 0)
        self._bins = Ordered(np.arange(_BINS), self._weights[::-1].cumsum()[::-1])
        self.weight = self._bins.weight

    @property
    def finite(self) -> bool:
        return self._bin(0).finite and self._bin(_BINS - 1).finite

    def quantile(self, share: Values) -> Values:
        rests, margin = (1 - np.asarray(share)) * self.weight, WEIGHT_SLACK * self.weight
        sides = np.clip([rests + margin, rests - margin], margin, self.weight - margin)
        found = [self._holding(rest) for rest in sides.ravel().tolist()]
        return np.reshape(found, sides.shape).mean(0)

    def next_above(self, value: float) -> float:
        own = np.empty(1, np.uint16)
        even_bins(np.array([value]), None, self._low, self._high, own, np.zeros(_BINS))
        for code in np.flatnonzero(self._weights).tolist():
            if code >= own[0] and (larger := self._bin(code).next_above(value)) > value:
                return larger
        return value

    def _holding(self, rest: float) -> float:
        """The value at which the weight, counted from the top, reaches `rest`."""
        if np.isnan(rest):
            return nan
        code = int(self._bins.holding(rest))
        inside = self._bin(code)
        rest -= self._bins.beyond(code, "right").weight
        return float(inside.values[max(0, inside.holding(rest))])

    def _count(self, part: slice) -> Array:
        """Give some rows their codes, and return their weight in each bin."""
        weights = np.zeros(_BINS)
        for start in range(part.start, part.stop, SMALL_CHUNK):
            some = slice(start, start + SMALL_CHUNK)
            weight = None if self._row_weight is None else self._row_weight[some]
            even_bins(self._values(some), weight, self._low, self._high, self._codes[some], weights)
        return weights

    def _bin(self, code: int) -> Ordered:
        def members(part: slice) -> tuple[Array, Array | None]:
            rows = np.empty(part.stop - part.start, np.intp)
            rows = rows[: find_code(self._codes[part], code, part.start, rows)]
            return self._values(rows), None if self._row_weight is None else self._row_weight[rows]

        if code not in self._sorted:
            parts = parallel_map(members, chunks(len(self._codes), CHUNK))
            values, weights = zip(*parts, strict=True)
            weight = None if self._row_weight is None else np.concatenate(weights)
            self._sorted[code] = order_values(np.concatenate(values), weight)
        return self._sorted[code]


def for_quantiles(values: ValuesOf, rows: int, weight: Array | None) -> Ordered | Selection:
    """Whichever gives a few quantiles sooner."""
    if rows < FEWEST_ROWS:
        return order_values(values(slice(rows)), weight)
    return Selection(values, rows, weight)


def select_quantile(values: ValuesOf, rows: int, weight: Array | None, share: float) -> float:
    """One quantile of some values, or NaN if any of them is not finite."""
    found = for_quantiles(values, rows, weight)
    return float(found.quantile(share)) if found.finite else nan
