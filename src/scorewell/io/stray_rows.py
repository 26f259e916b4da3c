"""Refuse the rows of a sheet or a text file that are no data: headers, units and totals.

A word alone is no proof, as "total" may be a class and "average" a rating.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, islice
from operator import and_
from typing import NoReturn

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.errors import InputError
from scorewell.io.cells import ABSENT
from scorewell.io.header import HEAD_ROWS
from scorewell.io.parts import LINE, Wanted

Frames = Callable[[Wanted], Iterator[pl.DataFrame]]

_SUMMARY = (
    r"(?i)^\W*((grand|sub|overall)\W?)?"
    r"(totals?|totale|sum|summe|gesamt|means?|average|avg|median|overall)\W*$"
)
_SUBTOTAL = r"(?i)\btotals?\b|^all$"
"""As in "North total", and pandas' margins. These need their sums as proof."""

_FIGURE = re.compile(r"[^\w\[{]*\d[\d\WeETZ]*")
"""A number or a date, however it is written."""
_UNIT = re.compile(r"\[[^\d,'\"]*\]|\([^\d,'\"]*\)")

_FEW_ROWS = 5
"""A word that a column holds more often is one of its values."""
_FIRST_COLUMNS, _MOST_LABEL_COLUMNS = 3, 30
"""A small file's first columns, and then those of words, are read for a total's label."""
_SUM_OVER_LARGEST = 2.5
"""A value that is not this far above the others could be their sum by chance: 1, 2, 4, 8..."""
_ROUNDING = 0.002
"""How far, as a share, a total may be from the sum of cells that were rounded when saved."""
_FEWEST_SUMMED = 10
"""A whole row with no label may be the sum of fewer rows by chance, if they are small counts."""
_NEAR_CENTRE = 0.1
"""How far, in standard deviations, a mean that was rounded may be from the true one."""


@dataclass(frozen=True)
class Head:
    """The names and the first rows of a table."""

    label: str
    unit: str
    names: Sequence[str]
    rows: Sequence[Sequence[str]]
    small: bool
    """Whether reading a few more columns costs little, and all its rows come in one frame."""

    @cached_property
    def _filled_rows(self) -> list[Sequence[str]]:
        return [row for row in self.rows if any(map(str.strip, row))]

    def first(self, place: int) -> str:
        rows = self._filled_rows
        return rows[0][place].strip() if rows and place < len(rows[0]) else ""

    def below_first(self, place: int) -> list[str]:
        """The filled cells of a column, less the first row's."""
        cells = (row[place].strip() for row in self._filled_rows[1:] if place < len(row))
        return [cell for cell in cells if cell.lower() not in ABSENT]

    def has_figures(self, place: int) -> bool:
        """Whether a column holds numbers or dates, but for a few cells."""
        cells = self.below_first(place)
        words = sum(not _FIGURE.fullmatch(cell) for cell in cells)
        return words <= _FEW_ROWS and 2 * words < len(cells)

    def label_places(self) -> list[int]:
        places = (
            place
            for place in range(len(self.names))
            if place < _FIRST_COLUMNS or not _FIGURE.fullmatch(self.first(place))
        )
        return list(islice(places, _MOST_LABEL_COLUMNS))

    def refuse(self, line: int, what: str) -> NoReturn:
        raise InputError(
            f"{self.label} has {what} at {self.unit} {line}, which is no data; remove that row "
            "and any like it"
        )


def without_stray_rows(head: Head, frames: Frames, wanted: Wanted) -> Iterator[pl.DataFrame]:
    """The frames, unless they turn out to hold such a row."""
    labels = head.label_places() if head.small else ()
    extra = [place for place in labels if place not in wanted.places]
    watched = wanted._replace(places=[*wanted.places, *extra], numbers=[*wanted.numbers, *extra])
    tail, towering = pl.DataFrame(), None
    for frame in frames(watched):
        own = frame.drop(map(str, extra)) if extra else frame
        if len(frame):
            if not len(tail) and _starts_with_header(head, [*wanted.places, *extra]):
                head.refuse(frame[LINE][0], "units or a second header")
            _refuse_repeated_header(head, own)
            _refuse_labelled(head, frame, own)
            towering = _towering_row(own) if towering is None else towering
            ends = [tail, frame.tail(HEAD_ROWS)]
            tail = pl.concat(ends, how="vertical_relaxed").tail(HEAD_ROWS) if len(tail) else ends[1]
        yield own
    tail = _without_footnotes(tail)
    if len(tail) > 1:
        _refuse_last_row(head, tail, frames, wanted)
    if towering is not None:
        _refuse_totals(head, towering, frames(wanted))


def _starts_with_header(head: Head, places: Sequence[int]) -> bool:
    """Whether the first row has only words, which are unlike all that their columns go on with."""
    first = {place: head.first(place) for place in places}
    words = {place: cell for place, cell in first.items() if cell.lower() not in ABSENT}
    if not words or any(map(_FIGURE.fullmatch, words.values())):
        return False
    below = {place: head.below_first(place) for place in words}
    if any(word in below[place] or len(below[place]) < _FEW_ROWS for place, word in words.items()):
        return False
    if all(_UNIT.fullmatch(word) and not _UNIT.fullmatch(below[p][0]) for p, word in words.items()):
        return True
    over_figures = sum(map(head.has_figures, words))
    lacks_figures = any(map(head.has_figures, {0, *words}))
    over_classes = all(_FEW_ROWS * len({*cells}) < len(cells) for cells in below.values())
    return len(words) > 1 and (over_figures > 1 or (lacks_figures and over_classes))


def _text_columns(frame: pl.DataFrame) -> list[pl.Series]:
    return [cells for cells in frame if cells.dtype == pl.String]


def _refuse_repeated_header(head: Head, frame: pl.DataFrame) -> None:
    """As where files were joined. Their columns may have been in another order."""
    columns = [cells.name for cells in frame[:, 1:] if head.names[int(cells.name)]]
    if not columns or any(frame[name].dtype != pl.String for name in columns):
        return
    if len(columns) == 1 and not head.has_figures(int(columns[0])):
        return
    spellings = [start + name for name in head.names for start in ("", " ", "\ufeff", "# ")]
    rows = frame
    for name in columns:
        rows = rows.filter(rows[name].is_in(spellings))
    for line, *cells in rows.select(LINE, *columns).unique(columns, maintain_order=True).rows():
        # Columns may be named like their classes, which other rows then hold too.
        own = [frame[name] == cell for name, cell in zip(columns, cells, strict=True)]
        together = reduce(and_, own).sum()
        if len({*cells}) == len(cells) and any(each.sum() == together for each in own):
            head.refuse(line, "its header again")


def _refuse_labelled(head: Head, frame: pl.DataFrame, own: pl.DataFrame) -> None:
    """A row with a summary's label, where no word belongs or with the figures to match."""
    for cells in _text_columns(frame):
        place = int(cells.name)
        no_words = head.has_figures(place)
        if not (head.small or (no_words and not _all_start_with_digits(cells))):
            continue
        rows = cells.str.contains(f"{_SUMMARY}|{_SUBTOTAL}").arg_true()
        is_rare = len(rows) <= max(1, min(_FEW_ROWS, len(frame) // _FEW_ROWS))
        numbers = _numbers(own) if len(rows) and head.small else np.empty((len(frame), 0))
        for row in rows.head(_FEW_ROWS):
            others = numbers[:row] if row else numbers[1:]
            is_label = is_rare and re.match(_SUMMARY, cells[row])
            misplaced = is_label and (no_words or _summaries(numbers[row], others) > 1)
            if misplaced or _sums(numbers[row], [others]):
                head.refuse(frame[LINE][row], f"a row called {cells[row].strip()!r}")


def _all_start_with_digits(cells: pl.Series) -> bool:
    return all(str(end)[:1].isdigit() for end in (cells.min(), cells.max()))


def _without_footnotes(tail: pl.DataFrame) -> pl.DataFrame:
    """Less any last rows that have only one cell."""
    end = len(tail)
    while end and sum(cell is not None for cell in tail.row(end - 1)[1:]) <= 1 < tail.width - 1:
        end -= 1
    return tail[:end]


def _refuse_last_row(head: Head, tail: pl.DataFrame, frames: Frames, wanted: Wanted) -> None:
    """One that alone has a summary's label; or that holds the others' sums, whatever its label."""
    line, read = tail[LINE][-1], tail.select(LINE, *map(str, wanted.places))
    for cells in _text_columns(tail):
        word = (cells[-1] or "").strip()
        if re.match(_SUMMARY, word) and (cells == cells[-1]).sum() == 1:
            in_head = len(tail) == HEAD_ROWS and word in head.below_first(int(cells.name))
            if not in_head and _could_summarise(word.lower(), read[-1], next(frames(wanted))):
                head.refuse(line, f"a row called {word!r}")
    sizes = np.nan_to_num(np.abs(_numbers(read)))
    stands_out = np.count_nonzero(sizes[-1] / _SUM_OVER_LARGEST > sizes[:-1].max(0)) > 1
    if stands_out and (len(tail) > _FEWEST_SUMMED or None in tail.row(-1)):
        _refuse_totals(head, read[-1], frames(wanted))


def _could_summarise(label: str, row: pl.DataFrame, others: pl.DataFrame) -> bool:
    """Whether a row's cells bear out its label, which might else be a name or a rare class."""
    figures = _numbers(row)[0]
    if np.isnan(figures).all():
        return "total" in label or None in row.row(0)
    columns = _numbers(others.filter(others[LINE] < row[LINE][0])).T
    central = []
    for figure, column in zip(figures, columns, strict=True):
        column = column[np.isfinite(column)]
        if np.isnan(figure):
            continue
        if not len(column) or abs(figure) > np.abs(column).max():
            return True
        with np.errstate(all="ignore"):
            centre = np.median(column) if "median" in label else column.mean()
            central.append(abs(figure - centre) <= _NEAR_CENTRE * column.std())
    return all(central)


def _towering_row(frame: pl.DataFrame) -> pl.DataFrame | None:
    """Among many rows, one whose first number is a good part of its column's sum."""
    cells = next((cells for cells in frame if cells.dtype.is_float()), None)
    if cells is None or len(cells) <= HEAD_ROWS:
        return None
    largest = cells.max()
    if isinstance(largest, float) and 0 < cells.sum() < _FEW_ROWS * largest:
        return frame.filter(cells == largest).head(1)
    return None


def _refuse_totals(head: Head, row: pl.DataFrame, frames: Iterator[pl.DataFrame]) -> None:
    """If a row holds the sums of the rows above it; or, as the first, of those below."""
    line, figures = row[LINE][0], _numbers(row)[0]
    first = next(filter(len, frames))
    others = pl.col(LINE) > line if first[LINE][0] == line else pl.col(LINE) < line
    if _sums(figures, (_numbers(frame.filter(others)) for frame in chain([first], frames))) > 1:
        head.refuse(line, "the totals of its columns")


def _numbers(frame: pl.DataFrame) -> Array:
    """Every column but the lines, with NaN for a word. Dropping commas keeps a sum a sum."""
    columns = [
        cells.str.replace_all(r"[\s,$€£¥]", "") if cells.dtype == pl.String else cells
        for cells in frame[:, 1:]
    ]
    return np.column_stack([cells.cast(pl.Float64, strict=False).to_numpy() for cells in columns])


def _sums(row: Array, blocks: Iterable[Array]) -> int:
    """In how many columns the row holds the sum of the rows in the blocks."""
    total = largest = np.zeros(len(row))
    with np.errstate(all="ignore"):
        for block in map(np.nan_to_num, blocks):
            total = total + block.sum(0)
            largest = np.maximum(largest, np.abs(block).max(0, initial=0))
        stands_out = np.abs(row) > _SUM_OVER_LARGEST * largest
        return int(np.count_nonzero(stands_out & np.isclose(row, total, _ROUNDING, 0)))


def _summaries(row: Array, others: Array) -> int:
    """In how many columns it holds their sum or their mean, which is no value of theirs."""
    with np.errstate(all="ignore"):
        sums = np.nansum(others, 0)
        close = np.isclose(row, [sums, sums / np.isfinite(others).sum(0)], _ROUNDING, 0).any(0)
        return int(np.count_nonzero(close & (others != row).all(0)))
