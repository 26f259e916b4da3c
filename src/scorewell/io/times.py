"""Times, however they are spelt. Those with a zone become UTC; others are left as they are."""

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.errors import InputError, option

if TYPE_CHECKING:
    import polars as pl

_ISO_DATE, _STARTS_WITH_ISO_DATE = "%Y-%m-%d", r"^\d{4}-\d\d-\d\d"
_UNAMBIGUOUS_DATES = [
    _ISO_DATE,
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
    "%Y-%m",
]
_DATES_BY_ORDER = {
    "dmy": [f"%d{mark}%m{mark}%{year}" for mark, year in product("/.-", "yY")],
    "mdy": [f"%m{mark}%d{mark}%{year}" for mark, year in product("/.-", "yY")],
}
_STARTS_WITH_DAY_OR_MONTH = r"^\d\d?[/.-]\d\d?[/.-]\d\d"

_24_HOUR_CLOCKS = ["T%H:%M:%S%.f", " %H:%M:%S%.f", "T%H:%M", " %H:%M"]
_12_HOUR_CLOCKS = [" %I:%M:%S %p", " %I:%M %p"]
_ZONES = ["%#z", " %#z", " UTC", " GMT"]
_ENDINGS = [
    "",
    *_24_HOUR_CLOCKS,
    *_12_HOUR_CLOCKS,
    *(clock + zone for clock, zone in product(_24_HOUR_CLOCKS, _ZONES)),
]
"""What may follow a date."""

_MOST_HOPELESS = 3
_FIRST_YEAR = 1000
"""An earlier year shows the wrong pattern: %Y reads the 26 of 04/03/26 as the year 26."""


def read_times(
    column: Column, date_order: str | None, gaps: bool = False, lenient: bool = False
) -> Array:
    """The column as `datetime64[us]`, or as numbers if that is what it holds.

    If `gaps` are allowed, a missing time is NaT, or minus infinity. If `lenient`, so is an
    unreadable one, unless most are.
    """
    values = column.flat().values
    if not isinstance(values, Labels) and values.dtype.kind not in "Miuf":
        values = column.labels()  # Neither times nor numbers, so they are read as text.
    if isinstance(values, Labels):
        values = parse_times(_as_cells(values), column, date_order, lenient)
    is_time = values.dtype.kind == "M"
    missing = np.isnat(values) if is_time else ~np.isfinite(values)
    if missing.any():
        if not gaps:
            column.refuse(missing, "missing time", "give each row one, or remove those rows")
        values = values if is_time else np.where(missing, -np.inf, values)
    return values.astype("datetime64[us]", copy=False) if is_time else values


def _as_cells(labels: Labels) -> "pl.Series":
    """Each row's label as text."""
    import polars as pl

    from scorewell.io.forks import check_polars_works

    check_polars_works()
    # A missing label has the code -1, which picks the null at the end.
    texts = pl.Series([*map(str, labels.classes), None], dtype=pl.String)
    return texts.gather(labels.codes.astype(np.int64))


def parse_times(
    cells: "pl.Series", column: Column, date_order: str | None, lenient: bool = False
) -> Array:
    """Text as times, or as numbers if it holds only those. Errors name `column`."""
    import polars as pl

    if date_order not in (None, *_DATES_BY_ORDER):
        raise InputError(f"{option('date_order')} must be 'dmy' or 'mdy', not {date_order!r}")
    cells = cells.str.strip_chars().replace("", None)
    numbers = cells.cast(pl.Float64, strict=False)
    allowed = cells.count() // 2 if lenient else 0
    if numbers.null_count() - cells.null_count() <= allowed and (numbers.count() or not allowed):
        return numbers.to_numpy()
    if "," in cells.drop_nulls()[0]:  # Python's logging writes 15:30:00,123.
        cells = cells.str.replace(r"(:\d\d),(\d)", "$1.$2")

    best, *others = sorted(_readings(cells, date_order), key=pl.Series.null_count)
    unreadable = best.is_null() & cells.is_not_null()
    if unreadable.sum() > allowed:
        column.refuse(
            unreadable.to_numpy(),
            f"unreadable time: {cells.filter(unreadable)[0]!r}",
            "write times like 2026-03-04 15:30",
        )
    for other in others:
        ambiguous = (best != other).fill_null(False)
        if other.null_count() == best.null_count() and ambiguous.any():
            column.refuse(
                ambiguous.to_numpy(),
                f"ambiguous date: {cells.filter(ambiguous)[0]!r}",
                f"say whether the day or the month is first, with {option('date_order', 'dmy')} "
                f"or {option('date_order', 'mdy')}",
            )
    return best.to_numpy()


def uniform_iso_times(cells: "pl.Series") -> Array | None:
    """The times, if all are in one form of ISO 8601. That is usual, and far quicker to read."""
    first = cells.drop_nulls().head(1)
    if not first.str.contains(_STARTS_WITH_ISO_DATE).any():
        return None
    if not (pattern := _find_pattern(first, [_ISO_DATE])):
        return None
    # The streaming engine converts on every core. Days recur, so each is parsed once.
    time = _to_time(pattern, cache=pattern == _ISO_DATE)
    times = cells.to_frame().lazy().select(time).collect(engine="streaming")
    column = times.to_series()
    return column.to_numpy() if column.null_count() == cells.null_count() else None


def _readings(cells: "pl.Series", date_order: str | None) -> list["pl.Series"]:
    """The cells as times, once for each order of day and month that they may be written in."""
    if not cells.str.contains(_STARTS_WITH_DAY_OR_MONTH).any():
        return [_read_all(cells, _UNAMBIGUOUS_DATES)]
    orders = list(_DATES_BY_ORDER) if date_order is None else [date_order]
    return [_read_all(cells, _DATES_BY_ORDER[order] + _UNAMBIGUOUS_DATES) for order in orders]


def _read_all(cells: "pl.Series", date_patterns: list[str]) -> "pl.Series":
    """Find the pattern of the first unread cell, read every cell that fits it, and repeat.

    The search gives up after a few cells that fit no pattern. Cells that are still unread are null.
    """
    import polars as pl

    times = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(cells))
    hopeless: list[str] = []
    while len(hopeless) < _MOST_HOPELESS:
        unread = cells.filter(times.is_null() & cells.is_not_null())
        unread = unread.filter(~unread.is_in(hopeless)) if hopeless else unread
        if unread.is_empty():
            break
        if pattern := _find_pattern(unread.head(1), date_patterns):
            times = times.fill_null(cells.to_frame().select(_to_time(pattern)).to_series())
        else:
            hopeless.append(unread[0])
    return times


def _find_pattern(cell: "pl.Series", date_patterns: list[str]) -> str | None:
    """The first of the patterns, with any ending, that reads this one cell."""
    for date_pattern in date_patterns:
        patterns = [date_pattern + ending for ending in _ENDINGS]
        attempts = cell.to_frame().select(_to_time(pattern).alias(pattern) for pattern in patterns)
        for pattern in patterns:
            if not attempts[pattern].has_nulls():
                return pattern
    return None


def _to_time(pattern: str, cache: bool = False) -> "pl.Expr":
    """A frame's first column as times, with null where a cell does not fit the pattern."""
    import polars as pl

    time = pl.first().str.to_datetime(pattern, time_unit="us", strict=False, cache=cache)
    time = time.dt.replace_time_zone(None)
    return pl.when(time.dt.year() >= _FIRST_YEAR).then(time)
