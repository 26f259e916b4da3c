"""The summaries of the rows that a stream has let go."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census
from scorewell.engine.predictions import View
from scorewell.summaries.base import UNIT_ROWS, Reduction, Summaries, Value, Widening
from scorewell.summaries.batch import Batch
from scorewell.summaries.sampling import Clusters, Sampling
from scorewell.summaries.segments import Layout
from scorewell.summaries.units import Units, bucket_count
from scorewell.tasks.base import Task

Values = Mapping[Reduction[Any], Any]


def view_of(task: Task, census: Census, seed: int) -> View:
    """One that suits whatever rows are still to come.

    Weights are not scaled, and clusters are always hashed. The buckets are a power of 2, so that
    they can be pooled if more classes turn up.
    """
    weighted = census.weights not in (None, (1, 1))
    sampling = (
        Clusters(weighted=weighted, names=None) if census.clustered else Sampling(weighted=weighted)
    )
    buckets = bucket_count(1, task.breadth)
    return View(sampling, Units(1 << (buckets.bit_length() - 1), np.array([True]), seed), None)


@dataclass(frozen=True)
class Totals:
    """The value of each reduction, for rows that were read with a task's `encoding`."""

    encoding: dict[str, Any]
    values: Values

    @staticmethod
    def of(batch: Batch, reductions: list[Reduction[Any]]) -> "Totals":
        with np.errstate(all="ignore"):
            return Totals(batch.task.encoding(), {each: batch[each] for each in reductions})

    @property
    def rows(self) -> int:
        return int(self.values[UNIT_ROWS].sum())

    def merge(self, other: "Totals") -> "Totals":
        with np.errstate(all="ignore"):
            merged = {key: key.merge(own, other.values[key]) for key, own in self.values.items()}
        return Totals(other.encoding, merged)

    def recast(self, task: Task, reductions: list[Reduction[Any]], units: int) -> "Totals | None":
        """For what the stream now means; or None if the rows would have to be read again."""
        if not self.values.keys() >= set(reductions):
            return None
        encoding, earlier = task.encoding(), self.encoding["classes"]
        if encoding == self.encoding:
            return Totals(encoding, {each: self.values[each] for each in reductions})
        places = {label: place for place, label in enumerate(task.classes)}
        has_more_classes = earlier and places.keys() > set(earlier)
        if not has_more_classes or not all(each.widens for each in reductions):
            return None
        widening = Widening(np.array([places[label] for label in earlier]), len(places), units)
        return Totals(
            encoding, {key: key.widened(self.values[key], widening) for key in reductions}
        )


class Reduced(Summaries):
    """A stream's totals. Whatever else a check or a baseline asks for comes from the sample."""

    def __init__(self, values: Values, sample: Batch) -> None:
        super().__init__(sample.task, sample.sampling)
        self._values, self._sample = values, sample
        self._layout = Layout(np.append(0, values[UNIT_ROWS].cumsum()))

    @staticmethod
    def of(totals: Totals, view: View, sample: Observations, places: Array) -> "Reduced":
        """`places` are the sample's among all the rows, so that it is in the same units."""
        keys = view.sampling.keys(sample) if view.sampling.clustered else places
        arrangement = view.units.arrange(len(sample), None, keys)
        rows = replace(sample.rows, weight=view.sampling.scaled(sample.rows.weight))
        return Reduced(totals.values, Batch.in_units(rows, arrangement, view.sampling))

    @property
    def layout(self) -> Layout:
        return self._layout

    @property
    def ranked(self) -> Summaries:
        return self._sample

    def _reduce(self, reduction: Reduction[Value]) -> Value:
        value: Value = (
            self._values[reduction] if reduction in self._values else self._sample[reduction]
        )
        return value

    def predicting(self, values: Array) -> "Reduced":
        sample = self._sample.predicting(values)
        known = {
            key: key.of_constant(own, sample[key], values) for key, own in self._values.items()
        }
        return Reduced(known | {UNIT_ROWS: self._values[UNIT_ROWS]}, sample)
