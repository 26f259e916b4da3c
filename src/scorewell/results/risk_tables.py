"""The tables that lenders and clinicians read, as columns. A limit is None if rows are too few."""

from dataclasses import dataclass

Limits = list[float | None]


@dataclass(frozen=True)
class Stop:
    """What one threshold does to these rows, by weight."""

    score: float
    """The lowest that is flagged."""
    threshold: float
    """The shortest decimal that flags the same rows."""
    tp: float
    fp: float


@dataclass(frozen=True)
class Gains:
    """What taking the rows with the highest scores gives, for each tenth of them."""

    share: list[float]
    threshold: list[float]
    """The lowest score that is taken. After cross-validation, its mean over the folds."""
    precision: list[float]
    precision_low: Limits
    precision_high: Limits
    recall: list[float]
    recall_low: Limits
    recall_high: Limits
    lift: list[float]
    lift_low: Limits
    lift_high: Limits


@dataclass(frozen=True)
class DecisionCurve:
    """The net benefit of acting on the rows from each probability up, on all rows, and on none."""

    threshold: list[float]
    net_benefit: list[float]
    low: Limits
    high: Limits
    treat_all: list[float]
    treat_all_low: Limits
    treat_all_high: Limits
    treat_none: list[float]


@dataclass(frozen=True)
class CalibrationTable:
    """Stated against observed, in the bands of probability that the calibration error is over."""

    start: list[float]
    end: list[float]
    share: list[float]
    """Of the rows, by weight."""
    stated: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]
