"""Do the probabilities mean what they say?"""

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite, nan
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.checks.scores import INVERTED, scores_are_labels
from scorewell.errors import on_command_line
from scorewell.inference.proportions import proportion, wilson
from scorewell.metrics.catalogue import LOG_LOSS
from scorewell.metrics.risk_measures import CALIBRATION_INTERCEPT, CALIBRATION_SLOPE
from scorewell.results.diagnosis import Calibration
from scorewell.results.recalibration import ScoreBins
from scorewell.results.risk_tables import CalibrationTable
from scorewell.summaries.base import Summaries
from scorewell.summaries.logistic import bounded_log_odds, fit_bins, total_loss
from scorewell.summaries.of_risks import EDGES, Bins, RiskSums
from scorewell.wording import number, percent

MISCALIBRATED = "miscalibrated"
LEAST_ERROR = 0.02
"""The least calibration error that is worth a finding."""
LEAST_ERROR_IF_RARE = 0.15
"""Or this part of the rarer outcome's share, if that is less."""
COX_SHARE = 0.7
"""Of the check's level. The rest is for the groups' own tests, which catch odd shapes."""
TEST_CONFIDENCE = 0.99
"""About that of the check's tests, at which few independent periods must be allowed for."""


class Calibrated(NamedTuple):
    result: Calibration
    p_value: float
    matters: bool
    worst: tuple[float, float]
    """The stated and the observed share in the group that fits least."""
    bins: ScoreBins


def calibrate(summaries: Summaries, confidence: float) -> Calibrated:
    assert summaries.task.risks is not None
    sums = summaries[summaries.task.risks]
    # In units of independent rows, so that each bin can be treated as binomial.
    used, unit = sums.weight > 0, _row_weight(sums, summaries)
    bins = Bins(sums.expected[used] / unit, sums.hits[used] / unit, sums.weight[used] / unit)
    firsts = np.flatnonzero(np.diff(bins.bands(), prepend=-1))
    groups, steps = Bins._make(np.add.reduceat(bins, firsts, 1)), _isotonic(bins)
    error = float(np.abs(groups.hits - groups.expected).sum() / bins.rows.sum())
    slope, intercept, statistic = _recalibration(bins)
    low, high = wilson(steps.hits, steps.rows, confidence)
    stated, observed = steps.stated.tolist(), (steps.hits / steps.rows).tolist()
    table = _table(groups, EDGES[used][firsts], confidence)
    result = Calibration(
        stated, observed, low.tolist(), high.tolist(), error, slope, intercept, table
    )

    tails = _binomial_p_values(groups)
    p_value = min(chdtrc(2, statistic) / COX_SHARE, tails.min() * len(tails) / (1 - COX_SHARE))
    rarer = min(bins.hits.sum(), (bins.rows - bins.hits).sum()) / bins.rows.sum()
    matters = rarer > 0 and error >= min(LEAST_ERROR, LEAST_ERROR_IF_RARE * rarer)
    worst = tails.argmin()
    shares = groups.stated[worst], groups.hits[worst] / groups.rows[worst]
    kept = ScoreBins(bins.stated.tolist(), bins.hits.tolist(), bins.rows.tolist())
    return Calibrated(result, float(p_value), bool(matters), shares, kept)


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


def _table(groups: Bins, starts: Array, confidence: float) -> CalibrationTable:
    low, high, _ = proportion(groups.hits, groups.rows, confidence)
    edges = [0.0, *starts[1:].tolist(), 1.0]
    columns = groups.rows / groups.rows.sum(), groups.stated, groups.hits / groups.rows, low, high
    return CalibrationTable(edges[:-1], edges[1:], *(column.tolist() for column in columns))


def _binomial_p_values(groups: Bins) -> Array:
    chance, hits = np.clip(groups.stated, 1e-4, 1 - 1e-4), groups.hits
    misses = np.maximum(groups.rows - hits, 0)
    above = betainc(np.maximum(hits, 1e-9), misses + 1, chance)
    below = betainc(np.maximum(misses, 1e-9), hits + 1, 1 - chance)
    return np.asarray(2 * np.minimum(above, below))


def _recalibration(bins: Bins) -> tuple[float, float, float]:
    """Cox's slope, the intercept with the slope held at 1, and the likelihood-ratio statistic."""
    odds, hits, rows = bounded_log_odds(bins.stated), bins.hits, bins.rows
    design = np.array([np.ones(len(odds)), odds])
    (_, extra_slope), least = fit_bins(design, odds, hits, rows)
    (intercept,), _ = fit_bins(design[:1], odds, hits, rows)
    slope = 1 + float(extra_slope) if len(odds) > 1 else nan
    return slope, float(intercept), 2 * max(0.0, float(total_loss(odds, hits, rows) - least))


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
    found = calibrate(summaries, evidence.confidence)
    # A result must not give two slopes, so an exact fit that was asked for replaces the binned one.
    exact = {metric.source: estimate.value for metric, estimate in evidence.estimates.items()}
    slope = exact.get(CALIBRATION_SLOPE.source, found.result.slope)
    intercept = exact.get(CALIBRATION_INTERCEPT.source, found.result.intercept)
    return found._replace(result=replace(found.result, slope=slope, intercept=intercept))


def miscalibration(event: str) -> Check:
    """`event` is what the probabilities are of, as in "12% are positive"."""

    def run(evidence: Evidence) -> Iterator[str]:
        found = evidence.once(calibration_of)
        if not (found and found.matters and found.p_value < evidence.level(MISCALIBRATED)):
            return
        if not evidence.finds(INVERTED):
            (stated, observed), result = found.worst, found.result
            where = " in Python" if on_command_line.get() else ""
            slope = f", and the slope {number(result.slope)}" if isfinite(result.slope) else ""
            yield (
                f"The probabilities are {_faults(result)}: of rows given about {percent(stated)}, "
                f"{percent(observed)} {event}. The calibration error is {number(result.error)}"
                f"{slope}. {_gain(found.bins, evidence)} The result's "
                f"recalibrate(scores) corrects them{where}. Recalibrate the probabilities before "
                "using them as risks."
            )

    title = "The probabilities do not mean what they say"
    return Check(MISCALIBRATED, "warning", title, run, share=27, shown_in=("calibration",))


def _gain(bins: ScoreBins, evidence: Evidence) -> str:
    """What recalibrating would do for the log loss."""
    assert evidence.task.risks is not None
    sums = evidence.summaries[evidence.task.risks]
    gain = bins.cross_fitted_gain(evidence.seed) + sums.hidden_loss / sums.weight.sum()
    if gain <= 0:
        return "These rows are too few to show that a correction would lower the log loss."
    change = f"by about {number(gain)}"
    for metric, estimate in evidence.estimates.items():
        if metric.source == LOG_LOSS.source:
            change = f"from {estimate.texts()[0]} to about {number(estimate.value - gain, gain)}"
    return f"On new rows, a correction would lower the log loss {change}."


def _faults(result: Calibration) -> str:
    """In words. Each limit is about 15% in odds."""
    faults = {
        "too extreme": result.slope < 0.85,
        "too timid": result.slope > 1.18,
        "too high": result.intercept < -0.15,
        "too low": result.intercept > 0.15,
    }
    return " and ".join(words for words, holds in faults.items() if holds) or "off"
