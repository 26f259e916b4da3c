"""What is known of one column, in a form that merges over batches."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from operator import add
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.bands import Tally
from scorewell.columns.classes import MOST_CLASSES
from scorewell.columns.column import Column
from scorewell.columns.labels import HEAD, Labels, in_order
from scorewell.columns.roles import Columns
from scorewell.errors import InputError, option
from scorewell.kernels.counts import count_ones_by_row
from scorewell.kernels.threads import CHUNK, chunks, parallel_map

MOST_LABELS = 200_000
"""Merged facts stop counting labels beyond this, so that they stay small."""

FEW_ODD_ROWS = 5
"""So few true values that are unlike the others are likelier slips than a class or amounts."""

MOST_GROUPS = 10_000
FEW_FRACTIONS = 20
"""A `by` column with more values than this, not all of them whole, is cut into bands."""


class Expect(Enum):
    """What the caller's options already say about the true values."""

    CLASSES = auto()
    AMOUNTS = auto()
    EITHER = auto()
    SETS = auto()


class Extent(NamedTuple):
    """The lowest and the highest of some numbers."""

    low: float
    high: float

    @staticmethod
    def of(values: Array, transform: Callable[[Array], Array] = np.asarray) -> "Extent":
        """`transform` is applied to a chunk of rows at a time."""

        def measure(rows: slice) -> Extent:
            part = transform(values[rows])
            return Extent(float(part.min()), float(part.max()))

        step = max(1, CHUNK * len(values) // values.size)
        lows, highs = zip(*parallel_map(measure, chunks(len(values), step)), strict=True)
        return Extent(min(lows), max(highs))

    def merge(self, other: "Extent") -> "Extent":
        return Extent(min(self.low, other.low), max(self.high, other.high))

    def within(self, low: float, high: float) -> bool:
        return low <= self.low and self.high <= high


def _ones_in_rows(marks: Array) -> Array:
    rows = marks.reshape(-1, marks.shape[-1])
    count_ones_by_row(rows, ones := np.empty(len(rows), np.int32))
    return ones


class WideFacts(NamedTuple):
    """Of a column with several values in each row."""

    row_shape: tuple[int, ...]
    headings: tuple[str, ...]
    ones: Extent | None
    """How many values in a row are 1, if all are 0 or 1."""
    column_ones: tuple[int, ...] | None = None
    """How many values in each column are 1, if each row has just one."""

    @staticmethod
    def of(column: Column) -> "WideFacts":
        marks, ones, by_column = column.marks(), None, None
        if marks is not None and marks.size:
            ones = Extent.of(marks, _ones_in_rows)
            if ones == (1, 1) and marks.ndim == 2:
                by_column = tuple(np.count_nonzero(marks, 0).tolist())
        return WideFacts(column.shape[1:], column.headings, ones, by_column)

    def merge(self, other: "WideFacts") -> "WideFacts":
        ours, theirs = self.column_ones, other.column_ones
        return self._replace(
            ones=self.ones and other.ones and self.ones.merge(other.ones),
            column_ones=ours and theirs and tuple(map(add, ours, theirs)),
        )


@dataclass(frozen=True)
class ColumnFacts:
    """Of true values, predictions or groups."""

    name: str
    title: str
    numeric: bool
    fractional: bool
    counts: dict[Label, int] | None
    """The rows with each label; None for amounts, or for more labels than could be classes."""
    tally: Tally | None = None
    """In place of `counts`, for groups that are too many numbers."""
    wide: WideFacts | None = None
    """Likewise, for several values in each row."""
    sets: bool = False
    """Whether each label may be a set, of which there can be any number."""
    order: tuple[Label, ...] = ()
    marks: tuple[int, ...] | None = None
    """The rows with 0, with 1 and with any other number; None unless the last may be few."""

    @staticmethod
    def of(column: Column, expect: Expect) -> "ColumnFacts":
        fractional = expect is not Expect.AMOUNTS and column.has_fractions()
        if column.wide:
            wide = WideFacts.of(column)
            return ColumnFacts(column.name, column.title, True, fractional, None, wide=wide)
        counted = expect is not Expect.AMOUNTS
        if fractional:
            counted = expect is Expect.CLASSES and _has_few_values(column)
        counts = None
        if counted:
            labels = column.labels()
            counts = dict(zip(labels.classes, labels.sizes().tolist(), strict=True))
        marks = None if expect is Expect.AMOUNTS else _marks(column, counts)
        sets, order = expect is Expect.SETS or column.holds_sets(), column.order
        return ColumnFacts(
            column.name,
            column.title,
            column.numeric,
            fractional,
            counts,
            sets=sets,
            order=order,
            marks=marks,
        )

    @staticmethod
    def of_groups(column: Column) -> "ColumnFacts":
        values = column.flat().values
        if column.numeric and isinstance(values, np.ndarray):
            finite = values[np.isfinite(values)] if values.dtype.kind == "f" else values
            fractional = column.with_values(finite).has_fractions()
            if len(np.unique(finite[: 2 * MOST_GROUPS])) > (
                FEW_FRACTIONS if fractional else MOST_GROUPS
            ):
                tally = Tally.of(finite)
                return ColumnFacts(column.name, column.title, True, fractional, None, tally)
        labelled = column.with_values(column.labels())
        return ColumnFacts.of(labelled, Expect.CLASSES)

    @property
    def has_numbers(self) -> bool:
        return self.tally is not None or type(next(iter(self.counts or ()), None)) in (int, float)

    def tallied(self) -> Tally:
        """Of a column that `has_numbers`, or has no values."""
        counts = self.counts or {}
        return self.tally or Tally.of(np.array([*counts], float), np.array([*counts.values()]))

    @property
    def labels(self) -> list[Label]:
        return list(self.counts or ())

    @property
    def text(self) -> bool:
        return isinstance(next(iter(self.counts or ()), None), str)

    def merge(self, other: "ColumnFacts") -> "ColumnFacts":
        if (self.sets or other.sets) and (self.wide is None) != (other.wide is None):
            raise InputError(
                f"{self.name} holds sets in some rows and a matrix in others; pass "
                f"{option('task', 'multilabel')}, or write the labels as text"
            )
        counts = None
        if self.counts is not None and other.counts is not None:
            both = Counter(self.counts)
            both.update(other.counts)
            if len(both) <= MOST_LABELS or self.sets:
                counts = {label: both[label] for label in in_order(both, self.name)}
        numeric, fractional = self.numeric and other.numeric, self.fractional or other.fractional
        wide = self.wide and other.wide and self.wide.merge(other.wide)
        marks = self.marks and other.marks and tuple(map(add, self.marks, other.marks))
        return replace(
            self, numeric=numeric, fractional=fractional, counts=counts, wide=wide, marks=marks
        )

    def merge_groups(self, other: "ColumnFacts") -> "ColumnFacts":
        merged = replace(self.merge(other), tally=None)
        if merged.counts is None and all(f.has_numbers or f.counts == {} for f in (self, other)):
            return replace(merged, tally=self.tallied().merge(other.tallied()))
        return merged


def _marks(column: Column, counts: dict[Label, int] | None) -> tuple[int, ...] | None:
    if not column.numeric:
        return None
    if counts is not None:
        zeros, ones = counts.get(0, 0), counts.get(1, 0)
    else:
        values = column.numbers()
        if np.count_nonzero((values[:HEAD] != 0) & (values[:HEAD] != 1)) > FEW_ODD_ROWS:
            return None
        zeros, ones = int(np.count_nonzero(values == 0)), int(np.count_nonzero(values == 1))
    return zeros, ones, column.shape[0] - zeros - ones


def _has_few_values(column: Column) -> bool:
    """Whether the first rows leave it possible that the values are classes or groups."""
    values = column.values
    return isinstance(values, Labels) or len(np.unique(values[: 8 * MOST_CLASSES])) <= (
        4 * MOST_CLASSES
    )


@dataclass(frozen=True)
class ScoreFacts:
    name: str
    titles: tuple[str, ...]
    width: int
    """How many scores each row has."""
    extent: Extent
    row_sums: Extent | None
    """With several scores in a row."""
    by_prediction: dict[Label, Extent] | None
    """For each predicted label, where the score could be the probability of that label."""
    earlier_leads: int | None = None
    """If the labels could count the columns from 0 or from 1: the rows in which the latter gives
    the true class the higher score, less those in which the former does."""

    @staticmethod
    def of(columns: Columns, score: Array) -> "ScoreFacts":
        given, extent = columns.all("y_score"), Extent.of(score)
        titles = tuple(column.title for column in given)
        if score.ndim > 1:
            sums = Extent.of(score, lambda part: np.einsum("ij->i", part, dtype=np.float64))
            leads = _earlier_leads(columns.truth, score)
            return ScoreFacts(given[0].name, titles, score.shape[1], extent, sums, None, leads)
        by_prediction = None
        if columns.pred and extent.within(0.5, 1) and not columns.pred.has_fractions():
            codes, labels, _ = columns.pred.labels()
            if len(labels) <= 2:
                by_prediction = {
                    label: Extent.of(score[codes == code]) for code, label in enumerate(labels)
                }
        return ScoreFacts(given[0].name, titles, 1, extent, None, by_prediction)

    def merge(self, other: "ScoreFacts") -> "ScoreFacts":
        row_sums = by_prediction = None
        if self.row_sums and other.row_sums:
            row_sums = self.row_sums.merge(other.row_sums)
        if self.by_prediction and other.by_prediction:
            by_prediction = dict(self.by_prediction)
            for label, extent in other.by_prediction.items():
                by_prediction[label] = extent.merge(by_prediction.get(label, extent))
        extent = self.extent.merge(other.extent)
        ours, theirs = self.earlier_leads, other.earlier_leads
        leads = None if ours is None or theirs is None else ours + theirs
        return replace(
            self, extent=extent, row_sums=row_sums, by_prediction=by_prediction, earlier_leads=leads
        )


def _earlier_leads(truth: Column, score: Array) -> int | None:
    if truth.wide or not truth.numeric or truth.has_fractions():
        return None
    codes, labels, _ = truth.labels()
    if labels[0] < 1 or labels[-1] >= score.shape[1]:
        return None
    rows, places = np.arange(len(codes)), np.array(labels, np.intp)[codes]
    earlier, own = score[rows, places - 1], score[rows, places]
    return int(np.count_nonzero(earlier > own) - np.count_nonzero(earlier < own))


def widest(ours: Extent | None, theirs: Extent | None) -> Extent | None:
    """What spans both, either of which may be lacking."""
    return ours.merge(theirs) if ours and theirs else ours or theirs


class BaselineFacts(NamedTuple):
    """Of the caller's own reference predictions, or of grades. Either may have gaps."""

    name: str
    title: str
    missing: int
    fractional: bool
    numbers: Extent | None
    row_shape: tuple[int, ...]

    @staticmethod
    def of(column: Column) -> "BaselineFacts":
        gaps = column.missing()
        known = column if gaps is None else column.take(np.flatnonzero(~gaps))
        missing = column.shape[0] - known.shape[0]
        if missing and column.wide:  # A row with a gap may have other values.
            values = column.numbers()
            known = column.with_values(values[~np.isnan(values)])
        numbers = Extent.of(known.numbers()) if known.numeric and known.shape[0] else None
        fractional, row_shape = known.has_fractions(), column.shape[1:]
        return BaselineFacts(column.name, column.title, missing, fractional, numbers, row_shape)

    def merge(self, other: "BaselineFacts") -> "BaselineFacts":
        return self._replace(
            missing=self.missing + other.missing,
            fractional=self.fractional or other.fractional,
            numbers=widest(self.numbers, other.numbers),
        )
