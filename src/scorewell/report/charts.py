"""How charts are drawn. The colours are Okabe and Ito's, which suit colour-blind readers."""

import contextlib
import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import singledispatch
from typing import TYPE_CHECKING, Any, NamedTuple

from scorewell.errors import InputError, listing
from scorewell.report.terminal import printable
from scorewell.results.base import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
DASHES = ["-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1))]
GREY = "#6b7280"
SIZE = (4.4, 3.4)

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
    """`draw` takes Matplotlib axes."""

    title: str
    caption: str
    draw: Callable[[Any], None]
    on_page: bool = True


@singledispatch
def charts(result: Result) -> dict[str, Chart]:
    """The result's charts, by kind."""
    raise NotImplementedError


def short(label: object, most: int = 24) -> str:
    text = printable(str(label))
    return text if len(text) <= most else text[: most - 1] + "…"


def legend(axes: Any, entries: Sequence[tuple[Any, object]], place: str = "best") -> None:
    # Matplotlib hides labels that start with an underscore, so the texts are set afterwards.
    box = axes.legend([handle for handle, _ in entries], ["x"] * len(entries), loc=place)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set_text(short(label, 30))


@contextlib.contextmanager
def _styled(salt: str = "") -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE | {"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser supplies the fonts.
        yield


def plot(result: Result, kind: str | None, axes: Any) -> "Figure":
    available = charts(result)
    kind = next(iter(available), None) if kind is None else kind.replace("-", "_")
    if kind not in available:
        raise InputError(f"this result has no chart {kind!r}; choose from {listing(available, 20)}")
    with _styled():
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots(figsize=(5.5, 4.2), layout="constrained")[1]
        available[kind].draw(axes)
        axes.set_title(printable(available[kind].title))
    figure: Figure = axes.figure
    return figure


def as_svg(name: str, chart: Chart) -> str:
    """Markup to put inside a page. Matplotlib escapes the text."""
    from matplotlib.figure import Figure

    with _styled(name):
        figure = Figure(SIZE, layout="constrained")
        chart.draw(figure.add_subplot())
        figure.savefig(stream := io.StringIO(), format="svg")
    svg = stream.getvalue()
    svg = re.sub(
        r"<metadata>.*?</metadata>|<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.S
    )
    svg = re.sub(r' xmlns(:xlink)?="[^"]*"|(?<=<g) id="[^"]*"', "", svg)
    return re.sub(
        r"<[^>]*>", lambda tag: re.sub(r"(\.\d\d)\d+", r"\1", " ".join(tag[0].split())), svg
    )
