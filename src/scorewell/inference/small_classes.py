"""Where an average over small classes would stand if every class had unlimited rows.

Three things move it: a class's own value is biased when its rows are few, a class that is never
predicted has no precision to show, and the rarest classes are not in the sample at all. Rows cannot
settle the last two, so each function gives a range. Sampling error is not part of it.

The constants were chosen on other populations than those of `benchmarks.classes`, which checks
them. `docs/classes.md` describes both.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.summaries.base import Summaries, mean_over_folds
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import COUNTS, class_weights, row_weights

ClassFormula = Callable[[Counts], Values]
"""Each class's value, or NaN where its counts give none."""

JACKKNIFE_MULTIPLES = (0.7, 1.6)
"""The least and the most that the true bias is, in multiples of the jackknife's estimate."""
STEEP_TAIL = 3
"""The power by which the missed classes outgrow Chao's estimate, as those seen once dominate."""
STEEPNESS_ERRORS = 2
"""The standard errors by which a tail may be steeper than it looks."""
UNSEEN_FALL = 0.15
"""Unseen classes may lose this part of the rarest seen classes' value, and their own share more."""
UNSEEN_RISE = 0.5
"""They are seldom better: they may close this part, times their share, of the gap up to 1."""
PRECISION_DECAY = 0.75
"""The bias of a class's average precision falls as its number of rows to this power."""


class Plausible(NamedTuple):
    """By group, the range of population values that these very rows would be typical of."""

    low: Array
    high: Array
    unseen: Array
    """The share of the average that may belong to classes with no rows."""
    unpredicted: Array
    """The share that belongs to classes which are predicted too seldom to have a value."""


class _ByClass(NamedTuple):
    """With the axes (group, class). A value that is undefined counts as 0."""

    value: Array
    bias: Array
    """The jackknife's estimate."""
    fragile: Array
    """Whether the value rests on a single unit."""
    blank: Array
    """The chance that a class with rows but no value would get one from more rows."""
    held_out: Array
    """The sum, over the class's rows, of its value without the row's own unit."""
    lost: Array
    """The weight of the rows without whose unit the class would have no value."""


def macro_average(formula: ClassFormula, summaries: Summaries) -> Plausible:
    """For the mean of the classes' values."""
    classes, present = _by_class(formula, summaries), class_weights(summaries) > 0
    value, unpredicted = _mean(classes.value, present), _mean(classes.blank, present)
    low, high = _less_bias(value, _mean(classes.bias, present))
    # A class with no rows is like one that has lost its only row, and then scores 0 if it is still
    # predicted. So it takes after the classes of one row that would have no value left.
    rarest = _mean(classes.value * classes.fragile, _units_of_class(summaries) == 1)
    seen = Plausible(low, high + unpredicted, np.zeros(len(value)), unpredicted)
    return _with_unseen(seen, summaries, rarest, rarest)


def weighted_average(formula: ClassFormula, summaries: Summaries) -> Plausible:
    """For the mean that counts each class by its size.

    A row that adds to its class's weight also adds to its hits. Scoring each row by the other
    units' rows removes that bias, and leaves the rows of one-row classes to stand for the unseen.
    """
    classes, weights = _by_class(formula, summaries), class_weights(summaries)
    total = weights.sum(1)
    low, high = _less_bias(classes.held_out.sum(1) / total, _mean(classes.bias, weights))
    lost, unpredicted = classes.lost.sum(1) / total, _mean(classes.blank, weights)
    return Plausible(low, high + lost + unpredicted, lost, unpredicted)


def macro_roc_auc(areas: Array, summaries: Summaries) -> Plausible:
    """From each (group, class)'s area, which has no bias. Only the unseen classes move the mean."""
    units = _units_of_class(summaries)
    value, rarest = _mean(areas, units > 0), _mean(areas, units == 1)
    none = np.zeros(len(value))
    return _with_unseen(Plausible(value, value, none, none), summaries, rarest, rarest, chance=0.5)


def macro_average_precision(areas: Array, summaries: Summaries) -> Plausible:
    """From each (group, class)'s area, which is too high as each row counts itself as a hit.

    The ranks' jackknife is linear and cannot show this bias, so it is bounded by a curve that lies
    above it for normal scores, with 20 to 2,000 classes of 1 to 100 rows.
    """
    units = _units_of_class(summaries)
    sizes = units
    if not summaries.sampling.clustered:  # A unit may be a bucket of many rows.
        sizes = class_weights(summaries) / row_weights(summaries)
    smallness = np.where(units > 0, np.maximum(sizes, 1) ** -PRECISION_DECAY, 0)

    value, rarest = _mean(areas, units > 0), _mean(areas, units == 1)
    bias = _mean(smallness, units > 0) * _bias_of_one_row(_mean(areas, smallness))
    none = np.zeros(len(value))
    seen = Plausible(value - bias, value, none, none)
    return _with_unseen(seen, summaries, np.maximum(rarest - _bias_of_one_row(rarest), 0), rarest)


def _bias_of_one_row(area: Array) -> Array:
    return np.asarray(np.sqrt(area) * (1 - area))


def average_precision_in_folds(value: Array, folds: Sequence[Summaries]) -> Array:
    """By group, how much more of that bias a mean over folds has than one ranking would."""
    count = folds[0].task.scores_per_row
    sizes = np.array([(class_weights(fold) / row_weights(fold))[:, -count:] for fold in folds])
    in_folds = np.where(sizes > 0, np.maximum(sizes, 1) ** -PRECISION_DECAY, np.nan)
    together = np.maximum(np.nansum(sizes, 0), 1) ** -PRECISION_DECAY
    excess = _mean(mean_over_folds(in_folds) - together, np.nansum(sizes, 0) > 0)
    return np.asarray(excess * _bias_of_one_row(value))


def _by_class(formula: ClassFormula, summaries: Summaries) -> _ByClass:
    def compute() -> _ByClass:
        value = formula(summaries.total(COUNTS))
        without = formula(summaries.leave_one_out(COUNTS))
        defined, actual = ~np.isnan(value), summaries[COUNTS].actual
        vanishes = np.isnan(without)
        changes = np.where(vanishes, 0, without - value[:, None])
        lost = np.einsum("guk,guk->gk", actual, vanishes) * defined
        value, weights = np.nan_to_num(value), class_weights(summaries)
        return _ByClass(
            value=value,
            bias=changes.sum(1) * (1 - 1 / summaries.filled.sum(1, keepdims=True)),
            fragile=vanishes.any(1),
            blank=_chance_of_a_value(~defined & (weights > 0), summaries),
            held_out=value * (weights - lost) + np.einsum("guk,guk->gk", actual, changes),
            lost=lost,
        )

    return summaries.once((_ByClass, formula), compute)


def _chance_of_a_value(blank: Array, summaries: Summaries) -> Array:
    """A model may ignore classes for good. If it predicts few just once, it has missed few."""
    if not blank.any():
        return np.zeros(blank.shape)
    units = np.count_nonzero(summaries[COUNTS].predicted, axis=1) * (class_weights(summaries) > 0)
    by_luck = _missed_classes(units) + (units == 1).sum(1)
    return np.asarray(blank * np.minimum(by_luck / np.maximum(blank.sum(1), 1), 1)[:, None])


def _with_unseen(
    seen: Plausible, summaries: Summaries, lowest: Array, highest: Array, chance: float = 0.0
) -> Plausible:
    """Mix in the classes with no rows, from the `lowest` and `highest` value of the rarest seen.

    The more of them there are, the rarer they are than any that was seen, and the less like them.
    """
    units = _units_of_class(summaries)
    present, missed = np.count_nonzero(units, axis=1), _missed_classes(units)
    if summaries.task.has_scores:  # Every class has a column, so there are no others.
        missed = np.minimum(missed, units.shape[1] - present)
    share = missed / (missed + present)
    worst = lowest - np.minimum(UNSEEN_FALL + share, 1) * np.maximum(lowest - chance, 0)
    best = highest + share * UNSEEN_RISE * (1 - highest)
    low = seen.low + share * np.minimum(worst - seen.low, 0)
    high = seen.high + share * np.maximum(best - seen.high, 0)
    return Plausible(low, high, share, seen.unpredicted)


def _missed_classes(units: Array) -> Array:
    """At most how many classes turned up in no unit, given in how many units each one did.

    Chao's estimate is right for classes of one size, and too low for a long tail.
    """
    once, twice = (units == 1).sum(1), (units == 2).sum(1)
    chao = once * (once - 1) / (2 * (twice + 1))
    steepness = (once + STEEPNESS_ERRORS * np.sqrt(once)) / (2 * (twice + 1))
    return np.asarray(chao * (1 + steepness**STEEP_TAIL))


def _units_of_class(summaries: Summaries) -> Array:
    """By group and class, how many units hold its true rows."""

    def compute() -> Array:
        return np.asarray(np.count_nonzero(summaries[COUNTS].actual, axis=1))

    return summaries.once(_units_of_class, compute)


def _less_bias(value: Array, bias: Array) -> tuple[Array, Array]:
    ends = value - np.outer(JACKKNIFE_MULTIPLES, bias)
    return ends.min(0), ends.max(0)


def _mean(values: Array, weights: Array) -> Array:
    """Over the classes of each group; 0 if none has any weight."""
    total = weights.sum(1)
    return np.asarray((np.nan_to_num(values) * weights).sum(1) / np.where(total, total, 1))
