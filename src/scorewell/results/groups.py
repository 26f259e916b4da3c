"""Gaps between the groups of a `by` column, and between two models within a group."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array, Label, Values
from scorewell.errors import plural
from scorewell.results.values import Estimate

METHOD = "from the groups' own intervals"
MOST_NAMED = 3
"""Groups in one finding, after the one that it is about."""


@dataclass(frozen=True, kw_only=True)
class GroupGap(Estimate):
    """One group's value minus that of another group, or of the others."""

    p_value: float | None = None
    """Two-sided. It is under one minus the confidence exactly when the limits exclude zero."""


@dataclass(frozen=True, kw_only=True)
class GapToOthers(GroupGap):
    """`own` minus `others`, which is the mean of the other groups by their sizes."""

    column: str
    group: Label | None = None
    metric: str
    own: float = nan
    others: float = nan
    ratio: float | None = None
    """For a selection rate: `own` over the highest of any group."""
    flagged: bool = False
    """Whether it is a `group-gap`."""
    mention: int | None = None
    """If it is the fault that the findings hold against its group: its place among those."""


@dataclass(frozen=True, kw_only=True)
class GroupDifference(Estimate):
    """Model `a`'s value minus model `b`'s in one group. It is corrected for all the groups."""

    column: str
    group: Label | None = None
    a: str
    b: str
    metric: str
    p_adjusted: float | None = None


class Reach(NamedTuple):
    """How far an interval goes below and above its value."""

    down: Values
    up: Values


def reach_of_gap(a: Reach, b: Reach, correlation: Reach) -> Reach:
    """Of `a` minus `b`, from the reach of each (Zou and Donner, 2008).

    For two independent proportions this is Newcombe's interval.
    """

    def joined(ours: Values, theirs: Values, shared: Values) -> Values:
        return np.sqrt(np.maximum(ours**2 + theirs**2 - 2 * shared * ours * theirs, 0))

    return Reach(joined(a.down, b.up, correlation.down), joined(a.up, b.down, correlation.up))


def p_values(gap: Values, reach: Reach, confidence: float) -> Array:
    towards_zero = np.maximum(np.where(gap > 0, reach.down, reach.up), 1e-300)
    with np.errstate(over="ignore"):
        return np.asarray(2 * ndtr(-np.abs(gap) / towards_zero * ndtri(0.5 + confidence / 2)))


def gap_between(
    a: Estimate, b: Estimate, loadings: Sequence[Sequence[float]], confidence: float
) -> GroupGap:
    """The product of the two groups' `loadings` is the correlation of their estimates."""
    gap = a.value - b.value
    if isnan(gap):
        return GroupGap(undefined=f"in one of the groups, {a.undefined or b.undefined}")
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return GroupGap(gap, method=a.method if a.low is None else b.method)
    shared = sum(ours * theirs for ours, theirs in zip(*loadings, strict=False))
    reach = reach_of_gap(
        Reach(a.value - a.low, a.high - a.value),
        Reach(b.value - b.low, b.high - b.value),
        Reach(shared, shared),
    )
    low, high = float(gap - reach.down), float(gap + reach.up)
    return GroupGap(gap, low, high, method=METHOD, p_value=float(p_values(gap, reach, confidence)))


def gap_records(gaps: Sequence[GapToOthers]) -> list[dict[str, object]]:
    return [
        {
            "column": gap.column,
            "group": gap.group,
            "metric": gap.metric,
            "value": gap.own,
            "others": gap.others,
            "gap": gap.value,
            "low": gap.low,
            "high": gap.high,
            "p_value": gap.p_value,
            "ratio": gap.ratio,
            "flagged": gap.flagged,
        }
        for gap in gaps
    ]


def and_more_groups(places: Sequence[str]) -> str:
    """The first few places in running text, and a count of the rest."""
    rest = len(places) - MOST_NAMED
    more = [f"in {plural(rest, 'more group')}"] if rest > 0 else []
    return ", and ".join([*places[:MOST_NAMED], *more])


def where(column: str, group: Label | None) -> str:
    """A group in running text."""
    return f"where {column} is {'missing' if group is None else repr(group)}"
