"""The `ols` verb."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf, isnan, log, nan, pi
from typing import Literal

import numpy as np

from scorewell.aliases import ArrayLike
from scorewell.checks.order import ORDERED_ROWS
from scorewell.checks.residuals import HETEROSCEDASTIC
from scorewell.checks.standing import NO_LEAD
from scorewell.columns.column import Column, check_indexes, check_lengths
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.survey import Census
from scorewell.engine.predictions import Origin, Settled, in_memory
from scorewell.engine.reading import Source, load
from scorewell.errors import InputError, listing, option, plural
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import Coefficient, LinearFit
from scorewell.results.values import Finding
from scorewell.schema.options import Options
from scorewell.schema.request import Request, context_columns
from scorewell.schema.schema import Schema
from scorewell.summaries.periods import Timing
from scorewell.tasks.regression import Regression
from scorewell.verbs.assess import assess
from scorewell.verbs.least_squares import uncertainty
from scorewell.verbs.least_squares.collinearity import collinear, variance_inflation
from scorewell.verbs.least_squares.design import design_of, numbers_of
from scorewell.verbs.least_squares.solving import Solution, solve
from scorewell.verbs.least_squares.uncertainty import Uncertainty
from scorewell.wording import p_value


def ols(
    X: ArrayLike,
    y: ArrayLike,
    intercept: bool = True,
    *,
    errors: Literal["classical", "robust"] | None = None,
    cluster: ArrayLike = None,
    time: ArrayLike = None,
    name: str | None = None,
    confidence: float = 0.95,
) -> Evaluation:
    """Fit least squares, and evaluate the fit on its own rows.

    The result is an `Evaluation`. Its `coefficients` map each term's name, the intercept first, to
    its estimate, and its `fit` has the F test and the like.

    Args:
        X: The features. Text and categories become a column of 0 and 1 for each level but the
            first.
        y: The amounts to fit.
        intercept: Whether to add a constant, if `X` has none of its own.
        errors: The standard errors: "classical", or "robust" to unequal spread (HC3). By default
            they are robust when the residuals call for it. `fit.errors` says which were used.
        cluster: What rows have in common when they are not independent, such as a patient.
        time: When each row happened. The standard errors then allow for residuals that follow one
            another.
        name: The model's name, for reports.
        confidence: The confidence level of the intervals.

    >>> round(ols([[1], [2], [3], [4]], [3, 5, 7, 9.1]).coefficients["x0"].value, 2)
    2.03
    """
    _check_arguments(errors, {"X": X, "y": y, "cluster": cluster, "time": time})
    columns, truth = context_columns("features", X, None), Column.of(y, "y").flat()
    if not columns:
        raise InputError("X has no columns; pass at least one")
    check_lengths(truth, *columns)
    target = numbers_of(truth)
    if target.min() == target.max():
        raise InputError("y is the same in every row, so there is nothing to fit; check the column")
    solution = solve(design_of(X, columns), target, intercept)

    options = Options(
        task="regression", n_features=len(solution.contrasts), name=name, confidence=confidence
    )
    features = [_titled(column) for column in columns]
    if cluster is None and time is None:  # Nothing is then left to read or to check.
        rows = Rows(Regression(n_features=options.n_features), target, solution.pred)
        schema = Schema.of(rows.task, Census(len(rows)))
        held = Observations(rows, features=features)
        settled = Settled(schema, held, Origin(len(rows))).with_stretch()
    else:
        roles = {"y_true": target, "y_pred": solution.pred, "cluster": cluster, "time": time}
        settled = _settled(Request.among(roles | {"features": features}), options)
    model = in_memory({"": settled}, options.seed)[""]
    result = assess(model, options, seeks_slices=False, tests_lead=not solution.constant)

    found = _uncertainty(solution, errors, settled.held, result)
    terms = uncertainty.coefficients(solution, found, confidence)
    named = dict(zip(solution.design.terms, terms, strict=False))  # Differences may follow.
    fit = _linear_fit(solution, found, settled.held)
    chose_robust = errors is None and found.errors == "robust"
    findings = [*result.findings, *collinear(fit.variance_inflation)]
    if solution.constant:
        slopes = [terms[place] for place in solution.slopes]
        verdict, no_lead = _against_the_mean(result, fit, slopes)
        findings = [*no_lead, *findings]
    else:
        fitness, _, _ = result.verdict.partition(". ")  # The rest is advice for new rows.
        verdict = f"In-sample: {fitness}."
    notes = [*_notes(solution, named, chose_robust), *result.notes]
    return replace(
        result, coefficients=named, fit=fit, verdict=verdict, findings=findings, notes=notes
    )


def _check_arguments(errors: str | None, columns: dict[str, ArrayLike]) -> None:
    if errors not in (None, "classical", "robust"):
        raise InputError(
            f"{option('errors')} must be 'classical' or 'robust', not {errors!r}; for clustered "
            f"errors, pass {option('cluster')}"
        )
    if errors == "classical" and columns["cluster"] is not None:
        raise InputError(
            f"classical errors take the rows as independent; leave out {option('errors')} or "
            f"{option('cluster')}"
        )
    for name, value in columns.items():
        if isinstance(value, str):
            raise InputError(f"{name} takes the values, not a name; pass frame[{value!r}]")
    check_indexes(columns.items())


def _settled(request: Request, options: Options) -> Settled:
    """The fit has used every row, so none may be dropped for lacking a cluster or a time."""
    settled = load({"": Source(request, None)}, replace(options, missing="drop"))[""].settled
    if lacking := settled.origin.dropped:
        raise InputError(
            f"the cluster or the time is missing in {plural(lacking, 'row')}; fix or drop the rows"
        )
    return settled


def _titled(column: Column) -> Column:
    return column if column.title else Column(column.name, column.values, "x0")


def _uncertainty(
    solution: Solution, errors: str | None, held: Observations, result: Evaluation
) -> Uncertainty:
    if errors == "classical":
        return uncertainty.classical(solution)
    if (clusters := held.cluster_codes) is not None:
        if not clusters.any():
            raise InputError(f"{option('cluster')} is the same in every row; leave it out")
        found = uncertainty.clustered(solution, clusters)
    else:
        found, matters = uncertainty.robust(solution)
        reported = any(finding.code == HETEROSCEDASTIC.code for finding in result.findings)
        if errors is None and held.times is None and not (matters or reported):
            return uncertainty.classical(solution)
    return found if held.times is None else uncertainty.in_time(solution, found, Timing(held))


def _linear_fit(solution: Solution, found: Uncertainty, held: Observations) -> LinearFit:
    rows, parameters = solution.design.rows, len(solution.coefficients)
    unexplained = solution.residual_variance * solution.df_residual
    explained = float(solution.effects @ solution.effects)
    deviance = rows * (log(2 * pi * unexplained / rows) + 1) if unexplained else -inf
    test = uncertainty.joint_test(solution, found)
    categories = [each for each in solution.design.variables if each.reference is not None]
    return LinearFit(
        df_model=len(solution.contrasts),
        df_residual=solution.df_residual,
        residual_std_error=solution.residual_variance**0.5,
        f_statistic=test.statistic if test else nan,
        f_p_value=test.p_value if test else nan,
        f_freedom=float(test.freedom) if test else None,
        aic=deviance + 2 * parameters,
        bic=deviance + log(rows) * parameters,
        uncentred_r2=None if solution.constant else explained / (explained + unexplained),
        errors=found.errors,
        clusters=None if held.clusters is None else len(held.clusters.classes),
        references={each.name: str(each.reference) for each in categories},
        variance_inflation=variance_inflation(solution),
        deviations=_deviations(solution),
    )


def _deviations(solution: Solution) -> dict[str, float]:
    """Of each term but an intercept. With no constant in the model, they are about zero."""
    lengths = np.hypot.reduce(solution.contrasts @ solution.triangle, initial=0.0)
    sizes = (lengths / (solution.design.rows - 1) ** 0.5).tolist()
    intercept = solution.constant if len(solution.constant) == 1 else []
    terms = enumerate(solution.design.terms)
    return {name: sizes[place] for place, name in terms if place not in intercept}


def _notes(solution: Solution, terms: dict[str, Coefficient], chose_robust: bool) -> Iterator[str]:
    yield "These figures are in-sample, so new rows will do worse; see cross_validate."
    constant = [solution.design.terms[place] for place in solution.constant]
    if not constant:
        yield "There is no intercept. R² is still measured against the mean."
    elif constant != ["intercept"]:
        yield f"The constant comes from {listing(constant)}, so no intercept is needed."
    if chose_robust:
        yield "The residuals vary in size, so the standard errors are robust."
    if unknown := [name for name, term in terms.items() if isnan(term.std_error)]:
        yield f"Too few clusters bear on {listing(unknown, 3)} for a standard error."


def _against_the_mean(
    result: Evaluation, fit: LinearFit, slopes: list[Coefficient]
) -> tuple[str, list[Finding]]:
    """The verdict and any finding, from a test of the terms: in-sample, any fit beats the mean."""
    p, evidence = fit.f_p_value, f"the F test's p-value is {p_value(fit.f_p_value)}"
    if isnan(p):  # Bonferroni's bound needs only each term's own error.
        tested = [term.p_value for term in slopes if not isnan(term.p_value)]
        p = min(1.0, len(tested) * min(tested)) if tested else 1.0
        evidence = f"the strongest term's p-value, allowing for the others, is {p_value(p)}"
        if not tested:
            evidence = "no term can be tested"
    significant, findings = p < 1 - result.confidence, []
    if not significant:
        advice = "Columns of noise would often fit as well. Find better features, or more rows."
        findings.append(Finding(NO_LEAD.code, "problem", advice))
    verdict = (
        f"In-sample, the fit {'beats' if significant else 'is not shown to beat'} the mean: R² is "
        f"{result['r2']}, and {evidence}."
    )
    if any(each.code == ORDERED_ROWS.code for each in result.findings):
        verdict = f"{ORDERED_ROWS.lead}, because the rows' errors follow their order. {verdict}"
    return verdict, findings
