"""Find the header of a table beneath any title rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

HEAD_ROWS = 200
"""How many rows show a file's layout: far more than a title takes, and still quick to examine."""

_MOST_WIDE_TITLES = 3
"""How many rows as wide as the table may be title. A row further down is taken for data."""

_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?\s*%?", re.IGNORECASE)
_PRINTED_LIST = re.compile(r"[\[(][^\[\]()]*\0[^\[\]()]*[\])]")


def has_content(rows: Sequence[Sequence[str]]) -> bool:
    """Whether any cell holds more than spaces."""
    return any(cell.strip() for row in rows for cell in row)


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
    """How many rows come before the data, and the names of the columns."""
    contents = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    wide_rows = _wide_rows(contents)
    header = wide_rows[0]
    if header and _has_blank_names(rows[header - 1], [rows[index] for index in wide_rows]):
        return header, _names(rows[header - 1])
    if _is_data(contents[header]):
        return header, [f"column_{place + 1}" for place in range(len(rows[header]))]
    # A title can be as wide as a narrow table, so the header may be one of the next wide rows.
    for index in wide_rows[1 : 1 + _MOST_WIDE_TITLES]:
        rows_below = [contents[below] for below in wide_rows if below > index]
        if _is_title(contents, header, index) and _could_be_names(contents[index], rows_below):
            header = index
    return header + 1, _names(rows[header])


def _names(cells: Sequence[str]) -> list[str]:
    """Without their padding; nor the brackets and quotes, if they were printed as one list."""
    names = [cell.strip() for cell in cells]
    if _PRINTED_LIST.fullmatch("\0".join(names)):
        names[0], names[-1] = names[0][1:], names[-1][:-1]
        return [name.strip("'\" ") for name in names]
    return names


def _wide_rows(contents: Sequence[Sequence[str]]) -> list[int]:
    """The indexes of the rows that fill about as many cells as most rows do."""
    # Counting from the bottom settles a tie in favour of the data, not the title.
    widths = Counter(len(cells) for cells in reversed(contents) if cells)
    usual_width, _ = widths.most_common(1)[0]
    # An index column has no name, so the header may be one short. A lone cell is a title, though.
    least_width = usual_width - 1 if usual_width > 2 else usual_width
    return [index for index, cells in enumerate(contents) if len(cells) >= least_width]


def _has_blank_names(row: Sequence[str], rows_below: Sequence[Sequence[str]]) -> bool:
    """Whether a row that fills few of the table's columns is its header, as the next is none."""
    names = [cell.strip() for cell in row if cell.strip()]
    if len(names) < 2 or len(row) != len(rows_below[0]) or any(map(_NUMBER.fullmatch, names)):
        return False
    first, *others = ([cell.strip() for cell in below] for below in rows_below)
    words = {
        (place, cell) for place, cell in enumerate(first) if cell and not _NUMBER.fullmatch(cell)
    }
    recurs = any(not words.isdisjoint(enumerate(below)) for below in others)
    numbered = [cell for cell in first if _NUMBER.fullmatch(cell)]
    # Names can be numbers too, but those count up, as classes and years do.
    steps = {float(b) - float(a) for a, b in pairwise(numbered) if a.isdecimal() and b.isdecimal()}
    counts_up = all(cell.isdecimal() for cell in numbered) and steps <= {1}
    return recurs or not counts_up


def _is_data(cells: Sequence[str]) -> bool:
    """Whether a row holds only numbers, other than the 0, 1, 2... that pandas uses as names."""
    default_names = [str(place) for place in range(len(cells))]
    return all(_NUMBER.fullmatch(cell) for cell in cells) and list(cells) != default_names


def _is_title(contents: Sequence[Sequence[str]], upper: int, lower: int) -> bool:
    """Whether the row at `upper` is set apart from the row at `lower`, as a title would be."""
    blank_row_between = any(not cells for cells in contents[upper:lower])
    is_narrower = len(contents[upper]) < len(contents[lower])
    is_caption = contents[upper][0].endswith(":")
    return blank_row_between or is_narrower or is_caption


def _could_be_names(cells: Sequence[str], rows_below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has rows below it, and holds only words that none of them repeats."""
    if not rows_below or any(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    words = set(cells)
    return all(words.isdisjoint(row) for row in rows_below)
