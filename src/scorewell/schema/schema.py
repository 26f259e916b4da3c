"""What an input means, settled once from a survey and then applied to every batch."""

from dataclasses import dataclass, replace

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.classes import class_codes, class_places, distinct_labels
from scorewell.columns.column import Column, refuse_zero_weights
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census, ColumnFacts, Survey
from scorewell.errors import InputError, option
from scorewell.summaries.sampling import Sampling, sampling_of
from scorewell.tasks.base import Declared, Task
from scorewell.tasks.choosing import task_type
from scorewell.tasks.labels import refuse_near_twins
from scorewell.tasks.naive import Naive

MOST_GROUPS = 10_000
MOST_GROUP_CLASSES = 200_000
"""The most groups times classes, each of which has its own sums."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one `by` column. Rows with no value are a last group of their own."""

    index: int
    title: str
    labels: list[Label]
    has_missing: bool

    @staticmethod
    def of(census: Census, index: int, classes: int) -> "Grouping":
        facts = census.by[index]
        most = min(MOST_GROUPS, MOST_GROUP_CLASSES // max(1, classes))
        if facts.counts is None or len(facts.counts) > most:
            count = "too many" if facts.counts is None else f"{len(facts.counts):,}"
            raise InputError(
                f"{facts.name} has {count} different values, and {option('by')} takes at most "
                f"{most:,}; put them in bands first"
            )
        refuse_near_twins({"by": facts}, "spell them alike", index)
        has_missing = sum(facts.counts.values()) < census.rows
        return Grouping(
            index, facts.title or facts.name, distinct_labels(facts.labels), has_missing
        )

    @property
    def values(self) -> list[Label | None]:
        return [*self.labels, None] if self.has_missing else [*self.labels]

    def encode(self, column: Column) -> Array:
        codes = class_codes(column.labels(), self.labels)
        return np.where(codes < 0, np.int32(len(self.labels)), codes) if self.has_missing else codes

    def sizes(self, census: Census) -> Array:
        """The rows in each group, of the whole input or of a batch."""
        facts: ColumnFacts = census.by[self.index]
        counts = facts.counts or {}
        sizes = np.zeros(len(self.values), np.int64)
        np.add.at(sizes, np.array(class_places(facts.labels, self.labels), int), [*counts.values()])
        if self.has_missing:
            sizes[-1] = census.rows - sizes.sum()
        return sizes


@dataclass(frozen=True)
class Schema:
    """The task holds the classes, the positive class, the scores' meaning and the threshold."""

    task: Task
    census: Census
    sampling: Sampling
    groupings: tuple[Grouping, ...]
    naive: Naive | None = None
    """The forecast that is the task's reference, if one is."""

    @staticmethod
    def infer(survey: Survey, declared: Declared) -> "Schema":
        if not survey.census.rows:
            refuse_zero_weights(option("sample_weight"))
        task = task_type(survey, declared).settle(survey, declared)
        if survey.baseline and survey.baseline.missing == survey.rows:
            raise InputError(f"{survey.baseline.name} has no values; fill it in, or leave it out")
        if survey.baseline:
            task = task.with_own_baseline(survey.baseline)
        return Schema.of(task, survey.census)

    @staticmethod
    def of(task: Task, census: Census, widening: float = 1.0) -> "Schema":
        groupings = (Grouping.of(census, i, len(task.classes)) for i in range(len(census.by)))
        return Schema(task, census, sampling_of(census, widening), tuple(groupings))

    def encode(self, columns: Columns) -> Observations:
        """A batch of complete rows. Those of no weight are left out."""
        columns = columns.take(columns.weighted_rows())
        cluster, time, series = map(columns.one, ("cluster", "time", "series"))
        encoded = Observations(
            rows=self.task.encode(columns),
            clusters=None if cluster is None else cluster.labels(),
            times=None if time is None else np.asarray(time.values),
            series=None if series is None else series.labels().recoded(self.census.series or ()),
            by=columns.all("by"),
            features=columns.all("features"),
            place=columns.truth.place,
        )
        if self.naive is None:
            return encoded
        return replace(encoded, rows=replace(encoded.rows, reference=self.naive.of(encoded)))
