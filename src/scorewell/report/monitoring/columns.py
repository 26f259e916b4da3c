"""What changed in the columns: each one before and after, and how far it has moved along time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from scorewell.report.drawing import COLOURS, DASHES, MAX_LINES
from scorewell.report.monitoring.incidents import stretch, where
from scorewell.report.monitoring.timelines import Timeline, Values, judged, stored, troubled
from scorewell.report.parts import (
    FULL_ROWS,
    Chart,
    Legend,
    Parts,
    Range,
    Ranges,
    Share,
    Shares,
    TextTable,
)
from scorewell.results.monitoring import (
    COLUMN_KINDS,
    NAMED_COLUMNS,
    Distribution,
    Incident,
    Monitoring,
    Topic,
    ongoing,
)
from scorewell.results.values import Estimate
from scorewell.wording import between, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These are judgements of what keeps a chart legible and the page small.
_BANDS = 6
"""Amounts are shown in about this many ranges, each with as much of the reference."""
_MOST_CATEGORIES = 8
_MOST_CHARTS = 3
_FEWEST_LINES = 3
"""Columns with no ongoing incident fill the chart up to this many."""
_LEAST_SCALE = 0.3
"""The scale reaches at least this share, so that mere noise stays flat."""

_MOVED = "Share that has moved"
_MEANING = "The share of a column's rows that would have to change for it to match the reference."


class Changes(NamedTuple):
    parts: Parts
    names: dict[Incident, list[str]]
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
        elif traces := _traces(result, [incident.topic]):  # Such as a time, which has no bins.
            part = _picture(result, traces)
        else:
            continue
        name = f"column:{column}"
        if changes.parts.get(name, part) != part:
            name += f", {incident.kind} in {last.name}"
        changes.parts[name], changes.names[incident] = part, [name]
    return changes


def as_shares(distribution: Distribution, title: str, before: str, after: str) -> Shares:
    rows = list(map(Share, distribution.bins, distribution.before, distribution.after))
    caption = "The share of rows with each value."
    if ranges := distribution.ranges:
        rows = [*_in_bands(rows[: len(ranges)], ranges), *rows[len(ranges) :]]
        caption = "The share of rows in each range, which includes its upper end."
    elif len(rows) > _MOST_CATEGORIES + 1:
        most_changed = sorted(rows, key=_change, reverse=True)
        rest = most_changed[_MOST_CATEGORIES:]
        rows = [*most_changed[:_MOST_CATEGORIES], _joined(f"the other {len(rest)} values", rest)]
        caption = "The share of rows with each of the values that changed most."
    return Shares(title, caption, before, after, rows)


def _change(row: Share) -> float:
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
        joined.append(_joined(between(ranges[first][0], ranges[last][1]), rows[first : last + 1]))
    return joined


class _Trace(NamedTuple):
    topic: Topic
    name: str
    values: Values


def _traces(result: Monitoring, topics: Sequence[Topic]) -> list[_Trace]:
    """A column's drift; or for a fault, the share of rows that have it."""
    traces: dict[str, _Trace] = {}
    for topic in topics:
        kind, column, segment = topic
        name = column + where(segment)
        if history := stored(result, topic):
            name += " (faulty rows)" if kind == "data-quality" else ""
            traces.setdefault(name, _Trace(topic, name, history.values))
        elif segment is None:
            values = [window.drift.get(column) for window in result.windows]
            traces.setdefault(name, _Trace(topic, name, values))
    return list(traces.values())


def over_time(result: Monitoring) -> Parts:
    """The verdict's columns come first, then those of other ongoing incidents."""
    drifts = ongoing(result.incidents, "feature", "prediction")
    faults = ongoing(result.incidents, "data-quality")
    named = [*drifts[:NAMED_COLUMNS], *faults[:NAMED_COLUMNS], *drifts, *faults]
    going_on = list(dict.fromkeys(each.topic for each in named))
    ended = [each.topic for each in result.incidents if each.kind in COLUMN_KINDS]
    kinds = {column: kind for kind, column, _ in ended if kind != "data-quality"}
    quiet = [(kinds.get(column, "feature"), column, None) for column in _most_moved(result)]
    traces = _traces(result, list(dict.fromkeys([*going_on, *ended, *quiet]))[:FULL_ROWS])
    if not traces:
        return {}
    drawn = traces[: min(max(len(going_on), _FEWEST_LINES), _MOST_CHARTS * MAX_LINES)]
    found: Parts = {}
    for start in range(0, len(drawn), MAX_LINES):
        name = f"drift:{start // MAX_LINES + 1}" if start else "drift"
        found[name] = _picture(result, drawn[start : start + MAX_LINES])
    return found | {"columns": _table(result, traces, going_on)}


def _most_moved(result: Monitoring) -> list[str]:
    totals: Counter[str] = Counter()
    for window in judged(result):
        totals.update(window.drift)
    return [column for column, _ in totals.most_common()]


def _picture(result: Monitoring, traces: list[_Trace]) -> Chart | Ranges:
    title, (window, *later) = "How far the columns have moved", judged(result)
    if len(traces) == 1:
        title = f"{traces[0].name}, window by window"
    if later:
        return Chart(title, _MEANING, partial(_draw, result, traces))
    rows = []
    for topic, name, values in traces:
        value = values[window.index]
        row = Range(name, Estimate() if value is None else Estimate(value))
        rows.append(row._replace(remark="alert", tone="bad") if troubled(result, [topic]) else row)
    return Ranges(title, f"{_MEANING} The line is at zero.", _MOVED, rows, 0)


def _draw(result: Monitoring, traces: list[_Trace], axes: Axes) -> Legend:
    timeline = Timeline(axes, judged(result))
    legend = [
        (timeline.line(trace.values, colour, dashes), trace.name)
        for trace, colour, dashes in zip(traces, COLOURS, DASHES, strict=False)
    ]
    top = max(axes.get_ylim()[1], _LEAST_SCALE)
    axes.set(ylabel=_MOVED, ylim=(-top / 50, top))
    timeline.in_percent()
    shaded = troubled(result, [trace.topic for trace in traces])
    return [*legend, *timeline.shade(shaded, "incident")]


def _table(result: Monitoring, traces: list[_Trace], going_on: list[Topic]) -> TextTable:
    rows, with_incident = [], {each.topic for each in result.incidents}
    for topic, name, values in traces:
        known = [(share, w) for w in judged(result) if (share := values[w.index]) is not None]
        if known:
            most, window = max(known, key=lambda each: each[0])
            state = (
                "ongoing" if topic in going_on else "ended" if topic in with_incident else "none"
            )
            rows.append([name, state, percent(known[-1][0]), percent(most), window.label])
    header = ["column", "incident", "latest", "largest", "largest in"]
    caption = _MEANING
    if len(traces) == FULL_ROWS:
        caption += " The result's JSON has every column."
    return TextTable("How far each column has moved", header, rows, "<<>><", caption)
