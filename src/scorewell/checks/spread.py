"""How large an error is to be expected in each row, given its prediction and its weight.

No family of distributions is assumed. The errors are averaged in bands of the prediction, and of
the weight, since a weight is often an exposure and a rate over a short one is noisy.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.curves import ENOUGH_ROWS, Curve, capped
from scorewell.checks.sample import sample_of
from scorewell.columns.rows import ROUNDING, Rows
from scorewell.errors import InputError
from scorewell.summaries.errors import Errors
from scorewell.summaries.of_amounts import ERRORS
from scorewell.summaries.ordered import Ordered, order_values

# The figures in this module are judgements, which `benchmarks.faults` puts to the test.
FEWEST_POSITIVE, MOST_POSITIVE = 30, 30_000
"""The amounts above zero that it takes to show a tail at all, and to show it well."""
FEW, FEW_NEGATIVE = 0.01, 0.02
"""The share of zeros that makes amounts sparse, and of negative ones that are taken for refunds."""
LEAST_RELATIVE_ERROR = 0.2
LEAST_SKEW = 1.5
"""Skewed amounts have at least this MAE over their mean, and an upper tail this many times as long
as the lower. Both mark a lognormal with a sigma of about 0.25; an exponential tail covers less."""
EVEN = 1.3
"""The spread is even if its bands differ by less than this factor, as they can by chance."""
LEAST_POSITIVE = 0.75
"""The share of the predictions that must be positive for them to go on a log scale."""
SQUARABLE = 1e150
"""Floats reach about 1e308, so sums of squares overflow soon after this."""


@dataclass(frozen=True)
class Spread:
    """What some rows show of the errors' size and shape. Its methods take those or other rows."""

    rows: Rows

    def keys(self, rows: Rows) -> list[Array]:
        """What the spread may depend on. For rates, prediction times weight is a count."""
        pred, floor = rows.task.loss_input(rows), self._least_prediction
        keys = [np.log(np.maximum(pred, floor)) if floor else pred.clip(*self._usual_range)]
        if rows.weight is not None:
            keys.append(np.log(rows.weight, dtype=np.float64))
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
        if not self.sparse:
            return self._own_size
        claims = self.some_positive[self.residuals[self.some_positive] != 0]
        of_claims = self.curve_among(claims, np.abs(self.residuals[claims]))
        return np.asarray(np.sqrt(self._own_size * of_claims.at(self.own_keys)))

    @cached_property
    def actual_and_due(self) -> tuple[Array, Array]:
        """The true amounts less any wild excess, and the predictions scaled to the same total.

        What then remains is how rows differ, apart from outliers and from the overall level.
        """
        rows, weight = self.rows, self.rows.weight
        pred = rows.task.loss_input(rows)
        scaled = self.residuals / self.deviation
        tame = capped(scaled, scaled > 0)
        actual = np.where(tame < scaled, pred + self.deviation * tame, rows.truth).clip(0)
        due = pred.clip(self._least_prediction)
        return actual, due * (np.average(actual, weights=weight) / np.average(due, weights=weight))

    @cached_property
    def even(self) -> bool:
        """Whether one spread serves for all the rows."""
        inner = [heights[1:-1].tolist() for heights in self._size.heights]
        swings = [max(heights) - min(heights) for heights in inner]
        return not self.skewed and max(swings, default=0) < np.log(EVEN)

    @cached_property
    def exact(self) -> bool:
        """Whether the errors differ only by the rounding of floats."""
        span = self.residuals.max() - self.residuals.min()
        return bool(span <= ROUNDING * np.abs(self.rows.truth).max())

    @cached_property
    def nonnegative(self) -> bool:
        """Whether they are amounts whose total means something."""
        truth = self.rows.truth
        return bool(np.count_nonzero(truth < 0) <= FEW_NEGATIVE * len(truth))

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
        scaled = np.sort(residuals[some] / self._own_size[some])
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
    def ordered_residuals(self) -> Ordered:
        return order_values(self.rows.residuals(), self.rows.weight)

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
    def _own_size(self) -> Array:
        return self._size.at(self.own_keys)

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
        some[np.abs(some) < 1 / SQUARABLE] = 0  # Their differences are too small to divide by.
        return some[len(some) // 100], some[-1 - len(some) // 100]

    @cached_property
    def _least_prediction(self) -> float:
        """The floor under predictions that go on a log scale; or 0, if too few are positive."""
        assert self.rows.pred is not None
        if (least := float(self.rows.pred.min())) > 1 / SQUARABLE:
            return least
        positive = self.rows.pred[self.rows.pred > np.float64(1 / SQUARABLE)]
        if len(positive) < LEAST_POSITIVE * len(self.rows):
            return 0.0
        return float(np.quantile(positive, 0.05))


def spread_of(evidence: Evidence) -> Spread:
    _refuse_extreme_sizes(evidence.summaries.total(ERRORS))
    return Spread(evidence.once(sample_of).rows)


def _refuse_extreme_sizes(errors: Errors) -> None:
    sizes = {"the largest error": errors.largest.item(), "the mean true value": errors.mean.item()}
    for subject, size in sizes.items():
        if size and not 1 / SQUARABLE <= abs(size) <= SQUARABLE:
            raise InputError(
                f"{subject} is {size:.0e}, which is too extreme to square; correct any wrong "
                "values, or give the amounts in other units"
            )
