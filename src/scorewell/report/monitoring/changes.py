"""Each column that an incident names, before and after."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from math import sqrt
from typing import NamedTuple

from scorewell.report.monitoring.drift import of_topic
from scorewell.report.monitoring.incidents import stretch, where
from scorewell.report.parts import Chart, Parts, Ranges, Share, Shares
from scorewell.results.monitoring import COLUMN_KINDS, Distribution, Incident, Monitoring
from scorewell.wording import between

_BANDS = 6
"""Amounts are shown in about this many ranges, each with as much of the reference."""
_MOST_CATEGORIES, _CLEAREST_CATEGORIES = 8, 3
"""Those whose change is clearest, which alerts name, and then those whose change is largest."""


class Changes(NamedTuple):
    parts: Parts
    names: dict[Incident, str]
    """Of the part that shows each incident."""


def before_and_after(result: Monitoring, featured: Sequence[Incident]) -> Changes:
    """Two incidents that rest on the same rows share a part."""
    known = {(e.kind, e.column, e.segment, e.window): e for e in result.distributions}
    changes = Changes({}, {})
    for incident in (each for each in featured if each.kind in COLUMN_KINDS):
        column, last = incident.subject + where(incident.segment), result.windows[incident.last]
        part: Shares | Chart | Ranges
        if found := known.get((*incident.topic, incident.last)):
            title = f"{incident.subject!r}{where(incident.segment)}, before and after"
            after = stretch(result.windows[max(last.index + 1 - found.span, 0)], last)
            part = as_shares(found, title, "the reference", after)
        elif picture := of_topic(result, incident.topic):  # Such as a time, which has no bins.
            part = picture
        else:
            continue
        name = f"column:{column}"
        if changes.parts.get(name, part) != part:
            name += f", {incident.kind} in {last.name}"
        changes.parts[name], changes.names[incident] = part, name
    return changes


def as_shares(distribution: Distribution, title: str, before: str, after: str) -> Shares:
    rows = list(map(Share, distribution.bins, distribution.before, distribution.after))
    caption = "The share of rows with each value."
    if ranges := distribution.ranges:
        rows = [*_in_bands(rows[: len(ranges)], ranges), *rows[len(ranges) :]]
        caption = "The share of rows in each range, which includes its upper end."
    elif len(rows) > _MOST_CATEGORIES + 1:
        by_clarity = sorted(rows, key=_clarity, reverse=True)
        clearest, others = by_clarity[:_CLEAREST_CATEGORIES], by_clarity[_CLEAREST_CATEGORIES:]
        rows = [*clearest, *sorted(others, key=lambda row: -abs(row.after - row.before))]
        rest = rows[_MOST_CATEGORIES:]
        rows = [*rows[:_MOST_CATEGORIES], _joined(f"the other {len(rest)} values", rest)]
        caption = "The share of rows with each of the values that changed most."
    return Shares(title, caption, before, after, rows)


def _clarity(row: Share) -> float:
    """As the alert measures it, so that a rare value that multiplies counts too."""
    return abs(row.after - row.before) / sqrt(row.after + row.before)


def _joined(name: str, rows: Sequence[Share]) -> Share:
    return Share(name, sum(row.before for row in rows), sum(row.after for row in rows))


def _in_bands(rows: list[Share], ranges: list[tuple[float | None, float | None]]) -> list[Share]:
    """Neighbouring bins joined. New values stay apart, as does a bin that has most of the gain."""
    gains = [max(row.after - row.before, 0) for row in rows]
    bands: list[object] = []
    below = 0.0
    for row, gain in zip(rows, gains, strict=True):
        if gain > sum(gains) / 2:
            bands.append("piled up")
        else:
            bands.append(int(_BANDS * (below + row.before / 2)) if row.before else f"new {below}")
        below += row.before
    joined = []
    for _, group in groupby(range(len(rows)), bands.__getitem__):
        places = list(group)
        first, last = places[0], places[-1]
        low, high = ranges[first][0], ranges[last][1]
        if first < last:  # The outermost limits are far beyond any value.
            low, high = low if first else None, high if last < len(rows) - 1 else None
        joined.append(_joined(between(low, high), rows[first : last + 1]))
    return joined
