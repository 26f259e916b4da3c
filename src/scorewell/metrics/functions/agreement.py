"""How well predicted labels agree with true ones, over all classes."""

from math import isnan, nan

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.errors import InputError
from scorewell.metrics import formulas
from scorewell.metrics.functions.arguments import check_choice, warn
from scorewell.metrics.functions.targets import Indicators, read_classes, read_targets
from scorewell.summaries.counts import Counts


def _right_and_wrong(y_true: ArrayLike, y_pred: ArrayLike, weights: ArrayLike) -> Counts:
    """Counts whose `tp` is the weight of the rows that are wholly right, and `fn` of the rest."""
    targets = read_targets(y_true, y_pred, weights)
    if not isinstance(targets, Indicators):
        return Counts(*map(float, targets.counts().pooled()))
    by_row = targets.counts_of(None, by_row=True)
    has_mistake = by_row.fp + by_row.fn > 0
    right, wrong = np.bincount(has_mistake, targets.weight, minlength=2).astype(float).tolist()
    return Counts(tp=right, fp=wrong, fn=wrong, tn=0.0)


def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike = None
) -> float:
    """The share of rows that are right, or their number if not `normalize`. Higher is better.

    >>> accuracy_score([0, 1, 1, 2], [0, 1, 2, 2])
    0.75
    """
    counts = _right_and_wrong(y_true, y_pred, sample_weight)
    return float(formulas.recall(counts) if normalize else counts.tp)


def zero_one_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike = None
) -> float:
    """The share of rows with any mistake, or their number if not `normalize`. Lower is better.

    >>> zero_one_loss([0, 1, 1, 2], [0, 1, 2, 2])
    0.25
    """
    counts = _right_and_wrong(y_true, y_pred, sample_weight)
    return float(counts.fn / counts.actual if normalize else counts.fn)


def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None) -> float:
    """The share of labels that are wrong. Lower is better.

    >>> hamming_loss([[0, 1], [1, 1]], [[0, 1], [1, 0]])
    0.25
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    counts = targets.counts_of(None).pooled()
    if isinstance(targets, Indicators):
        return float((counts.fp + counts.fn) / sum(counts))
    return float(counts.fn / counts.actual)


def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None, adjusted: bool = False
) -> float:
    """The mean recall of the true classes. Higher is better; `adjusted` makes chance score 0.

    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    counts = read_classes(y_true, y_pred, sample_weight).counts()
    true_classes = int(np.count_nonzero(counts.actual))
    if true_classes < len(counts.tp):
        warn("y_pred has classes that are not in y_true; they are left out", UserWarning)
    elif true_classes == 1:
        _warn_of_one_class()
    score = float(formulas.balanced_accuracy(counts))
    if adjusted:
        return float(formulas.ratio(score * true_classes - 1, true_classes - 1.0))
    return score


def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike = None
) -> float:
    """The correlation of true and predicted classes, from -1 to 1; 0 if either has one class.

    >>> matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    value = float(formulas.mcc(read_classes(y_true, y_pred, sample_weight).counts()))
    return 0.0 if isnan(value) else value


def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike = None,
    weights: str | None = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: float = nan,
) -> float:
    """Agreement beyond chance: 1 is perfect and 0 is chance. Undefined if both hold one class.

    `weights`, "linear" or "quadratic", make a disagreement cost more the further apart it is.

    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    check_choice("weights", weights, (None, "linear", "quadratic"))
    targets = read_classes(y1, y2, sample_weight)
    if weights:
        value = formulas.graded_kappa(targets.matrix(labels), 1 if weights == "linear" else 2)
    elif labels is None:
        value = formulas.kappa(targets.counts())
    else:
        value = formulas.kappa(Counts.from_matrix(targets.matrix(labels)))
    if isnan(value):
        warn("kappa is undefined without two classes; returning replace_undefined_by")
        return replace_undefined_by
    return float(value)


def _warn_of_one_class() -> None:
    warn("only one class occurs; pass labels to get a matrix of the full size", UserWarning)


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    normalize: str | None = None,
) -> Array:
    """Counts with a row for each true class and a column for each predicted one, in sorted order.

    `normalize` divides by the total of each row ("true"), column ("pred") or of "all".

    >>> confusion_matrix([0, 0, 1, 1], [0, 1, 1, 1]).tolist()
    [[1, 1], [0, 2]]
    """
    targets = read_classes(y_true, y_pred, sample_weight)
    matrix: Array = targets.matrix(labels)
    if len(matrix) == 1:
        _warn_of_one_class()
    if normalize is not None:
        axes = {"true": 1, "pred": 0, "all": None}
        check_choice("normalize", normalize, axes)
        totals = matrix.sum(axes[normalize], keepdims=True)
        return np.asarray(matrix / np.where(totals, totals, 1))
    return matrix


def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike = None,
    labels: ArrayLike = None,
    samplewise: bool = False,
) -> Array:
    """`[[tn, fp], [fn, tp]]` for each class, or for each row if `samplewise`.

    >>> multilabel_confusion_matrix([0, 1, 2], [0, 1, 1])[1].tolist()
    [[1, 1], [0, 1]]
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    if not samplewise:
        counts = targets.counts_of(labels)
    elif isinstance(targets, Indicators):
        counts = targets.counts_of(labels, by_row=True)
    else:
        raise InputError("samplewise needs multilabel indicator matrices; leave it out")
    cells = np.stack([counts.tn, counts.fp, counts.fn, counts.tp], -1).reshape(-1, 2, 2)
    if targets.weight is None:
        return cells.astype(np.int64)
    return cells * targets.weight[:, None, None] if samplewise else cells


def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    sample_weight: ArrayLike = None,
    replace_undefined_by: float | dict[str, float] = nan,
) -> tuple[float, float]:
    """By what factor a positive, and a negative, prediction changes the odds of being positive.

    Higher is better for the first and lower for the second. The first is undefined with no false
    positives, the second with no true negatives, and both with no positive rows.

    >>> class_likelihood_ratios([0, 0, 1, 1], [0, 1, 1, 1])
    (2.0, 0.0)
    """
    positive_stand_in, negative_stand_in = _likelihood_stand_ins(replace_undefined_by)
    targets = read_classes(y_true, y_pred, sample_weight)
    matrix = targets.matrix(labels) if len(targets.classes) <= 2 else None
    if matrix is None or matrix.shape != (2, 2):
        raise InputError("likelihood ratios need two classes; if only one occurs, pass labels")
    (tn, fp), (fn, tp) = matrix.tolist()
    positive = formulas.ratio(tp * (tn + fp), fp * (tp + fn))
    negative = formulas.ratio(fn * (tn + fp), tn * (tp + fn))
    if isnan(positive) or isnan(negative):
        warn("a likelihood ratio is undefined for these counts; using replace_undefined_by")
    if isnan(positive):
        positive = positive_stand_in
    if isnan(negative):
        negative = negative_stand_in
    return float(positive), float(negative)


def _likelihood_stand_ins(given: float | dict[str, float]) -> tuple[float, float]:
    """The values that replace an undefined LR+ and LR-. Either may be NaN."""
    if isinstance(given, float | int) and (given == 1 or isnan(given)):
        return given, given
    if isinstance(given, dict):
        positive, negative = given.get("LR+"), given.get("LR-")
        if (
            isinstance(positive, float | int)
            and isinstance(negative, float | int)
            and not (positive < 1 or negative < 0 or negative > 1)
        ):
            return positive, negative
    raise InputError(
        "replace_undefined_by must be NaN, 1.0, or a dictionary with 'LR+' (1 or more) and 'LR-' "
        f"(0 to 1), not {given!r}"
    )
