"""Rows in time. Those of one time may be alike, and so may those of neighbouring times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from scorewell.aliases import Array
from scorewell.columns.calendar import as_numbers
from scorewell.columns.labels import distinct
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map
from scorewell.kernels.units import find_periods
from scorewell.summaries.sampling import FLAT, Plan, Sampling, Variation, sampling_of, unit_length
from scorewell.summaries.segments import Layout
from scorewell.summaries.serial import Tie, long_run, tie_of
from scorewell.summaries.units import BUCKETS, EXACT_UNITS, Arrangement, Units, affordable_units

MOST_PERIODS = 512
"""Neighbouring times share a period beyond this. It leaves ample terms for a variance."""
FEWEST_CELLS = 256
"""In a group's grid of periods and columns, however many groups there are."""
FEWEST_COLUMNS = 8
"""Enough for a group that lies within one period to have an interval."""
SPANS = 40
"""Of time, when rows that follow one another are dealt out to be searched or held out."""


class TimeEffect(NamedTuple):
    """What dependence in time does to a variance that ignores it."""

    factor: Array
    freedom: Array
    """The most degrees of freedom that the variance then has."""

    def inflation(self, tail: float) -> Array:
        """How many rows are worth one independent row, to a limit with this chance beyond it."""
        return np.asarray(self.factor * (stdtrit(self.freedom, tail) / ndtri(tail)) ** 2)


@dataclass(frozen=True, kw_only=True, eq=False)
class InTime(Sampling):
    """A unit is a cell of a grid, whose rows are periods and whose columns are clusters.

    With no clusters, each period's rows are dealt out to the columns. The variance is that of the
    rows or the clusters, with whatever more the periods show.
    """

    apart: Sampling
    """How the rows depend on each other, time apart."""
    starts: Array
    """The first time of each period, as from `as_numbers`."""
    sizes: Array | None
    """The rows in each period, if every row's time has been seen."""
    tie: Tie = Tie.NONE
    """What the rows' errors show, which then counts for every metric."""

    @property
    def clustered(self) -> bool:
        return self.apart.clustered

    @property
    def independent(self) -> bool:
        return False

    @property
    def method_suffix(self) -> str:
        return f"{self.apart.method_suffix} in time"

    @property
    def how_to_grow(self) -> str:
        return self.apart.how_to_grow + ("" if self.tie is Tie.NONE else ", over a longer time")

    def plan(self, group_rows: Array, classes: int, seed: int) -> Plan:
        """Rows or clusters are kept apart if the grid has room, and else are hashed."""
        room = min(EXACT_UNITS, max(FEWEST_CELLS, affordable_units(len(group_rows), classes)))
        if self.clustered:
            members = int(self.apart.members(group_rows).max())
            coarse = self._in_periods(room // min(members, isqrt(room)))
        else:
            coarse = self._in_periods(room // FEWEST_COLUMNS)
            members = room + 1 if coarse.sizes is None else int(coarse.sizes.max())
        periods = len(coarse.starts)
        columns = members
        if periods * members > room:
            columns = (room if self.clustered else min(room, BUCKETS)) // periods
        return Plan(coarse, Units(columns, np.full(len(group_rows), columns < members), seed))

    def _in_periods(self, most: int) -> "InTime":
        if len(self.starts) <= most:
            return self
        kept = np.arange(most) * len(self.starts) // most
        sizes = None if self.sizes is None else np.add.reduceat(self.sizes, kept)
        return replace(self, starts=self.starts[kept], sizes=sizes)

    def arrange(
        self, observations: Observations, units: Units, groups: Array | None, earlier: Array | None
    ) -> Arrangement:
        rows, periods = len(observations), len(self.starts)
        places = self.periods_of(observations)
        if groups is not None:
            places += groups.astype(np.int32) * periods
        keys = self.apart.keys(observations)
        if keys is None and units.hashed.any():
            first = 0 if earlier is None else int(earlier.sum())
            keys = np.arange(first, first + rows)
        by_period = replace(units, hashed=units.hashed.repeat(periods))
        arrangement = by_period.arrange(rows, places, keys)
        return replace(arrangement, layout=Layout(arrangement.layout.edges, len(units.hashed)))

    def periods_of(self, observations: Observations) -> Array:
        assert observations.times is not None
        return periods_of(as_numbers(observations.times), self.starts)

    def count(self, filled: Array) -> Array:
        if self.clustered:
            filled = np.asarray(self._grid(filled).any(1))
        return self.apart.count(filled)

    def most_clusters(self, filled: Array) -> Array:
        """If they share the grid's columns, the empty columns show how many they are."""
        columns, used = filled.shape[1] // len(self.starts), self.count(filled)
        everywhere = self.apart.members(used)
        if (everywhere <= columns).all():
            return used
        with np.errstate(divide="ignore"):
            return np.asarray(np.minimum(-columns * np.log1p(-used / columns), everywhere))

    def pools(self, units: int, most: int) -> Array:
        """The grid must stay as it is."""
        return np.arange(units)

    def variation(self, influence: Array, units: Array) -> Variation:
        timeless = self.timeless(influence, units)
        factor, most = self._effect(influence, timeless.variance)
        # Rows that are alike come together, so that influential ones are fewer and larger.
        freedom = np.minimum(timeless.freedom / factor, most)
        most = np.minimum(timeless.most_freedom, most)
        return Variation(timeless.variance * factor, timeless.skew * factor, freedom, most)

    def effect(self, terms: Array, units: Array) -> TimeEffect:
        """For sums of `terms`, which are arranged like influences."""
        return self._effect(terms, self.timeless(terms, units).variance)

    def worth(self, influence: Array, units: Array, confidence: float) -> Array:
        """Korn and Graubard's (1998) share. With no influence to show it, a row's run decides."""
        factor, freedom = self.effect(influence, units)
        factor = np.where(np.abs(influence).max(1) > FLAT, factor, self.unseen_run**2)
        return 1 / TimeEffect(factor, freedom).inflation((1 - confidence) / 2)

    def shared(self, influence: Array, units: Array) -> Array:
        """Those of the clusters, and those of stretches of time that are nearly independent.

        Time counts by the part of the variance that it adds, and by how much of it a group spans.
        """
        grid, (factor, freedom) = self._grid(influence), self.effect(influence, units)
        by_period, periods = grid.sum(2), len(self.starts)
        tied = freedom[factor > 1]
        stretches = int(min(np.median(tied) + 1, periods)) if len(tied) else 1
        by_stretch = np.add.reduceat(by_period, np.arange(stretches) * periods // stretches, 1)
        filled = np.abs(by_period) > FLAT
        span = 1 - (filled.argmax(1) + filled[:, ::-1].argmax(1)) / periods
        # With no clusters, the stretches' own correlation already reflects the rows' noise.
        of_time = span * (1 - 1 / (factor if self.clustered else factor**2))
        terms = [unit_length(by_stretch) * np.sqrt(of_time)[:, None]]
        if self.clustered:
            terms.append(unit_length(grid.sum(1)) / np.sqrt(factor)[:, None])
        return np.hstack(terms)

    def _grid(self, by_unit: Array) -> Array:
        return by_unit.reshape(len(by_unit), len(self.starts), -1)

    def timeless(self, influence: Array, units: Array) -> Variation:
        if self.clustered:
            # Each cell was left out alone, which shows less than leaving out its cluster would.
            scale = np.sqrt(units / np.maximum(units - 1, 1))
            influence = self._grid(influence).sum(1) * scale[:, None]
        return self.apart.variation(influence, units)

    def _effect(self, influence: Array, timeless: Array) -> TimeEffect:
        found = long_run(self._grid(influence), self.tie)
        total = np.maximum(timeless, found.variance)
        if self.clustered:  # What lies within both a cluster and a period must count only once.
            total = np.maximum(total, timeless + found.variance - found.within)
        with np.errstate(all="ignore"):
            factor = np.where(timeless > 0, total / timeless, 1)
            freedom = np.where(found.variance > 0, found.terms * total / found.variance, np.inf)
        return TimeEffect(factor, freedom)


def periods_of(values: Array, starts: Array) -> Array:
    """The place of the last of the ascending `starts` that each value has reached, or 0."""
    out = np.zeros(len(values), np.int32)
    parallel_map(
        lambda part: find_periods(values[part], starts, out[part]), chunks(len(out), SMALL_CHUNK)
    )
    return out


def in_time(apart: Sampling, models: Sequence[Observations], rows: int) -> Sampling:
    """For `models` that have the same rows: all the `rows`, or a random sample of them."""
    times = models[0].times
    if times is None:
        return apart
    ordered = np.sort(as_numbers(times))
    starts = distinct(ordered)
    if len(starts) > MOST_PERIODS:
        starts = np.unique(ordered[np.arange(MOST_PERIODS) * len(ordered) // MOST_PERIODS])
    sizes = np.diff(ordered.searchsorted(starts), append=rows) if len(times) == rows else None
    sampling = InTime(
        weighted=apart.weighted,
        weight_scale=apart.weight_scale,
        widening=apart.widening,
        apart=apart,
        starts=starts,
        sizes=sizes,
    )
    return _with_tie(sampling, models)


def _with_tie(sampling: InTime, models: Sequence[Observations]) -> InTime:
    errors = np.array([gap for each in models for gap in each.rows.task.row_gaps(each.rows)])
    if (weight := models[0].rows.weight) is not None:
        errors = (errors - np.average(errors, 1, weight)[:, None]) * (weight / weight.max())
    of_rows = replace(sampling, apart=Sampling())
    _, units = of_rows.plan(np.array([len(models[0])]), classes=0, seed=0)
    sums = _by_unit(of_rows.arrange(models[0], units, None, None), errors)
    tie = tie_of(sums.reshape(len(sums), len(sampling.starts), -1))
    factors, _ = replace(of_rows, tie=tie).effect(sums, np.full(len(sums), units.count + 1))
    return replace(sampling, tie=tie, unseen_run=float(np.sqrt(factors.max())))


def _by_unit(arrangement: Arrangement, terms: Array) -> Array:
    """The sums of (series, row) `terms` about their means, arranged like influences."""
    of_row, units = arrangement.segments.astype(np.intp), arrangement.layout.units
    return np.array([np.bincount(of_row, own - own.mean(), units) for own in terms])


def plan_alone(observations: Observations, seed: int = 0) -> Plan:
    """For some rows as one group, taken on their own."""
    rows = observations.rows
    apart = sampling_of(Census.of(len(rows), rows.weight, observations.clusters, ()))
    sampling = in_time(apart, [observations], len(rows))
    return sampling.plan(np.array([len(rows)]), rows.task.breadth, seed)


class Timing:
    """What time does to the tests that are made on rows in memory. With no times, nothing."""

    def __init__(self, observations: Observations) -> None:
        self.observations, self.sampling = observations, None
        sampling, units = (None, None) if observations.times is None else plan_alone(observations)
        if isinstance(sampling, InTime) and units is not None:
            self.sampling = sampling
            self.arrangement = sampling.arrange(observations, units, None, None)

    def effect(self, terms: Array) -> TimeEffect:
        """On the sum of each series of (series, row) `terms`."""
        if self.sampling is None:
            return TimeEffect(np.ones(len(terms)), np.full(len(terms), np.inf))
        units = self.sampling.count(self.arrangement.layout.sizes > 0)
        return self.sampling.effect(_by_unit(self.arrangement, terms), units.repeat(len(terms)))

    def effect_on_contrast(self, weights: Array, values: Array) -> TimeEffect:
        """On `weights @ values`, where the weights sum to 0 and set some rows against others.

        If those rows lie close together in time, they cannot show how much their own mean could
        vary. So the weights are also tried at every shift in time.
        """
        own = self.effect(np.array([weights * values, values]))
        if self.sampling is None or self.sampling.tie is Tie.NONE or not values.any():
            return TimeEffect(own.factor[:1], own.freedom[:1])
        periods = self.sampling.periods_of(self.observations)
        means = np.bincount(periods, values) / np.bincount(periods)
        spectrum = np.fft.fft(np.bincount(periods, weights)) * np.fft.fft(means)
        over_shifts = np.sum(np.abs(spectrum[1:]) ** 2) / len(means) ** 2
        factor = over_shifts / (weights @ weights * values.var())
        return TimeEffect(np.maximum(own.factor[:1], factor), own.freedom.min(keepdims=True))

    def parts(self) -> Array:
        """A code for each row, so that rows which depend on each other mostly share one."""
        clusters = self.observations.cluster_codes
        if clusters is not None:
            return clusters
        if self.sampling is None or self.sampling.tie is Tie.NONE:
            return np.arange(len(self.observations))
        periods = len(self.sampling.starts)
        spans = periods if self.sampling.tie is Tie.WITHIN_PERIODS else min(periods, SPANS)
        return np.asarray(self.sampling.periods_of(self.observations) * spans // periods)
