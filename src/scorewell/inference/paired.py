"""Differences between two models on the same rows."""

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING

import numpy as np

from scorewell.inference.intervals import too_few_units
from scorewell.inference.methods import PairedTest
from scorewell.summaries.base import Summaries

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric


def difference(metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
    """`a` minus `b`, which are of the same rows in a single group."""
    gap = float(metric.values(a)[0] - metric.values(b)[0])
    if isnan(gap):
        return PairedTest(gap, f"undefined: {metric.undefined}")
    if too_few_units(a)[0] and not metric.inference.untestable:
        return PairedTest(gap, "no test: there are too few rows or clusters")
    with np.errstate(all="ignore"):
        return metric.inference.test(metric, a, b, confidence)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false rejection is what each one says."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, p) for p in adjusted.tolist()]
