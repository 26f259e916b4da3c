"""The interval and the test of the median error, for which the jackknife fails."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import stdtrit

from scorewell.aliases import Array
from scorewell.inference.jackknife import Influence, RowEffect, unit_influences
from scorewell.inference.methods import Jackknife, Limits, unless_flat
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_amounts import BELOW_MEDIAN, ERROR_SIZES, Quantiles

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric


UNSEEN_ROWS = 4
"""A sample lacks a kind of row that it should hold this many times in under 2.5% of draws."""


class MedianError(Jackknife):
    """Woodruff (1952): limits for the share of errors below the median, read back as errors."""

    reductions = (BELOW_MEDIAN,)

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        share = self._of_share(metric, summaries)
        variation = summaries.sampling.variation(share.by_unit, share.units)
        quantile = stdtrit(np.maximum(variation.most_freedom, 1), 0.5 + confidence / 2)
        half = np.minimum(quantile * np.sqrt(variation.variance), 0.5)
        sizes: Quantiles = summaries.total(ERROR_SIZES)
        low, high = sizes.quantile(0.5 - half), sizes.quantile(0.5 + half)
        for group in np.flatnonzero(low == high):  # Ties: go on to the next larger error.
            high[group] = sizes.groups[group].next_above(high[group])
        return unless_flat(share.value, low, high, "order statistics")

    def influence(self, metric: "Metric", summaries: Summaries) -> Influence:
        share = self._of_share(metric, summaries)
        return share._replace(by_unit=share.by_unit * self._scale(metric, summaries)[:, None])

    def row_effect(self, metric: "Metric", summaries: Summaries) -> RowEffect:
        """One more row moves the share of errors below the median by half a row.

        The errors may thin out on one side. So a few rows must also reach as far as the next few
        errors, and make up what the longer side of the median's own interval has over the other.
        """
        with np.errstate(all="ignore"):
            step = float(self._scale(metric, summaries)[0]) / (2 * len(summaries))
            limits = self.limits(metric, summaries, 0.95)
        sizes: Quantiles = summaries.total(ERROR_SIZES)
        reach = min(0.5, UNSEEN_ROWS / len(summaries))
        low, median, high = (float(sizes.quantile(0.5 + side * reach)[0]) for side in (-1, 0, 1))
        lopsided = float(np.nan_to_num(limits.high[0] + limits.low[0] - 2 * median))
        fall, rise = max(median - low, -lopsided), max(high - median, lopsided)
        return RowEffect(max(step, fall / UNSEEN_ROWS), max(step, rise / UNSEEN_ROWS))

    def _scale(self, metric: "Metric", summaries: Summaries) -> Array:
        """From the share of errors to their size, by the density that an interval implies."""

        def compute() -> Array:
            share, limits = self._of_share(metric, summaries), self.limits(metric, summaries, 0.95)
            error = np.sqrt(summaries.sampling.variation(share.by_unit, share.units).variance)
            return np.asarray(np.nan_to_num((limits.high - limits.low) / (2 * 1.96 * error)))

        return summaries.once((MedianError, metric), compute)

    def _of_share(self, metric: "Metric", summaries: Summaries) -> Influence:
        """The jackknife fails for a quantile, so this is that of the share of errors above it."""
        value, below = metric.values(summaries), summaries[BELOW_MEDIAN]
        weight, filled = below.weight.sum(1, keepdims=True), summaries.filled
        share = below.total.sum(1, keepdims=True) / weight
        without = (share * weight - below.total) / (weight - below.weight)
        by_unit, none = -unit_influences(share[:, 0], without, filled), np.zeros(len(value))
        return Influence(value, by_unit, summaries.filled_units, none, none)
