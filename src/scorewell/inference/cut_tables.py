"""The jackknife of many cuts of one ranking at once, which is cheap enough for every evaluation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from scorewell.aliases import Array
from scorewell.inference.jackknife import Allowance, Influence, jackknife_limits
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.batch import Batch
from scorewell.summaries.counts import Counts
from scorewell.summaries.cuts import Cuts, counts_of
from scorewell.summaries.of_classes import CELLS, unseen_weights
from scorewell.summaries.of_cuts import as_counts, flagged_by_unit
from scorewell.summaries.of_scores import RANKED_SCORES
from scorewell.summaries.sampling import FLAT, Sampling, Variation

MOST_POOLS = 1024
"""Beyond this many, independent units are pooled at random, which moves a width by about 2%."""
_POSITIVE = np.array([0.0, 1.0] * 3)
"""Of the six kinds of row: those above a cut, at it and below it, in each class."""


@dataclass(frozen=True)
class CountsAtCuts(Reduction[Array]):
    """Of a single group, by (cut, class, pool of units). Only rows that are not simple need it."""

    needs = (RANKED_SCORES,)

    cuts: Callable[[Summaries], Cuts]

    def builder(self, whole: Summaries) -> Callable[[Batch], Array]:
        return partial(_pooled_counts, self.cuts(whole), _pools(whole))


def _pools(summaries: Summaries) -> Array:
    return summaries.sampling.pools(summaries.layout.units, MOST_POOLS)


def _pooled_counts(cuts: Cuts, pools: Array, batch: Batch) -> Array:
    return flagged_by_unit(cuts, batch.rows, batch.layout.sizes[0], pools)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Kinds(Sampling):
    """Independent rows, of which all those of one kind have the same influence."""

    rows: Array

    def timeless(self, influence: Array, units: Array) -> Variation:
        squares = influence * influence
        counted = self.rows * squares
        variance = counted.sum(1)
        scale = np.where(variance, variance, 1)
        excess = (counted * squares).sum(1) / scale**2 - 1 / units
        freedom = np.minimum(2 / np.maximum(excess, 1e-12), units - 1)
        return Variation(variance, (counted * influence).sum(1) / scale, freedom, units - 1)


def shares_at_cuts(
    formula: Callable[[Counts], Array],
    source: CountsAtCuts,
    summaries: Summaries,
    confidence: float,
) -> Array:
    """The value, the lower and the upper limit at each cut.

    `formula` takes counts by (cut, anything), and gives values from 0 to 1.
    """
    cuts, sampling = source.cuts(summaries), summaries.sampling
    if sampling.simple:
        repeats = np.concatenate([cuts.higher, cuts.tied, cuts.lower], 1)
        flagged = cuts.part[:, None] * [0, 0, 1, 1, 0, 0] + [1, 1, 0, 0, 0, 0]
        units, sampling = counts_of(1 - _POSITIVE, _POSITIVE, flagged), _Kinds(rows=repeats)
        count = summaries.layout.group_edges[1:]
    else:
        units = as_counts(summaries[source][:-1], summaries[source][-1])
        repeats = np.bincount(_pools(summaries), summaries.layout.sizes[0])[None] > 0
        count = sampling.count(repeats)
    value = formula(Counts._make(cell[:, None] for cell in cuts.counts()))
    moves = value - formula(cuts.without(units))
    moves[np.isnan(moves) | (repeats == 0)] = 0
    filled = repeats.sum(1, keepdims=True)
    moves -= (repeats > 0) * ((moves * repeats).sum(1, keepdims=True) / filled)
    moves *= np.sqrt(1 - 1 / filled)

    weights = unseen_weights(summaries, np.abs(moves).max(1) <= FLAT)
    changes = formula(cuts.with_extreme_rows(weights)) - value
    fall, rise = np.maximum(-changes.min(1), 0), np.maximum(changes.max(1), 0)
    influence = Influence(value[:, 0], moves, count.repeat(len(value)), fall, rise)
    limits = jackknife_limits(influence, sampling, Allowance(CELLS.unseen_row), (0, 1), confidence)
    return np.array([influence.value, *limits])
