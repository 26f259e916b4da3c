"""The `ols` verb."""

from dataclasses import replace
from math import inf, log, pi
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import fdtrc, stdtr, stdtrit
from statsmodels.regression.linear_model import OLS

from scorewell.aliases import Array, ArrayLike
from scorewell.columns.column import Column, check_indexes, check_lengths
from scorewell.errors import InputError, listing, plural
from scorewell.io.gather import context_columns
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import Coefficient, LinearFit
from scorewell.results.values import Finding
from scorewell.verbs.evaluation import evaluate
from scorewell.wording import p_value


def ols(
    X: Any,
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
    check_indexes([("X", X), ("y", y)])
    columns, truth = context_columns({"features": X}, None)["features"], Column.of(y, "y").flat()
    check_lengths(truth, *columns)
    target, *arrays = (_numbers(column) for column in (truth, *columns))
    if not np.ptp(target):
        raise InputError("y is the same in every row, so there is nothing to fit; check the column")
    features = {column.title or "x0": array for column, array in zip(columns, arrays, strict=True)}
    if intercept and "intercept" in features:
        raise InputError("X has a column called 'intercept'; remove it, or pass intercept=False")
    names = ["intercept"] * intercept + list(features)
    design = np.column_stack([np.ones(len(target))] * intercept + arrays)
    spare = len(target) - len(names)
    if spare < 1:
        raise InputError(
            f"{plural(len(names), 'coefficient')} need more than {plural(len(target), 'row')}; "
            "drop columns"
        )

    # Powers of two even out the columns' sizes with no rounding.
    scales = np.exp2(np.frexp(np.linalg.norm(design, axis=0))[1])
    design /= scales
    triangle = np.asarray(np.linalg.qr(design, mode="r"))
    _refuse_dependence(triangle, names, len(target))
    values = OLS(target, design, hasconst=intercept).fit(method="qr").params
    pred = design @ values
    squares = float(np.sum((target - pred) ** 2))
    inverse = solve_triangular(triangle, np.eye(len(names)))
    errors = np.linalg.norm(inverse, axis=1) * (squares / spare) ** 0.5 / scales
    values, reach = values / scales, stdtrit(spare, 0.5 + confidence / 2)
    with np.errstate(all="ignore"):
        p_values = 2 * stdtr(spare, -np.abs(values / errors))
    table = np.column_stack(
        [values, errors, values - reach * errors, values + reach * errors, p_values]
    )

    result = evaluate(
        target,
        pred,
        task="regression",
        features=features,
        time=time,
        n_features=len(arrays),
        confidence=confidence,
    )
    fit = _linear_fit(target, pred, squares, len(arrays), intercept)
    coefficients = {
        name: Coefficient(*row) for name, row in zip(names, table.tolist(), strict=True)
    }
    return _in_sample(replace(result, coefficients=coefficients, fit=fit), fit)


def _numbers(column: Column) -> Array:
    values = column.flat().numbers().astype(np.float64)
    if not np.isfinite(values).all():
        column.refuse(~np.isfinite(values), "missing or infinite value", "fix or drop the rows")
    return values


def _refuse_dependence(triangle: Array, names: list[str], rows: int) -> None:
    """A column whose diagonal entry is mere rounding error is a sum of those before it."""
    for place, entry in enumerate(np.abs(triangle.diagonal())):
        weights = (
            solve_triangular(triangle[:place, :place], triangle[:place, place])
            if place
            else np.zeros(0)
        )
        if entry <= np.finfo(float).eps * (4 + rows**0.5) * max(1, np.abs(weights).sum()):
            others = [
                name for name, weight in zip(names, weights, strict=False) if abs(weight) > 1e-9
            ]
            cause = f"follows exactly from {listing(others)}" if others else "is all zeros"
            raise InputError(f"column {names[place]!r} {cause}; drop it")


def _linear_fit(
    target: Array, pred: Array, squares: float, width: int, intercept: bool
) -> LinearFit:
    rows, spare = len(target), len(target) - width - intercept
    explained = float(np.sum((pred - target.mean() * intercept) ** 2))
    statistic = explained / width / (squares / spare) if squares else inf
    deviance = rows * (log(2 * pi * squares / rows) + 1) if squares else -inf
    return LinearFit(
        df_model=width,
        df_residual=spare,
        residual_std_error=(squares / spare) ** 0.5,
        f_statistic=statistic,
        f_p_value=float(fdtrc(width, spare, statistic)),
        aic=deviance + 2 * (width + intercept),
        bic=deviance + log(rows) * (width + intercept),
        uncentred_r2=None if intercept or not target.any() else explained / (explained + squares),
    )


def _in_sample(result: Evaluation, fit: LinearFit) -> Evaluation:
    """A fit always beats the mean on its own rows, so the F test must judge that."""
    notes = ["These figures are in-sample, so new rows will do worse; see cross_validate."]
    if fit.uncentred_r2 is not None:
        notes.append("There is no intercept. R² is still measured against the mean.")
        return replace(result, verdict=f"In-sample: {result.verdict}", notes=notes)
    findings = [f for f in result.findings if f.code != "no-better-than-baseline"]
    clear = fit.f_p_value < 1 - result.confidence
    if not clear:
        advice = "Columns of noise would often fit as well. Find better features, or more rows."
        findings.insert(0, Finding("no-better-than-baseline", "problem", advice))
    verdict = (
        f"In-sample, the fit {'beats' if clear else 'is not shown to beat'} the mean: R² is "
        f"{result['r2']}, and the F test's p-value is {p_value(fit.f_p_value)}."
    )
    return replace(result, verdict=verdict, findings=findings, notes=notes)
