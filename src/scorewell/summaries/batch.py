"""The summaries of rows that are in memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Observations, Rows
from scorewell.kernels.threads import CHUNK
from scorewell.summaries.base import Reduction, Summaries, Summary, Value
from scorewell.summaries.periods import plan_alone
from scorewell.summaries.sampling import Sampling
from scorewell.summaries.segments import Layout, blocks
from scorewell.summaries.tallies import tally_rows
from scorewell.summaries.units import Arrangement, Units


class Batch(Summaries):
    """Rows that are in memory, in the order that `layout` describes. A small input is one batch."""

    def __init__(self, rows: Rows, layout: Layout, sampling: Sampling) -> None:
        super().__init__(rows.task, sampling)
        self.rows, self._layout = rows, layout
        self.in_any_order = rows

    @property
    def layout(self) -> Layout:
        return self._layout

    @property
    def in_memory(self) -> "Batch":
        return self

    @property
    def tallied(self) -> "Batch":
        """Rows with the same weighted sums in each unit, in which equal ones may be merged."""
        return self

    @staticmethod
    def arranged(
        observations: Observations,
        sampling: Sampling,
        units: Units,
        groups: Array | None = None,
        earlier: Array | None = None,
    ) -> "Batch":
        """`groups` and `earlier` are as in `Units.arrange`."""
        rows = replace(observations.rows, weight=sampling.scaled(observations.rows.weight))
        arrangement = sampling.arrange(observations, units, groups, earlier)
        return Batch.in_units(rows, arrangement, sampling)

    @staticmethod
    def in_units(rows: Rows, arrangement: Arrangement, sampling: Sampling) -> "Batch":
        """Rows in the caller's order, with their weights already scaled."""
        if tally := tally_rows(rows, arrangement):
            return _TalliedBatch(rows, arrangement, Batch(*tally, sampling))
        return Batch(rows.map(arrangement.move), arrangement.layout, sampling)

    @staticmethod
    def of(observations: Observations, seed: int = 0) -> "Batch":
        """Rows as one group, taken on their own."""
        return Batch.arranged(observations, *plan_alone(observations, seed))

    @staticmethod
    def for_values(rows: Rows) -> "Batch":
        """Rows as they are, which is quick and serves for values but not for intervals."""
        return Batch(rows, Layout(blocks(len(rows))), Sampling())

    @cached_property
    def groups(self) -> list[Rows]:
        if self.layout.groups == 1:
            return [self.rows]
        return [self.rows.take(part) for part in self.layout.group_rows]

    def by_unit(self, segments: Array) -> Array:
        """Sums by segment, with the leading axes (group, unit)."""
        return segments.reshape(self.layout.groups, self.layout.units, *segments.shape[1:])

    def for_each_row(self, by_group: Array) -> Array:
        edges = self.layout.group_edges
        return by_group.repeat(edges[1:] - edges[:-1], 0)

    def _reduce(self, reduction: Reduction[Value]) -> Value:
        return reduction.builder(self)(self)

    def predicting(self, values: Array) -> "Batch":
        # Copies of a wide row would fill the memory, and many of one number take long to write.
        if len(values) == 1 and (values.ndim > 1 or len(self) > CHUNK):
            pred = np.broadcast_to(values, (len(self), *values.shape[1:]))
        else:
            pred = self.for_each_row(values)
        return Batch(replace(self.rows, pred=pred), self.layout, self.sampling)

    def of_reference(self) -> "Batch":
        shared = self.shared_with_reference()
        own = shared.rows
        rows = Rows(own.task, own.truth, weight=own.weight, reference=own.reference)
        return Batch(self.task.as_reference(rows), shared.layout, self.sampling)

    def shared_with_reference(self) -> "Batch":
        """The rows in the same units, less any in which the reference has a gap."""

        def without_gaps() -> Batch:
            if self.rows.reference is None or not (gaps := self.rows.reference_gaps()).any():
                return Batch(self.rows, self.layout, self.sampling)
            return self._part(self.rows, np.flatnonzero(~gaps))

        return self.once("shared with the reference", without_gaps)

    def folds(self, summary: Summary) -> Sequence["Batch"]:
        if summary.reads != "scores" or (fold := self.rows.fold) is None:
            return ()

        def apart() -> list[Batch]:
            rows, order = replace(self.rows, fold=None), fold.argsort(kind="stable")
            places = np.split(order, np.flatnonzero(np.diff(fold[order])) + 1)
            return [self._part(rows, each) for each in places]

        return self.once("folds", apart)

    def ranked_within_folds(self) -> "Batch":
        rows, ranks = self.rows, np.empty(len(self.rows))
        assert rows.fold is not None
        assert rows.score is not None
        for fold in np.flatnonzero(np.bincount(rows.fold)):
            own = np.flatnonzero(rows.fold == fold)
            levels = np.unique(rows.score[own], return_inverse=True)[1]
            weights = np.bincount(levels, None if rows.weight is None else rows.weight[own])
            ranks[own] = ((weights.cumsum() - weights / 2) / weights.sum())[levels]
        return Batch(replace(rows, score=ranks, fold=None), self.layout, self.sampling)

    def _part(self, rows: Rows, kept: Array) -> "Batch":
        """The rows at some ascending places, in the same units."""
        layout = self.layout._replace(edges=kept.searchsorted(self.layout.edges))
        return Batch(rows.take(kept), layout, self.sampling)

    def both_right(self, other: Summaries) -> int:
        assert isinstance(other, Batch)
        return int(np.count_nonzero(self.task.right(self.rows) & other.task.right(other.rows)))


class _TalliedBatch(Batch):
    """Its tally gives most summaries, so its rows are put in order only if they are asked for."""

    def __init__(self, given: Rows, arrangement: Arrangement, tallied: Batch) -> None:
        Summaries.__init__(self, given.task, tallied.sampling)
        self.in_any_order, self._layout = given, arrangement.layout
        self._arrangement, self._tallied = arrangement, tallied

    @cached_property
    def rows(self) -> Rows:  # type: ignore[override]
        return self.in_any_order.map(self._arrangement.move)

    @property
    def tallied(self) -> Batch:
        return self._tallied
