"""How large an error is to be expected in each row, given its prediction and its weight.

No family of distributions is assumed. The errors are averaged in bands of the prediction, and of
the weight, since a weight is often an exposure and a rate over a short one is noisy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.sample import sample_of
from scorewell.columns.rows import ROUNDING, Rows

# The figures in this module are judgements, which `benchmarks.faults` puts to the test.
ROWS_IN_A_BAND = 150
MOST_BANDS = 12
ENOUGH_ROWS = 6_000
"""A curve is fitted to a random part of the rows, in which about this many are informative."""
FEWEST_POSITIVE, MOST_POSITIVE = 30, 30_000
"""The amounts above zero that it takes to show a tail at all, and to show it well."""
FEWEST_ROWS = 10
"""With fewer informative rows, a curve is flat."""
ROUNDS = 2
CAP = 3
"""A value counts for at most this many times the 95th percentile, so that outliers hide nothing."""
FEW = 0.01
"""The share of zeros that makes amounts sparse, and of negative ones that are taken for refunds."""
LEAST_RELATIVE_ERROR = 0.2
LEAST_SKEW = 1.5
"""Skewed amounts have at least this MAE over their mean, and an upper tail this many times as long
as the lower. Both mark a lognormal with a sigma of about 0.25; an exponential tail covers less."""
EVEN = 1.3
"""The spread is even if its bands differ by less than this factor, as they can by chance."""
LEAST_POSITIVE = 0.75
"""The share of the predictions that must be positive for them to go on a log scale."""


class Curve(NamedTuple):
    """A positive function of some keys. Its logarithm is a sum of broken lines, one for each."""

    knots: list[Array]
    heights: list[Array]
    level: float

    def at(self, keys: Sequence[Array]) -> Array:
        logs = np.zeros(len(keys[0]))
        for key, knots, heights in zip(keys, self.knots, self.heights, strict=False):
            logs += np.interp(key, knots, heights)
        return np.asarray(self.level * np.exp(logs, out=logs))

    @staticmethod
    def of_mean(values: Array, keys: Sequence[Array], informative: Array) -> "Curve":
        """The mean of `values`, none negative. The `informative` rows are those that vary most."""
        count = np.count_nonzero(informative)
        ends = [(key.min(), key.max()) for key in keys] if count else []
        if count > ENOUGH_ROWS:
            some = np.random.default_rng(0).integers(
                len(values), size=len(values) * ENOUGH_ROWS // count
            )
            values, informative, keys = values[some], informative[some], [k[some] for k in keys]
        curve = Curve([], [], float(values.mean()) if values.any() else 1.0)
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
                ratios /= np.exp(np.interp(key, each.knots, step))
        return Curve([each.knots for each in bands], heights, curve.level)


class _Bands(NamedTuple):
    """Rows in bands of a key, with about as many in each."""

    of_row: Array
    sizes: Array
    knots: Array
    """The key's lowest value, its mean in each band, and its highest value."""

    @staticmethod
    def of(key: Array, number: int, lowest: float, highest: float) -> "_Bands":
        ordered = np.sort(key)
        cuts = np.unique(ordered[np.arange(1, number) * len(key) // number])
        # A value that many rows share gets a band of its own.
        shared = ordered.searchsorted(cuts, "right") - ordered.searchsorted(cuts) > FEWEST_ROWS
        cuts = np.union1d(cuts, np.nextafter(cuts[shared], np.inf))
        starts, kept, last = ordered.searchsorted(cuts).tolist(), [], 0
        for cut, start in zip(cuts, starts, strict=True):
            if min(start - last, len(key) - start) >= len(key) / number / 4:
                kept.append(cut)
                last = start
        of_row = np.searchsorted(kept, key, "right")
        sizes = np.bincount(of_row)
        return _Bands(of_row, sizes, np.array([lowest, *np.bincount(of_row, key) / sizes, highest]))

    def logs_of_means(self, ratios: Array) -> Array:
        """At the knots. Beyond the outer bands, they follow the slope of all the bands."""
        logs = np.log(np.maximum(np.bincount(self.of_row, ratios) / self.sizes, 1e-6))
        centres = self.knots[1:-1]
        offsets = centres - centres.mean()
        slope = offsets @ logs / (offsets @ offsets) if len(logs) > 1 else 0.0
        below, above = (slope * (self.knots[[0, -1]] - centres[[0, -1]])).clip(-30, 30)
        return np.array([logs[0] + below, *logs, logs[-1] + above])


def capped(ratios: Array, informative: Array) -> Array:
    """The ratios, with any that is far above the informative ones brought down."""
    some = ratios[informative]
    if len(some) < FEWEST_ROWS:
        return ratios
    place = int(0.95 * (len(some) - 1))
    some.partition(place)
    return np.asarray(np.minimum(ratios, CAP * some[place]))


@dataclass(frozen=True)
class Spread:
    """What some rows show of the errors' size and shape. Its methods take those or other rows."""

    rows: Rows

    def keys(self, rows: Rows) -> list[Array]:
        """What the spread may depend on. For rates, prediction times weight is a count."""
        assert rows.pred is not None
        floor = self._least_prediction
        keys = [rows.pred.clip(*self._usual_range) if not floor else np.log(rows.pred.clip(floor))]
        if rows.weight is not None:
            keys.append(np.log(rows.weight))
            keys += [keys[0] + keys[1]] if floor else []
        return keys

    def size(self, rows: Rows) -> Array:
        """Each row's expected absolute error."""
        return np.full(len(rows), self._size.level) if self.even else self._size.at(self.keys(rows))

    @cached_property
    def deviation(self) -> Array:
        """Each of its own rows' standard deviation, up to a factor that all share.

        Where claims are rare, the mean absolute error is far less than that and a claim far more.
        """
        known = self.some_positive
        sizes = np.abs(self.residuals[known])
        of_claims = self.curve_among(known[sizes > 0], sizes[sizes > 0]) if self.sparse else None
        size = self._size.at(self.own_keys)
        return size if of_claims is None else np.sqrt(size * of_claims.at(self.own_keys))

    @cached_property
    def actual_and_due(self) -> tuple[Array, Array]:
        """The true amounts less any wild excess, and the predictions scaled to the same total.

        What then remains is how rows differ, apart from outliers and from the overall level.
        """
        rows, weight = self.rows, self.rows.weight
        pred = rows.task.loss_input(rows)
        scaled = self.residuals / self.deviation
        actual = pred + self.deviation * capped(scaled, scaled > 0)
        due = pred.clip(self._least_prediction)
        return actual, due * (np.average(actual, weights=weight) / np.average(due, weights=weight))

    @cached_property
    def even(self) -> bool:
        """Whether one spread serves for all the rows."""
        swings = [np.ptp(heights[1:-1]) for heights in self._size.heights]
        return not self.skewed and max(swings, default=0) < np.log(EVEN)

    @cached_property
    def exact(self) -> bool:
        """Whether the errors differ only by the rounding of floats."""
        return bool(np.ptp(self.residuals) <= ROUNDING * np.abs(self.rows.truth).max())

    @cached_property
    def nonnegative(self) -> bool:
        """Whether they are amounts whose total means something."""
        truth = self.rows.truth
        return bool(np.count_nonzero(truth < 0) <= FEW * len(truth))

    @cached_property
    def sparse(self) -> bool:
        truth = self.rows.truth
        return bool(np.count_nonzero(truth == 0) > FEW * len(truth))

    @cached_property
    def skewed(self) -> bool:
        """Whether they are amounts like claims: bounded by zero, and with a long upper tail."""
        rows, residuals = self.rows, self.residuals
        if not (self.nonnegative and self._least_prediction):
            return False
        if np.abs(residuals).sum() <= LEAST_RELATIVE_ERROR * rows.truth.sum():
            return False
        if self.sparse:
            return True
        some = slice(None, None, 1 + len(rows) // ENOUGH_ROWS)
        scaled = np.sort(residuals[some] / self._size.at([key[some] for key in self.own_keys]))
        low, middle, high = scaled[(np.array([0.025, 0.5, 0.975]) * len(scaled)).astype(int)]
        return bool(high - middle >= LEAST_SKEW * (middle - low))

    @cached_property
    def grows(self) -> bool:
        """Whether the errors grow with the amounts, so that a few rows decide their squares."""
        if self.skewed:
            return True
        if self.even or not (self.nonnegative and self._least_prediction):
            return False
        by_prediction = self._size.heights[0]
        return bool(by_prediction[-2] - by_prediction[1] > np.log(EVEN))

    @cached_property
    def shows_shape(self) -> bool:
        """Whether there are errors enough to judge some against the others."""
        return not (self.exact or (self.skewed and len(self.some_positive) < FEWEST_POSITIVE))

    @cached_property
    def residuals(self) -> Array:
        return self.rows.residuals()

    @cached_property
    def own_keys(self) -> list[Array]:
        return self.keys(self.rows)

    @cached_property
    def informative(self) -> Array:
        """The rows that show the spread: not those whose truth is zero, or that are exact."""
        return np.asarray((self.rows.truth != 0) & (self.residuals != 0))

    @cached_property
    def _size(self) -> Curve:
        return Curve.of_mean(np.abs(self.residuals), self.own_keys, self.informative)

    @cached_property
    def some_positive(self) -> Array:
        """The places of the rows whose truth is positive; a random part, if they are many."""
        places = np.flatnonzero(self.rows.truth > 0)
        if len(places) <= MOST_POSITIVE:
            return places
        return np.random.default_rng(0).choice(places, MOST_POSITIVE, replace=False)

    def curve_among(self, which: Array, values: Array) -> Curve:
        """The mean of some positive `values`, which belong to the rows at the places `which`."""
        keys = [key[which] for key in self.own_keys]
        return Curve.of_mean(values, keys, np.ones(len(values), bool))

    @cached_property
    def _usual_range(self) -> tuple[float, float]:
        """Of the predictions, without the outer hundredths."""
        assert self.rows.pred is not None
        some = np.sort(self.rows.pred[:: 1 + len(self.rows) // ENOUGH_ROWS])
        return some[len(some) // 100], some[-1 - len(some) // 100]

    @cached_property
    def _least_prediction(self) -> float:
        """The floor under predictions that go on a log scale; or 0, if too few are positive."""
        assert self.rows.pred is not None
        positive = self.rows.pred[self.rows.pred > 0]
        if len(positive) == len(self.rows):
            return float(positive.min())
        if len(positive) < LEAST_POSITIVE * len(self.rows):
            return 0.0
        return float(np.quantile(positive, 0.05))


def spread_of(evidence: Evidence) -> Spread:
    return Spread(evidence.once(sample_of).rows)


def expected_spread(rows: Rows) -> Array:
    """Each row's expected absolute error, from the rows that have a like prediction and weight."""
    return Spread(rows).size(rows)
