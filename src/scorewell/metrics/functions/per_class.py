"""Metrics of each class against the rest, and their averages."""

from collections.abc import Callable, Collection
from functools import partial
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label, Values
from scorewell.errors import InputError, listing
from scorewell.metrics import formulas
from scorewell.metrics.functions.arguments import check_choice, warn
from scorewell.metrics.functions.targets import Classes, Indicators, read_targets
from scorewell.summaries.counts import Counts

Formula = Callable[[Counts], Values]


class Selection(NamedTuple):
    """The counts to score, and how their scores are averaged."""

    counts: Counts
    average: str | None
    weights: Array | None = None

    @staticmethod
    def of(counts: Counts, average: str | None) -> "Selection":
        if average == "micro":
            return Selection(Counts(*map(float, counts.pooled())), average)
        return Selection(counts, average, counts.actual if average == "weighted" else None)

    def score(self, name: str, formula: Formula, zero_division: str | float) -> Any:
        values = formula(self.counts)
        if isinstance(values, float):
            return _stand_in(name, zero_division) if isnan(values) else values
        undefined = np.isnan(values)
        if undefined.any():
            values = np.where(undefined, _stand_in(name, zero_division), values)
        if self.average is None:
            return values
        mean = float(formulas.class_mean(values, self.weights))
        if isnan(mean):  # The classes that have a score have no weight, so they count equally.
            return float(formulas.class_mean(values))
        return mean


def check_zero_division(value: str | float) -> None:
    is_nan = value != value  # Unlike `isnan`, this takes text too.
    if value not in ("warn", 0, 1) and not is_nan:
        raise InputError(f"zero_division must be 'warn', 0, 1 or NaN, not {value!r}")


def _stand_in(name: str, zero_division: str | float) -> float:
    if zero_division != "warn":
        return float(zero_division)
    warn(f"{name} is undefined (0/0) and counts as 0; choose its value with zero_division")
    return 0.0


def select(
    targets: Classes | Indicators, labels: ArrayLike, pos_label: Label | None, average: str | None
) -> Selection:
    if average == "binary":
        return Selection(_positive_counts(targets, pos_label), average)
    check_choice("average", average, ("binary", "micro", "macro", "weighted", "samples", None))
    if pos_label not in (None, 1):
        warn("pos_label is ignored unless average='binary'; use labels=[...]", UserWarning)
    if average != "samples":
        return Selection.of(targets.counts_of(labels), average)
    if isinstance(targets, Classes):
        raise InputError("average='samples' needs multilabel indicator matrices; try 'macro'")
    return Selection(targets.counts_of(labels, by_row=True), average, targets.weight)


def _positive_counts(targets: Classes | Indicators, positive: Label | None) -> Counts:
    classes = targets.classes
    if isinstance(targets, Indicators) or len(classes) > 2:
        raise InputError(
            f"average='binary' needs one of two classes in each row, but there are {len(classes)} "
            "classes or labels; choose 'micro', 'macro', 'weighted' or None"
        )
    if targets.binary and positive == 1:
        return targets.binary
    if positive in classes:
        return Counts(*map(float, targets.counts().of_class(classes.index(positive))))
    if len(classes) == 2:
        raise InputError(f"pos_label={positive!r} is not a class; choose from {listing(classes)}")
    return Counts(tp=0.0, fp=0.0, fn=0.0, tn=float(targets.counts().actual.sum()))


def _score(
    name: str,
    formula: Formula,
    targets: Classes | Indicators,
    labels: ArrayLike,
    pos_label: Label | None,
    average: str | None,
    zero_division: str | float,
) -> Any:
    check_zero_division(zero_division)
    return select(targets, labels, pos_label, average).score(name, formula, zero_division)


def _f_beta(beta: float) -> Formula:
    if not beta >= 0:
        raise InputError(f"beta must be 0 or more, not {beta!r}")
    return partial(formulas.f_score, beta=float(beta))


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of predicted positives that are real. Higher is better.

    It is `zero_division` when nothing is predicted positive.

    >>> precision_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.666...
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    return _score(
        "precision", formulas.precision, targets, labels, pos_label, average, zero_division
    )


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of real positives that are found. Higher is better.

    It is `zero_division` when there are no positives.

    >>> recall_score([0, 0, 1, 1], [0, 1, 1, 1])
    1.0
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    return _score("recall", formulas.recall, targets, labels, pos_label, average, zero_division)


def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of real negatives that are cleared. Higher is better.

    It is `zero_division` when there are no negatives.

    >>> specificity_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    return _score(
        "specificity", formulas.specificity, targets, labels, pos_label, average, zero_division
    )


def npv_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The share of predicted negatives that are real. Higher is better.

    It is `zero_division` when nothing is predicted negative.

    >>> npv_score([0, 0, 1, 1], [0, 1, 1, 1])
    1.0
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    return _score("NPV", formulas.npv, targets, labels, pos_label, average, zero_division)


def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The overlap of real and predicted positives over their union. Higher is better.

    It is `zero_division` when there are neither.

    >>> jaccard_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.666...
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    return _score("Jaccard", formulas.jaccard, targets, labels, pos_label, average, zero_division)


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """The harmonic mean of precision and recall. Higher is better.

    It is `zero_division` when no row is positive or predicted positive.

    >>> f1_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.8
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    return _score("F-score", formulas.f_score, targets, labels, pos_label, average, zero_division)


def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> Any:
    """Like F1, with recall counting `beta` times as much as precision. Higher is better.

    It is `zero_division` when no row is positive or predicted positive.

    >>> fbeta_score([0, 0, 1, 1], [0, 1, 1, 1], beta=2)
    0.909...
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    return _score("F-score", _f_beta(beta), targets, labels, pos_label, average, zero_division)


def precision_recall_f(
    selection: Selection,
    zero_division: str | float,
    beta: float = 1.0,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
) -> list[Any]:
    check_zero_division(zero_division)
    without_warning = 0.0 if zero_division == "warn" else zero_division
    by_name = {"precision": formulas.precision, "recall": formulas.recall, "f-score": _f_beta(beta)}
    return [
        selection.score(name, formula, zero_division if name in warn_for else without_warning)
        for name, formula in by_name.items()
    ]


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike = None,
    pos_label: Label | None = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike = None,
    zero_division: str | float = "warn",
) -> tuple[Any, Any, Any, Array | None]:
    """Precision, recall, F-score and, if not averaged, the number of true rows of each class.

    >>> precision_recall_fscore_support([0, 0, 1, 1], [0, 1, 1, 1], average="binary")
    (0.666..., 1.0, 0.8, None)
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    selection = select(targets, labels, pos_label, average)
    precision, recall, f_score = precision_recall_f(selection, zero_division, beta, warn_for)
    support = selection.counts.actual if average is None else None
    if support is not None and targets.weight is None:
        support = support.astype(np.int64)
    return precision, recall, f_score, support
