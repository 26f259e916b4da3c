"""True and predicted labels: one class in each row, or an indicator matrix."""

from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label, Values
from scorewell.columns.column import Column
from scorewell.columns.labels import zeros_and_ones
from scorewell.errors import InputError
from scorewell.kernels.counts import count_ones
from scorewell.metrics.functions import arguments
from scorewell.summaries.counts import (
    Counts,
    binary_total,
    count_classes,
    count_indicators,
    count_pairs,
)

# Counting labels as 0 and 1 is wasted if they turn out not to be, so long input is sampled first.
# Both sizes are judgements, and affect only speed.
_LONG_INPUT = 4096
_SAMPLE_ROWS = 256


class Classes(NamedTuple):
    """One class in each row. `truth` and `pred` hold indexes into `classes`."""

    truth: Array
    pred: Array
    weight: Array | None
    classes: list[Label]
    binary: Counts | None = None
    """The counts of class 1, if the labels are 0 and 1 and were counted while being read."""

    def counts(self) -> Counts:
        if self.binary:
            return self.binary.both_classes()
        return count_classes(self.truth, self.pred, self.weight, len(self.classes)).pooled()

    def counts_of(self, labels: ArrayLike) -> Counts:
        """The counts of the given classes, which need not occur."""
        counts = self.counts()
        if labels is None:
            return counts
        absent_class = Counts(tp=0.0, fp=0.0, fn=0.0, tn=counts.actual.sum())
        padded = Counts(*map(np.append, counts, absent_class))
        return padded.of_class(self.places(labels))

    def places(self, labels: ArrayLike) -> list[int]:
        """Where each label is in `classes`; just past the end if it is not there."""
        places = {label: place for place, label in enumerate(self.classes)}
        wanted = arguments.read_labels(labels, isinstance(self.classes[0], str))
        return [places.get(label, len(places)) for label in wanted]

    def matrix(self, labels: ArrayLike = None) -> Values:
        """The confusion matrix of the given classes, which need not occur, or of all."""
        if self.binary and self.weight is None:
            tp, fp, fn, tn = self.binary
            matrix = np.array([[tn, fp], [fn, tp]], np.int64)
        else:
            matrix = count_pairs(self.truth, self.pred, self.weight, len(self.classes))
        if labels is None:
            return matrix
        places = self.places(labels)
        padded = np.zeros((len(matrix) + 1, len(matrix) + 1), matrix.dtype)
        padded[:-1, :-1] = matrix
        if not padded[places].any() and not np.isin(self.truth, places).any():
            raise InputError(
                "none of labels occurs in the true values; name at least one that does"
            )
        return padded[places][:, places]


class Indicators(NamedTuple):
    """Matrices of 0 and 1, dense or sparse, with a column for each label."""

    truth: Any
    pred: Any
    weight: Array | None

    @property
    def classes(self) -> list[Label]:
        return list(range(self.truth.shape[1]))

    def counts_of(self, labels: ArrayLike, by_row: bool = False) -> Counts:
        """The counts of each of the given columns, or of each row over those columns."""
        truth, pred = self.truth, self.pred
        if labels is not None:
            columns = arguments.read_labels(labels, text=False)
            if not set(columns) <= set(self.classes):
                raise InputError(f"labels must be column numbers from 0 to {truth.shape[1] - 1}")
            if not by_row:
                return self.counts_of(None).of_class(np.array(columns, np.intp))
            truth, pred = truth[:, columns], pred[:, columns]
        return count_indicators(truth, pred, self.weight, by_row)


def read_targets(y_true: ArrayLike, y_pred: ArrayLike, weights: ArrayLike) -> Classes | Indicators:
    if hasattr(y_true, "tocsr") or hasattr(y_pred, "tocsr"):
        return _read_sparse(y_true, y_pred, weights)
    truth, pred, weight = arguments.read(y_true, y_pred, "y_pred", weights)
    true_values, pred_values = truth.values, pred.values
    if arguments.kernel_ready(true_values, pred_values):
        assert isinstance(true_values, np.ndarray)
        assert isinstance(pred_values, np.ndarray)
        # Most labels are 0 and 1: count them and check them in one pass.
        if len(true_values) < _LONG_INPUT or count_ones(true_values[:_SAMPLE_ROWS]) >= 0:
            counts = binary_total(true_values, pred_values, weight)
            # The shortcut needs both classes to occur: in a mistake, or in a hit on each.
            if counts and (counts.fp or counts.fn or (counts.tp and counts.tn)):
                classes = _in_callers_type([0, 1], true_values, pred_values)
                return Classes(true_values, pred_values, weight, classes, counts)
    if arguments.is_indicator(truth) or arguments.is_indicator(pred):
        _check_shapes(truth.shape, pred.shape)
        return Indicators(indicator(truth), indicator(pred), weight)
    actual, predicted = arguments.class_labels(truth), arguments.class_labels(pred)
    if actual.text != predicted.text:
        raise InputError("y_true and y_pred mix text and numbers; use the same kind in both")
    classes = sorted({*actual.classes, *predicted.classes})
    true_codes, pred_codes = actual.recoded(classes), predicted.recoded(classes)
    return Classes(
        true_codes, pred_codes, weight, _in_callers_type(classes, true_values, pred_values)
    )


def read_classes(y_true: ArrayLike, y_pred: ArrayLike, weights: ArrayLike) -> Classes:
    targets = read_targets(y_true, y_pred, weights)
    if isinstance(targets, Indicators):
        raise InputError("this metric takes one class in each row, not multilabel indicators")
    return targets


def _in_callers_type(classes: list[Label], *columns: object) -> list[Label]:
    """The classes in the type that the caller used, which is how reports show them."""
    kinds = {column.dtype.kind for column in columns if isinstance(column, np.ndarray)}
    if "f" in kinds:
        return list(map(float, classes))
    return list(map(bool, classes)) if kinds == {"b"} else classes


def indicator(column: Column) -> Array:
    """The column's matrix, after checking that it holds only 0 and 1."""
    values = column.numbers()
    if zeros_and_ones(values.ravel("K")) < 0:
        cure = "a matrix of labels holds only 0 and 1, so for one class a row pass a flat array"
        column.refuse((values != 0) & (values != 1), "stray row", cure)
    return values


def _check_shapes(truth: tuple[int, ...], pred: tuple[int, ...]) -> None:
    if truth != pred or len(truth) != 2 or truth[1] < 2 or not truth[0]:
        raise InputError(
            f"y_true has shape {truth} and y_pred {pred}; multilabel input needs a column for "
            "each label in both, and one class a row needs two flat, dense arrays"
        )


def _read_sparse(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike) -> Indicators:
    from scipy.sparse import csr_array

    _check_shapes(np.shape(y_true), np.shape(y_pred))
    truth = _sparse_indicator(csr_array(y_true), "y_true")
    pred = _sparse_indicator(csr_array(y_pred), "y_pred")
    return Indicators(truth, pred, arguments.read_weights(sample_weight, Column("y_true", truth)))


def _sparse_indicator(matrix: Any, name: str) -> Any:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if zeros_and_ones(matrix.data) < 0:
        raise InputError(f"{name} holds values other than 0 and 1; pass an indicator matrix")
    return matrix
