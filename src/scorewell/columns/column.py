"""One column of input, which knows how to point at its own bad rows."""

import contextlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NoReturn

import numpy as np

from scorewell.aliases import Array, ArrayLike, Label
from scorewell.columns import sets
from scorewell.columns.arrays import convert, declared_order, library_of
from scorewell.columns.labels import EXACT_IN_FLOAT, HEAD, Labels, encode, from_codes, small_codes
from scorewell.errors import InputError, listing, option, plural
from scorewell.kernels.sums import count_fractions, count_outside
from scorewell.kernels.threads import CHUNK, chunks, parallel_map

LARGEST = float(np.finfo(np.float64).max)

Place = Callable[[int], str]
"""Says where a row is in the caller's input, such as `line 18 of a.csv`."""


def row_number(index: int) -> str:
    return f"row {index}"


class NumbersAsText(InputError):
    """Each value is a number held as text. In a batch, a word in another batch is the cause."""


@dataclass(slots=True, eq=False)
class Column:
    """`name` is how messages refer to the column; `title` is its heading, if it has one.

    A wide one has several values in each row. It has `headings` if it was joined from a table's.
    """

    name: str
    values: Array | Labels
    title: str = ""
    place: Place = row_number
    headings: tuple[str, ...] = ()
    order: tuple[Label, ...] = ()
    """Its possible labels from the lowest up, if its type says so."""
    _labels: Labels | None = field(default=None, init=False, repr=False)
    _marks: Array | None = field(default=None, init=False, repr=False)

    @staticmethod
    def of(values: ArrayLike, name: str) -> "Column":
        return Column(name, convert(values, name), order=declared_order(values))

    def with_values(self, values: Array | Labels) -> "Column":
        return replace(self, values=values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.codes.shape if isinstance(self.values, Labels) else self.values.shape

    @property
    def wide(self) -> bool:
        return self.shape[1:] not in ((), (1,))

    @property
    def numeric(self) -> bool:
        """Whether it holds numbers, and not text or truths."""
        values = self.values
        return not values.text if isinstance(values, Labels) else values.dtype.kind in "iuf"

    def has_fractions(self) -> bool:
        values = self.values
        if isinstance(values, Labels):
            return any(isinstance(label, float) for label in values.classes)
        if values.dtype.kind != "f":
            return False
        if count_fractions(values.flat[:HEAD]):
            return True
        flat = values.ravel("K")
        return any(parallel_map(lambda part: count_fractions(flat[part]), chunks(len(flat))))

    def refuse(
        self, bad: Array, what: str, cure: str, error: type[InputError] = InputError
    ) -> NoReturn:
        """Raise for the rows marked in `bad`.

        `what` is a noun, such as `negative weight`, and may go on with a colon and an example.
        """
        rows = np.flatnonzero(bad.reshape(len(bad), -1).any(1))
        noun, colon, example = what.partition(": ")
        at = "first at" if len(rows) > 1 else "at"
        where = f"{at} {self.place(int(rows[0]))}{colon}{example}"
        raise error(f"{self.name} has {plural(len(rows), noun)} ({where}); {cure}")

    def flat(self) -> "Column":
        """The column with one value in each row. A column vector counts as flat."""
        if len(self.shape) == 1:
            return self
        if self.wide:
            raise InputError(f"{self.name} has shape {self.shape}; pass one value for each row")
        return self.with_values(np.asarray(self.values)[:, 0])

    def labels(self) -> Labels:
        """The values as labels, which are worked out once."""
        if self._labels is None:
            values = self.flat().values
            self._labels = values if isinstance(values, Labels) else encode(values, self.name)
        return self._labels

    def marks(self) -> Array | None:
        """The numbers as bytes, if each is 0 or 1. They are worked out once."""
        if self._marks is None:
            self._marks = small_codes(self.numbers(), 1)
        return self._marks

    def identifies_rows(self) -> bool:
        """Whether it holds ids or times, which never recur or only rise, and so are no feature."""
        values = self.values
        if isinstance(values, Labels):
            dates = (re.match(r"\d{4}-\d\d-\d\d", label) for label in values.classes[:50])
            return len(values.classes) == len(values.codes) or (values.text and all(dates))
        if values.dtype.kind in "OU" and values.ndim == 1:
            return self.settled().identifies_rows()
        if values.dtype.kind not in "iuf" or values.ndim > 1:
            return values.dtype.kind == "M"
        rising = all((np.diff(part) > 0).all() for part in (values[:HEAD], values))
        return rising and not self.has_fractions()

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
            example = values.classes[values.codes[bad][0]]
            error = InputError if odd.any() else NumbersAsText
            self.refuse(bad, f"non-numeric value: {example!r}", "it must hold numbers", error)
        return np.array([*values.classes, np.nan], np.float64)[values.codes]

    def settled(self) -> "Column":
        """The column as numbers or as labels, whichever it holds."""
        values = self.values
        if isinstance(values, Labels) or values.dtype.kind in "biuf":
            return self
        if sets.holds_lists(values):
            return self.with_values(sets.from_lists(values, self.name))
        numeric = values.dtype == object and not any(isinstance(v, str | bool) for v in values.flat)
        return self.with_values(self.numbers() if numeric or values.ndim > 1 else self.labels())

    def as_sets(self, blanks: bool) -> "Column":
        """A settled column as sets of labels, or a matrix. With `blanks`, a gap is an empty set."""
        if self.headings or self.has_fractions():
            return self
        if self.wide:
            return self.with_values(sets.from_matrix(self.numbers(), self.name))
        values = sets.from_text(self.labels(), self.name)
        if blanks and isinstance(values, Labels):
            values = sets.with_blanks(values, self.name)
        return self.with_values(values)

    def holds_sets(self) -> bool:
        """Whether a settled column was given as lists, or as text that spells them."""
        return isinstance(self.values, Labels) and sets.are_lists(self.values.classes)

    def missing(self, skipped: Array | None = None) -> Array | None:
        """Which rows of a settled column lack a value, or None if none does.

        The rows marked in `skipped` may hold anything.
        """
        values = self.values
        if isinstance(values, Labels):
            if values.complete:
                return None
            gaps, infinite = values.codes < 0, np.zeros(len(values.codes), bool)
        elif values.dtype.kind != "f" or within(values, -LARGEST, LARGEST):
            return None
        else:
            by_row = values.reshape(len(values), -1)
            gaps, infinite = (np.asarray(test(by_row).any(1)) for test in (np.isnan, np.isinf))
        if skipped is not None:
            gaps, infinite = gaps & ~skipped, infinite & ~skipped
        if infinite.any():
            cure = f", or pass {option('logits', True)} if they are logits" if self.wide else ""
            self.refuse(infinite, "infinite value", f"replace each with a finite number{cure}")
        return np.asarray(gaps) if gaps.any() else None

    def take(self, rows: Array) -> "Column":
        """Some rows, which keep their places in messages."""
        values, place = self.values, self.place
        if isinstance(values, Labels):
            values = from_codes(values.codes[rows], values.classes, self.name)
        else:
            values = values[rows]
        return replace(self, values=values, place=lambda index: place(int(rows[index])))


def side_by_side(parts: Sequence[Column]) -> Column:
    """One wide column of numbers from several, or the only one."""
    if len(parts) == 1:
        return parts[0] if parts[0].wide else parts[0].flat()
    headings = tuple(part.title for part in parts)
    values = np.array([part.flat().numbers() for part in parts]).T  # Each stays in one piece.
    return Column(f"the table of {listing(headings, 3)}", values, "", parts[0].place, headings)


def stacked(parts: Sequence[Column], place: Place = row_number) -> Column:
    """One column from its batches, one below another."""
    name, title = parts[0].name, parts[0].title
    if any(sets.holds_lists(part.values) or part.holds_sets() for part in parts):
        parts = [part.settled().as_sets(blanks=False) for part in parts]
    arrays = [part.values for part in parts if not isinstance(part.values, Labels)]
    if len(arrays) == len(parts) and _can_join(arrays):
        return Column(name, np.concatenate(arrays), title, place, parts[0].headings)
    labels = [part.labels() for part in parts]
    classes = list(dict.fromkeys(label for part in labels for label in part.classes))
    codes = np.concatenate([part.recoded(classes).astype(np.int32) for part in labels])
    return Column(name, from_codes(codes, classes, name), title, place, order=parts[0].order)


def _can_join(arrays: Sequence[Array]) -> bool:
    """Whether one type holds them all. None holds dates and numbers, or floats and long ids."""
    if len({array.dtype for array in arrays}) == 1:
        return True
    dates = [array.dtype.kind == "M" for array in arrays]
    if any(dates):
        return all(dates)
    whole = (array for array in arrays if array.dtype.kind in "iu")
    return not any((np.abs(array) >= EXACT_IN_FLOAT).any() for array in whole)


def _is_number(label: object) -> bool:
    try:
        float(label)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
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


def check_indexes(arguments: Iterable[tuple[str, ArrayLike]]) -> None:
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


def read_weights(column: Column) -> Array:
    """The weights, which must be finite and not negative."""
    weight = column.flat().numbers()
    if not within(weight, 0.0, LARGEST):
        if (negative := weight < 0).any():
            column.refuse(negative, "negative weight", "weights must be zero or more")
        column.refuse(~np.isfinite(weight), "missing or infinite weight", "give each row a weight")
    return weight


def check_weights(column: Column) -> Array:
    """The weights of a whole input, of which some must also be above zero."""
    weight = read_weights(column)
    if not (weight[0] or weight.any()):
        refuse_zero_weights(column.name)
    return weight


def refuse_zero_weights(name: str) -> NoReturn:
    raise InputError(f"{name} is zero in every row; give some rows a positive weight")
