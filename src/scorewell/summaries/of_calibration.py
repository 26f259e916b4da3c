"""Summaries of how well the positive class's probabilities fit, by group and unit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from scorewell.aliases import Array
from scorewell.kernels.threads import SMALL_CHUNK
from scorewell.summaries.base import Reduction, Summaries, Summary, Summed, without_each
from scorewell.summaries.batch import Batch
from scorewell.summaries.logistic import NEAR_CERTAIN, Slopes, bounded_log_odds, fit_bins, minimise
from scorewell.summaries.losses import Losses
from scorewell.summaries.of_classes import COUNTS, unseen_weights
from scorewell.summaries.of_cuts import levels_of
from scorewell.summaries.of_risks import BANDS, EDGES, Bins, binned
from scorewell.summaries.of_scores import RANKED_SCORES, rankings
from scorewell.summaries.segments import reduce_segments

STEEPEST_START = 30
"""Larger coefficients come from classes that only the binning has set apart."""


def _bins_by_group(batch: Batch) -> Array:
    return np.array([binned(rankings(batch, group)[0]) for group in range(batch.layout.groups)])


BINS_BY_GROUP = Summed(_bins_by_group)


def _bins(summaries: Summaries) -> list[Bins]:
    return list(map(Bins._make, summaries[BINS_BY_GROUP]))


class BandGaps(Reduction[Array], Summary):
    """Happened minus stated in each band of probability, with the axes (group, unit, band).

    A formula is given `Losses`, in which each band's gap has the sign that makes its total a size.
    """

    needs = (BINS_BY_GROUP,)
    reads = "losses"
    unseen_row = 0.35

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return BINS_BY_GROUP, self

    def builder(self, whole: Summaries) -> Callable[[Batch], Array]:
        return partial(_band_gaps, [bins.bands() for bins in _bins(whole)])

    def gaps(self, summaries: Summaries) -> Array:
        """By group and band."""
        by_group = _bins(summaries)
        return np.array([np.bincount(b.bands(), b.hits - b.expected, BANDS) for b in by_group])

    def total(self, summaries: Summaries) -> Losses:
        return Losses(summaries[BINS_BY_GROUP][:, -1].sum(1), np.abs(self.gaps(summaries)).sum(1))

    def leave_one_out(self, summaries: Summaries) -> Losses:
        signs = np.where(self.gaps(summaries) < 0, -1.0, 1.0)
        by_unit = np.einsum("gub,gb->gu", summaries[self], signs)
        units = Losses(summaries[COUNTS].actual.sum(-1), by_unit)
        return without_each(summaries.total(self), units)

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Losses:
        """A row that widens a gap by all its weight, or narrows it."""
        total: Losses = summaries.total(self)
        weight = unseen_weights(summaries, flawless).max(1, keepdims=True)
        return Losses(total.weight[:, None] + weight, total.total[:, None] + weight * [1, -1])


def _band_gaps(bands: list[Array], batch: Batch) -> Array:
    count, by_group = batch.layout.units, []
    for rows, sizes, band_of_bin in zip(batch.groups, batch.layout.sizes, bands, strict=True):
        assert rows.score is not None
        bins = levels_of(rows, EDGES.astype(rows.score.dtype).astype(np.float64))
        cells = np.arange(count).repeat(sizes) * BANDS + band_of_bin[bins]
        gaps = np.subtract(rows.truth, rows.score, dtype=np.float64)
        weighted = gaps if rows.weight is None else gaps * rows.weight
        by_group.append(np.bincount(cells, weighted, count * BANDS).reshape(count, BANDS))
    return np.array(by_group, np.float64)


BAND_GAPS = BandGaps()


@dataclass(frozen=True)
class Line(Reduction[Array], Summary):
    """A logistic fit of what must be added to the stated log odds.

    With one term that is a constant; the second is a multiple of those log odds. A formula is given
    the coefficients, as a last axis. The fit starts from that of the narrow bins, so it takes one
    or two passes over the rows. Leaving out a unit is one more step of Newton's method.
    """

    needs = (BINS_BY_GROUP,)
    reads = "losses"
    unseen_row = 0.35
    every_row_differs = True

    terms: int
    at: bytes | None = None
    """Each group's coefficients, at which the slopes are summed, unless they are the start."""

    @property
    def reductions(self) -> Sequence[Reduction[Any]]:
        return RANKED_SCORES, BINS_BY_GROUP, self

    def builder(self, whole: Summaries) -> Callable[[Batch], Array]:
        at = self._start(whole) if self.at is None else np.frombuffer(self.at)
        return partial(_unit_terms, at.reshape(-1, self.terms))

    def total(self, summaries: Summaries) -> Array:
        at, units = self._fit(summaries)
        return np.asarray(at + _unpacked(units.sum(1), self.terms).step())

    def leave_one_out(self, summaries: Summaries) -> Array:
        at, units = self._fit(summaries)
        without = units.sum(1, keepdims=True) - units
        return np.asarray(at[:, None] + _unpacked(without, self.terms).step())

    def with_unseen_rows(self, summaries: Summaries, flawless: Array) -> Array:
        """A confident mistake on a row of each class."""
        (at, units), mistakes = self._fit(summaries), summaries.task.confident_mistakes()
        assert mistakes is not None
        rows = np.array([_row_terms(each, np.arange(2), mistakes).T for each in at])
        more = units.sum(1, keepdims=True) + rows * unseen_weights(summaries, flawless)[..., None]
        return np.asarray(at[:, None] + _unpacked(more, self.terms).step())

    def _start(self, summaries: Summaries) -> Array:
        """NaN for a group that has no best fit."""

        def of_group(group: int, bins: Bins) -> Array:
            positives, negatives = (side.values for side in rankings(summaries, group)[0])
            if not (len(positives) and len(negatives)):
                return np.full(self.terms, np.nan)
            if self.terms > 1 and (positives[0] >= negatives[-1] or negatives[0] >= positives[-1]):
                return np.full(self.terms, np.nan)
            used = bins.filled()
            odds = bounded_log_odds(used.stated)
            found, _ = fit_bins(_design(odds, self.terms), odds, used.hits, used.rows)
            return np.where(np.abs(found).max() < STEEPEST_START, found, 0)

        def compute() -> Array:
            return np.array([of_group(*each) for each in enumerate(_bins(summaries))])

        return summaries.once(("start", self.terms), compute)

    def _fit(self, summaries: Summaries) -> tuple[Array, Array]:
        """Each group's coefficients one small step from the best, and each unit's terms there."""
        start = self._start(summaries)

        def units_at(at: Array) -> Array:
            return summaries[self if at is start else Line(self.terms, at.tobytes())]

        def compute() -> tuple[Array, Array]:
            at, _ = minimise(lambda at: _unpacked(units_at(at).sum(1), self.terms), start)
            return at, units_at(at)

        return summaries.once(("fit", self.terms), compute)


def _design(odds: Array, terms: int) -> Array:
    return np.array([np.ones(len(odds)), odds][:terms])


def _row_terms(at: Array, truth: Array, score: Array) -> Array:
    """The fields of `Slopes`, flattened, by (field, row)."""
    chance = score.astype(np.float64)
    odds = logit(np.where((chance > 0) & (chance < 1), chance, np.abs(chance - NEAR_CERTAIN)))
    design = _design(odds, len(at))
    line = odds + np.einsum("t,tr->r", at, design)
    fitted = expit(line)
    curvature = (design * (fitted * (1 - fitted)))[:, None] * design
    loss = np.logaddexp(0, line) - truth * line
    return np.vstack([loss, design * (truth - fitted), *curvature])


def _unpacked(sums: Array, terms: int) -> Slopes:
    curvature = sums[..., 1 + terms :].reshape(*sums.shape[:-1], terms, terms)
    return Slopes(sums[..., 0], sums[..., 1 : 1 + terms], curvature)


def _unit_terms(at: Array, batch: Batch) -> Array:
    terms, units, by_group = at.shape[1], batch.layout.units, []
    for group, rows in enumerate(batch.groups):
        edges = batch.layout.edges[group * units :][: units + 1]
        reduce, columns = partial(_sum_terms, at[group]), (rows.truth, rows.score, rows.weight)
        shape = (1 + terms + terms**2,)
        by_group.append(reduce_segments(reduce, shape, edges - edges[0], columns, SMALL_CHUNK))
    return np.array(by_group)


def _sum_terms(
    at: Array, edges: Array, truth: Array, score: Array, weight: Array | None, out: Array
) -> None:
    if len(filled := np.flatnonzero(np.diff(edges))):
        with np.errstate(invalid="ignore"):  # A group with no fit has NaN.
            terms = _row_terms(at, truth, score)
        weighted = terms if weight is None else terms * weight
        out[filled] = np.add.reduceat(weighted, edges[filled], 1).T
