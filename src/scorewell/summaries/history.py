"""The true values of each series along time, from which naive forecasts are made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.calendar import NO_TIME, Calendar, as_numbers
from scorewell.columns.labels import MISSING
from scorewell.columns.rows import Observations
from scorewell.kernels.history import look_back
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map
from scorewell.summaries.losses import Losses, sum_losses
from scorewell.summaries.ordered import sorted_with_order

UNDATED = -1
"""The moment of a row that has no time, or no series where others have one."""


class LookBack(NamedTuple):
    """Repeat the value of `lag` steps before. Unless `exact`, an earlier one serves in a gap."""

    lag: int
    exact: bool


class Moments(NamedTuple):
    """Those of some rows, in order."""

    ascending: Array
    order: Array | None
    """The rows that they are of, or None if the rows are in this order."""

    def pick(self, values: Array) -> Array:
        """A column of the rows, in this order."""
        order, out = self.order, np.empty_like(values)
        if order is None:
            return values
        parallel_map(lambda part: values.take(order[part], 0, out[part], "clip"), chunks(len(out)))
        return out


@dataclass(frozen=True)
class MomentScale:
    """Numbers each moment of each series, so that a series' moments are adjacent and in order."""

    calendar: Calendar
    series: int

    def moments(self, observations: Observations) -> Moments:
        assert observations.times is not None
        times, series = as_numbers(observations.times), observations.series
        out = np.empty(len(times), np.int64)

        def fill(part: slice) -> None:
            dated = times[part] > NO_TIME
            moments = self.calendar.steps(np.where(dated, times[part], 0))
            if series is not None:
                moments += series[part].astype(np.int64) * self.calendar.length
                dated &= series[part] != MISSING
            out[part] = np.where(dated, moments, UNDATED)

        parallel_map(fill, chunks(len(out), SMALL_CHUNK))
        return Moments(*sorted_with_order(out))


@dataclass(frozen=True)
class History:
    """The mean true value at each moment that has any rows. The moments ascend."""

    scale: MomentScale
    moments: Array
    sums: Array
    rows: Array
    by_series: Array
    """Each series' rows, and the sum of their true values."""
    complete_for: Array | None = None
    """If it has been thinned: the moments whose past it still holds."""

    @staticmethod
    def of(scale: MomentScale, observations: Observations, moments: Moments) -> "History":
        truth = moments.pick(observations.rows.truth)
        edges = moments.ascending.searchsorted(np.arange(scale.series + 1) * scale.calendar.length)

        def totals(values: Array) -> Losses:
            return sum_losses(lambda value, _: value, values, values, None, edges)

        by_series = np.array(totals(truth) if truth.ndim == 1 else list(map(totals, truth.T)))
        ones = np.broadcast_to(np.int64(1), len(truth))
        return History(scale, moments.ascending, truth, ones, by_series)._pooled()

    @staticmethod
    def joined(parts: Sequence["History"]) -> "History":
        moments = Moments(*sorted_with_order(np.concatenate([part.moments for part in parts])))
        return replace(
            parts[0],
            moments=moments.ascending,
            sums=moments.pick(np.concatenate([part.sums for part in parts])),
            rows=moments.pick(np.concatenate([part.rows for part in parts])),
            by_series=np.sum([part.by_series for part in parts], 0),
        )._pooled()

    def of_target(self, place: int) -> "History":
        """If it is of several amounts in each row."""
        return replace(self, sums=self.sums[:, place], by_series=self.by_series[place])

    def _pooled(self) -> "History":
        """With each moment once."""
        differs = self.moments[1:] != self.moments[:-1]
        if differs.all():
            return self
        starts = np.append(0, np.flatnonzero(differs) + 1)
        sums, rows = np.add.reduceat(self.sums, starts), np.add.reduceat(self.rows, starts)
        return replace(self, moments=self.moments[starts], sums=sums, rows=rows)

    def forecast(self, rule: LookBack, moments: Moments) -> Array:
        """For each of the rows that have the moments; NaN where the history has no such value."""
        out = np.empty(len(moments.ascending))

        def fill(part: slice) -> None:
            wanted = moments.ascending[part]
            places = self._places(rule, wanted)
            if self.complete_for is not None:
                places[~np.isin(wanted, self.complete_for)] = -1
            values = self.sums[places] / self.rows[places]
            values[places < 0] = np.nan
            out[part if moments.order is None else moments.order[part]] = values

        parallel_map(fill, chunks(len(out), SMALL_CHUNK))
        return out

    def latest(self, rule: LookBack, moments: Moments) -> Array:
        """For each of the rows: the moment whose value the rule repeats, or `UNDATED`."""
        places, out = self._places(rule, moments.ascending), np.empty_like(moments.ascending)
        rows = slice(None) if moments.order is None else moments.order
        out[rows] = np.where(places < 0, UNDATED, self.moments[places])
        return out

    def _places(self, rule: LookBack, ascending: Array) -> Array:
        calendar, places = self.scale.calendar, np.empty(len(ascending), np.int64)
        look_back(self.moments, ascending, calendar.length, calendar.regular, *rule, places)
        return places

    def thinned(self, rules: Sequence[LookBack], wanted: Array) -> "History":
        """Only what the rules need at the `wanted` moments, which ascend."""
        kept = np.zeros(len(self.moments) + 1, bool)  # The last is for moments with no past.
        if self.scale.calendar.regular:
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
