"""The metrics of one amount, for several: averaged over the targets, or of just one of them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.metrics.definition import Metric
from scorewell.summaries.base import mean_over_folds
from scorewell.summaries.of_targets import EachTarget


@dataclass(frozen=True)
class MeanOverTargets:
    """Each counts the same. One for which the metric is undefined is left out."""

    metric: Metric

    def __call__(self, by_target: list[Any]) -> Array:
        return mean_over_folds(np.broadcast_arrays(*map(self.metric.apply, by_target)))


@lru_cache(maxsize=4096)
def over_targets(metric: Metric, only: str | None = None) -> Metric:
    """The mean of a metric over the targets; or its value for `only` one."""
    whose = "averaged over the targets" if only is None else f"for {only!r}"
    return replace(
        metric,
        name=metric.name if only is None else f"{metric.name}[{only}]",
        heading=f"mean {metric.title}" if only is None else f"{metric.title} {whose}",
        meaning=f"{metric.meaning}; {whose}" if metric.meaning else whose,
        formula=MeanOverTargets(metric),
        own_summary=EachTarget(metric.source, only),
        squares_errors=False,  # Each target's own checks look into that.
    )
