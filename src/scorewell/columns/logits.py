"""Logits, as probabilities and as log odds."""

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.column import Column, within
from scorewell.columns.labels import Labels
from scorewell.kernels.logits import against_runner_up, odds_against_others, softmax_and_others
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map

CERTAIN = 1e30
"""What an infinite logit becomes. It is beyond any real one, and sums of it fit in a float32."""
LOSS_OF_ZERO = -float(np.log(np.finfo(np.float64).eps))
"""The log loss of a probability of 0, which is taken for one rounding step above it."""


def bounded(column: Column) -> Column:
    """Logits that are all finite or missing. A row in which every class is masked is missing."""
    values = column.values
    if isinstance(values, Labels) or values.dtype.kind != "f" or within(values, -CERTAIN, CERTAIN):
        return column
    values = values.clip(-CERTAIN, CERTAIN)
    if column.wide:
        values[values.max(-1) == -CERTAIN] = np.nan
    return column.with_values(values)


def sigmoid(log_odds: Array) -> Array:
    """As SciPy's `expit`, which takes no vector steps and so is three times slower."""
    chances = np.empty_like(log_odds, np.float64)

    def task(rows: slice) -> None:
        part = np.negative(log_odds[rows], out=chances[rows], dtype=np.float64)
        with np.errstate(over="ignore", under="ignore"):
            np.exp(part, out=part)
            part += 1
            np.reciprocal(part, out=part)

    parallel_map(task, chunks(len(log_odds), SMALL_CHUNK))
    return chances


def chances_and_log_odds(logits: Array) -> tuple[Array, Array]:
    """Of each class in each row, in the logits' own type."""
    chances, log_odds = (np.empty(logits.shape, logits.dtype) for _ in range(2))

    def task(rows: slice) -> None:
        """NumPy takes exponentials and logarithms in vector steps, which a kernel cannot."""
        part = np.ascontiguousarray(logits[rows])
        terms, tops = np.empty(part.shape), np.empty((len(part), 2))
        against_runner_up(part, terms, tops)
        softmax_and_others(part, np.exp(terms, out=terms), tops, chances[rows])
        odds_against_others(part, np.log(terms, out=terms), tops, log_odds[rows])

    parallel_map(task, chunks(len(logits), max(1, SMALL_CHUNK // logits.shape[1])))
    return chances, log_odds
