"""How much each unit moves a metric, and the limits that follow from that."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import stdtrit

from scorewell.aliases import Array
from scorewell.kernels.influences import all_within, both_limits, scale_and_centre
from scorewell.summaries.base import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import COUNTS, plus_each_cell, row_weights
from scorewell.summaries.sampling import FLAT, Sampling

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric


class Influence(NamedTuple):
    """What moves a metric in each group."""

    value: Array
    by_unit: Array
    """With an axis of units. For independent units, its squares sum to the variance."""
    units: Array
    """How many units have rows."""
    unseen_fall: Array
    """How far one more row, of the kind that does so most, would lower the value."""
    unseen_rise: Array


class Allowance(NamedTuple):
    """What a limit allows for. The figures were chosen with `benchmarks.coverage`."""

    unseen_row: float
    """The part of a row that was not seen. Jeffreys' interval for a proportion allows a half."""
    skewed_units: float = 1.5
    """Typical influential units, on the side of the longer tail."""
    least_freedom: float = 1.0


def influence_on(metric: "Metric", summaries: Summaries) -> Influence:
    """The delete-one-unit jackknife of a metric in each group."""
    value, summary = metric.values(summaries), metric.source
    if folds := summaries.folds(summary):
        return _influence_on_mean(metric, value, folds, summaries.filled_units)
    without = metric.apply(summaries.leave_one_out(summary))
    by_unit = unit_influences(value, without, summaries.filled, summary.leverage(summaries))
    flawless = all_within(by_unit, FLAT)
    fall = rise = np.zeros(len(value))
    unseen = partial(summary.with_unseen_rows, summaries, flawless)
    if (more := summaries.once(("unseen rows", summary, flawless.tobytes()), unseen)) is not None:
        fall, rise = _largest_changes(value, metric.apply(more))
    return Influence(value, by_unit, summaries.filled_units, fall, rise)


def _influence_on_mean(
    metric: "Metric", mean: Array, folds: Sequence[Summaries], units: Array
) -> Influence:
    """On the mean over the folds.

    A fold's own influences add up to zero, so they hide how the folds differ, which is all that
    there is to see if a fold is one cluster or has one positive row. So each fold's distance from
    the mean is shared out among its units too.
    """
    by_fold = [influence_on(metric, fold) for fold in folds]
    count = np.maximum(sum(~np.isnan(each.value) for each in by_fold), 1)
    by_unit = np.zeros(by_fold[0].by_unit.shape)
    for fold, found in zip(folds, by_fold, strict=True):
        leverage = metric.source.leverage(fold)
        say = np.square(fold.layout.sizes if leverage is None else leverage, dtype=np.float64)
        distance = (found.value - mean) * np.sqrt(count / np.maximum(count - 1, 1))
        shared_out = say * (distance / say.sum(1))[:, None]
        by_unit += np.nan_to_num(found.by_unit + shared_out) / count[:, None]
    # One more row would fall in a typical fold, which has a share of the mean.
    fall = sum(each.unseen_fall for each in by_fold) / count**2
    rise = sum(each.unseen_rise for each in by_fold) / count**2
    return Influence(mean, by_unit, units, fall, rise)


class RowEffect(NamedTuple):
    """How far one more row, as bad or as good as a row can be, would move a metric."""

    fall: float = 0.0
    rise: float = 0.0


def extreme_row_effect(metric: "Metric", summaries: Summaries) -> RowEffect:
    """For a single group."""
    if folds := summaries.folds(metric.source):  # The row falls in one of them.
        fall, rise = np.mean([extreme_row_effect(metric, fold) for fold in folds], 0) / len(folds)
        return RowEffect(float(fall), float(rise))
    with np.errstate(all="ignore"):
        more = summaries.once(
            (RowEffect, metric.source), lambda: metric.source.with_extreme_rows(summaries)
        )
    if more is None:
        return RowEffect()
    fall, rise = _largest_changes(metric.values(summaries), metric.apply(more))
    return RowEffect(float(fall[0]), float(rise[0]))


def influence_by_class(metric: "Metric", summaries: Summaries) -> Influence:
    """The same for each class of a single group, in place of the groups."""
    total = Counts._make(cell[0] for cell in summaries.total(COUNTS))
    value = metric.apply(total)
    without = metric.apply(summaries.leave_one_out(COUNTS))[0].T
    filled = summaries.filled.repeat(len(without), 0)
    own_weight = row_weights(summaries)[0]
    others_weight = np.full(len(own_weight), np.average(own_weight, weights=total.actual))
    more = plus_each_cell(total, own_weight, others_weight)
    fall, rise = _largest_changes(value, metric.apply(more))
    by_unit = unit_influences(value, without, filled)
    return Influence(value, by_unit, summaries.sampling.count(filled), fall, rise)


def unit_influences(
    value: Array, without: Array, filled: Array, leverage: Array | None = None
) -> Array:
    """From a metric's value, and its values `without` each unit.

    Where the metric needs a unit in order to exist, the unseen row stands in for it.
    """
    assert len(value) == len(filled)
    influences = np.empty(filled.shape)
    influences[:] = without
    scale_and_centre(value, influences, filled, leverage)
    return influences


def _largest_changes(value: Array, candidates: Array) -> tuple[Array, Array]:
    changes = candidates - value[:, None]
    return np.fmax.reduce(-changes, 1, initial=0), np.fmax.reduce(changes, 1, initial=0)


def jackknife_limits(
    influence: Influence,
    sampling: Sampling,
    allowance: Allowance,
    bounds: tuple[float, float],
    confidence: float,
) -> tuple[Array, Array]:
    """The low and high limits, within the `bounds` of the metric."""
    variation = sampling.variation(influence.by_unit, influence.units)
    freedom = np.maximum(variation.freedom, 1.0)
    if allowance.least_freedom > 1:
        freedom = np.maximum(freedom, np.minimum(variation.most_freedom, allowance.least_freedom))
    quantile = stdtrit(freedom, 0.5 + confidence / 2)
    unseen = influence.unseen_fall, influence.unseen_rise
    by_group = np.array([influence.value, variation.variance, variation.skew, quantile, *unseen])
    limits, (low, high) = np.empty((2, len(quantile))), bounds
    run, row, units = sampling.unseen_run, allowance.unseen_row, allowance.skewed_units
    both_limits(by_group, float(run), float(row), float(units), float(low), float(high), limits)
    return limits[0], limits[1]
