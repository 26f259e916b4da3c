"""Set aside the logged rows that cannot be placed in time, or that were logged before."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.io.joins import as_keys
from scorewell.io.times import read_times

YEAR = np.timedelta64(365, "D")
YEARS_BEFORE_REFERENCE, YEARS_BEFORE_LOGS, YEARS_AHEAD = 5, 20, 2
"""A time is absurd if it is this long before the reference or, failing that, the first logs; or
if it lies in the future, and this long after them both."""
CLOCKS_AHEAD = np.timedelta64(2, "D")
"""How far a zone or a wrong clock could put the present."""
STRAY_GAP, STRAY_STEPS, STRAY_PART = np.timedelta64(7, "D"), 30, 0.1
"""Times in the future are strays if they follow a gap of over this long and this many of the
logs' mean steps, and are under this part of the rows."""
FIRST_ROWS = 15
"""Their middle time shows when the logs are from."""
LEAST_UNIX_TIME = 1e8
"""In seconds, it is in 1973. Each finer unit starts a thousand times higher."""

_MICROSECOND = np.timedelta64(1, "us")

UNDATED, CONFLICTING = 0, 1
"""The rows of `Sifted.dirt`."""


def logged_times(column: Column, date_order: str | None) -> Array:
    """Dates, with NaT for any that is missing or unreadable; or numbers that are no Unix times."""
    times = read_times(column, date_order, gaps=True, lenient=True)
    if times.dtype.kind == "M":
        return times
    known = times[np.isfinite(times)][:1000]
    typical = np.median(known) if len(known) else 0
    if typical < LEAST_UNIX_TIME:
        return times
    ticks_in_a_second = 1000 ** min(int(np.log10(typical / LEAST_UNIX_TIME) // 3), 3)
    possible = np.abs(times / ticks_in_a_second) < 1e11
    ticks = np.where(possible, times, 0)
    micros = ticks // 1000 if ticks_in_a_second > 10**6 else ticks * (10**6 // ticks_in_a_second)
    return np.where(
        possible, micros.astype(np.int64).view("datetime64[us]"), np.datetime64("NaT", "us")
    )


class Sifted(NamedTuple):
    kept: Array | None
    """The rows that count, or None for all."""
    times: Array | None
    """Of the kept rows."""
    dirt: Array | None
    """For each kept row: how many rows just before it were `UNDATED`, and `CONFLICTING`."""


class _Span(NamedTuple):
    """Of some times, in microseconds."""

    rows: int = 0
    first: float = np.inf
    last: float = -np.inf

    def with_more(self, times: Array) -> "_Span":
        if not len(times):
            return self
        first, last = min(self.first, times.min()), max(self.last, times.max())
        return _Span(self.rows + len(times), first, last)


@dataclass
class Sieve:
    """It is given the logs' batches in the order of the files, and remembers what it must."""

    period: Array | None = None
    """The reference's first and last time."""
    live: bool = False
    """Whether the logs are said to run up to now, so that no time can be later."""
    waiting: Array = field(default_factory=lambda: np.zeros(2, np.int64))
    """The dirt after the last kept row."""
    retried: int = 0
    _limits: Array | None = None
    _seen: pl.DataFrame | None = None
    _past: _Span = field(default_factory=_Span)
    _future: _Span = field(default_factory=_Span)

    def sift(
        self,
        rows: int,
        times: Array | None,
        key: Column | None,
        content: Array,
        skipped: Array | None = None,
    ) -> Sifted:
        """`content` is a number for each row, which a retry of it repeats.

        The `skipped` rows are set aside, but are no dirt.
        """
        dirty, wanted = np.zeros((2, rows), bool), np.ones(rows, bool)
        if times is not None:
            wanted = self._plausible(times)
            dirty[UNDATED] = ~wanted
        if skipped is not None:
            wanted, dirty = wanted & ~skipped, dirty & ~skipped
        if key is not None:
            dated = np.flatnonzero(wanted)
            repeated, differs = self._repeats(as_keys(key).gather(dated), content[dated])
            wanted[dated[repeated]], dirty[CONFLICTING, dated] = False, repeated & differs
            self.retried += int(np.count_nonzero(repeated & ~differs))
        if wanted.all() and not self.waiting.any():
            return Sifted(None, times, None)
        kept = np.flatnonzero(wanted)
        so_far = dirty.cumsum(1) + self.waiting[:, None]
        placed = np.diff(so_far[:, kept], prepend=0)
        self.waiting = so_far[:, -1] - placed.sum(1)
        return Sifted(kept, None if times is None else times[kept], placed)

    def starts_over(self) -> bool:
        """Whether the logs end in strays. If so, it forgets the rows and must be given them again.

        Only all the rows can tell strays from forecasts that run on into the future.
        """
        past, future = self._past, self._future
        if not 0 < future.rows < STRAY_PART * past.rows:
            return False
        step = (past.last - past.first) / past.rows
        if future.first - past.last <= max(STRAY_GAP / _MICROSECOND, STRAY_STEPS * step):
            return False
        self.live, self.waiting, self.retried = True, np.zeros(2, np.int64), 0
        self._limits, self._seen, self._past, self._future = None, None, _Span(), _Span()
        return True

    def _plausible(self, times: Array) -> Array:
        if times.dtype.kind != "M":
            return np.asarray(np.isfinite(times))
        present = np.datetime64("now", "us") + CLOCKS_AHEAD
        first = times[:10_000][~np.isnat(times[:10_000])][:FIRST_ROWS]
        if self._limits is None and len(first):
            middle = np.sort(first)[len(first) // 2]
            earliest, latest = middle - YEARS_BEFORE_LOGS * YEAR, middle
            if self.period is not None:
                earliest = self.period[0] - YEARS_BEFORE_REFERENCE * YEAR
                latest = max(middle, self.period[1])
            latest = present if self.live else max(present, latest + YEARS_AHEAD * YEAR)
            self._limits = np.array([earliest, latest])
        if self._limits is None:
            return ~np.isnat(times)
        (earliest, latest), numbers = self._limits.view(np.int64), times.view(np.int64)
        plausible = (numbers >= earliest) & (numbers <= latest)
        ahead = numbers > present.astype(np.int64)
        self._past = self._past.with_more(numbers[plausible & ~ahead])
        self._future = self._future.with_more(numbers[plausible & ahead])
        return np.asarray(plausible)

    def _repeats(self, keys: pl.Series, content: Array) -> tuple[Array, Array]:
        """Which rows have the key of an earlier one, and whether their content differs from its."""
        rows = pl.DataFrame({"key": keys, "content": content})
        if self._seen is not None:
            rows = pl.concat([self._seen, rows], how="vertical_relaxed")
        new = (rows["key"].is_first_distinct() | rows["key"].is_null()).to_numpy()
        self._seen, own = rows.filter(new), slice(len(rows) - len(keys), None)
        if new.all():
            return ~new[own], ~new[own]
        differs = rows.select(pl.col("content") != pl.col("content").first().over("key"))
        return ~new[own], differs.to_series().to_numpy()[own]
