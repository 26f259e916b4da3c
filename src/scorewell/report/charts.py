"""Draws a chart with Matplotlib: on the caller's axes, or as an SVG for a page."""

from __future__ import annotations

import contextlib
import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from rich.cells import cell_len

from scorewell.errors import InputError, listing
from scorewell.report.drawing import PALETTE, draw_ranges, draw_shares
from scorewell.report.outline import first_of, outline
from scorewell.report.parts import Chart, Legend, Ranges, Shares
from scorewell.report.terminal import printable
from scorewell.results.base import Result

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_INCHES_ALONE = (5.5, 4.2)
_INCHES_OF_TITLES, _INCHES_OF_LINE = 1.0, 0.19
_CHARACTERS_BESIDE = 10
"""A figure of the usual size has room for so many beside its axes."""
_SHORT_LABEL, _LEGEND_CHARACTERS = 16, 56
_UNDER_THE_AXES: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, -0.2)}

# A page's chart is laid out by these sizes in points, which takes half the time of measuring it.
_WIDTH, _HEIGHT = 330, 235
_LEFT_OF_TICKS, _RIGHT, _TOP, _BOTTOM = 28, 20, 10, 40
_DIGIT_WIDTH = 6.4

_MANY_MARKS = re.compile(
    r'<use xlink:href="#(?P<shape>\w+)" x="[^"]*" y="[^"]*" style="(?P<style>[^"]*)"/>'
    r'(?:<use xlink:href="#(?P=shape)" x="[^"]*" y="[^"]*" style="(?P=style)"/>){20,}'
)

_STYLE: Any = {
    "axes.edgecolor": PALETTE["grey"],
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": PALETTE["ink"],
    "axes.labelpad": 6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "grid.color": PALETTE["grid"],
    "legend.fontsize": 9,
    "legend.edgecolor": "none",
    "svg.fonttype": "none",
    "text.color": PALETTE["ink"],
    "text.parse_math": False,  # A $ in a label is a dollar sign.
    "text.usetex": False,
    "xtick.bottom": False,
    "xtick.labelcolor": PALETTE["ink"],
    "xtick.major.pad": 6,
    "ytick.left": False,
    "ytick.labelcolor": PALETTE["ink"],
}


class Key(NamedTuple):
    """An entry of a page's legend."""

    label: str
    colour: str
    shape: str
    """`solid`, `dashed` or `dotted` for a line, and otherwise `dot` or `area`."""


@contextlib.contextmanager
def _styled(id_salt: str = "") -> Iterator[None]:
    """Apply the style. The salt makes an SVG's ids repeatable, and distinct from other charts'."""
    import matplotlib

    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": id_salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser supplies the fonts.
        yield


def _draw(chart: Chart, axes: Axes) -> Legend:
    from scorewell.report.ticks import tidy_ticks  # It imports Matplotlib, which is slow to load.

    legend = chart.draw(axes)
    tidy_ticks(axes)
    return legend or []


def plot(result: Result, kind: str | None, axes: Axes | None) -> Figure:
    """Draw one of the result's charts: by default the page's first, and on a new figure."""
    report = outline(result)
    wanted = [report.lead or ""] if kind is None else [kind, kind.replace("-", "_")]
    name = first_of(wanted, report.pictures)
    if name is None:
        choices = listing(report.pictures, 20)
        raise InputError(f"this result has no chart {kind!r}; choose from {choices}")
    chart = report.pictures[name]
    if isinstance(chart, Ranges):
        chart = Chart(chart.title, chart.caption, partial(draw_ranges, chart))
    elif isinstance(chart, Shares):
        chart = Chart(chart.title, chart.caption, partial(draw_shares, chart))
    with _styled():
        is_alone = axes is None
        if axes is None:
            from matplotlib import pyplot

            _, axes = pyplot.subplots(figsize=_INCHES_ALONE, layout="constrained")
        if legend := _draw(chart, axes):
            _draw_legend(legend, axes)
        axes.set_title(printable(chart.title), wrap=True)
        if is_alone:
            _make_room_for_names(axes)
    return cast("Figure", axes.figure)


def _make_room_for_names(axes: Axes) -> None:
    """Enlarge the figure until the labels down its side fit whole."""
    names = [label.get_text().split("\n") for label in axes.get_yticklabels()]
    longest = max((cell_len(line) for lines in names for line in lines), default=0)
    lines = len(names) * max(map(len, names), default=0)
    width, height = _INCHES_ALONE
    cast("Figure", axes.figure).set_size_inches(
        width + max(longest - _CHARACTERS_BESIDE, 0) * _DIGIT_WIDTH / 72,
        max(height, _INCHES_OF_TITLES + lines * _INCHES_OF_LINE),
    )


def _draw_legend(legend: Legend, axes: Axes) -> None:
    """Under the axes if its labels are long enough to hide the data."""
    labels = [printable(str(label)) for _, label in legend]
    place = _UNDER_THE_AXES if max(map(len, labels)) > _SHORT_LABEL else {}
    # Matplotlib hides labels that start with an underscore, so they are set afterwards.
    box = axes.legend([handle for handle, _ in legend], ["x"] * len(legend), **place)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(textwrap.fill(label, _LEGEND_CHARACTERS))


def as_svg(salt: str, chart: Chart) -> tuple[str, list[Key]]:
    """Markup to put inside a page, in which Matplotlib has escaped the text; and its legend."""
    from matplotlib.figure import Figure

    stream = io.StringIO()
    with _styled(salt):
        figure = Figure((_WIDTH / 72, _HEIGHT / 72))
        axes = figure.add_subplot()
        legend = _draw(chart, axes)
        labels = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
        figure.subplots_adjust(
            left=(_LEFT_OF_TICKS + max(map(_width, labels), default=0)) / _WIDTH,
            right=1 - max(_RIGHT, _overhang(axes)) / _WIDTH,
            top=1 - _TOP / _HEIGHT,
            bottom=_BOTTOM / _HEIGHT,
        )
        figure.savefig(stream, format="svg", transparent=True)
    return _inline(stream.getvalue()), [_key(handle, label) for handle, label in legend]


def _width(label: str) -> float:
    """A per cent sign is half as wide again as a digit."""
    return _DIGIT_WIDTH * (len(label) + label.count("%") / 2)


def _overhang(axes: Axes) -> float:
    """The most that a long label, such as a date, can reach beyond the right end of its axis."""
    (start, end), ticks = axes.get_xlim(), list(axes.get_xticks())
    labels = axes.xaxis.get_major_formatter().format_ticks(ticks)
    reaches = (
        _width(label) / 2 - (end - tick) / (end - start) * _WIDTH / 2
        for tick, label in zip(ticks, labels, strict=True)
        if start <= tick <= end
    )
    return max(reaches, default=0)


def _key(handle: Artist, label: object) -> Key:
    from matplotlib.colors import to_hex
    from matplotlib.lines import Line2D

    if isinstance(handle, Line2D):
        colour = handle.get_color()
        shapes = {"-": "solid", ":": "dotted", "None": "dot"}
        shape = shapes.get(str(handle.get_linestyle()), "dashed")
    else:
        colour, shape = cast("Any", handle).get_facecolor(), "area"
    return Key(str(label), _themed(to_hex(colour)), shape)


def _themed(markup: str) -> str:
    """The palette's colours as the page's variables, which follow its light or dark theme."""
    for name, colour in PALETTE.items():
        markup = markup.replace(colour, f"var(--{name})")
    return markup


def _inline(document: str) -> str:
    """An SVG document without the parts that a page does not need, or that would clash in it."""
    svg = document[document.index("<svg") :]
    svg = re.sub(r"<metadata>.*?</metadata>|<style.*?</style>", "", svg, flags=re.DOTALL)
    svg = re.sub(r"<[^>]*>", _compact_tag, svg)
    return _MANY_MARKS.sub(_as_one_line, re.sub(r">\s+<", "><", svg))


def _as_one_line(marks: re.Match[str]) -> str:
    """Like marks as the corners of one unseen line, which takes a seventh of the bytes."""
    shape, style = marks["shape"], marks["style"]
    places = re.findall(r' x="([^"]*)" y="([^"]*)"', marks.group())
    points = " ".join(f"{float(x):.1f},{float(y):.1f}" for x, y in places)
    name = f"{shape}-{marks.start()}"
    return (
        f'<marker id="{name}" markerUnits="userSpaceOnUse" overflow="visible">'
        f'<use href="#{shape}" style="{style}"/></marker>'
        f'<polyline points="{points}" style="fill: none; marker: url(#{name})"/>'
    )


def _compact_tag(tag: re.Match[str]) -> str:
    """The tag on one line, with its numbers cut to two decimals."""
    namespaces_ids_and_fonts = r' xmlns(:xlink)?="[^"]*"|(?<=<g) id="[^"]*"|font-family: [^;"]*;?'
    one_line = " ".join(re.sub(namespaces_ids_and_fonts, "", tag.group()).split())
    return _themed(re.sub(r"(\.\d\d)\d+", r"\1", one_line))
