"""Estimate a metric before the labels arrive, assuming that each score means what it did."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.results.monitoring import Alert
from scorewell.results.values import Estimate
from scorewell.summaries.periods import periods_of
from scorewell.tasks.base import Task
from scorewell.verbs.monitoring.bins import Bins, above
from scorewell.verbs.monitoring.evidence import significance_levels
from scorewell.verbs.monitoring.performance import LEAST_FALL, MetricNorm, Timeline, Watch
from scorewell.verbs.monitoring.selection import Exposure, Selection
from scorewell.wording import number

# The first four are judgements. docs/monitoring.md gives the error of the estimate that results.
ROWS_IN_A_BAND = 50
"""Of the reference. A band of scores needs about this many to show its rate of success."""
MOST_BANDS = 50
FEWEST_ROWS = 20
"""A window with fewer gets no estimate."""
UNSEEN_ROWS = 0.1
"""Added to each band of a window before drawing, so that an empty band can vary too."""
DRAWS = 300
"""Of the bands' rates and sizes, which give a standard error to within about 4%."""
CAUTION = 1.5
"""An alert needs this many times the usual evidence; `benchmarks.alarms` checks the result."""


@dataclass(frozen=True)
class Bands:
    """What each band of scores meant in the reference."""

    cuts: Array
    sizes: Array
    hits: Array
    stated: Array | None
    """The sum of each band's scores, if those are probabilities."""

    @staticmethod
    def of(reference: Rows) -> "Bands":
        score, success = reference.task.outcomes_by_score(reference)
        bands = int(np.clip(len(score) // ROWS_IN_A_BAND, 2, MOST_BANDS))
        cuts = above(np.quantile(np.sort(score), np.arange(1, bands) / bands).astype(np.float64))
        band, weight = _band(cuts, score), reference.weight
        sizes, hits, stated = (
            np.bincount(band, each if weight is None else each * weight, len(cuts) + 1)
            for each in (np.ones(len(score)), success, score)
        )
        return Bands(cuts, sizes, hits, stated if reference.task.probabilities else None)

    @property
    def _nearest(self) -> Array:
        """A band that the reference lacks, above tied top scores, takes after the one below it."""
        return np.maximum.accumulate(np.where(self.sizes > 0, np.arange(len(self.sizes)), 0))

    def _per_row(self, sums: Array) -> Array:
        return np.asarray((sums / np.maximum(self.sizes, 1e-300))[self._nearest])

    def chance(self, score: Array) -> Array:
        """Of success: a probability less its band's usual excess, or else the band's rate."""
        if self.stated is None:
            return self._by_score(self._per_row(self.hits), score)
        return np.asarray(score + self._by_score(self._per_row(self.hits - self.stated), score))

    def _by_score(self, by_band: Array, score: Array) -> Array:
        return np.asarray(by_band.take(_band(self.cuts, score)))

    def _metric(self, task: Task, mix: Array, rates: Array) -> Array:
        rates = rates[..., self._nearest]
        return task.metric_of_bands(mix * rates, mix * (1 - rates))

    def influences(self, reference: Rows) -> Array:
        """How much each row moves the estimate, times the number of rows."""
        task, rates = reference.task, self._per_row(self.hits)
        one_more = self._metric(task, self.sizes + np.eye(len(self.sizes)), rates)
        by_band = (one_more - self._metric(task, self.sizes, rates)) * self.sizes.sum()
        return self._by_score(by_band, task.outcomes_by_score(reference)[0])

    def changes(self, logs: Rows, windows: Selection, seed: int) -> Timeline:
        """How far each window's mix of bands moves the task's `estimated_metric`.

        Only the change from the reference's own mix is used, which cancels the banding.
        """
        task, sizes, rates = logs.task, self.sizes, self._per_row(self.hits)
        score, _ = task.outcomes_by_score(logs)
        mixes = Bins(self.cuts).histograms(score, Selection(windows.edges), logs.weight).bins
        rng, misses = np.random.default_rng(seed), np.maximum(sizes - self.hits, 0)
        # Jeffreys' prior adds half a success and half a failure to each band.
        drawn_rates = rng.beta(self.hits + 0.5, misses + 0.5, (DRAWS, len(sizes)))
        drawn_start = self._metric(task, rng.gamma(sizes, size=drawn_rates.shape), drawn_rates)
        # The root of a count has a standard deviation of a half. Every window has the same draws,
        # so its error does not depend on the others.
        noise = rng.normal(0, 0.5, drawn_rates.shape)

        def standard_error(mix: Array) -> float:
            if mix.sum() < FEWEST_ROWS:
                return np.nan
            drawn = (np.sqrt(mix + UNSEEN_ROWS) + noise) ** 2
            return float(np.std(self._metric(task, drawn, drawn_rates) - drawn_start))

        error = np.array([standard_error(mix) for mix in mixes])
        change = self._metric(task, mixes, rates) - self._metric(task, sizes, rates)
        return Timeline(change, error, error, windows.sizes)


def _band(cuts: Array, score: Array) -> Array:
    starts = np.append(-np.inf, np.nextafter(cuts, np.inf))
    return periods_of(score.astype(np.float64, copy=False), starts)


def _estimated(changes: Timeline, norm: MetricNorm) -> Array:
    return np.asarray(np.clip(norm.estimate.value + changes.value, 0, 1))


def as_estimates(changes: Timeline, norm: MetricNorm, confidence: float) -> list[Estimate | None]:
    error = np.hypot(changes.error_above, norm.errors.mean())
    value, half = _estimated(changes, norm), ndtri(0.5 + confidence / 2) * error
    return [
        Estimate(middle, low, high, method="an estimate, without labels") if isfinite(low) else None
        for middle, low, high in np.clip([value, value - half, value + half], 0, 1).T.tolist()
    ]


def estimate_alerts(
    watch: Watch, changes: Timeline, exposure: Exposure, level: Array, ready: Array
) -> Iterator[Alert]:
    # The errors are of the change from the reference, so the reference's own is already in them.
    usual = replace(watch.norm.usual, mean=np.zeros(1))
    exact = watch._replace(norm=replace(watch.norm, errors=np.zeros(2), usual=usual))
    cautious = changes._replace(
        value=_estimated(changes, watch.norm), error_above=CAUTION * changes.error_above
    )
    for change, value, expected, _ in exact.falls(cautious, exposure, level, ready):
        if change.span == 1:  # The windows' errors have a shared part, which does not average away.
            text = (
                f"An estimate from the scores alone puts {watch.metric.title} at {number(value)}, "
                f"down from {number(expected)}."
            )
            yield Alert(change.window, "estimated-performance", watch.metric.name, text)


def disagreements(
    norm: MetricNorm, actual: Timeline, changes: Timeline, exposure: Exposure, ready: Array
) -> list[int]:
    """The windows whose labels contradict the estimate."""
    gap, (above, below) = actual.value - _estimated(changes, norm), norm.errors
    of_rows = np.where(gap < 0, actual.error_above**2 + below**2, actual.error_below**2 + above**2)
    error = np.sqrt(of_rows + changes.error_above**2 + norm.unrest(exposure)[0])
    clear = 2 * ndtr(-np.abs(gap) / error) < significance_levels("estimate", 1, len(gap))
    return list(np.flatnonzero(ready & clear & (np.abs(gap) >= LEAST_FALL)).tolist())
