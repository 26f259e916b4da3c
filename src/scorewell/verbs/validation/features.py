"""The `X` of a fitted model, in whatever form the model takes it.

A model is only ever given a copy, since some change their input in place.
"""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from scorewell.aliases import Array, ArrayLike, Data
from scorewell.columns.arrays import convert, library_of
from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.io.tables import is_frame, time_index

MOST_DENSE_CELLS = 10_000_000
"""A sparse matrix is searched for weak slices if it takes no more than 80 MB when dense."""


class Features:
    """Rows with no columns to shuffle, such as texts or images. Subclasses have columns."""

    def __init__(self, given: Any, names: Sequence[str] = ()) -> None:
        self.given, self.names = given, list(names)

    @property
    def table(self) -> Data:
        """Where columns that options name are looked up."""
        return None

    def copy(self) -> Any:
        return self.given.copy() if hasattr(self.given, "copy") else self.given

    def values(self, place: int) -> ArrayLike:
        raise NotImplementedError

    def take(self, rows: Array) -> "Features":
        raise NotImplementedError

    def shuffled(self, place: int, rows: Array, donors: Array) -> Any:
        """A copy of some rows, in which one column has the values of the `donors`."""
        raise NotImplementedError

    def only(self, names: Sequence[str]) -> "Features":
        """The named columns, if they are a frame's and it has them all."""
        return self

    def column(self, place: int) -> Column | None:
        """As numbers, labels or times; None if it holds anything else, such as lists."""
        name = self.names[place]
        with contextlib.suppress(InputError, TypeError):
            column = Column(f"column {name!r}", convert(self.values(place), name), name).flat()
            is_time = isinstance(column.values, np.ndarray) and column.values.dtype.kind in "mM"
            return column if is_time else column.settled()
        return None

    def searchable(self) -> Sequence[int]:
        """The places of the columns that weak slices can be sought in."""
        return range(len(self.names))

    def likeliest(self, count: int) -> Sequence[int]:
        """The places of the columns to shuffle, if there can be only so many."""
        return range(min(count, len(self.names)))


class Matrix(Features):
    def __init__(self, given: Any) -> None:
        super().__init__(given, [f"x{place}" for place in range(given.shape[1])])

    @property
    def table(self) -> Data:
        return dict(zip(self.names, self.given.T, strict=True))

    def values(self, place: int) -> ArrayLike:
        return self.given[:, place]

    def take(self, rows: Array) -> Features:
        return type(self)(self.given[rows])

    def shuffled(self, place: int, rows: Array, donors: Array) -> Any:
        copy = self.given[rows]
        copy[:, place] = self.given[donors, place]
        return copy


class SparseMatrix(Matrix):
    def __init__(self, given: Any) -> None:
        super().__init__(given.tocsr())
        self._by_column = given.tocsc()

    @property
    def table(self) -> Data:
        return {self.names[place]: self.values(place) for place in self.searchable()} or None

    def values(self, place: int) -> Array:
        return np.asarray(self._by_column[:, place : place + 1].toarray().ravel())

    def shuffled(self, place: int, rows: Array, donors: Array) -> Any:
        copy = self.given[rows]
        copy.data[copy.indices == place] = 0
        count, indices = len(rows), copy.indices.dtype
        parts = self.values(place)[donors], np.full(count, place, indices)
        return copy + type(copy)((*parts, np.arange(count + 1, dtype=indices)), copy.shape)

    def searchable(self) -> Sequence[int]:
        rows, columns = self.given.shape
        return super().searchable() if rows * columns <= MOST_DENSE_CELLS else ()

    def likeliest(self, count: int) -> Sequence[int]:
        """Those with the most values."""
        filled = np.diff(self._by_column.indptr)
        return sorted(np.argsort(-filled, kind="stable")[:count].tolist())


class PandasFrame(Features):
    """Its columns are reached by place, since their names may repeat or be numbers."""

    def __init__(self, given: Any) -> None:
        super().__init__(given, _distinct(map(str, given.columns)))

    @property
    def table(self) -> Data:
        return self.given.set_axis(self.names, axis=1)

    def values(self, place: int) -> ArrayLike:
        return self.given.iloc[:, place]

    def take(self, rows: Array) -> Features:
        return PandasFrame(self.given.take(rows))

    def shuffled(self, place: int, rows: Array, donors: Array) -> Any:
        copy = self.given.take(rows)
        copy.isetitem(place, self.values(place).take(donors).set_axis(copy.index))
        # Rows repeat, and a model that joins frames by their index needs it to be unique.
        return copy.reset_index(drop=True) if self._has_plain_index else copy

    @property
    def _has_plain_index(self) -> bool:
        """An index of dates, or of several levels, may be something that the model reads."""
        return time_index(self.given) is None and bool(self.given.index.nlevels == 1)

    def only(self, names: Sequence[str]) -> Features:
        if not set(names) <= set(self.names) or list(names) == self.names:
            return self
        places = {name: place for place, name in enumerate(self.names)}
        return PandasFrame(self.given.iloc[:, [places[name] for name in names]])


class OtherFrame(Features):
    """A frame of Polars, Arrow or any other library that Narwhals knows."""

    def __init__(self, given: Any) -> None:
        frame = nw.from_native(given)
        self._frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
        super().__init__(self._frame.to_native(), self._frame.columns)

    @property
    def table(self) -> Data:
        return self.given

    def copy(self) -> Any:
        return self._frame.clone().to_native()

    def values(self, place: int) -> ArrayLike:
        return self._frame.get_column(self.names[place]).to_native()

    def take(self, rows: Array) -> Features:
        return OtherFrame(self._frame[rows].to_native())

    def shuffled(self, place: int, rows: Array, donors: Array) -> Any:
        column = self._frame.get_column(self.names[place])[donors]
        return self._frame[rows].with_columns(column).to_native()

    def only(self, names: Sequence[str]) -> Features:
        if not set(names) <= set(self.names):
            return self
        return OtherFrame(self._frame.select(names).to_native())


def features_of(given: Any) -> Features:
    if given is None or isinstance(given, str) or hasattr(given, "__fspath__"):
        raise InputError(f"X must hold the test rows as the model takes them, not {given!r}")
    if hasattr(given, "tocsr"):
        return SparseMatrix(given)
    if is_frame(given):
        return PandasFrame(given) if library_of(given) == "pandas" else OtherFrame(given)
    if isinstance(given, np.ndarray) and given.ndim == 2:
        return Matrix(np.asarray(given))
    if (
        isinstance(given, list | tuple)
        and given
        and isinstance(given[0], list | tuple | np.ndarray)
    ):
        with contextlib.suppress(ValueError):  # Rows of unequal length stay as they are.
            if (array := np.asarray(given)).ndim == 2 and array.dtype.kind in "biuf":
                return Matrix(array)
    return Features(given)


def _distinct(names: Iterable[str]) -> list[str]:
    """A name that repeats becomes `name (2)`, and so on."""
    found: dict[str, None] = {}
    for name in names:
        unique, count = name, 1
        while unique in found:
            count += 1
            unique = f"{name} ({count})"
        found[unique] = None
    return list(found)
