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

_CLEAR = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d-%B-%y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
]
_ORDERED = {
    "dmy": [f"%d{mark}%m{mark}%{year}" for mark, year in product("/.-", "yY")],
    "mdy": [f"%m{mark}%d{mark}%{year}" for mark, year in product("/.-", "yY")],
}
_CLOCKS = ["T%H:%M:%S%.f", " %H:%M:%S%.f", "T%H:%M", " %H:%M", " %I:%M:%S %p", " %I:%M %p"]
_ENDINGS = [
    "",
    *_CLOCKS,
    *(clock + zone for clock in _CLOCKS[:4] for zone in ("%#z", " %#z", " UTC", " GMT")),
]


def read_times(column: Column, date_order: str | None) -> Array:
    """The column as `datetime64[us]`, or as numbers if that is what it holds."""
    values = column.flat().values
    if not isinstance(values, Labels) and values.dtype.kind not in "Miuf":
        values = column.labels()
    if isinstance(values, Labels):
        import polars as pl

        cells = pl.Series([*map(str, values.classes), None], dtype=pl.String)
        values = parse_times(cells.gather(values.codes.astype(np.int64)), column, date_order)
    if (absent := np.isnat(values) if values.dtype.kind == "M" else ~np.isfinite(values)).any():
        column.refuse(absent, "missing time", "give each row one, or remove those rows")
    return values.astype("datetime64[us]", copy=False) if values.dtype.kind == "M" else values


def parse_times(cells: "pl.Series", column: Column, date_order: str | None) -> Array:
    """Text as times, or as numbers if it holds only those."""
    import polars as pl

    if date_order not in (None, *_ORDERED):
        raise InputError(f"{option('date_order')} must be 'dmy' or 'mdy', not {date_order!r}")
    cells = cells.str.strip_chars().replace("", None)
    if (numbers := cells.cast(pl.Float64, strict=False)).null_count() == cells.null_count():
        return numbers.to_numpy()
    ordered = cells.str.contains(r"^\d\d?[/.-]\d\d?[/.-]\d\d").any()
    orders = [date_order] if date_order else list(_ORDERED) if ordered else ["dmy"]
    readings = sorted(
        (_parsed(cells, [*_ORDERED[order], *_CLEAR] if ordered else _CLEAR) for order in orders),
        key=pl.Series.null_count,
    )
    best = readings[0]
    if (bad := best.is_null() & cells.is_not_null()).any():
        column.refuse(
            bad.to_numpy(),
            f"unreadable time: {cells.filter(bad)[0]!r}",
            "write times like 2026-03-04 15:30",
        )
    if (
        readings[-1].null_count() == best.null_count()
        and (bad := (best != readings[-1]).fill_null(False)).any()
    ):
        column.refuse(
            bad.to_numpy(),
            f"ambiguous date: {cells.filter(bad)[0]!r}",
            f"say whether the day or the month is first, with {option('date_order', 'dmy')} or "
            f"{option('date_order', 'mdy')}",
        )
    return best.to_numpy()


def _parsed(cells: "pl.Series", dates: list[str]) -> "pl.Series":
    """Take the spelling of the first cell still unread, read all like it, and repeat."""
    import polars as pl

    def read(pattern: str) -> pl.Expr:
        time = pl.first().str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
        time = time.dt.replace_time_zone(None)
        return (
            pl.when(time.dt.year() >= 1000).then(time).alias(pattern)
        )  # %Y would take 26 for a year.

    times = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(cells))
    while len(unread := cells.filter(times.is_null() & cells.is_not_null()).head(1)):
        for date in dates:
            tried = unread.to_frame().select(read(date + ending) for ending in _ENDINGS)
            if pattern := next((each.name for each in tried if not each.has_nulls()), None):
                times = times.fill_null(cells.to_frame().select(read(pattern)).to_series())
                break
        else:
            break
    return times
