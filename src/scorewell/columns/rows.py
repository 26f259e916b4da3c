"""The caller's columns by role, and the checked rows that the summaries can trust."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorewell.aliases import Array, Label, Task
from scorewell.columns.column import Column, check_lengths
from scorewell.errors import InputError, option


@dataclass(frozen=True)
class Columns:
    """The input by role, not yet checked. `context` holds the columns that only describe rows."""

    truth: Column
    pred: Column | None = None
    scores: Sequence[Column] = ()
    weight: Column | None = None
    cluster: Column | None = None
    context: dict[str, list[Column]] = field(default_factory=dict)

    def required(self) -> Iterator[Column]:
        """The columns in which no value may be missing."""
        yield from filter(None, (self.truth, self.pred, *self.scores, self.weight, self.cluster))
        yield from (column.settled() for column in self.context.get("rivals", ()))

    def map(self, change: Callable[[Column], Column]) -> "Columns":
        """With `change` applied to the required columns."""
        pred, weight, cluster = (c and change(c) for c in (self.pred, self.weight, self.cluster))
        scores = [*map(change, self.scores)]
        return Columns(change(self.truth), pred, scores, weight, cluster, self.context)

    def take(self, rows: Array) -> "Columns":
        context = take_context(self.context, rows)
        return replace(self.map(lambda column: column.take(rows)), context=context)


def take_context(context: dict[str, list[Column]], rows: Array) -> dict[str, list[Column]]:
    return {role: [column.take(rows) for column in columns] for role, columns in context.items()}


@dataclass(frozen=True)
class Reading:
    """What the caller says about how the columns are to be read."""

    task: Task | None = None
    positive: Label | None = None
    labels: Sequence[Label] | None = None
    threshold: float | None = None
    needs_positive: bool = True
    """False when no wanted metric depends on which class is positive."""


@dataclass(frozen=True)
class Rows:
    """Checked arrays. A class is a place in `classes`; with two, the second is the positive one."""

    task: Task
    truth: Array
    pred: Array | None
    score: Array | None = None
    weight: Array | None = None
    classes: tuple[Label, ...] = ()
    positive: Label | None = None
    probabilities: bool = False
    threshold: float | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.truth)

    def map(self, change: Any) -> "Rows":
        """The rows with `change` applied to each array."""
        arrays = {name: getattr(self, name) for name in ("truth", "pred", "score", "weight")}
        return replace(self, **{k: change(v) for k, v in arrays.items() if v is not None})

    def take(self, which: slice | Array) -> "Rows":
        return self.map(lambda values: values[which])

    def scores(self) -> list[tuple[int, Array]]:
        """The code and the scores of the positive class, or of each class."""
        assert self.score is not None
        return [(1, self.score)] if self.score.ndim == 1 else list(enumerate(self.score.T))

    def residuals(self) -> Array:
        """Actual minus predicted, as a new array."""
        assert self.pred is not None
        return np.subtract(self.truth, self.pred)


def settled(columns: Columns) -> Columns:
    """The columns with their shapes checked, each as numbers or as labels."""
    if not (columns.pred or columns.scores):
        raise InputError(
            f"there are no predictions; pass {option('y_pred')} or {option('y_score')}"
        )
    if columns.pred and columns.pred.shape[1:] > (1,):
        raise InputError(
            f"{columns.pred.name} has shape {columns.pred.shape}; pass one prediction for each "
            f"row, or pass a column for each class as {option('y_score')}"
        )
    check_lengths(*columns.required(), *(c for role in columns.context.values() for c in role))
    flat = replace(columns, truth=columns.truth.flat(), pred=columns.pred and columns.pred.flat())
    return flat.map(Column.settled)


def missing_rows(columns: Columns, missing: str, all_may_go: bool = False) -> Array | None:
    """Which rows of settled columns are to be dropped, or None if none is."""
    if missing not in ("error", "drop"):
        raise InputError(f"{option('missing')} must be 'error' or 'drop', not {missing!r}")
    gaps = [(c, mask) for c in columns.required() if (mask := c.missing()) is not None]
    if not gaps:
        return None
    column, mask = gaps[0]
    if missing == "error":
        column.refuse(mask, "missing value", f"fix them or pass {option('missing', 'drop')}")
    dropped = np.asarray(np.any([mask for _, mask in gaps], axis=0))
    if dropped.all() and not all_may_go:
        raise InputError(f"no rows are left, as each lacks a value; start with {column.name}")
    return dropped
