"""A confusion matrix of some classes, as a table and as a chart.

Where names would not fit above the columns, the classes are numbered.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from scorewell.report.drawing import GREY, PALETTE, wrapped
from scorewell.report.parts import Chart, TextTable
from scorewell.report.terminal import printable
from scorewell.results.confusion import Confusion
from scorewell.wording import amount

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_CLASS = "(no class)"

_CHARACTERS_ACROSS = 60
"""How many fit across a phone, counting one for the gap after each cell."""
_AXIS_CHARACTERS = 42
"""The same along a chart's axis."""
_LONGEST_TICK = 10
_DEEPEST_SHADE = 0.7
"""Text can still be read on it, in either theme."""


def _fit(texts: list[str], columns: int, room: int) -> bool:
    return columns * (max(map(cell_len, texts), default=0) + 1) <= room


def _names(confusion: Confusion, places: list[int]) -> list[str]:
    return [str(confusion.labels[place]) for place in places]


def _numbers(names: list[str]) -> list[str]:
    return [f"#{number}" for number in range(1, len(names) + 1)]


def _numbered(names: list[str]) -> list[str]:
    return [f"{number} {name}" for number, name in zip(_numbers(names), names, strict=True)]


def _whole_percent(share: float) -> str:
    return "<1" if 0 < share < 0.005 else f"{100 * share:.0f}"


def matrix_table(confusion: Confusion, places: list[int]) -> TextTable:
    """Each row adds up to its class, with columns for the other classes and for strays."""
    names, weights = _names(confusion, places), confusion.among(places)
    further, remarks = {}, []
    if len(places) < len(confusion.labels):
        elsewhere = set(range(len(confusion.labels))) - set(places)
        further["rest"] = [
            sum(weight for taker, weight in confusion.taken_for(place) if taker in elsewhere)
            for place in places
        ]
        remarks.append(
            f"Of {len(confusion.labels):,} classes, these are the weakest and those that they are "
            "most often taken for."
        )
    if confusion.strays and any(confusion.strays):
        further[NO_CLASS] = [confusion.strays[place] for place in places]
    weights = np.column_stack([weights, *further.values()])
    shares, columns = confusion.as_shares(places, weights), weights.shape[1]
    cells = [[amount(weight) for weight in row] for row in weights.tolist()]
    if not all(_fit(row, columns, _CHARACTERS_ACROSS) for row in cells):
        cells = [[_whole_percent(share) for share in row] for row in shares.tolist()]
        remarks.append("Each cell is a percentage of its row.")
    headings = names
    if not _fit(names, columns, _CHARACTERS_ACROSS):
        headings, names = _numbers(names), _numbered(names)
    return TextTable(
        "Confusion matrix",
        ["actual \\ predicted", *headings, *further],
        [[name, *row] for name, row in zip(names, cells, strict=True)],
        "<" + ">" * columns,
        " ".join(remarks),
        shades=shares.tolist(),
    )


def matrix_chart(confusion: Confusion, places: list[int], on_page: bool) -> Chart:
    """Names that are too long for the axis go in the caption, which only a page has."""
    across = down = names = _names(confusion, places)
    caption = "Right answers are outlined. The shade is a cell's share of its row."
    too_long = max(map(cell_len, names)) > _LONGEST_TICK
    if too_long or not _fit(names, len(names), _AXIS_CHARACTERS):
        across, down = _numbers(names), _numbered(names)
    if too_long and on_page:
        caption, down = f"{caption} {'; '.join(down)}.", across
    draw = partial(_draw, confusion, places, across, down)
    return Chart("Confusion matrix", caption, draw, on_page)


def _draw(
    confusion: Confusion, places: list[int], across: list[str], down: list[str], axes: Axes
) -> None:
    from matplotlib.patches import Rectangle

    weights, size = confusion.among(places), len(places)
    shares = confusion.as_shares(places, weights)
    filled = [(row, column) for row, column in np.argwhere(weights).tolist()]
    texts = [amount(weights[cell]) for cell in filled]
    if not _fit(texts, size, _AXIS_CHARACTERS):
        texts = [f"{_whole_percent(shares[cell])}%" for cell in filled]
    has_room = _fit(texts, size, _AXIS_CHARACTERS)
    for (row, column), text in zip(filled, texts, strict=True):
        alpha = _DEEPEST_SHADE * min(shares[row, column] + 0.05, 1)
        corner = column - 0.5, row - 0.5
        axes.add_artist(Rectangle(corner, 1, 1, facecolor=PALETTE["sky"], alpha=alpha))
        if has_room:
            axes.text(column, row, text, ha="center", va="center", size=9)
    for corner_on_diagonal in np.arange(size) - 0.5:
        corner = corner_on_diagonal, corner_on_diagonal
        axes.add_artist(Rectangle(corner, 1, 1, fill=False, edgecolor=GREY, linewidth=0.8))
    step = 1 if _fit(across, size, _AXIS_CHARACTERS) else 2
    axes.set_xticks(range(0, size, step), list(map(printable, across[::step])))
    axes.set_yticks(range(size), list(map(wrapped, down)))
    axes.set(xlabel="Predicted", ylabel="Actual", xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    axes.grid(False)
