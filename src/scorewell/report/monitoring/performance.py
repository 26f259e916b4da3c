"""Metrics and outcomes along time, for all the rows or for a segment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isclose
from typing import TYPE_CHECKING

from scorewell.metrics.registry import title
from scorewell.report.drawing import BLUE, GREEN, GREY, GUIDE, axis_label
from scorewell.report.monitoring.incidents import where
from scorewell.report.monitoring.timelines import Timeline, judged, stored, troubled
from scorewell.report.monitoring.windows import estimated_metrics, main_metrics
from scorewell.report.outline import interval_heading
from scorewell.report.parts import Chart, Legend, Parts, Range, Ranges, Tone
from scorewell.results.monitoring import AlertKind, History, Incident, Monitoring, Topic
from scorewell.results.values import Estimate
from scorewell.wording import capitalised, number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KINDS: tuple[AlertKind, AlertKind] = ("performance", "estimated-performance")
"""Those that are about a metric."""
_SAME = 0.005
"""Values that differ by under this part of their size would be one line on a chart."""
_MEASURED, _ESTIMATED = "measured with labels", "estimated without labels"
_OBSERVED, _EXPECTED = "what happened", "what the predictions led one to expect"


def name_of(topic: Topic) -> str:
    """Such as `roc_auc`, or `calibration:region = north`."""
    kind, subject, segment = topic
    name = subject if kind in KINDS else kind
    return f"{name}:{segment}" if segment else name


def histories(
    result: Monitoring, metric: str, segment: str | None
) -> tuple[History | None, History | None]:
    """Of the measured metric, and of its estimate. A segment has only those of its incidents."""
    measured, estimated = (stored(result, (kind, metric, segment)) for kind in KINDS)
    if segment is None:
        reference, windows = result.reference[metric], result.windows
        values = [None if each.selective else each.metrics.get(metric) for each in windows]
        measured = measured or History.of((KINDS[0], metric, None), values, reference)
        values = [each.estimated.get(metric) for each in windows]
        estimated = History.of((KINDS[1], metric, None), values, reference)
    return _unless_blank(result, measured), _unless_blank(result, estimated)


def _unless_blank(result: Monitoring, history: History | None) -> History | None:
    if history and any(history.estimate(window.index) for window in judged(result)):
        return history
    return None


def is_unusual(history: History, window: int) -> bool:
    """Whether the reference's metric was otherwise on the window's days of the week and hours."""
    usual = history.usual[window] if history.usual else None
    if usual is None or history.reference is None:
        return False
    return not isclose(usual, history.reference.value, rel_tol=_SAME)


def parts(result: Monitoring, featured: Sequence[Incident]) -> Parts:
    """Metrics that have no place on the page are still there for `plot`."""
    topics = [each.topic for each in featured if each.kind in (*KINDS, "calibration")]
    main = [*main_metrics(result), *estimated_metrics(result)]
    topics += [("performance", metric, None) for metric in main]
    found: Parts = {}
    for name, topic in {name_of(topic): topic for topic in topics}.items():
        kind, _, _ = topic
        part = _of_metric(result, topic) if kind in KINDS else _of_outcomes(result, topic)
        if part:
            found[name] = part
    for metric in result.reference:
        part = None if metric in found else _of_metric(result, ("performance", metric, None))
        if isinstance(part, Chart):
            found[metric] = replace(part, on_page=False)
    return found


def _of_metric(result: Monitoring, topic: Topic) -> Chart | Ranges | None:
    _, metric, segment = topic
    measured, estimated = histories(result, metric, segment)
    if (either := measured or estimated) is None or either.reference is None:
        return None
    heading = capitalised(title(metric)) + where(segment)
    windows = judged(result)
    if len(windows) == 1:
        rows = [Range("The reference", either.reference, tone="muted")]
        for history, how in ((measured, _MEASURED), (estimated, _ESTIMATED)):
            if history and (estimate := history.estimate(windows[0].index)):
                tone: Tone = "bad" if troubled(result, [history.topic]) else "plain"
                rows.append(Range(f"In {windows[0].phrase}", estimate, how, tone))
        caption = f"Each value has its {interval_heading(result)}."
        return Ranges(heading, caption, title(metric), rows, either.reference.value)
    caption = f"The band is each window's {interval_heading(result)}."
    if segment is None and any(window.selective for window in windows):
        caption += " Windows whose labels are selective have no measured value."
    if segment is None and any(e.segment and e.subject == metric for e in result.incidents):
        caption += " The lines are of all rows, though some alerts are of one segment."
    return Chart(heading, caption, partial(_draw_metric, result, measured, estimated))


def _draw_metric(
    result: Monitoring, measured: History | None, estimated: History | None, axes: Axes
) -> Legend:
    timeline, main = Timeline(axes, judged(result)), measured or estimated
    assert main is not None
    assert main.reference is not None
    legend = []
    timeline.band(main.low, main.high, BLUE if measured else GREEN)
    if estimated:
        legend.append((timeline.line(estimated.values, GREEN, ":"), _ESTIMATED))
    if measured:
        legend.insert(0, (timeline.line(measured.values, BLUE), _MEASURED))
    reference = main.reference.value
    legend.append((axes.axhline(reference, **GUIDE), f"reference, {number(reference)}"))
    if any(is_unusual(main, window.index) for window in result.windows):
        legend.append((timeline.line(main.usual, GREY, width=0.8), "usual at such times"))
    axes.set_ylabel(axis_label(title(main.subject)))
    topics = [(kind, main.subject, main.segment) for kind in KINDS]
    if not (windows := troubled(result, topics)):
        timeline.calm()
    return [*legend, *timeline.shade(windows, "incident")]


def _of_outcomes(result: Monitoring, topic: Topic) -> Chart | Ranges | None:
    if (history := stored(result, topic)) is None:
        return None
    heading = f"Outcomes against the predictions{where(history.segment)}"
    measure = "Share of rows with the outcome" if history.shares else "Mean true value"
    caption = "What is expected allows for any bias that the model already had in the reference."
    window, *later = judged(result)
    if later:
        return Chart(heading, caption, partial(_draw_outcomes, result, history, measure))
    figures = {_EXPECTED: history.usual[window.index], _OBSERVED: history.values[window.index]}
    rows = [
        Range(capitalised(name), Estimate(value))
        for name, value in figures.items()
        if value is not None
    ]
    write = percent if history.shares else None
    return Ranges(heading, caption, measure, rows, bars=True, write=write)


def _draw_outcomes(result: Monitoring, history: History, measure: str, axes: Axes) -> Legend:
    timeline = Timeline(axes, judged(result))
    legend = [
        (timeline.line(history.values, BLUE), _OBSERVED),
        (timeline.line(history.usual, GREY, "--"), _EXPECTED),
    ]
    axes.set_ylabel(measure)
    if history.shares:
        timeline.in_percent()
    return [*legend, *timeline.shade(troubled(result, [history.topic]), "incident")]
