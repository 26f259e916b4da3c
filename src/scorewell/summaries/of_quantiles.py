"""Summaries of outcomes against their predicted quantiles. One pass gives them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.levels import DIGITS, central_ranges
from scorewell.kernels.levels import quantile_sums
from scorewell.kernels.threads import SMALL_CHUNK
from scorewell.summaries.base import BAD_ERROR, Reduction, Summaries, Summary, Summed, without_each
from scorewell.summaries.batch import Batch
from scorewell.summaries.losses import Losses
from scorewell.summaries.of_losses import LossSums
from scorewell.summaries.segments import reduce_segments, segments_adjacent

LOSS_FROM_MISSES = 0.5
"""The part of an extreme quantile's loss that outcomes beyond it may make up. For a true 99%
quantile it is 0.13 if they are normal, and 0.37 if they are log-normal."""


class LevelTotals(NamedTuple):
    """Weighted sums, with the axes (group, unit, level)."""

    weight: Array
    loss: Array
    excess: Array
    """Of the quantile over the outcome."""
    below: Array
    reached: Array
    """The outcomes below the quantile, or on it."""
    inside: Array
    """For the lower limit of a central range: the outcomes between its limits."""
    covered: Array
    """Those, and the ones on a limit."""
    crossed: Array
    """The rows in which the next level's quantile is the lower."""


def _level_sums(batch: Batch) -> Array:
    rows, levels = batch.rows, batch.task.levels
    partners = np.arange(len(levels))
    for low, high in central_ranges(levels).values():
        partners[low] = high
    reduce = partial(quantile_sums, np.array(levels), partners)
    shape, columns = (len(LevelTotals._fields), len(levels)), (rows.truth, rows.pred, rows.weight)
    sums = reduce_segments(reduce, shape, batch.layout.edges, columns, SMALL_CHUNK)
    return batch.by_unit(segments_adjacent(sums))


LEVEL_SUMS = Summed(_level_sums)


def level_totals(summaries: Summaries) -> LevelTotals:
    return summaries.once(
        LevelTotals, lambda: LevelTotals._make(np.moveaxis(summaries[LEVEL_SUMS], 2, 0))
    )


def lower_limit(held: float) -> float:
    """The level at which the central range that should hold this share begins."""
    return round((1 - held) / 2, DIGITS)


class _Mean(Summary):
    """The weight and the total of one figure, which is taken from the sums of the levels."""

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return (LEVEL_SUMS,)

    def figure(self, totals: LevelTotals, levels: Sequence[float]) -> Array:
        raise NotImplementedError

    def by_unit(self, summaries: Summaries) -> Losses:
        totals = level_totals(summaries)
        return Losses(totals.weight[..., 0], self.figure(totals, summaries.task.levels))

    def total(self, summaries: Summaries) -> Losses:
        return self.by_unit(summaries).pooled(1)

    def leave_one_out(self, summaries: Summaries) -> Losses:
        return without_each(summaries.total(self), self.by_unit(summaries))

    def _with_row(self, summaries: Summaries, times_mean: float) -> Losses:
        """With one more row, whose value is that many times the mean; and then with one of 0."""
        total: Losses = summaries.total(self)
        return total.with_row_of_mean_times((times_mean, 0), effective_rows(summaries))


@dataclass(frozen=True)
class Pinball(_Mean):
    unseen_row = LossSums.unseen_row
    every_row_differs = True

    level: float | None = None
    """None stands for the mean over them all."""

    def figure(self, totals: LevelTotals, levels: Sequence[float]) -> Array:
        if self.level is None:
            return np.asarray(totals.loss @ np.full(len(levels), 1 / len(levels)))
        return totals.loss[..., levels.index(self.level)]

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Losses:
        """At a level near 0 or 1, much of the loss is from misses too rare to be seen."""
        return self._with_row(summaries, self._cost_of_miss(summaries))

    def with_extreme_rows(self, summaries: Summaries) -> Losses:
        worst = max(BAD_ERROR, self._cost_of_miss(summaries))
        return self._with_row(summaries, worst)

    def _cost_of_miss(self, summaries: Summaries) -> float:
        """In mean losses."""
        levels = np.array(self.level or summaries.task.levels)
        return float(np.mean(LOSS_FROM_MISSES / np.minimum(levels, 1 - levels)))


@dataclass(frozen=True)
class Width(_Mean):
    every_row_differs = True

    held: float

    def with_extreme_rows(self, summaries: Summaries) -> Losses:
        return self._with_row(summaries, BAD_ERROR)

    def figure(self, totals: LevelTotals, levels: Sequence[float]) -> Array:
        low, high = central_ranges(levels)[self.held]
        return np.asarray(totals.excess[..., high] - totals.excess[..., low])


@dataclass(frozen=True)
class Share(_Mean):
    """Of the rows that one field of `LevelTotals` counts, at one level."""

    unseen_row = 0.5

    field: Literal["below", "reached", "inside", "covered"]
    level: float

    def figure(self, totals: LevelTotals, levels: Sequence[float]) -> Array:
        return np.asarray(getattr(totals, self.field)[..., levels.index(self.level)])

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Losses:
        """One that is counted, and one that is not. Heavy rows move a share most."""
        total: Losses = summaries.total(self)
        return total.with_row_of((1, 0), effective_rows(summaries))


def effective_rows(summaries: Summaries) -> Array:
    weights = level_totals(summaries).weight[..., 0]
    return summaries.once(effective_rows, lambda: summaries.layout.effective_rows(weights))
