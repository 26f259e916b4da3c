"""Outcomes against what the predictions led one to expect."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.results.monitoring import Alert
from scorewell.results.values import Estimate
from scorewell.verbs.monitoring.evidence import SURE, Evidence, changes, span_phrase
from scorewell.verbs.monitoring.label_free import Bands
from scorewell.verbs.monitoring.selection import Exposure, Selection
from scorewell.verbs.monitoring.usual import Usual
from scorewell.wording import number, percent

LEAST_OF_RATE = 0.2
"""The least change in a rate that matters, as a part of the rarer outcome's share."""
LEAST_OF_ERROR = 0.25
"""The least shift in bias that matters, as a part of the errors' standard deviation."""
FEWEST_ROWS = 10


class Outcomes(NamedTuple):
    """By row."""

    observed: Array
    expected: Array

    @staticmethod
    def of(rows: Rows, bands: Bands | None) -> "Outcomes | None":
        """Scores are first corrected for what they meant in the reference."""
        if bands is not None:
            score, success = rows.task.outcomes_by_score(rows)
            return Outcomes(success, bands.chance(score))
        pair = rows.task.observed_and_expected(rows)
        return None if pair is None else Outcomes(*pair)

    def gaps(self) -> Array:
        return np.subtract(self.observed, self.expected, dtype=np.float64)

    def sums(self, selection: Selection, weight: Array | None) -> Array:
        """By run: of the gaps, their squares, and the outcomes."""
        gaps = self.gaps()
        terms = (gaps, gaps * gaps, self.observed)
        return np.column_stack([selection.sums(t if weight is None else t * weight) for t in terms])


def least_change(usual: Usual, rate: float | None) -> float:
    """`rate` is the reference's share of successes, or None for amounts."""
    if rate is None:
        return LEAST_OF_ERROR * float(np.sqrt(usual.variance[0]))
    return LEAST_OF_RATE * min(rate, 1 - rate)


def calibration_alerts(
    usual: Usual,
    packed: Array,
    least: float,
    level: Array,
    ready: Array,
    rates: bool,
    confidence: float,
) -> Iterator[Alert]:
    """`packed` has each window's `Outcomes.sums`, and then its exposure."""

    def measure(sums: Array) -> tuple[Array, Array, Evidence]:
        exposure = Exposure(sums[:, 3:])
        spread, rows = usual.spread(exposure).of(0), exposure.rows
        mean, variance = sums[:, 0] / rows, usual.variance[0]
        # Rare outcomes vary more once they are commoner.
        of_row = np.maximum(sums[:, 1] / rows - mean**2, variance)
        shift, total = mean - spread.expected, 1 / rows + spread.own + spread.reference
        error = np.sqrt(of_row * total)
        p_value = np.where(rows >= FEWEST_ROWS, 2 * spread.tail(np.abs(shift) / error, total), 1)
        sure = np.abs(shift) - SURE * np.sqrt(spread.own * variance)
        return shift, error, Evidence(p_value, sure / max(least, 1e-300), shift[:, None])

    for change in changes(packed, lambda sums: measure(sums)[2], level, ready):
        (shift,), (error,), _ = measure(change.sums[None])
        half, observed = ndtri(0.5 + confidence / 2) * error, change.sums[2] / change.sums[3]
        show = percent if rates else number
        what = "The outcome came in {} of rows" if rates else "True values averaged {}"
        gap = Estimate(shift, shift - half, shift + half)
        expected = observed - shift
        against = f"where the predictions led one to expect {show(expected)}, a gap of {gap}"
        if rates and abs(expected) > 1:
            against = "where the scores imply an impossible rate; check their unit"
        text = f"{what.format(show(observed))}{span_phrase(change)}, {against}."
        yield Alert(change.window, "calibration", "outcomes", text)
