"""Each class's figures, and which classes are taken for which."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scorewell.report.drawing import axis_label
from scorewell.report.parts import BRIEF_ROWS, FULL_ROWS, Chart, Parts, TextTable, cell
from scorewell.report.sections import Topic
from scorewell.results.confusion import Confusion
from scorewell.results.evaluation import ClassResult, Evaluation
from scorewell.wording import amount, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# These are judgements of what a reader can take in.
_MAX_MATRIX_CLASSES = 30
_BRIEF_MISTAKES = 3
_FULL_MISTAKES = 8
_MAX_CLASSES = 25
_MAX_CLASSES_WITH_NUMBERS = 10
_MAX_HORIZONTAL_LABELS = 4
_DARK_CELL_SHARE = 0.6


def _summary(result: Evaluation) -> Iterator[TextTable]:
    if result.confusion and len(result.confusion.labels) <= BRIEF_ROWS:
        yield confusion_matrix(result.confusion)
    elif result.confusion and (mistakes := _mistakes(result.confusion, _BRIEF_MISTAKES)).rows:
        yield mistakes
    if result.per_class:
        yield class_table(result.per_class, BRIEF_ROWS)


def _parts(result: Evaluation) -> Parts:
    parts: Parts = {}
    if result.confusion:
        parts |= confusion_parts(result.confusion)
        if (mistakes := _mistakes(result.confusion, _FULL_MISTAKES)).rows:
            parts["mistakes"] = mistakes
    if result.per_class:
        parts["classes"] = class_table(result.per_class, FULL_ROWS)
    return parts


def confusion_parts(confusion: Confusion) -> Parts:
    chart = Chart("Confusion matrix", "", partial(_draw_confusion, confusion), on_page=False)
    return {"matrix": confusion_matrix(confusion), "confusion": chart}


def _mistakes(confusion: Confusion, most: int) -> TextTable:
    rows = [
        [str(actual), str(predicted), amount(weight), percent(share)]
        for actual, predicted, weight, share in confusion.most_confused(most)
    ]
    return TextTable("Most confused", ["actual", "taken for", "rows", "of its class"], rows, "<<>>")


def confusion_matrix(confusion: Confusion) -> TextTable:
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


def class_table(classes: list[ClassResult], max_rows: int) -> TextTable:
    caption = ""
    if len(classes) > max_rows:
        caption = f"The weakest of {len(classes):,} classes."
        present = [each for each in classes if each.rows]
        classes = sorted(present, key=lambda each: each["f1"].value)[:max_rows]
    header = ["class", "rows", *classes[0].metrics]
    rows = [
        [str(each.label), f"{each.rows:,}", *map(cell, each.metrics.values())] for each in classes
    ]
    return TextTable("Classes", header, rows, "<><<<", caption)


def _draw_confusion(confusion: Confusion, axes: Axes) -> None:
    shown = confusion.worst(_MAX_CLASSES)
    labels = [axis_label(label) for label in shown.labels]
    shares = np.array(confusion.shares(shown.labels))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(labels) <= _MAX_CLASSES_WITH_NUMBERS:
        for (row, column), weight in np.ndenumerate(np.array(shown.matrix)):
            colour = "white" if shares[row, column] > _DARK_CELL_SHARE else "black"
            axes.text(column, row, amount(weight), ha="center", va="center", color=colour)
    rotation = 90 if len(labels) > _MAX_HORIZONTAL_LABELS else 0
    axes.set_xticks(range(len(labels)), labels, rotation=rotation)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted", ylabel="Actual")
    axes.grid(False)


CLASSES = Topic("Classes, and what they are taken for", _parts, _summary)
