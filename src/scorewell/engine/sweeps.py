"""One pass over a large input: here, spilling sorted runs to disk, or on a Dask cluster."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from scorewell.aliases import Array
from scorewell.errors import InputError
from scorewell.io.batches import Partition
from scorewell.io.spills import SpillFile
from scorewell.progress import progress
from scorewell.summaries.ordered import Ordered
from scorewell.summaries.runs import (
    Excerpts,
    Landmark,
    Runs,
    Series,
    SeriesKey,
    Sketches,
    Span,
    excerpts,
    join_outlines,
    merge_sketches,
    outline,
    plan_jobs,
    sketches,
)

Part = TypeVar("Part")
Visit = Callable[[int, Partition], Iterator[tuple[Part, Runs]]]
"""Given a partition and its number, yields each batch's part of the answer and its sorted runs."""

READING_SHARE = 0.7
"""Of a progress bar, when sorted runs are merged afterwards."""
FAN_IN = 8
"""How many partitions' parts one task of Dask's merges."""


class Harvest(NamedTuple, Generic[Part]):
    """What some batches have given. `part` is None if there were none."""

    part: Part | None
    sketches: Sketches


def _merged(merge: Callable[[Part, Part], Part], *harvests: Harvest[Part]) -> Harvest[Part]:
    part, sketched = harvests[0]
    for more, more_sketches in harvests[1:]:
        if more is not None:
            part = more if part is None else merge(part, more)
        sketched = merge_sketches(sketched, more_sketches)
    return Harvest(part, sketched)


@dataclass(frozen=True)
class Sweeper:
    partitions: Sequence[Any]
    """Each is a `Partition`, or on a cluster perhaps a task that makes one."""
    most_rows: int
    """How many values may be sorted at once."""
    on_cluster: bool
    landmarks: Sequence[Landmark] = ()

    def sweep(
        self, visit: Visit[Part], merge: Callable[[Part, Part], Part]
    ) -> tuple[Part | None, dict[SeriesKey, Series]]:
        """All the batches' parts, merged in order; and the outline of each series of runs."""
        return self._on_dask(visit, merge) if self.on_cluster else self._here(visit, merge)

    def _here(
        self, visit: Visit[Part], merge: Callable[[Part, Part], Part]
    ) -> tuple[Part | None, dict[SeriesKey, Series]]:
        total: Harvest[Part] = Harvest(None, {})
        spilled: list[SpilledRuns] = []
        spill = SpillFile()
        with progress("Reading") as show:
            for number, partition in enumerate(self.partitions):
                for part, runs in visit(number, partition):
                    total = _merged(merge, total, Harvest(part, sketches(runs)))
                    if runs:
                        spilled.append(SpilledRuns(runs, spill))
                show((number + 1) / len(self.partitions) * (READING_SHARE if spilled else 1))
            jobs, outlines = plan_jobs(total.sketches, self.most_rows, self.landmarks), []
            for done, job in enumerate(jobs, 1):
                series = {span.series for span in job}
                outlines.append(
                    outline(job, [excerpts(each.open(series), job) for each in spilled])
                )
                show(READING_SHARE + (1 - READING_SHARE) * done / len(jobs))
        return total.part, join_outlines(jobs, outlines)

    def _on_dask(
        self, visit: Visit[Part], merge: Callable[[Part, Part], Part]
    ) -> tuple[Part | None, dict[SeriesKey, Series]]:
        """The runs stay on the workers. Dask recomputes those of a worker that is lost."""
        dask = import_module("dask")
        visit_all = dask.delayed(partial(_visit_all, visit, merge), traverse=False)
        merge_all = dask.delayed(partial(_merged, merge), traverse=False)
        visited = dask.persist(*(visit_all(*each) for each in enumerate(self.partitions)))
        harvests = [each[0] for each in visited]
        while len(harvests) > 1:
            starts = range(0, len(harvests), FAN_IN)
            harvests = [merge_all(*harvests[start : start + FAN_IN]) for start in starts]
        (total,) = dask.compute(*harvests)
        jobs = plan_jobs(total.sketches, self.most_rows, self.landmarks)
        outlines = []
        for job in jobs:
            cut = dask.delayed(partial(_excerpts_of_all, job), traverse=False)
            sort = dask.delayed(partial(_outline_of_all, job), traverse=False)
            outlines.append(sort(*map(cut, visited)))
        return total.part, join_outlines(jobs, dask.compute(*outlines))


def _visit_all(
    visit: Visit[Part], merge: Callable[[Part, Part], Part], number: int, partition: Partition
) -> tuple[Harvest[Part], list[Runs]]:
    total: Harvest[Part] = Harvest(None, {})
    kept = []
    for part, runs in visit(number, partition):
        total = _merged(merge, total, Harvest(part, sketches(runs)))
        kept.append(runs)
    return total, kept


def _excerpts_of_all(job: Sequence[Span], visited: tuple[object, list[Runs]]) -> list[Excerpts]:
    _, kept = visited
    return [excerpts(runs, job) for runs in kept if runs]


def _outline_of_all(job: Sequence[Span], *partitions: list[Excerpts]) -> list[Series | None]:
    return outline(job, [batch for batches in partitions for batch in batches])


class _Stored(NamedTuple):
    """Where an array is in a file."""

    dtype: np.dtype[Any]
    length: int
    offset: int


class SpilledRuns:
    """A batch's runs in a file. Opening maps it, so only the parts that are cut out are read."""

    def __init__(self, runs: Runs, spill: SpillFile) -> None:
        self.spill, pieces = spill, list[bytes | memoryview]()
        size = 0

        def store(array: Array | None) -> _Stored | None:
            nonlocal size
            if array is None:
                return None
            stored, padding = _Stored(array.dtype, len(array), size), 8 - array.nbytes % 8
            pieces.extend([array.data, bytes(padding)])  # Keeps the next array aligned.
            size += array.nbytes + padding
            return stored

        self.index = {
            series: [[store(array) for array in side] for side in sides]
            for series, sides in runs.items()
        }
        self.span = spill.write(pieces)

    def open(self, wanted: Iterable[SeriesKey]) -> Runs:
        content = self.spill.mapped(self.span)

        def load(stored: _Stored | None) -> Any:
            return None if stored is None else np.frombuffer(content, *stored)

        return {
            series: [Ordered._make(map(load, side)) for side in self.index[series]]
            for series in wanted
        }


@contextlib.contextmanager
def connected(scheduler: str | None) -> Iterator[None]:
    """Make a cluster the default. With no `scheduler`, Dask keeps whichever the caller has."""
    if not find_spec("distributed"):
        raise ImportError("a cluster needs Dask; run: pip install 'scorewell[dask]'")
    if scheduler is None:
        yield
        return
    distributed = import_module("distributed")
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
