"""What the diagnosis of a model measures."""

from dataclasses import dataclass
from math import nan

from scorewell.results.risk_tables import CalibrationTable
from scorewell.results.values import Estimate


@dataclass(frozen=True)
class Calibration:
    """The isotonic reliability curve: for each stated probability, the share observed."""

    stated: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]
    error: float
    """The mean gap between stated and observed, over up to ten groups of rows."""
    slope: float = nan
    """The slope of the true log odds on the stated ones: 1 is right, and less is too extreme."""
    intercept: float = nan
    """What must be added to the stated log odds to get the mean right."""
    table: CalibrationTable | None = None


@dataclass(frozen=True)
class WeakSlice:
    """Rows where the model does worse than it should. `error` is the error rate, or the MAE."""

    description: str
    share: float
    error: Estimate
    elsewhere: float
    expected: float | None = None
    """The error rate that the model's own probabilities imply."""
    actual: float | None = None
    predicted: float | None = None
    """For amounts, the mean true value and the mean prediction."""


@dataclass(frozen=True)
class Scatter:
    """Some rows to plot, and evenly spaced quantiles of the residuals that were checked."""

    actual: list[float]
    predicted: list[float]
    quantiles: list[float]


@dataclass(frozen=True)
class Grades:
    """The share of the rows whose grade is nearest to each step of the scale."""

    grade: list[float]
    share: list[float]
