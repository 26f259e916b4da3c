"""Say how a column has changed."""

from dataclasses import replace

import numpy as np

from scorewell.aliases import Array
from scorewell.results.monitoring import AlertKind, Distribution
from scorewell.verbs.monitoring.bins import Histogram
from scorewell.verbs.monitoring.drift import (
    ColumnNorm,
    Counted,
    Seen,
    missing_shares,
    moved,
    new_share,
    usual_shares,
)
from scorewell.verbs.monitoring.evidence import Change
from scorewell.wording import limit, number, percent

MOSTLY_ONE_WAY = 0.4
"""Values have shifted, and not spread, if the other way has under this part of the movement."""
ONE_BIN = 0.7
"""Values have piled up if one bin has gained this part of all that has moved."""


def describe_drift(norm: ColumnNorm, sums: Array) -> str:
    """As the predicate of a sentence."""
    windows = Counted.unpack(sums[None])
    seen, after, before = Seen.of(norm, windows), Histogram(windows.counts.packed[0]), norm.before
    was, now = usual_shares(norm, seen), after.bins / after.present
    if norm.discrete:
        names = norm.bins.names()
        most = int((np.abs(now - was) / np.sqrt(now + was + 1e-9) * (was > 0)).argmax())
        which = f"its {names[most]}" if norm.bins.private else f"the value {names[most]!r}"
        shares = f"from {percent(was[most])} to {percent(now[most])} of rows"
        return f"changed its mix: {which} went {shares}"
    assert norm.bins.cuts is not None
    share, running = float(moved(norm, seen)[0]), (now - was).cumsum()
    most, inner = int((now - was).argmax()), np.flatnonzero(before.bins)[1:-1]
    if most in inner and (now - was)[most] >= ONE_BIN * (now - was).clip(0).sum():
        low, high = norm.bins.ranges()[most]
        assert low is not None
        assert high is not None
        ends = f"{limit(low, high - low)} and {limit(high, high - low)}"
        shares = f"from {percent(was[most])} to {percent(now[most])} of rows"
        return f"piled up: values between {ends} went {shares}"
    down, up = running.max(), -running.min()
    if min(down, up) >= MOSTLY_ONE_WAY * max(down, up):
        verb = "widened" if running.argmax() < running.argmin() else "narrowed"
        return f"{verb}: {percent(share)} of its distribution moved"
    old_mean, new_mean = float(before.total / before.present), float(after.total / after.present)
    step, like = abs(new_mean - old_mean), max(abs(old_mean), abs(new_mean))
    text = (
        f"shifted {'up' if up > down else 'down'} by {percent(share)} of its distribution, and its "
        f"mean went from {number(old_mean, step, like)} to {number(new_mean, step, like)}"
    )
    if norm.deviation:
        text += f" ({(new_mean - old_mean) / norm.deviation:+z.2f} standard deviations)"
    return text


def describe_gaps(norm: ColumnNorm, sums: Array) -> str:
    share, usual = missing_shares(norm, sums)
    if share == 1:
        return "is gone: it is missing in every row"
    verb = "more" if share > usual else "fewer"
    return f"has {verb} missing values: {percent(share)} of rows, against {percent(usual)} before"


def describe_news(norm: ColumnNorm, sums: Array) -> str:
    share = percent(new_share(norm, sums))
    if norm.discrete:
        return f"has new values, which the reference lacks, in {share} of rows"
    return f"has new values, outside the reference's range, in {share} of rows; check its unit"


def before_and_after(
    norm: ColumnNorm, change: Change, kind: AlertKind, segment: str | None
) -> Distribution:
    """Before is what is usual on such days and hours, as it is in the alert's message."""
    windows = Counted.unpack(change.sums[None])
    _, gone = missing_shares(norm, change.sums)
    usual = np.append(usual_shares(norm, Seen.of(norm, windows)) * (1 - gone), gone)
    shares = distribution(norm, change.window, usual, windows.counts.packed[0, :-1])
    return replace(shares, kind=kind, segment=segment, span=change.span)


def distribution(norm: ColumnNorm, window: int, before: Array, after: Array) -> Distribution:
    """Of the bins that have any rows. Both arrays have each bin's rows, and then the missing."""
    was, now = (np.nan_to_num(each / each.sum()) for each in (before, after))
    used, names = np.flatnonzero(was + now), [*norm.bins.names(), "missing"]
    ranges = norm.bins.ranges()
    return Distribution(
        column=norm.name,
        window=window,
        bins=[names[place] for place in used],
        before=was[used].tolist(),
        after=now[used].tolist(),
        ranges=[ranges[place] for place in used if place < len(ranges)],
    )
