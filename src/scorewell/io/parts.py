"""What every file format provides, and how a table is found under its title rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

LINE = "\0line"
"""The column that holds each row's line or row number in its file."""

_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?\s*%?", re.I)


@dataclass(frozen=True)
class Part:
    """One file. `batches` takes columns by place, and yields them named by place, with `LINE`."""

    label: str
    names: list[str]
    batches: Callable[[Sequence[int], slice | None], Iterator[pl.DataFrame]]
    rows: int = 0
    """Exact if `seekable`, when `batches` also takes a range of rows; otherwise a guess."""
    seekable: bool = False
    unit: str = "row"
    decimal_comma: bool = False
    """Whether the file as a whole seems to write a half as 0,5."""


def find_header(rows: Sequence[Sequence[str]]) -> tuple[int, list[str]]:
    """How many rows come before the data, and the names of the columns."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    widths = Counter(len(cells) for cells in filled[::-1] if cells)
    usual = widths.most_common(1)[0][0]
    # An index column has no name, so the header may be one short.
    wide = [i for i, cells in enumerate(filled) if len(cells) >= max(usual - 1, min(usual, 2))]
    numeric = {i: sum(bool(_NUMBER.fullmatch(cell)) for cell in filled[i]) for i in wide}
    top = wide[0]
    if numeric[top] == len(filled[top]) and filled[top] != [*map(str, range(len(filled[top])))]:
        return top, [f"column_{place + 1}" for place in range(len(rows[top]))]
    # A title can be as wide as a narrow table. Its words are not those of the rows below.
    for index in wide[1:4]:
        later = {cell for i in wide if i > index for cell in filled[i]}
        gap = not all(filled[top:index]) or len(filled[index]) > len(filled[top])
        fresh = later and later.isdisjoint(filled[index]) and not numeric[index]
        if fresh and (gap or filled[top][0].endswith(":")):
            top = index
    return top + 1, [cell.strip() for cell in rows[top]]


def filled(cells: pl.Expr, padded: bool) -> pl.Expr:
    """Which cells of text hold more than spaces. Stripping them is slow, and seldom needed."""
    return (cells.str.strip_chars() if padded else cells) != ""


def not_blank(frame: pl.LazyFrame, padded: bool = True) -> pl.LazyFrame:
    """Leave out the rows in which no cell at all is filled."""
    cells = [
        filled(pl.col(name), padded) if kind == pl.String else pl.col(name).is_not_null()
        for name, kind in frame.collect_schema().items()
        if name != LINE
    ]
    return frame.filter(pl.any_horizontal(cells))
