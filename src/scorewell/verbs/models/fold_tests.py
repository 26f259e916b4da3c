"""Test the difference between two estimators that were fitted on the same folds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import isnan

import numpy as np

from scorewell.aliases import Array
from scorewell.inference.gaps import SignedGap, SizeGap
from scorewell.inference.methods import Jackknife, PairedTest, gap_value
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Difference
from scorewell.verbs.comparison.pairs import differences, paired_test
from scorewell.verbs.models.data import Split
from scorewell.verbs.models.folds import OutOfFold, overlap


def gain_of(metric: Metric, tuned: OutOfFold, untuned: OutOfFold) -> Difference:
    confidence, widening = tuned.options.confidence, tuned.pooled.summaries.sampling.widening
    test = partial(_by_rows, metric, confidence, widening)
    (gain,) = differences(metric, {"tuned": tuned, "untuned": untuned}, test, confidence)
    return gain


def _by_rows(
    metric: Metric, confidence: float, widening: float, a: OutOfFold, b: OutOfFold
) -> PairedTest:
    """The paired test of the rows.

    A gate allows for a gross error that one model might make on a row that was not seen. That would
    swamp the difference between two settings of one estimator, so it is left out here.
    """
    test = paired_test(metric, confidence, a.pooled, b.pooled)
    if test.gap is None:
        return test
    gap = test.gap.widened(widening)
    if isinstance(gap, SignedGap) and metric.source.every_row_differs:
        gap = replace(gap, row_down=0.0, row_up=0.0)
    return PairedTest.of(test.value, test.method, gap, confidence)


def by_folds(metric: Metric, confidence: float, a: OutOfFold, b: OutOfFold) -> PairedTest:
    """The corrected resampled t-test, which also sees how much the fits themselves vary.

    A few folds can agree by luck, so it never claims more than the rows would for fixed models.
    """
    of_rows = _by_rows(metric, confidence, 1.0, a, b)
    if isnan(of_rows.value) or not isinstance(metric.inference, Jackknife):
        return of_rows
    ours, theirs = (_fold_values(metric, metric.inference, each) for each in (a, b))
    defined = ~np.isnan(ours - theirs)
    if defined.sum() < 2:
        return of_rows
    ours, theirs = ours[defined], theirs[defined]
    minus = corrected_mean(ours - theirs, a.splits)
    sizes = SizeGap(minus, corrected_mean(ours + theirs - 2 * (metric.ideal or 0), a.splits))
    gap = minus if metric.ideal is None else sizes
    value = gap_value(metric, a.pooled.summaries, b.pooled.summaries)
    test = PairedTest.of(value, "corrected resampled t-test", gap, confidence)
    if of_rows.p_deciding is not None and of_rows.p_deciding > gap.p_value():
        return of_rows._replace(classical=test.classical)
    return test


def corrected_mean(values: Array, splits: Sequence[Split]) -> SignedGap:
    """The mean of a value from each fold, with Nadeau and Bengio's standard error."""
    scale = (1 / len(values) + overlap(splits)) ** 0.5
    return SignedGap(float(values.mean()), float(scale * values.std(ddof=1)), len(values) - 1)


def _fold_values(metric: Metric, method: Jackknife, model: OutOfFold) -> Array:
    """A value for each fold, whose mean is the metric that is reported.

    For a metric of the pooled rows they are the jackknife's pseudo-values. Those are the folds' own
    values if it is a mean over rows, and they exist where a fold is too small to have its own.
    """
    if model.pooled.summaries.folds(metric.source):
        return metric.values(model.folds_as_groups)
    folds = model.folds_as_units
    with np.errstate(all="ignore"):
        influence = method.influence(metric, folds)
    count = int(influence.units[0])
    values = influence.value[0] + influence.by_unit[0] * (count * (count - 1)) ** 0.5
    return np.where(folds.filled[0], values, np.nan)
