"""How charts are drawn. The colours are Okabe and Ito's, which suit colour-blind readers."""

from __future__ import annotations

import contextlib
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import singledispatch
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from scorewell.errors import InputError, listing
from scorewell.report.terminal import printable
from scorewell.results.base import Result

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
DASHES = ["-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1))]
GREY = "#6b7280"
LIGHT_GREY = "#d1d5db"

_INCHES_ON_PAGE = (4.4, 3.4)
_INCHES_ALONE = (5.5, 4.2)

LegendLocation = Literal["best", "upper left", "lower left", "lower right"]
LegendEntry = tuple["Artist", object]
"""Something drawn, and its label."""

_STYLE: Any = {
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "grid.color": "#eceef1",
    "legend.fontsize": 9,
    "legend.edgecolor": "none",
    "svg.fonttype": "none",
    "text.parse_math": False,  # A $ in a label is a dollar sign.
    "text.usetex": False,
}


class Chart(NamedTuple):
    """A chart that is not drawn until `draw` is given axes."""

    title: str
    caption: str
    draw: Callable[[Axes], None]
    on_page: bool = True
    """Whether the HTML page shows it. `plot` offers it either way."""


@singledispatch
def charts(result: Result) -> dict[str, Chart]:
    """The result's charts, by kind."""
    raise NotImplementedError


def shorten(label: object, max_length: int = 24) -> str:
    text = printable(str(label))
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def legend(axes: Axes, entries: Sequence[LegendEntry], location: LegendLocation = "best") -> None:
    # Matplotlib hides labels that start with an underscore, so the texts are set afterwards.
    box = axes.legend([handle for handle, _ in entries], ["x"] * len(entries), loc=location)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set_text(shorten(label, 30))


@contextlib.contextmanager
def _styled(id_salt: str = "") -> Iterator[None]:
    """Apply the style. The salt makes an SVG's ids repeatable, and distinct from other charts'."""
    import matplotlib

    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": id_salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser supplies the fonts.
        yield


def plot(result: Result, kind: str | None, axes: Axes | None) -> Figure:
    """Draw one of the result's charts: by default the first, and on a new figure."""
    available = charts(result)
    kind = next(iter(available), None) if kind is None else kind.replace("-", "_")
    if kind not in available:
        raise InputError(f"this result has no chart {kind!r}; choose from {listing(available, 20)}")
    chart = available[kind]
    with _styled():
        if axes is None:
            from matplotlib import pyplot

            _, axes = pyplot.subplots(figsize=_INCHES_ALONE, layout="constrained")
        chart.draw(axes)
        axes.set_title(printable(chart.title))
    return cast("Figure", axes.figure)


def as_svg(name: str, chart: Chart) -> str:
    """Markup to put inside a page. Matplotlib escapes the text."""
    from matplotlib.figure import Figure

    stream = io.StringIO()
    with _styled(name):
        figure = Figure(_INCHES_ON_PAGE, layout="constrained")
        chart.draw(figure.add_subplot())
        figure.savefig(stream, format="svg")
    return _inline(stream.getvalue())


def _inline(document: str) -> str:
    """An SVG document without the parts that a page does not need, or that would clash in it."""
    svg = document[document.index("<svg") :]
    svg = re.sub(r"<metadata>.*?</metadata>|<style.*?</style>", "", svg, flags=re.DOTALL)
    namespaces_and_group_ids = r' xmlns(:xlink)?="[^"]*"|(?<=<g) id="[^"]*"'
    svg = re.sub(namespaces_and_group_ids, "", svg)
    return re.sub(r"<[^>]*>", _compact_tag, svg)


def _compact_tag(tag: re.Match[str]) -> str:
    """The tag on one line, with its numbers cut to two decimals."""
    one_line = " ".join(tag.group().split())
    return re.sub(r"(\.\d\d)\d+", r"\1", one_line)
