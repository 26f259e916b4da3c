"""Every metric, as a formula over a summary. NaN means undefined.

Formulas take numbers or arrays alike. Where one reduces over classes, they are the last axis.
"""

from math import nan

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.summaries.counts import Counts
from scorewell.summaries.errors import Errors
from scorewell.summaries.losses import Losses
from scorewell.summaries.ranking import Ranks


def ratio(top: Values, bottom: Values) -> Values:
    """`top / bottom`, undefined where `bottom` is zero."""
    if isinstance(bottom, float):
        return top / bottom if bottom else top * nan
    return top / np.where(bottom, bottom, nan)


def explained(loss: Values, trivial: Values) -> Values:
    """The share of a trivial model's loss that is removed."""
    return 1 - ratio(loss, trivial)


def class_mean(values: Array, weights: Array | None = None) -> Values:
    """The mean over the classes for which the value is defined."""
    defined = ~np.isnan(values)
    shares = defined if weights is None else defined * weights
    return ratio((np.where(defined, values, 0) * shares).sum(-1), shares.sum(-1, dtype=float))


def precision(c: Counts) -> Values:
    return ratio(c.tp, c.tp + c.fp)


def recall(c: Counts) -> Values:
    return ratio(c.tp, c.tp + c.fn)


def specificity(c: Counts) -> Values:
    return ratio(c.tn, c.tn + c.fp)


def false_positive_rate(c: Counts) -> Values:
    return ratio(c.fp, c.tn + c.fp)


def false_negative_rate(c: Counts) -> Values:
    return ratio(c.fn, c.tp + c.fn)


def selection_rate(c: Counts) -> Values:
    return ratio(c.predicted, c.tp + c.fp + c.fn + c.tn)


def npv(c: Counts) -> Values:
    return ratio(c.tn, c.tn + c.fn)


def jaccard(c: Counts) -> Values:
    return ratio(c.tp, c.tp + c.fp + c.fn)


def f_score(c: Counts, beta: float = 1.0) -> Values:
    if beta == np.inf:
        return recall(c)
    hits = (1 + beta**2) * c.tp
    return ratio(hits, hits + beta**2 * c.fn + c.fp)


def cost(c: Counts, fp: float, fn: float) -> Values:
    return ratio(fp * c.fp + fn * c.fn, c.tp + c.fp + c.fn + c.tn)


def precision_of_present(c: Counts) -> Values:
    """Of the classes that have true rows. One never predicted gets 0: ignoring it must not pay."""
    predicted = c.predicted
    return np.where(c.actual > 0, c.tp / np.where(predicted, predicted, 1), nan)


def f1_of_present(c: Counts) -> Values:
    """Of the classes that have true rows."""
    return np.where(c.actual > 0, f_score(c), nan)


def accuracy(c: Counts) -> Values:
    return recall(c.pooled(-1))


def error_rate(c: Counts) -> Values:
    return ratio(c.fn.sum(-1), c.actual.sum(-1))


def balanced_accuracy(c: Counts) -> Values:
    return class_mean(recall(c))


def _covariance(c: Counts) -> Values:
    """Of true and predicted classes. In this form nothing cancels when one class is rare."""
    return (c.tp * c.tn - c.fp * c.fn).sum(-1)


def mcc(c: Counts, stray_spread: Values = 0.0) -> Values:
    actual = (c.actual * (c.tn + c.fp)).sum(-1)
    predicted = (c.predicted * (c.tn + c.fn)).sum(-1) + stray_spread
    return np.clip(ratio(_covariance(c), np.sqrt(actual * predicted)), -1, 1)


def mcc_with_strays(c: Counts) -> Values:
    """Predictions that are no class count as one more kind of answer, which is never right."""
    missed, false_alarms = c.fn.sum(-1), c.fp.sum(-1)
    strays = missed - false_alarms
    # With fractional weights, the two sums differ by rounding even if there are no strays.
    strays = np.where(strays > 1e-12 * missed, strays, 0.0)
    return mcc(c, strays * (c.tp.sum(-1) + false_alarms))


def kappa(c: Counts) -> Values:
    return ratio(_covariance(c), (c.actual * (c.tn + c.fn)).sum(-1))


def graded_kappa(matrix: Array, power: int) -> Values:
    """Kappa when a disagreement costs the distance between the classes, to the `power`."""
    places = np.arange(len(matrix))
    costs = np.abs(places[:, None] - places) ** float(power)
    by_chance = matrix.sum(1) @ costs @ matrix.sum(0)
    return explained((costs * matrix).sum() * matrix.sum(), by_chance)


def roc_auc(r: Ranks) -> Values:
    pairs = r.positives * r.negatives
    return abs(ratio(pairs - r.misordered, pairs))


def average_precision(r: Ranks) -> Values:
    value = ratio(r.precision, r.positives)
    return min(value, 1.0) if isinstance(value, float) else np.minimum(value, 1.0)


def mean_loss(s: Losses) -> Values:
    return ratio(s.total, s.weight)


def mse(e: Errors) -> Values:
    return e.squares / e.weight


def rmse(e: Errors) -> Values:
    return mse(e) ** 0.5


def mae(e: Errors) -> Values:
    return (e.under + e.over) / e.weight


def pinball(e: Errors, alpha: float) -> Values:
    return (alpha * e.under + (1 - alpha) * e.over) / e.weight


def bias(e: Errors) -> Values:
    return (e.over - e.under) / e.weight


def observed_expected(e: Errors) -> Values:
    predicted = e.mean + bias(e)
    # The sums leave rounding error where the predictions add up to nothing.
    return ratio(e.mean, predicted * ((e.mean >= 0) & (predicted > 1e-12 * mae(e))))


def max_error(e: Errors) -> Values:
    return e.largest


def r2(e: Errors) -> Values:
    return explained(e.squares, e.scatter)


def adjusted_r2(e: Errors, n_features: int) -> Values:
    spare = e.rows - n_features - 1
    return 1 - (1 - r2(e)) * ratio(e.rows - 1, spare * (spare > 0))
