"""The ways to put an interval on a metric and to test a difference in it. Each metric has one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from scorewell.aliases import Array, Values
from scorewell.inference.jackknife import (
    Allowance,
    Influence,
    influence_by_class,
    influence_on,
    jackknife_limits,
    unit_influences,
)
from scorewell.inference.proportions import mcnemar, paired_difference, proportion
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_amounts import BELOW_MEDIAN, ERROR_SIZES, Quantiles
from scorewell.summaries.of_classes import COUNTS

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric


class Limits(NamedTuple):
    """By group. Where `low` is NaN, `method` says why there is no interval."""

    low: Array
    high: Array
    method: Array


class PairedTest(NamedTuple):
    """One model's value minus another's. With no limits, `method` says why."""

    value: float
    method: str
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    """Two-sided, for the models being equally good."""
    p_deciding: float | None = None
    """What decides a winner, where `p_value` is known to be too small on few rows."""


class Method(ABC):
    untestable: str | None = None
    """Why a difference cannot be tested, if it cannot."""
    reductions: Sequence[Reduction[Any]] = ()
    """What it needs besides the metric's summary."""
    counts_both_right = False
    """Whether its test needs the rows on which two models are both right."""

    @abstractmethod
    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits: ...

    @abstractmethod
    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        """Of `a` minus `b`, which are of the same rows in a single group."""


@dataclass(frozen=True)
class NoInterval(Method):
    reason: str

    @property
    def untestable(self) -> str:  # type: ignore[override]
        return self.reason

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        none = np.full(summaries.layout.groups, np.nan)
        return Limits(none, none, np.full(len(none), f"no interval: {self.reason}", object))

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        return PairedTest(_gap(metric, a, b), f"no test: {self.reason}")


@dataclass(frozen=True, kw_only=True)
class Jackknife(Method):
    """The studentised jackknife, which suits any smooth formula."""

    allowance: Allowance | None = None
    """If not the usual one for the metric's summary."""

    def influence(self, metric: "Metric", summaries: Summaries) -> Influence:
        return summaries.once((Influence, metric), lambda: influence_on(metric, summaries))

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        return self._limits_from(self.influence(metric, summaries), metric, summaries, confidence)

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        ours, theirs = self.influence(metric, a), self.influence(metric, b)
        variance, freedom = _paired_variation(ours, theirs, a)
        if not (metric.source.every_row_differs and variance):
            # Allow for a row on which the models disagree, though none may have been seen.
            fall = min(ours.unseen_fall[0], theirs.unseen_fall[0])
            rise = min(ours.unseen_rise[0], theirs.unseen_rise[0])
            variance += self._allowance(metric).unseen_row * float(fall**2 + rise**2)
        method = f"paired jackknife{a.sampling.method_suffix}"
        test = _t_test(metric, _gap(metric, a, b), variance, freedom, confidence, method)
        if metric.better == "zero":
            return test._replace(p_value=_p_of_sizes(ours, theirs, a, freedom))
        return test

    def _allowance(self, metric: "Metric") -> Allowance:
        return self.allowance or Allowance(metric.source.unseen_row)

    def _limits_from(
        self, influence: Influence, metric: "Metric", summaries: Summaries, confidence: float
    ) -> Limits:
        sampling, allowance = summaries.sampling, self._allowance(metric)
        low, high = jackknife_limits(influence, sampling, allowance, metric.range, confidence)
        method = f"studentised jackknife{sampling.method_suffix}"
        return _unless_flat(influence.value, low, high, method)


@dataclass(frozen=True)
class Proportion(Jackknife):
    """Wilson's interval, for a metric that rises with a share of independent rows."""

    parts: Callable[[Counts], tuple[Values, Values]]
    """Gives the successes and the failures."""
    from_share: Callable[[Array], Array] = np.asarray

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        influence = partial(self.influence, metric, summaries)
        return self._of(summaries.total(metric.source), influence, metric, summaries, confidence)

    def class_limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        """With each class of a single group as the positive one in turn."""
        counts = Counts._make(cell[0] for cell in summaries.total(COUNTS))
        influence = partial(influence_by_class, metric, summaries)
        return self._of(counts, influence, metric, summaries, confidence)

    def _of(
        self,
        counts: Counts,
        influence: Callable[[], Influence],
        metric: "Metric",
        summaries: Summaries,
        confidence: float,
    ) -> Limits:
        sampling = summaries.sampling
        if sampling.weighted or sampling.clustered:
            return self._limits_from(influence(), metric, summaries, confidence)
        successes, failures = self.parts(counts)
        if not sampling.independent:
            found = influence()
            worth = sampling.worth(found.by_unit, found.units, confidence)
            successes, failures = successes * worth, failures * worth
        low, high, exact = proportion(successes, successes + failures, confidence)
        method = (
            np.where(exact, "Clopper-Pearson", "Wilson").astype(object) + sampling.method_suffix
        )
        return Limits(self.from_share(low), self.from_share(high), method)


@dataclass(frozen=True)
class ShareRight(Proportion):
    """For accuracy, whose difference on independent rows has McNemar's test."""

    counts_both_right = True

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        if not a.sampling.simple:
            return super().test(metric, a, b, confidence)
        both = b.both_right(a)
        gains, losses = (int(each.total(COUNTS).tp.sum()) - both for each in (a, b))
        low, high = paired_difference(gains, losses, len(a), confidence)
        return PairedTest(_gap(metric, a, b), "mid-p McNemar", low, high, mcnemar(gains, losses))


@dataclass(frozen=True, kw_only=True)
class DeLong(Jackknife):
    """For one ROC AUC, whose paired jackknife on independent rows is DeLong's test."""

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        ours, theirs = self.influence(metric, a), self.influence(metric, b)
        variance, freedom = _paired_variation(ours, theirs, a)
        if not (a.sampling.simple and a.task.scores_per_row == 1 and variance > 1e-24):
            return super().test(metric, a, b, confidence)
        gap = _gap(metric, a, b)
        test = _t_test(metric, gap, variance, inf, confidence, "DeLong")
        return test._replace(p_deciding=_p_value(gap, variance, freedom))


class MedianError(Jackknife):
    """Woodruff (1952): limits for the share of errors below the median, read back as errors."""

    reductions = (BELOW_MEDIAN,)

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        share = self._of_share(metric, summaries)
        variation = summaries.sampling.variation(share.by_unit, share.units)
        quantile = stdtrit(np.maximum(variation.most_freedom, 1), 0.5 + confidence / 2)
        half = quantile * np.sqrt(variation.variance)
        sizes: Quantiles = summaries.total(ERROR_SIZES)
        low, high = (sizes.quantile(np.clip(0.5 + step, 0, 1)) for step in (-half, half))
        for group in np.flatnonzero(low == high):  # Ties: go on to the next larger error.
            larger = sizes.groups[group].beyond(high[group], "right").values
            if len(larger):
                high[group] = larger[0]
        return _unless_flat(share.value, low, high, "order statistics")

    def influence(self, metric: "Metric", summaries: Summaries) -> Influence:
        """From the share of errors to their size, by the density that an interval implies."""
        share, limits = self._of_share(metric, summaries), self.limits(metric, summaries, 0.95)
        error = np.sqrt(summaries.sampling.variation(share.by_unit, share.units).variance)
        scale = np.nan_to_num((limits.high - limits.low) / (2 * 1.96 * error))
        return share._replace(by_unit=share.by_unit * scale[:, None])

    def _of_share(self, metric: "Metric", summaries: Summaries) -> Influence:
        """The jackknife fails for a quantile, so this is that of the share of errors above it."""
        value, below = metric.values(summaries), summaries[BELOW_MEDIAN]
        weight, filled = below.weight.sum(1, keepdims=True), summaries.filled
        share = below.total.sum(1, keepdims=True) / weight
        without = (share * weight - below.total) / (weight - below.weight)
        by_unit, none = -unit_influences(share[:, 0], without, filled), np.zeros(len(value))
        return Influence(value, by_unit, summaries.filled_units, none, none)


def _unless_flat(value: Array, low: Array, high: Array, method: str) -> Limits:
    wide = high - low > 1e-12 * np.abs(value)
    reason = "no interval: the errors are too alike to show how they vary"
    return Limits(np.where(wide, low, np.nan), high, np.where(wide, method, reason).astype(object))


def _gap(metric: "Metric", a: Summaries, b: Summaries) -> float:
    return float(metric.values(a)[0] - metric.values(b)[0])


def _paired_variation(ours: Influence, theirs: Influence, of: Summaries) -> tuple[float, float]:
    """The variance of a difference, and its degrees of freedom."""
    variation = of.sampling.variation(ours.by_unit - theirs.by_unit, ours.units)
    return float(variation.variance[0]), float(max(1, variation.freedom[0]))


def _p_value(gap: float, variance: float, freedom: float) -> float:
    if not variance:
        return 0.0 if gap else 1.0
    return float(2 * stdtr(freedom, -abs(gap) / variance**0.5))


def _t_test(
    metric: "Metric", gap: float, variance: float, freedom: float, confidence: float, method: str
) -> PairedTest:
    half = float(stdtrit(freedom, 0.5 + confidence / 2)) * variance**0.5
    widest = metric.range[1] - metric.range[0]
    low, high = max(gap - half, -widest), min(gap + half, widest)
    return PairedTest(gap, method, low, high, _p_value(gap, variance, freedom))


def _p_of_sizes(ours: Influence, theirs: Influence, of: Summaries, freedom: float) -> float:
    """For a metric that is best at zero: whether the values differ in size, signs aside."""
    by_unit = np.sign(ours.value) * ours.by_unit - np.sign(theirs.value) * theirs.by_unit
    variance = float(of.sampling.variation(by_unit, ours.units).variance[0])
    return _p_value(float(abs(ours.value[0]) - abs(theirs.value[0])), variance, freedom)
