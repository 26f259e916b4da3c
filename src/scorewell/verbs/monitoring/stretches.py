"""The logs as stretches of whole windows: all at once, or as many as fit in memory."""

import io
import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from scorewell.aliases import Array, Values
from scorewell.io.batches import CellTable, file_partitions
from scorewell.io.cells import CellReader
from scorewell.io.files import Files
from scorewell.io.names import Kind, Kinds
from scorewell.io.parts import stacked_frames
from scorewell.io.spills import SpillFile
from scorewell.io.tables import CachedTable, Frame, Table, own_name
from scorewell.progress import progress
from scorewell.summaries.ordered import spaced
from scorewell.verbs.monitoring.logs import (
    Logs,
    outcome_kinds,
    own_kinds,
    read_columns,
    read_logs,
    sift,
)
from scorewell.verbs.monitoring.setup import Setup
from scorewell.verbs.monitoring.sieve import Sieve, Sifted
from scorewell.verbs.monitoring.windows import Windows

ROW_BYTES, COLUMN_BYTES = 100, 30
"""About the memory that monitoring takes for each row, and for each of its columns."""
BATCHES_IN_MEMORY = 3
"""A batch gets this part of the memory, which leaves room for a window that spans two."""
FEWEST_BATCH_ROWS = 16
"""However little memory is allowed."""
COUNTED_AT_ONCE, FIRST_LOOK = 1_000_000, 10_000
"""Rows in a batch, to count them all and to see if there are any."""
MARKS_PER_BATCH = 64
"""How many of a batch's times are kept, to plan the ranges in which the rows are read back."""

_TIME = "\0time"
_DIRT = ("\0undated", "\0conflicting")


class Cutter(Protocol):
    def __call__(self, rows: int, times: Array | None, earlier: int, last: bool) -> Windows:
        """The windows of some rows, which follow `earlier` ones and may be the `last`."""


def stretches(
    setup: Setup,
    logs: CachedTable,
    outcomes: CachedTable | None,
    cut: Cutter,
    sieve: Sieve,
    memory: int,
    date_order: str | None,
) -> Generator[tuple[Logs, Windows], None, None]:
    """Each stretch's columns, and its windows."""
    own, files = own_kinds(logs, setup.kinds), logs.source
    row_bytes = ROW_BYTES + COLUMN_BYTES * len(own)
    batch = max(FEWEST_BATCH_ROWS, memory // (BATCHES_IN_MEMORY * row_bytes))
    if logs.stored_rows <= BATCHES_IN_MEMORY * batch or not isinstance(files, Files):
        read_columns(logs, setup.kinds)  # All in one pass over a file.
        sifted = sift(setup, logs, sieve, date_order)
        if sieve.starts_over():
            sifted = sift(setup, logs, sieve, date_order)
        whole = read_logs(setup, logs, sifted, outcomes)
        if len(whole):
            yield whole, cut(len(whole), whole.times, earlier=0, last=True)
        return
    cells, time, key = files.cell_reader(), setup.one("time"), setup.one("key")

    def kept_rows() -> Iterator[pl.DataFrame]:
        return _sifted(_frames(files, dict(own.values()), batch), setup, files, cells, sieve)

    with progress("Reading") as show:
        frames = _in_time_order(kept_rows(), batch) if time else kept_rows()
        if sieve.starts_over():
            frames = _in_time_order(kept_rows(), batch)
        done = 0
        for frame, windows in _whole_windows(frames, cut):
            late: Table | None = outcomes
            if outcomes and key:
                late = _with_keys(outcomes, outcome_kinds(setup), frame[own[key][0]], batch)
            times = frame[_TIME].to_numpy() if time else None
            sifted = Sifted(None, times, frame.select(_DIRT).to_numpy().T)
            stretch = read_logs(setup, CellTable.of([frame], files, cells), sifted, late)
            yield replace(stretch, earlier=done), windows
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
        edges, names, finished, _, bounds, by_value = windows_of(waiting, last=False)
        closed_edges = edges[:-1]
        if closed_rows := int(closed_edges.max()):
            bounds = None if bounds is None else bounds[:-1]
            yield (
                waiting[:closed_rows],
                Windows(closed_edges, names[:-1], finished[:-1], None, bounds, by_value),
            )
            waiting, earlier = waiting[closed_rows:], earlier + closed_rows
    if waiting is not None:
        yield waiting, windows_of(waiting, last=True)


def _sifted(
    frames: Iterator[pl.DataFrame], setup: Setup, files: Files, cells: CellReader, sieve: Sieve
) -> Iterator[pl.DataFrame]:
    """The rows that count, with their times and the dirt before each."""
    for frame in frames:
        kept, times, dirt = sift(
            setup, CellTable.of([frame], files, cells), sieve, cells.date_order
        )
        frame = frame if kept is None else frame[kept]
        dirt = np.zeros((len(_DIRT), len(frame)), np.int64) if dirt is None else dirt
        frame = frame.with_columns(map(pl.Series, _DIRT, dirt))
        if len(frame):
            yield frame if times is None else frame.with_columns(pl.Series(_TIME, times))


class _Spill(NamedTuple):
    span: slice
    earliest: Values
    latest: Values


def _in_time_order(frames: Iterator[pl.DataFrame], batch: int) -> Iterator[pl.DataFrame]:
    """All the rows are spilled before this returns."""
    file, spills, marks = SpillFile(), [], []
    for frame in frames:
        packed, times = io.BytesIO(), np.sort(frame[_TIME].to_numpy())
        frame.write_parquet(packed, compression="lz4")
        spills.append(_Spill(file.write([packed.getvalue()]), times.min(), times.max()))
        marks.append(spaced(times, 2 + MARKS_PER_BATCH * len(times) // batch))
    return _read_back(file, spills, marks) if spills else iter(())


def _read_back(file: SpillFile, spills: list[_Spill], marks: list[Array]) -> Iterator[pl.DataFrame]:
    """One range of time after another."""
    starts = np.unique(np.sort(np.concatenate(marks))[::MARKS_PER_BATCH])
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        within, near = pl.col(_TIME) >= start, [each for each in spills if each.latest >= start]
        if end is not None:
            within &= pl.col(_TIME) < end
            near = [each for each in near if each.earliest < end]
        rows = stacked_frames(
            [pl.scan_parquet(file.read(each.span)).filter(within).collect() for each in near]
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


def outcome_rows(outcomes: CachedTable, setup: Setup) -> int:
    """How many there are."""
    key, _ = own_kinds(outcomes, outcome_kinds(setup))[setup.roles["key"][0]]
    if isinstance(outcomes.source, Files):
        return sum(map(len, _frames(outcomes.source, {key: Kind.IDS}, COUNTED_AT_ONCE)))
    return outcomes.read([key], {key: Kind.IDS})[key].shape[0]


def has_no_rows(logs: CachedTable, setup: Setup) -> bool:
    if not isinstance(logs.source, Files):
        return not next(iter(read_columns(logs, setup.kinds).values())).shape[0]
    return not any(map(len, _frames(logs.source, {logs.names[0]: Kind.IDS}, FIRST_LOOK)))


def has_zone(logs: CachedTable, name: str) -> bool:
    """Whether the first times say where they are from. Unix times are in UTC."""
    name, source = own_name(logs, name), logs.source
    if isinstance(source, Files):
        frames = _frames(source, {name: Kind.TIMES}, COUNTED_AT_ONCE)
        first = next(
            (value for frame in frames for value in frame[name].drop_nulls().head(1)), None
        )
    else:
        assert isinstance(source, Frame)
        first = source.first(name)
    if isinstance(first, datetime):
        return first.tzinfo is not None
    return bool(
        re.search(r"^[\d.]+$|:\d\d[\d.,]* ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)$", str(first).strip())
    )
