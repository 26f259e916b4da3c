"""The caller's columns as the terms of a linear model."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import ceil
from typing import Any, NamedTuple, TypeVar

import numpy as np

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.arrays import library_of
from scorewell.columns.column import LARGEST, Column
from scorewell.columns.labels import Labels
from scorewell.errors import InputError, listing, option
from scorewell.kernels.sums import count_outside
from scorewell.kernels.threads import chunks, parallel_map

# These are judgements.
FEW_LEVELS = 20
"""So few are taken for a category, unless none of them recurs."""
MOST_LEVELS = 2_000
"""The work grows with the square of the terms, and takes minutes beyond this."""
BLOCK_VALUES = 1 << 13
"""On larger blocks BLAS starts its threads, which are several times slower on a busy machine."""
ROWS_PER_TERM = 8
"""The least in a block of rows, so that blocks shrink much when they are factorised."""
STACKED_BLOCKS = 32
"""NumPy is given so many blocks in one call, as threads would otherwise wait for the GIL."""
MOST_UNTHREADED = 2 * BLOCK_VALUES
"""Blocks of more values, which many terms need, are left to the threads of BLAS."""

Output = TypeVar("Output")


class Variable(NamedTuple):
    """A column of numbers, which is one term; or a category, with a dummy for each of `levels`."""

    name: str
    values: Array
    """The numbers, or each row's place in `levels`, which is -1 for the reference."""
    levels: Sequence[object] = ()
    reference: object = None

    @property
    def terms(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels] or [self.name]

    def with_every_level(self) -> "Variable":
        return Variable(self.name, self.values + 1, [self.reference, *self.levels])

    def is_indicator(self) -> bool:
        """Whether it has one value besides zero, like a constant or a dummy."""
        return not np.ptp(self.values[self.values != 0])


@dataclass(frozen=True)
class Design:
    """The matrix of terms, which is only ever made for a block of rows."""

    variables: list[Variable]
    rows: int

    @cached_property
    def terms(self) -> list[str]:
        names = [term for variable in self.variables for term in variable.terms]
        if len(set(names)) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise InputError(f"two terms would be called {listing(repeated)}; rename a column")
        return names

    @cached_property
    def spans(self) -> list[range]:
        """The places of each variable's terms."""
        edges = [0, *accumulate(len(variable.levels) or 1 for variable in self.variables)]
        return list(map(range, edges, edges[1:]))

    @cached_property
    def block_rows(self) -> int:
        width = self.spans[-1].stop
        return max(BLOCK_VALUES // width, ROWS_PER_TERM * width)

    def map_stacks(self, function: Callable[[slice, Array], Output]) -> list[Output]:
        """Give `function` each run of rows, with its terms `stacked`."""

        def apply(rows: slice) -> Output:
            return function(rows, self.stacked(self.block(rows)))

        if self.block_rows * self.spans[-1].stop > MOST_UNTHREADED:
            return [apply(rows) for rows in chunks(self.rows, self.block_rows)]
        return parallel_map(apply, chunks(self.rows, STACKED_BLOCKS * self.block_rows))

    def stacked(self, matrix: Array) -> Array:
        """From the axes (term, row) to (block, term, row). Rows of zeros fill up the last block."""
        terms, rows = matrix.shape
        blocks = ceil(rows / self.block_rows)
        if lacking := -rows % blocks:
            matrix = np.concatenate([matrix, np.zeros((terms, lacking))], axis=1)
        return matrix.reshape(terms, blocks, -1).swapaxes(0, 1)

    def block(self, rows: slice | Array) -> Array:
        """With the axes (term, row)."""
        count = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        out = np.empty((self.spans[-1].stop, count))
        for variable, span in zip(self.variables, self.spans, strict=True):
            if variable.levels:
                levels = np.arange(len(span))[:, None]
                out[span.start : span.stop] = variable.values[rows] == levels
            else:
                out[span.start] = variable.values[rows]
        return out


def numbers_of(column: Column) -> Array:
    values = column.flat().numbers().astype(np.float64, copy=False)
    if count_outside(values, -LARGEST, LARGEST):
        column.refuse(~np.isfinite(values), "missing or infinite value", "fix or drop the rows")
    return values


def design_of(X: ArrayLike, columns: Sequence[Column]) -> Design:
    """`columns` are those of `X`, which alone knows the order of a category's levels."""
    orders = _declared_orders(X)
    variables = [_variable(column, orders.get(column.title)) for column in columns]
    return Design(variables, columns[0].shape[0])


def _declared_orders(X: Any) -> dict[str, list[object]]:
    """The levels of each pandas category and Polars enum, by the column's title."""
    types: dict[Any, Any]
    if isinstance(X, dict):
        types = {name: getattr(values, "dtype", None) for name, values in X.items()}
    elif library_of(X) == "polars" and hasattr(X, "collect_schema"):
        types = dict(X.collect_schema())
    elif library_of(X) == "pandas" and X.ndim == 2:
        types = dict(zip(X.columns, X.dtypes, strict=True))
    else:
        name = getattr(X, "name", None)
        types = {name if isinstance(name, str) else "": getattr(X, "dtype", None)}
    return {
        str(name): dtype.categories.to_list()
        for name, dtype in types.items()
        if type(dtype).__name__ in ("CategoricalDtype", "Enum")
    }


def _variable(column: Column, order: list[object] | None) -> Variable:
    name, column = column.title or "x0", column.flat()
    if isinstance(column.values, np.ndarray) and column.values.dtype.kind in "mM":
        raise InputError(
            f"{column.name} holds times; turn it into a number such as days, or pass it as "
            f"{option('time')}"
        )
    column = column.settled()
    labels = column.values
    if not isinstance(labels, Labels) or not (labels.text or order):
        return Variable(name, numbers_of(column))
    if not labels.complete:
        cure = "drop the rows, or give them a level of their own such as 'unknown'"
        column.refuse(labels.codes < 0, "missing value", cure)
    _check_levels(column.name, labels, declared=bool(order))
    places = {level: place for place, level in enumerate(order or ())}
    reference, *others = sorted(labels.classes, key=lambda level: places.get(level, 0))
    return Variable(name, labels.recoded([reference, *others]).astype(int) - 1, others, reference)


def _check_levels(name: str, labels: Labels, declared: bool) -> None:
    levels, rows = len(labels.classes), len(labels.codes)
    if levels == 1:
        raise InputError(f"{name} is {labels.classes[0]!r} in every row; drop it")
    seldom_recur = levels == rows or levels > max(FEW_LEVELS, rows / 2)
    if not declared and (seldom_recur or levels > FEW_LEVELS):
        fractions = sum(map(_is_fraction, labels.classes))
        if fractions > levels / 2:
            raise InputError(
                f"{name} holds numbers as text, such as {listing(labels.classes[:2])}; convert it "
                "to numbers, or to a category if each value should have its own term"
            )
    if seldom_recur or levels > MOST_LEVELS:
        raise InputError(
            f"{name} has {levels:,} different values in {rows:,} rows, like an id; drop it, merge "
            f"its rare values, or pass it as {option('cluster')} if it says which rows are alike"
        )


def _is_fraction(text: str) -> bool:
    whole, _, decimals = text.strip().lstrip("-").partition(".")
    return (whole.isdigit() or not whole) and decimals.isdigit()
