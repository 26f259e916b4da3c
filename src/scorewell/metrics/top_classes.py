"""How often the true class is among those with the highest scores."""

import re
from functools import cache

from scorewell.aliases import Values
from scorewell.inference.methods import Proportion
from scorewell.metrics.definition import Metric
from scorewell.summaries.losses import Losses
from scorewell.summaries.of_top_classes import TopHits


def top_k_named(name: str) -> Metric | None:
    """Such as `top_5_accuracy`."""
    found = re.fullmatch(r"top_([1-9]\d*)_accuracy", name)
    return top_k_accuracy(int(found[1])) if found else None


def _hits_and_misses(sums: Losses) -> tuple[Values, Values]:
    return sums.total, sums.weight - sums.total


@cache
def top_k_accuracy(k: int) -> Metric:
    summary = TopHits(k)
    return Metric.from_loss(
        f"top_{k}_accuracy",
        summary.hits,
        better="higher",
        range=(0, 1),
        heading=f"top-{k} accuracy",
        meaning=f"the share of rows whose class is among the {k} with the highest scores",
        method=Proportion(_hits_and_misses),
        own_summary=summary,
    )


TOP_2_ACCURACY, TOP_5_ACCURACY = top_k_accuracy(2), top_k_accuracy(5)
