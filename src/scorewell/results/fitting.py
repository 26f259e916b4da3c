"""What fitting adds to an evaluation."""

from dataclasses import dataclass, field
from math import nan
from typing import Literal

Errors = Literal["classical", "robust", "clustered", "robust in time", "clustered in time"]


@dataclass(frozen=True)
class LearningPoint:
    rows: int
    train: float = nan
    test: float = nan


@dataclass(frozen=True)
class Fold:
    """Each metric on one fold's held-out rows, if it is defined there."""

    training_rows: int
    rows: int
    values: dict[str, float]


@dataclass(frozen=True)
class Validation:
    """One metric on the training and on the held-out rows, averaged over the folds."""

    folds: int
    metric: str
    train: float = nan
    test: float = nan
    learning_curve: list[LearningPoint] = field(default_factory=list)


@dataclass(frozen=True)
class Coefficient:
    value: float
    std_error: float = nan
    low: float = nan
    high: float = nan
    p_value: float = nan


@dataclass(frozen=True)
class LinearFit:
    """The figures of a least-squares fit. With no constant, F tests against predicting zero."""

    df_model: int
    df_residual: int
    residual_std_error: float
    f_statistic: float = nan
    f_p_value: float = nan
    aic: float = nan
    bic: float = nan
    uncentred_r2: float | None = None
    """With no intercept: the R² against predicting zero, which other tools print as R²."""
    errors: Errors = "classical"
    """What the standard errors, the intervals and the F test all allow for."""
    f_freedom: float | None = None
    """The F test's second degrees of freedom: `df_residual` if the errors are classical."""
    clusters: int | None = None
    references: dict[str, str] = field(default_factory=dict)
    """The level that each category's dummies are measured from."""
    variance_inflation: dict[str, float] = field(default_factory=dict)
    """By column: how many times the other columns multiply the variance of its coefficient."""
    deviations: dict[str, float] = field(default_factory=dict)
    """Each term's standard deviation, which puts the coefficients on one scale."""
