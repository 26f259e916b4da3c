"""The facts about some columns from which their meaning is settled.

The facts of two batches merge into those of both, so a large input means what a small one would.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.calendar import NO_TIME, as_numbers
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts, ColumnFacts, Expect, Extent, ScoreFacts, widest
from scorewell.columns.labels import Labels, in_order
from scorewell.columns.roles import Columns
from scorewell.errors import InputError

MOST_NAMED_CLUSTERS = 1 << 15
"""Beyond this many, clusters are told apart by a hash of their names."""


@dataclass(frozen=True)
class Census:
    """Of the rows that count, which are those whose weight is not zero."""

    rows: int
    weights: Extent | None = None
    by: tuple[ColumnFacts, ...] = ()
    clustered: bool = False
    clusters: list[Label] | None = None
    """Their names in order, unless they are too many."""
    times: Extent | None = None
    """As numbers."""
    series: list[Label] | None = None

    @staticmethod
    def of(
        rows: int, weight: Array | None, clusters: Labels | None, by: Sequence[Column]
    ) -> "Census":
        weights = None if weight is None else Extent.of(weight)
        groups = tuple(map(ColumnFacts.of_groups, by))
        if clusters is None:
            return Census(rows, weights, groups)
        names = clusters.classes if len(clusters.classes) <= MOST_NAMED_CLUSTERS else None
        return Census(rows, weights, groups, True, names)

    def in_time(self, columns: Columns) -> "Census":
        """With the times and the series of the columns that it is of."""
        time, series = columns.one("time"), columns.one("series")
        numbers = np.empty(0) if time is None else as_numbers(np.asarray(time.values))
        if len(numbers) and numbers.min() <= NO_TIME:
            numbers = numbers[numbers > NO_TIME]
        times = Extent(numbers.min().item(), numbers.max().item()) if len(numbers) else None
        names = None if series is None else series.labels().classes
        return replace(self, times=times, series=names)

    def merge(self, other: "Census") -> "Census":
        if not (self.rows and other.rows):
            return self if self.rows else other
        weights = self.weights.merge(other.weights) if self.weights and other.weights else None
        by = tuple(
            ours.merge_groups(theirs) for ours, theirs in zip(self.by, other.by, strict=True)
        )
        names = None
        if self.clusters is not None and other.clusters is not None:
            both = {*self.clusters, *other.clusters}
            names = in_order(both, "cluster") if len(both) <= MOST_NAMED_CLUSTERS else None
        series = self.series or other.series
        if self.series and other.series and self.series != other.series:
            series = in_order({*self.series, *other.series}, "series")
        times = widest(self.times, other.times)
        return Census(self.rows + other.rows, weights, by, self.clustered, names, times, series)


@dataclass(frozen=True)
class Survey:
    """Of one model's complete rows."""

    rows: int
    truth: ColumnFacts
    pred: ColumnFacts | None
    scores: ScoreFacts | None
    census: Census
    from_files: bool
    baseline: BaselineFacts | None = None
    grades: BaselineFacts | None = None
    rival_sets: tuple[Label, ...] = ()
    """What the models that it is compared with predict, if that is sets of labels."""

    @staticmethod
    def of(columns: Columns, expect: Expect) -> "Survey":
        grades = next(map(BaselineFacts.of, columns.all("grade")), None)
        expect = Expect.AMOUNTS if grades else expect
        truth, pred, scores = ColumnFacts.of(columns.truth, expect), None, None
        if columns.pred:
            amounts = truth.counts is None and (truth.fractional or not truth.wide)
            pred = ColumnFacts.of(columns.pred, Expect.AMOUNTS if amounts else expect)
        if columns.score is not None:
            scores = ScoreFacts.of(columns, columns.score)
        counted, census = columns.take(columns.weighted_rows()), Census(0)
        if len(counted):
            cluster = counted.one("cluster")
            clusters = None if cluster is None else cluster.labels()
            census = Census.of(len(counted), counted.weight, clusters, counted.all("by"))
            census = census.in_time(counted)
        baseline = next(map(BaselineFacts.of, columns.all("baseline")), None)
        return Survey(
            len(columns), truth, pred, scores, census, columns.from_files, baseline, grades
        )

    def merge(self, other: "Survey") -> "Survey":
        return Survey(
            self.rows + other.rows,
            self.truth.merge(other.truth),
            self.pred.merge(other.pred) if self.pred and other.pred else None,
            self.scores.merge(other.scores) if self.scores and other.scores else None,
            self.census.merge(other.census),
            self.from_files,
            self.baseline.merge(other.baseline) if self.baseline and other.baseline else None,
            self.grades.merge(other.grades) if self.grades and other.grades else None,
        )

    def among(self, rivals: Iterable["Survey"]) -> "Survey":
        """Models must share their labels, as a share of those is a metric."""
        of_sets = (each.pred for each in rivals if each.pred and each.pred.sets)
        labels = (label for pred in of_sets if pred is not self.pred for label in pred.labels)
        return replace(self, rival_sets=tuple(labels))

    @property
    def labelled(self) -> dict[str, ColumnFacts]:
        """The facts of the true values and of any predictions, by role."""
        return {"y_true": self.truth} | ({"y_pred": self.pred} if self.pred else {})


class Objection(InputError):
    """A fault that a survey shows. A survey has no rows, so `point_at` finds where the fault is."""

    def __init__(
        self, message: str, role: str, refuse: Callable[[Column], object], index: int = 0
    ) -> None:
        """`refuse` is given the role's `index`th column, and raises if it holds the fault."""
        super().__init__(message)
        self.role, self.refuse, self.index = role, refuse, index

    def point_at(self, columns: Columns) -> NoReturn:
        try:
            self.refuse(columns.all(self.role)[self.index])
        except InputError as located:
            raise located from None
        raise InputError(str(self)) from None
