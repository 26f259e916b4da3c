"""What a report is made of. Every output shows these parts in its own way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from scorewell.results.values import Estimate
from scorewell.wording import percent

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

BRIEF_ROWS = 6
"""The most rows of classes, windows or incidents in a summary, which should fit on a screen."""
FULL_ROWS = 100
"""The same limit in a full report. The JSON has every row."""
MOST_RANGES = 12
"""The same limit for `Ranges`, which must fit on a page's first screen."""
KEY_FIGURES = 4
"""So many fit across a page."""

Tone = Literal["plain", "good", "bad", "muted"]
Legend = Sequence[tuple["Artist", object]]
"""Things that were drawn, each with its label."""


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are already formatted."""

    title: str
    header: list[str]
    rows: list[list[str]]
    align: str
    """For each column, `<` to align it left or `>` to align it right."""
    caption: str = ""
    marked_row: int | None = None
    """The index of a row to stress."""
    shades: list[list[float]] | None = None
    """The depth of each cell's background, from 0 to 1. The first column has none."""

    @staticmethod
    def of_columns(
        title: str, columns: Mapping[str, Iterable[str]], align: str, caption: str
    ) -> TextTable:
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        return TextTable(title, list(columns), rows, align, caption)


@dataclass(frozen=True)
class Chart:
    """A chart that is not drawn until `draw` is given axes.

    A page sets the title, the caption and the legend as text that wraps. Users' names belong there,
    and not on the axes, where a long one would have to be cut.
    """

    title: str
    caption: str
    draw: Callable[[Axes], Legend | None]
    on_page: bool = True
    """Whether the HTML page shows it. `plot` offers it either way."""


class Range(NamedTuple):
    name: str
    estimate: Estimate
    remark: str = ""
    """A few words beside the name. They say what the tone means, for those who cannot see it."""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Ranges:
    """Named estimates with their intervals, one above another on one scale."""

    title: str
    caption: str
    measure: str
    """What the values are."""
    rows: list[Range]
    guide: float | None = None
    """A value to compare them with, which the caption explains."""
    bars: bool = False
    """Whether each value is a bar from zero, which suits a few amounts."""
    write: Callable[[float], str] | None = None
    """How to write the figures, where a sentence quotes them in a way of its own."""
    brief: Ranges | None = None
    """What a first screen shows in its place, if it has more than `MOST_RANGES` rows."""
    on_page: bool = True
    """As for a `Chart`."""


class Setting(NamedTuple):
    """What a page shows for one place of the slider."""

    figures: dict[str, str]
    """By name, starting with the threshold."""
    cells: list[str]
    shades: list[float]
    mistakes: dict[str, float]
    """The shares of all the rows that are false alarms (`fp`) and misses (`fn`)."""


class Share(NamedTuple):
    name: str
    before: float
    after: float


@dataclass(frozen=True)
class Shares:
    """How two sets of rows divide among named bins, as pairs of bars."""

    title: str
    caption: str
    before: str
    """What the first set is."""
    after: str
    rows: list[Share]

    @property
    def table(self) -> TextTable:
        rows = [[row.name, percent(row.before), percent(row.after)] for row in self.rows]
        return TextTable(self.title, ["value", self.before, self.after], rows, "<>>", self.caption)


@dataclass(frozen=True)
class Explorer:
    """Two classes' confusion matrix, which a page's slider shows at other thresholds too."""

    title: str
    table: TextTable
    own: Setting
    """That of the report."""
    settings: list[Setting]
    """From the lowest threshold."""
    start: int
    """The place among them of the report's own, or of the nearest."""
    costs: Mapping[str, float]


Picture = Chart | Ranges | Shares
Part = TextTable | Picture | Explorer
Parts = dict[str, Part]
"""By name. One of several of a kind is named `kind:subject`, such as `slices:region`."""


class Section(NamedTuple):
    """Parts that answer one question. A page folds it away under its title."""

    title: str
    parts: Parts


class KeyFigure(NamedTuple):
    label: str
    value: str
    remarks: Sequence[str] = ()
    """Short lines under the value, such as its interval."""
    beside: Sequence[str] = ()
    """The metrics that must be key figures with it."""


class Point(NamedTuple):
    """A finding, a requirement or an incident, as the reader is told of it."""

    level: Literal["problem", "warning", "note", "met"]
    status: str
    """The level in words, such as "Not met"."""
    title: str
    message: str
    code: str = ""
    evidence: Sequence[str] = ()
    """The names of the parts that could show it, from the best."""


def belonging_to(name: str, part: Part) -> Part:
    """The part of one model or target, for a page that has several."""
    return replace(part, title=f"{name}: {part.title}")


def cell(estimate: Estimate, write: Callable[[float], str] | None = None) -> str:
    """The value, followed by its interval if it has one."""
    value, interval = written(estimate, write)
    return f"{value} {interval}" if interval else value


def is_clear(gap: Estimate) -> bool:
    """Whether a difference's interval leaves out zero."""
    return gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high


def written(estimate: Estimate, write: Callable[[float], str] | None) -> tuple[str, str]:
    """The value and the interval."""
    if write is None or estimate.undefined:
        return estimate.texts()
    if estimate.low is None or estimate.high is None:
        return write(estimate.value), ""
    return write(estimate.value), f"[{write(estimate.low)}, {write(estimate.high)}]"
