"""Estimate a metric before the labels arrive, assuming that each score means what it did."""

from collections.abc import Iterator
from math import isfinite

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Alert
from scorewell.results.values import Estimate
from scorewell.verbs.monitoring.evidence import significance_levels
from scorewell.verbs.monitoring.histograms import count_bins
from scorewell.verbs.monitoring.performance import LEAST_FALL, Timeline, worsening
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


def estimate(reference: Rows, start: float, logs: Rows, edges: Array, seed: int) -> Timeline:
    """The task's `estimated_metric` in each window, which was `start` in the reference.

    The reference gives each band of scores its rate of success, and a window's mix of bands does
    the rest. Only the change from the reference's own mix is used, which cancels the banding.
    """
    task = reference.task
    score, success = task.outcomes_by_score(reference)
    bands = int(np.clip(len(score) // ROWS_IN_A_BAND, 2, MOST_BANDS))
    cuts = np.unique(np.quantile(score, np.arange(1, bands) / bands).astype(np.float64))
    sizes, hits = _rows_by_band(score, cuts), _rows_by_band(score[success], cuts)
    logged_score, _ = task.outcomes_by_score(logs)
    mixes = count_bins(logged_score, edges, cuts).bins
    # A band that the reference lacks, above tied top scores, takes after the one below it.
    nearest = np.maximum.accumulate(np.where(sizes > 0, np.arange(len(sizes)), 0))

    def metric(mix: Array, rates: Array) -> Array:
        return task.metric_of_bands(mix * rates[..., nearest], mix * (1 - rates[..., nearest]))

    rng, rates = np.random.default_rng(seed), hits / np.maximum(sizes, 1)
    # Jeffreys' prior adds half a success and half a failure to each band.
    drawn_rates = rng.beta(hits + 0.5, sizes - hits + 0.5, (DRAWS, len(sizes)))
    drawn_start = metric(rng.gamma(sizes, size=drawn_rates.shape), drawn_rates)

    def standard_error(mix: Array) -> float:
        # Every window starts from the same draws, so its error does not depend on the others.
        drawn_mix = np.random.default_rng(seed + 1).gamma(mix + UNSEEN_ROWS, size=drawn_rates.shape)
        return float(np.std(metric(drawn_mix, drawn_rates) - drawn_start))

    error, rows = np.array([standard_error(mix) for mix in mixes]), mixes.sum(1)
    value = np.clip(start + metric(mixes, rates) - metric(sizes, rates), 0, 1)
    return Timeline(np.where(rows >= FEWEST_ROWS, value, np.nan), error, error, rows)


def _rows_by_band(score: Array, cuts: Array) -> Array:
    return np.asarray(count_bins(score, np.array([0, len(score)]), cuts).bins[0])


def as_estimates(estimated: Timeline, before: Timeline, confidence: float) -> list[Estimate | None]:
    error = np.hypot(estimated.error_above, (before.error_above[0] + before.error_below[0]) / 2)
    value, half = estimated.value, ndtri(0.5 + confidence / 2) * error
    return [
        Estimate(middle, low, high, method="an estimate, without labels") if isfinite(low) else None
        for middle, low, high in np.clip([value, value - half, value + half], 0, 1).T.tolist()
    ]


def estimate_alerts(
    metric: Metric, start: float, estimated: Timeline, ready: Array
) -> Iterator[Alert]:
    # The errors are of the change from the reference, so the reference's own is already in them.
    exact = Timeline(
        np.array([start]), error_above=np.zeros(1), error_below=np.zeros(1), rows=np.array([np.inf])
    )
    cautious = estimated._replace(error_above=CAUTION * estimated.error_above)
    level = significance_levels("estimate", 1, len(ready))
    for change, value, _ in worsening(metric, exact, cautious, level, ready):
        if change.span == 1:  # The windows' errors have a shared part, which does not average away.
            text = (
                f"An estimate from the scores alone puts {metric.title} at {number(value)}, down "
                f"from {number(start)}."
            )
            yield Alert(change.window, "estimated-performance", metric.name, text)


def disagreements(
    before: Timeline, actual: Timeline, estimated: Timeline, ready: Array
) -> list[int]:
    """The windows whose labels contradict the estimate."""
    gap = actual.value - estimated.value
    errors = np.where(
        gap < 0,
        np.hypot(actual.error_above, before.error_below[0]),
        np.hypot(actual.error_below, before.error_above[0]),
    )
    level = significance_levels("estimate", 1, len(gap))
    clear = 2 * ndtr(-np.abs(gap) / np.hypot(errors, estimated.error_above)) < level
    return list(np.flatnonzero(ready & clear & (np.abs(gap) >= LEAST_FALL)).tolist())
