"""Differences between two models on the same rows."""

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from scorewell.inference.gaps import Gap
from scorewell.inference.intervals import too_few_units
from scorewell.inference.jackknife import RowEffect
from scorewell.inference.methods import Jackknife, PairedTest, gap_value
from scorewell.summaries.base import Summaries

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric


def difference(metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
    """`a` minus `b`, which are of the same units in a single group."""
    gap = gap_value(metric, a, b)
    if isnan(gap):
        return PairedTest(gap, f"undefined: {metric.undefined}")
    if too_few_units(a)[0] and not metric.inference.untestable:
        return PairedTest(gap, "no test: there are too few rows or clusters")
    with np.errstate(all="ignore"):
        return metric.inference.test(metric, a, b, confidence)


def differences_by_group(metric: "Metric", a: Summaries, b: Summaries) -> list[PairedTest]:
    """`a` minus `b`, which are of the same groups and units. The limits are left to the caller."""
    ours, theirs, method = metric.values(a), metric.values(b), metric.inference
    if metric.ideal is not None:
        ours, theirs = np.abs(ours - metric.ideal), np.abs(theirs - metric.ideal)
    values = (ours - theirs).tolist()
    if not isinstance(method, Jackknife):
        return [PairedTest(value, "no test: the metric has none by group") for value in values]
    with np.errstate(all="ignore"):
        gaps = method.gaps_by_group(metric, a, b)

    def test(value: float, gap: Gap, few: bool) -> PairedTest:
        if isnan(value):
            return PairedTest(value, f"undefined: {metric.undefined}")
        if few:
            return PairedTest(value, "no test: there are too few rows or clusters")
        return PairedTest(value, f"paired jackknife{a.sampling.method_suffix}", gap=gap)

    return list(map(test, values, gaps, too_few_units(a)))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false rejection is what each one says."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, p) for p in adjusted.tolist()]


def holm_confidences(p_values: Sequence[float], confidence: float) -> list[float]:
    """For each test, the confidence at which Holm's steps judge it.

    The tests from the first that is not rejected onwards are all judged at that one's step.
    """
    chance = 1 - confidence
    rejected = sum(adjusted < chance for adjusted in holm(p_values))
    steps = np.minimum(np.argsort(np.argsort(p_values)), rejected)
    return [1 - chance / (len(p_values) - step) for step in steps.tolist()]


def unanswered_effect(metric: "Metric", summaries: Summaries, unanswered: int) -> RowEffect:
    """How far rows that were dropped could move a metric, if each were as extreme as can be."""
    if not unanswered:
        return RowEffect()
    fall, rise = metric.inference.row_effect(metric, summaries)
    diluted = unanswered * (len(summaries) + 1) / (len(summaries) + unanswered)
    return RowEffect(diluted * fall, diluted * rise)
