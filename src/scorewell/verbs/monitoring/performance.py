"""Metrics by window against the reference."""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Alert
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.verbs.monitoring.evidence import (
    Change,
    Evidence,
    changes,
    significance_levels,
    span_phrase,
)
from scorewell.wording import number

LEAST_FALL = 0.02
"""The least that matters in a bounded metric."""
LEAST_RISE = 0.1
"""The least that matters in any other, as a part of its distance from perfect."""
LOOKS = 50
"""What testing a window again and again, as its labels arrive, multiplies false alarms by."""
FAR_TAILS = 0.999
"""Alerts are decided far out, so standard errors are read from an interval at this level."""
CONCLUSIVE = 5
"""A window has enough labels if it rules out this many times the least change that matters."""
FEWEST_FLAWLESS_ROWS = 30
"""A reference with no interval, such as a flawless one, is taken as exact from this size."""
_TINY = 1e-300
"""Keeps the least change above zero when the reference is perfect, since it is divided by."""


class Timeline(NamedTuple):
    """A metric's value in each window, NaN where there is none."""

    value: Array
    error_above: Array
    """The standard error towards higher values. An interval need not be symmetric."""
    error_below: Array
    rows: Array

    @staticmethod
    def blank(windows: int) -> "Timeline":
        return Timeline._make(np.full(windows, np.nan) for _ in Timeline._fields)

    @staticmethod
    def of(metric: Metric, summaries: Summaries, places: Array, windows: int) -> "Timeline":
        """`places` are the windows that the groups stand for."""
        found = estimates(metric, summaries, FAR_TAILS)
        value, low, high = np.array([(e.value, e.low, e.high) for e in found], float).T
        if (incomparable := summaries.task.incomparable_groups(summaries)) is not None:
            value[incomparable] = np.nan
        errors_to_limit = ndtri(0.5 + FAR_TAILS / 2)
        timeline = Timeline.blank(windows)
        timeline.value[places] = value
        timeline.error_above[places] = (high - value) / errors_to_limit
        timeline.error_below[places] = (value - low) / errors_to_limit
        timeline.rows[places] = summaries.layout.sizes.sum(1)
        return timeline

    @staticmethod
    def joined(parts: Sequence["Timeline"]) -> "Timeline":
        return Timeline._make(map(np.concatenate, zip(*parts, strict=True)))


def _least_change(metric: Metric, reference: float) -> float:
    lowest, highest = metric.range
    if metric.better == "higher" and isfinite(highest - lowest):
        return LEAST_FALL
    best = highest if metric.better == "higher" else lowest
    if not isfinite(best):
        best = 0
    return LEAST_RISE * abs(reference - best) + _TINY


def worsening(
    metric: Metric, before: Timeline, after: Timeline, level: Array, ready: Array
) -> Iterator[tuple[Change, float, float]]:
    """The windows that are worse than the reference: the value, and its change's standard error."""
    start = before.value[0]
    if metric.better == "higher":
        error, start_error = after.error_above, before.error_below[0]
    else:
        error, start_error = after.error_below, before.error_above[0]
    if not isfinite(start_error):
        start_error = 0.0 if before.rows[0] >= FEWEST_FLAWLESS_ROWS else np.nan
    usable = np.isfinite(after.value + error)
    # Adding these up over windows gives their mean by rows, and its variance.
    sums = np.where(usable, [after.rows, after.rows * after.value, (after.rows * error) ** 2], 0).T

    def test(sums: Array) -> Evidence:
        rows, totals, variances = sums.T
        loss = metric.merit(start) - metric.merit(totals / rows)
        error = np.sqrt(variances.clip(0) / rows**2 + start_error**2)
        return Evidence(ndtr(-loss / error), loss / _least_change(metric, start), loss[:, None])

    for change in changes(sums, test, level, ready & usable):
        rows, total, variance = change.sums
        yield change, total / rows, np.sqrt(max(variance, 0) / rows**2 + start_error**2)


def conclusive(metric: Metric, before: Estimate, after: Estimate) -> bool:
    """Whether the worse end of a window's interval rules out a large fall."""
    worst = after.low if metric.better == "higher" else after.high
    if worst is None or before.low is None:
        return False
    possible_loss = metric.merit(before.value) - metric.merit(worst)
    return bool(possible_loss < CONCLUSIVE * _least_change(metric, before.value))


def plainly_worse(metric: Metric, before: Estimate, after: Estimate) -> bool:
    """Whether a window's whole interval is on the worse side of the reference's."""
    lower, upper = (after, before) if metric.better == "higher" else (before, after)
    return lower.high is not None and upper.low is not None and lower.high < upper.low


def performance_alerts(
    metric: Metric, before: Timeline, after: Timeline, tests: int, ready: Array, confidence: float
) -> Iterator[Alert]:
    level = significance_levels("performance", tests * LOOKS, len(ready))
    for change, value, error in worsening(metric, before, after, level, ready):
        moved, half = value - before.value[0], ndtri(0.5 + confidence / 2) * error
        verb = "fell" if metric.better == "higher" else "rose"
        text = (
            f"{metric.title} {verb} from {number(before.value[0])} to "
            f"{number(value)}{span_phrase(change)}, a change of "
            f"{Estimate(moved, moved - half, moved + half)}."
        )
        yield Alert(change.window, "performance", metric.name, text)
