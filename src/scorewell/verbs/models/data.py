"""Training data, and its splits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn import model_selection as selection
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import _safe_indexing

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.column import Column, check_indexes, check_lengths
from scorewell.columns.labels import Labels
from scorewell.columns.roles import REQUIRED_ROLES, Columns
from scorewell.columns.rows import Rows
from scorewell.columns.survey import Objection, Survey
from scorewell.errors import InputError, plural
from scorewell.io.times import read_times
from scorewell.schema.schema import Schema
from scorewell.tasks.base import Declared, Estimator, Task
from scorewell.tasks.choosing import expected, task_to_fit

Features = Any
"""Whatever the estimator takes: an array, a frame, a sparse matrix or a list."""
Splitter = Any
"""A number of folds, a scikit-learn splitter, or pairs of training and test rows."""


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

    def __len__(self) -> int:
        return len(self.target)

    @property
    def task(self) -> Task:
        return self.rows.task

    @property
    def strata(self) -> Array | None:
        return self.task.strata(self.rows)

    def stratum_shares(self) -> Array | None:
        if self.strata is None:
            return None
        weights = np.bincount(self.strata, self.rows.weight)
        return np.asarray(weights / weights.sum())

    def take(self, which: Array) -> "TrainingData":
        groups = None if self.groups is None else self.groups[which]
        times = None if self.times is None else self.times[which]
        features = _safe_indexing(self.features, which)
        return TrainingData(features, self.target[which], self.rows.take(which), groups, times)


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
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise InputError(f"{estimator!r} is not an estimator; pass one with fit and get_params")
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
    task = _settle(estimator, columns, declared)
    values = columns.truth.values
    data = TrainingData(
        features=features,
        target=np.array(values.classes)[values.codes] if isinstance(values, Labels) else values,
        rows=Rows(task, task.encode_truth(columns.truth), weight=columns.weight),
        groups=cluster[0].settled().labels().codes if cluster else None,
        times=read_times(times[0], None) if times else None,
    )
    if data.strata is not None and not np.ptp(data.strata):
        raise InputError(f"{columns.truth.name} has only one class; a classifier needs two or more")
    return data


def _columns(name: str, values: ArrayLike) -> list[Column]:
    if values is None:
        return []
    return [values if isinstance(values, Column) else Column.of(values, name)]


def _settle(estimator: Estimator, columns: Columns, declared: Declared) -> Task:
    declared = replace(declared, threshold=None)  # It is applied to the predictions, once pooled.
    tagged = hasattr(estimator, "__sklearn_tags__")
    if declared.task is None and tagged and (is_classifier(estimator) or is_regressor(estimator)):
        declared = replace(declared, task=task_to_fit(columns.truth, is_classifier(estimator)))
    try:
        schema = Schema.infer(Survey.of(columns, expected(declared)), declared)
    except Objection as objection:
        objection.point_at(columns)
    return schema.task.for_estimator(estimator)


def make_splits(data: TrainingData, cv: Splitter, seed: int, repeats: int = 1) -> list[Split]:
    """Folds that keep classes in proportion and groups whole, or that follow time."""
    try:
        pairs = _pairs(data, cv, seed, repeats)
        splits = [Split(np.asarray(train), np.asarray(test)) for train, test in pairs]
    except (ValueError, TypeError) as error:
        raise InputError(
            f"cannot split {plural(len(data), 'row')} with cv={cv!r}: {error}"
        ) from None
    groups = data.groups
    if groups is None or data.times is not None:
        return splits
    if any(np.isin(groups[test], groups[train]).any() for train, test in splits):
        raise InputError(
            "cv puts rows of one group on both sides of a split, which leaks; pass a number of "
            "folds, or a splitter such as GroupKFold"
        )
    return splits


def _pairs(
    data: TrainingData, cv: Splitter, seed: int, repeats: int
) -> Iterable[tuple[ArrayLike, ArrayLike]]:
    labels = data.target if data.strata is None else data.strata
    if hasattr(cv, "split"):
        return list(cv.split(data.features, labels, data.groups))
    if not isinstance(cv, Integral):
        return list(cv)
    if data.times is not None:  # Rows of one moment stay on one side.
        moments = np.unique(data.times, return_inverse=True)[1]
        return [
            (np.flatnonzero(np.isin(moments, earlier)), np.flatnonzero(np.isin(moments, later)))
            for earlier, later in selection.TimeSeriesSplit(cv).split(np.arange(moments.max() + 1))
        ]
    if data.strata is None:
        kind = selection.KFold if data.groups is None else selection.GroupKFold
    else:
        kind = selection.StratifiedKFold if data.groups is None else selection.StratifiedGroupKFold
    splitters = (kind(cv, shuffle=True, random_state=seed + turn) for turn in range(repeats))
    return [pair for each in splitters for pair in each.split(labels, labels, data.groups)]
