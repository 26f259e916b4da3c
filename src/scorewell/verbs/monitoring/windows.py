"""Cut the logs into windows."""

import re
from datetime import UTC, datetime
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.errors import InputError, option

MOST_WINDOWS = 10_000
_UNITS = {
    "min": ("m", 1),
    "h": ("h", 1),
    "d": ("D", 1),
    "w": ("D", 7),
    "mo": ("M", 1),
    "q": ("M", 3),
    "y": ("Y", 1),
}
_MONDAY = np.datetime64("1970-01-05")
_TICK = np.timedelta64(1, "us")


class Windows(NamedTuple):
    """`edges` cut the rows once they are put in `order`, which is None if they already are."""

    edges: Array
    names: list[str]
    finished: Array
    order: Array | None = None


def cut(
    rows: int,
    times: Array | None,
    every: int | str | None,
    until: str | datetime | None,
    earlier: int,
) -> Windows:
    """`earlier` rows, in whole windows, came before these."""
    every = int(every) if isinstance(every, str) and every.isdigit() else every
    order = None
    if times is not None and (times[1:] < times[:-1]).any():
        order = times.argsort(kind="stable")
        times = times[order]
    if isinstance(every, Integral) and every > 0:
        check_count(-(-rows // every))
        edges = np.append(np.arange(0, rows, every), rows)
        names = [f"rows {a:,} to {b - 1:,}" for a, b in pairwise((edges + earlier).tolist())]
        return Windows(edges, names, np.diff(edges) == every, order)
    if every is None and times is None:
        return Windows(np.array([0, rows]), ["the logs"], np.array([True]))
    if every is None and times is not None and times.dtype.kind != "M":
        values, starts = np.unique(times, return_index=True)
        check_count(len(values))
        return Windows(
            np.append(starts, rows),
            [f"{v:.15g}" for v in values],
            np.ones(len(values), bool),
            order,
        )
    return _by_period(times, "1w" if every is None else every, until)._replace(order=order)


def _by_period(times: Array | None, every: Any, until: str | datetime | None) -> Windows:
    found = re.fullmatch(rf"([1-9]\d{{0,5}}) ?({'|'.join(_UNITS)})", str(every).lower())
    if not found:
        raise InputError(
            f"{option('every')} takes a number of rows, or a period like 15min, 6h, 1d, 1w, 1mo, "
            f"1q or 1y; not {every!r}"
        )
    unit, length = _UNITS[found[2]][0], _UNITS[found[2]][1] * int(found[1])
    if (
        times is not None
        and times.dtype.kind != "M"
        and unit == "Y"
        and 1000 < times[0] <= times[-1] < 3000
    ):
        times = (times.astype(np.int64) - 1970).astype("datetime64[Y]").astype("datetime64[us]")
    if times is None or times.dtype.kind != "M":
        raise InputError(
            f"{option('every', every)} needs a column of dates or times as {option('time')}"
        )
    # Windows are fixed by the calendar, so that more rows never move them.
    kind = f"datetime64[{unit}]"
    origin = _MONDAY if found[2] == "w" else np.array(0, kind)
    last = max(times[-1], limit - _TICK) if (limit := _moment(until)) is not None else times[-1]
    first, final = ((t.astype(kind) - origin).astype(np.int64) // length for t in (times[0], last))
    check_count(final - first + 1)
    starts = origin + (np.arange(first, final + 2) * length).astype(f"timedelta64[{unit}]")
    bounds = starts.astype("datetime64[us]")
    if limit is None:  # The logs reach to one step of their own clock past their last row.
        before = times[times.searchsorted(times[-1]) - 1]
        step = min(max(times[-1] - before, np.timedelta64(0, "us")), bounds[-1] - bounds[-2])
        on_the_step = step and not (bounds[-1] - times[-1]) % step
        limit = times[-1] + step * bool(on_the_step)
    finished = bounds[1:] <= max(limit, times[-1])
    names = [str(start).replace("T", " ") + ":00" * (unit == "h") for start in starts[:-1]]
    return Windows(times.searchsorted(bounds), names, finished)


def _moment(until: str | datetime | None) -> Any:
    if until is None:
        return None
    try:
        moment = datetime.now(UTC) if until == "now" else datetime.fromisoformat(str(until))
    except ValueError:
        raise InputError(f"{option('until')} takes 'now' or a time like 2026-03-04 15:30") from None
    return np.datetime64(
        (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None), "us"
    )


def check_count(count: int) -> None:
    if count > MOST_WINDOWS:
        raise InputError(
            f"there would be {count:,} windows, and the limit is {MOST_WINDOWS:,}; make "
            f"{option('every')} longer, or look for a stray time"
        )
