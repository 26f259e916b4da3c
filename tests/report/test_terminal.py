import io

import pytest
from rich.console import Console

from scorewell.report.parts import TextTable
from scorewell.report.terminal import _grid, _lines

ROWS = [["東京", "1.5", ""], ["[bold]a\x1b[2J", "-12.25", "fine"]]
TABLE = TextTable("Cities", ["", "value", "remark"], ROWS, "<><", marked_row=1)


def drawn(part, width):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(part)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


@pytest.mark.parametrize("width", [30, 31, 100])
def test_a_table_that_fits_looks_like_a_grid(width):
    assert drawn(_lines(TABLE, width), width) == drawn(_grid(TABLE), width)


def test_a_wider_table_is_left_to_be_folded():
    assert _lines(TABLE, 29) is None
