"""Summaries of true and predicted classes."""

import weakref
from functools import partial

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.base import (
    Reduction,
    Summaries,
    Summary,
    Summed,
    SumsByUnit,
    Value,
    Widening,
)
from scorewell.summaries.batch import Batch
from scorewell.summaries.counts import Counts, count_classes
from scorewell.summaries.pairs import Pairs
from scorewell.summaries.segments import Layout

SMALL_CLASSES = 8
"""An unseen row is tried in this many of the smallest classes, where it counts the most."""


class ClassCounts(SumsByUnit[Counts]):
    """The confusion counts with each class in turn as the positive one."""

    unseen_row = 0.6
    widens = True

    def build(self, batch: Batch) -> Counts:
        batch = batch.tallied
        rows, classes = batch.rows, len(batch.task.classes)
        pred, codes = _predictions(batch)
        cells = count_classes(rows.truth, pred, rows.weight, codes, batch.layout.edges)
        if codes > classes:
            cells = cells.of_class(slice(classes))
        return Counts._make(map(batch.by_unit, cells))

    def merge(self, ours: Counts, theirs: Counts) -> Counts:
        return Counts._make(map(np.add, ours, theirs))

    def widened(self, value: Counts, widening: Widening) -> Counts:
        tp, fp, fn = (widening.of_classes(widening.of_units(cell)) for cell in value[:3])
        return Counts.from_cells(tp, fp, fn)

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Counts:
        """A hit, a miss and a false alarm for each of the smallest classes, against the largest."""
        total: Counts = summaries.total(self)
        present = total.actual > 0
        order = np.argsort(np.where(present, total.actual, np.inf), 1, kind="stable")
        small = order[:, :SMALL_CLASSES]
        large = np.broadcast_to(total.actual.argmax(1)[:, None], small.shape)
        classes = np.arange(present.shape[1])
        truth = np.hstack([small, small, large])[..., None] == classes
        pred = np.hstack([small, large, small])[..., None] == classes
        by_class = unseen_weights(summaries, flawless) * present
        weight = (truth * by_class[:, None]).sum(-1, keepdims=True)
        added = Counts(truth & pred, pred & ~truth, truth & ~pred, ~truth & ~pred)
        return Counts._make(
            cell[:, None] + weight * more for cell, more in zip(total, added, strict=True)
        )

    def base_rate_units(self, model: Summaries) -> Counts:
        return model.once(
            (self, "base rates"), lambda: self._of_commonest(model, model[self].actual)
        )

    def of_base_rates(self, model: Summaries) -> Counts:
        return self._of_commonest(model, class_weights(model)[:, None]).pooled(1)

    def _of_commonest(self, model: Summaries, actual: Array) -> Counts:
        return _always_answering(actual, class_weights(model).argmax(1))


def _always_answering(actual: Array, answers: Array) -> Counts:
    """By unit, had every row of a group been given that group's class in `answers`."""
    answered = np.arange(actual.shape[-1]) == answers[:, None, None]
    tp, fn = actual * answered, actual * ~answered
    return Counts.from_cells(tp, fn.sum(-1, keepdims=True) * answered, fn)


class PositiveCells(SumsByUnit[Counts]):
    """The confusion counts of the positive class."""

    unseen_row = 0.6
    widens = True

    def build(self, batch: Batch) -> Counts:
        return batch[COUNTS].of_class(1)

    def widened(self, value: Counts, widening: Widening) -> Counts:
        """With a third class none is positive, so nothing will read it."""
        return value

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Counts:
        negative, positive = unseen_weights(summaries, flawless).T
        return plus_each_cell(summaries.total(self), positive, negative)

    def base_rate_units(self, model: Summaries) -> Counts:
        return COUNTS.base_rate_units(model).of_class(1)

    def of_base_rates(self, model: Summaries) -> Counts:
        return COUNTS.of_base_rates(model).of_class(1)


def _predictions(batch: Batch) -> tuple[Array, int]:
    """The predicted codes, and how many codes there are: one more than the classes if any stray.

    With two classes there is only one way to be wrong, so a stray counts as the wrong class.
    Otherwise it would be a true negative whenever the row is negative.
    """
    rows, classes = batch.rows, len(batch.task.classes)
    if rows.pred is None:  # The classes' weights still count.
        return rows.truth, classes
    if batch.task.strays is None:
        return rows.pred, classes
    if classes == 2:
        return np.where(rows.pred == classes, 1 - rows.truth, rows.pred), classes
    return rows.pred, classes + 1


def plus_each_cell(total: Counts, positive: Array, negative: Array) -> Counts:
    """The counts with one more row in each cell in turn. The arrays are such a row's weights."""
    weights = Counts(tp=positive, fp=negative, fn=positive, tn=negative)
    return Counts._make(
        cell[:, None] + weight[:, None] * turn
        for cell, weight, turn in zip(total, weights, np.eye(4), strict=True)
    )


class ConfusedPairs(Reduction[Pairs]):
    """Of all groups together. Strays among more than two classes have the code after the last."""

    widens = True

    def build(self, batch: Batch) -> Pairs:
        batch = batch.tallied
        pred, codes = _predictions(batch)
        return Pairs.of(batch.rows.truth, pred, batch.rows.weight, codes)

    def merge(self, ours: Pairs, theirs: Pairs) -> Pairs:
        return ours.merge(theirs)

    def widened(self, value: Pairs, widening: Widening) -> Pairs:
        actual, predicted = (widening.places[codes] for codes in value[:2])
        return Pairs.of(actual, predicted, value.weight, widening.classes)


def _powers_by_class(power: int, batch: Batch) -> Array:
    if batch.in_any_order.weight is None:
        return class_weights(batch)
    rows = batch.rows
    assert rows.weight is not None
    classes, edges = len(batch.task.classes), batch.layout.group_edges
    return np.asarray(
        count_classes(rows.truth, rows.truth, rows.weight**power, classes, edges).actual
    )


def _class_rows(batch: Batch) -> Array:
    return _powers_by_class(0, batch)


def _weight_squares(batch: Batch) -> Array:
    return _powers_by_class(2, batch)


COUNTS = ClassCounts()
CELLS = PositiveCells()
CONFUSION = ConfusedPairs()
CLASS_ROWS = Summed(_class_rows, Widening.of_classes)
"""The number of rows, by group and class."""
WEIGHT_SQUARES = Summed(_weight_squares, Widening.of_classes)


def class_weights(summaries: Summaries) -> Array:
    """The weight of the rows, by group and true class."""
    return np.asarray(summaries.total(COUNTS).actual)


def class_shares(summaries: Summaries) -> Array:
    """Each class's part of the first group."""
    weights = class_weights(summaries)[0]
    return np.asarray(weights / weights.sum())


def row_weights(summaries: Summaries) -> Array:
    """The weight of a typical row, by group and class: Kish's, which heavy rows dominate."""

    def compute() -> Array:
        squares, actual = summaries[WEIGHT_SQUARES], class_weights(summaries)
        overall = squares.sum(1, keepdims=True) / actual.sum(1, keepdims=True)
        return np.asarray(np.where(actual > 0, squares / np.maximum(actual, 1e-300), overall))

    return summaries.once(row_weights, compute)


def effective_rows(summaries: Summaries) -> float:
    """A cautious count of the independent rows that the first group is worth."""
    rows = class_weights(summaries)[0].sum() ** 2 / summaries[WEIGHT_SQUARES][0].sum()
    return float(rows if summaries.sampling.independent else min(rows, summaries.filled_units[0]))


def unseen_weights(summaries: Summaries, flawless: Array) -> Array:
    """The weight of a row that was not seen, by group and class."""
    if not summaries.sampling.clustered:
        return row_weights(summaries)
    # With no mistake in sight, nothing shows that a unit would not fail as a whole.
    actual = summaries[COUNTS].actual
    whole_unit = (actual**2).sum(1) / np.maximum(actual.sum(1), 1e-300)
    return np.where(flawless[:, None], whole_unit, row_weights(summaries))


class BaseRates(Summaries):
    """A model that predicts the commonest class, and scores each class by its share.

    Its summaries follow from the real model's counts, with no pass over the rows.
    """

    def __init__(self, model: Summaries) -> None:
        super().__init__(model.task, model.sampling)
        # The model keeps its baseline, and a cycle would keep its rows in memory after their use.
        self.model: Summaries = weakref.proxy(model)

    @property
    def layout(self) -> Layout:
        return self.model.layout

    def _reduce(self, reduction: Reduction[Value]) -> Value:
        if not isinstance(reduction, Summary):  # It is of the true classes alone.
            return self.model[reduction]
        units: Value = reduction.base_rate_units(self.model)
        return units

    def total(self, summary: Summary) -> object:
        return self.once(("total", summary), partial(summary.of_base_rates, self.model))

    def both_right(self, other: Summaries) -> int:
        return int(other.total(COUNTS).tp[0, class_weights(self.model)[0].argmax()])


class SameLabel(Summaries):
    """A model of two classes that flags all the rows of a group, or none. It has only counts."""

    def __init__(self, model: Summaries, flags: Array) -> None:
        super().__init__(model.task, model.sampling)
        self.model: Summaries = weakref.proxy(model)  # As in `BaseRates`.
        counts = _always_answering(model[COUNTS].actual, flags)
        self._known |= {COUNTS: counts, CELLS: counts.of_class(1)}

    @property
    def layout(self) -> Layout:
        return self.model.layout

    def _reduce(self, reduction: Reduction[Value]) -> Value:
        assert not isinstance(reduction, Summary)
        return self.model[reduction]
