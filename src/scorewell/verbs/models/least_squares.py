"""The `ols` verb."""

from dataclasses import replace
from math import inf, log, pi
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import fdtrc, stdtr, stdtrit
from statsmodels.regression.linear_model import OLS

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.column import Column, check_indexes, check_lengths
from scorewell.errors import InputError, listing, plural
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import Coefficient, LinearFit
from scorewell.results.values import Finding
from scorewell.schema.request import context_columns
from scorewell.verbs.evaluate import evaluate
from scorewell.wording import p_value

_NEGLIGIBLE_WEIGHT = 1e-9
"""A smaller weight in a dependence among columns is taken for rounding. It is a judgement."""


class _Solution(NamedTuple):
    coefficients: Array
    std_errors: Array
    pred: Array
    residual_squares: float
    df_residual: int


def ols(
    X: ArrayLike,
    y: ArrayLike,
    intercept: bool = True,
    *,
    time: ArrayLike = None,
    confidence: float = 0.95,
) -> Evaluation:
    """Fit least squares, and evaluate the fit on its own rows.

    `coefficients` maps each column's name, the intercept first, to its estimate. Standard errors
    assume independent errors of one spread; the findings say where that fails.

    >>> round(ols([[1], [2], [3], [4]], [3, 5, 7, 9.1]).coefficients["x0"].value, 2)
    2.03
    """
    target, columns = _read(X, y)
    features = dict(columns)
    if intercept and "intercept" in features:
        raise InputError("X has a column called 'intercept'; remove it, or pass intercept=False")
    names = list(features)
    arrays = [values for _, values in columns]
    if intercept:
        names.insert(0, "intercept")
        arrays.insert(0, np.ones(len(target)))
    solution = _solve(np.column_stack(arrays), target, names, intercept)
    result = evaluate(
        target,
        solution.pred,
        task="regression",
        features=features,
        time=time,
        n_features=len(columns),
        confidence=confidence,
    )
    fit = _linear_fit(target, solution, len(columns), intercept)
    coefficients = dict(zip(names, _coefficients(solution, confidence), strict=True))
    return _in_sample(replace(result, coefficients=coefficients, fit=fit), fit)


def _read(X: ArrayLike, y: ArrayLike) -> tuple[Array, list[tuple[str, Array]]]:
    """The target, and each column of `X` with its name."""
    check_indexes([("X", X), ("y", y)])
    columns = context_columns("features", X, None)
    truth = Column.of(y, "y").flat()
    check_lengths(truth, *columns)
    target = _numbers(truth)
    named = [(column.title or "x0", _numbers(column)) for column in columns]
    if np.ptp(target) == 0:
        raise InputError("y is the same in every row, so there is nothing to fit; check the column")
    return target, named


def _numbers(column: Column) -> Array:
    values = column.flat().numbers().astype(np.float64)
    if not np.isfinite(values).all():
        column.refuse(~np.isfinite(values), "missing or infinite value", "fix or drop the rows")
    return values


def _solve(design: Array, target: Array, names: list[str], intercept: bool) -> _Solution:
    """Least squares by QR decomposition. `design` is rescaled in place."""
    df_residual = len(target) - len(names)
    if df_residual < 1:
        raise InputError(
            f"{plural(len(names), 'coefficient')} need more than {plural(len(target), 'row')}; "
            "drop columns"
        )
    # Powers of two even out the columns' sizes with no rounding.
    _, exponents = np.frexp(np.linalg.norm(design, axis=0))
    scales = np.exp2(exponents)
    design /= scales
    triangle = np.asarray(np.linalg.qr(design, mode="r"))
    _refuse_dependence(triangle, names, len(target))

    coefficients = OLS(target, design, hasconst=intercept).fit(method="qr").params
    pred = design @ coefficients
    residual_squares = float(np.sum((target - pred) ** 2))
    inverse = solve_triangular(triangle, np.eye(len(names)))
    std_errors = np.linalg.norm(inverse, axis=1) * (residual_squares / df_residual) ** 0.5
    return _Solution(
        coefficients / scales, std_errors / scales, pred, residual_squares, df_residual
    )


def _refuse_dependence(triangle: Array, names: list[str], rows: int) -> None:
    """Refuse a column that is a weighted sum of those before it.

    Its diagonal entry in the QR decomposition's `triangle` is then mere rounding error, which
    grows with the rows and with the weights. The allowance for that is a judgement.
    """
    rounding = np.finfo(float).eps * (4 + rows**0.5)
    for index, entry in enumerate(np.abs(triangle.diagonal())):
        weights = np.zeros(0)
        if index > 0:
            weights = solve_triangular(triangle[:index, :index], triangle[:index, index])
        if entry <= rounding * max(1, np.abs(weights).sum()):
            others = [names[other] for other in np.flatnonzero(abs(weights) > _NEGLIGIBLE_WEIGHT)]
            cause = f"follows exactly from {listing(others)}" if others else "is all zeros"
            raise InputError(f"column {names[index]!r} {cause}; drop it")


def _coefficients(solution: _Solution, confidence: float) -> list[Coefficient]:
    """Each coefficient with Student's t interval and test."""
    values, std_errors = solution.coefficients, solution.std_errors
    margins = stdtrit(solution.df_residual, 0.5 + confidence / 2) * std_errors
    with np.errstate(all="ignore"):
        p_values = 2 * stdtr(solution.df_residual, -np.abs(values / std_errors))
    rows = np.column_stack([values, std_errors, margins, p_values]).tolist()
    return [
        Coefficient(value, std_error, low=value - margin, high=value + margin, p_value=p)
        for value, std_error, margin, p in rows
    ]


def _linear_fit(target: Array, solution: _Solution, features: int, intercept: bool) -> LinearFit:
    rows = len(target)
    parameters = len(solution.coefficients)
    unexplained = solution.residual_squares
    residual_variance = unexplained / solution.df_residual
    baseline = target.mean() if intercept else 0.0
    explained = float(np.sum((solution.pred - baseline) ** 2))
    if unexplained:
        f_statistic = explained / features / residual_variance
        deviance = rows * (log(2 * pi * unexplained / rows) + 1)
    else:
        f_statistic, deviance = inf, -inf
    return LinearFit(
        df_model=features,
        df_residual=solution.df_residual,
        residual_std_error=residual_variance**0.5,
        f_statistic=f_statistic,
        f_p_value=float(fdtrc(features, solution.df_residual, f_statistic)),
        aic=deviance + 2 * parameters,
        bic=deviance + log(rows) * parameters,
        uncentred_r2=None if intercept else explained / (explained + unexplained),
    )


def _in_sample(result: Evaluation, fit: LinearFit) -> Evaluation:
    """A fit always beats the mean on its own rows, so the F test must judge that."""
    notes = ["These figures are in-sample, so new rows will do worse; see cross_validate."]
    if fit.uncentred_r2 is not None:
        notes.append("There is no intercept. R² is still measured against the mean.")
        return replace(result, verdict=f"In-sample: {result.verdict}", notes=notes)
    findings = [each for each in result.findings if each.code != "no-better-than-baseline"]
    significant = fit.f_p_value < 1 - result.confidence
    if not significant:
        advice = "Columns of noise would often fit as well. Find better features, or more rows."
        findings.insert(0, Finding("no-better-than-baseline", "problem", advice))
    verdict = (
        f"In-sample, the fit {'beats' if significant else 'is not shown to beat'} the mean: R² is "
        f"{result['r2']}, and the F test's p-value is {p_value(fit.f_p_value)}."
    )
    return replace(result, verdict=verdict, findings=findings, notes=notes)
