"""How many rows and labels each window has, and whether the labelled rows are typical."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from scorewell.report.drawing import BLUE, GREY, PALETTE
from scorewell.report.monitoring.changes import as_shares
from scorewell.report.monitoring.timelines import MOST_STEPS, Timeline, stored, troubled
from scorewell.report.parts import Chart, Legend, Parts
from scorewell.results.monitoring import Monitoring

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def parts(result: Monitoring) -> Parts:
    remarks = [] if result.windows[-1].finished else ["The last window is unfinished."]
    if len(result.windows) > MOST_STEPS:
        remarks.append("Each step is the mean of several windows.")
    caption = " ".join(remarks)
    found: Parts = {"rows": Chart("Rows in each window", caption, partial(_draw, result))}
    if selection := result.selection:
        title = f"{selection.column!r} in all rows and in the labelled ones"
        everyone = f"all rows in {result.windows[selection.window].phrase}"
        found["selection"] = as_shares(selection, title, everyone, "the labelled rows")
    return found


def _draw(result: Monitoring, axes: Axes) -> Legend:
    windows = result.windows
    timeline = Timeline(axes, windows)
    legend = [(timeline.bars([window.rows for window in windows], GREY, 0.4), "all rows")]
    if any(window.labelled for window in windows):
        labelled = [window.labelled for window in windows]
        legend.append((timeline.bars(labelled, BLUE, 0.7), "labelled"))
    if history := stored(result, ("volume", "rows", None)):
        legend.append((timeline.line(history.usual, PALETTE["ink"], "--", 1), "usual rows"))
    axes.set(ylabel="Rows", ylim=(0, max(axes.get_ylim()[1], 5)))
    topics = {each.topic for each in result.incidents if each.kind == "volume"}
    return [*legend, *timeline.shade(troubled(result, topics), "incident")]
