"""One column of input, which knows how to point at its own bad rows."""

import contextlib
import re
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Any, NamedTuple, NoReturn

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.arrays import convert, library_of
from scorewell.columns.labels import Labels, encode, from_codes
from scorewell.errors import InputError, plural
from scorewell.kernels.sums import count_outside
from scorewell.kernels.threads import CHUNK, chunks, parallel_map

LARGEST = float(np.finfo(np.float64).max)


def _row(index: int) -> str:
    return f"row {index}"


class Column(NamedTuple):
    """`name` is how messages refer to the column; `title` is its heading, if it has one."""

    name: str
    values: Array | Labels
    title: str = ""
    place: Callable[[int], str] = _row

    @staticmethod
    def of(values: ArrayLike, name: str) -> "Column":
        return Column(name, convert(values, name))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.codes.shape if isinstance(self.values, Labels) else self.values.shape

    def refuse(self, bad: Array, what: str, cure: str) -> NoReturn:
        """Raise for the rows marked in `bad`. `what` is a noun, such as `negative weight`."""
        rows = np.flatnonzero(bad.reshape(len(bad), -1).any(1))
        noun, dash, detail = what.partition(": ")
        where = f"{'first ' if len(rows) > 1 else ''}at {self.place(int(rows[0]))}{dash}{detail}"
        raise InputError(f"{self.name} has {plural(len(rows), noun)} ({where}); {cure}")

    def flat(self) -> "Column":
        """The column with one value in each row. A column vector counts as flat."""
        if len(self.shape) == 1:
            return self
        if self.shape[1:] != (1,):
            raise InputError(f"{self.name} has shape {self.shape}; pass one value for each row")
        return self._replace(values=np.asarray(self.values)[:, 0])

    def labels(self) -> Labels:
        values = self.flat().values
        return values if isinstance(values, Labels) else encode(values, self.name)

    def names_rows(self) -> bool:
        """Whether it holds ids or times, which describe no row: they never recur, or only rise."""
        values = self.values
        if isinstance(values, Labels):
            return len(values.classes) == len(values.codes) or (
                values.text and all(re.match(r"\d{4}-\d\d-\d\d", c) for c in values.classes[:50])
            )
        if values.dtype.kind not in "iuf" or values.ndim > 1:
            return values.dtype.kind == "M" or (
                values.dtype.kind in "OU" and self.settled().names_rows()
            )
        return all(
            (np.diff(part) > 0).all() and not (part % 1).any() for part in (values[:99], values)
        )

    def unique_labels(self) -> Labels:
        """The values as keys, which name each row once."""
        labels = self.labels()
        if not labels.complete:
            self.refuse(labels.codes < 0, "missing key", "give each row one")
        if len(labels.classes) < len(labels.codes):
            repeats = np.ones(len(labels.codes), bool)
            repeats[np.unique(labels.codes, return_index=True)[1]] = False
            key = labels.classes[labels.codes[repeats.argmax()]]
            self.refuse(repeats, f"duplicate key: {key!r}", "a key must name one row")
        return labels

    def numbers(self) -> Array:
        """The values as numbers, with NaN where one is missing."""
        values = self.values
        if isinstance(values, np.ndarray):
            if values.dtype.kind in "biuf":
                return values.view(np.uint8) if values.dtype.kind == "b" else values
            if values.dtype == object and not any(isinstance(v, str) for v in values.flat):
                with contextlib.suppress(TypeError, ValueError):
                    return values.astype(np.float64)
            labels = encode(values.ravel(), self.name)
            values = labels._replace(codes=labels.codes.reshape(values.shape))
        if values.text or not all(map(_is_number, values.classes)):
            odd = np.array([not _is_number(label) for label in values.classes] + [False])
            bad = odd[values.codes] if odd.any() else values.codes >= 0
            first = values.classes[values.codes[bad][0]]
            self.refuse(bad, f"non-numeric value: {first!r}", "it must hold numbers")
        return np.array([*values.classes, np.nan], np.float64)[values.codes]

    def settled(self) -> "Column":
        """The column as numbers or as labels, whichever it holds."""
        values = self.values
        if isinstance(values, Labels) or values.dtype.kind in "biuf":
            return self
        numeric = values.dtype == object and not any(isinstance(v, str | bool) for v in values.flat)
        return self._replace(values=self.numbers() if numeric or values.ndim > 1 else self.labels())

    def missing(self) -> Array | None:
        """Which rows of a settled column lack a value, or None if none does."""
        values = self.values
        if isinstance(values, Labels):
            return None if values.complete else values.codes < 0
        if values.dtype.kind != "f" or within(values, -LARGEST, LARGEST):
            return None
        if (infinite := np.isinf(values)).any():
            self.refuse(infinite, "infinite value", "replace each with a finite number")
        return np.asarray(np.isnan(values).reshape(len(values), -1).any(1))

    def take(self, rows: Array) -> "Column":
        """Some rows, which keep their places in messages."""
        values = self.values
        if isinstance(values, Labels):
            values = from_codes(values.codes[rows], values.classes, self.name)
        else:
            values = values[rows]
        return self._replace(values=values, place=lambda index: self.place(int(rows[index])))


def _is_number(label: Any) -> bool:
    try:
        float(label)
    except (TypeError, ValueError):
        return False
    return True


def within(values: Array, low: float, high: float) -> bool:
    """Whether every value is in [low, high], and so none is NaN."""
    if values.size <= CHUNK:
        return not count_outside(values.ravel("K"), low, high)
    parts = chunks(len(values), max(1, CHUNK * len(values) // values.size))
    return not any(parallel_map(lambda p: count_outside(values[p].ravel("K"), low, high), parts))


def sum_to_one(score: Array, slack: float) -> bool:
    """Whether every row of a matrix sums to 1, give or take `slack`."""

    def task(rows: slice) -> bool:
        return within(np.einsum("ij->i", score[rows], dtype=np.float64), 1 - slack, 1 + slack)

    return all(parallel_map(task, chunks(len(score), max(1, CHUNK // score.shape[1]))))


def check_lengths(first: Column, *others: Column) -> None:
    """Refuse columns that are empty or differ in length."""
    rows = first.shape[0]
    for other in others:
        if other.shape[0] != rows:
            raise InputError(
                f"{first.name} has {plural(rows, 'row')} but {other.name} has {other.shape[0]:,}; "
                "pass one value for each row in both"
            )
    if not rows:
        raise InputError(f"{first.name} has no rows; pass at least one")


def check_indexes(arguments: Iterable[tuple[str, Any]]) -> None:
    """Refuse pandas objects that hold the same keys in another order."""
    indexes = [
        (name, values.index)
        for name, values in arguments
        if library_of(values) == "pandas" and hasattr(values, "iloc")
    ]
    for (name, index), (other_name, other) in combinations(indexes, 2):
        alike = len(index) == len(other) and not index.equals(other)
        if alike and index.isin(other).all() and other.isin(index).all():
            row = int(np.argmax(index != other))
            raise InputError(
                f"the indexes of {name} and {other_name} hold the same keys in a different order "
                f"(first at row {row}); use .reindex() to pair rows by key, or .to_numpy() to pair "
                "them by position"
            )


def check_weights(column: Column) -> Array:
    """The weights, which must be finite, none negative and not all zero."""
    weight = column.flat().numbers()
    if not within(weight, 0.0, LARGEST):
        if (negative := weight < 0).any():
            column.refuse(negative, "negative weight", "weights must be zero or more")
        column.refuse(~np.isfinite(weight), "missing or infinite weight", "give each row a weight")
    if not (weight[0] or weight.any()):
        raise InputError(f"{column.name} is zero in every row; give some rows a positive weight")
    return weight
