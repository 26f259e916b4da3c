"""A stream's rows in blocks, which are in memory or in a temporary file."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column, Place, row_number, stacked
from scorewell.columns.labels import Labels
from scorewell.columns.roles import Columns
from scorewell.engine.reading import BATCHES_IN_MEMORY, ROW_BYTES
from scorewell.io.spills import SpillFile

MOST_ROWS = 1 << 18
MOST_BYTES = 1 << 25
"""A block is as large as these allow, so that what is done once for each takes little time."""
COPIES = 4
"""About how many times their own size the columns take while they are evaluated."""


def working_bytes(rows: int, size: int) -> int:
    """About the memory that evaluating some rows takes, given their own size."""
    return COPIES * size + ROW_BYTES * rows


def block_rows(like: Columns, memory: int) -> int:
    """How many such rows make a block."""
    size = size_of(like) // len(like)
    return max(
        16,
        min(MOST_ROWS, MOST_BYTES // size, memory // (BATCHES_IN_MEMORY * working_bytes(1, size))),
    )


def each_column(columns: Columns, change: Callable[[Column], Column]) -> Columns:
    return columns.replacing({role: [*map(change, columns.all(role))] for role in columns.by_role})


def placed(columns: Columns, place: Place = row_number) -> Columns:
    """With the default `place` they pickle, and hold on to nothing that they were taken from."""
    return each_column(columns, lambda column: replace(column, place=place))


def joined(parts: Sequence[Columns]) -> Columns:
    first = parts[0]
    if len(parts) == 1:
        return first
    by_role = {
        role: [stacked(column) for column in zip(*(part.all(role) for part in parts), strict=True)]
        for role in first.by_role
    }
    return first.replacing(by_role)


def size_of(columns: Columns) -> int:
    """In bytes."""
    values = (column.values for role in columns.by_role for column in columns.all(role))
    return sum((each.codes if isinstance(each, Labels) else each).nbytes for each in values)


def narrowed(columns: Columns) -> Columns:
    """With whole labels in one of two narrow types, if they fit."""
    labelled = columns.by_role.keys() & {"y_true", "y_pred"}
    return columns.replacing({role: [*map(_narrowed, columns.all(role))] for role in labelled})


def _narrowed(column: Column) -> Column:
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype.kind == "i" and values.itemsize > 1:
        largest = max(-int(values.min()), int(values.max()))
        if largest < 2**31:
            return column.with_values(
                values.astype(np.int8 if largest < 128 else np.int32, copy=False)
            )
    return column


@dataclass(frozen=True)
class Block:
    """`start` is the number of its first row in the stream, and `size` is in bytes."""

    start: int
    rows: int
    size: int
    held: Columns | None
    spilled: tuple[SpillFile, slice] | None = None

    @staticmethod
    def of(columns: Columns, start: int) -> "Block":
        return Block(start, len(columns), size_of(columns), columns)

    def read(self) -> Columns:
        if self.spilled is None:
            assert self.held is not None
            return self.held
        file, span = self.spilled
        columns: Columns = file.load(span)
        return columns

    @property
    def numbers(self) -> Array:
        return np.arange(self.start, self.start + self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        """Its rows go with it, since another process may not reach the file."""
        return Block.of, (self.read(), self.start)


def spilled(blocks: Sequence[Block]) -> list[Block]:
    """The same blocks, of which none is in memory."""
    files: Iterator[SpillFile] = (block.spilled[0] for block in blocks if block.spilled)
    file = next((each for each in files if each.process == os.getpid()), None) or SpillFile()
    return [
        block
        if block.spilled
        else replace(block, held=None, spilled=(file, file.store(block.read())))
        for block in blocks
    ]
