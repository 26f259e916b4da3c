"""Find where the model does worse than it should: search half the rows, confirm on the rest."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.checks.sample import Sample, sample_of
from scorewell.checks.slice_search import FEWEST_ROWS, search
from scorewell.columns.rows import ROUNDING, Rows
from scorewell.inference.intervals import estimates
from scorewell.results.diagnosis import WeakSlice
from scorewell.summaries.base import Batch
from scorewell.wording import percent

WEAK_SLICE = "weak-slice"
WORSE = 1.25
"""How many times the error elsewhere, and the error that the model expects, a slice's must be."""


class RowErrors(NamedTuple):
    """How wrong each row is, which its task decides."""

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

    @property
    def excess(self) -> Array:
        return np.asarray(self.stress * (self.seen - self.expected))


def weak_slices_of(evidence: Evidence) -> list[WeakSlice]:
    if not (evidence.seeks_slices and evidence.held.features):
        return []
    sample, task = evidence.once(sample_of), evidence.task
    errors, weight = task.row_errors(sample.rows), sample.weight
    if errors.seen.max() <= ROUNDING * np.abs(sample.rows.truth).max():
        return []
    units = sample.timing.parts()
    searched = (np.random.default_rng(evidence.seed + 1).random(int(units.max()) + 1) < 0.5)[units]
    judged = replace(sample.observations, rows=errors.rows)

    def mean(values: Array, rows: Array) -> float:
        return float(np.average(values[rows], weights=weight[rows]))

    found, unexplained = [], ~searched
    for rank, candidate in enumerate(search(sample.features, searched, weight, errors.excess), 1):
        inside = candidate.rows()
        here, elsewhere = inside & ~searched, ~inside & ~searched
        # The strongest candidate gets half of the chance of a false alarm, the next a quarter...
        level = evidence.level(WEAK_SLICE) / 2**rank
        stands_out = _is_worse(sample, errors, here, elsewhere, level=1)
        if stands_out and _is_worse(
            sample, errors, here & unexplained, ~inside & unexplained, level
        ):
            unexplained &= ~inside
            own = Batch.of(judged.only(np.flatnonzero(here)))
            (error,) = estimates(task.row_error_metric, own, evidence.confidence)
            weak = WeakSlice(
                description=candidate.describe(),
                share=float(weight[inside].sum() / weight.sum()),
                error=replace(error, baseline=None),
                elsewhere=mean(errors.seen, elsewhere),
                expected=mean(errors.expected, here) if task.probabilities else None,
            )
            found.append(weak)
    return found


def _is_worse(
    sample: Sample, errors: RowErrors, inside: Array, outside: Array, level: float
) -> bool:
    if min(inside.sum(), outside.sum()) < FEWEST_ROWS // 2:
        return False
    # These weights sum to 1, so their products with the errors are means.
    here, rest = (sample.weight * part / (sample.weight @ part) for part in (inside, outside))
    seen, expected, excess = errors.seen, errors.expected, errors.excess
    # Doing better than expected elsewhere is no fault of the slice, so allowances stop at zero.
    if here @ seen < WORSE * max(rest @ seen, here @ expected + max(rest @ (seen - expected), 0)):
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


def weak_slice(show: Callable[[float], str]) -> Check:
    """`show` writes an error of the task."""

    def run(evidence: Evidence) -> Iterator[str]:
        for weak in evidence.once(weak_slices_of):
            error = f"{evidence.task.row_error_metric.title} {show(weak.error.value)}"
            if weak.error.low is not None and weak.error.high is not None:
                error += f" [{show(weak.error.low)}, {show(weak.error.high)}]"
            others = f"{show(weak.elsewhere)} elsewhere"
            if weak.expected is not None:
                others += f", where the model expects {percent(weak.expected)}"
            yield (
                f"{weak.description}: {error} against {others}. This is {percent(weak.share)} of "
                "the rows. Check their labels and features, or train on more like them."
            )

    return Check(WEAK_SLICE, "warning", "Some rows do worse than the rest", run, share=27)
