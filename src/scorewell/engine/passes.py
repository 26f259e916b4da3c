"""Passes over a large input, and the summaries that are merged from its batches."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Observations
from scorewell.engine.partitions import Reader, SampledRows
from scorewell.engine.predictions import View
from scorewell.engine.surveying import BatchKey
from scorewell.engine.sweeps import Sweeper
from scorewell.io.batches import Partition
from scorewell.schema.schema import Schema
from scorewell.summaries.base import UNIT_ROWS, Reduction, Sorted, Summaries, Value
from scorewell.summaries.batch import Batch
from scorewell.summaries.runs import Runs, Series, SeriesKey, Sides
from scorewell.summaries.segments import Layout


@dataclass(frozen=True, eq=False)
class Subject:
    """Whose summaries: a model's rows in some view, or a baseline that stands on the `real` ones.

    A baseline predicts a `constant` for each group, or else is the task's reference.
    """

    model: str
    view: View
    real: "Subject | None" = None
    constant: Array | None = None


class Job(NamedTuple):
    """`build` is given each subject's batch. With no `merge`, it gives sorted series."""

    subjects: tuple[Subject, ...]
    build: Callable[..., Any]
    merge: Callable[[Any, Any], Any] | None


class Parts(NamedTuple):
    """What some batches give in one pass."""

    by_job: list[Any]
    sample: list[SampledRows]


@dataclass(frozen=True)
class Pass:
    """What a worker needs in order to do some jobs on any partition."""

    reader: Reader
    schemas: Mapping[str, Schema]
    earlier: Mapping[BatchKey, list[Array]]
    """The rows before each batch: in all, and then in the groups of each `by` column."""
    jobs: Sequence[Job]
    sample: Array | None
    """The rows to keep, by their numbers among those that count."""

    def visit(self, number: int, partition: Partition) -> Iterator[tuple[Parts, Runs]]:
        for place, chunk in enumerate(self.reader.chunks(partition)):
            if (number, place) not in self.earlier:
                continue
            earlier, sample = self.earlier[number, place], []
            if self.sample is not None:
                rows, start = chunk.counted_rows(), earlier[0].item()
                low, high = self.sample.searchsorted([start, start + len(rows)])
                sample = [SampledRows.of(chunk, rows[self.sample[low:high] - start])]
            models = {subject.model for job in self.jobs for subject in job.subjects}
            encoded = {name: self.schemas[name].encode(chunk.models[name]) for name in models}
            by_job, runs = self._build(encoded, earlier)
            yield Parts(by_job, [part for part in sample if len(part.lines.numbers)]), runs

    def _build(
        self, encoded: Mapping[str, Observations], earlier: list[Array]
    ) -> tuple[list[Any], Runs]:
        batch = partial(_batch, encoded, earlier, {})
        by_job, runs = [], dict[SeriesKey, Sides]()
        for number, job in enumerate(self.jobs):
            with np.errstate(all="ignore"):  # A batch may have no rows of some group.
                part = job.build(*map(batch, job.subjects))
            by_job.append(part if job.merge else None)
            if job.merge is None:
                for group, all_series in enumerate(part):
                    runs |= {(number, group, i): each.sides for i, each in enumerate(all_series)}
        return by_job, runs

    def merge(self, ours: Parts, theirs: Parts) -> Parts:
        with np.errstate(all="ignore"):
            by_job = [
                job.merge(*parts) if job.merge else None
                for job, *parts in zip(self.jobs, ours.by_job, theirs.by_job, strict=True)
            ]
        return Parts(by_job, ours.sample + theirs.sample)


def _batch(
    encoded: Mapping[str, Observations],
    earlier: list[Array],
    known: dict[Subject, Batch],
    subject: Subject,
) -> Batch:
    """Nested, it would refer to itself and so keep its rows until a garbage collection."""
    if subject in known:
        return known[subject]
    if subject.real is None:
        grouping = subject.view.grouping
        before = earlier[0 if grouping is None else 1 + grouping.index]
        known[subject] = subject.view.batch(encoded[subject.model], before)
    else:
        real, constant = _batch(encoded, earlier, known, subject.real), subject.constant
        known[subject] = real.of_reference() if constant is None else real.predicting(constant)
    return known[subject]


class Wanted(NamedTuple):
    """A job, and where its answer is to be kept."""

    job: Job
    summaries: "Merged"
    key: Hashable


@dataclass
class Engine:
    reader: Reader
    sweeper: Sweeper
    schemas: dict[str, Schema]
    earlier: Mapping[BatchKey, list[Array]]

    def run(self, wanted: Sequence[Wanted], sample: Array | None = None) -> list[SampledRows]:
        """Do the jobs, and collect any sample, in one pass."""
        work = Pass(self.reader, self.schemas, self.earlier, [w.job for w in wanted], sample)
        parts, outlines = self.sweeper.sweep(work.visit, work.merge)
        assert parts is not None
        answers = list(parts.by_job)
        by_job: dict[int, dict[int, list[Series]]] = {}
        for (number, group, _), series in sorted(outlines.items()):
            by_job.setdefault(number, {}).setdefault(group, []).append(series)
        for number, groups in by_job.items():
            answers[number] = list(groups.values())
        for each, answer in zip(wanted, answers, strict=True):
            each.summaries.keep(each.key, answer)
        return parts.sample


class Merged(Summaries):
    """The summaries of many batches. One that no pass has gathered yet takes a pass of its own."""

    def __init__(self, engine: Engine, subject: Subject, layout: Layout | None = None) -> None:
        super().__init__(engine.schemas[subject.model].task, subject.view.sampling)
        self.engine, self.subject, self._layout = engine, subject, layout

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            sizes = self[UNIT_ROWS]
            self._layout = Layout(np.append(0, sizes.cumsum()), len(sizes))
        return self._layout

    def keep(self, key: Hashable, value: object) -> None:
        self._known[key] = value

    def wanting(self, reductions: Sequence[Reduction[Any]]) -> list[Wanted]:
        return [
            Wanted(Job((self.subject,), each.builder(self), _merger(each)), self, each)
            for each in dict.fromkeys(reductions)
            if each not in self._known
        ]

    def wanting_both_right(self, other: "Merged") -> Wanted:
        job = Job((self.subject, other.subject), Batch.both_right, add)
        return Wanted(job, self, other.subject)

    def _reduce(self, reduction: Reduction[Value]) -> Value:
        self.engine.run(self.wanting([reduction]))
        return self[reduction]

    def predicting(self, values: Array) -> "Merged":
        subject = replace(self.subject, real=self.subject, constant=values)
        return Merged(self.engine, subject, self.layout)

    def of_reference(self) -> "Merged":
        return Merged(self.engine, replace(self.subject, real=self.subject))

    def both_right(self, other: Summaries) -> int:
        assert isinstance(other, Merged)
        if other.subject not in self._known:
            self.engine.run([self.wanting_both_right(other)])
        return int(self._known[other.subject])


def _merger(reduction: Reduction[Any]) -> Callable[[Any, Any], Any] | None:
    return None if isinstance(reduction, Sorted) else reduction.merge
