"""The logs as stretches of whole windows: all at once, or as many as fit in memory."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.column import Column
from scorewell.errors import InputError
from scorewell.io.batches import Cells, cells_of, file_pieces
from scorewell.io.files import Files
from scorewell.io.tables import Remembered
from scorewell.io.times import read_times
from scorewell.progress import progress
from scorewell.summaries.ordered import spaced
from scorewell.verbs.monitoring.logs import own_names, read_columns
from scorewell.verbs.monitoring.reference import Reference
from scorewell.verbs.monitoring.windows import Windows

Cutter = Callable[[int, Array | None, int, bool], Windows]
"""Takes a number of rows, their times, how many came before, and whether these are the last."""

_TIME = "\0time"


def stretches(
    reference: Reference,
    logs: Remembered,
    outcomes: Remembered | None,
    cut: Cutter,
    memory: int,
    date_order: str | None,
) -> Generator[tuple[dict[str, Column], Windows], None, None]:
    """Each stretch's columns, and its windows."""
    own = own_names(logs, [*reference.predictions, *reference.kinds], reference.kinds)
    batch = max(16, memory // (3 * (100 + 30 * len(own))))
    if logs.stored_rows <= 3 * batch or not isinstance(files := logs.table, Files):
        found = read_columns(reference, logs, outcomes)
        times = read_times(found[reference.time], date_order) if reference.time else None
        yield found, cut(next(iter(found.values())).shape[0], times, 0, True)
        return
    cells = replace(cells_of(files), names=list(own.values()))
    kinds = {own[name]: kind for name, kind in reference.kinds.items() if name in own}
    pieces = file_pieces(files, batch)
    frames: Iterator[pl.DataFrame] = (
        f for p in pieces for f in p.frames(cells.names, kinds) if len(f)
    )
    with tempfile.TemporaryDirectory(prefix="scorewell-") as folder, progress("Reading") as show:
        if reference.time:
            frames = _in_time_order(frames, cells, own[reference.time], batch, Path(folder))
        done = 0
        for frame, windows in _whole_windows(frames, cut):
            names = [name for name in cells.names if name in frame]
            table = Remembered(replace(cells, frames=[frame], names=names))
            late = outcomes and _matching(
                outcomes, reference, frame[own[reference.key or ""]], batch
            )
            yield read_columns(reference, table, late), windows
            show((done := done + len(frame)) / logs.stored_rows)


def _stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed")


def _whole_windows(
    frames: Iterator[pl.DataFrame], cut: Cutter
) -> Iterator[tuple[pl.DataFrame, Windows]]:
    """The last window of what has been read may go on, so it waits for the next frame."""
    waiting, before = list[pl.DataFrame](), 0

    def windows_of(frame: pl.DataFrame, last: bool) -> Windows:
        return cut(len(frame), frame[_TIME].to_numpy() if _TIME in frame else None, before, last)

    for frame in frames:
        waiting = [frame := _stacked([*waiting, frame])]
        edges, names, finished, _ = windows_of(frame, False)
        if end := int(edges[-2]):
            yield frame[:end], Windows(edges[:-1], names[:-1], finished[:-1])
            waiting, before = [frame[end:]], before + end
    for frame in waiting:
        yield frame, windows_of(frame, True)


def _in_time_order(
    frames: Iterator[pl.DataFrame], cells: Cells, time: str, batch: int, folder: Path
) -> Iterator[pl.DataFrame]:
    """Spill the rows with their times, then read them back one range of time after another."""
    parts, marks = dict[Path, tuple[Any, Any]](), []
    for frame in frames:
        column = replace(cells, frames=[frame]).read([time], {time: "time"})[time]
        times = read_times(column, cells.options.date_order)
        path = folder / f"{len(parts)}.parquet"
        try:
            frame.with_columns(pl.Series(_TIME, times)).write_parquet(path, compression="lz4")
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(
                f"cannot write temporary files in {folder.parent}: {error}; make room there, or "
                "set TMPDIR to another folder"
            ) from None
        parts[path] = times.min(), times.max()
        marks.append(spaced(np.sort(times), 2 + 64 * len(times) // batch))
    starts = np.unique(np.sort(np.concatenate(marks))[::64])
    for low, high in zip(starts, [*starts[1:], None], strict=True):
        within = (pl.col(_TIME) >= low) & (pl.lit(True) if high is None else pl.col(_TIME) < high)
        near = [
            p
            for p, (first, last) in parts.items()
            if last >= low and (high is None or first < high)
        ]
        rows = _stacked([pl.scan_parquet(path).filter(within).collect() for path in near])
        yield rows.sort(_TIME, maintain_order=True)


def _matching(
    outcomes: Remembered, reference: Reference, keys: pl.Series, batch: int
) -> Remembered | None:
    """The outcomes with these keys, or None if there are none."""
    if not isinstance(files := outcomes.table, Files) or not (reference.key and reference.truth):
        return outcomes
    key, truth = own_names(outcomes, [reference.key, reference.truth], {}).values()
    wanted = (
        pl.col(key)
        .cast(pl.String)
        .str.strip_chars()
        .is_in(keys.cast(pl.String).str.strip_chars().implode())
    )
    frames = [
        f.filter(wanted)
        for piece in file_pieces(files, batch)
        for f in piece.frames([key, truth], {})
    ]
    return Remembered(replace(cells_of(files), frames=frames)) if any(map(len, frames)) else None
