"""The table and the chart of the labels, where a row may have any number of them."""

from __future__ import annotations

from scorewell.errors import plural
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
from scorewell.report.sections.classes import absent_table, on_one_screen
from scorewell.results.evaluation import ClassResult, Evaluation
from scorewell.wording import exactly


def _ranking_metric(result: Evaluation) -> str:
    return "f1" if "f1" in result.per_class[0] else "roc_auc"


def _worst(result: Evaluation, metric: str, most: int) -> tuple[list[ClassResult], str]:
    """The worst labels, and a caption. Ties go to the commoner, and labels with no rows go last."""

    def standing(label: ClassResult) -> tuple[bool, float, int]:
        unknown = not label.rows or bool(label[metric].undefined)
        return unknown, 0 if unknown else label[metric].value, -label.rows

    caption = f"The worst {title(metric)} comes first."
    if len(result.per_class) > most:
        caption = f"The {most} worst of {len(result.per_class):,} labels, by {title(metric)}."
    if result.cross_fitted:
        caption += " Figures that rest on a threshold are cross-fitted estimates for new rows."
    return sorted(result.per_class, key=standing)[:most], caption


def _threshold(label: ClassResult) -> str:
    """A result of an earlier release has no short one."""
    threshold = label.threshold if label.short_threshold is None else label.short_threshold
    return "" if threshold is None else exactly(threshold)


def _table(result: Evaluation, brief: bool) -> TextTable:
    labels, caption = _worst(result, _ranking_metric(result), BRIEF_ROWS if brief else FULL_ROWS)
    metrics = list(labels[0].metrics)[: 3 if brief else None]
    columns = {
        "label": [str(each.label) for each in labels],
        "rows": [f"{each.rows:,}" for each in labels],
    }
    if result.threshold is None and labels[0].threshold is not None:
        columns["threshold"] = [_threshold(each) for each in labels]
    align = "<" + ">" * (len(columns) - 1) + "<" * len(metrics)
    columns |= {name: [cell(each[name]) for each in labels] for name in metrics}
    return TextTable.of_columns("Labels", columns, align, caption)


def _ranges(result: Evaluation, metric: str, heading: str) -> Ranges:
    labels, _ = _worst(result, metric, MOST_RANGES)
    rows = [
        Range(str(each.label), each[metric], f"in {plural(each.rows, 'row')}") for each in labels
    ]
    shown = on_one_screen(rows)
    _, caption = _worst(result, metric, len(shown))
    return Ranges(heading, caption, title(metric), shown)


def _parts(result: Evaluation) -> Parts:
    metric = _ranking_metric(result)
    parts: Parts = {"labels": _ranges(result, metric, "The weakest labels")}
    if all(name in result.per_class[0] for name in ("f1", "roc_auc")):
        parts["label_ranking"] = _ranges(result, "roc_auc", "The labels that are ranked worst")
    parts["label_table"] = _table(result, brief=False)
    return parts | absent_table(result, "Labels")


LABELS = Topic("Each label", _parts, lambda result: [_table(result, brief=True)])
