"""Read the blocks that a stream has kept as any large input is read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scorewell.columns.column import Column
from scorewell.columns.roles import Columns
from scorewell.engine.large import read_in_batches
from scorewell.engine.partitions import Partitioned
from scorewell.engine.predictions import Predictions
from scorewell.engine.reading import BATCHES_IN_MEMORY
from scorewell.engine.streams.blocks import Block, placed
from scorewell.engine.sweeps import Sweeper
from scorewell.io.batches import Lines
from scorewell.io.cells import CellReader
from scorewell.io.names import Kinds
from scorewell.io.tables import CachedTable, ColumnTable
from scorewell.schema.options import Options
from scorewell.schema.request import Request

SORTING_BYTES = 64
"""About the memory that each value takes while a span of ranks is sorted, with room to spare."""


def read_blocks(
    blocks: Sequence[Block], options: Options, memory: int, most_held: int
) -> Predictions:
    """`most_held` is the size of the sample."""
    first, partitions = blocks[0].read(), list(map(_Partition, blocks))
    source = Partitioned(partitions, _table(first), CellReader())
    most_sorted = max(BATCHES_IN_MEMORY * len(first), memory // SORTING_BYTES)
    sweeper = Sweeper(partitions, most_sorted, on_cluster=False)
    return read_in_batches({"": _request(first)}, source, sweeper, options, memory, most_held)[""]


def _names(columns: Columns) -> dict[str, list[str]]:
    """For each role, what its columns are called as a table."""
    return {
        role: [f"{role}[{place}]" for place in range(len(of_role))]
        for role, of_role in columns.by_role.items()
    }


def _by_name(columns: Columns) -> dict[str, Column]:
    return {
        name: column
        for role, names in _names(columns).items()
        for name, column in zip(names, columns.all(role), strict=True)
    }


def _request(columns: Columns) -> Request:
    by_role = _names(columns).items()
    return Request({role: names[0] if len(names) == 1 else names for role, names in by_role})


def _table(columns: Columns) -> CachedTable:
    return CachedTable(ColumnTable(_by_name(columns), []))


class _Partition(NamedTuple):
    """A block as a partition, which is also its only batch."""

    block: Block

    def batches(self, kinds: Kinds) -> Iterator["_Partition"]:
        yield self

    @property
    def lines(self) -> Lines:
        return Lines(["row {}"], self.block.numbers)

    def read(self, kinds: Kinds, reader: object) -> dict[str, Column]:
        return _by_name(placed(self.block.read(), self.lines.place))
