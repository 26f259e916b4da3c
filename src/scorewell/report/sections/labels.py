"""The table and the chart of the labels, where a row may have any number of them."""

from __future__ import annotations

from scorewell.metrics.registry import title
from scorewell.report.parts import (
    BRIEF_ROWS,
    FULL_ROWS,
    MOST_RANGES,
    Parts,
    Range,
    Ranges,
    TextTable,
    cell,
)
from scorewell.report.sections import Topic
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


def _table(result: Evaluation, brief: bool) -> TextTable:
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
    return TextTable("Labels", list(columns), rows, align, caption)


def _parts(result: Evaluation) -> Parts:
    metric, (labels, caption) = _ranking_metric(result), _worst(result, MOST_RANGES)
    rows = [Range(str(each.label), each[metric]) for each in labels]
    table = _table(result, brief=False)
    return {"labels": Ranges("Labels", caption, title(metric), rows), "label_table": table}


LABELS = Topic("Each label", _parts, lambda result: [_table(result, brief=True)])
