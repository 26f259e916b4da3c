"""Where the work on batches runs: here, spilling sorted runs to disk, or on a Dask cluster."""

import contextlib
import tempfile
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from scorewell.errors import InputError
from scorewell.io.batches import Piece
from scorewell.progress import progress
from scorewell.summaries.merged import Sums, add
from scorewell.summaries.ordered import Ordered
from scorewell.summaries.runs import Outline, Runs, Sides, cut, joined, outline, plan, sketches

Visit = Callable[[Piece], Iterator[tuple[Sums, Runs]]]
"""Gives the sums and the sorted runs of each batch of a piece."""

POINTS = 1 << 17
"""The values kept, over all series, to outline them."""


def _jobs(sums: Sums, most_rows: int) -> Any:
    found = {series: parts for series, parts in sums.get("sketches", {}).items() if parts}
    return (
        plan(found, most_rows, int(np.clip(POINTS // max(1, len(found)), 256, 8192)))
        if found
        else []
    )


class Spilled:
    """A batch's runs in a file. Opening maps it, so only the parts that are cut out are read."""

    def __init__(self, runs: Runs, path: Path) -> None:
        self.path = path
        try:
            with path.open("wb") as file:

                def write(array: Any) -> Any:
                    if array is None:
                        return None
                    start = file.tell()
                    file.write(array.data)
                    file.write(bytes(8 - array.nbytes % 8))
                    return array.dtype, len(array), start

                self.index = {
                    series: [[*map(write, side)] for side in sides]
                    for series, sides in runs.items()
                }
        except OSError as error:
            raise InputError(
                f"cannot write temporary files in {path.parents[1]}: {error.strerror}; make room "
                "there, or set TMPDIR to another folder"
            ) from None

    def open(self, wanted: set[Hashable]) -> dict[Hashable, Sides]:
        content = np.memmap(self.path, mode="r")
        return {
            series: [
                Ordered(*(at and np.frombuffer(content, *at) for at in side))
                for side in self.index[series]
            ]
            for series in wanted & self.index.keys()
        }


def sweep_here(
    pieces: Sequence[Piece], most_rows: int, visit: Visit
) -> tuple[Sums, dict[Hashable, Outline]]:
    with tempfile.TemporaryDirectory(prefix="scorewell-") as folder, progress("Reading") as show:
        total: Sums = {}
        kept: list[Spilled] = []
        for done, piece in enumerate(pieces, 1):
            for sums, runs in visit(piece):
                total = add(total, sums | {"sketches": sketches(runs)})
                kept += [Spilled(runs, Path(folder, str(len(kept))))] if runs else []
            show(done / len(pieces) * (0.7 if kept else 1))
        jobs, found = _jobs(total, most_rows), []
        for done, job in enumerate(jobs, 1):
            wanted = {span.series for span in job}
            found.append(outline(job, *(cut(each.open(wanted), job) for each in kept)))
            show(0.7 + 0.3 * done / len(jobs))
    return total, joined(jobs, found)


def _visit_all(visit: Visit, piece: Piece, source: Any) -> tuple[Sums, list[Runs]]:
    found = list(visit(replace(piece, source=source)))
    return reduce(add, (sums | {"sketches": sketches(runs)} for sums, runs in found), {}), [
        r for _, r in found
    ]


def _cut_all(job: Any, visited: tuple[Sums, list[Runs]]) -> list[Any]:
    return [cut(runs, job) for runs in visited[1]]


def _outline_all(job: Any, *parts: list[Any]) -> Any:
    return outline(job, *(batch for part in parts for batch in part))


def _add_all(*parts: Sums) -> Sums:
    return reduce(add, parts)


def sweep_on_dask(
    pieces: Sequence[Piece], most_rows: int, visit: Visit
) -> tuple[Sums, dict[Hashable, Outline]]:
    """The runs stay on the workers. Dask recomputes those of a worker that is lost."""
    dask: Any = import_module("dask")
    shared = dask.delayed(partial(_visit_all, visit), traverse=False)
    visited = dask.persist(*(shared(replace(p, source=None), p.source) for p in pieces))
    parts = [each[0] for each in visited]
    while len(parts) > 1:
        parts = [
            dask.delayed(_add_all)(*parts[start : start + 8]) for start in range(0, len(parts), 8)
        ]
    (total,) = dask.compute(*parts)
    jobs = _jobs(total, most_rows)
    tasks = (
        dask.delayed(partial(_outline_all, job))(
            *map(dask.delayed(partial(_cut_all, job)), visited)
        )
        for job in jobs
    )
    return total, joined(jobs, dask.compute(*tasks))


@contextlib.contextmanager
def connected(scheduler: str | None) -> Iterator[None]:
    """Make a cluster the default. With no `scheduler`, Dask keeps whichever the caller has."""
    if not find_spec("distributed"):
        raise ImportError("a cluster needs Dask; run: pip install 'scorewell[dask]'")
    if scheduler is None:
        yield
        return
    distributed: Any = import_module("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    try:
        client = (
            distributed.Client(**local) if scheduler == "local" else distributed.Client(scheduler)
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach the scheduler {scheduler!r}: {error}; check its address"
        ) from None
    with client:
        yield
