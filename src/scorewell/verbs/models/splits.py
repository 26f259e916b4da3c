"""Which rows each fold trains on, and which it is tested on."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection as selection

from scorewell.aliases import Array
from scorewell.errors import InputError, option, plural
from scorewell.verbs.models.data import Split, TrainingData

Splitter = Any
"""A number of folds, a scikit-learn splitter, or pairs of training and test rows."""

FOLDS = 5
FEWEST_OF_A_CLASS = 10


def reusable(cv: Splitter) -> Splitter:
    """None is the usual number. A generator of folds can be read only once."""
    if cv is None:
        return FOLDS
    return list(cv) if isinstance(cv, Iterator) else cv


def make_splits(data: TrainingData, cv: Splitter, seed: int, repeats: int = 1) -> list[Split]:
    """Folds that keep classes in proportion and groups whole, or that follow time."""
    if not (isinstance(repeats, Integral) and repeats >= 1):
        raise InputError(f"{option('repeats')} must be a whole number, 1 or more")
    try:
        splits = _splits(data, cv, seed, repeats)
    except (ValueError, TypeError, IndexError) as error:
        given = "the listed folds" if _names_rows(cv) else option("cv", cv)
        raise InputError(f"cannot split {plural(len(data), 'row')} with {given}: {error}") from None
    if not splits or not all(len(side) for split in splits for side in split):
        raise InputError(
            "cv leaves no rows to train on or to test on; give every fold some of each"
        )
    if _shared(np.arange(len(data)), splits):
        raise InputError("cv tests on rows that it trains on, which leaks; keep them apart")
    if data.groups is not None and _shared(data.groups, splits):
        raise InputError(
            "cv puts rows of one group on both sides of a split, which leaks; pass a number of "
            "folds, or a splitter such as GroupKFold"
        )
    return splits


def within(cv: Splitter, data: TrainingData, rows: Array) -> Splitter:
    """The way to split some of the `rows`, given the way to split them all."""
    if isinstance(cv, Integral):  # They may have too few times or groups for as many folds.
        most = [int(cv)]
        if data.times is not None:
            most.append(len(np.unique(data.times[rows])) - 1)
        elif data.groups is not None:
            most.append(len(np.unique(data.groups[rows])))
        return max(2, min(most))
    if not _names_rows(cv):
        return cv
    kept = []
    for split in _as_given(data, cv):
        train, test = (np.flatnonzero(np.isin(rows, side)) for side in split)
        if len(train) and len(test):
            kept.append(Split(train, test))
    return kept or FOLDS


def sample_of(data: TrainingData, rows: Array, count: int, seed: int) -> Array:
    """About `count` of the rows at random, with some of every class."""
    if count >= len(rows):
        return rows
    shuffled = np.random.default_rng(seed).permutation(rows)
    if data.strata is None:
        return shuffled[:count]
    classes = data.strata[shuffled]
    sizes = np.bincount(classes)
    order = classes.argsort(kind="stable")
    place_in_class = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
    wanted = np.maximum(sizes * count / len(rows), FEWEST_OF_A_CLASS)
    return np.asarray(shuffled[np.sort(order[place_in_class < wanted[classes[order]]])])


def notes_on(data: TrainingData, splits: Sequence[Split]) -> Iterator[str]:
    """What a reader who gave the times might not expect of the folds."""
    if data.times is None:
        return
    if any(data.times[train].max() > data.times[test].min() for train, test in splits):
        yield (
            "cv trains on rows that are later than some it tests, so this is no score for the "
            "future. For that, pass a number of folds or a TimeSeriesSplit."
        )
    elif data.groups is not None:
        yield (
            "Each fold is tested on later rows of groups that it was not trained on. If the model "
            "will predict the same groups again, leave out the groups."
        )


def follows_other_order(data: TrainingData, cv: Splitter) -> bool:
    """Whether a splitter gets the rows in another order than they were given in."""
    by_splitter = not (isinstance(cv, Integral) or _names_rows(cv))
    return by_splitter and data.times is not None and bool((data.times[1:] < data.times[:-1]).any())


def _names_rows(cv: Splitter) -> bool:
    """Whether it gives folds by the rows' numbers, and not by a rule."""
    by_rule = isinstance(cv, Integral) or hasattr(cv, "split")
    return not by_rule or isinstance(cv, selection.PredefinedSplit)


def _shared(codes: Array, splits: Sequence[Split]) -> bool:
    return any(len(_on_both_sides(codes, split)) for split in splits)


def _on_both_sides(codes: Array, split: Split) -> Array:
    trained, tested = (np.bincount(codes[side], minlength=codes.max() + 1) > 0 for side in split)
    return np.flatnonzero(trained & tested)


def _splits(data: TrainingData, cv: Splitter, seed: int, repeats: int) -> list[Split]:
    if isinstance(cv, Integral):
        if data.times is not None:
            return _along_time(data.times, data.groups, int(cv), seed)
        return _shuffled(data, int(cv), seed, repeats)
    if _names_rows(cv) or data.times is None:
        return _as_given(data, cv)
    order = data.times.argsort(kind="stable")
    splits = (Split(order[train], order[test]) for train, test in _as_given(data.take(order), cv))
    return [_without_shared_moment(split, data.times) for split in splits]


def _labels(data: TrainingData) -> Array:
    return data.target if data.strata is None else data.strata


def _as_given(data: TrainingData, cv: Splitter) -> list[Split]:
    if isinstance(cv, selection.PredefinedSplit):
        if len(cv.test_fold) != len(data):
            raise ValueError(f"they are for {plural(len(cv.test_fold), 'row')}")
        cv = cv.split()
    pairs = cv.split(data.features, _labels(data), data.groups) if hasattr(cv, "split") else cv
    rows = np.arange(len(data))  # Indexing turns a mask into numbers too.
    return [Split(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in pairs]


def _shuffled(data: TrainingData, folds: int, seed: int, repeats: int) -> list[Split]:
    if data.strata is None:
        kind = selection.KFold if data.groups is None else selection.GroupKFold
    else:
        kind = selection.StratifiedKFold if data.groups is None else selection.StratifiedGroupKFold
    labels = _labels(data)
    splitters = (kind(folds, shuffle=True, random_state=seed + turn) for turn in range(repeats))
    return [Split(*pair) for each in splitters for pair in each.split(labels, labels, data.groups)]


def _without_shared_moment(split: Split, times: Array) -> Split:
    """Where a forward split cuts through one moment, its rows are not trained on."""
    start = times[split.test].min()
    if times[split.train].max() != start:
        return split
    return Split(split.train[times[split.train] < start], split.test)


def _along_time(times: Array, groups: Array | None, folds: int, seed: int) -> list[Split]:
    """Rows of one moment stay on one side."""
    moments = np.unique(times, return_inverse=True)[1]
    splits = []
    for _, later in selection.TimeSeriesSplit(folds).split(np.arange(moments.max() + 1)):
        tested = (moments >= later[0]) & (moments <= later[-1])
        splits.append(Split(np.flatnonzero(moments < later[0]), np.flatnonzero(tested)))
    if groups is None:
        return splits
    places = np.random.default_rng(seed).permutation(groups.max() + 1)
    return [_with_whole_groups(each, places[groups], n, folds) for n, each in enumerate(splits)]


def _with_whole_groups(split: Split, groups: Array, fold: int, folds: int) -> Split:
    """Of the groups on both sides, the fold tests its share and trains on the rest."""
    shared = _on_both_sides(groups, split)
    if not len(shared):
        return split
    tested = shared[fold % len(shared) :: folds]
    trained = np.setdiff1d(shared, tested)
    return Split(
        split.train[~np.isin(groups[split.train], tested)],
        split.test[~np.isin(groups[split.test], trained)],
    )
