"""What the reader of every file format provides."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from scorewell.columns.labels import EXACT_IN_FLOAT
from scorewell.errors import InputError

LINE = "\0line"
"""The column that holds each row's line or row number in its file."""


class Wanted(NamedTuple):
    """What is asked of delimited text."""

    places: Sequence[int]
    numbers: Collection[int] = ()
    """The places of those columns that are to be floats, if their cells are all plain numbers."""
    whole: bool = False
    """Whether all the rows will be held at once."""


@dataclass(frozen=True)
class Part:
    """The table in one file."""

    label: str
    """What messages call the file."""
    names: list[str]
    """The names of the columns, in order. They may be empty or repeated."""
    batches: Callable[[Sequence[int], slice | None], Iterator[pl.DataFrame]]
    """Reads the columns at the given places. Each frame names them "0", "1"... and adds `LINE`."""
    rows: int = 0
    """The number of rows: exact if `seekable`, and otherwise a guess, or 0 if there is none."""
    seekable: bool = False
    """Whether `batches` can read just the range of rows that is its second argument."""
    unit: str = "row"
    """What `LINE` counts, for messages: "row" or "line"."""
    decimal_comma: bool = False
    """Whether the file as a whole seems to write a half as 0,5."""
    advice: str = ""
    """What to add to a message that it lacks a column."""
    constants: Mapping[int, str | None] = field(default_factory=dict)
    """By place, the value of each column that is in a folder's name, and so not in `batches`."""
    needs_steps: Callable[[], bool] = lambda: False
    """Whether a range costs as much as far more rows, so that all are best read as one range.

    That range has a step, which is how many rows each of its frames holds.
    """
    parse: Callable[[Wanted], Iterator[pl.DataFrame]] | None = None
    """For delimited text: like `batches`, which gives only text, but it can give numbers."""


def empty_error(label: str) -> InputError:
    """The refusal of a file in which no cell is filled."""
    return InputError(f"{label} is empty; it needs a header and at least one row")


def not_blank(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Leave out the rows in which no cell at all is filled."""
    filled = []
    for name, dtype in frame.collect_schema().items():
        if name == LINE:
            continue
        if dtype == pl.String:
            filled.append(pl.col(name).str.strip_chars() != "")
        else:
            filled.append(pl.col(name).is_not_null())
    return frame.filter(pl.any_horizontal(filled))


def stacked_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Frames one below another, though they may store a column in different types.

    Integers beside floats become floats, unless that would round them and the floats are whole.
    """
    with_floats = {cells.name for frame in frames for cells in frame if cells.dtype.is_float()}
    for name in with_floats:
        parts = [frame[name] for frame in frames if name in frame]
        if any(map(_has_long_integers, parts)) and all(map(_is_whole, parts)):
            exact = pl.col(name).cast(pl.Int128, strict=False)  # NaN becomes null.
            frames = [frame.with_columns(exact) if name in frame else frame for frame in frames]
    return pl.concat(frames, how="diagonal_relaxed")


def _has_long_integers(cells: pl.Series) -> bool:
    return cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= EXACT_IN_FLOAT).any()


def _is_whole(cells: pl.Series) -> bool:
    """Whether each cell is missing or converts to an integer unchanged."""
    if not cells.dtype.is_float():
        return cells.dtype.is_integer() or cells.dtype == pl.Null
    present = cells.drop_nulls().drop_nans()
    return present.cast(pl.Int128, strict=False).cast(cells.dtype).eq_missing(present).all()
