"""What is normal for some statistics, each a mean over rows: their cycles, and how they vary.

Rows of one day, one hour or one cluster are alike, by a correlation that an analysis of variance of
the reference gives. A window's variance then follows from how many of its pairs of rows share one.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr, stdtr

from scorewell.aliases import Array
from scorewell.verbs.monitoring.selection import Exposure, Grid

# These are judgements. benchmarks/alarms.py measures the false and missed alarms that result.
CYCLE_LEVEL = 0.1
"""Of the test for a cycle. It is lax, since a false cycle only adds a little noise."""
FEWEST_DAYS = 4
"""With fewer, the reference cannot show how days differ."""
FREEDOM_OF_A_WEEK = 6
FEWEST_FOR_WEEKS = 14
LONGEST_MEMORY = 7
"""In days. A slower wander is a change, unless the reference is long enough to show it."""
MEMORIES_TO_SHOW = 25
"""How many times as long as a wander that reference must be."""
HEAVY_TAILS = 1.5
"""A few odd days or clusters make their variance this much less sure than normal ones would."""
FAR = 3
"""No alert comes of a smaller z-score, so its chance need not be exact."""
CLUSTER_BUCKETS = 1000

_DAYS, _HOURS, _CLUSTERS = range(3)
_AS_IT_IS = np.ones((1, 1))


class Expectation(NamedTuple):
    """By window and statistic. Variances are in units of one row's."""

    expected: Array
    own: Array
    """What days, hours and clusters add to the window's variance."""
    reference: Array
    """The variance of `expected`."""
    doubt: Array
    """The variance of the estimate of `own + reference`."""

    def tail(self, z: Array, total: Array) -> Array:
        """The chance of a z-score this high, when it was taken against a `total` variance."""
        freedom = 2 * total**2 / np.maximum(self.doubt, 1e-300)
        tail, far = ndtr(-z), (z > FAR) & (freedom < 1e6)
        tail[far] = stdtr(freedom[far], -z[far])
        return np.asarray(tail)

    def of(self, statistics: slice | Array | int) -> "Expectation":
        return Expectation._make(part[:, statistics] for part in self)


@dataclass(frozen=True)
class Cycle:
    """By weekday or by hour: what it adds to each statistic, and its share of the reference."""

    effects: Array
    shares: Array

    def scarcity(self, window_shares: Array) -> Array:
        """How many times fewer rows than the whole reference show what each window should be."""
        shares = np.maximum(self.shares, self.shares[self.shares > 0].min())
        return np.asarray(np.maximum(window_shares**2 @ (1 / shares), 1))


@dataclass(frozen=True)
class Usual:
    mean: Array
    variance: Array
    """Of one row."""
    likeness: Array
    """The correlations of two rows of one day, one hour and one cluster."""
    freedom: Array
    """Of each of those three."""
    memory: float
    """How many days are as one."""
    rows: float
    pairs: Array
    """The reference's own `Exposure.pairs`."""
    weekly: Cycle | None = None
    daily: Cycle | None = None

    @property
    def rests_on_few_days(self) -> bool:
        """Whether the variation between days was learnt from no more than a week's worth."""
        return bool(self.likeness[_DAYS].any() and self.freedom[_DAYS] <= FREEDOM_OF_A_WEEK)

    def spread(self, exposure: Exposure) -> Expectation:
        expected = np.tile(self.mean, (len(exposure.rows), 1))
        # Only a part of the reference shows what a weekday or an hour is like.
        of_weekdays = of_hours = np.ones(len(exposure.rows))
        if self.weekly:
            expected += exposure.weekdays @ self.weekly.effects
            of_weekdays = self.weekly.scarcity(exposure.weekdays)
        if self.daily:
            expected += exposure.hours @ self.daily.effects
            of_hours = self.daily.scarcity(exposure.hours)
        of_both, ones = of_weekdays + of_hours - 1, np.ones(len(of_hours))
        own, theirs = exposure.pairs.copy(), self.pairs[:, None] * [of_weekdays, of_both, ones]
        own[_DAYS] = np.minimum(self.memory * own[_DAYS], 1)
        theirs[_DAYS] *= self.memory
        # Memory is that of the days' means, so it also carries what each row adds to those alone.
        # With one row a day, that is all there is.
        days = 1 / (exposure.pairs[_DAYS] + 1 / exposure.rows)
        carried = (days.clip(1, self.memory) - 1) / exposure.rows
        carried_in_reference = (self.memory - 1) / self.rows
        unsure = 2 * HEAVY_TAILS / self.freedom
        doubt = ((own + theirs).T ** 2 * unsure) @ self.likeness**2
        return Expectation(
            expected=expected,
            own=own.T @ self.likeness + carried[:, None],
            reference=(of_both / self.rows + carried_in_reference)[:, None]
            + theirs.T @ self.likeness,
            doubt=doubt + (carried + carried_in_reference)[:, None] ** 2 * unsure[_DAYS],
        )

    @staticmethod
    def of(counts: Array, variance: Array, grid: Grid, design: Array = _AS_IT_IS) -> "Usual":
        """Each cell's sums are its `counts @ design`. The last statistic decides the memory."""
        rows = max(float(grid.sizes.sum()), 1e-300)
        mean = counts.sum(0)[: len(design)] @ design / rows
        usual = Usual(mean, variance, np.zeros((3, len(mean))), np.ones(3), 1.0, rows, np.zeros(3))
        if not len(grid.rows):
            return usual
        varies = variance > 0  # Or else rounding would pass for variation.
        by_day, by_hour, squares = grid.sums(counts, design * varies, mean * varies)
        usual, by_day = usual._with_hours(by_day, by_hour, squares, grid)
        return usual._with_days(by_day, grid.rows.sum(1), grid.weekday)

    def _with_hours(
        self, by_day: Array, by_hour: Array, squares: Array, grid: Grid
    ) -> tuple["Usual", Array]:
        """And what is left in each day without the daily cycle."""
        sizes, of_days, of_hours = grid.sizes[grid.sizes > 0], grid.rows.sum(1), grid.rows.sum(0)
        freedom = len(sizes) - len(of_days)
        if freedom < FEWEST_DAYS:
            return self, by_day
        within = squares - (1 / of_days) @ by_day**2
        beyond_days = by_hour - (grid.rows.T / of_days) @ by_day
        daily, spent = _cycle(beyond_days, of_hours, within, freedom)
        if daily:
            by_day = by_day - grid.rows @ daily.effects
            squares = squares - 2 * (daily.effects * by_hour).sum(0) + of_hours @ daily.effects**2
            within = squares - (1 / of_days) @ by_day**2
        usual = self._with_likeness(_HOURS, within, sizes, freedom - spent)
        return replace(usual, daily=daily), by_day

    def _with_days(self, left: Array, sizes: Array, weekday: Array | None) -> "Usual":
        if len(sizes) < FEWEST_DAYS:
            return self
        freedom, weekly, spent = len(sizes) - 1, None, 0
        if weekday is not None and len(sizes) >= min(FEWEST_FOR_WEEKS, 2 * len(set(weekday))):
            is_on = np.eye(7)[:, weekday]
            weekly, spent = _cycle(is_on @ left, is_on @ sizes, (1 / sizes) @ left**2, freedom)
            if weekly:
                left = left - sizes[:, None] * weekly.effects[weekday]
        memory = _memory(left[:, -1] / np.sqrt(sizes))
        usual = self._with_likeness(_DAYS, (1 / sizes) @ left**2, sizes, freedom - spent)
        usual.freedom[_DAYS] = max(usual.freedom[_DAYS] / np.sqrt(memory), 1)
        return replace(usual, weekly=weekly, memory=memory)

    def with_clusters(self, sums: Array, sizes: Array, pairs: float) -> "Usual":
        """From the sums in buckets of clusters, and the share of pairs of rows in one cluster."""
        if np.count_nonzero(sizes) < FEWEST_DAYS:
            return self
        left, shares = sums - np.outer(sizes, sums.sum(0) / sizes.sum()), sizes / sizes.sum()
        mean_square = (left**2).sum(0) / (self.rows * (1 - shares @ shares))
        likeness = self._excess(mean_square) / max(pairs * self.rows, 0.5)
        return self._with(_CLUSTERS, likeness, 1 / (shares @ shares) - 1, pairs)

    def _with_likeness(self, source: int, squares: Array, sizes: Array, freedom: int) -> "Usual":
        """The mean square between units is a row's variance, and more for each row beside it."""
        excess = self._excess(squares / max(freedom, 1))
        if source == _DAYS:  # A day's rows also share their hours.
            excess -= self.likeness[_HOURS] * self.pairs[_HOURS] * self.rows
        pairs = max(float(sizes @ sizes) / self.rows**2 - 1 / self.rows, 0)
        return self._with(source, excess / max(sizes.mean() - 1, 0.5), freedom, pairs)

    def _excess(self, mean_square: Array) -> Array:
        return np.asarray(mean_square / np.maximum(self.variance, 1e-300) - 1)

    def _with(self, source: int, likeness: Array, freedom: float, pairs: float) -> "Usual":
        changed = self.likeness.copy(), self.freedom.copy(), self.pairs.copy()
        for array, value in zip(
            changed, (likeness.clip(0, 1), max(freedom, 1), pairs), strict=True
        ):
            array[source] = value
        return replace(self, likeness=changed[0], freedom=changed[1], pairs=changed[2])


def _cycle(sums: Array, rows: Array, squares: Array, freedom: int) -> tuple[Cycle | None, int]:
    """The cycle, if any statistic shows one; and the freedom that it takes.

    The `sums` and `rows` are by weekday or by hour, and the `squares` are all the variation.
    """
    spent = int(np.count_nonzero(rows)) - 1
    if not 0 < spent <= freedom / 2:
        return None, 0
    effects = sums / np.maximum(rows, 1e-300)[:, None]
    between = rows @ effects**2
    within = squares - between
    ratio = between / spent / np.maximum(within / (freedom - spent), 1e-9 * between.max() + 1e-300)
    least, of_last = fdtrc(spent, freedom - spent, [ratio.max(), ratio[-1]])
    clear = min(least * len(ratio), of_last) < CYCLE_LEVEL / 2
    cycle = Cycle(effects, rows / rows.sum())
    return (cycle, spent) if clear else (None, 0)


def _memory(series: Array) -> float:
    """From the correlation of each day with the one before, if that is clear."""
    correlation = float(series[1:] @ series[:-1]) / max(float(series @ series), 1e-300)
    if correlation < 1.5 / np.sqrt(len(series)):
        return 1.0
    longest = max(LONGEST_MEMORY, len(series) / MEMORIES_TO_SHOW)
    return min((1 + correlation) / (1 - correlation), longest)
