"""The tables of an evaluation or a comparison."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from scorewell.errors import plural
from scorewell.report.tables import BRIEF_ROWS, FULL_ROWS, Table, facts, interval_heading, tables
from scorewell.results.comparison import Comparison
from scorewell.results.evaluation import ClassResult, Confusion, Evaluation
from scorewell.results.fitting import LinearFit
from scorewell.results.values import Estimate
from scorewell.wording import amount, number, p_value, percent, title


def cell(estimate: Estimate) -> str:
    return " ".join(estimate.texts()).strip()


def _essential(metric: str) -> bool:
    return not metric.endswith(("_micro", "_weighted"))


@facts.register
def _evaluation_facts(result: Evaluation) -> str:
    parts = [plural(result.rows, "row"), result.task]
    parts += [] if result.positive is None else [f"positive class {result.positive!r}"]
    parts += [] if result.threshold is None else [f"threshold {result.threshold:g}"]
    return ", ".join(parts) + "."


@tables.register
def _evaluation_tables(result: Evaluation, brief: bool) -> Iterator[Table]:
    if result.fit:
        yield _coefficients(result, result.fit)
    yield _metrics(result, brief)
    if found := result.validation:
        rows = [[title(found.metric), number(found.train), number(found.test)]]
        yield Table(
            "Fit", [f"mean of {found.folds} folds", "training rows", "held out"], rows, "<>>"
        )
    if confusion := result.confusion:
        if not brief or len(confusion.labels) <= BRIEF_ROWS:
            yield _confusion(confusion)
        pairs = confusion.most_confused(3 if brief else 8)
        if pairs and len(confusion.labels) > (BRIEF_ROWS if brief else 2):
            rows = [[str(a), str(b), amount(weight), percent(part)] for a, b, weight, part in pairs]
            yield Table(
                "Most confused", ["actual", "taken for", "rows", "of its class"], rows, "<<>>"
            )
    if result.per_class and not (brief and result.task == "binary"):
        yield _classes(result.per_class, BRIEF_ROWS if brief else FULL_ROWS)
    if result.weak_slices and not brief:
        rows = [
            [s.description, percent(s.share), cell(s.error), number(s.elsewhere)]
            for s in result.weak_slices
        ]
        header = [
            "slice",
            "share of rows",
            "MAE" if result.residuals else "error rate",
            "elsewhere",
        ]
        caption = "Found in half of the rows, and measured in the other half."
        yield Table("Weak slices", header, rows, "<><>", caption, late=True)
    for column in dict.fromkeys(found.column for found in result.slices):
        yield _slices(result, column, 2 * BRIEF_ROWS if brief else FULL_ROWS)
    if result.residuals:
        spread = asdict(result.residuals)
        names = ["min", "q05", "median", "q95", "max", "std"] if brief else list(spread)
        cells = ["actual - predicted", *(number(spread[n], like=spread["std"]) for n in names)]
        yield Table("Residuals", ["", *names], [cells], "<" + ">" * len(names), late=True)


def _metrics(result: Evaluation, brief: bool) -> Table:
    rows = []
    for name in sorted(result.metrics, key=lambda name: name != result.headline):
        estimate = result[name]
        value, interval = estimate.texts()
        baseline = number(estimate.baseline, like=0 if estimate.undefined else abs(estimate.value))
        if not brief:
            reason = estimate.undefined or ("" if interval else estimate.method)
            meaning = "; ".join(filter(None, [result.meanings.get(name), reason]))
            rows.append([title(name), value, interval, baseline, meaning])
        elif _essential(name) or "metrics" in result.options:
            rows.append([name, value, estimate.undefined or interval or "none", baseline])
    header = ["metric", "value", interval_heading(result), "baseline"]
    if brief:
        return Table("Metrics", header, rows, "<><>", marked=0)
    caption = "The baseline always predicts " + (
        "the mean, or for absolute errors the median."
        if result.task == "regression"
        else "the commonest class, and scores each class by its share of the rows."
    )
    return Table("Metrics", [*header, "meaning"], rows, "<><><", caption, marked=0, prose=True)


def _coefficients(result: Evaluation, fit: LinearFit) -> Table:
    rows = [
        [
            name,
            f"{c.value:.6g}",
            f"{c.std_error:.3g}",
            f"[{c.low:.4g}, {c.high:.4g}]",
            p_value(c.p_value),
        ]
        for name, c in result.coefficients.items()
    ]
    caption = (
        f"F({fit.df_model}, {fit.df_residual}) = {number(fit.f_statistic)}; residual standard "
        f"error {number(fit.residual_std_error)}; AIC {fit.aic:,.1f}; BIC {fit.bic:,.1f}."
    )
    header = ["term", "coefficient", "std error", interval_heading(result), "p"]
    return Table("Coefficients", header, rows, "<>><>", caption)


def _confusion(whole: Confusion) -> Table:
    confusion, caption = whole.worst(30), ""
    if confusion is not whole:
        caption = f"Of {len(whole.labels):,} classes, these have the most mistakes."
    cells = [[amount(weight) for weight in row] for row in confusion.matrix]
    if confusion.tp is not None:
        names = (("TN", "FP (type I)"), ("FN (type II)", "TP"))
        cells = [[f"{names[i][j]} {cells[i][j]}" for j in (0, 1)] for i in (0, 1)]
    labels = [str(label) for label in confusion.labels]
    rows = [[label, *row] for label, row in zip(labels, cells, strict=True)]
    header, align = ["actual \\ predicted", *labels], "<" + ">" * len(labels)
    return Table(
        "Confusion matrix", header, rows, align, caption, shades=whole.shares(confusion.labels)
    )


def _classes(classes: list[ClassResult], most: int) -> Table:
    caption = ""
    if len(classes) > most:
        caption = f"The weakest of {len(classes):,} classes."
        present = (result for result in classes if result.rows)
        classes = sorted(present, key=lambda result: result["f1"].value)[:most]
    rows = [[str(c.label), f"{c.rows:,}", *map(cell, c.metrics.values())] for c in classes]
    return Table("Classes", ["class", "rows", *classes[0]], rows, "<><<<", caption, late=True)


def _slices(result: Evaluation, column: str, most: int) -> Table:
    slices, caption = [found for found in result.slices if found.column == column], ""
    if len(slices) > most:
        caption = f"The {most} largest of {len(slices):,} groups. The JSON has them all."
        slices = sorted(slices, key=lambda found: -found.rows)[:most]
    usual = ("precision", "recall", "f1_macro", "mae", "bias", *result.metrics)
    names = [*dict.fromkeys(n for n in (result.headline, *usual) if n in result.metrics)][:3]
    rows = [
        [
            "(missing)" if s.value is None else str(s.value),
            f"{s.rows:,}",
            *(cell(s[n]) for n in names),
        ]
        for s in slices
    ]
    return Table(
        f"By {column}", [column, "rows", *names], rows, "<>" + "<" * len(names), caption, late=True
    )


@facts.register
def _comparison_facts(result: Comparison) -> str:
    thresholds = {model.threshold for model in result.models.values()}
    shared = replace(
        next(iter(result.models.values())),
        threshold=thresholds.pop() if len(thresholds) == 1 else None,
    )
    return f"{len(result.models)} models on {facts(shared)}"


@tables.register
def _comparison_tables(result: Comparison, brief: bool) -> Iterator[Table]:
    (leader, second, *_), rows = result.models, []
    for name, model in result.models.items():
        standing = "contender" if name in result.contenders else "beaten"
        gap = None if name == leader else result.difference(name, leader)
        against = [cell(gap), p_value(gap.p_adjusted)] if gap else ["", ""]
        rows.append(
            [
                name,
                "winner" if name == result.winner else standing,
                cell(model[result.metric]),
                *against,
            ]
        )
    header = [
        "model",
        "",
        result.metric if brief else title(result.metric),
        "minus the leader",
        "p",
    ]
    caption = f"Brackets hold the {interval_heading(result)}."
    caption += " P-values have Holm's correction." * (len(rows) > 2)
    yield Table("Leaderboard", header, rows, "<<<<>", caption, marked=0)
    rows = []
    for metric in dict.fromkeys(gap.metric for gap in result.differences):
        if _essential(metric) or not brief:
            gap = result.difference(leader, second, metric)
            values = [result.models[name][metric].texts()[0] for name in (leader, second)]
            rows.append(
                [metric if brief else title(metric), *values, cell(gap), p_value(gap.p_adjusted)]
            )
    yield Table(
        "The best two, by every metric",
        ["metric", leader, second, "difference", "p"],
        rows,
        "<>><>",
    )
