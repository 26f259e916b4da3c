"""The tables and charts of a monitoring run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.drawing import BLUE, GREEN, GREY, RED, axis_label
from scorewell.report.outline import Outline, facts, outline, points, summary
from scorewell.report.parts import (
    BRIEF_ROWS,
    FULL_ROWS,
    Chart,
    Legend,
    Parts,
    Section,
    TextTable,
    cell,
)
from scorewell.results.monitoring import AlertKind, Incident, Monitoring, Window
from scorewell.results.values import Estimate
from scorewell.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These are judgements of what keeps a chart legible and the page small.
_MAX_WINDOWS_WITH_DOTS = 100
_MAX_TIMELINE_ALERTS = 300
_MAX_DRIFT_ALERTS = 600
_MAX_DRIFT_COLUMNS = 12
_MIN_DRIFT_SCALE = 0.3
"""The colour scale reaches at least this share, so that mere noise stays pale."""


@facts.register
def _facts(result: Monitoring) -> str:
    return (
        f"{plural(result.rows, 'row')} in {plural(len(result.windows), 'window')}, against a "
        f"reference of {result.reference_rows:,}."
    )


@outline.register
def _outline(result: Monitoring) -> Outline:
    tables: Parts = {table.title: table for table in _tables(result, brief=False)}
    sections = [Section("Over time", _charts(result)), Section("Incidents and windows", tables)]
    return Outline([], [], points(result, "rows"), sections)


@summary.register
def _summary(result: Monitoring) -> Iterator[TextTable]:
    return _tables(result, brief=True)


def _tables(result: Monitoring, brief: bool) -> Iterator[TextTable]:
    max_rows = BRIEF_ROWS if brief else FULL_ROWS
    if result.incidents:
        yield _incidents(result.incidents, max_rows)
    metrics = list(result.reference)
    yield _latest_windows(result, metrics[:1] if brief else metrics, max_rows)


def _incidents(incidents: list[Incident], max_rows: int) -> TextTable:
    rows = [
        [incident.kind, _duration(incident), incident.message] for incident in incidents[:max_rows]
    ]
    caption = ""
    if len(incidents) > max_rows:
        caption = f"And {len(incidents) - max_rows:,} more."
    header = ["incident", "windows", "latest alert"]
    return TextTable("Incidents", header, rows, "<<<", caption)


def _duration(incident: Incident) -> str:
    if incident.ongoing:
        return f"{incident.first} to now"
    if incident.first < incident.last:
        return f"{incident.first} to {incident.last}"
    return str(incident.last)


def _latest_windows(result: Monitoring, metrics: list[str], max_rows: int) -> TextTable:
    estimated = list(dict.fromkeys(name for window in result.windows for name in window.estimated))
    header = ["window", "rows", "labelled", *map(title, metrics)]
    header += ["estimate"] * len(estimated)
    align = "<>>" + "<" * len(metrics) + ">" * len(estimated)
    reference_row = ["reference", f"{result.reference_rows:,}", ""]
    reference_row += [cell(result.reference[name]) for name in metrics]
    reference_row += [""] * len(estimated)
    rows = [_window_row(window, metrics, estimated) for window in result.windows[-max_rows:]]
    return TextTable("The latest windows", header, [reference_row, *rows], align)


def _window_row(window: Window, metrics: list[str], estimated: list[str]) -> list[str]:
    heading = f"{window.index}: {window.name}"
    if not window.finished:
        heading += " (unfinished)"
    labelled = percent(window.labelled / window.rows) if window.rows else ""
    row = [heading, f"{window.rows:,}", labelled]
    for name in metrics:
        row.append(cell(window.metrics[name]) if name in window.metrics else "")
    for name in estimated:
        row.append(number(window.estimated[name].value) if name in window.estimated else "")
    return row


def _charts(result: Monitoring) -> Parts:
    caption = "The grey band is the reference's interval. Triangles mark alerts."
    if any(alert.segment and alert.subject in result.reference for alert in result.alerts):
        caption += " The lines are of all rows, though some alerts are of one segment."
    by_kind: Parts = {
        metric: Chart(title(metric), caption, partial(_draw_timeline, result, metric))
        for metric in result.reference
    }
    if any(window.drift for window in result.windows):
        caption = "The share of each column's distribution that has moved. Dots mark alerts."
        by_kind["drift"] = Chart("Drift", caption, partial(_draw_drift, result))
    caption = "How many rows each window has, and how many have labels."
    by_kind["rows"] = Chart("Rows", caption, partial(_draw_rows, result))
    return by_kind


def _set_window_axis(axes: Axes, windows: list[Window]) -> None:
    axes.set(xlabel=f"Window (0 is {axis_label(windows[0].name)})", xlim=(-0.5, len(windows) - 0.5))
    axes.locator_params("x", integer=True, min_n_ticks=1)


def _draw_timeline(result: Monitoring, metric: str, axes: Axes) -> Legend:
    def mark_alerts(kind: AlertKind, values: list[float]) -> None:
        windows = [
            alert.window
            for alert in result.alerts
            if alert.kind == kind and alert.subject == metric
        ]
        latest = windows[-_MAX_TIMELINE_ALERTS:]
        axes.plot(latest, [values[index] for index in latest], "v", color=RED, markersize=7)

    reference = result.reference[metric]
    if reference.low is not None and reference.high is not None:
        axes.axhspan(reference.low, reference.high, color=GREY, alpha=0.2, linewidth=0)
    marker = "o" if len(result.windows) <= _MAX_WINDOWS_WITH_DOTS else None
    entries = []

    measured = [window.metrics.get(metric, Estimate()) for window in result.windows]
    values = [estimate.value for estimate in measured]
    if np.isfinite(values).any():
        (line,) = axes.plot(values, "-", color=BLUE, marker=marker, markersize=3)
        entries.append((line, "measured"))
        low, high = np.array([(estimate.low, estimate.high) for estimate in measured], float).T
        axes.fill_between(range(len(values)), low, high, color=BLUE, alpha=0.15, linewidth=0)
        mark_alerts("performance", values)

    values = [window.estimated.get(metric, Estimate()).value for window in result.windows]
    if np.isfinite(values).any():
        (line,) = axes.plot(values, "--", color=GREEN, marker=marker, markersize=3)
        entries.append((line, "estimate"))
        mark_alerts("estimated-performance", values)

    axes.set(ylabel=axis_label(title(metric)))
    _set_window_axis(axes, result.windows)
    return entries


def _draw_drift(result: Monitoring, axes: Axes) -> None:
    """A heat map of the columns that moved most on average."""
    columns = list(dict.fromkeys(name for window in result.windows for name in window.drift))
    drift = np.array(
        [[window.drift.get(name, np.nan) for window in result.windows] for name in columns]
    )
    most_moved = np.argsort(-np.nanmean(drift, axis=1), kind="stable")[:_MAX_DRIFT_COLUMNS]
    shown = [columns[index] for index in most_moved]
    scale = max(_MIN_DRIFT_SCALE, np.nanmax(drift))
    image = axes.imshow(drift[most_moved], cmap="Blues", vmin=0, vmax=scale, aspect="auto")
    colour_bar = axes.figure.colorbar(image, ax=axes, format=lambda share, _: percent(share))
    if colour_bar.solids is not None:
        colour_bar.solids.set_rasterized(False)
    alerts = [alert for alert in result.alerts if alert.subject in shown][-_MAX_DRIFT_ALERTS:]
    alert_windows = [alert.window for alert in alerts]
    alert_rows = [shown.index(alert.subject) for alert in alerts]
    axes.plot(alert_windows, alert_rows, "o", color=RED, markersize=2.5)
    axes.set_yticks(range(len(shown)), [axis_label(name) for name in shown])
    axes.grid(False)
    _set_window_axis(axes, result.windows)


def _draw_rows(result: Monitoring, axes: Axes) -> Legend:
    windows = result.windows
    edges = np.arange(len(windows) + 1) - 0.5
    all_rows = axes.stairs(
        [window.rows for window in windows], edges, fill=True, color=GREY, alpha=0.4
    )
    labelled = axes.stairs([window.labelled for window in windows], edges, fill=True, color=BLUE)
    axes.set(ylabel="Rows")
    _set_window_axis(axes, windows)
    return [(all_rows, "all"), (labelled, "labelled")]
