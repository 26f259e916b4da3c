"""Run a reduction over runs of adjacent rows, on threads."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Protocol, Self

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.threads import CHUNK, parallel_map

BLOCK = 1 << 14
"""Rows summed in one go. Short sums keep rounding error from growing with the input."""


class Layout(NamedTuple):
    """Rows in order of group and then of unit. Every group has the same number of units."""

    edges: Array
    groups: int = 1

    @property
    def sizes(self) -> Array:
        """The rows in each (group, unit)."""
        return (self.edges[1:] - self.edges[:-1]).reshape(self.groups, -1)

    @property
    def units(self) -> int:
        return (len(self.edges) - 1) // self.groups

    @property
    def group_edges(self) -> Array:
        return self.edges[:: self.units]

    @property
    def group_rows(self) -> list[slice]:
        edges = self.group_edges.tolist()
        return list(map(slice, edges[:-1], edges[1:]))

    def effective_rows(self, weights: Array) -> Array:
        """By group, from its units' weights: how many equal rows it is worth (Kish, 1965)."""
        return np.asarray(weights.sum(1) ** 2 / (weights**2 / np.maximum(self.sizes, 1)).sum(1))


@lru_cache(maxsize=16)
def blocks(rows: int, size: int = BLOCK) -> Array:
    """Edges that cut rows into blocks of equal size."""
    return np.append(np.arange(0, rows, size), rows)


def reduce_segments(
    reduce: Callable[..., None],
    shape: tuple[int, ...],
    edges: Array,
    columns: Sequence[Values],
    chunk: int = CHUNK,
) -> Array:
    """Call `reduce(edges, *columns, out)` over all segments; each fills one `shape` of `out`."""
    segments, rows = len(edges) - 1, len(columns[0])
    out = np.zeros((segments, *shape))
    if rows <= chunk:
        reduce(edges, *map(_written_out, columns), out)
        return out

    def task(span: tuple[int, int]) -> None:
        first, last = span
        start, stop = edges[first], edges[last]
        parts = (None if column is None else column[start:stop] for column in columns)
        reduce(edges[first : last + 1] - start, *map(_written_out, parts), out[first:last])

    parallel_map(task, spans(edges, chunk))
    return out


def spans(edges: Array, chunk: int) -> list[tuple[int, int]]:
    """Ranges of segments that hold about `chunk` rows each."""
    firsts = np.searchsorted(edges, np.arange(0, edges[-1], chunk)).tolist()
    return list(pairwise(sorted({*firsts, len(edges) - 1})))


def segments_adjacent(sums: Array) -> Array:
    """The same sums, with their segments next to each other in memory if that is the longest axis.

    NumPy is several times slower when the axis that is adjacent in memory is short.
    """
    return np.asfortranarray(sums) if len(sums) > sums.shape[-1] else sums


def _written_out(column: Values) -> Values:
    """A copy, if it is one number that is broadcast. Kernels are quicker on adjacent values."""
    return column.copy() if isinstance(column, np.ndarray) and column.strides == (0,) else column


class Sums(Protocol):
    """A named tuple of arrays that add up."""

    def __iter__(self) -> Iterator[Values]: ...

    def pooled(self, axis: int = 0) -> Self:
        """The sums over one axis."""
