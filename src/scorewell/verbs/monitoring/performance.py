"""Metrics by window against the reference, and their estimates before labels arrive."""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.inference.intervals import estimates
from scorewell.metrics import formulas
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Alert
from scorewell.results.values import Estimate
from scorewell.summaries.bundle import Summaries
from scorewell.summaries.ranking import Ranks
from scorewell.verbs.monitoring.evidence import (
    Change,
    Evidence,
    changes,
    significance_levels,
    span_phrase,
)
from scorewell.verbs.monitoring.histograms import count_bins
from scorewell.wording import number, title

DROP, RISE = 0.02, 0.1
"""The least that matters: a part of a bounded metric's range, or of an error's size."""
LOOKS = 50
"""What testing a window again and again, as its labels arrive, multiplies false alarms by."""
STRICT = 0.999
DRAWS = 300


class Track(NamedTuple):
    """A value in each window, NaN where there is none, with its standard errors up and down."""

    value: Array
    up: Array
    down: Array
    rows: Array


def track(metric: Metric, summaries: Summaries, places: Array, windows: int) -> Track:
    """`places` are the windows that the groups stand for. The errors come from the far tails."""
    found = estimates(metric, summaries, STRICT)
    value, low, high = np.array([(e.value, e.low, e.high) for e in found], float).T
    if summaries.rows.classes:  # On one class, a metric measures something else.
        value[(summaries.pooled("counts").actual > 0).sum(1) < 2] = np.nan
    out, reach = np.full((4, windows), np.nan), ndtri(0.5 + STRICT / 2)
    out[:, places] = (
        value,
        (high - value) / reach,
        (value - low) / reach,
        summaries.layout.sizes.sum(1),
    )
    return Track(*out)


def _least(metric: Metric, reference: float) -> float:
    bounded = isfinite(metric.range[0]) and isfinite(metric.range[1]) and metric.better == "higher"
    best = metric.range[1] if metric.better == "higher" else metric.range[0]
    return DROP if bounded else RISE * abs(reference - (best if isfinite(best) else 0)) + 1e-300


def _worsening(
    metric: Metric, before: Track, after: Track, level: Array, ready: Array
) -> Iterator[tuple[Change, float]]:
    """The windows that are worse than the reference, with the value that shows it."""
    falls, start = metric.better == "higher", before.value[0]
    error, start_error = (after.up, before.down[0]) if falls else (after.down, before.up[0])
    if not isfinite(start_error):  # A reference with no interval, such as a flawless one.
        start_error = 0.0 if before.rows[0] >= 30 else np.nan
    usable = np.isfinite(after.value + error)
    sums = np.where(usable, [after.rows, after.rows * after.value, (after.rows * error) ** 2], 0).T

    def test(sums: Array) -> Evidence:
        loss = metric.merit(start) - metric.merit(sums[:, 1] / sums[:, 0])
        spread = np.sqrt(sums[:, 2].clip(0) / sums[:, 0] ** 2 + start_error**2)
        return Evidence(ndtr(-loss / spread), loss / _least(metric, start), loss[:, None])

    return ((c, c.sums[1] / c.sums[0]) for c in changes(sums, test, level, ready & usable))


def conclusive(metric: Metric, before: Estimate, after: Estimate) -> bool:
    """Whether the worse end of a window's interval is within five times the least that matters."""
    worst = after.low if metric.better == "higher" else after.high
    if worst is None or before.low is None:
        return False
    return bool(metric.merit(before.value) - metric.merit(worst) < 5 * _least(metric, before.value))


def performance_alerts(
    metric: Metric, before: Track, after: Track, tests: int, ready: Array
) -> Iterator[Alert]:
    level = significance_levels("performance", tests * LOOKS, len(ready))
    for change, value in _worsening(metric, before, after, level, ready):
        verb = "fell" if metric.better == "higher" else "rose"
        text = (
            f"{title(metric.name)} {verb} from {number(before.value[0])} to "
            f"{number(value)}{span_phrase(change)}."
        )
        yield Alert(change.window, "performance", metric.name, text)


def estimated(reference: Rows, start: float, logs: Rows, edges: Array, seed: int) -> Track:
    """ROC AUC, or with several classes accuracy, if each score still means what it did.

    The reference gives each band of scores its rate of success, and a window's mix of bands does
    the rest. Only the change from the reference's own mix is used, which cancels the banding.
    """
    (sure, outcome), binary = _confidence(reference), reference.task == "binary"
    bands = int(np.clip(len(sure) // 50, 2, 50))
    cuts = np.unique(np.quantile(sure, np.arange(1, bands) / bands).astype(np.float64))
    sizes, hits = (
        count_bins(part, np.array([0, len(part)]), cuts).bins[0] for part in (sure, sure[outcome])
    )
    counts = count_bins(_confidence(logs)[0], edges, cuts).bins
    # A band that the reference lacks, above tied top scores, takes after the one below it.
    source = np.maximum.accumulate(np.where(sizes > 0, np.arange(len(sizes)), 0))

    def metric(mix: Array, rates: Array) -> Array:
        positives, negatives = mix * rates[..., source], mix * (1 - rates[..., source])
        if not binary:
            return np.asarray(formulas.ratio(positives.sum(-1), mix.sum(-1)))
        misordered = (negatives * (positives.cumsum(-1) - positives / 2)).sum(-1)
        return np.asarray(
            formulas.roc_auc(Ranks(positives.sum(-1), negatives.sum(-1), misordered, 0))
        )

    rng, rates = np.random.default_rng(seed), hits / np.maximum(sizes, 1)
    drawn = rng.beta(hits + 0.5, sizes - hits + 0.5, (DRAWS, len(sizes)))
    own = metric(rng.gamma(sizes, size=drawn.shape), drawn)
    # Every window starts from the same draws, so its error does not depend on the others.
    mixes = (np.random.default_rng(seed + 1).gamma(mix + 0.1, size=drawn.shape) for mix in counts)
    error = np.array([np.std(metric(mix, drawn) - own) for mix in mixes])
    value = np.clip(start + metric(counts, rates) - metric(sizes, rates), 0, 1)
    rows = counts.sum(1)
    return Track(np.where(rows >= 20, value, np.nan), error, error, rows)


def _confidence(rows: Rows) -> tuple[Array, Array]:
    assert rows.score is not None
    if rows.task == "binary":
        return rows.score, rows.truth == 1
    return rows.score.max(1), rows.truth == rows.pred


def estimate_alerts(metric: Metric, start: float, guess: Track, ready: Array) -> Iterator[Alert]:
    # The errors are of the change from the reference, and their shared part does not average away.
    shared = Track(*np.array([[start], [0.0], [0.0], [np.inf]]))
    inflated = guess._replace(up=1.5 * guess.up)
    for change, value in _worsening(
        metric, shared, inflated, significance_levels("estimate", 1, len(ready)), ready
    ):
        if change.span == 1:
            text = (
                f"An estimate from the scores alone puts {title(metric.name)} at {number(value)}, "
                f"down from {number(start)}."
            )
            yield Alert(change.window, "estimated-performance", metric.name, text)


def as_estimates(guess: Track, before: Track, confidence: float) -> Sequence[Estimate | None]:
    half = ndtri(0.5 + confidence / 2) * np.hypot(guess.up, (before.up[0] + before.down[0]) / 2)
    ends = np.clip([guess.value, guess.value - half, guess.value + half], 0, 1).T.tolist()
    return [
        Estimate(value, low, high, method="an estimate, without labels") if isfinite(low) else None
        for value, low, high in ends
    ]


def disagreements(before: Track, actual: Track, guess: Track, ready: Array) -> list[int]:
    """The windows whose labels contradict the estimate."""
    gap = actual.value - guess.value
    errors = np.where(
        gap < 0, np.hypot(actual.up, before.down[0]), np.hypot(actual.down, before.up[0])
    )
    level = significance_levels("estimate", 1, len(gap))
    clear = 2 * ndtr(-np.abs(gap) / np.hypot(errors, guess.up)) < level
    return list(np.flatnonzero(ready & clear & (np.abs(gap) >= DROP)).tolist())
