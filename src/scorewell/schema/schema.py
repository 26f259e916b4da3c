"""What an input means, settled once from a survey and then applied to every batch."""

from dataclasses import dataclass, replace

import numpy as np

from scorewell.columns.column import refuse_zero_weights
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Observations
from scorewell.columns.survey import Census, Survey
from scorewell.errors import InputError, option
from scorewell.schema.grouping import Grouping
from scorewell.summaries.sampling import Sampling, sampling_of
from scorewell.tasks.base import Task
from scorewell.tasks.choosing import task_type
from scorewell.tasks.declared import Declared, refuse_unsuitable
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.naive import Naive, NaiveForEach


@dataclass(frozen=True)
class Schema:
    """The task holds the classes, the positive class, the scores' meaning and the threshold."""

    task: Task
    census: Census
    sampling: Sampling
    groupings: tuple[Grouping, ...]
    naive: Naive | NaiveForEach | None = None
    """The forecast that is the task's reference, if one is."""

    @staticmethod
    def infer(survey: Survey, declared: Declared) -> "Schema":
        if not survey.census.rows:
            refuse_zero_weights(option("sample_weight"))
        if declared.top_of:
            survey = replace(survey, pred=None, scores=declared.top_of)
        kind = task_type(survey, declared)
        refuse_unsuitable(kind, survey, declared)
        task = kind.settle(survey, declared)
        if declared.top_of and isinstance(task, Multiclass):
            task = task.of_top_scores()
        if declared.missing_is_wrong:
            task = replace(task, missing_is_wrong=True)
        if survey.baseline and survey.baseline.missing == survey.rows:
            raise InputError(f"{survey.baseline.name} has no values; fill it in, or leave it out")
        if survey.baseline:
            task = task.with_own_baseline(survey.baseline)
        return Schema.of(task, survey.census)

    @staticmethod
    def of(task: Task, census: Census, widening: float = 1.0) -> "Schema":
        groupings = (Grouping.of(census, i, task.breadth) for i in range(len(census.by)))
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
