"""The mean of some noisy positive values, as a smooth function of a few keys."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.counts import count_edges_below
from scorewell.kernels.projections import add_broken_line, logs_at_knots

# These figures are judgements, which `benchmarks.faults` puts to the test.
ROWS_IN_A_BAND = 150
MOST_BANDS = 12
ENOUGH_ROWS = 6_000
"""A curve is fitted to a random part of the rows, in which about this many are informative."""
FEWEST_ROWS = 10
"""With fewer informative rows, a curve is flat."""
ROUNDS = 2
"""The second makes up for the cap and the wide outer bands, which flatten the first."""
FARTHEST = 10
"""How far a curve's logarithm may run on beyond its outer bands."""
CAP = 3
"""A value counts for at most this many times the 95th percentile, so that outliers hide nothing."""


class Curve(NamedTuple):
    """A positive function of some keys. Its logarithm is a sum of broken lines, one for each."""

    knots: list[Array]
    heights: list[Array]
    level: float

    def at(self, keys: Sequence[Array]) -> Array:
        logs = np.zeros(len(keys[0]))
        for key, knots, heights in zip(keys, self.knots, self.heights, strict=False):
            add_broken_line(key, knots, heights, logs)
        return np.asarray(self.level * np.exp(logs, out=logs))

    @staticmethod
    def of_mean(values: Array, keys: Sequence[Array], informative: Array) -> "Curve":
        """The mean of `values`, none negative. The `informative` rows are those that vary most."""
        count = int(np.count_nonzero(informative))
        ends = [(key.min(), key.max()) for key in keys] if count else []
        if count > ENOUGH_ROWS:
            some = np.random.default_rng(0).integers(
                len(values), size=len(values) * ENOUGH_ROWS // count
            )
            values, informative, keys = values[some], informative[some], [k[some] for k in keys]
        curve = Curve([], [], float(values.sum()) / max(len(values), 1) or 1.0)
        if count < FEWEST_ROWS:
            return curve
        number = min(max(count // ROWS_IN_A_BAND, 2), MOST_BANDS)
        bands = [_Bands.of(key, number, *own) for key, own in zip(keys, ends, strict=True)]
        heights = [np.zeros(len(each.knots)) for each in bands]
        ratios = values / curve.level
        for _ in range(ROUNDS):
            for key, each, own in zip(keys, bands, heights, strict=True):
                step = each.logs_of_means(capped(ratios, informative))
                own += step
                ratios /= Curve([each.knots], [step], 1.0).at([key])
        return Curve([each.knots for each in bands], heights, curve.level)


class _Bands(NamedTuple):
    """Rows in bands of a key, with about as many in each."""

    of_row: Array
    knots: Array
    """The key's lowest value, its mean in each band, and its highest value."""

    @staticmethod
    def of(key: Array, number: int, lowest: float, highest: float) -> "_Bands":
        ordered = np.sort(key)
        cuts = ordered[[band * len(key) // number for band in range(1, number)]]
        # With a cut on each side of it, a value that many rows share gets a band of its own.
        starts = ordered.searchsorted(cuts).tolist() + ordered.searchsorted(cuts, "right").tolist()
        kept, fewest = [0], len(key) / number / 4
        for start in sorted(starts):
            if min(start - kept[-1], len(key) - start) >= fewest:
                kept.append(start)
        of_row, edges = np.zeros(len(key), np.uint8), np.array([*kept, len(key)])
        count_edges_below(key, ordered[edges[1:-1] - 1], of_row)
        centres = np.add.reduceat(ordered, edges[:-1]) / (edges[1:] - edges[:-1])
        return _Bands(of_row, np.array([lowest, *centres.tolist(), highest]))

    def logs_of_means(self, ratios: Array) -> Array:
        """At the knots. Beyond the outer bands, they follow the slope of all the bands."""
        logs = np.empty(len(self.knots))
        logs_at_knots(ratios, self.of_row, self.knots, FARTHEST, logs)
        return logs


def capped(ratios: Array, informative: Array) -> Array:
    """The ratios, with any that is far above the informative ones brought down."""
    some = ratios[informative]
    if len(some) < FEWEST_ROWS:
        return ratios
    place = int(0.95 * (len(some) - 1))
    some.partition(place)
    return np.asarray(np.minimum(ratios, CAP * some[place]))
