"""Intervals and tests for a mean on a bounded scale, such as that of a judge's scores."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaincinv

from scorewell.aliases import Array
from scorewell.inference.gaps import SignedGap
from scorewell.inference.methods import Jackknife, Limits, PairedTest, mcnemar_test
from scorewell.inference.proportions import proportion
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_grades import SCORED_ROWS, GradeSums

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric


@dataclass(frozen=True)
class BoundedMean(Jackknife):
    """Plain marks on independent rows get the interval and the test of any other proportion."""

    sums: GradeSums

    reductions = (SCORED_ROWS,)
    counts_both_right = True

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        sampling, influence = summaries.sampling, self.influence(metric, summaries)
        worth = sampling.worth(influence.by_unit, influence.units, confidence)
        variance = sampling.timeless(influence.by_unit, influence.units).variance / worth
        units = self.sums.independent_units(summaries) * worth
        bottom, span = self.sums.scale.low, self.sums.scale.high - self.sums.scale.low
        share, variance = ((influence.value - bottom) / span).clip(0, 1), variance / span**2
        low = _lower_limit(share, variance, units, confidence)
        high = 1 - _lower_limit(1 - share, variance, units, confidence)
        method = np.full(len(low), "bounded mean", object)
        if (marks := self._are_marks(summaries)).any():
            rows, right = (each[marks] * worth[marks] for each in summaries.total(self.sums))
            low[marks], high[marks], exact = proportion(right, rows, confidence)
            method[marks] = np.where(exact, "Clopper-Pearson", "Wilson")
        return Limits(bottom + span * low, bottom + span * high, method + sampling.method_suffix)

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        paired_rows = a.sampling.simple and len(a) == len(b)
        if not (paired_rows and self._are_marks(a)[0] and self._are_marks(b)[0]):
            return super().test(metric, a, b, confidence)
        both = b.both_right(a)
        gains, losses = (int(each.total(self.sums).total[0]) - both for each in (a, b))
        return mcnemar_test(gains, losses, len(a), confidence)

    def _paired(self, metric: "Metric", a: Summaries, b: Summaries, sign: int = -1) -> SignedGap:
        """What a sample may lack is not one failed row, but a whole failed cluster."""
        gap = super()._paired(metric, a, b, sign)
        rows = len(a) / float(self.sums.independent_units(a)[0])
        return replace(gap, row_down=rows * gap.row_down, row_up=rows * gap.row_up)

    def _are_marks(self, summaries: Summaries) -> Array:
        """By group: whether it is a count of rows that are right."""
        sampling = summaries.sampling
        if sampling.weighted or sampling.clustered or self.sums.scale != (0, 1):
            return np.zeros(summaries.layout.groups, bool)
        return np.asarray(summaries.total(SCORED_ROWS).total == 0)


def _lower_limit(mean: Array, variance: Array, units: Array, confidence: float) -> Array:
    """For values from 0 to 1, whose `mean` has that `variance`.

    Gaffke's bound adds one unit at 0, and gives the units random weights that are uniform on the
    simplex. Here their mean is taken to have the beta distribution with the same two moments, which
    for values of only 0 and 1 is exact, and gives Clopper and Pearson's limit.
    """
    added = 1 / (units + 1)
    centre = (1 - added) * mean
    spread = (1 - added) * (variance * np.maximum(units - 1, 0) + added * mean**2) / (units + 2)
    size = np.maximum(centre * (1 - centre) / spread - 1, 1)
    limit = betaincinv(centre * size, (1 - centre) * size, (1 - confidence) / 2)
    return np.where(mean > 0, limit, 0)
