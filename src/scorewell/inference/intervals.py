"""Estimates with intervals."""

from math import isfinite, isnan
from typing import TYPE_CHECKING

import numpy as np

from scorewell.aliases import Array
from scorewell.inference.methods import Limits, Proportion
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import COUNTS

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric

FEWEST_UNITS = 5
"""With fewer, their spread says too little for any interval or test."""


def too_few_units(summaries: Summaries) -> Array:
    """By group."""
    return summaries.filled_units < FEWEST_UNITS


def limits_of(metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
    def compute() -> Limits:
        with np.errstate(all="ignore"):
            return metric.inference.limits(metric, summaries, confidence)

    return summaries.once((Limits, metric, confidence), compute)


def estimates(metric: "Metric", summaries: Summaries, confidence: float) -> list[Estimate]:
    """The metric in each group."""
    limits = limits_of(metric, summaries, confidence)
    values, baselines = metric.values(summaries), metric.baselines(summaries)
    return _assembled(metric, values, baselines, limits, summaries)


def class_estimates(metric: "Metric", summaries: Summaries, confidence: float) -> list[Estimate]:
    """A metric of the positive class, with each class of a single group positive in turn."""
    assert isinstance(metric.inference, Proportion)
    with np.errstate(all="ignore"):
        limits = metric.inference.class_limits(metric, summaries, confidence)
    values, baselines = (
        metric.apply(Counts._make(cell[0] for cell in each.total(COUNTS)))
        for each in (summaries, summaries.task.baseline(summaries, metric))
    )
    return _assembled(metric, values, baselines, limits, summaries)


def _assembled(
    metric: "Metric", values: Array, baselines: Array, limits: Limits, summaries: Summaries
) -> list[Estimate]:
    too_few = f"no interval: there are fewer than {FEWEST_UNITS} {summaries.sampling.unit}"

    def estimate(
        value: float, trivial: float, low: float, high: float, method: str, few: bool
    ) -> Estimate:
        baseline = None if isnan(trivial) else trivial
        if isnan(value):
            return Estimate(baseline=baseline, undefined=metric.undefined)
        if few or not isfinite(low + high):
            return Estimate(value, baseline=baseline, method=too_few if few else method)
        return Estimate(value, low, high, baseline, method)

    few = np.full(values.shape, too_few_units(summaries))
    return list(map(estimate, *(column.tolist() for column in (values, baselines, *limits, few))))
