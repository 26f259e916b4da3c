"""Several amounts in each row, each of which is summarised as a single amount would be."""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.kernels.threads import parallel_map
from scorewell.summaries.base import Reduction, Sorted, Summaries, Summary, Value
from scorewell.summaries.batch import Batch
from scorewell.summaries.runs import Sides
from scorewell.summaries.segments import Layout


def _batches(batch: Batch) -> list[Batch]:
    def of_target(place: int) -> Batch:
        return Batch(batch.rows.of_target(place), batch.layout, batch.sampling)

    return batch.once(_batches, lambda: parallel_map(of_target, range(len(batch.task.targets))))


@dataclass(frozen=True)
class _ForEachTarget(Reduction[list[Any]]):
    """A reduction of all the targets at once, so that a large input takes no more passes."""

    inner: Reduction[Any]

    @property
    def needs(self) -> Sequence[Reduction[Any]]:  # type: ignore[override]
        return list(map(for_each_target, self.inner.needs))

    def builder(self, whole: Summaries) -> Callable[[Batch], list[Any]]:
        return partial(_built, [self.inner.builder(each) for each in targets_of(whole)])

    def merge(self, ours: list[Any], theirs: list[Any]) -> list[Any]:
        return list(map(self.inner.merge, ours, theirs))

    def of_constant(self, model: list[Any], sampled: list[Any], constant: Array) -> list[Any]:
        return list(map(self.inner.of_constant, model, sampled, constant.T))


def _built(builders: Sequence[Callable[[Batch], Value]], batch: Batch) -> list[Value]:
    batches = _batches(batch)
    return parallel_map(lambda place: builders[place](batches[place]), range(len(batches)))


@dataclass(frozen=True)
class _SeriesOfEachTarget:
    """For a `Sorted` reduction that has one series."""

    inner: Sorted

    def __call__(self, rows: Rows) -> list[Sides]:
        def series(place: int) -> Sides:
            return self.inner.function(rows.of_target(place))[0]

        return parallel_map(series, range(len(rows.task.targets)))


def for_each_target(inner: Reduction[Any]) -> Reduction[Any]:
    if isinstance(inner, Sorted):
        return Sorted(_SeriesOfEachTarget(inner))
    return _ForEachTarget(inner)


class TargetSummaries(Summaries):
    """One target's part of the summaries of all."""

    def __init__(self, whole: Summaries, name: str) -> None:
        super().__init__(whole.task.targets[name], whole.sampling)
        self.whole: Summaries = weakref.proxy(whole)  # The whole holds its parts: avoid a cycle.
        self.name, self.place = name, list(whole.task.targets).index(name)

    @property
    def layout(self) -> Layout:
        return self.whole.layout

    @property
    def in_memory(self) -> Batch | None:
        whole = self.whole.in_memory
        return None if whole is None else _batches(whole)[self.place]

    def _reduce(self, reduction: Reduction[Value]) -> Value:
        if (batch := self.in_memory) is not None:
            return reduction.builder(self)(batch)
        of_all = self.whole[for_each_target(reduction)]
        if isinstance(reduction, Sorted):
            return cast("Value", [[group[self.place]] for group in of_all])
        return cast("Value", of_all[self.place])


def targets_of(whole: Summaries) -> list[TargetSummaries]:
    names = whole.task.targets
    return whole.once(targets_of, lambda: [TargetSummaries(whole, name) for name in names])


@dataclass(frozen=True)
class EachTarget(Summary):
    """A list of one summary: for each target, or `only` for the one of that name."""

    inner: Summary
    only: str | None = None

    every_row_differs = True

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return list(map(for_each_target, self.inner.reductions))

    def _chosen(self, summaries: Summaries) -> list[TargetSummaries]:
        return [each for each in targets_of(summaries) if self.only in (None, each.name)]

    def total(self, summaries: Summaries) -> list[Any]:
        return [each.total(self.inner) for each in self._chosen(summaries)]

    def leave_one_out(self, summaries: Summaries) -> list[Any]:
        return [each.leave_one_out(self.inner) for each in self._chosen(summaries)]

    def with_extreme_rows(self, summaries: Summaries) -> list[Any]:
        return [self.inner.with_extreme_rows(each) for each in self._chosen(summaries)]
