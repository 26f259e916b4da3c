"""The logs as stretches of whole windows: all at once, or as many as fit in memory."""

import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from scorewell.aliases import Array, Values
from scorewell.errors import refuse_spill
from scorewell.io.batches import CellTable, file_partitions
from scorewell.io.cells import CellReader
from scorewell.io.files import Files
from scorewell.io.names import Kind, Kinds
from scorewell.io.parts import stacked_frames
from scorewell.io.tables import CachedTable, Table
from scorewell.io.times import read_times
from scorewell.progress import progress
from scorewell.summaries.ordered import spaced
from scorewell.verbs.monitoring.logs import Logs, outcome_kinds, own_kinds, read_logs
from scorewell.verbs.monitoring.reference import Reference
from scorewell.verbs.monitoring.windows import Windows

ROW_BYTES, COLUMN_BYTES = 100, 30
"""About the memory that monitoring takes for each row, and for each of its columns."""
BATCHES_IN_MEMORY = 3
"""A batch gets this part of the memory, which leaves room for a window that spans two."""
FEWEST_BATCH_ROWS = 16
"""However little memory is allowed."""
MARKS_PER_BATCH = 64
"""How many of a batch's times are kept, to plan the ranges in which the rows are read back."""

_TIME = "\0time"


class Cutter(Protocol):
    def __call__(self, rows: int, times: Array | None, earlier: int, last: bool) -> Windows:
        """The windows of some rows, which follow `earlier` ones and may be the `last`."""


def stretches(
    reference: Reference,
    logs: CachedTable,
    outcomes: CachedTable | None,
    cut: Cutter,
    memory: int,
    date_order: str | None,
) -> Generator[tuple[Logs, Windows], None, None]:
    """Each stretch's columns, and its windows."""
    own, files = own_kinds(logs, reference.kinds), logs.source
    row_bytes = ROW_BYTES + COLUMN_BYTES * len(own)
    batch = max(FEWEST_BATCH_ROWS, memory // (BATCHES_IN_MEMORY * row_bytes))
    if logs.stored_rows <= BATCHES_IN_MEMORY * batch or not isinstance(files, Files):
        whole = read_logs(reference, logs, outcomes)
        times = read_times(whole.columns[reference.time], date_order) if reference.time else None
        rows = next(iter(whole.columns.values())).shape[0]
        yield whole, cut(rows, times, earlier=0, last=True)
        return
    frames, cells = _frames(files, dict(own.values()), batch), files.cell_reader()
    with tempfile.TemporaryDirectory(prefix="scorewell-") as folder, progress("Reading") as show:
        if reference.time:
            time, _ = own[reference.time]
            frames = _in_time_order(_timed(frames, time, files, cells), batch, Path(folder))
        done = 0
        for frame, windows in _whole_windows(frames, cut):
            late: Table | None = outcomes
            if outcomes and reference.key and reference.truth:
                key, _ = own[reference.key]
                late = _with_keys(outcomes, outcome_kinds(reference), frame[key], batch)
            yield read_logs(reference, CellTable.of([frame], files, cells), late), windows
            done += len(frame)
            show(done / logs.stored_rows)


def _frames(files: Files, kinds: Kinds, batch: int) -> Iterator[pl.DataFrame]:
    for partition in file_partitions(files, batch):
        yield from partition.frames(kinds)


def _whole_windows(
    frames: Iterator[pl.DataFrame], cut: Cutter
) -> Iterator[tuple[pl.DataFrame, Windows]]:
    """The last window of what has been read may go on, so it waits for the next frame."""
    waiting, earlier = None, 0

    def windows_of(frame: pl.DataFrame, last: bool) -> Windows:
        return cut(len(frame), frame[_TIME].to_numpy() if _TIME in frame else None, earlier, last)

    for frame in frames:
        waiting = frame if waiting is None else stacked_frames([waiting, frame])
        edges, names, finished, _ = windows_of(waiting, last=False)
        closed_edges = edges[:-1]
        if closed_rows := int(closed_edges.max()):
            yield waiting[:closed_rows], Windows(closed_edges, names[:-1], finished[:-1])
            waiting, earlier = waiting[closed_rows:], earlier + closed_rows
    if waiting is not None:
        yield waiting, windows_of(waiting, last=True)


def _timed(
    frames: Iterator[pl.DataFrame], time: str, files: Files, cells: CellReader
) -> Iterator[pl.DataFrame]:
    for frame in frames:
        column = CellTable.of([frame], files, cells).read([time], {time: Kind.TIMES})[time]
        yield frame.with_columns(pl.Series(_TIME, read_times(column, cells.date_order)))


class _Spill(NamedTuple):
    path: Path
    earliest: Values
    latest: Values


def _in_time_order(
    frames: Iterator[pl.DataFrame], batch: int, folder: Path
) -> Iterator[pl.DataFrame]:
    """Spill the rows, then read them back one range of time after another."""
    spills, marks = [], []
    for number, frame in enumerate(frames):
        path, times = folder / f"{number}.parquet", np.sort(frame[_TIME].to_numpy())
        try:
            frame.write_parquet(path, compression="lz4")
        except (OSError, pl.exceptions.PolarsError) as error:
            refuse_spill(folder.parent, error)
        spills.append(_Spill(path, times.min(), times.max()))
        marks.append(spaced(times, 2 + MARKS_PER_BATCH * len(times) // batch))
    starts = np.unique(np.sort(np.concatenate(marks))[::MARKS_PER_BATCH])
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        within, near = pl.col(_TIME) >= start, [each for each in spills if each.latest >= start]
        if end is not None:
            within &= pl.col(_TIME) < end
            near = [each for each in near if each.earliest < end]
        rows = stacked_frames(
            [pl.scan_parquet(each.path).filter(within).collect() for each in near]
        )
        yield rows.sort(_TIME, maintain_order=True)


def _with_keys(outcomes: CachedTable, kinds: Kinds, keys: pl.Series, batch: int) -> Table | None:
    """The outcomes that have any of the keys, or None if there are none."""
    files = outcomes.source
    if not isinstance(files, Files):
        return outcomes
    own = dict(own_kinds(outcomes, kinds).values())
    key = next(name for name, kind in own.items() if kind is Kind.IDS)

    def as_text(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.String).str.strip_chars().str.replace(r"\.0*$", "")

    wanted = keys.to_frame()
    frames = [
        frame.join(
            wanted,
            left_on=as_text(key),
            right_on=as_text(keys.name),
            how="semi",
            maintain_order="left",
        )
        for frame in _frames(files, own, batch)
    ]
    return CellTable.of(frames, files, files.cell_reader()) if any(map(len, frames)) else None
