"""What is particular to ratings: how near the misses are, and whether they lean one way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.bias import BIASED
from scorewell.checks.natural_counts import Tally
from scorewell.checks.slices import RowErrors
from scorewell.inference.intervals import estimates
from scorewell.metrics.formulas import ratio
from scorewell.metrics.ratings import RATING_BIAS
from scorewell.results.diagnosis import WeakSlice
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_classes import CONFUSION, effective_rows
from scorewell.summaries.of_ratings import answers_on_scale, positions_of
from scorewell.wording import number, percent

LEAST_LEAN = 0.2
"""A judgement of what matters: it is as if one row in five were moved a step the same way."""
LEAST_EXCESS = 0.05
"""As a share of all the rows. A lean in fewer is not one throughout."""
SURE = 2.0
"""In standard errors."""


def step_of(positions: Array) -> float:
    """The least distance between two ratings."""
    return float(np.diff(positions).min()) if len(positions) > 1 else 1.0


def _cells(summaries: Summaries) -> tuple[Array, Array]:
    """The confusion matrix less any strays, and by how many steps each cell is too high."""
    positions = positions_of(summaries.task)
    steps = (positions - positions[:, None]) / step_of(positions)
    return summaries[CONFUSION].matrix(len(positions)), steps.round(9)


def in_steps(evidence: Evidence) -> str:
    """What the model does, as a clause of the verdict."""
    (matrix, steps), whole = _cells(evidence.summaries), evidence.summaries[CONFUSION].weight.sum()
    exact = Tally.of(matrix.trace(), whole, evidence)
    words = f"it rates {exact.out_of('row')} exactly right"
    if len(matrix) < 3 or np.isclose(matrix.trace(), whole, rtol=1e-12):
        return words
    near = Tally.of(matrix[np.abs(steps) <= 1].sum(), whole, evidence)
    step = step_of(positions_of(evidence.task))
    return f"{words}, and {near.part} within one step{'' if step == 1 else f' of {step:g}'}"


def _leaning(evidence: Evidence) -> Iterator[str]:
    """The mean alone would blame the best answers wherever most rows lie near one end.

    So the misses for which the scale has room on the other side must lean that way too.
    """
    summaries = evidence.summaries
    matrix, steps = _cells(summaries)
    lean = float(ratio((matrix * steps).sum(), matrix.sum()))
    if not abs(lean) >= LEAST_LEAN:
        return
    same_way = np.sign(steps * lean)
    places = np.arange(len(matrix))
    room = np.minimum(places, places[::-1])
    inner = matrix / matrix.sum() * ((np.abs(places - places[:, None]) <= room) & (room > 0))
    excess = (inner * same_way).sum()
    error = sqrt((inner * same_way**2).sum() / effective_rows(summaries))
    if excess <= max(LEAST_LEAN * inner.sum(), LEAST_EXCESS, SURE * error):
        return
    (bias,) = estimates(RATING_BIAS, summaries, 1 - evidence.level(BIASED.code))
    if bias.low is not None and bias.high is not None and bias.low <= 0 <= bias.high:
        return
    side, other, cure = ("high", "low", "down") if lean > 0 else ("low", "high", "up")
    this_way, other_way = (matrix[same_way == way].sum() / matrix.sum() for way in (1, -1))
    distance = abs(lean) * step_of(positions_of(summaries.task))
    yield (
        f"The model rates too {side}, by {number(distance)} "
        f"on average. It is too {side} in {percent(this_way)} of the rows, and too {other} in "
        f"{percent(other_way)}. Check that both use the same scale, then move its ratings {cure}."
    )


LEANING = replace(BIASED, run=_leaning, shown_in=("confusion", "matrix"), metrics=("bias", "mae"))


@dataclass(frozen=True)
class Distances(RowErrors):
    """Errors that are reported as distances, whatever is `seen` of them in a search."""

    distances: Array

    @staticmethod
    def of(mistakes: RowErrors) -> "Distances":
        """Probabilities say which rows are hard. Without them, the answer itself must."""
        rows = mistakes.rows
        positions, answers = positions_of(rows.task), answers_on_scale(rows)
        distances, seen = np.abs(positions[answers] - positions[rows.truth]), mistakes.seen
        if not rows.task.probabilities:
            usual = ratio(np.bincount(answers, distances), np.bincount(answers))
            seen = np.nan_to_num(ratio(distances, usual[answers]))
        return Distances(rows, seen, mistakes.expected, mistakes.stress, distances)

    def row_error(self) -> Array:
        return self.distances

    def measured(self, weak: WeakSlice, inside: Array) -> WeakSlice:
        return weak
