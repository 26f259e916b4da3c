"""A summary for the terminal."""

import io
import re
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from scorewell.report.outline import facts, summary
from scorewell.report.parts import TextTable
from scorewell.results.base import Result

_COLOURS = {"problem": "red", "warning": "yellow", "note": "cyan"}
_GUTTER = "  "
_CONTROL_CHARACTERS = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e]"
"""Those of ASCII and Latin-1, and the Unicode ones that change the direction of text."""


def printable(text: str) -> str:
    """Users' text with its control characters spelt out, so that it cannot drive the terminal."""
    return re.sub(_CONTROL_CHARACTERS, lambda match: ascii(match.group()).strip("'"), text)


def show(result: Result, console: Console) -> None:
    for part in _parts(result, console.width):
        console.print(part)


def as_text(result: Result) -> str:
    stream = io.StringIO()
    show(result, Console(file=stream, width=100, color_system=None, force_jupyter=False))
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines())


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _tagged(tag: str, colour: str, message: str) -> Text:
    return Text.assemble((printable(tag), colour), ": ", printable(message))


def _parts(result: Result, width: int) -> Iterator[RenderableType]:
    yield _text(result.verdict, "bold")
    yield _text(" ".join([facts(result), *result.notes]), "dim")
    if result.findings or result.requirements:
        yield ""
    for requirement in result.requirements:
        word, colour = ("PASS", "green") if requirement.outcome == "met" else ("FAIL", "red")
        yield _tagged(f"{word} {requirement.text}", colour, requirement.message)
    for finding in result.findings:
        yield _tagged(finding.code, _COLOURS[finding.severity], finding.message)
    for table in summary(result):
        yield ""
        yield _lines(table, width) or _grid(table)
        if table.caption:
            yield _text(table.caption, "dim")


def _lines(table: TextTable, width: int) -> Segments | None:
    """The table, unless it is wider than `width`. This takes a small part of a grid's time."""
    rows = [list(map(printable, row)) for row in (table.header, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + len(_GUTTER) * (len(widths) - 1) > width:
        return None
    lines = []
    for index, row in enumerate(rows, -1):
        cells = _GUTTER.join(map(_padded, row, widths, table.align))
        style = Style(dim=index < 0, bold=index == table.marked_row)
        lines += [Segment(cells, style), Segment.line()]
    return Segments(lines)


def _padded(text: str, width: int, align: str) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if align == ">" else text + padding


def _grid(table: TextTable) -> Table:
    """The table with its cells folded to fit."""
    grid = Table(box=None, pad_edge=False, header_style="dim")
    for name, align in zip(table.header, table.align, strict=True):
        grid.add_column(_text(name), justify="right" if align == ">" else "left", overflow="fold")
    for index, row in enumerate(table.rows):
        grid.add_row(*map(_text, row), style="bold" if index == table.marked_row else None)
    return grid
