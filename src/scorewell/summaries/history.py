"""The true values of each series along time, from which naive forecasts are made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.calendar import NO_TIME, Calendar, as_numbers
from scorewell.columns.rows import Observations
from scorewell.kernels.history import look_back
from scorewell.kernels.threads import chunks, parallel_map
from scorewell.summaries.ordered import sorted_with_order

UNDATED = -1
"""The moment of a row that has no time."""


class LookBack(NamedTuple):
    """Repeat the value of `lag` steps before. Unless `exact`, an earlier one serves in a gap."""

    lag: int
    exact: bool


@dataclass(frozen=True)
class Timeline:
    """Numbers each moment of each series, so that a series' moments are adjacent and in order."""

    calendar: Calendar
    series: int

    def moments(self, observations: Observations) -> Array:
        assert observations.times is not None
        times, series = as_numbers(observations.times), observations.series
        out = np.empty(len(times), np.int64)

        def fill(part: slice) -> None:
            dated = times[part] > NO_TIME
            moments = out[part]
            moments[:] = UNDATED
            moments[dated] = self.calendar.steps(times[part][dated])
            if series is not None:
                moments += dated * (series[part].astype(np.int64) * self.calendar.length)

        parallel_map(fill, chunks(len(out)))
        return out


@dataclass(frozen=True)
class History:
    """The mean true value at each moment that has any rows. The moments ascend."""

    timeline: Timeline
    moments: Array
    sums: Array
    rows: Array
    by_series: Array
    """The sum of each series' true values, and its rows."""
    complete_for: Array | None = None
    """If it has been thinned: the moments whose past it still holds."""

    @staticmethod
    def of(timeline: Timeline, observations: Observations) -> "History":
        truth, series = observations.rows.truth, observations.series
        by_series = np.zeros((2, timeline.series))
        if series is not None:
            by_series[:] = [np.bincount(series, w, timeline.series) for w in (truth, None)]
        moments, rows = timeline.moments(observations), np.ones(len(truth), np.int32)
        return History(timeline, moments, truth, rows, by_series)._in_order()

    @staticmethod
    def joined(parts: Sequence["History"]) -> "History":
        return replace(
            parts[0],
            moments=np.concatenate([part.moments for part in parts]),
            sums=np.concatenate([part.sums for part in parts]),
            rows=np.concatenate([part.rows for part in parts]),
            by_series=np.sum([part.by_series for part in parts], 0),
        )._in_order()

    def _in_order(self) -> "History":
        moments, order = sorted_with_order(self.moments)
        sums, rows = self.sums[order], self.rows[order]
        new = np.append(True, moments[1:] != moments[:-1])[: len(moments)]
        if not new.all():
            starts = np.flatnonzero(new)
            sums, rows = np.add.reduceat(sums, starts), np.add.reduceat(rows, starts)
            moments = moments[starts]
        return replace(self, moments=moments, sums=sums, rows=rows)

    def forecast(self, rule: LookBack, moments: Array) -> Array:
        """NaN where the history has no such value."""
        ascending, order = sorted_with_order(moments)
        values = np.empty(len(moments))

        def fill(part: slice) -> None:
            places = self._places(rule, ascending[part])
            values[part] = np.where(places < 0, np.nan, self.sums[places] / self.rows[places])

        parallel_map(fill, chunks(len(moments)))
        if self.complete_for is not None:
            values[~np.isin(ascending, self.complete_for)] = np.nan
        out = np.empty(len(values))
        out[order] = values
        return out

    def _places(self, rule: LookBack, ascending: Array) -> Array:
        calendar, places = self.timeline.calendar, np.empty(len(ascending), np.int64)
        look_back(self.moments, ascending, calendar.length, calendar.regular, *rule, places)
        return places

    def thinned(self, rules: Sequence[LookBack], wanted: Array) -> "History":
        """Only what the rules need at the `wanted` moments, which ascend."""
        kept = np.zeros(len(self.moments) + 1, bool)  # The last is for moments with no past.
        if self.timeline.calendar.regular:
            for rule in rules:
                kept[self._places(rule, wanted)] = True
        else:  # A lag counts moments, so those in between must stay.
            ends = self.moments.searchsorted(wanted)
            starts = np.maximum(ends - max(rule.lag for rule in rules), 0)
            opened, closed = (np.bincount(each, minlength=len(kept)) for each in (starts, ends))
            kept = (opened - closed).cumsum() > 0
        which = np.flatnonzero(kept[:-1])
        moments, sums, rows = self.moments[which], self.sums[which], self.rows[which]
        return replace(self, moments=moments, sums=sums, rows=rows, complete_for=wanted)
