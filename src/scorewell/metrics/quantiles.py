"""The metrics of predicted quantiles, and of the ranges between them."""

import re
from collections.abc import Callable
from functools import cache, partial
from math import inf

from scorewell.aliases import Values
from scorewell.columns.levels import DIGITS, in_percent
from scorewell.inference.methods import Proportion
from scorewell.metrics.definition import Metric
from scorewell.metrics.formulas import mean_loss
from scorewell.summaries.losses import Losses
from scorewell.summaries.of_quantiles import Pinball, Share, Width, lower_limit

_metric = partial(Metric, summary="errors", tasks=("quantile",), better="lower", range=(0, inf))

PINBALL = _metric(
    "pinball",
    mean_loss,
    own_summary=Pinball(),
    heading="pinball loss",
    meaning="the mean error over the levels, weighted by side so that true quantiles do best",
)
WIS = _metric(
    "wis",
    lambda losses: 2 * mean_loss(losses),
    own_summary=Pinball(),
    heading="WIS",
    meaning="the weighted interval score: twice the pinball loss, which puts it on MAE's scale",
)


def _counted_and_not(share: Losses) -> tuple[Values, Values]:
    return share.total, share.weight - share.total


_AS_PROPORTION = Proportion(_counted_and_not)
_share = partial(_metric, formula=mean_loss, range=(0, 1), method=_AS_PROPORTION)


@cache
def coverage(held: float) -> Metric:
    return _share(
        f"coverage_{in_percent(held)}",
        own_summary=Share("covered", lower_limit(held)),
        better=held,
        heading=f"{in_percent(held)}% coverage",
        meaning=f"the share of outcomes in the central {in_percent(held)}% range, limits included",
    )


@cache
def width(held: float) -> Metric:
    return _metric(
        f"width_{in_percent(held)}",
        mean_loss,
        own_summary=Width(held),
        better="neither",  # Narrow is good only if the range holds what it should.
        range=(-inf, inf),
        heading=f"{in_percent(held)}% width",
        meaning=f"the mean distance between the limits of the central {in_percent(held)}% range",
    )


@cache
def below(level: float) -> Metric:
    return _share(
        f"below_{in_percent(level)}",
        own_summary=Share("reached", level),
        better=level,
        heading=f"share below the {in_percent(level)}% quantile",
        meaning=f"the share of outcomes at or below the {in_percent(level)}% quantile",
    )


@cache
def pinball_at(level: float) -> Metric:
    return _metric(
        f"pinball_{in_percent(level)}",
        mean_loss,
        own_summary=Pinball(level),
        heading=f"pinball loss at {in_percent(level)}%",
        meaning=f"the pinball loss of the {in_percent(level)}% quantile alone",
    )


@cache
def without_ties(share: Share) -> Metric:
    """What `coverage` or `below` would be if an outcome on a limit did not count."""
    strict = Share("inside" if share.field == "covered" else "below", share.level)
    return _share(strict.field, own_summary=strict)


OF_RANGES: dict[str, Callable[[float], Metric]] = {"coverage": coverage, "width": width}
OF_LEVELS: dict[str, Callable[[float], Metric]] = {"below": below, "pinball": pinball_at}


def of_quantile_family(name: str) -> Metric | None:
    """The metric with a name such as `coverage_90`."""
    family, _, number = name.partition("_")
    make = (OF_RANGES | OF_LEVELS).get(family)
    if make is None or not re.fullmatch(r"\d\d?(\.\d+)?", number) or not float(number):
        return None
    metric = make(round(float(number) / 100, DIGITS))
    return metric if metric.name == name else None


def levels_needed(metric: Metric) -> list[float]:
    """The levels that must be predicted for the metric to have a value."""
    if of_quantile_family(metric.name) is not metric:
        return []
    family, _, number = metric.name.partition("_")
    share = round(float(number) / 100, DIGITS)
    if family in OF_LEVELS:
        return [share]
    return [lower_limit(share), round(1 - lower_limit(share), DIGITS)]
