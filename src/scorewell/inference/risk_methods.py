"""Intervals and tests for the measures of risk models that the plain jackknife does not suit."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from scorewell.aliases import Array
from scorewell.inference.jackknife import Influence, jackknife_limits
from scorewell.inference.methods import Jackknife, Limits, PairedTest
from scorewell.summaries.base import Summaries, mean_over_folds
from scorewell.summaries.of_calibration import BAND_GAPS
from scorewell.summaries.of_classes import COUNTS
from scorewell.summaries.of_cuts import harm_of_false_alarm

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric

_ALLOWING = ", allowing for upward bias"
MOST_RAISED, RAISED_PEAK = 1.2, 1.9
"""Noise raises KS by at most the first, in standard errors, and at a clear peak by the second times
the cube root of its relative error. Chosen with `benchmarks.risk_models`, on other seeds."""


@dataclass(frozen=True, kw_only=True)
class BiasedUpwards(Jackknife):
    """For a largest gap, or a sum of the sizes of gaps, which noise can only be expected to raise.

    The upper limit is safe as it is. The lower one falls by the `bias` of each group.
    """

    bias: Callable[["Metric", Summaries], Array]

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        plain, influence = (
            super().limits(metric, summaries, confidence),
            self.influence(metric, summaries),
        )
        # Unlike a proportion's, the error does not shrink as the value nears zero.
        straight, _ = jackknife_limits(
            influence, summaries.sampling, self._allowance(metric), (-inf, inf), confidence
        )
        low = np.maximum(np.minimum(plain.low, straight) - self._bias(metric, summaries), 0)
        return Limits(
            low, plain.high, np.where(np.isnan(low), plain.method, plain.method + _ALLOWING)
        )

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        plain = super().test(metric, a, b, confidence)
        assert plain.gap is not None
        gap = plain.gap.doubted(*(float(self._bias(metric, each)[0]) for each in (a, b)))
        return PairedTest.of(plain.value, plain.method + _ALLOWING, gap, confidence)

    def _bias(self, metric: "Metric", summaries: Summaries) -> Array:
        """A mean over folds has the bias of one fold."""
        folds = summaries.folds(metric.source) or [summaries]
        return np.nan_to_num(mean_over_folds([self.bias(metric, each) for each in folds]))


def bias_of_widest_gap(metric: "Metric", summaries: Summaries) -> Array:
    """Noise raises a smooth peak by its error to the power 4/3, and a flat one by its error."""
    found = Jackknife().influence(metric, summaries)
    error = np.sqrt(summaries.sampling.variation(found.by_unit, found.units).variance)
    return np.asarray(error * np.minimum(MOST_RAISED, RAISED_PEAK * np.cbrt(error / found.value)))


def bias_of_band_gaps(metric: "Metric", summaries: Summaries) -> Array:
    """Noise adds 0.8 of its error to the size of a gap of zero, and nothing to a clear one's."""
    by_unit, weights = summaries[BAND_GAPS], summaries[COUNTS].actual.sum(-1)
    total, gaps = weights.sum(1, keepdims=True), by_unit.sum(1)
    centred = by_unit - weights[..., None] * (gaps / total)[:, None]
    sampling, units = summaries.sampling, summaries.filled_units
    variances = np.array(
        [sampling.variation(band, units).variance for band in centred.transpose(2, 0, 1)]
    ).T
    in_doubt = np.exp(-(gaps**2) / (2 * variances))
    return np.asarray(np.nansum(np.sqrt(variances) * in_doubt, 1) / total[:, 0])


@dataclass(frozen=True, kw_only=True)
class Within(Jackknife):
    """For a metric whose range depends on the input. Its limits are found as for a share."""

    bounds: Callable[["Metric", Summaries], tuple[Array, Array]]
    """Each group's lowest and highest possible value."""

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        found, sampling = self.influence(metric, summaries), summaries.sampling
        lowest, highest = self.bounds(metric, summaries)
        span = highest - lowest
        share = Influence(
            value=(found.value - lowest) / span,
            by_unit=found.by_unit / span[:, None],
            units=found.units,
            unseen_fall=found.unseen_fall / span,
            unseen_rise=found.unseen_rise / span,
        )
        low, high = jackknife_limits(share, sampling, self._allowance(metric), (0, 1), confidence)
        method = np.full(len(low), f"studentised jackknife{sampling.method_suffix}", object)
        return Limits(lowest + span * low, lowest + span * high, method)


def bounds_of_benefit(metric: "Metric", summaries: Summaries) -> tuple[Array, Array]:
    """From a false alarm on every row to a true positive on every row."""
    ones = np.ones(summaries.layout.groups)
    return -harm_of_false_alarm(summaries) * ones, ones


def bounds_of_lift(metric: "Metric", summaries: Summaries) -> tuple[Array, Array]:
    """Lift is recall over the share of the rows that is taken."""
    totals = [each.total(metric.source) for each in summaries.folds(metric.source) or [summaries]]
    highest = mean_over_folds([sum(cells) / cells.predicted for cells in totals])
    return 0 * highest, highest
