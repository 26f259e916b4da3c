"""What is normal for one column, and the tests of its histograms for drift and for faults."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtri

from scorewell.aliases import Array
from scorewell.verbs.monitoring.bins import Bins, Histogram
from scorewell.verbs.monitoring.evidence import SURE, Change, Evidence, changes, equal_shares_z
from scorewell.verbs.monitoring.selection import Exposure
from scorewell.verbs.monitoring.usual import FAR, Expectation, Usual

# These are judgements, which docs/monitoring.md states and benchmarks/alarms.py tries out.
NEW_OF_MISSING = 1 / 3
"""New values matter at this part of the share at which missing ones do."""
MULTIPLE, RARE_OF_MOVED = 3, 0.2
"""A category also matters if it multiplies, by at least this part of the drift that matters."""
CATEGORY_Z = 2
"""A category counts towards the size of a drift from here, or the noise in many would add up."""
STUCK = 0.15
"""The least share of rows, beyond the usual, that one value must take."""
NEW_SHARE, MOST_NEW_LIKENESS = 0.05, 0.1
"""New values are taken to come together as much as a bin of this share does, up to this limit."""

_MISSING, _NEW, _LOCATION = -3, -2, -1
"""The last statistics. Before them come each bin's share, and for numbers each running total."""


@dataclass(frozen=True)
class ColumnNorm:
    name: str
    bins: Bins
    reference: Array
    """Its packed histogram."""
    usual: Usual
    deviation: float = 0.0
    tied: Array | None = None
    """For predictions: the usual and the largest share of a day's rows that repeat one value."""

    @cached_property
    def before(self) -> Histogram:
        return Histogram(self.reference)

    @cached_property
    def design(self) -> Array:
        return design_of(self.bins, self.before)

    @property
    def discrete(self) -> bool:
        return self.bins.cuts is None or self.bins.codes


def design_of(bins: Bins, reference: Histogram) -> Array:
    """What a row in each bin adds to each statistic. A missing value adds only to `_MISSING`."""
    counts, each = reference.bins, np.eye(bins.count)
    new = counts == 0
    if bins.cuts is None:
        new = each[-1] > 0
    parts, location = [each[:, ~new]], each[0]
    if bins.cuts is not None:
        parts.append(each.cumsum(1)[:, ~new][:, :-1])
        rows = reference.present + 1
        location = ndtri((counts.cumsum() - counts / 2 + 0.5) / rows)  # Normal scores.
    return np.column_stack([*parts, np.zeros(bins.count), new, location])


def with_missing(design: Array, mean: Array) -> Array:
    """And a row for missing values, which stand in at the `mean` so as to move nothing else."""
    whole = np.vstack([design, mean])
    whole[-1, _MISSING] = 1
    return whole


def row_moments(design: Array, reference: Histogram) -> tuple[Array, Array]:
    """The mean of each statistic among the values, and its variance over all rows."""
    shares = reference.bins / max(reference.present, 1e-300)
    gone = float(reference.missing / max(reference.present + reference.missing, 1e-300))
    mean = shares @ design
    variance = shares @ (design - mean) ** 2 * (1 - gone)
    variance[_MISSING] = gone * (1 - gone)
    return mean, variance


def finished(usual: Usual, bins: Bins, seen_once: float) -> Usual:
    """With what the reference cannot show of its rare bins taken from its common ones.

    New values are as common as those that were `seen_once` (Good, 1953).
    """
    mean, likeness = usual.mean.copy(), usual.likeness.copy()
    own = slice(0, min(bins.count, len(mean) + _MISSING))
    varies = usual.variance[own] > 0
    if varies.any():
        typical = np.median(likeness[:, own][:, varies] / usual.variance[own][varies], axis=1)
        floor = np.minimum(typical[:, None] * usual.variance[own], likeness[:, own].max(1)[:, None])
        likeness[:, own] = np.maximum(likeness[:, own], floor)
        likeness[:, _NEW] = np.minimum(typical * NEW_SHARE, MOST_NEW_LIKENESS)
    mean[_NEW] += seen_once
    weekly, daily = (  # They are most of a saved profile, and need few digits.
        cycle and replace(cycle, effects=cycle.effects.astype(np.float16))
        for cycle in (usual.weekly, usual.daily)
    )
    return replace(usual, mean=mean, likeness=likeness, weekly=weekly, daily=daily)


class Counted(NamedTuple):
    """Some windows of one column."""

    counts: Histogram
    exposure: Exposure

    @staticmethod
    def unpack(packed: Array) -> "Counted":
        width = Exposure.WIDTH
        return Counted(Histogram(packed[:, :-width]), Exposure(packed[:, -width:]))

    def only(self, which: Array) -> "Counted":
        return Counted(Histogram(self.counts.packed[which]), Exposure(self.exposure.packed[which]))


class Seen(NamedTuple):
    """Each statistic in some windows, beside what is usual for such windows."""

    value: Array
    rows: Array
    spread: Expectation

    @staticmethod
    def of(norm: ColumnNorm, windows: Counted) -> "Seen":
        counts = windows.counts
        rows = np.repeat(counts.present[:, None], norm.design.shape[1], 1)
        sums = counts.bins @ norm.design
        sums[:, _MISSING], rows[:, _MISSING] = counts.missing, counts.present + counts.missing
        return Seen(sums / rows, rows, norm.usual.spread(windows.exposure))

    @property
    def gaps(self) -> Array:
        return np.asarray(self.value - self.spread.expected)

    @property
    def variance(self) -> Array:
        """Of the gaps, in units of one row's."""
        return np.asarray(1 / self.rows + self.spread.own + self.spread.reference)

    def part(self, statistics: slice | int) -> "Seen":
        return Seen(self.value[:, statistics], self.rows[:, statistics], self.spread.of(statistics))

    def only(self, windows: Array) -> "Seen":
        spread = Expectation._make(each[windows] for each in self.spread)
        return Seen(self.value[windows], self.rows[windows], spread)

    def share_z(self) -> Array:
        """For shares: as if of the fewer independent rows that window and reference are worth."""
        rows, theirs = 1 / (1 / self.rows + self.spread.own), 1 / self.spread.reference
        expected = self.spread.expected.clip(0, 1)
        return equal_shares_z(self.value * rows, rows, expected * theirs, theirs)

    def p_values(self, z: Array) -> Array:
        return 2 * self.spread.tail(z, self.variance)


def moved(norm: ColumnNorm, seen: Seen) -> Array:
    """By window: the share of the distribution that has moved. NaN if it has no values."""
    if norm.bins.cuts is not None:
        running = seen.gaps[:, _bin_count(norm) : _MISSING]
        return np.asarray(np.maximum(np.abs(running).max(1, initial=0), seen.gaps[:, _NEW]))
    each = seen.part(slice(0, _MISSING))
    gaps = np.where(each.share_z() < CATEGORY_Z + _bin_count(norm) ** 0.25 - 1, 0, each.gaps)
    return np.asarray(np.maximum(gaps.clip(0).sum(1), np.abs(gaps.clip(max=0).sum(1))))


def _bin_count(norm: ColumnNorm) -> int:
    """Of the statistics that are one bin's share."""
    shares = norm.design.shape[1] + _MISSING
    return int(shares if norm.bins.cuts is None else (shares + 1) // 2)


def drifts(
    norm: ColumnNorm, packed: Array, alone: Seen, least: float, level: Array, ready: Array
) -> Iterator[Change]:
    """The windows in which a share of at least `least` has moved. `alone` is what each shows."""

    def test(sums: Array) -> Evidence:
        seen = alone if sums is packed else Seen.of(norm, Counted.unpack(sums))
        shares, singles = seen.part(slice(0, _MISSING)), slice(0, _bin_count(norm))
        variance = norm.usual.variance[:_MISSING]
        gaps = seen.gaps
        sizes = np.abs(gaps[:, :_MISSING])
        sure = sizes - SURE * np.sqrt(shares.spread.own * variance)
        size, p_value = sure.max(1, initial=0) / least, np.ones(len(sums))
        if norm.bins.cuts is None:
            doubt = sizes.max(1, initial=0) - sure.max(1, initial=0)
            size = np.maximum(size, (moved(norm, seen) - doubt) / least)
        if norm.discrete:
            multiplied = shares.value[:, singles] >= MULTIPLE * shares.spread.expected[:, singles]
            rare = (sure[:, singles] * multiplied).max(1, initial=0) / (RARE_OF_MOVED * least)
            size = np.maximum(size, rare)
        far = (gaps**2 > FAR**2 * seen.variance * norm.usual.variance).any(1)
        matter = np.flatnonzero((size >= 1) & far)  # Testing only these saves most of the time.
        if len(matter):
            p_value[matter] = _drift_p_value(norm, seen.only(matter))
        return Evidence(p_value, size, direction=gaps[:, :_MISSING])

    # A run of windows has moved no further than the furthest of them, and often none has.
    if norm.discrete or (np.abs(alone.gaps[ready, :_MISSING]) >= least).any():
        yield from changes(packed, test, level, ready)


def _drift_p_value(norm: ColumnNorm, seen: Seen) -> Array:
    """Of the share that stands out most; or for numbers, of their mean rank if that is clearer."""
    shares, location = seen.part(slice(0, _MISSING)), seen.part(_LOCATION)
    by_share = shares.p_values(shares.share_z()).min(1, initial=1) * shares.value.shape[1]
    if norm.discrete:
        return np.asarray(by_share)
    z = np.abs(location.gaps) / np.sqrt(location.variance * norm.usual.variance[_LOCATION])
    return np.asarray(2 * np.fmin(by_share, location.p_values(z)))


def gaps_in(
    norm: ColumnNorm, packed: Array, least: float, level: Array, ready: Array
) -> Iterator[Change]:
    """The windows whose share of missing values has changed."""
    if Counted.unpack(packed).counts.missing.any() or norm.before.missing:
        yield from _share_changes(norm, packed, _MISSING, least, level, ready)


def news_in(
    norm: ColumnNorm, packed: Array, least: float, level: Array, ready: Array
) -> Iterator[Change]:
    """The windows with too many values that the reference lacks."""
    if (Counted.unpack(packed).counts.bins @ norm.design[:, _NEW]).any():
        for change in _share_changes(norm, packed, _NEW, NEW_OF_MISSING * least, level, ready):
            if share_in(norm, change.sums, _NEW).gaps > 0:
                yield change


def _share_changes(
    norm: ColumnNorm, packed: Array, statistic: int, least: float, level: Array, ready: Array
) -> Iterator[Change]:
    def test(sums: Array) -> Evidence:
        seen = Seen.of(norm, Counted.unpack(sums)).part(statistic)
        sure = np.abs(seen.gaps) - SURE * np.sqrt(seen.spread.own * norm.usual.variance[statistic])
        return Evidence(seen.p_values(seen.share_z()), sure / least, seen.gaps[:, None])

    return changes(packed, test, level, ready)


def share_in(norm: ColumnNorm, sums: Array, statistic: int) -> Seen:
    return Seen.of(norm, Counted.unpack(sums[None])).part(statistic)


def usual_shares(norm: ColumnNorm, seen: Seen) -> Array:
    """Of each bin, in a window like the first of those that were seen."""
    count = _bin_count(norm)
    return np.asarray(norm.design[:, :count] @ seen.spread.expected[0, :count].clip(0))


def missing_shares(norm: ColumnNorm, sums: Array) -> tuple[float, float]:
    """In some windows, and what is usual."""
    seen = share_in(norm, sums, _MISSING)
    return seen.value.item(), max(seen.spread.expected.item(), 0.0)


def new_share(norm: ColumnNorm, sums: Array) -> float:
    return float(share_in(norm, sums, _NEW).value.item())


def faulty(seen: Seen, repeats: Array) -> Array:
    """By window: the share of rows that are missing, new or stuck, whichever is the largest."""
    gone, new = seen.value[:, _MISSING], seen.value[:, _NEW]
    return np.asarray(np.fmax(gone, np.fmax(new, repeats / seen.rows[:, _NEW])))


def stuck(norm: ColumnNorm, packed: Array, repeats: Array) -> Array:
    """P-values for holding one value too often. `repeats` is its rows, where that is suspected."""
    found, suspects = np.ones(len(packed)), np.flatnonzero(repeats)
    if not len(suspects):
        return found
    windows = Counted.unpack(packed).only(suspects)
    rows, repeats = windows.counts.present, np.minimum(repeats[suspects], windows.counts.present)
    each = Seen.of(norm, windows).part(slice(0, _bin_count(norm)))
    risen = np.where(each.gaps > STUCK, each.p_values(each.share_z()), 1).min(1, initial=1)
    p_value = np.where(repeats >= rows, risen, 1)
    if norm.tied is not None:
        usual, largest = norm.tied
        by_luck = (
            bdtrc(np.floor(repeats) - 2, np.ceil(rows).astype(int) - 1, usual) * rows / repeats
        )
        p_value = np.fmin(p_value, np.where(repeats / rows >= largest + STUCK, by_luck, 1))
    found[suspects] = p_value
    return found
