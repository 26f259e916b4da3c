"""Tensors with leading axes, such as (batch, token, class), as rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.columns.facts import Expect
from scorewell.columns.ignored import PADDING
from scorewell.columns.labels import HEAD, Labels
from scorewell.columns.roles import PREDICTION_ROLES
from scorewell.columns.sets import holds_lists
from scorewell.errors import InputError, option
from scorewell.tasks.binary import Binary
from scorewell.tasks.choosing import expected, has_one_label
from scorewell.tasks.declared import Declared

Shape = tuple[int, ...]
ByRole = Mapping[str, Sequence[Column]]

_ORDERED = (list, tuple, np.ndarray)
_MOVE_AXIS = "put the classes last, as in scores.movedim(1, -1) or numpy.moveaxis(scores, 1, -1)"


@dataclass(frozen=True)
class Sequences:
    """Each place in `shape` is a row. The first axis counts the sequences, or images."""

    shape: Shape
    first: int = 0
    """The first one's number as a cluster. A stream's batches must not share numbers."""

    @staticmethod
    def among(given: ByRole, declared: Declared) -> "Sequences | None":
        """None if the first axis already counts the rows."""
        truths, scores, preds = (given.get(role, ()) for role in ("y_true", "y_score", "y_pred"))
        if len(truths) != 1 or len(scores or preds) != 1 or expected(declared) is Expect.AMOUNTS:
            return None
        (truth,), (answer,) = truths, scores or preds
        if len(truth.shape) == 1:
            _refuse_flat_truth(truth, answer)
            return None
        shape = _rows_shape(truth, answer, bool(scores), declared)
        return Sequences(shape) if len(shape) > 1 else None

    @property
    def length(self) -> int:
        return prod(self.shape[1:])

    def notes(self, given: ByRole, clustered: bool) -> tuple[str, ...]:
        notes = []
        if self.length > 1 and not clustered:
            notes.append("The rows of each sequence or image count as one cluster.")
        for scores in given.get("y_score", ()):
            if self.length > 1 and _class_axes(scores.shape, self.shape) == [-1, 1]:
                notes.append(
                    f"The last axis of the scores is taken for the classes; if not, {_MOVE_AXIS}."
                )
        return tuple(notes)

    def flattened(self, given: ByRole) -> dict[str, list[Column]]:
        by_role = {role: [self._as_rows(role, each) for each in given[role]] for role in given}
        if self.length > 1 and not by_role.get("cluster"):
            numbers = np.arange(self.first, self.first + self.shape[0]).repeat(self.length)
            by_role["cluster"] = [Column("cluster", numbers)]
        return by_role

    def _as_rows(self, role: str, column: Column) -> Column:
        values = column.values
        if isinstance(values, Labels):
            values = values._replace(codes=self._reshaped(role, column.name, values.codes))
        else:
            values = self._reshaped(role, column.name, values)
        return Column(column.name, values, column.title, self._place)

    def _reshaped(self, role: str, name: str, values: Array) -> Array:
        rows = prod(self.shape)
        if _long_axes(values.shape) in (_long_axes(self.shape), (rows,)):
            return values.reshape(rows)
        if axes := _class_axes(values.shape, self.shape):
            return np.moveaxis(values, axes[0], -1).reshape(rows, values.shape[axes[0]])
        if values.shape[:-1] == (rows,):
            return values
        per_sequence = _long_axes(values.shape) == self.shape[:1]
        if per_sequence and role not in PREDICTION_ROLES:
            return values.repeat(self.length)
        cure = f"pass a value for each sequence, or shape {self.shape}"
        if role == "y_score":
            cure = f"give it the same leading axes, and {_MOVE_AXIS}"
        elif role == "y_pred":
            cure = "give both the same shape"
        raise InputError(
            f"the true labels have shape {self.shape}, but {name} has {values.shape}; {cure}"
        )

    def _place(self, row: int) -> str:
        return f"index {[int(each) for each in np.unravel_index(row, self.shape)]}"


def _rows_shape(truth: Column, answer: Column, scored: bool, declared: Declared) -> Shape:
    """The axes of the true values that count rows. `answer` holds scores, or else predictions."""
    shape = truth.shape
    if len(answer.shape) > len(shape):
        return shape if scored else shape[:1]
    if len(shape) == 2 and answer.shape[0] == shape[0] and answer.shape != shape:
        return shape[:1]
    if answer.shape != shape:  # An axis of one may stand where the scores have their classes.
        return _long_axes(shape) if scored else shape[:1]
    if declared.task is not None and not has_one_label(declared.task):
        return shape[:-1]
    if _is_one_hot(truth, declared) and (scored or _is_one_hot(answer, declared)):
        return shape[:-1]
    if not truth.wide or truth.has_fractions():
        return shape[:1]
    padded = declared.ignore is not None or _is_padded(truth)
    if declared.task == Binary.name or (not scored and (declared.task or padded)):
        return shape
    if scored and declared.task is None and (padded or len(shape) > 2):
        raise InputError(
            f"{truth.name} and {answer.name} both have shape {shape}; pass "
            f"{option('task', 'binary')} if each value is a token or a pixel, or "
            f"{option('task', 'multilabel')} if the last axis holds labels"
        )
    return shape[:1]


def refuse_lists_of_tokens(given: ByRole, task: str | None) -> None:
    """Refuse lists that pair off item by item, as a tagger's do, which sets would jumble."""
    columns = [*given.get("y_true", ()), *given.get("y_pred", ())]
    if len(columns) != 2 or not all(holds_lists(column.values) for column in columns):
        return
    truths, preds = (
        [row for row in np.asarray(column.values)[:HEAD] if isinstance(row, _ORDERED)]
        for column in columns
    )
    lengths = list(map(len, truths))
    if lengths != list(map(len, preds)) or max(lengths, default=0) < 2:
        return
    repeating = sum(len({*map(str, row)}) < len(row) for row in truths) > len(truths) / 2
    if has_one_label(task) if task else repeating:
        raise InputError(
            f"{columns[0].name} and {columns[1].name} hold lists that pair off like sequences of "
            f"classes; give each item a row, and name its sequence in {option('cluster')}, or pass "
            f"{option('task', 'multilabel')} if they are sets of labels"
        )


def _refuse_flat_truth(truth: Column, answer: Column) -> None:
    if len(_long_axes(answer.shape)) > 2:
        raise InputError(
            f"{answer.name} has shape {answer.shape}, but {truth.name} is flat; give it the same "
            f"leading axes, such as {answer.shape[:-1]}"
        )


def _is_one_hot(column: Column, declared: Declared) -> bool:
    values, width = column.values, column.shape[-1]
    if isinstance(values, Labels) or values.dtype.kind not in "biuf" or width < 2:
        return False
    if declared.task == Binary.name and width > 2:
        return False
    sum_to_one = all((part.sum(-1) == 1).all() for part in (values[:HEAD], values))
    return sum_to_one and column.marks() is not None


def _is_padded(truth: Column) -> bool:
    """Whether it holds whole numbers from 0 up, and PyTorch's label for padding."""
    values = truth.values
    if isinstance(values, Labels) or values.dtype.kind != "i" or truth.marks() is not None:
        return False
    return values.min() == PADDING and set(np.unique(values[values < 0])) == {PADDING}


def _long_axes(shape: Shape) -> Shape:
    """The first axis, and those others that are longer than one."""
    return (shape[0], *(length for length in shape[1:] if length != 1))


def _class_axes(shape: Shape, rows: Shape) -> list[int]:
    """Which could hold the classes: the last, or the second as PyTorch's losses have it."""
    without = {-1: shape[:-1], 1: shape[:1] + shape[2:]}
    return [axis for axis, others in without.items() if others == rows]
