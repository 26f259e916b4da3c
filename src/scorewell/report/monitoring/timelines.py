"""Draws a figure of each window along dates, rows or the values of a time that is a number."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np

from scorewell.aliases import Array
from scorewell.report.drawing import RED, axis_label, draw_band
from scorewell.report.parts import Legend
from scorewell.results.monitoring import History, Monitoring, Topic, Window
from scorewell.wording import percent

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

Values = Sequence[float | None]

_MOST_DOTS = 30
_MOST_LABELS = 4
"""With no more windows than this, such as years, each has its own tick."""
MOST_STEPS = 120
"""More windows than this are drawn several to a step, which keeps a page small."""
_CALM_MARGIN = 0.4
"""As a part of the values' range."""
_DATE = re.compile(r"\d{4}-\d\d")


def judged(result: Monitoring) -> list[Window]:
    """The windows to draw. An unfinished one may have a few rows, and wild figures."""
    return [window for window in result.windows if window.finished] or result.windows


def stored(result: Monitoring, topic: Topic) -> History | None:
    return next((each for each in result.histories if each.topic == topic), None)


def troubled(result: Monitoring, topics: Collection[Topic]) -> set[int]:
    """The windows that lie within an incident of one of the topics."""
    incidents = (each for each in result.incidents if each.topic in topics)
    return {window for each in incidents for window in range(each.first, each.last + 1)}


class Timeline:
    """Its methods take a value for each of the result's windows, and draw those of `windows`."""

    def __init__(self, axes: Axes, windows: Sequence[Window]) -> None:
        self.axes, self._indexes = axes, [window.index for window in windows]
        self._places = _set_axis(axes, windows)
        self._starts = np.arange(0, len(windows), ceil(len(windows) / MOST_STEPS))
        """The first window of each step."""
        gaps = np.diff(self._places) if len(windows) > 1 else np.ones(1)
        lefts = self._places - np.append(gaps[0], gaps)[: len(windows)] / 2
        self._edges = np.append(lefts[self._starts], self._places[-1] + gaps[-1] / 2)
        """Of the steps, halfway between one window's place and the next."""
        axes.set_xlim(self._edges[0], self._edges[-1])

    def _own(self, values: Values) -> Array:
        return np.array(values, float)[self._indexes]

    def _extremes(self, values: Array) -> Array:
        """The places of each step's lowest and highest value, so that no spike is lost."""
        places = set()
        for start, step in zip(self._starts, np.split(values, self._starts[1:]), strict=True):
            known = np.isfinite(step).any()
            ends = (np.nanargmin(step), np.nanargmax(step)) if known else (0,)
            places |= {start + end for end in ends}
        return np.array(sorted(places))

    def line(self, values: Values, colour: str, dashes: Any = "-", width: float = 1.6) -> Artist:
        """It has dots if it is short, and otherwise only where a value stands between gaps."""
        own = self._own(values)
        kept = self._extremes(own)
        known = np.pad(np.isfinite(own[kept]), 1)
        dotted = known[1:-1] & ((len(own) <= _MOST_DOTS) | ~(known[:-2] | known[2:]))
        if len(own) > MOST_STEPS:  # It goes up and down within each step.
            width /= 2
        style: Any = {"color": colour, "linestyle": dashes, "linewidth": width}
        (line,) = self.axes.plot(
            self._places[kept], own[kept], marker="o", markersize=3, markevery=dotted, **style
        )
        return line

    def band(self, low: Values, high: Values, colour: str) -> None:
        lowest = np.fmin.reduceat(self._own(low), self._starts)
        highest = np.fmax.reduceat(self._own(high), self._starts)
        draw_band(self.axes, self._places[self._starts], lowest, highest, colour)

    def bars(self, values: Values, colour: str, alpha: float) -> Artist:
        """A step of several windows is as high as their mean."""
        sizes = np.diff(self._starts, append=len(self._indexes))
        means = np.add.reduceat(self._own(values), self._starts) / sizes
        return self.axes.stairs(
            means, self._edges, fill=True, color=colour, alpha=alpha, linewidth=0
        )

    def shade(self, windows: Collection[int], label: str, colour: str = RED) -> Legend:
        marked = np.maximum.reduceat([index in windows for index in self._indexes], self._starts)
        if not marked.any():
            return []
        changes = np.flatnonzero(np.diff(marked, prepend=False, append=False))
        spans = [
            self.axes.axvspan(start, stop, color=colour, alpha=0.13, linewidth=0)
            for start, stop in self._edges[changes].reshape(-1, 2)
        ]
        return [(spans[0], label)]

    def calm(self) -> None:
        """Widen the scale, so that noise does not fill it; but not across 0 or 1."""
        lowest, highest = self.axes.dataLim.intervaly
        if (room := _CALM_MARGIN * (highest - lowest)) > 0:
            bottom = max(lowest - room, 0) if lowest > 0 else lowest - room
            top = min(highest + room, 1) if highest < 1 else highest + room
            self.axes.set_ylim(bottom, top)

    def in_percent(self) -> None:
        self.axes.yaxis.set_major_formatter(lambda share, _: percent(share))
        self.axes.locator_params("y", nbins=6, steps=[1, 2, 5, 10])


def _set_axis(axes: Axes, windows: Sequence[Window]) -> Array:
    """Gives each window's place. Only its name is read, since older results have no more."""
    from matplotlib import dates

    first, names = windows[0], [window.name for window in windows]
    if len(windows) == 1:
        axes.set_xticks([0], [axis_label(first.label)])
        return np.zeros(1)
    if _DATE.match(first.name):
        axes.xaxis_date()
        axes.set_xlabel("Start of the window")
        untyped: Any = dates
        return np.asarray(untyped.date2num(np.array(names, "datetime64[m]")))
    if first.row_range:
        axes.set_xlabel("First row of the window")
        return np.array([window.row_range[0] for window in windows if window.row_range], float)
    axes.set_xlabel(axis_label(first.counter or "Time"))
    places = np.array(names, float)
    if len(places) <= _MOST_LABELS:
        axes.set_xticks(places)
    return places
