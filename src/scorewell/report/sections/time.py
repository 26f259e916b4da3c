"""What happened along time, or along the rows if their errors follow their order."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.promises import Promise
from scorewell.report.drawing import BLUE, GREY, PALETTE, RED
from scorewell.report.outline import presentation
from scorewell.report.parts import Chart, Legend, Parts
from scorewell.report.sections import Topic
from scorewell.report.sections.series import series_parts
from scorewell.results.diagnosis import Runs, Timeline
from scorewell.results.evaluation import Evaluation
from scorewell.wording import capitalised

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_BY_CHANCE = 2
"""In standard errors. About 95% of the means of independent rows are within it."""
_ACTUAL: Any = {"color": PALETTE["ink"], "linewidth": 1.1}
_MODEL: Any = {"color": BLUE, "linewidth": 1.7}
_BASELINE: Any = {"color": PALETTE["amber"], "linewidth": 1.2, "linestyle": "--"}


def order_charts(runs: Runs | None) -> Parts:
    if not runs:
        return {}
    caption = (
        "Each point is the mean error of a run of neighbouring rows. If the rows were "
        "independent, about 19 points in 20 would lie in the band, with no drift."
    )
    return {"runs": Chart("Errors along the rows", caption, partial(_draw_runs, runs))}


def time_charts(result: Evaluation, whole: Timeline | None) -> Parts:
    """The timeline is the result's own, or that of one of its targets."""
    if not whole:
        return {}
    parts: Parts = series_parts(result, whole) if whole.panel else {}
    note = _averaging(whole)
    if whole.rows < result.rows:
        note += f" It is drawn from a random {whole.rows:,} rows."
    error = capitalised(presentation(result).row_error)
    errors = Chart(f"{error} along time", note.strip(), partial(_draw_errors, whole, error))
    if "actual" not in whole.tracks:
        return parts | {"error_in_time": errors}
    baseline = f"The baseline is {result.baseline}. " if "baseline" in whole.tracks else ""
    if whole.panel and (own := whole.panel.latest):
        caption = f"{baseline}The last {len(own.starts)} times of the weakest of "
        caption += f"{whole.panel.count:,} series."
        caption += " Only a random part of the rows is drawn." if whole.rows < result.rows else ""
        title = f"The weakest series: {whole.panel.weakest[0].name}"
        parts["weakest_series"] = Chart(title, caption, _forecast(result, own))
    if latest := whole.latest:
        caption = f"{baseline}The last {len(latest.starts)} of {whole.times:,} times."
        caption += " Each point is a mean of the rows at its time." if _joins_rows(latest) else ""
        caption += " Only a random part of the rows is drawn." if whole.rows < result.rows else ""
        parts["latest"] = Chart("The latest forecasts", caption, _forecast(result, latest))
    caption = f"{baseline}{note.strip()}".strip()
    title = "Actual and predicted along time"
    if whole.panel:
        title = f"The mean of {whole.panel.count:,} series along time"
        caption += " The errors of different series cancel in it."
    parts["time"] = Chart(title, caption.strip(), _forecast(result, whole))
    if _joins_rows(whole):  # Errors cancel in means, so the chart above cannot show their size.
        parts["time_errors" if "baseline error" in whole.tracks else "error_in_time"] = errors
    return parts


def _joins_rows(timeline: Timeline) -> bool:
    return timeline.rows > len(timeline.starts)


def _averaging(timeline: Timeline) -> str:
    if not _joins_rows(timeline):
        return ""
    rows = timeline.rows / len(timeline.starts)
    span = "at one time" if timeline.times == len(timeline.starts) else "that are close in time"
    return f"Each point is the mean of about {max(rows, 2):,.0f} rows {span}."


def _times(timeline: Timeline, axes: Axes) -> Array:
    starts = np.array(timeline.starts)
    if timeline.dated:
        return starts.astype(np.int64).astype("datetime64[us]")
    axes.set(xlabel="Time")
    return starts


def _line(axes: Axes, times: Array, values: list[float | None], style: Any) -> Artist:
    return axes.plot(times, np.array(values, float), **style)[0]


def _forecast(result: Evaluation, timeline: Timeline) -> partial[Legend]:
    levels = [each.level for each in result.levels]
    return partial(_draw_forecast, timeline, levels)


def _draw_forecast(timeline: Timeline, levels: list[float], axes: Axes) -> Legend:
    times, tracks = _times(timeline, axes), timeline.tracks
    legend: list[tuple[Artist, object]] = []
    if "low" in tracks:
        low, high = (np.array(tracks[side], float) for side in ("low", "high"))
        band = axes.fill_between(times, low, high, color=BLUE, alpha=0.22, linewidth=0)
        legend.append((band, Promise.main(levels).subject))
    for name, style in (("baseline", _BASELINE), ("predicted", _MODEL), ("actual", _ACTUAL)):
        if name in tracks:
            legend.insert(0, (_line(axes, times, tracks[name], style), name))
    axes.set(ylabel="Mean value" if _joins_rows(timeline) else "Value")
    return legend


def _draw_errors(timeline: Timeline, error: str, axes: Axes) -> Legend:
    times, tracks = _times(timeline, axes), timeline.tracks
    model = _line(axes, times, tracks["error"], _MODEL)
    axes.update_datalim([(0, 0)], updatex=False)
    axes.set(ylabel=error)
    if "baseline error" not in tracks:
        return []
    return [(model, "model"), (_line(axes, times, tracks["baseline error"], _BASELINE), "baseline")]


def _draw_runs(runs: Runs, axes: Axes) -> Legend:
    rows, deviations = np.array(runs.first_rows), np.array(runs.deviations)
    band = axes.axhspan(-_BY_CHANCE, _BY_CHANCE, color=GREY, alpha=0.2, linewidth=0)
    axes.plot(rows, deviations, "o-", color=BLUE, linewidth=1, markersize=2.5)
    far = np.abs(deviations) > _BY_CHANCE
    (marks,) = axes.plot(rows[far], deviations[far], "o", color=RED, markersize=3.5)
    axes.set(xlabel="Row", ylabel="Standard errors from the mean")
    return [(band, "as by chance"), (marks, f"{far.sum()} of {len(far)} lie outside")]


TIME = Topic("Along time", lambda result: time_charts(result, result.timeline))
RUNS = Topic("Whether the rows are independent", lambda result: order_charts(result.runs))
