"""Rows that a schema has encoded, which everything above can trust."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column, Place, row_number
from scorewell.columns.labels import Labels, encode
from scorewell.kernels.ranks import transpose
from scorewell.kernels.threads import CHUNK, chunks, parallel_map

if TYPE_CHECKING:
    from scorewell.tasks.base import Task

SAMPLE = 200_000
"""The most rows that patterns are looked for in, and that a large input keeps in memory."""

STRETCH = 5_000
"""Errors that follow one another are sought in this many first rows, and as many spaced ones."""

_OWN_STREAM = 1001
"""Any number that nobody would pair with a seed."""

ROUNDING = 1e-11
"""Errors below this part of the true values are the rounding of floats, and show no pattern."""


@dataclass(frozen=True)
class Rows:
    """True values and predictions. A class is its place in `task.classes`; 1 is the positive."""

    task: "Task"
    truth: Array
    pred: Array | None = None
    score: Array | None = None
    weight: Array | None = None
    reference: Array | None = None
    """What `task.reference` predicts, as floats with NaN where it has no value."""
    fold: Array | None = None
    """The number of the fold whose model predicted each row, if there are several."""
    log_odds: Array | None = None
    """Of each score, if `task.from_logits`. They keep apart probabilities that round to 0 or 1."""

    def __len__(self) -> int:
        return len(self.truth)

    def map(self, change: Callable[[Array], Array]) -> "Rows":
        """The rows with `change` applied to each array."""
        optional = (self.pred, self.score, self.weight, self.reference, self.fold, self.log_odds)
        changed = (None if array is None else change(array) for array in optional)
        return Rows(self.task, change(self.truth), *changed)

    def take(self, which: slice | Array) -> "Rows":
        return self.map(lambda values: values[which])

    def of_target(self, place: int) -> "Rows":
        """One of the task's `targets`, on its own."""

        def own(values: Array) -> Array:
            column = values[:, place]
            return np.ascontiguousarray(column) if column.strides[0] else column  # Or a constant.

        truth, pred, reference = (
            None if values is None else own(values)
            for values in (self.truth, self.pred, self.reference)
        )
        assert truth is not None
        task = list(self.task.targets.values())[place]
        return Rows(task, truth, pred, None, self.weight, reference, self.fold)

    def reference_gaps(self) -> Array:
        """The rows in which the reference lacks a value."""
        assert self.reference is not None
        gaps = np.isnan(self.reference)
        return np.asarray(gaps if gaps.ndim == 1 else gaps.any(1))

    @property
    def ranked(self) -> Array:
        """What the rows are ranked by: the scores, or their log odds."""
        values = self.log_odds if self.task.from_logits else self.score
        assert values is not None
        return values

    def scores(self) -> list[tuple[int, Array]]:
        """The code and the `ranked` scores of the positive class, or of each class."""
        return [(1, self.ranked)] if self.ranked.ndim == 1 else list(enumerate(self.by_ranking))

    @cached_property
    def by_ranking(self) -> Array:
        """The same scores as the rows of a matrix, which are far quicker to read than columns."""
        scores = self.ranked
        if scores.ndim == 1 or not scores.flags.c_contiguous:
            return np.ascontiguousarray(np.atleast_2d(scores.T))
        out = np.empty(scores.shape[::-1], scores.dtype)
        parts = chunks(len(scores), max(256, CHUNK // scores.shape[1]))
        parallel_map(lambda part: transpose(scores, part.start, part.stop, out), parts)
        return out

    @cached_property
    def marks(self) -> tuple[Array, Array]:
        """Codes by (ranking, row), and the code of each ranking's positives.

        Unless a row has several labels, all the rankings share the one run of codes.
        """
        count = len(self.by_ranking)
        codes = np.arange(count) if self.truth.ndim < self.ranked.ndim else np.ones(count, int)
        return np.ascontiguousarray(np.atleast_2d(self.truth.T)), codes

    def residuals(self) -> Array:
        """Actual minus predicted, as a new array."""
        assert self.pred is not None
        return np.subtract(self.truth, self.pred)


@dataclass(frozen=True)
class Observations:
    """Rows, with all else that is known about each. None has a weight of zero."""

    rows: Rows
    clusters: Labels | None = None
    times: Array | None = None
    series: Array | None = None
    """Places among the series of the whole input, or `MISSING`."""
    by: Sequence[Column] = ()
    features: Sequence[Column] = ()
    place: Place = row_number

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def cluster_codes(self) -> Array | None:
        return None if self.clusters is None else self.clusters.codes

    def of_target(self, place: int) -> "Observations":
        return replace(self, rows=self.rows.of_target(place))

    def only(self, which: Array) -> "Observations":
        """Some of the rows, by their numbers, with their clusters, times and series alone."""
        clusters = None if self.clusters is None else encode(self.clusters.codes[which], "cluster")
        times = None if self.times is None else self.times[which]
        series = None if self.series is None else self.series[which]
        return Observations(self.rows.map(partial(_pick, which)), clusters, times, series)


def _pick(which: Array, values: Array) -> Array:
    """Some rows by their numbers. A matrix that is in column order stays so."""
    return values.T.take(which, -1).T if values.flags.f_contiguous else values[which]


def is_held_whole(rows: int) -> bool:
    """Whether the sample holds every row, however the input arrives."""
    return rows <= SAMPLE


def sample_size(most: int | None = None) -> int:
    return SAMPLE if most is None else min(SAMPLE, most)


def dealer(seed: int) -> np.random.Generator:
    """For dealing rows into parts. Its draws must not be those that made the caller's data.

    A column drawn from `default_rng(seed)`, or a seed close to it, would line up with the parts.
    """
    return np.random.default_rng([seed, _OWN_STREAM])


def sampled_rows(rows: int, seed: int, most: int | None = None) -> Array | None:
    """The numbers of the rows in the sample, in order; or None if it holds them all."""
    size = sample_size(most)
    if rows <= size:
        return None
    return np.sort(np.random.default_rng(seed).choice(rows, size, replace=False, shuffle=False))


def stretch_rows(rows: int) -> Array | None:
    """The first rows and then evenly spaced ones, which show the order; or None for them all."""
    if rows <= 2 * STRETCH:
        return None
    return np.append(np.arange(STRETCH), STRETCH + np.arange(STRETCH) * (rows - STRETCH) // STRETCH)
