"""How the estimates of a column's groups move together, and each group against the others."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.inference.intervals import limits_of, too_few_units
from scorewell.inference.methods import Jackknife
from scorewell.results.groups import Reach, reach_of_gap
from scorewell.summaries.base import Summaries

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric

FACTORS = 7
"""Numbers kept for each group and metric. They give every correlation among eight groups."""
DECIMALS = 4
WILD = 4.0
"""A tiny group's upper limit can be vast. Among the others it reaches at most this many times as
far as its lower limit does, or as is usual for its size."""


def loadings(metric: "Metric", summaries: Summaries) -> Array:
    """A short vector for each group. The product of two is the correlation of their estimates.

    Groups are correlated if they share clusters or periods. With many groups, only the strongest
    patterns are kept, as in probabilistic principal components (Tipping and Bishop, 1999).
    """

    def compute() -> Array:
        groups, method = summaries.layout.groups, metric.inference
        if summaries.sampling.independent or groups < 2 or not isinstance(method, Jackknife):
            return np.zeros((groups, 0))
        with np.errstate(all="ignore"):
            influence = method.influence(metric, summaries)
            terms = summaries.sampling.shared(np.nan_to_num(influence.by_unit), influence.units)
        return _principal(terms).round(DECIMALS) + 0.0  # Adding 0 turns -0 into 0.

    return summaries.once((loadings, metric), compute)


def _principal(terms: Array) -> Array:
    groups, width = terms.shape
    if groups <= width:
        strengths, axes = np.linalg.eigh(terms @ terms.T)
    else:
        strengths, axes = np.linalg.eigh(terms.T @ terms)
        axes = terms @ axes / np.sqrt(np.maximum(strengths, 1e-12))
    kept = min(FACTORS, groups - 1, width)
    unshared = strengths[:-kept].sum() / (groups - kept)
    scaled = axes[:, -kept:] * np.sqrt(np.maximum(strengths[-kept:] - unshared, 0))
    scaled = scaled[:, np.abs(scaled).max(0) > 10.0**-DECIMALS]
    # An axis has no sign of its own, so it is given one that rounding will not change.
    return np.asarray(scaled * np.sign(np.sqrt(np.arange(2, groups + 2)) @ scaled))


class Contrast(NamedTuple):
    """By group: its value and that of the others. A reach is NaN where there is no interval."""

    own: Array
    others: Array
    own_reach: Reach
    others_reach: Reach
    correlation: Reach

    @property
    def gap(self) -> Array:
        return np.asarray(self.own - self.others)

    @property
    def reach(self) -> Reach:
        return reach_of_gap(self.own_reach, self.others_reach, self.correlation)


def mean_of_others(values: Array, weights: Array) -> Array:
    """For each group. Those with no value or no weight are left out."""
    weights = np.where(np.isnan(values), 0, weights)
    return np.asarray(_of_others(weights * np.nan_to_num(values)) / _of_others(weights))


def _of_others(by_group: Array) -> Array:
    """The sum without each group. Taking it from the total would lose small sums beside large."""
    none = np.zeros_like(by_group[:1])
    before = np.concatenate([none, by_group[:-1].cumsum(0)])
    after = np.concatenate([by_group[:0:-1].cumsum(0)[::-1], none])
    return np.asarray(before + after)


def against_others(
    metric: "Metric", summaries: Summaries, weights: Array, confidence: float
) -> Contrast:
    """The others are averaged by `weights`. Pooling their rows would flatter a ranking metric."""
    own, limits = metric.values(summaries), limits_of(metric, summaries, confidence)
    weights = np.where(np.isnan(own), 0, weights)
    known = np.isfinite(limits.low + limits.high) & ~too_few_units(summaries) & (weights > 0)
    down, up = (np.where(known, far, np.nan) for far in (own - limits.low, limits.high - own))
    if not known.any():
        none = Reach(down, up)
        return Contrast(own, mean_of_others(own, weights), none, none, none)
    usual = np.sqrt(np.median((weights * down**2)[known]) / weights)
    tame = up if len(own) == 2 else np.minimum(up, WILD * np.maximum(down, usual))
    factors, total = loadings(metric, summaries), _of_others(weights)
    mostly_known = _of_others(weights * known) > total / 2

    def of_others(reach: Array) -> tuple[Array, Array]:
        """Their reach, and their correlation with the group."""
        parts = np.where(weights > 0, weights * np.where(known, reach, usual), 0)
        shared = _of_others(parts[:, None] * factors)
        apart = _of_others(parts**2 * np.maximum(1 - (factors**2).sum(1), 0))
        joint = np.sqrt(apart + (shared**2).sum(1))
        correlation = (factors * shared).sum(1) / np.maximum(joint, 1e-300)
        return np.where(mostly_known, joint / total, np.nan), correlation

    (their_down, of_high), (their_up, of_low) = of_others(down), of_others(tame)
    others = mean_of_others(own, weights)
    return Contrast(
        own, others, Reach(down, up), Reach(their_down, their_up), Reach(of_low, of_high)
    )
