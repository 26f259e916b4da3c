"""The tables of an evaluation."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from math import isnan

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.groups import group_tables
from scorewell.report.importances import importance_tables
from scorewell.report.labels import label_tables
from scorewell.report.levels import level_tables
from scorewell.report.risk_models import risk_tables
from scorewell.report.tables import (
    BRIEF_ROWS,
    FULL_ROWS,
    TextTable,
    cell,
    facts,
    interval_heading,
    is_essential,
    tables,
)
from scorewell.report.targets import target_tables
from scorewell.report.tasks import presentation
from scorewell.results.confusion import Confusion
from scorewell.results.evaluation import ClassResult, Evaluation, Residuals
from scorewell.results.fitting import LinearFit, Validation
from scorewell.results.values import Estimate
from scorewell.wording import amount, number, p_value, percent

# These are judgements of what a reader can take in.
_MAX_MATRIX_CLASSES = 30
_BRIEF_MISTAKES = 3
_FULL_MISTAKES = 8


@facts.register
def _facts(result: Evaluation) -> str:
    parts = [plural(result.rows, "row"), result.task]
    if result.positive is not None:
        parts.append(f"positive class {result.positive!r}")
    if result.threshold is not None:
        parts.append(f"threshold {result.threshold:g}")
    return ", ".join(parts) + "."


@tables.register
def _tables(result: Evaluation, brief: bool) -> Iterator[TextTable]:
    if result.fit:
        yield _coefficients(result, result.fit)
    yield _brief_metrics(result) if brief else _full_metrics(result)
    if result.validation:
        yield _validation(result.validation)
    if result.confusion:
        yield from _confusion_tables(result.confusion, brief)
    if result.per_class and "labels" in presentation(result).sections:
        yield from label_tables(result, brief)
    elif result.per_class and (
        not brief or "classes in the summary" in presentation(result).sections
    ):
        yield _classes(result.per_class, BRIEF_ROWS if brief else FULL_ROWS)
    yield from target_tables(result, brief)
    yield from level_tables(result, brief)
    yield from importance_tables({"": result}, brief)
    if result.weak_slices and not brief:
        yield _weak_slices(result)
    yield from group_tables(result, brief)
    if not brief:
        yield from risk_tables(result)
    if result.residuals:
        yield _residuals(result.residuals, brief)


def _headline_first(result: Evaluation) -> list[str]:
    return sorted(result.metrics, key=lambda name: name != result.headline)


def _baseline(estimate: Estimate) -> str:
    return number(estimate.baseline, like=0 if estimate.undefined else abs(estimate.value))


def _brief_metrics(result: Evaluation) -> TextTable:
    shows_all = "metrics" in result.options or len(result.metrics) <= BRIEF_ROWS
    rows = []
    for name in _headline_first(result):
        if shows_all or is_essential(name, result):
            estimate = result[name]
            value, interval = estimate.texts()
            rows.append(
                [name, value, estimate.undefined or interval or "none", _baseline(estimate)]
            )
    header = ["metric", "value", interval_heading(result), "baseline"]
    return _metrics_table(result, TextTable("Metrics", header, rows, "<><>", marked_row=0))


def _metrics_table(result: Evaluation, table: TextTable) -> TextTable:
    """Without its column of baselines, for a task that has none."""
    if result.baseline or presentation(result).baseline:
        return table
    place = table.header.index("baseline")
    header, *rows = ([*row[:place], *row[place + 1 :]] for row in (table.header, *table.rows))
    align = table.align[:place] + table.align[place + 1 :]
    return replace(table, header=header, rows=rows, align=align, caption="")


def _full_metrics(result: Evaluation) -> TextTable:
    rows = []
    for name in _headline_first(result):
        estimate = result[name]
        value, interval = estimate.texts()
        remarks = [result.meanings.get(name)]
        if estimate.undefined:
            remarks.append(estimate.undefined)
        elif not interval:
            remarks.append(estimate.method)  # It says why there is no interval.
        meaning = "; ".join(remark for remark in remarks if remark)
        rows.append([title(name), value, interval, _baseline(estimate), meaning])
    caption = f"The baseline always predicts {presentation(result).baseline}."
    if result.baseline:
        caption = f"The baseline is that of {result.baseline}."
    header = ["metric", "value", interval_heading(result), "baseline", "meaning"]
    table = TextTable("Metrics", header, rows, "<><><", caption, marked_row=0, prose=True)
    return _metrics_table(result, table)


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


def _validation(validation: Validation) -> TextTable:
    header = [f"mean of {validation.folds} folds", "training rows", "held out"]
    row = [title(validation.metric), number(validation.train), number(validation.test)]
    return TextTable("Fit", header, [row], "<>>")


def _confusion_tables(confusion: Confusion, brief: bool) -> Iterator[TextTable]:
    """The matrix and a list of the commonest mistakes. A summary has room for only one."""
    classes = len(confusion.labels)
    if brief:
        show_matrix = classes <= BRIEF_ROWS
        show_mistakes = not show_matrix
    else:
        show_matrix = True
        show_mistakes = classes > 2
    if show_matrix:
        yield _confusion_matrix(confusion)
    mistakes = confusion.most_confused(_BRIEF_MISTAKES if brief else _FULL_MISTAKES)
    if show_mistakes and mistakes:
        rows = [
            [str(actual), str(predicted), amount(weight), percent(share)]
            for actual, predicted, weight, share in mistakes
        ]
        header = ["actual", "taken for", "rows", "of its class"]
        yield TextTable("Most confused", header, rows, "<<>>")


def _confusion_matrix(confusion: Confusion) -> TextTable:
    shown = confusion.worst(_MAX_MATRIX_CLASSES)
    caption = ""
    if len(shown.labels) < len(confusion.labels):
        caption = f"Of {len(confusion.labels):,} classes, these have the most mistakes."
    cells = [[amount(weight) for weight in row] for row in shown.matrix]
    if shown.tp is not None:
        (tn, fp), (fn, tp) = cells
        cells = [[f"TN {tn}", f"FP (type I) {fp}"], [f"FN (type II) {fn}", f"TP {tp}"]]
    labels = [str(label) for label in shown.labels]
    header = ["actual \\ predicted", *labels]
    rows = [[label, *row] for label, row in zip(labels, cells, strict=True)]
    shades = confusion.shares(shown.labels)
    if shown.strays:
        header.append("(no class)")
        for row, shade, weight in zip(rows, shades, shown.strays, strict=True):
            row.append(amount(weight))
            shade.append(0.0)
    align = "<" + ">" * (len(header) - 1)
    return TextTable("Confusion matrix", header, rows, align, caption, shades=shades)


def _classes(classes: list[ClassResult], max_rows: int) -> TextTable:
    caption = ""
    if len(classes) > max_rows:
        caption = f"The weakest of {len(classes):,} classes."
        present = [each for each in classes if each.rows]
        classes = sorted(present, key=lambda each: each["f1"].value)[:max_rows]
    header = ["class", "rows", *classes[0].metrics]
    rows = [
        [str(each.label), f"{each.rows:,}", *map(cell, each.metrics.values())] for each in classes
    ]
    return TextTable("Classes", header, rows, "<><<<", caption, after_charts=True)


def _weak_slices(result: Evaluation) -> TextTable:
    header = ["slice", "share of rows", presentation(result).row_error, "elsewhere"]
    rows = [
        [weak.description, percent(weak.share), cell(weak.error), number(weak.elsewhere)]
        for weak in result.weak_slices
    ]
    align = "<><>"
    if result.weak_slices[0].actual is not None:
        header, align = [*header, "mean actual", "mean predicted"], f"{align}>>"
        for row, weak in zip(rows, result.weak_slices, strict=True):
            row += [number(weak.actual), number(weak.predicted)]
    caption = "Found in half of the rows, and confirmed in the other half."
    return TextTable("Weak slices", header, rows, align, caption, after_charts=True)


def _residuals(residuals: Residuals, brief: bool) -> TextTable:
    statistics = asdict(residuals)
    names = ["min", "q05", "median", "q95", "max", "std"] if brief else list(statistics)
    values = [number(statistics[name], like=residuals.std) for name in names]
    row = ["actual - predicted", *values]
    return TextTable("Residuals", ["", *names], [row], "<" + ">" * len(names), after_charts=True)
