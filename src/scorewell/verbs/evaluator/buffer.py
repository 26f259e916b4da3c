"""The quick way in for plain arrays and tensors that are like the batch before them.

It never refuses a batch. One that it doubts takes the ordinary way, which says what is wrong.
"""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.arrays import READABLE, convert, library_of
from scorewell.columns.column import LARGEST, Column
from scorewell.columns.roles import Columns
from scorewell.errors import InputError
from scorewell.kernels.copies import copy_labels, copy_numbers, copy_tops

LARGEST_LABEL = 1 << 16
"""Larger ones would need too long a table, and take the ordinary way."""


class Slot:
    """Where one argument's values go. They must be finite."""

    def __init__(
        self, role: str, example: ArrayLike, values: Array, axes: int, column: Column
    ) -> None:
        """`values` are the `example` as an array. Its first `axes` count the rows of `column`."""
        self.role, self.column, self.kind = role, column, type(example)
        self.dtype, self.row_shape = values.dtype, values.shape[axes:]
        self.stored, self.width = values.dtype, prod(column.shape[1:])
        self.lowest = 0.0 if role == "sample_weight" else -LARGEST
        self.out = np.empty(0)

    def renew(self, rows: int) -> None:
        self.out = np.empty(rows * self.width, self.stored)

    def copy(self, values: Array, row: int) -> bool:
        return copy_numbers(values.ravel(), self.out, row * self.width, self.lowest)

    def filled(self, rows: int) -> Column:
        values = self.out[: rows * self.width]
        return self.column.with_values(values.reshape(rows, *self.column.shape[1:]))


class LabelSlot(Slot):
    """For a column in which only some whole numbers are sure to be accepted."""

    def allowing(self, labels: Array) -> "LabelSlot":
        self.first, last = int(labels.min()), int(labels.max())
        self.allowed = np.zeros(last - self.first + 1, bool)
        self.allowed[labels - self.first] = True
        if self.dtype.kind != "b":
            self.stored = np.dtype(np.int8 if max(-self.first, last) < 128 else np.int32)
        return self

    def copy(self, values: Array, row: int) -> bool:
        return copy_labels(values.ravel(), self.out, row, self.first, self.allowed)


class TopSlot(Slot):
    """For scores of which only the place of the highest is kept."""

    def renew(self, rows: int) -> None:
        self.out = np.empty(rows, np.int8 if self.row_shape[-1] < 128 else np.int32)

    def copy(self, values: Array, row: int) -> bool:
        scores = values if values.dtype.kind == "f" else values.astype(np.float64)
        return copy_tops(scores.reshape(-1, self.row_shape[-1]), self.out, row)


class Buffer:
    def __init__(
        self,
        slots: Sequence[Slot | None],
        axes: int,
        like: Columns,
        capacity: int,
        first: int | None,
    ) -> None:
        self._slots, self._axes, self._capacity = slots, axes, capacity
        self._like, self._first = like, first
        self._rows = self._room = 0
        self._lengths: list[int] = []
        """Of the sequences that it holds."""
        self.sequences = 0
        """How many it has handed on."""
        self.full: list[Columns] = []
        """Rows that had to make way for others."""

    @staticmethod
    def like(
        given: Mapping[str, ArrayLike],
        batch: Columns,
        shape: tuple[int, ...],
        labels: Array | None,
        capacity: int,
        first: int | None,
    ) -> "Buffer | None":
        """For arguments like those that became `batch`, if they are plain enough.

        Each place in `shape` was a row. `labels` are the only ones that are sure to be accepted,
        unless any would be. `first` is the next sequence's number, if they are the clusters.
        """
        slots = {}
        for role, value in given.items():
            if value is not None and value is not False:
                slots[role] = _slot(role, value, batch, shape, labels)
        if None in slots.values() or len(slots) + (first is not None) != len(batch.by_role):
            return None
        return Buffer([slots.get(role) for role in given], len(shape), batch, capacity, first)

    @property
    def mostly_full(self) -> bool:
        return 2 * self._rows > self._room

    def add(self, arguments: Sequence[ArrayLike]) -> bool:
        """Whether they were added. They are in the order of the slots."""
        axes, rows = self._axes, 0
        leading: tuple[int, ...] = ()
        for value, slot in zip(arguments, self._slots):  # noqa: B905  # Checking would take time.
            if slot is None:
                if value is None or value is False:
                    continue
                return False
            if type(value) is not slot.kind:
                return False
            values = value if slot.kind is np.ndarray else _plain(value)
            if values is None or values.dtype != slot.dtype:
                return False
            if not rows:
                leading = values.shape[:axes]
                rows = prod(leading)
                if not rows or len(leading) < axes:
                    return False
                if self._rows + rows > self._room:
                    self._make_room(rows)
            if values.shape != leading + slot.row_shape or not slot.copy(values, self._rows):
                return False
        self._rows += rows
        if self._first is not None:
            self._lengths += [rows // leading[0]] * leading[0]
        return True

    def take(self) -> Columns | None:
        """The rows that it holds, which keep its arrays."""
        if not self._rows:
            return None
        by_role = {slot.role: [slot.filled(self._rows)] for slot in self._slots if slot}
        if self._first is not None:
            numbers = self._first + self.sequences + np.arange(len(self._lengths))
            by_role["cluster"] = [Column("cluster", numbers.repeat(self._lengths))]
            self.sequences += len(numbers)
        return self._like.replacing(by_role)

    def _make_room(self, rows: int) -> None:
        if held := self.take():
            self.full.append(held)
        self._rows, self._room, self._lengths = 0, max(rows, self._capacity), []
        for slot in filter(None, self._slots):
            slot.renew(self._room)


def _plain(value: ArrayLike) -> Array | None:
    try:
        values = value.numpy(force=True)  # A tensor, from any device and without its gradient.
        if values.dtype in READABLE:
            return values  # type: ignore[no-any-return]
    except (AttributeError, TypeError, RuntimeError):  # A list, or a type that NumPy lacks.
        pass
    try:
        values = convert(value, "")
    except InputError:
        return None
    return values if isinstance(values, np.ndarray) else None


def _slot(
    role: str, value: ArrayLike, batch: Columns, shape: tuple[int, ...], labels: Array | None
) -> Slot | None:
    only_top = role == "y_score" and role not in batch.by_role
    kept_as = "y_pred" if only_top else role
    is_plain = type(value) in (np.ndarray, list) or library_of(value) == "torch"
    if not is_plain or len(batch.all(kept_as)) != 1:
        return None
    (column,) = batch.all(kept_as)
    if not isinstance(column.values, np.ndarray):
        return None
    values, axes = _plain(value), len(shape)
    if values is None or values.dtype not in READABLE or values.shape[:axes] != shape:
        return None
    if only_top:
        return TopSlot(kept_as, value, values, axes, column) if values.ndim == axes + 1 else None
    if not np.array_equal(column.values.ravel(), values.ravel()):  # Reading changed them.
        return None
    if labels is None or role not in ("y_true", "y_pred") or column.wide:
        return Slot(role, value, values, axes, column)
    if not len(labels) or np.abs(labels).max() > LARGEST_LABEL:
        return None
    return LabelSlot(role, value, values, axes, column).allowing(labels)
