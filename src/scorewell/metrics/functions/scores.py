"""Losses of class probabilities and decision values."""

from collections.abc import Sequence
from functools import partial
from math import nan
from typing import Any, Literal

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label
from scorewell.columns.classes import refuse_unknown, usual_pair
from scorewell.columns.column import Column, sum_to_one, within
from scorewell.columns.labels import look_up
from scorewell.errors import InputError, listing
from scorewell.metrics import formulas, losses
from scorewell.metrics.functions import arguments
from scorewell.metrics.functions.arguments import check_choice, class_labels, warn
from scorewell.summaries.counts import count_classes
from scorewell.summaries.losses import Loss, Losses, base_rate_losses, total_losses
from scorewell.summaries.of_top_classes import in_top


def score_array(column: Column) -> Array:
    """Scores that are flat, or have several columns."""
    score = column.numbers()
    if score.ndim > 2 or not score.size:
        raise InputError(f"{column.name} has shape {score.shape}; pass a column for each class")
    return score[:, 0] if score.shape[1:] == (1,) else score


def _class_count(score: Array) -> int:
    return 2 if score.ndim == 1 else int(score.shape[1])


def class_codes(
    truth: Column, score: Array, labels: ArrayLike, if_unsorted: Literal["warn", "refuse", "allow"]
) -> Array:
    """Each row's class as a column of `score`. The columns are in sorted order of the classes."""
    observed = class_labels(truth)
    classes: Sequence[Any] = observed.classes
    if labels is not None:
        given = arguments.read_labels(labels, observed.text)
        classes = sorted(set(given))
        if given != classes and if_unsorted != "allow":
            problem = f"the columns of scores are in sorted order, {listing(classes)}"
            if if_unsorted == "refuse":
                raise InputError(f"{problem}; give labels in that order, each once")
            warn(f"labels is not sorted, but {problem}", UserWarning)
        refuse_unknown(truth, observed, classes, "add it to labels")
    width = _class_count(score)
    if len(classes) != width:
        raise InputError(
            f"the scores are for {width} classes, but there are {len(classes)} "
            f"({listing(classes)}); pass a column for each class, and all the classes as labels"
        )
    return observed.recoded(classes)


def _probabilities(column: Column) -> Array:
    score = score_array(column)
    if not within(score, 0.0, 1.0):
        bad = ~((score >= 0) & (score <= 1))
        column.refuse(bad, "improper value", "probabilities lie between 0 and 1")
    if score.dtype.kind != "f":
        score = score.astype(np.float64)
    if score.ndim == 2 and not sum_to_one(score, float(np.finfo(score.dtype).eps) ** 0.5):
        warn(f"the rows of {column.name} do not sum to 1; pass probabilities", UserWarning)
    return score


def _read_for_log_loss(
    y_true: ArrayLike, y_proba: ArrayLike, sample_weight: ArrayLike, labels: ArrayLike
) -> tuple[Array, Array, Array | None]:
    truth, column, weight = arguments.read(y_true, y_proba, "y_proba", sample_weight)
    score = _probabilities(column)
    return _codes_or_one_hot(truth, score, labels), score, weight


def _codes_or_one_hot(truth: Column, score: Array, labels: ArrayLike) -> Array:
    if not arguments.is_indicator(truth):
        return class_codes(truth, score, labels, if_unsorted="warn")
    one_hot = truth.numbers()
    if one_hot.shape[1] != _class_count(score):
        raise InputError(f"y_true has shape {one_hot.shape} but y_proba {score.shape}; match them")
    bad = ((one_hot == 1).sum(axis=1) != 1) | ((one_hot != 0).sum(axis=1) != 1)
    if bad.any():
        truth.refuse(bad, "improper row", "a one-hot row holds a single 1 among zeros")
    return np.asarray(one_hot.argmax(axis=1))


def _read_for_brier(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    sample_weight: ArrayLike,
    pos_label: Label | None,
    labels: ArrayLike,
) -> tuple[Array, Array, Array | None]:
    truth, column, weight = arguments.read(y_true, y_proba, "y_proba", sample_weight)
    score = _probabilities(column)
    if score.ndim == 2:
        return _codes_or_one_hot(truth, score, labels), score, weight
    observed = class_labels(truth)
    classes = observed.classes
    if len(classes) > 2:
        raise InputError(f"y_true has {len(classes)} classes; pass a probability for each class")
    if pos_label is None:
        if observed.text:
            raise InputError(f"y_true holds {listing(classes)}; name the positive one in pos_label")
        pos_label = 1 if classes in ([0], [-1]) else classes[-1]
    positive = [int(label == pos_label) for label in classes]
    as_they_are = positive == list(range(len(classes)))
    return observed.codes if as_they_are else look_up(positive, observed.codes), score, weight


def _mean_or_total(sums: Losses, normalize: bool) -> float:
    return float(formulas.mean_loss(sums) if normalize else sums.total)


def _skill(loss: Loss, codes: Array, score: Array, weight: Array | None) -> float:
    """The share of the base rates' loss that the model removes."""
    if len(codes) < 2:
        warn("D² is undefined for a single row")
        return nan
    by_class = count_classes(codes, codes, weight, _class_count(score)).tp.sum(0, keepdims=True)
    if np.count_nonzero(by_class) < 2:
        warn("D² is undefined when the true values are all of one class")
        return nan
    trivial = (by_class * base_rate_losses(loss, by_class, score.ndim == 1)).sum()
    return float(1 - total_losses(loss, codes, score, weight).total / trivial)


def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
) -> float:
    """The mean of minus the log of the probability given to the true class. Lower is better.

    >>> log_loss([0, 1], [0.5, 0.5])
    0.693...
    """
    inputs = _read_for_log_loss(y_true, y_proba, sample_weight, labels)
    return _mean_or_total(total_losses(losses.log_loss, *inputs), normalize)


def d2_log_loss_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
) -> float:
    """The share of the base rates' log loss that the model removes. NaN with only one class.

    >>> d2_log_loss_score([0, 1], [0.5, 0.5])
    0.0
    """
    return _skill(losses.log_loss, *_read_for_log_loss(y_true, y_proba, sample_weight, labels))


def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    pos_label: Label | None = None,
    labels: ArrayLike = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The squared error of the probabilities, summed over classes. Lower is better.

    By default it is halved for two classes, which puts it between 0 and 1.

    >>> brier_score_loss([0, 1], [0.5, 0.5])
    0.25
    """
    check_choice("scale_by_half", scale_by_half, ("auto", True, False))
    codes, score, weight = _read_for_brier(y_true, y_proba, sample_weight, pos_label, labels)
    loss = float(formulas.mean_loss(total_losses(losses.brier, codes, score, weight)))
    if score.ndim == 1:
        loss *= 2  # Flat scores are for one class, and the other class has the same error.
    halve = _class_count(score) == 2 if scale_by_half == "auto" else scale_by_half
    return loss / 2 if halve else loss


def d2_brier_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    pos_label: Label | None = None,
    labels: ArrayLike = None,
) -> float:
    """The share of the base rates' Brier score that the model removes. NaN with only one class.

    >>> d2_brier_score([0, 1], [0.25, 0.75])
    0.75
    """
    return _skill(losses.brier, *_read_for_brier(y_true, y_proba, sample_weight, pos_label, labels))


def hinge_loss(
    y_true: ArrayLike,
    pred_decision: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
) -> float:
    """The mean amount by which the true class's margin falls short of 1. Lower is better.

    >>> hinge_loss([-1, 1], [-2.0, 0.5])
    0.25
    """
    truth, column, weight = arguments.read(y_true, pred_decision, "pred_decision", sample_weight)
    score = score_array(column)
    arguments.check_finite(column)
    if score.shape[1:] == (2,):
        raise InputError("with two classes, pass only the second one's decision values")
    if labels is None and score.ndim == 1:
        labels = usual_pair(class_labels(truth).classes)  # In case only one of them occurs.
    codes = class_codes(truth, score, labels, if_unsorted="allow")
    return float(formulas.mean_loss(total_losses(losses.hinge, codes, score, weight)))


def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
) -> float:
    """The share of rows whose class is among the `k` with the highest scores. Higher is better.

    Of tied classes the later one ranks higher.

    >>> top_k_accuracy_score([0, 1, 2], [[3, 2, 1], [3, 2, 1], [3, 2, 1]])
    0.666...
    """
    if k < 1:
        raise InputError(f"k must be 1 or more, not {k!r}")
    truth, column, weight = arguments.read(y_true, y_score, "y_score", sample_weight)
    score = score_array(column)
    arguments.check_finite(column)
    if score.shape[1:] == (2,):
        raise InputError("with two classes, pass only the second one's scores")
    codes = class_codes(truth, score, labels, if_unsorted="refuse")
    if k >= _class_count(score):
        warn(f"k={k} takes in every class, so the score is always perfect")
    if score.ndim == 2:
        hits = total_losses(partial(in_top, k=k), codes, score, weight)
    else:
        # Flat scores are taken for probabilities if they can be, and else for decision values.
        threshold = 0.5 if within(score, 0.0, 1.0) else 0.0
        hits = total_losses(partial(_in_top_of_two, k=k, threshold=threshold), codes, score, weight)
    return _mean_or_total(hits, normalize)


def _in_top_of_two(codes: Array, score: Array, k: int, threshold: float) -> Array:
    if k > 1:
        return np.ones(len(codes), bool)
    return np.asarray((score > threshold) == codes)
