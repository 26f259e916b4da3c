"""The table and the chart of the labels, where a row may have any number of them."""

from collections.abc import Iterator
from functools import partial

from scorewell.metrics.registry import title
from scorewell.report.charts import Chart
from scorewell.report.drawing import draw_estimates
from scorewell.report.groups import MOST_DRAWN
from scorewell.report.tables import BRIEF_ROWS, FULL_ROWS, TextTable, cell
from scorewell.results.evaluation import ClassResult, Evaluation


def _ranking_metric(result: Evaluation) -> str:
    return "f1" if "f1" in result.per_class[0] else "roc_auc"


def _worst(result: Evaluation, most: int) -> tuple[list[ClassResult], str]:
    """The worst labels, and a caption. Ties go to the commoner, and labels with no rows go last."""
    metric = _ranking_metric(result)

    def standing(label: ClassResult) -> tuple[bool, float, int]:
        unknown = not label.rows or bool(label[metric].undefined)
        return unknown, 0 if unknown else label[metric].value, -label.rows

    caption = f"The worst {title(metric)} comes first."
    if len(result.per_class) > most:
        caption = f"The {most} worst of {len(result.per_class):,} labels, by {title(metric)}."
    return sorted(result.per_class, key=standing)[:most], caption


def label_tables(result: Evaluation, brief: bool) -> Iterator[TextTable]:
    labels, caption = _worst(result, BRIEF_ROWS if brief else FULL_ROWS)
    metrics = list(labels[0].metrics)[: 3 if brief else None]
    columns = {
        "label": [str(each.label) for each in labels],
        "rows": [f"{each.rows:,}" for each in labels],
    }
    if result.threshold is None and labels[0].threshold is not None:
        columns["threshold"] = [f"{each.threshold:.3g}" for each in labels]
    align = "<".ljust(len(columns), ">") + "<" * len(metrics)
    columns |= {name: [cell(each[name]) for each in labels] for name in metrics}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    yield TextTable("Labels", list(columns), rows, align, caption)


def label_chart(result: Evaluation) -> Chart:
    metric, (labels, caption) = _ranking_metric(result), _worst(result, MOST_DRAWN)
    estimates = [(str(each.label), each[metric]) for each in labels]
    return Chart("Labels", caption, partial(draw_estimates, estimates, metric, None))
