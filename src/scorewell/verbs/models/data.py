"""The rows that an estimator is fitted on, checked and encoded."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.utils import _safe_indexing, get_tags

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.column import Column, check_indexes, check_lengths
from scorewell.columns.identifiers import holds_row_numbers, is_named_as_row_numbers
from scorewell.columns.labels import Labels
from scorewell.columns.roles import REQUIRED_ROLES, Columns
from scorewell.columns.rows import Rows
from scorewell.columns.survey import Objection, Survey
from scorewell.errors import InputError
from scorewell.io.tables import Frame, is_frame
from scorewell.io.times import read_times
from scorewell.schema.schema import Schema
from scorewell.tasks import TASKS
from scorewell.tasks.base import Task
from scorewell.tasks.choosing import expected
from scorewell.tasks.choosing_for_models import task_to_fit
from scorewell.tasks.declared import Declared
from scorewell.tasks.fitting import Estimator, Fittable, fittable, refuse_unfittable
from scorewell.verbs.models.estimators import innermost, needs_watched_rows

Features = Any
"""Whatever the estimator takes: an array, a frame, a sparse matrix or a list."""


class Split(NamedTuple):
    train: Array
    test: Array


@dataclass(frozen=True)
class TrainingData:
    """`target` is what the estimator is given; `rows` has the same values checked and encoded."""

    features: Features
    target: Array
    rows: Rows
    groups: Array | None = None
    times: Array | None = None
    pairwise: bool = False
    """Whether the features are a kernel or distances, with a column for each training row."""

    def __len__(self) -> int:
        return len(self.target)

    @property
    def task(self) -> Fittable:
        return fittable(self.rows.task)

    @property
    def strata(self) -> Array | None:
        return self.task.strata(self.rows)

    def stratum_shares(self) -> Array | None:
        if self.strata is None:
            return None
        weights = np.bincount(self.strata, self.rows.weight)
        return np.asarray(weights / weights.sum())

    def take(self, which: Array, trained_on: Array | None = None) -> "TrainingData":
        """Some rows to fit on; or to predict, by a model that was `trained_on` others."""
        features = _safe_indexing(self.features, which)
        if self.pairwise:
            features = _safe_indexing(features, which if trained_on is None else trained_on, axis=1)
        return replace(
            self,
            features=features,
            target=self.target[which],
            rows=self.rows.take(which),
            groups=None if self.groups is None else self.groups[which],
            times=None if self.times is None else self.times[which],
        )

    def sides(self, split: Split) -> tuple["TrainingData", "TrainingData"]:
        return self.take(split.train), self.take(split.test, split.train)

    def in_time_order(self) -> "TrainingData":
        """So that an estimator which splits its own rows, as a search does, can follow time."""
        if self.times is None or self.pairwise or (self.times[:-1] <= self.times[1:]).all():
            return self
        return self.take(self.times.argsort(kind="stable"))


def read_data(
    estimator: Estimator,
    features: Features,
    target: ArrayLike,
    declared: Declared,
    *,
    sample_weight: ArrayLike,
    groups: ArrayLike,
    time: ArrayLike,
) -> TrainingData:
    check_estimator(estimator)
    time = None if time is False else time
    arguments = {"y": target, "sample_weight": sample_weight, "groups": groups, "time": time}
    check_indexes([("X", features), *arguments.items()])
    truth, weight, cluster, times = (_columns(*each) for each in arguments.items())
    features = features.tocsr() if hasattr(features, "tocsr") else features
    count = features.shape[0] if hasattr(features, "shape") else len(features)
    check_lengths(*truth, Column("X", np.empty((count, 0))), *weight, *cluster, *times)
    # Until a model is fitted, the true values stand in for its predictions.
    by_role = {"y_true": truth, "y_pred": truth, "sample_weight": weight, "cluster": cluster}
    columns = Columns.checked(by_role)
    for role in REQUIRED_ROLES:
        for column in columns.all(role):
            if (gaps := column.missing()) is not None:
                column.refuse(gaps, "missing value", "fill them in or remove those rows")
    task, pairwise = _settle(estimator, columns, declared), is_pairwise(estimator)
    if pairwise and getattr(features, "shape", None) != (count, count):
        raise InputError(
            "the estimator takes a precomputed kernel or distances, so X must be a square array, "
            "with a column for each row"
        )
    _refuse_row_numbers(estimator, features)
    values = columns.truth.values
    data = TrainingData(
        features=features,
        target=np.array(values.classes)[values.codes] if isinstance(values, Labels) else values,
        rows=Rows(task, task.encode_truth(columns.truth), weight=columns.weight),
        groups=cluster[0].settled().labels().codes if cluster else None,
        times=read_times(times[0], None) if times else None,
        pairwise=pairwise,
    )
    if data.strata is not None and not np.ptp(data.strata):
        raise InputError(f"{columns.truth.name} has only one class; a classifier needs two or more")
    return data


def check_estimator(estimator: Estimator) -> None:
    if isinstance(estimator, type):
        raise InputError(f"pass an estimator and not its class: {estimator.__name__}()")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise InputError(f"{estimator!r} is not an estimator; pass one with fit and get_params")
    _, model = innermost(estimator)
    for name in needs_watched_rows(model):
        raise InputError(
            f"{type(model).__name__} has {name} set, which needs rows to watch while it fits; "
            "leave it out. tune stops boosting early by itself"
        )


def _refuse_row_numbers(estimator: Estimator, features: Features) -> None:
    """Rows are often sorted by their true values, which their numbers then give away."""
    selects = (
        part for part in estimator.get_params().values() if isinstance(part, ColumnTransformer)
    )
    if not is_frame(features) or any(part.remainder == "drop" for part in selects):
        return
    frame = Frame(features)
    names = [name for name in frame.names if is_named_as_row_numbers(name)]
    for name, column in frame.read(names, {}).items() if names else ():
        if holds_row_numbers(column):
            raise InputError(
                f"column {name!r} of X holds row numbers, which can give away the true values; "
                "drop it, or rename it if it is a real feature"
            )


def is_pairwise(estimator: Estimator) -> bool:
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except AttributeError:  # It does not inherit from scikit-learn's classes.
        return False


def _columns(name: str, values: ArrayLike) -> list[Column]:
    if values is None:
        return []
    return [values if isinstance(values, Column) else Column.of(values, name)]


def _settle(estimator: Estimator, columns: Columns, declared: Declared) -> Task:
    declared = replace(declared, threshold=None)  # It is applied to the predictions, once pooled.
    tagged = hasattr(estimator, "__sklearn_tags__")
    if declared.task is None and tagged and (is_classifier(estimator) or is_regressor(estimator)):
        task = task_to_fit(columns.truth, is_classifier(estimator), declared)
        declared = replace(declared, task=task)
    if declared.task is not None:
        refuse_unfittable(TASKS[declared.task])  # True values alone may be too little to settle it.
    try:
        schema = Schema.infer(Survey.of(columns, expected(declared)), declared)
    except Objection as objection:
        objection.point_at(columns)
    return fittable(schema.task).for_estimator(estimator)
