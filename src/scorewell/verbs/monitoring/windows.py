"""Cut the logs into windows."""

import re
from datetime import UTC, datetime
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.errors import InputError, option
from scorewell.results.monitoring import ALL_ROWS

MOST_WINDOWS = 10_000
"""More than this nearly always means a stray time or a mistyped period."""

_DEFAULT_PERIOD = "1w"

_EARLIEST_YEAR, _LATEST_YEAR = 1000, 3000
"""Numbers strictly between these are taken for years when the period is given in years."""

_LONGEST_PERIOD = np.timedelta64(50_000, "Y").astype("timedelta64[m]")
"""Polars' calendar ends in the year 262,142, and it looks a few periods beyond the logs."""

_TICK = np.timedelta64(1, "us")
"""The smallest difference between two times."""


class Windows(NamedTuple):
    """Consecutive stretches of rows."""

    edges: Array
    """Window `i` holds the rows from `edges[i]` up to `edges[i + 1]`, once they are in `order`."""
    names: list[str]
    finished: Array
    """For each window, whether all of its rows have arrived."""
    order: Array | None = None
    """The indexes that sort the rows by time, or None if they are already sorted."""
    bounds: Array | None = None
    """For periods of the calendar: each one's start, and the end of the last."""
    by_value: bool = False
    """Whether each holds one value of a time that is a number."""


class _Unit(NamedTuple):
    """A unit of calendar time, as each library spells it."""

    polars: str
    numpy: str
    """A window's name gives its start to the precision of this NumPy unit."""
    numpy_steps: int = 1
    """How many of the NumPy unit make up this one."""


_UNITS = {
    "min": _Unit("m", "m"),
    "h": _Unit("h", "h"),
    "d": _Unit("d", "D"),
    "w": _Unit("w", "D", numpy_steps=7),
    "mo": _Unit("mo", "M"),
    "q": _Unit("q", "M", numpy_steps=3),
    "y": _Unit("y", "Y"),
}
_PERIOD = re.compile(rf"(?P<multiple>[1-9]\d{{0,5}}) ?(?P<unit>{'|'.join(_UNITS)})")


def cut(
    rows: int,
    times: Array | None,
    every: int | str | None,
    until: str | datetime | None,
    earlier: int,
) -> Windows:
    """Divide the rows into windows of `every` rows, or of the period `every`.

    `until` is the time up to which the logs are complete. `earlier` is the number of rows, in
    whole windows, that came before these.
    """
    if isinstance(every, str) and every.isdigit():
        every = int(every)
    order = time_order(times)
    if times is not None and order is not None:
        times = times[order]

    if isinstance(every, Integral) and every > 0:
        windows = _by_count(rows, int(every), earlier)
    elif every is not None:
        windows = _by_period(times, every, until)
    elif times is None:
        windows = Windows(np.array([0, rows]), [ALL_ROWS], np.array([True]))
    elif _are_dates(times):
        windows = _by_period(times, _DEFAULT_PERIOD, until)
    else:
        windows = _by_value(times)
    return windows._replace(order=order)


def check_count(count: int) -> None:
    """Refuse to make more than `MOST_WINDOWS` windows."""
    if count > MOST_WINDOWS:
        raise InputError(
            f"there would be {count:,} windows, and the limit is {MOST_WINDOWS:,}; make "
            f"{option('every')} longer, or look for a stray time"
        )


def _are_dates(times: Array) -> bool:
    return times.dtype.kind == "M"


def time_order(times: Array | None) -> Array | None:
    """The indexes that sort the rows, or None if they need no sorting."""
    if times is None:
        return None
    # No time is missing here, and integers compare faster than dates, which may be.
    numbers = times.view(np.int64) if _are_dates(times) else times
    return times.argsort(kind="stable") if (numbers[1:] < numbers[:-1]).any() else None


def _by_count(rows: int, size: int, earlier: int) -> Windows:
    """Windows of `size` rows. The last is unfinished if it has fewer."""
    check_count(len(range(0, rows, size)))
    edges = np.append(np.arange(0, rows, size), rows)
    names = [
        f"rows {earlier + start:,} to {earlier + stop - 1:,}"
        for start, stop in pairwise(edges.tolist())
    ]
    return Windows(edges, names, np.diff(edges) == size)


def _by_value(times: Array) -> Windows:
    """One window for each distinct number, such as the number of a batch."""
    values, starts = np.unique(times, return_index=True)
    check_count(len(values))
    names = [f"{value:.15g}" for value in values]
    return Windows(np.append(starts, len(times)), names, np.ones(len(values), bool), by_value=True)


def _by_period(times: Array | None, every: int | str, until: str | datetime | None) -> Windows:
    """Windows that are fixed by the calendar, so that more rows never move them."""
    multiple, unit = _parse_period(every)
    if times is not None and unit == _UNITS["y"] and _are_years(times):
        times = _starts_of_years(times)
    if times is None or not _are_dates(times):
        raise InputError(
            f"{option('every', every)} needs a column of dates or times as {option('time')}"
        )
    if until is None:
        bounds = _calendar_bounds(times[0], times[-1], multiple, unit)
        complete_until = _end_of_logs(times, bounds)
    else:
        complete_until = _parse_until(until)
        # A window that would start exactly at `until` has not begun.
        last = max(times[-1], complete_until - _TICK)
        bounds = _calendar_bounds(times[0], last, multiple, unit)
    starts, ends = bounds[:-1], bounds[1:]
    finished = ends <= max(complete_until, times[-1])
    return Windows(times.searchsorted(bounds), _names(starts, unit), finished, bounds=bounds)


def _parse_period(every: int | str) -> tuple[int, _Unit]:
    """The multiple and the unit of a period such as `36h`."""
    match = _PERIOD.fullmatch(str(every).lower())
    if match is not None:
        multiple, unit = int(match["multiple"]), _UNITS[match["unit"]]
        length = np.array(multiple * unit.numpy_steps, f"timedelta64[{unit.numpy}]")
        if length.astype("timedelta64[m]") <= _LONGEST_PERIOD:
            return multiple, unit
    raise InputError(
        f"{option('every')} takes a number of rows, or a period like 15min, 6h, 1d, 1w, 1mo, "
        f"1q or 1y; not {every!r}"
    )


def present_time(zoned: bool) -> datetime:
    """What `until="now"` means: times with no zone are taken to be local."""
    return datetime.now(UTC) if zoned else datetime.now()


def _parse_until(until: str | datetime) -> np.datetime64:
    """The time that `until` names. One with a zone becomes UTC, as the logs' times do."""
    try:
        moment = datetime.fromisoformat(str(until))
    except ValueError:
        raise InputError(f"{option('until')} takes 'now' or a time like 2026-03-04 15:30") from None
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return np.datetime64(moment, "us")


def _are_years(times: Array) -> bool:
    return not _are_dates(times) and bool(times[0] > _EARLIEST_YEAR and times[-1] < _LATEST_YEAR)


def _starts_of_years(years: Array) -> Array:
    since_1970 = years.astype(np.int64) - 1970
    return since_1970.astype("datetime64[Y]").astype("datetime64[us]")


def _calendar_bounds(
    first: np.datetime64, last: np.datetime64, multiple: int, unit: _Unit
) -> Array:
    """The start of each window from the one with `first` to the one with `last`, and its end."""
    import polars as pl

    period = f"{multiple}{unit.polars}"
    outer_starts = pl.Series(np.array([first, last], "datetime64[us]")).dt.truncate(period)
    # The windows are counted before they are made, since a stray time can call for billions.
    first_start, last_start = outer_starts.to_numpy().astype(f"datetime64[{unit.numpy}]")
    steps_between = (last_start - first_start).astype(np.int64)
    check_count(steps_between // (multiple * unit.numpy_steps) + 1)
    start = pl.lit(outer_starts).first()
    end = pl.lit(outer_starts).last().dt.offset_by(period)
    return pl.datetime_range(start, end, period, time_unit="us", eager=True).to_numpy()


def _end_of_logs(times: Array, bounds: Array) -> np.datetime64:
    """The time up to which the logs are complete, when the caller has not said.

    Logs on a regular clock cover one step past their last row: daily rows that end on a Sunday
    complete the week. The clock is taken for regular if its last step leads to the window's end.
    """
    last: np.datetime64 = times[-1]
    if times[0] == last:
        return last
    previous = times[times.searchsorted(last) - 1]
    window_start, window_end = bounds[-2:]
    step: np.timedelta64 = min(last - previous, window_end - window_start)
    if (window_end - last) % step == np.timedelta64(0, "us"):
        return last + step
    return last


def _names(starts: Array, unit: _Unit) -> list[str]:
    """Each window's start, as precisely as the unit needs: `2026-03` or `2026-03-04 15:00`."""
    precision = "m" if unit.numpy == "h" else unit.numpy  # An hour is written with its minutes.
    return [str(start).replace("T", " ") for start in starts.astype(f"datetime64[{precision}]")]
