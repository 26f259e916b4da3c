"""A large input as partitions, each of which any process can read a batch at a time."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.io.cells import CellReader
from scorewell.io.files import Files, open_file, part_frames
from scorewell.io.folders import StoredFile
from scorewell.io.formats import reading
from scorewell.io.names import FileOptions, Kind, Kinds
from scorewell.io.parts import LINE, Part, stacked_frames
from scorewell.io.spills import SpillFile
from scorewell.io.tables import Frame

WHERE = "\0where"
"""The column that says how to point at each row, such as `line {} of a.csv`."""

SMALL_FILE_ROWS = 100_000
"""With more, opening a Parquet or Arrow file again costs less than keeping its rows would."""
MOST_KEPT = 1 << 31
"""The bytes of temporary disk for batches that were slow to read. Any others are read again."""


class Lines(NamedTuple):
    """Where some rows of one partition are. Each of `wheres` has `{}` for a row's number."""

    wheres: Sequence[str]
    numbers: Array
    files: Array | None = None
    """Which of `wheres` is each row's, if there are several."""

    def place(self, row: int) -> str:
        where = self.wheres[0 if self.files is None else self.files[row]]
        return where.replace("{}", str(self.numbers[row]), 1)

    def take(self, rows: Array) -> "Lines":
        return Lines(
            self.wheres, self.numbers[rows], None if self.files is None else self.files[rows]
        )


@dataclass(frozen=True)
class FileBatch:
    """Some rows of a file, as they are stored."""

    frame: pl.DataFrame
    lines: Lines

    @staticmethod
    def of(frames: Sequence[pl.DataFrame], wheres: Sequence[str]) -> "FileBatch":
        frame, sizes = pl.concat(frames, rechunk=True), list(map(len, frames))
        files = np.arange(len(sizes), dtype=np.int32).repeat(sizes) if len(sizes) > 1 else None
        return FileBatch(frame.drop(LINE), Lines(wheres, frame[LINE].to_numpy(), files))

    def read(self, kinds: Kinds, reader: CellReader) -> dict[str, Column]:
        return {
            name: reader.read(self.frame[name], kind, self.lines.place)
            for name, kind in kinds.items()
        }


@dataclass(frozen=True)
class FrameBatch:
    """A partition of a Dask frame. Its columns already have their types."""

    frame: Any
    lines: Lines

    def read(self, kinds: Kinds, reader: CellReader) -> dict[str, Column]:
        return Frame(self.frame, self.lines.place, with_index=True).read(list(kinds), kinds)


class StoredBatch(Protocol):
    @property
    def lines(self) -> Lines: ...

    def read(self, kinds: Kinds, reader: CellReader) -> dict[str, Column]: ...


@dataclass(frozen=True)
class FilePartition:
    """A file; or, if its rows can be reached at random, a range of them."""

    part: Part | None
    """The file as it was opened. It stays in this process; another opens `file` for itself."""
    file: StoredFile | None
    options: FileOptions
    where: str
    rows: slice | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return FilePartition, (None, self.file, self.options, self.where, self.rows)

    def frames(self, kinds: Kinds) -> Iterator[pl.DataFrame]:
        """The columns that `kinds` lists, with `LINE` and `WHERE`."""
        for frame in self.bare_frames(kinds):
            yield frame.with_columns(pl.lit(self.where).alias(WHERE))

    def bare_frames(self, kinds: Kinds) -> Iterator[pl.DataFrame]:
        part = self.part
        if part is None:
            assert self.file is not None
            part = open_file(self.file, self.options, lambda _: True)
        return filter(len, part_frames(part, list(kinds), kinds, self.rows))

    def batches(self, kinds: Kinds) -> Iterator[StoredBatch]:
        for frame in self.bare_frames(kinds):
            yield FileBatch.of([frame], [self.where])

    def head(self, rows: int) -> "FilePartition":
        if self.rows is None:
            return self
        stop = min(self.rows.stop, self.rows.start + rows)
        return replace(self, rows=slice(self.rows.start, stop, self.rows.step))


@dataclass(frozen=True)
class FramePartition:
    frame: Any
    """A pandas frame."""
    number: int

    def batches(self, kinds: Kinds) -> Iterator[StoredBatch]:
        if len(self.frame):
            where = f"row {{}} of partition {self.number}"
            yield FrameBatch(self.frame, Lines([where], np.arange(len(self.frame))))


@dataclass(frozen=True)
class SpilledPartition:
    """A partition of a Dask frame that has been computed in this process."""

    spill: SpillFile
    span: slice
    number: int

    def batches(self, kinds: Kinds) -> Iterator[StoredBatch]:
        return FramePartition(self.spill.load(self.span), self.number).batches(kinds)


@dataclass
class Gathered:
    """Small files, or one of text, whose batches are read once and then kept for later passes."""

    members: list[FilePartition]
    batch_rows: int
    spill: SpillFile
    kept: tuple[Kinds, list[slice]] | None = None

    def batches(self, kinds: Kinds) -> Iterator[StoredBatch]:
        if self.kept and self.kept[0] == kinds:
            yield from map(self.spill.load, self.kept[1])
            return
        spans: list[slice | None] = []
        for batch in self._joined(kinds):
            spans.append(self._keep(batch))
            yield batch
        if all(spans):
            self.kept = kinds, list(filter(None, spans))

    def _keep(self, batch: FileBatch) -> slice | None:
        """It only saves time, so a full disk is no fault."""
        with contextlib.suppress(InputError):
            if self.spill.write([]).stop < MOST_KEPT:
                return self.spill.store(batch)
        return None

    def _joined(self, kinds: Kinds) -> Iterator[FileBatch]:
        """As many frames in each as fit, while they store their columns alike."""
        frames: list[pl.DataFrame] = []
        wheres, rows = list[str](), 0
        for member in self.members:
            for frame in member.bare_frames(kinds):
                is_full = rows + len(frame) > self.batch_rows
                if frames and (is_full or frame.schema != frames[0].schema):
                    yield FileBatch.of(frames, wheres)
                    frames, wheres, rows = [], [], 0
                frames.append(frame)
                wheres.append(member.where)
                rows += len(frame)
        if frames:
            yield FileBatch.of(frames, wheres)


class Partition(Protocol):
    def batches(self, kinds: Kinds) -> Iterator[StoredBatch]: ...


def gathered(partitions: Sequence[FilePartition], batch_rows: int) -> list[Partition]:
    """For one process: the same rows in fewer partitions. Every batch and file has a fixed cost."""
    joined: list[Partition] = []
    spill, rows = SpillFile(), 0
    for partition in partitions:
        part = partition.part
        assert part is not None
        if not part.parse and part.rows > min(SMALL_FILE_ROWS, batch_rows):
            joined.append(partition)
        elif joined and isinstance(joined[-1], Gathered) and rows + part.rows <= batch_rows:
            joined[-1].members.append(partition)
            rows += part.rows
        else:
            joined.append(Gathered([partition], batch_rows, spill))
            rows = part.rows
    return joined


def file_partitions(files: Files, batch_rows: int) -> list[FilePartition]:
    partitions = []
    for part, file in zip_longest(files.parts, files.files):  # A stream has no file.
        whole = FilePartition(part, file, files.options, files.where(part))
        with reading(part.label):
            needs_steps = part.needs_steps()
        if needs_steps:
            partitions.append(replace(whole, rows=slice(0, part.rows, batch_rows)))
        elif part.seekable:
            starts = range(0, part.rows, batch_rows)
            partitions += [replace(whole, rows=slice(at, at + batch_rows)) for at in starts]
        else:
            partitions.append(whole)
    return partitions


@dataclass
class CellTable:
    """Stored cells, perhaps from several files, as a table. `frame` has `LINE` and `WHERE`."""

    frame: pl.DataFrame
    reader: CellReader
    label: str
    names: list[str]
    paths: list[str]
    advice: str

    @staticmethod
    def of(frames: Sequence[pl.DataFrame], files: Files, reader: CellReader) -> "CellTable":
        frame = stacked_frames(frames)
        names = [name for name in files.names if name in frame]
        return CellTable(frame, reader, files.label, names, files.paths, files.advice)

    def read(self, names: Sequence[str], kinds: Kinds) -> dict[str, Column]:
        def place(row: int) -> str:
            return str(self.frame[WHERE][row]).replace("{}", str(self.frame[LINE][row]), 1)

        return {
            name: self.reader.read(self.frame[name], kinds.get(name, Kind.UNKNOWN), place)
            for name in names
        }
