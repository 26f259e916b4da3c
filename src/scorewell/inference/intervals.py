"""Estimates with intervals."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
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


@np.errstate(all="ignore")
def limits_of(metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
    compute = partial(metric.inference.limits, metric, summaries, confidence)
    return summaries.once((Limits, metric, confidence), compute)


def estimates(metric: "Metric", summaries: Summaries, confidence: float) -> list[Estimate]:
    """The metric in each group."""
    limits = limits_of(metric, summaries, confidence)
    values, baselines = metric.values(summaries), metric.baselines(summaries)
    return _assembled(metric, values, baselines, limits, *_units(summaries))


def class_estimates(metric: "Metric", summaries: Summaries, confidence: float) -> list[Estimate]:
    """A metric of the positive class, with each class of a single group positive in turn."""
    return deferred_class_estimates(metric, summaries, confidence)()


def deferred_class_estimates(
    metric: "Metric", summaries: Summaries, confidence: float
) -> Callable[[], list[Estimate]]:
    """What makes `class_estimates` later, from a few numbers for each class."""
    assert isinstance(metric.inference, Proportion)
    method, units, known = metric.inference, _units(summaries), None
    counts, trivial = (
        Counts._make(cell[0] for cell in each.total(COUNTS))
        for each in (summaries, summaries.task.baseline(summaries, metric))
    )
    if not summaries.sampling.simple:
        with np.errstate(all="ignore"):
            known = method.class_limits(metric, summaries, confidence)

    def make() -> list[Estimate]:
        with np.errstate(all="ignore"):
            limits = known or method.of_rows(*method.parts(counts), confidence)
        return _assembled(metric, metric.apply(counts), metric.apply(trivial), limits, *units)

    return make


def _units(summaries: Summaries) -> tuple[Array, str]:
    """How many each group has, and what they are called."""
    return summaries.filled_units, summaries.sampling.unit


def _assembled(
    metric: "Metric", values: Array, baselines: Array, limits: Limits, filled: Array, unit: str
) -> list[Estimate]:
    too_few = f"no interval: there are fewer than {FEWEST_UNITS} {unit}"
    columns = values.tolist(), baselines.tolist(), *(each.tolist() for each in limits)
    # The classes of a single group all have that group's units.
    of_groups, found = cycle(filled.tolist()), []
    for value, trivial, low, high, method, units in zip(*columns, of_groups, strict=False):
        baseline, few = None if isnan(trivial) else trivial, units < FEWEST_UNITS
        if isnan(value):
            found.append(Estimate(baseline=baseline, undefined=metric.undefined))
        elif few or not isfinite(low + high):
            found.append(Estimate(value, baseline=baseline, method=too_few if few else method))
        else:
            found.append(Estimate(value, low, high, baseline, method))
    return found
