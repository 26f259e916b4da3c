"""Tell features from ids, times, and columns that follow from the time."""

import re

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.schema.clock import holds_dates

_ID = r"(.*[\W_])?(id|uuid|guid|key|user|customer|session|account)|.*[a-z](?-i:Id|ID)"
_CALENDAR = r"(.*[\W_])?(year|yr|month|mnth|quarter|season|week|holiday)([\W_].*)?"
MANY_IDS = 100
"""A column that is named like an id is one if it has more values than this."""
NEARLY_ALL = 0.9
ROWS = 5_000
"""The most that are looked at, evenly spaced."""
FEWEST_ROWS = 50
"""Fewer could rise, or follow the calendar, by luck."""
UNIX_TIMES = (9e8, 4e9)
"""In seconds: from 1998 to 2096."""


def is_no_feature(column: Column, times: Array | None, order: Array | None) -> bool:
    """`order` puts the rows in order of their `times`."""
    if len(column.shape) > 1:
        return False
    if column.identifies_rows():
        return True
    places = np.arange(0, column.shape[0], 1 + column.shape[0] // ROWS)
    rows = places if order is None else order[places]
    some = column.take(rows).settled()
    if _holds_unix_times(some) or (not some.numeric and holds_dates(some)):
        return True
    if some.has_fractions() and (times is None or len(np.unique(some.numbers()[:500])) > 400):
        return False
    codes, values, _ = some.labels()
    named_id = re.fullmatch(_ID, column.title, re.IGNORECASE) and len(values) > MANY_IDS
    if named_id or (not some.numeric and len(values) > max(NEARLY_ALL * len(codes), MANY_IDS)):
        return True
    if times is None or len(codes) < FEWEST_ROWS:
        return False
    if re.fullmatch(_CALENDAR, column.title, re.IGNORECASE) and not some.has_fractions():
        return _decided_by(codes, _calendar(times[rows])["date"])
    return len(values) > 1 and _follows_time(codes, times[rows])


def _holds_unix_times(column: Column) -> bool:
    if isinstance(column.values, Labels):
        return False
    finite = column.values[np.isfinite(column.values)].astype(float)
    if finite.max(initial=0) < UNIX_TIMES[0]:
        return False
    low, high = np.quantile(finite, [0.01, 0.99])
    units = (1, 1e3, 1e6, 1e9)
    return bool(high < 1.3 * low) and any(
        UNIX_TIMES[0] < low / each < UNIX_TIMES[1] for each in units
    )


def _calendar(times: Array) -> dict[str, Array]:
    if times.dtype.kind != "M":
        return {"date": times}
    days, months = times.astype("datetime64[D]"), times.astype("datetime64[M]")
    hours = times.astype("datetime64[h]").view(np.int64)
    return {
        "date": days.view(np.int64),
        "hour of the week": hours % 168,
        "minute": times.astype("datetime64[m]").view(np.int64) % 60,
        "day of the month": (days - months).view(np.int64),
        "month": months.view(np.int64),
    }


def _follows_time(codes: Array, times: Array) -> bool:
    """Whether the values only rise along the `times`, which ascend, or recur with the calendar."""
    parts, steps = _calendar(times), np.diff(codes.astype(np.int64))
    rises_by_date = (steps >= 0).all() and (steps > 0).sum() > 1
    recurring = (part for name, part in parts.items() if name != "date")
    return bool(rises_by_date) or any(
        _decided_by(codes, part)
        and len(np.unique(part)) < len(np.unique(parts["date"] * 168 + part)) / 1.2
        for part in recurring
    )


def _decided_by(codes: Array, part: Array) -> bool:
    def differ(part: Array, codes: Array) -> bool:
        return bool(((np.diff(part) == 0) & (np.diff(codes) != 0)).any())

    if differ(part, codes):  # Neighbours nearly always settle it, with no sorting.
        return False
    order = part.argsort(kind="stable")
    return not differ(part[order], codes[order])
