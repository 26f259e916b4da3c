"""A naive forecast's quantiles: the forecast, plus the quantiles of its own past errors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Observations, Rows
from scorewell.errors import option
from scorewell.kernels.threads import chunks
from scorewell.summaries.history import UNDATED, History, LookBack, Moments
from scorewell.summaries.ordered import order_values
from scorewell.tasks.naive import LEAST_KNOWN, BestNaive, Foresight, Naive, best_naive

FEWEST_ERRORS = 5
MOST_ERRORS = 512
"""A forecast has quantiles once a few errors are known, and they are of the latest so many."""
RENEWALS = 8
"""Quantiles are worked out anew this many times while the number of known errors doubles."""
WINDOWS_AT_ONCE = 4096


class Pooling(NamedTuple):
    """Whose errors make a row's quantiles."""

    words: str
    across_series: bool = False
    relative: bool = False
    """Whether each error is measured in parts of its forecast."""


OWN = Pooling("its own past errors")
POOLED = Pooling("the past errors of all series", across_series=True)
SCALED = Pooling("the past relative errors of all series", across_series=True, relative=True)


@dataclass(frozen=True)
class NaiveQuantiles(Naive):
    horizon: int
    pooling: Pooling
    known_at: Array
    """When each of the `errors` became known, ascending: its moment, or across series its step."""
    errors: Array

    def of(self, observations: Observations, moments: Moments | None = None) -> Array:
        moments = moments or self.history.scale.moments(observations)
        origins = self.history.latest(LookBack(self.horizon, exact=False), moments)
        steps = origins % self.history.scale.calendar.length
        if self.pooling.across_series:
            starts, ends = np.zeros_like(steps), self.known_at.searchsorted(steps, "right")
        else:
            starts = self.known_at.searchsorted(origins - steps)
            ends = self.known_at.searchsorted(origins, "right")
        counts = np.where(origins == UNDATED, 0, ends - starts)
        spread = _latest_quantiles(self.errors, starts, counts, observations.rows.task.levels)
        centre = super().of(observations, moments)[:, None]
        return np.asarray(centre + spread * (np.abs(centre) if self.pooling.relative else 1))


def _latest_quantiles(
    errors: Array, starts: Array, counts: Array, levels: tuple[float, ...]
) -> Array:
    """For each row, those of the last of its `counts` errors from `starts`; NaN for too few."""
    doublings = np.log2(counts.clip(RENEWALS, MOST_ERRORS) / RENEWALS).astype(np.int64)
    counts = counts >> doublings << doublings
    windows = (starts + counts) * (MOST_ERRORS + 1) + np.minimum(counts, MOST_ERRORS)
    windows, of_row = np.unique(windows, return_inverse=True)
    ends, lengths = np.divmod(windows, MOST_ERRORS + 1)
    found = np.full((len(windows), len(levels)), np.nan)
    for length in np.unique(lengths[lengths >= FEWEST_ERRORS]).tolist():
        # A new error is as likely to fall in any of the gaps between the known ones.
        ranks = (np.array(levels) * (length + 1) - 1).clip(0, length - 1)
        lower, upper, part = np.floor(ranks).astype(int), np.ceil(ranks).astype(int), ranks % 1
        alike = np.flatnonzero(lengths == length)
        for some in chunks(len(alike), WINDOWS_AT_ONCE):
            ordered = np.sort(errors[ends[alike[some], None] + np.arange(-length, 0)])
            found[alike[some]] = ordered[:, lower] + part * (ordered[:, upper] - ordered[:, lower])
    return np.asarray(found[of_row])


def best_naive_quantiles(history: History, sample: Observations, foresight: Foresight) -> BestNaive:
    """The one with the least pinball loss on the sample, whose errors it is made from."""
    naive, notes = best_naive(history, sample, foresight, absolute=True)
    if not isinstance(naive, Naive):
        return BestNaive(None, notes)
    rows, moments = sample.rows, history.scale.moments(sample)
    centres = naive.of(sample, moments)
    poolings = [OWN]
    if history.scale.series > 1:
        poolings += [POOLED] if (centres <= 0).any() else [POOLED, SCALED]
    errors = {each: (rows.truth - centres) / (centres if each.relative else 1) for each in poolings}
    candidates = [_spread(naive, each, errors[each], moments, foresight) for each in poolings]
    losses = [pinball_by_row(rows, each.of(sample, moments)) for each in candidates]
    usable = [i for i, loss in enumerate(losses) if np.mean(~np.isnan(loss)) >= LEAST_KNOWN]
    if not usable:
        note = (
            "Most rows have too few earlier ones to show how a naive forecast errs, so the "
            f"baseline is the true values' own quantiles. Pass your own as {option('baseline')}."
        )
        return BestNaive(None, [note])
    constant = order_values(rows.truth.copy(), rows.weight).quantile(np.array(rows.task.levels))
    rivals = np.array([pinball_by_row(rows, constant), *(losses[i] for i in usable)])
    shared = ~np.isnan(rivals).any(0)
    weight = shared if rows.weight is None else shared * rows.weight
    best = int((np.nan_to_num(rivals) @ weight).argmin())
    return BestNaive(candidates[usable[best - 1]] if best else None, notes)


def _spread(
    naive: Naive, pooling: Pooling, errors: Array, moments: Moments, foresight: Foresight
) -> NaiveQuantiles:
    errors = moments.pick(errors)
    known = ~np.isnan(errors) & (moments.ascending != UNDATED)
    known_at, errors = moments.ascending[known], errors[known]
    if pooling.across_series:
        steps = known_at % naive.history.scale.calendar.length
        order = steps.argsort(kind="stable")
        known_at, errors = steps[order], errors[order]
    words = f"{naive.description}, with the quantiles of {pooling.words}"
    horizon = foresight.horizon or 1
    return NaiveQuantiles(naive.history, naive.rule, words, horizon, pooling, known_at, errors)


def pinball_by_row(rows: Rows, quantiles: Array) -> Array:
    """The mean over the levels."""
    errors, levels = rows.truth[:, None] - quantiles, np.array(rows.task.levels)
    return np.asarray(np.einsum("ik,ik->i", errors, levels - (errors < 0)) / len(levels))
