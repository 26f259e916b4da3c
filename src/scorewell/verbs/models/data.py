"""Training data, and its splits."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection as selection
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import _safe_indexing

from scorewell.aliases import Array, ArrayLike, Task
from scorewell.columns.column import Column, check_indexes, check_lengths
from scorewell.columns.labels import Labels
from scorewell.columns.reading import read_rows
from scorewell.columns.rows import Columns, Reading, Rows, settled
from scorewell.errors import InputError, plural
from scorewell.io.times import read_times

Split = tuple[Array, Array]


@dataclass(frozen=True)
class Data:
    """`target` is what the estimator is given; `rows` has the same values checked and encoded."""

    features: Any
    target: Array
    rows: Rows
    groups: Array | None = None
    times: Array | None = None

    def __len__(self) -> int:
        return len(self.target)

    def take(self, which: Array) -> "Data":
        groups, times = (None if a is None else a[which] for a in (self.groups, self.times))
        features = _safe_indexing(self.features, which)
        return Data(features, self.target[which], self.rows.take(which), groups, times)


def read_data(
    estimator: Any, features: Any, target: ArrayLike, extras: dict[str, ArrayLike], reading: Reading
) -> Data:
    """`extras` may hold `sample_weight`, `groups` and `time`."""
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise InputError(f"{estimator!r} is not an estimator; pass one with fit and get_params")
    check_indexes([("X", features), ("y", target), *extras.items()])
    truth = target if isinstance(target, Column) else Column.of(target, "y")
    given = {
        name: values if isinstance(values, Column) else Column.of(values, name)
        for name, values in extras.items()
        if values is not None
    }
    features = features.tocsr() if hasattr(features, "tocsr") else features
    count = features.shape[0] if hasattr(features, "shape") else len(features)
    check_lengths(truth, Column("X", np.empty((count, 0))), *given.values())
    columns = settled(Columns(truth, truth, (), given.get("sample_weight"), given.get("groups")))
    for column in columns.required():
        if (gaps := column.missing()) is not None:
            column.refuse(gaps, "missing value", "fill them in or remove those rows")
    task = reading.task or _task_of(estimator, columns.truth)
    rows = replace(read_rows(columns, replace(reading, task=task)), pred=None)
    if rows.classes and len(np.unique(rows.truth)) < 2:
        raise InputError(f"{truth.name} has only one class; a classifier needs two or more")
    values = columns.truth.values
    return Data(
        features,
        np.array(values.classes)[values.codes] if isinstance(values, Labels) else values,
        rows,
        columns.cluster.labels().codes if columns.cluster else None,
        read_times(given["time"], None) if "time" in given else None,
    )


def _task_of(estimator: Any, truth: Column) -> Task | None:
    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    if is_classifier(estimator):
        if float in map(type, truth.labels().classes):
            raise InputError(f"{truth.name} holds fractions, which are amounts; use a regressor")
        return "binary" if len(truth.labels().classes) <= 2 else "multiclass"
    return "regression" if is_regressor(estimator) else None


def make_splits(data: Data, cv: Any, seed: int, repeats: int = 1) -> list[Split]:
    """Folds that keep classes in proportion and groups whole, or that follow time."""
    splits = _splits(data, cv, seed, repeats)
    groups = data.groups
    if (
        groups is not None
        and data.times is None
        and any(np.isin(groups[b], groups[a]).any() for a, b in splits)
    ):
        raise InputError(
            "cv puts rows of one group on both sides of a split, which leaks; pass a number of "
            "folds, or a splitter such as GroupKFold"
        )
    return splits


def _splits(data: Data, cv: Any, seed: int, repeats: int) -> list[Split]:
    labels = data.rows.truth if data.rows.classes else data.target
    try:
        if not isinstance(cv, Integral):
            pairs = cv.split(data.features, labels, data.groups) if hasattr(cv, "split") else cv
            return [(np.asarray(train), np.asarray(test)) for train, test in pairs]
        if data.times is not None:  # Rows of one moment stay on one side.
            moments = np.unique(data.times, return_inverse=True)[1]
            parts = selection.TimeSeriesSplit(cv).split(np.arange(moments.max() + 1))
            return [
                (np.flatnonzero(np.isin(moments, a)), np.flatnonzero(np.isin(moments, b)))
                for a, b in parts
            ]
        kinds = {
            (False, False): selection.KFold,
            (False, True): selection.GroupKFold,
            (True, False): selection.StratifiedKFold,
            (True, True): selection.StratifiedGroupKFold,
        }
        kind = kinds[bool(data.rows.classes), data.groups is not None]
        splitters = (kind(cv, shuffle=True, random_state=seed + turn) for turn in range(repeats))
        return [pair for each in splitters for pair in each.split(labels, labels, data.groups)]
    except (ValueError, TypeError) as error:
        raise InputError(
            f"cannot split {plural(len(data), 'row')} with cv={cv!r}: {error}"
        ) from None
