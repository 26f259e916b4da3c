"""What the diagnosis of a model measures."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import nan
from typing import Literal

from scorewell.results.risk_tables import CalibrationTable
from scorewell.results.values import Estimate

Measure = Literal["residual", "ratio", "size"]
"""Actual minus predicted, the true total over the predicted one, or the MAE."""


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
    actual_elsewhere: float | None = None
    predicted_elsewhere: float | None = None
    """The same in the other rows, if the slice's fault is that its total is off."""
    missed: float | None = None
    missed_elsewhere: float | None = None
    """For quantiles, the share of the outcomes that fall beyond them."""
    name: str = ""
    """The description as reports write it, with the digits of large numbers grouped."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.description)


@dataclass(frozen=True)
class Bands:
    """The mean predicted and true amounts in bands of the prediction, from the lowest."""

    predicted: list[float]
    actual: list[float]
    rows: int


@dataclass(frozen=True)
class Scatter:
    """Some rows to plot, and evenly spaced quantiles of the residuals that were checked."""

    actual: list[float]
    predicted: list[float]
    quantiles: list[float]
    bands: Bands | None = None
    """For amounts that are often zero, as counts and claims are."""


@dataclass(frozen=True)
class Trend:
    """What the residuals do along a feature that a finding names."""

    feature: str
    measure: Measure
    parts: list[str]
    """Each part of the rows in words, such as `age > 60`."""
    values: list[float]
    """The measure in each part."""
    centres: list[float] = field(default_factory=list)
    """The feature's mean in each part, if it is a number."""
    at: list[float] = field(default_factory=list)
    residuals: list[float] = field(default_factory=list)
    """With `at`: some rows to plot, if the feature is a number."""


@dataclass(frozen=True)
class SeriesErrors:
    """One series. `error` is the error rate, the MAE or the pinball loss."""

    name: str
    rows: int
    error: float
    baseline_error: float | None = None
    """On the rows for which the baseline has a value."""
    bias: float | None = None
    """The mean of predicted minus actual."""


@dataclass(frozen=True)
class Panel:
    """Several series."""

    count: int
    weakest: list[SeriesErrors]
    """From the one that loses most against the baseline, or with none against the other series."""
    offsets: list[SeriesErrors] = field(default_factory=list)
    """Those with the largest bias, if a finding is about that."""
    latest: Timeline | None = None
    """The last times of the weakest."""


@dataclass(frozen=True)
class Timeline:
    """Means of the rows from each of the `starts` to the next."""

    starts: list[float]
    dated: bool
    """Whether they are microseconds since 1970, and not the caller's own numbers."""
    rows: int
    times: int
    """How many different times there are in all."""
    tracks: dict[str, list[float | None]]
    """Such as `actual`, `predicted`, `baseline` and `error`. None is a gap."""
    latest: Timeline | None = None
    """The last times one by one, if the points here each join several."""
    panel: Panel | None = None
    """If the rows are of several series."""


@dataclass(frozen=True)
class Runs:
    """The mean error of each run of neighbouring rows."""

    first_rows: list[int]
    deviations: list[float]
    """From the mean of all the runs, in standard errors of independent rows."""


@dataclass(frozen=True)
class Grades:
    """The share of the rows whose grade is nearest to each step of the scale."""

    grade: list[float]
    share: list[float]
