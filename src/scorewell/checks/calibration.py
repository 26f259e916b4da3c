"""Do the probabilities mean what they say?"""

from collections.abc import Iterator
from math import nan
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, expit, logit

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.checks.scores import INVERTED, scores_are_labels
from scorewell.inference.proportions import wilson
from scorewell.results.diagnosis import Calibration
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_risks import RiskSums
from scorewell.wording import number, percent

MISCALIBRATED = "miscalibrated"
GROUPS = 10
LEAST_ERROR = 0.02
"""The least calibration error that is worth a finding."""
LEAST_ERROR_IF_RARE = 0.15
"""Or this part of the rarer outcome's share, if that is less."""
COX_SHARE = 0.7
"""Of the check's level. The rest is for the groups' own tests, which catch odd shapes."""
TEST_CONFIDENCE = 0.99
"""About that of the check's tests, at which few independent periods must be allowed for."""


class Bins(NamedTuple):
    """Sums in units of independent rows, so that each bin can be treated as binomial."""

    expected: Array
    hits: Array
    rows: Array

    @property
    def stated(self) -> Array:
        return np.clip(self.expected / self.rows, 0, 1)


class Calibrated(NamedTuple):
    result: Calibration
    p_value: float
    matters: bool
    worst: tuple[float, float]
    """The stated and the observed share in the group that fits least."""


def calibrate(summaries: Summaries, confidence: float) -> Calibrated:
    assert summaries.task.risks is not None
    sums = summaries[summaries.task.risks]
    used, unit = sums.weight > 0, _row_weight(sums, summaries)
    bins = Bins(sums.expected[used] / unit, sums.hits[used] / unit, sums.weight[used] / unit)
    groups, steps = _grouped(bins), _isotonic(bins)
    error = float(np.abs(groups.hits - groups.expected).sum() / bins.rows.sum())
    slope, intercept, statistic = _recalibration(bins)
    low, high = wilson(steps.hits, steps.rows, confidence)
    stated, observed = steps.stated.tolist(), (steps.hits / steps.rows).tolist()
    result = Calibration(stated, observed, low.tolist(), high.tolist(), error, slope, intercept)

    tails = _binomial_p_values(groups)
    p_value = min(chdtrc(2, statistic) / COX_SHARE, tails.min() * len(tails) / (1 - COX_SHARE))
    rarer = min(bins.hits.sum(), (bins.rows - bins.hits).sum()) / bins.rows.sum()
    matters = rarer > 0 and error >= min(LEAST_ERROR, LEAST_ERROR_IF_RARE * rarer)
    worst = tails.argmin()
    shares = groups.stated[worst], groups.hits[worst] / groups.rows[worst]
    return Calibrated(result, float(p_value), bool(matters), shares)


def _row_weight(sums: RiskSums, summaries: Summaries) -> float:
    """The weight that carries the information of one independent row."""
    weight, sampling, units = sums.weight.sum(), summaries.sampling, summaries.filled_units
    of_row = float(sums.squared_weights / weight)
    if sampling.independent:
        return of_row
    mean_gap = sums.unit_gaps.sum() / weight
    gaps = (sums.unit_gaps - mean_gap * sums.unit_weights)[None]
    if sampling.clustered:
        between_rows = max(sums.squared_gaps - mean_gap**2 * weight, 1e-12)
        of_row = max(of_row, sampling.timeless(gaps, units).variance.item() / between_rows)
    return float(of_row / sampling.worth(gaps, units, TEST_CONFIDENCE).item())


def _grouped(bins: Bins) -> Bins:
    """Up to ten runs of bins that hold equal information."""
    information = (bins.rows * np.sqrt(bins.stated * (1 - bins.stated) + 1e-4)).cumsum()
    group = np.minimum(information / information[-1] * GROUPS, GROUPS - 1).astype(int)
    filled = np.bincount(group) > 0
    return Bins._make(np.bincount(group, part)[filled] for part in bins)


def _binomial_p_values(groups: Bins) -> Array:
    chance, hits = np.clip(groups.stated, 1e-4, 1 - 1e-4), groups.hits
    misses = np.maximum(groups.rows - hits, 0)
    above = betainc(np.maximum(hits, 1e-9), misses + 1, chance)
    below = betainc(np.maximum(misses, 1e-9), hits + 1, 1 - chance)
    return np.asarray(2 * np.minimum(above, below))


def _recalibration(bins: Bins) -> tuple[float, float, float]:
    """Cox's slope, the intercept with the slope held at 1, and the likelihood-ratio statistic."""
    odds, hits, rows = logit(np.clip(bins.stated, 1e-6, 1 - 1e-6)), bins.hits, bins.rows

    def deviance(line: Array) -> float:
        return float(2 * (rows * np.logaddexp(0, line) - hits * line).sum())

    def fit(design: Array) -> tuple[Array, float]:
        """Newton's method, halving any step that does not help. NaN if there is no optimum."""
        shift, best = np.zeros(design.shape[1]), deviance(odds)
        for _ in range(40):
            chance = expit(odds + design @ shift)
            curvature = design.T * (rows * chance * (1 - chance)) @ design
            step = np.linalg.lstsq(curvature, design.T @ (hits - rows * chance))[0]
            while (new := deviance(odds + design @ (shift + step))) > best + 1e-9 * abs(best):
                step /= 2
            shift, best = shift + step, new
            if np.abs(step).max() < 1e-6:
                return shift if np.abs(shift).max() < 30 else shift * nan, best
        return shift * nan, best

    (_, extra_slope), best = fit(np.column_stack([np.ones(len(odds)), odds]))
    (intercept,), _ = fit(np.ones((len(odds), 1)))
    slope = 1 + float(extra_slope) if len(odds) > 1 else nan
    return slope, float(intercept), max(0.0, deviance(odds) - best)


def _isotonic(bins: Bins) -> Bins:
    """Pool adjacent bins until the share of hits only rises.

    SciPy can do this, but importing `scipy.optimize` would add a fifth to a short run.
    """
    steps: list[tuple[float, float, float]] = []
    for expected, hits, rows in zip(*(part.tolist() for part in bins), strict=True):
        while steps:
            last_expected, last_hits, last_rows = steps[-1]
            if last_hits * rows < hits * last_rows * (1 - 1e-12):  # Rounding must not split a tie.
                break
            steps.pop()
            expected, hits, rows = expected + last_expected, hits + last_hits, rows + last_rows
        steps.append((expected, hits, rows))
    return Bins._make(np.array(steps).T)


def calibration_of(evidence: Evidence) -> Calibrated | None:
    risks, summaries = evidence.task.risks, evidence.summaries
    if risks is None or not evidence.task.probabilities or scores_are_labels(summaries):
        return None
    return calibrate(summaries, evidence.confidence)


def miscalibration(event: str) -> Check:
    """`event` is what the probabilities are of, as in "12% are positive"."""

    def run(evidence: Evidence) -> Iterator[str]:
        found = evidence.once(calibration_of)
        if not (found and found.matters and found.p_value < evidence.level(MISCALIBRATED)):
            return
        if not evidence.finds(INVERTED):
            (stated, observed), result = found.worst, found.result
            yield (
                f"The probabilities are {_faults(result)}: of rows given about {percent(stated)}, "
                f"{percent(observed)} {event} (calibration error {number(result.error)}, slope "
                f"{number(result.slope)}). Recalibrate on held-out rows before using them as risks."
            )

    title = "The probabilities do not mean what they say"
    return Check(MISCALIBRATED, "warning", title, run, share=27, chart="calibration")


def _faults(result: Calibration) -> str:
    """In words. Each limit is about 15% in odds."""
    faults = {
        "too extreme": result.slope < 0.85,
        "too timid": result.slope > 1.18,
        "too high": result.intercept < -0.15,
        "too low": result.intercept > 0.15,
    }
    return " and ".join(words for words, holds in faults.items() if holds) or "off"
