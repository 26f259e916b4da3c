"""Intervals and tests for counts of independent rows."""

import numpy as np
from scipy.special import betainc, betaincinv, ndtri

from scorewell.aliases import Array, Values

FEW = 3
"""With this few successes or failures, Wilson's interval can cover under 90% of the time."""


def wilson(successes: Values, rows: Values, confidence: float = 0.95) -> tuple[Array, Array]:
    """The score interval (Wilson, 1927)."""
    square = ndtri(0.5 + confidence / 2) ** 2
    centre = (successes + square / 2) / (rows + square)
    half = np.sqrt(square * (successes * (rows - successes) / rows + square / 4)) / (rows + square)
    return np.where(successes > 0, centre - half, 0), np.where(successes < rows, centre + half, 1)


def clopper_pearson(
    successes: Values, rows: Values, confidence: float = 0.95
) -> tuple[Array, Array]:
    """The exact interval."""
    tail, failures = (1 - confidence) / 2, rows - successes
    low = np.where(successes > 0, betaincinv(successes, failures + 1, tail), 0)
    return low, np.where(failures > 0, betaincinv(successes + 1, failures, 1 - tail), 1)


def proportion(successes: Array, rows: Array, confidence: float) -> tuple[Array, Array, Array]:
    """Wilson's limits, or the exact ones close to an end; and where the exact ones were used."""
    low, high = wilson(successes, rows, confidence)
    rarer = np.minimum(successes, rows - successes)
    exact = (rarer > 0) & (rarer <= FEW)
    low[exact], high[exact] = clopper_pearson(successes[exact], rows[exact], confidence)
    return low, high, exact


def mcnemar(gains: float, losses: float) -> float:
    """The two-sided mid-p value (Fagerland, Lydersen and Laake, 2013) from the discordant pairs."""
    fewer, more = sorted((gains, losses))
    if fewer == more:
        return 1.0
    below = betainc(more + 1, fewer, 0.5) if fewer else 0.0
    return float(betainc(more, fewer + 1, 0.5) + below)


def mcnemar_error(gains: float, losses: float, rows: float) -> float:
    """The standard error of a paired difference: Wald's, or the larger one that mid-p implies."""
    lead = gains - losses
    wald = (gains + losses - lead**2 / rows) ** 0.5
    implied = abs(lead / ndtri(mcnemar(gains, losses) / 2)) if lead else 0.0
    return float(max(wald, implied) / rows)


def paired_difference(
    gains: float, losses: float, rows: float, confidence: float
) -> tuple[float, float]:
    """Limits for a difference of paired proportions (Bonett and Price, 2012)."""
    up, down = (gains + 1) / (rows + 2), (losses + 1) / (rows + 2)
    half = ndtri(0.5 + confidence / 2) * ((up + down - (up - down) ** 2) / (rows + 2)) ** 0.5
    return max(-1.0, float(up - down - half)), min(1.0, float(up - down + half))
