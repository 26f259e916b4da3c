"""The stages that a setting goes through, from cheap to dear, and when to give up on it."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from scorewell.aliases import Array
from scorewell.metrics.definition import Metric
from scorewell.verbs.models.data import Split, TrainingData
from scorewell.verbs.models.splits import sample_of
from scorewell.verbs.models.tuning.study import Record

CHECKPOINTS = {"bayes": (2,), "random": (2,), "halving": (1, 2, 4), "grid": ()}
"""By method, after how many folds a hopeless setting is stopped."""
ENOUGH_ROWS, ENOUGH_OF_A_CLASS = 8_000, 200
"""Held-out rows with which further folds cost more than they tell. They are judgements."""
STEP = 4
"""How many times more rows each sample has than the last."""
SMALLEST_SAMPLE, SMALLEST_TELLING_SAMPLE = 150, 4_000
"""The one shows what a fit costs. Under the other, too simple a setting looks the best."""


class Stage(NamedTuple):
    splits: Sequence[Split]
    sample: int | None = None
    """The number of training rows, if they are a sample of one fold's."""
    folds_before: int = 0

    @property
    def rows(self) -> int:
        return max(len(split.train) for split in self.splits)

    def is_done(self, record: Record) -> bool:
        if self.sample is None:
            return len(record.folds) >= self.folds_before + len(self.splits)
        return self.sample in record.samples


def folds_needed(data: TrainingData, splits: Sequence[Split]) -> int:
    """Where rows are plenty, one fold is a hold-out that serves as well as them all."""
    if data.times is not None:  # One period cannot stand for the others.
        return len(splits)
    share = ENOUGH_ROWS / len(data)
    if data.strata is not None:
        share = max(share, ENOUGH_OF_A_CLASS / max(np.bincount(data.strata).min(), 1))
    if data.groups is not None:
        share = max(share, ENOUGH_OF_A_CLASS / (data.groups.max() + 1))
    needed = ceil(share * len(splits))
    return needed if needed <= 2 else len(splits)


def stages(
    data: TrainingData, splits: Sequence[Split], method: str, smallest: int, seed: int
) -> list[Stage]:
    """Growing samples of one fold's training rows, and then the folds, a few at a time."""
    train, test = max(splits, key=lambda split: len(split.train))
    course: list[Stage] = []
    rows = len(train) // STEP
    while rows >= smallest:
        course.insert(0, Stage([Split(sample_of(data, train, rows, seed), test)], rows))
        rows //= STEP
    stops = [stop for stop in CHECKPOINTS[method] if stop < len(splits)]
    for done, stop in pairwise([0, *stops, len(splits)]):
        course.append(Stage(splits[done:stop], folds_before=done))
    return course


def reach(record: Record) -> tuple[int, int]:
    """How far it has come, in an order that sorts."""
    return len(record.folds), 0 if record.folds else max(record.samples, default=0)


def has_started(record: Record) -> bool:
    return bool(record.folds or record.samples)


def is_telling(record: Record) -> bool:
    """Whether it has had enough rows to be judged by."""
    return bool(record.folds) or max(record.samples, default=0) >= SMALLEST_TELLING_SAMPLE


def latest_value(record: Record) -> float:
    return float(np.mean(record.folds)) if record.folds else record.samples[max(record.samples)]


def shared_values(a: Record, b: Record) -> tuple[float, float] | None:
    """Their values at the last stage that both have run."""
    if folds := min(len(a.folds), len(b.folds)):
        return float(np.mean(a.folds[:folds])), float(np.mean(b.folds[:folds]))
    if rows := max(a.samples.keys() & b.samples.keys(), default=None):
        return a.samples[rows], b.samples[rows]
    return None


def shared_errors(a: Record, b: Record) -> tuple[float, float] | None:
    """The same for their squared errors."""
    ours, theirs = (
        replace(each, folds=each.fold_errors, samples=each.sample_errors) for each in (a, b)
    )
    return shared_values(ours, theirs)


def beats(metric: Metric, challenger: Record, best: Record) -> bool:
    values = shared_values(challenger, best)
    if values is None:
        return reach(challenger) > reach(best)
    ours, theirs = values
    return bool(metric.merit(ours) > metric.merit(theirs))


def can_replace(metric: Metric, challenger: Record, best: Record) -> bool:
    """One that went less far must at least have had enough rows to be judged by."""
    far_enough = is_telling(challenger) or reach(challenger) >= reach(best)
    return far_enough and beats(metric, challenger, best)


def is_hopeless(
    metric: Metric, method: str, record: Record, best: Record, others: Sequence[Record]
) -> bool:
    if method == "grid" or beats(metric, record, best):
        return False
    if not record.folds:
        rows = max(record.samples)
        rivals = [other.samples[rows] for other in others if rows in other.samples]
        return is_telling(record) and _is_in_worse_half(metric, record.samples[rows], rivals)
    done = len(record.folds)
    far_enough = [other for other in others if len(other.folds) >= done]
    if method == "halving":
        rivals = [float(np.mean(other.folds[:done])) for other in far_enough]
        return _is_in_worse_half(metric, latest_value(record), rivals)
    return len(best.folds) >= done and _trails(metric, record, best, far_enough)


def _is_in_worse_half(metric: Metric, value: float, rivals: Sequence[float]) -> bool:
    ahead = sum(metric.merit(rival) > metric.merit(value) for rival in rivals)
    return bool(ahead > max(1, len(rivals) // 2))


def _trails(metric: Metric, record: Record, best: Record, others: Sequence[Record]) -> bool:
    """Whether it trails the best setting on the same folds by over a standard error."""
    done = len(record.folds)

    def gaps(other: Record) -> Array:
        ours, theirs = (metric.merit(np.array(each.folds[:done])) for each in (other, best))
        return np.asarray(ours - theirs)

    def error(other: Record) -> float:
        return float(gaps(other).std(ddof=1) / done**0.5)

    # Its own error rests on two folds, so it is steadied by that of the other settings.
    typical = np.median([error(rival) for rival in (*others, record) if rival is not best])
    return bool(gaps(record).mean() < -(error(record) + typical) / 2)
