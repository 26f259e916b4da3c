"""Intervals and tests for averages over classes, whose bias outgrows their error if those are many.

Each class adds its own bias to such an average, while the classes' errors cancel. So the limits
start from the two ends of the range that `small_classes` finds plausible, and not from the value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scorewell.aliases import Array
from scorewell.inference.jackknife import jackknife_limits
from scorewell.inference.methods import DeLong, Jackknife, Limits, PairedTest
from scorewell.inference.small_classes import Plausible
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_classes import BaseRates, class_weights

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric

FEW_CLASSES = 10
"""With no more than this many, the jackknife's own allowances cover the bias."""
MOST_UNKNOWN = 0.9
"""Beyond this share of an average, classes that show nothing leave no interval. It is high so that
the last intervals given are wide, or a lucky sample of a steep tail would get a narrow one."""
UNLIKE = 1 / 3
"""Two models' biases are taken to be unrelated once their gap's error is this part of what it would
be for unrelated models. Chosen on pairs with the same hits, whose mistakes go different ways."""

_ALLOWING = ", allowing for small classes"


@dataclass(frozen=True, kw_only=True)
class OverClasses(Jackknife):
    """The jackknife, with limits that allow for the bias of many small classes."""

    plausible: Callable[[Summaries], Plausible]
    bias_in_folds: Callable[[Array, Sequence[Summaries]], Array] | None = None
    """How much too high a mean over folds may be, as each fold has few rows of a class."""
    few_classes: int = FEW_CLASSES

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        limits = self._over_classes(metric, summaries, confidence)
        folds = summaries.folds(metric.source)
        if not (folds and self.bias_in_folds):
            return limits
        bias = self.bias_in_folds(metric.values(summaries), folds)
        return limits._replace(low=np.maximum(limits.low - bias, metric.range[0]))

    def _over_classes(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        plain, many = (
            super().limits(metric, summaries, confidence),
            _many_classes(summaries, self.few_classes),
        )
        if not many.any():
            return plain
        influence, plausible = self.influence(metric, summaries), self._range(metric, summaries)
        sampling, allowance = summaries.sampling, self._allowance(metric)

        def limits_around(value: Array) -> tuple[Array, Array]:
            moved = influence._replace(value=value)
            return jackknife_limits(moved, sampling, allowance, metric.range, confidence)

        # An interval always holds its value, even where the bias is sure to be the larger.
        low = np.minimum(limits_around(plausible.low)[0], influence.value)
        high = np.maximum(limits_around(plausible.high)[1], influence.value)
        method = plain.method + _ALLOWING
        for group in np.flatnonzero(many).tolist():
            if reason := _why_unknown(plausible, group, summaries):
                low[group], method[group] = np.nan, f"no interval: {reason}"
        moves = many & ~np.isnan(plain.low)
        return Limits._make(
            np.where(moves, new, old) for new, old in zip((low, high, method), plain, strict=True)
        )

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        plain = super().test(metric, a, b, confidence)
        if not _many_classes(a, self.few_classes)[0]:
            return plain
        reasons = (_why_unknown(self._range(metric, each), 0, each) for each in (a, b))
        if reason := next(filter(None, reasons), None):
            # The classes that were seen are enough to show that a model is more than a guess.
            trivial = isinstance(b, BaseRates)
            return plain if trivial else PairedTest(plain.value, f"no test: {reason}")
        lowest, highest = self._plausible_gap(metric, a, b)
        down, up = max(plain.value - lowest, 0.0), max(highest - plain.value, 0.0)
        assert plain.gap is not None
        gap = plain.gap.doubted(down, up)
        return PairedTest.of(plain.value, plain.method + _ALLOWING, gap, confidence)

    def _range(self, metric: "Metric", summaries: Summaries) -> Plausible:
        def compute() -> Plausible:
            if isinstance(summaries, BaseRates):  # Its value is not in doubt.
                value = metric.values(summaries)
                return Plausible(value, value, np.zeros(len(value)), np.zeros(len(value)))
            found = self.plausible(summaries)
            # The range is that of all the rows together, from which a mean over folds differs.
            shift = metric.values(summaries) - metric.apply(summaries.total(metric.source))
            low, high = ((end + np.nan_to_num(shift)).clip(0, 1) for end in (found.low, found.high))
            return found._replace(low=low, high=high)

        return summaries.once((Plausible, metric), compute)

    def _plausible_gap(self, metric: "Metric", a: Summaries, b: Summaries) -> tuple[float, float]:
        """Models that agree on the rows are in the same part of their ranges; others may not be."""
        ranges = [self._range(metric, each) for each in (a, b)]
        ours, theirs = (float(each.low[0] + each.high[0]) / 2 for each in ranges)
        narrow, wide = sorted(float(each.high[0] - each.low[0]) / 2 for each in ranges)
        first, second = self.influence(metric, a), self.influence(metric, b)
        of_first, of_second, of_gap = (
            float(a.sampling.variation(by_unit, first.units).variance[0])
            for by_unit in (first.by_unit, second.by_unit, first.by_unit - second.by_unit)
        )
        unlike = min((of_gap / (of_first + of_second)) ** 0.5 / UNLIKE, 1.0) if of_gap else 0.0
        doubt = wide - narrow + 2 * unlike * narrow
        return ours - theirs - doubt, ours - theirs + doubt


@dataclass(frozen=True, kw_only=True)
class DeLongOverClasses(OverClasses, DeLong):
    """For ROC AUC, which has DeLong's test with two classes and is an average with more."""


def _many_classes(summaries: Summaries, few: int) -> Array:
    """By group."""
    if len(summaries.task.classes) <= few:
        return np.zeros(summaries.layout.groups, bool)
    return np.asarray(np.count_nonzero(class_weights(summaries), axis=1) > few)


def _why_unknown(plausible: Plausible, group: int, summaries: Summaries) -> str | None:
    if plausible.unseen[group] > MOST_UNKNOWN:
        return (
            f"so many classes occur in just one of the {summaries.sampling.unit} that most may "
            "not have been seen at all"
        )
    if plausible.unpredicted[group] > MOST_UNKNOWN:
        return "nearly all classes are predicted too seldom to show their precision"
    return None
