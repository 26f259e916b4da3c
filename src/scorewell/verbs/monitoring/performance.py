"""Metrics by window against the reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf, isfinite
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Alert
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.verbs.monitoring.evidence import SURE, Change, Evidence, changes, span_phrase
from scorewell.verbs.monitoring.selection import Exposure
from scorewell.verbs.monitoring.usual import Expectation, Usual
from scorewell.wording import number

LEAST_FALL = 0.02
"""The least that matters in a bounded metric; on a scale that runs past 1, as a part of its top."""
LEAST_RISE = 0.1
"""The least that matters in any other, as a part of its distance from perfect."""
LOOKS = 50
"""What testing a window again and again, as its labels arrive, multiplies false alarms by."""
LAST_LOOKS = 3
"""The same for the last tenth of its labels."""
FAR_TAILS = 0.999
"""Alerts are decided far out, so standard errors are read from an interval at this level."""
CONCLUSIVE = 5
"""A window has enough labels if it rules out this many times the least change that matters."""
COLLAPSE = 10
"""A few days leave it open that days differ by any amount. That doubt is no excuse for a fall of
this many times the least that matters."""
FEWEST_REFERENCE_ROWS = 30
"""From this size a reference can show that performance holds, and a flawless one is exact."""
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


def least_change(metric: Metric, reference: float) -> float:
    lowest, highest = metric.range
    if metric.better != "lower" and isfinite(highest - lowest):
        return LEAST_FALL * max(highest, 1)
    return LEAST_RISE * abs(reference - _best(metric)) + _TINY


def _stretch(metric: Metric, value: Array, expected: Array) -> Array:
    """A bad day multiplies errors more than it adds to them, so its effect grows on the way.

    This puts the days' variation on the scale of logarithms, or for a bounded metric of roots.
    """
    growth = np.abs((value - _best(metric)) / (expected - _best(metric)))
    bounded = isfinite(metric.range[1] - metric.range[0])
    stretch = (1 + np.sqrt(growth)) / 2 if bounded else (growth - 1) / np.log(growth)
    return np.where(np.isfinite(growth) & (growth > 1.001), stretch, 1)


def _best(metric: Metric) -> float:
    if metric.ideal is not None:  # A share varies with its distance from the nearer end.
        return float(metric.ideal >= 0.5)
    best = metric.range[1 if metric.better == "higher" else 0]
    return best if isfinite(best) else 0.0


def _should_rise(metric: Metric, value: Array) -> Array:
    if metric.ideal is None:
        return np.full(len(value), metric.better == "higher")
    return value < metric.ideal


@dataclass(frozen=True)
class MetricNorm:
    """A metric in the reference."""

    estimate: Estimate
    errors: Array
    """Its standard errors above and below, as if every day were alike."""
    usual: Usual
    """How it varies from one day or hour to the next."""
    comparable: bool = True

    def unrest(self, exposure: Exposure) -> tuple[Array, Expectation]:
        """By window: the variance that days and hours add to a change from the reference."""
        usual, spread = self.usual, self.usual.spread(exposure).of(0)
        return usual.variance[0] * (spread.own + spread.reference - 1 / usual.rows), spread


class Fall(NamedTuple):
    change: Change
    value: float
    expected: float
    error: float
    """Of their difference."""


class Watch(NamedTuple):
    metric: Metric
    norm: MetricNorm
    least: float
    """The smallest change that matters."""

    def falls(
        self, after: Timeline, exposure: Exposure, level: Array, ready: Array
    ) -> Iterator[Fall]:
        """The windows that are worse than such windows of the reference."""
        error = np.where(
            _should_rise(self.metric, after.value), after.error_above, after.error_below
        )
        usable = np.isfinite(after.value + error) & self.norm.comparable
        # Adding these up over windows gives their mean by rows, and its variance.
        own = np.column_stack([after.rows, after.rows * after.value, (after.rows * error) ** 2])
        sums = np.where(usable[:, None], np.hstack([own, exposure.packed]), 0)
        for change in changes(sums, lambda each: self._test(each)[0], level, ready & usable):
            _, *figures = self._test(change.sums[None])
            yield Fall(change, *(float(each[0]) for each in figures))

    def _test(self, sums: Array) -> tuple[Evidence, Array, Array, Array]:
        """And the value, the expected one and the standard error of their difference."""
        metric, norm = self.metric, self.norm
        rows, totals, variances = sums[:, :3].T
        unrest, spread = norm.unrest(Exposure(sums[:, 3:]))
        value, expected = totals / rows, norm.estimate.value + spread.expected
        start_error = norm.errors[_should_rise(metric, value).astype(int)]
        unknown = 0.0 if norm.usual.rows >= FEWEST_REFERENCE_ROWS else np.nan
        start_error = np.where(np.isfinite(start_error), start_error, unknown)
        stretch = _stretch(metric, value, expected)
        of_rows = variances.clip(0) / rows**2 + start_error**2
        error = np.sqrt(of_rows + unrest * stretch**2)
        loss = metric.merit(expected) - metric.merit(value)
        p_value = spread.tail(loss / error, (of_rows + unrest) / max(norm.usual.variance[0], _TINY))
        if norm.usual.rests_on_few_days:
            p_value = np.where(loss >= COLLAPSE * self.least, ndtr(-loss / error), p_value)
        if metric.ideal is not None:  # It can get worse on either side.
            p_value = np.minimum(2 * p_value, 1)
        size = (loss - SURE * np.sqrt(unrest)) / self.least
        return Evidence(p_value, size, loss[:, None]), value, expected, error

    def alerts(
        self, after: Timeline, exposure: Exposure, level: Array, ready: Array, confidence: float
    ) -> Iterator[Alert]:
        for change, value, expected, error in self.falls(after, exposure, level, ready):
            moved, half = value - expected, ndtri(0.5 + confidence / 2) * error
            verb = "fell" if moved < 0 else "rose"
            text = (
                f"{self.metric.title} {verb} from {number(expected)} to {number(value)}"
                f"{span_phrase(change)}, a change of {Estimate(moved, moved - half, moved + half)}."
            )
            yield Alert(change.window, "performance", self.metric.name, text)


def misfit_alert(change: Change, watches: Sequence[tuple[Watch, Timeline]]) -> Iterator[Alert]:
    """Outcomes that surprise matter only if a watched metric is also worse by its tolerance."""
    for (metric, norm, least), after in watches:
        before, value = norm.estimate.value, float(after.value[change.window])
        if metric.merit(before) - metric.merit(value) >= least:
            text = (
                f"predictions fit the outcomes far worse than usual{span_phrase(change)}: "
                f"{metric.title} is now {number(value)}, against {number(before)} in the reference."
            )
            yield Alert(change.window, "performance", metric.name, text)
            return


def conclusive(metric: Metric, norm: MetricNorm, after: Estimate) -> bool:
    """Whether the window's interval and the reference's each rule out a large fall."""
    before = norm.estimate
    (worst, _), (_, best) = _merits(metric, after), _merits(metric, before)
    start = metric.merit(before.value)
    if not isfinite(worst + best) or norm.usual.rows < FEWEST_REFERENCE_ROWS:
        return False
    possible_losses = start - worst, best - start
    return bool(max(possible_losses) < CONCLUSIVE * least_change(metric, before.value))


def plainly_worse(metric: Metric, before: Estimate, after: Estimate) -> bool:
    """Whether a window's whole interval is on the worse side of the reference's."""
    return _merits(metric, after)[1] < _merits(metric, before)[0]


def _merits(metric: Metric, estimate: Estimate) -> tuple[float, float]:
    """The worst and the best within its interval. With none, they could be anything."""
    if estimate.low is None or estimate.high is None:
        return -inf, inf
    values = [estimate.low, estimate.high]
    if metric.ideal is not None and estimate.low < metric.ideal < estimate.high:
        values.append(metric.ideal)
    return min(map(metric.merit, values)), max(map(metric.merit, values))
