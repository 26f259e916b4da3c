"""A large input as partitions, and how any process reads the models' columns from one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, Data
from scorewell.columns.column import Column, stacked
from scorewell.columns.roles import Columns, complete_rows
from scorewell.errors import InputError, on_command_line, option
from scorewell.io.batches import (
    CellTable,
    FilePartition,
    FramePartition,
    Lines,
    Partition,
    SpilledPartition,
    StoredBatch,
    file_partitions,
    gathered,
)
from scorewell.io.cells import CellReader
from scorewell.io.files import ArrowStream, Files
from scorewell.io.names import Kind, Kinds
from scorewell.io.spills import SpillFile
from scorewell.io.tables import CachedTable, ColumnTable, Frame, is_dask_frame
from scorewell.schema.request import Roles

HEAD_ROWS = 2_000
HEAD_PARTITIONS = 20
"""The columns are first looked for in the first rows of about this many partitions."""


@dataclass(frozen=True)
class Partitioned:
    partitions: Sequence[Any]
    """Each is a `Partition`, or a task of Dask's that makes one."""
    head: CachedTable
    """A few rows from all over the input."""
    cells: CellReader
    on_cluster: bool = False
    """Whether Dask's workers read the partitions."""

    @staticmethod
    def of(source: Data, batch_rows: int, on_cluster: bool) -> "Partitioned":
        if isinstance(source, Files) and not (on_cluster and isinstance(source, ArrowStream)):
            partitions, cells = file_partitions(source, batch_rows), source.cell_reader()
            head = CachedTable(_Head(source, cells, partitions))
            shares = partitions if on_cluster else gathered(partitions, batch_rows)
            return Partitioned(shares, head, cells, on_cluster)
        if not is_dask_frame(source):
            raise InputError(f"{option('scheduler')} needs files or a Dask data frame as the data")
        return _computed(source)


def _computed(frame: Any) -> Partitioned:
    """Do the work behind a Dask frame once. Workers keep its partitions, or we spill them."""
    dask, parts = import_module("dask"), frame.to_delayed()
    head_rows, spill = 1 + 10 * HEAD_ROWS // len(parts), SpillFile()

    def spilled(part: Any, number: int) -> tuple[SpilledPartition, Any]:
        return SpilledPartition(spill, spill.store(part), number), part.head(head_rows).copy()

    scheduler = dask.base.get_scheduler(collections=[frame])
    on_cluster = scheduler not in (dask.threaded.get, dask.local.get_sync)
    if on_cluster:
        parts = dask.persist(*parts)
        partitions = [dask.delayed(FramePartition)(part, n) for n, part in enumerate(parts)]
        heads = dask.compute(*(part.head(head_rows) for part in parts))
    else:
        tasks = [dask.delayed(spilled)(part, number) for number, part in enumerate(parts)]
        done = dask.compute(*tasks)
        partitions, heads = [partition for partition, _ in done], [head for _, head in done]
    head = import_module("dask.dataframe.dispatch").concat(list(heads))
    return Partitioned(
        partitions, CachedTable(Frame(head, with_index=True)), CellReader(), on_cluster
    )


class _Head:
    """The first rows of some files. Reading them shows `cells` how the columns are written."""

    def __init__(self, files: Files, cells: CellReader, partitions: list[FilePartition]) -> None:
        self.label, self.names, self.paths = files.label, files.names, files.paths
        self.advice = files.advice
        self.files, self.cells, self.partitions = files, cells, partitions

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        wanted = self.cells.to_parse({name: kinds.get(name, Kind.UNKNOWN) for name in names})
        frames = [
            frame.head(10 * HEAD_ROWS)
            for partition in self.partitions[:: 1 + len(self.partitions) // HEAD_PARTITIONS]
            for frame in islice(partition.head(HEAD_ROWS).frames(wanted), 1)
        ]
        everywhere = (frame for partition in self.partitions for frame in partition.frames(wanted))
        frames = frames or list(islice(everywhere, 1))
        if not frames:
            raise InputError(f"{self.label} has column names but no rows; add at least one")
        table = CellTable.of(frames, self.files, self.cells)
        columns: dict[str, Column] = {}
        for name in names:
            try:
                columns |= table.read([name], kinds)
            except InputError:  # Later rows may settle how it is written. If not, they are refused.
                columns |= table.read([name], {name: Kind.WORDS})
        return columns


class Chunk(NamedTuple):
    """One batch of a partition, read."""

    table: dict[str, Column]
    lines: Lines
    complete: Array | None
    """The rows in which no model lacks a value, or None for all."""
    models: dict[str, Columns]
    """The complete rows."""
    unanswered: dict[str, int]
    ignored: int

    @property
    def columns(self) -> Columns:
        """Any model's, for what they all share."""
        return next(iter(self.models.values()))

    def counted_rows(self) -> Array:
        """The rows of `table` that are complete and have weight."""
        rows = np.arange(len(self.lines.numbers)) if self.complete is None else self.complete
        weighted = self.columns.weighted_rows()
        return rows if weighted is None else rows[weighted]


@dataclass(frozen=True)
class Reader:
    """It travels to the workers."""

    roles: Mapping[str, Roles]
    cells: CellReader
    missing: str
    paths: list[str]
    command_line: bool

    @property
    def kinds(self) -> Kinds:
        return {name: kind for roles in self.roles.values() for name, kind in roles.kinds.items()}

    def batches(self, partition: Partition) -> Iterator[StoredBatch]:
        on_command_line.set(self.command_line)  # A worker does not inherit it.
        return partition.batches(self.cells.to_parse(self.kinds))

    def chunk(self, batch: StoredBatch, cells: CellReader) -> Chunk:
        table = batch.read(self.kinds, cells)
        given = self.models(table)
        complete = complete_rows(list(given.values()), self.missing)
        models = {name: columns.take(complete) for name, columns in given.items()}
        lacking = {} if complete is None else {m: each.unanswered() for m, each in given.items()}
        ignored = next(iter(given.values())).ignored_count
        return Chunk(table, batch.lines, complete, models, lacking, ignored)

    def chunks(self, partition: Partition) -> Iterator[Chunk]:
        for batch in self.batches(partition):
            yield self.chunk(batch, self.cells.knowing({}))

    def models(self, table: dict[str, Column]) -> dict[str, Columns]:
        whole = ColumnTable(table, self.paths)
        return {name: roles.read(whole) for name, roles in self.roles.items()}


class SampledRows(NamedTuple):
    """Some rows of a chunk, which hold on to nothing else of it."""

    table: dict[str, Column]
    lines: Lines

    @staticmethod
    def of(chunk: Chunk, rows: Array) -> "SampledRows":
        table = {
            name: Column(column.name, column.take(rows).values, column.title)
            for name, column in chunk.table.items()
        }
        return SampledRows(table, chunk.lines.take(rows))

    @staticmethod
    def joined(parts: Sequence["SampledRows"]) -> dict[str, Column]:
        ends = np.cumsum([len(part.lines.numbers) for part in parts])
        lines = [part.lines for part in parts]

        def place(row: int) -> str:
            index = int(ends.searchsorted(row, "right"))
            return lines[index].place(row - int(ends[index]))  # Counted from the part's end.

        return {
            name: stacked([part.table[name] for part in parts], place) for name in parts[0].table
        }
