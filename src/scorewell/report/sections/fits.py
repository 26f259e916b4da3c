"""What comes of fitting: a linear model's coefficients, and a cross-validation's folds."""

from __future__ import annotations

from functools import partial
from math import isnan
from typing import TYPE_CHECKING

from scorewell.checks.of_verbs import COLLINEAR
from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.drawing import Line, axis_label, draw_lines
from scorewell.report.outline import interval_heading
from scorewell.report.parts import (
    MOST_RANGES,
    Chart,
    Legend,
    Parts,
    Range,
    Ranges,
    TextTable,
    is_clear,
)
from scorewell.report.sections import Topic
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import LinearFit, Validation
from scorewell.results.values import Estimate
from scorewell.wording import number, p_value, roughly, significant

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COEFFICIENT_DIGITS, _ERROR_DIGITS = 6, 4
"""Enough to check against what R and statsmodels print."""


def _coefficient_tables(result: Evaluation) -> list[TextTable]:
    return [_coefficients(result, result.fit)] if result.fit else []


def _coefficient_parts(result: Evaluation) -> Parts:
    if not (fit := result.fit):
        return {}
    parts: Parts = {"terms": _terms(result, fit)} if fit.deviations else {}
    parts["coefficients"] = _coefficients(result, fit)
    if any(finding.code == COLLINEAR.code for finding in result.findings):
        parts["inflation"] = _inflation(fit)
    return parts


def _terms(result: Evaluation, fit: LinearFit) -> Ranges:
    """Those that are clearly not zero come first, from the largest effect down."""
    rows = []
    for name, deviation in fit.deviations.items():
        term = result.coefficients[name]
        if isnan(term.std_error):
            rows.append(Range(name, Estimate(term.value * deviation), "not tested", "muted"))
            continue
        effect = Estimate(term.value * deviation, term.low * deviation, term.high * deviation)
        if is_clear(effect):
            rows.append(Range(name, effect))
        else:
            rows.append(Range(name, effect, "could be zero", "muted"))
    rows.sort(key=lambda row: (row.tone == "muted", -abs(row.estimate.value)))
    caption = "How far the prediction moves if one term alone rises by its standard deviation."
    if len(rows) > MOST_RANGES:
        caption += f" The top {MOST_RANGES} of {len(rows):,}."
    return Ranges(
        "Which terms matter", caption, "Effect on the prediction", rows[:MOST_RANGES], 0.0
    )


def _inflation(fit: LinearFit) -> Ranges:
    highest = sorted(fit.variance_inflation.items(), key=lambda each: -each[1])[:MOST_RANGES]
    rows = [Range(name, Estimate(factor)) for name, factor in highest]
    caption = "How many times the other columns multiply the variance of a column's coefficient."
    return Ranges("Columns that overlap", caption, "Variance inflation", rows, 1.0, write=roughly)


def _coefficients(result: Evaluation, fit: LinearFit) -> TextTable:
    terms = result.coefficients.values()
    values = significant([term.value for term in terms], _COEFFICIENT_DIGITS)
    errors = significant([term.std_error for term in terms], _ERROR_DIGITS)
    limits = significant([x for term in terms for x in (term.low, term.high)], _COEFFICIENT_DIGITS)
    rows = []
    for place, (name, term) in enumerate(result.coefficients.items()):
        interval = f"[{limits[2 * place]}, {limits[2 * place + 1]}]"
        p = "" if isnan(term.p_value) else p_value(term.p_value)
        rows.append(
            [name, values[place], errors[place], "none" if isnan(term.std_error) else interval, p]
        )
    header = ["term", "coefficient", "std error", interval_heading(result), "p"]
    return TextTable("Coefficients", header, rows, "<>><>", _fit_caption(fit))


def _fit_caption(fit: LinearFit) -> str:
    clusters = f", from {plural(fit.clusters, 'cluster')}" if fit.clusters else ""
    figures = [f"Standard errors are {fit.errors}{clusters}"]
    if not isnan(fit.f_p_value):
        freedom = round(fit.f_freedom or fit.df_residual, 1)
        figures.append(f"F({fit.df_model}, {freedom:.12g}) = {number(fit.f_statistic)}")
    figures.append(f"residual standard error {number(fit.residual_std_error)}")
    caption = f"{'; '.join(figures)}; AIC {fit.aic:,.1f}; BIC {fit.bic:,.1f}."
    if fit.references:
        levels = ", ".join(f"{name}={level}" for name, level in fit.references.items())
        caption += f" Levels are measured from {levels}."
    return caption


def _fold_tables(result: Evaluation) -> list[TextTable]:
    return [_validation(result.validation)] if result.validation else []


def _fold_parts(result: Evaluation) -> Parts:
    if not result.validation:
        return {}
    parts: Parts = {
        "train_and_test": _train_and_test(result.validation),
        "fit": _validation(result.validation),
    }
    if result.validation.learning_curve:
        caption = "If the held-out line is still rising, more rows will help."
        draw = partial(_draw_learning_curve, result.validation)
        parts["learning_curve"] = Chart("Learning curve", caption, draw)
    return parts


def _train_and_test(validation: Validation) -> Ranges:
    rows = [
        Range("training rows", Estimate(validation.train), tone="muted"),
        Range("held-out rows", Estimate(validation.test)),
    ]
    caption = (
        f"The mean of {validation.folds} folds. A model that learns noise does far better on its "
        "training rows; one that learns little does badly on both. The upright line is a "
        "perfect score."
    )
    return Ranges(
        "On rows seen and unseen", caption, title(validation.metric), rows, 1.0, bars=True
    )


def _validation(validation: Validation) -> TextTable:
    header = [f"mean of {validation.folds} folds", "training rows", "held out"]
    row = [title(validation.metric), number(validation.train), number(validation.test)]
    return TextTable("Fit", header, [row], "<>>")


def _draw_learning_curve(validation: Validation, axes: Axes) -> Legend:
    points = validation.learning_curve
    rows = [point.rows for point in points]
    held_out = Line("held out", rows, [point.test for point in points])
    training = Line("training", rows, [point.train for point in points])
    axes.set(xlabel="Training rows", ylabel=axis_label(title(validation.metric)))
    return draw_lines(axes, [held_out, training], marker="o")


COEFFICIENTS = Topic("Coefficients", _coefficient_parts, _coefficient_tables)
FOLDS = Topic("Training rows against held-out rows", _fold_parts, _fold_tables)
