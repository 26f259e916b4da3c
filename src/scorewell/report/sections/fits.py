"""What comes of fitting: a linear model's coefficients, and a cross-validation's folds."""

from __future__ import annotations

from functools import partial
from math import isnan
from typing import TYPE_CHECKING

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.drawing import Line, axis_label, draw_lines
from scorewell.report.outline import interval_heading
from scorewell.report.parts import Chart, Legend, Parts, TextTable
from scorewell.report.sections import Topic
from scorewell.results.evaluation import Evaluation
from scorewell.results.fitting import LinearFit, Validation
from scorewell.wording import number, p_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _coefficient_tables(result: Evaluation) -> list[TextTable]:
    return [_coefficients(result, result.fit)] if result.fit else []


def _coefficient_parts(result: Evaluation) -> Parts:
    return {"coefficients": _coefficients(result, result.fit)} if result.fit else {}


def _coefficients(result: Evaluation, fit: LinearFit) -> TextTable:
    rows = []
    for name, term in result.coefficients.items():
        error, interval, p = "n/a", "none", ""
        if not isnan(term.std_error):
            error, interval = f"{term.std_error:.3g}", f"[{term.low:.4g}, {term.high:.4g}]"
        if not isnan(term.p_value):
            p = p_value(term.p_value)
        rows.append([name, f"{term.value:.6g}", error, interval, p])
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
    parts: Parts = {"fit": _validation(result.validation)}
    if result.validation.learning_curve:
        caption = "If the held-out line is still rising, more rows will help."
        draw = partial(_draw_learning_curve, result.validation)
        parts["learning_curve"] = Chart("Learning curve", caption, draw)
    return parts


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
