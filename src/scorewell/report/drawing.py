"""Colours, and drawings that several charts share."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scorewell.report.parts import Legend, Ranges, Shares, Tone
from scorewell.report.terminal import printable
from scorewell.wording import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PALETTE = {
    "blue": "#0072b2",
    "red": "#d55e00",
    "green": "#009e73",
    "pink": "#cc79a7",
    "amber": "#e69f00",
    "sky": "#56b4e9",
    "grey": "#6b7280",
    "grid": "#e8eaee",
    "ink": "#1b1f24",
}
"""Okabe and Ito's colours, which suit colour-blind readers. `style.css` has a variable of each
name, so a chart follows the page's dark theme if it uses no others."""

BLUE, RED, GREEN, GREY = (PALETTE[name] for name in ("blue", "red", "green", "grey"))
COLOURS = [PALETTE[name] for name in ("blue", "red", "green", "pink", "amber", "sky")]
MAX_LINES = len(COLOURS)
GUIDE: Any = {"color": GREY, "linewidth": 0.9, "linestyle": (0, (4, 3))}
"""The style of a line to compare with."""

DASHES = ("-", "--", ":") * 2
_TONES: dict[Tone, str] = {"plain": BLUE, "good": GREEN, "bad": RED, "muted": GREY}
_NAME_CHARACTERS = 28


class Line(NamedTuple):
    name: object
    x: ArrayLike
    y: ArrayLike


def axis_label(text: object) -> str:
    """As much of a user's text as fits along an axis. The chart's title should have it whole."""
    label = printable(str(text))
    return label if len(label) <= _NAME_CHARACTERS else label[: _NAME_CHARACTERS - 1] + "…"


def wrapped(name: str) -> str:
    """A user's text, whole, in lines that fit beside an axis."""
    return textwrap.fill(printable(name), _NAME_CHARACTERS)


def draw_lines(axes: Axes, lines: Sequence[Line], **style: Any) -> Legend:
    """Each line in its own colour and dashes. A lone line needs no legend."""
    legend = []
    for line, colour, dashes in zip(lines, COLOURS, DASHES, strict=False):
        (handle,) = axes.plot(
            line.x, line.y, color=colour, linestyle=dashes, linewidth=1.7, **style
        )
        legend.append((handle, line.name))
    return legend if len(legend) > 1 else []


def draw_guide(axes: Axes, slope: float = 1.0, through: tuple[float, float] = (0, 0)) -> None:
    """A dashed straight line to compare with: the diagonal by default."""
    axes.axline(through, slope=slope, **GUIDE)


def draw_band(axes: Axes, x: Any, low: Any, high: Any, colour: str = BLUE) -> None:
    """An interval along a line. A limit that is None leaves a gap."""
    lows, highs = np.array([low, high], float)
    axes.fill_between(x, lows, highs, color=colour, alpha=0.18, linewidth=0)


def draw_shares(shares: Shares, axes: Axes) -> Legend:
    names, before, after = zip(*shares.rows, strict=True)
    places = range(len(names))
    upper = axes.barh(places, before, -0.4, align="edge", color=GREY)
    lower = axes.barh(places, after, 0.4, align="edge", color=BLUE)
    _name_rows(axes, names)
    axes.xaxis.set_major_formatter(lambda share, _: percent(share))
    axes.set(xlabel="Share of rows")
    return [(upper[0], shares.before), (lower[0], shares.after)]


def draw_ranges(ranges: Ranges, axes: Axes) -> None:
    for place, row in enumerate(ranges.rows):
        estimate, colour = row.estimate, _TONES[row.tone]
        if ranges.bars:
            axes.barh(place, estimate.value, 0.5, color=colour, alpha=0.3)
        if estimate.low is not None and estimate.high is not None:
            axes.plot([estimate.low, estimate.high], [place, place], color=colour, linewidth=2)
        axes.plot(estimate.value, place, "o", color=colour)
    if ranges.guide is not None:
        axes.axvline(ranges.guide, **GUIDE)
    names = [f"{row.name} ({row.remark})" if row.remark else row.name for row in ranges.rows]
    _name_rows(axes, names)
    axes.set(xlabel=printable(ranges.measure))


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    """From the top down."""
    axes.set_yticks(range(len(names)), list(map(wrapped, names)))
    axes.set_ylim(len(names) - 0.4, -0.6)
