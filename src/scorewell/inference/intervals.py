"""Estimates with intervals."""

from math import inf
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from scorewell.aliases import Array
from scorewell.inference.jackknife import Spread, spread_by_class, spread_of
from scorewell.inference.proportions import proportion
from scorewell.metrics import formulas
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.summaries.bundle import Summaries

FEWEST_UNITS = 5


class Allowance(NamedTuple):
    """What a limit allows for. The numbers were chosen by simulation."""

    unseen: float = 0.0
    """Of a row that was not seen; Jeffreys' interval for a proportion allows a half."""
    lean: float = 1.5
    """Typical influential units, on the skewed side."""
    freedom: float = 1.0
    """The fewest degrees of freedom."""


def allowance(metric: Metric) -> Allowance:
    if metric is METRICS["roc_auc"]:  # No one row can move it far.
        return Allowance(0.17, 0.5, 10)
    return Allowance(
        {"cells": 0.6, "counts": 0.6, "losses": 0.35, "ranks": 0.25}.get(metric.summary, 0)
    )


FRACTIONS: dict[Any, Any] = {
    formulas.precision: lambda c: (c.tp, c.fp),
    formulas.recall: lambda c: (c.tp, c.fn),
    formulas.specificity: lambda c: (c.tn, c.fp),
    formulas.npv: lambda c: (c.tn, c.fn),
    formulas.accuracy: lambda c: (c.tp.sum(-1), c.fn.sum(-1)),
    formulas.f_score: lambda c: (c.tp, c.fp + c.fn),
}
"""The formulas that follow from a proportion: its successes and failures."""

Limits = tuple[Array, Array, Array]
"""Low, high, and the method; NaN limits mean that the method says why there are none."""


def estimates(metric: Metric, summaries: Summaries, confidence: float) -> list[Estimate]:
    """The metric in each group."""
    value = metric.values(summaries)
    with np.errstate(all="ignore"):
        if metric.formula is formulas.max_error:
            limits = _none(value, "no interval: new rows can always hold a larger error")
        elif metric.summary == "sizes":
            limits = median_limits(spread_of(metric, summaries), summaries, confidence)
        elif summaries.plain and metric.formula in FRACTIONS:
            limits = _by_proportion(metric, summaries.pooled(metric.summary), confidence)
        else:
            limits = _by_jackknife(metric, spread_of(metric, summaries), summaries, confidence)
    return _assemble(metric, value, metric.baselines(summaries), limits, summaries)


def class_estimates(metric: Metric, summaries: Summaries, confidence: float) -> list[Estimate]:
    """A metric of the positive class, with each class of a single group positive in turn."""
    counts, trivial = (
        type(s.counts)(*(cell[0] for cell in s.pooled("counts")))
        for s in (summaries, summaries.trivial("mean"))
    )
    with np.errstate(all="ignore"):
        if summaries.plain:
            limits = _by_proportion(metric, counts, confidence)
        else:
            limits = _by_jackknife(
                metric, spread_by_class(metric, summaries), summaries, confidence
            )
    return _assemble(metric, metric.apply(counts), metric.apply(trivial), limits, summaries)


def _none(like: Array, reason: str) -> Limits:
    return like * np.nan, like * np.nan, np.full(len(like), reason, object)


def _by_proportion(metric: Metric, counts: Any, confidence: float) -> Limits:
    successes, failures = FRACTIONS[metric.formula](counts)
    low, high, exact = proportion(successes, successes + failures, confidence)
    if metric.formula is formulas.f_score:  # It rises with the Jaccard index, a proportion.
        low, high = 2 * low / (1 + low), 2 * high / (1 + high)
    return low, high, np.array(["Wilson", "Clopper-Pearson"], object)[exact.astype(int)]


def _by_jackknife(
    metric: Metric, spread: Spread, summaries: Summaries, confidence: float
) -> Limits:
    low, high = jackknife_limits(metric, spread, confidence)
    method = "studentised jackknife" + (" of clusters" if summaries.layout.clustered else "")
    return _unless_flat(spread.value, low, high, method)


def _unless_flat(value: Array, low: Array, high: Array, method: str) -> Limits:
    wide = high - low > 1e-12 * np.abs(value)
    reason = "no interval: the errors are too alike to show how they vary"
    return np.where(wide, low, np.nan), high, np.array([reason, method], object)[wide.astype(int)]


def jackknife_limits(metric: Metric, spread: Spread, confidence: float) -> tuple[Array, Array]:
    """Each limit first moves part of a row its own way, then goes t standard errors further."""
    lean, freedom = spread.shape()
    (part, leaning, fewest), bounds = allowance(metric), metric.range
    freedom = np.maximum(freedom, np.clip(spread.units - 1, 1, fewest))
    reach = stdtrit(freedom, 0.5 + confidence / 2)
    limits = []
    for sign, unseen in ((-1, spread.down), (1, spread.up)):
        step = np.maximum(part * unseen, leaning * sign * lean)
        error = np.sqrt(spread.variance + np.maximum(part * unseen**2, step**2))
        limits.append(_stabilised(spread.value + sign * step, sign * reach * error, *bounds))
    return np.fmin(limits[0], spread.value), np.fmax(limits[1], spread.value)


def _stabilised(centre: Array, distance: Array, low: float, high: float) -> Array:
    """`centre + distance`, on a scale where the error depends little on the value."""
    if low == -inf and high == inf:
        return np.asarray(centre + distance)
    if low == -inf:
        return -_stabilised(-centre, -distance, -high, inf)
    if high == inf:
        gap = np.maximum(centre - low, 0)
        return np.asarray(low + gap * np.exp(np.minimum(distance / gap, 20)))
    share = np.clip((centre - low) / (high - low), 0, 1)
    angle = np.arcsin(np.sqrt(share)) + distance / (high - low) / np.sqrt(4 * share * (1 - share))
    return np.asarray(low + (high - low) * np.sin(np.clip(angle, 0, np.pi / 2)) ** 2)


def median_limits(spread: Spread, summaries: Summaries, confidence: float) -> Limits:
    """Woodruff (1952): limits for the share of errors below the median, read back as errors."""
    reach = stdtrit(np.maximum(spread.units - 1, 1), 0.5 + confidence / 2) * np.sqrt(
        spread.variance
    )
    low, high = (summaries.sizes.quantile(np.clip(0.5 + x, 0, 1)) for x in (-reach, reach))
    for group in np.flatnonzero(low == high):  # Ties: go on to the next larger error.
        larger = summaries.sizes.groups[group].beyond(high[group], "right").values
        high[group] = larger[0] if len(larger) else high[group]
    return _unless_flat(spread.value, low, high, "order statistics")


def _assemble(
    metric: Metric, value: Array, baseline: Array, limits: Limits, summaries: Summaries
) -> list[Estimate]:
    low, high, method = limits
    few = np.broadcast_to((summaries.layout.sizes > 0).sum(1) < FEWEST_UNITS, value.shape)
    unit = "clusters" if summaries.layout.clustered else "rows"
    method = np.where(few, f"no interval: there are fewer than {FEWEST_UNITS} {unit}", method)
    absent = few | ~np.isfinite(low + high)
    columns = (
        value,
        _or_none(low, absent),
        _or_none(high, absent),
        _or_none(baseline, np.isnan(baseline)),
        method,
    )
    return [
        Estimate(*fields)
        if fields[0] == fields[0]
        else Estimate(baseline=fields[3], undefined=metric.undefined)
        for fields in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _or_none(values: Array, absent: Array) -> Array:
    return np.where(absent, np.array(None), values)
