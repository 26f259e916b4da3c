"""Differences between two models on the same rows."""

from collections.abc import Sequence
from math import inf, nan
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from scorewell.inference.intervals import FEWEST_UNITS, allowance, median_limits
from scorewell.inference.jackknife import Spread, spread_of
from scorewell.inference.proportions import mcnemar, paired_difference
from scorewell.metrics import formulas
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.summaries.bundle import Summaries


class Test(NamedTuple):
    """The first model's value minus the second's. With no limits, `method` says why."""

    value: float
    low: float | None
    high: float | None
    p_value: float | None
    """Two-sided, for the models being equally good."""
    method: str
    p_deciding: float | None = None
    """What decides a winner, where `p_value` is known to be too small on few rows."""


class Entrant(NamedTuple):
    """One model's part in the comparisons of one metric, on a single group."""

    summaries: Summaries
    spread: Spread

    @staticmethod
    def of(metric: Metric, summaries: Summaries) -> "Entrant":
        with np.errstate(all="ignore"):
            spread = spread_of(metric, summaries)
            if metric.summary == "sizes":  # From a share of errors to their size, by the density.
                low, high, _ = median_limits(spread, summaries, 0.95)
                scale = np.nan_to_num((high - low) / (2 * 1.96 * np.sqrt(spread.variance)))
                spread = spread._replace(influence=spread.influence * scale[:, None])
        return Entrant(summaries, spread)


def difference(metric: Metric, first: Entrant, second: Entrant, confidence: float) -> Test:
    a, b, summaries = first.spread, second.spread, first.summaries
    value = float(a.value[0] - b.value[0])
    if value != value:
        return Test(nan, None, None, None, f"undefined: {metric.undefined}")
    if metric.formula is formulas.max_error:
        return Test(value, None, None, None, "no test: new rows can always hold a larger error")
    if a.units[0] < FEWEST_UNITS:
        return Test(value, None, None, None, "no test: there are too few rows or clusters")
    if summaries.plain and summaries.sample is None and metric.formula is formulas.accuracy:
        right, other = summaries.right, second.summaries.right
        gains, losses = int((right > other).sum()), int((other > right).sum())
        limits = paired_difference(gains, losses, len(right), confidence)
        return Test(value, *limits, mcnemar(gains, losses), "mid-p McNemar")

    paired = a._replace(influence=a.influence - b.influence)
    variance, freedom = float(paired.variance[0]), float(max(1, paired.shape()[1][0]))
    method = "paired jackknife" + (" of clusters" if summaries.layout.clustered else "")
    deciding = None
    delong = summaries.plain and metric is METRICS["roc_auc"] and summaries.rows.task == "binary"
    if delong and variance > 1e-24:
        method, deciding = "DeLong", float(2 * stdtr(freedom, -abs(value) / variance**0.5))
        freedom = inf
    elif metric.summary != "losses" or not variance:
        # Allow for a row on which the models disagree, though none may have been seen.
        unseen = min(a.down[0], b.down[0]) ** 2 + min(a.up[0], b.up[0]) ** 2
        variance += allowance(metric).unseen * float(unseen)
    half = float(stdtrit(freedom, 0.5 + confidence / 2)) * variance**0.5
    gap = float(metric.merit(a.value[0]) - metric.merit(b.value[0]))
    if metric.better == "zero":
        variance = float(
            ((np.sign(a.value) * a.influence - np.sign(b.value) * b.influence) ** 2).sum()
        )
    p_value = 2 * stdtr(freedom, -abs(gap) / variance**0.5) if variance else float(not gap)
    width = metric.range[1] - metric.range[0]
    return Test(
        value, max(value - half, -width), min(value + half, width), float(p_value), method, deciding
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false rejection is what each one says."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, p) for p in adjusted.tolist()]
