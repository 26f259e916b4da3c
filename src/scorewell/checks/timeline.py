"""What happened along the rows' times, in few enough points to draw."""

from dataclasses import replace

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.order import AUTOCORRELATED
from scorewell.checks.sample import sample_of
from scorewell.checks.series import BySeries, by_series, tracks_of
from scorewell.columns.calendar import as_numbers
from scorewell.columns.labels import distinct
from scorewell.results.diagnosis import Panel, Timeline
from scorewell.summaries.periods import periods_of

# These are judgements of what stays legible in a small chart.
MOST_TIMES = 150
POINTS = 75
"""For more times than that: how many means they become, and how many of the last are kept."""
ROWS_FOR_A_RATE = 100
"""An error rate, which has no true values to follow, is mostly noise in fewer rows."""
FEWEST_POINTS = 4


def timeline_of(evidence: Evidence) -> Timeline | None:
    if evidence.held.times is None:
        return None
    sample = evidence.once(sample_of)
    stamps, rows = sample.observations.times, sample.rows
    assert stamps is not None
    times, dated = as_numbers(stamps), stamps.dtype.kind == "M"
    all_times = distinct(times if (times[1:] >= times[:-1]).all() else np.sort(times))
    tracks = evidence.once(tracks_of)
    if len(all_times) < 2 or not tracks:
        return None

    def along(starts: Array, which: slice | Array) -> Timeline:
        points = periods_of(times[which], starts)
        weight = None if rows.weight is None else rows.weight[which]
        totals = np.bincount(points, weight)
        means = {name: _means(own[which], points, weight, totals) for name, own in tracks.items()}
        return Timeline(starts.astype(float).tolist(), dated, len(points), len(all_times), means)

    count = len(all_times) if len(all_times) <= MOST_TIMES else POINTS
    if "actual" not in tracks:
        count = min(count, max(len(rows) // ROWS_FOR_A_RATE, FEWEST_POINTS))
    whole = along(all_times[np.arange(count) * len(all_times) // count], slice(None))
    if series := evidence.once(by_series):
        panel = _panel(series, evidence)
        if panel.weakest and "actual" in tracks:
            own = np.flatnonzero(series.codes == series.weakest()[0])
            last = np.unique(times[own])[-POINTS:]
            if len(last) >= FEWEST_POINTS:
                panel = replace(panel, latest=along(last, own[times[own] >= last[0]]))
        return replace(whole, panel=panel)
    if count == len(all_times) or "actual" not in tracks:
        return whole
    last = all_times[-POINTS:]
    latest = along(last, np.flatnonzero(times >= last[0]))
    if latest.rows > POINTS and not sample.whole:
        return whole  # Each time's mean would only show which of its rows were drawn.
    return replace(whole, latest=latest)


def _panel(series: BySeries, evidence: Evidence) -> Panel:
    found = evidence.found_by(AUTOCORRELATED) if AUTOCORRELATED in evidence.task.checks else []
    offsets = series.furthest_off().tolist() if any(each.subject for each in found) else []
    weakest = series.weakest().tolist()
    return Panel(series.number, list(map(series.at, weakest)), list(map(series.at, offsets)))


def _means(values: Array, points: Array, weight: Array | None, totals: Array) -> list[float | None]:
    """None for a point at which most rows have no value, as a baseline may not."""
    gaps = np.flatnonzero(np.isnan(values))
    lacking = np.bincount(points[gaps], None if weight is None else weight[gaps], len(totals))
    if len(gaps):
        values = values.copy()
        values[gaps] = 0
    sums = np.bincount(points, values if weight is None else values * weight)
    return [
        total / known if known > missing else None
        for total, known, missing in zip(
            sums.tolist(), (totals - lacking).tolist(), lacking.tolist(), strict=True
        )
    ]
