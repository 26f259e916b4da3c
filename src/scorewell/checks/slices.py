"""Find where the model does worse than it should: search half the rows, confirm on the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import stdtr

from scorewell.aliases import Array
from scorewell.checks.base import About, Check, Evidence
from scorewell.checks.sample import Sample, sample_of
from scorewell.checks.slice_search import FEWEST_ROWS, Candidate, search
from scorewell.columns.rows import Rows, dealer
from scorewell.inference.intervals import estimates
from scorewell.results.diagnosis import WeakSlice
from scorewell.summaries.batch import Batch
from scorewell.wording import edge, percent

WEAK_SLICE = "weak-slice"
WORSE = 1.25
"""How many times the error elsewhere, and the error that the model expects, a slice's must be."""
MOST_COVERED = 0.5
"""The share of the rows in all the weak slices together. Beyond it, they would be the rule."""


@dataclass(frozen=True)
class RowErrors:
    """How wrong each row is, which its task decides."""

    either_way: ClassVar[bool] = False
    """Whether less than is expected is a fault too."""

    rows: Rows
    """With the predictions that were judged."""
    seen: Array
    expected: Array
    """The error that the model's own probabilities imply, or zero."""
    stress: Array
    """How much a gap between the two tells."""

    @staticmethod
    def unexpected(rows: Rows, seen: Array) -> "RowErrors":
        return RowErrors(rows, seen, np.zeros(len(rows)), np.ones(len(rows)))

    @cached_property
    def excess(self) -> Array:
        return np.asarray(self.stress * (self.seen - self.expected))

    def mean(self, values: Array, which: Array) -> float:
        weight = self.rows.weight
        return float(np.average(values[which], weights=None if weight is None else weight[which]))

    def facing(self, here: Array) -> Self:
        """The errors turned so that the fault of the rows `here` is an excess."""
        return self

    def matters(self, here: Array, rest: Array) -> bool:
        """Whether a slice is enough worse. Each set of weights sums to 1."""
        seen, expected = self.seen, self.expected
        # Doing better than expected elsewhere is no fault of the slice, so allowances stop at zero.
        due = max(rest @ seen, here @ expected + max(rest @ (seen - expected), 0))
        return bool(here @ seen >= WORSE * due)

    def row_error(self) -> Array:
        """What the task's `row_error_metric` is the mean of."""
        return self.seen

    def measured(self, weak: WeakSlice, inside: Array) -> WeakSlice:
        """The slice with the figures that are particular to this kind of error."""
        if not self.rows.task.probabilities:
            return weak
        return replace(weak, expected=self.mean(self.expected, inside))

    def message(self, weak: WeakSlice, inside: Array, figures: str) -> str:
        """What is wrong. `figures` set the slice's error against that elsewhere."""
        if weak.expected is not None:
            figures += f", and the model expects {percent(weak.expected)}"
        return f"The model does worse where {weak.name}. {figures}."


class Found(NamedTuple):
    weak: WeakSlice
    errors: RowErrors
    inside: Array


def weak_slices_of(evidence: Evidence) -> list[WeakSlice]:
    return [found.weak for found in evidence.once(_found)]


def is_searched(evidence: Evidence) -> bool:
    return evidence.seeks_slices and bool(evidence.held.features)


def _found(evidence: Evidence) -> list[Found]:
    if not is_searched(evidence):
        return []
    sample = evidence.once(sample_of)
    kinds = evidence.task.kinds_of_error(sample.rows)
    units = sample.timing.parts()
    searched = (dealer(evidence.seed).random(int(units.max()) + 1) < 0.5)[units]
    found, covered = [], np.zeros(len(searched), bool)
    for kind in kinds:
        if not kind.row_error().any():
            continue
        candidates = search(
            sample.features, searched & ~covered, sample.weight, kind.excess, kind.either_way
        )
        for rank, candidate in enumerate(candidates, 1):
            inside = candidate.rows()
            errors = kind.facing(inside & searched)
            here, elsewhere = inside & ~searched, ~inside & ~searched
            # The strongest candidate gets half of the chance of an alarm, the next a quarter...
            level = evidence.level(WEAK_SLICE) / len(kinds) / 2**rank
            if (
                np.mean(covered | inside) <= MOST_COVERED
                and _is_worse(sample, errors, here, elsewhere, level=1)
                and _is_worse(sample, errors, here & ~covered, elsewhere & ~covered, level)
            ):
                covered |= inside
                weak = _measure(candidate, errors, inside, evidence)
                found.append(Found(weak, errors, inside))
    return found


def _measure(
    candidate: Candidate, errors: RowErrors, inside: Array, evidence: Evidence
) -> WeakSlice:
    """On both halves, so that the reader who picks out the same rows gets the same figures."""
    judged = replace(evidence.once(sample_of).observations, rows=errors.rows)
    own = Batch.of(judged.only(np.flatnonzero(inside)))
    (error,) = estimates(evidence.task.row_error_metric, own, evidence.confidence)
    elsewhere = errors.mean(errors.row_error(), ~inside)
    query, name = candidate.describe("{:.12g}".format), candidate.describe(edge)
    error = replace(error, baseline=None)
    weak = WeakSlice(query, float(inside.mean()), error, elsewhere, name=name)
    return errors.measured(weak, inside)


def _is_worse(
    sample: Sample, errors: RowErrors, inside: Array, outside: Array, level: float
) -> bool:
    if min(inside.sum(), outside.sum()) < FEWEST_ROWS // 2:
        return False
    # These weights sum to 1, so their products with the errors are means.
    here, rest = (sample.weight * part / (sample.weight @ part) for part in (inside, outside))
    expected, excess = errors.expected, errors.excess
    if not errors.matters(here, rest):
        return False
    allowance, deviation = max(float(rest @ excess), 0.0), excess - rest @ excess
    centred = np.where(inside, excess - here @ excess, deviation)
    terms = sample.unit_sums(((here - rest) * centred)[None])
    factor, freedom = sample.timing.effect_on_contrast(here - rest, centred)
    variance = max(float((terms**2).sum()), here @ here * (rest @ deviation**2), 1e-300)
    if sample.rows.task.probabilities and sample.clusters is None:
        # The probabilities give the variance, which the slice's own mistakes would inflate.
        implied = errors.stress**2 * expected * (1 - expected) + 1e-6
        understated = max(1, rest @ deviation**2 / (rest @ implied))
        variance = (here**2 + rest**2) @ implied * understated
    units = inside.sum() if sample.clusters is None else len(np.unique(sample.clusters[inside]))
    freedom = np.minimum(freedom, max(units - 1, 1))
    return bool(stdtr(freedom, -(here @ excess - allowance) / (factor * variance) ** 0.5) < level)


def _weak_slices(evidence: Evidence) -> Iterator[About]:
    write, title = evidence.task.presentation.write_error, evidence.task.row_error_metric.title
    for weak, errors, inside in evidence.once(_found):
        error = write(weak.error.value)
        if weak.error.low is not None and weak.error.high is not None:
            error += f" [{write(weak.error.low)}, {write(weak.error.high)}]"
        figures = f"The {title} there is {error} against {write(weak.elsewhere)} elsewhere"
        yield About(
            weak.description,
            f"{errors.message(weak, inside, figures)} This is {percent(weak.share)} of the "
            f"rows.{evidence.once(sample_of).caveat} Find out what the model misses there.",
        )


WEAK_SLICES = Check(
    WEAK_SLICE,
    "warning",
    "Some rows do worse than the rest",
    _weak_slices,
    27,
    shown_in=("weak_slice",),
)
