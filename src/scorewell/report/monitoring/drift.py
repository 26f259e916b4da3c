"""How far each column has moved, along time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from scorewell.report.drawing import COLOURS, DASHES, MAX_LINES
from scorewell.report.monitoring.incidents import where
from scorewell.report.monitoring.timelines import (
    MOST_STEPS,
    Timeline,
    Values,
    judged,
    stored,
    troubled,
)
from scorewell.report.parts import FULL_ROWS, Chart, Legend, Parts, Range, Ranges, TextTable
from scorewell.results.monitoring import (
    COLUMN_KINDS,
    NAMED_COLUMNS,
    Monitoring,
    Topic,
    Window,
    ongoing,
)
from scorewell.results.values import Estimate
from scorewell.wording import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These are judgements of what keeps a chart legible and the page small.
_MOST_CHARTS = 3
_FEWEST_LINES = 3
"""Columns with no ongoing incident fill the chart up to this many."""
_LEAST_SCALE = 0.3
"""The scale reaches at least this share, so that mere noise stays flat."""

_MOVED = "Share that has moved"
_FAULTY = "Share of faulty rows"
_MEANING = (
    "How much of each column's distribution has moved from the reference. Chance and ordinary "
    "days move some of it, which is no incident."
)
_MEANING_OF_FAULTS = "A row is faulty if its value is missing, new, stuck or unusable."


class _Trace(NamedTuple):
    topic: Topic
    name: str
    values: Values
    of_faults: bool = False


def _traces(result: Monitoring, topics: Sequence[Topic]) -> list[_Trace]:
    """A column's drift; or for a fault, the share of rows that have it."""
    traces: dict[str, _Trace] = {}
    for topic in topics:
        kind, column, segment = topic
        name = column + where(segment)
        if history := stored(result, topic):
            of_faults = kind == "data-quality"
            name += " (faulty rows)" if of_faults else ""
            traces.setdefault(name, _Trace(topic, name, history.values, of_faults))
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


def of_topic(result: Monitoring, topic: Topic) -> Chart | Ranges | None:
    traces = _traces(result, [topic])
    return _picture(result, traces) if traces else None


def _most_moved(result: Monitoring) -> list[str]:
    totals: Counter[str] = Counter()
    for window in judged(result):
        totals.update(window.drift)
    return [column for column, _ in totals.most_common()]


def _picture(result: Monitoring, traces: list[_Trace]) -> Chart | Ranges:
    title, caption = "How far the columns have moved", _meaning(traces)
    if len(traces) == 1:
        title = f"{traces[0].name}, window by window"
    measure = _FAULTY if all(trace.of_faults for trace in traces) else _MOVED
    windows = judged(result)
    if len(windows) > 1:
        recent = _recent(result, traces)
        if len(recent) < len(windows):
            caption += f" These are the last {len(recent):,} windows."
        return Chart(title, caption, partial(_draw, result, traces, recent, measure))
    rows = []
    for trace in traces:
        value = trace.values[windows[0].index]
        estimate = Estimate(undefined="no values") if value is None else Estimate(value)
        row = Range(trace.name, estimate)
        alerting = troubled(result, [trace.topic])
        rows.append(row._replace(remark="alert", tone="bad") if alerting else row)
    return Ranges(title, caption, measure, rows, bars=True, write=percent)


def _meaning(traces: list[_Trace]) -> str:
    return " ".join(dict.fromkeys(_MEANING_OF_FAULTS if e.of_faults else _MEANING for e in traces))


def _recent(result: Monitoring, traces: list[_Trace]) -> list[Window]:
    """Of very many windows: those of the ongoing incidents, and at least as many before them."""
    windows, topics = judged(result), {trace.topic for trace in traces}
    firsts = [each.first for each in result.incidents if each.ongoing and each.topic in topics]
    if not firsts:
        return windows
    return windows[-max(2 * (len(windows) - min(firsts)), MOST_STEPS) :]


def _draw(
    result: Monitoring, traces: list[_Trace], windows: list[Window], measure: str, axes: Axes
) -> Legend:
    timeline = Timeline(axes, windows)
    legend = [
        (timeline.line(trace.values, colour, dashes), trace.name)
        for trace, colour, dashes in zip(traces, COLOURS, DASHES, strict=False)
    ]
    top = max(axes.get_ylim()[1], _LEAST_SCALE)
    axes.set(ylabel=measure, ylim=(-top / 50, top))
    timeline.in_percent()
    shaded = troubled(result, [trace.topic for trace in traces])
    return [*legend, *timeline.shade(shaded, "incident")]


def _table(result: Monitoring, traces: list[_Trace], going_on: list[Topic]) -> TextTable:
    states = {each.topic: "ended" for each in result.incidents} | dict.fromkeys(going_on, "ongoing")
    rows, windows = [], judged(result)
    for topic, name, values, _ in traces:
        known = [(share, each) for each in windows if (share := values[each.index]) is not None]
        if known:
            (latest, _), (most, window) = known[-1], max(known, key=lambda each: each[0])
            when = window.label if most else ""
            rows.append([name, states.get(topic, "none"), percent(latest), percent(most), when])
    header = ["column", "incident", "latest", "largest", "largest in"]
    caption = _meaning(traces)
    if len(traces) == FULL_ROWS:
        caption += " The result's JSON has every column."
    return TextTable("How far each column has moved", header, rows, "<<>><", caption)
