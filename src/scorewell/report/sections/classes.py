"""Each class's figures from the weakest, and which classes are taken for which."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from math import ceil

from rich.cells import cell_len

from scorewell.checks.natural_counts import MOST_CLASSES, ROWS_IN_A_CLASS
from scorewell.errors import listing, plural
from scorewell.report.parts import (
    BRIEF_ROWS,
    FULL_ROWS,
    MOST_RANGES,
    KeyFigure,
    Parts,
    Range,
    Ranges,
    TextTable,
    cell,
)
from scorewell.report.sections import Topic
from scorewell.report.sections.matrices import NO_CLASS, matrix_chart, matrix_table
from scorewell.results.confusion import Confusion
from scorewell.results.evaluation import Evaluation
from scorewell.wording import amount, class_name, percent

# These are judgements of what a reader can take in.
_MATRIX_CLASSES = 12
_MATRIX_CLASSES_OF_MANY = 10
_CHART_RATINGS = 15
_FULL_MISTAKES = 8
_SCATTERED = 3
"""A class that is taken equally often for so many others has no main mistake."""
_LINES_ON_A_SCREEN = 26
_LINE_CHARACTERS = 52
"""Beside a range's figures, on a desk's first screen."""


def weakest_first(result: Evaluation) -> list[int]:
    """The places of the classes that have rows, from the lowest recall.

    Among many, those with very few rows follow the others that have mistakes, as they show little.
    """
    classes = list(result.per_class)
    present = [place for place, each in enumerate(classes) if each.rows and each.share]
    recalls = {place: classes[place].metrics["recall"].value for place in present}
    if len(present) <= MOST_CLASSES:
        return sorted(present, key=lambda place: recalls[place])

    def standing(place: int) -> tuple[bool, bool, float, int]:
        rows = classes[place].rows
        return recalls[place] == 1, rows < ROWS_IN_A_CLASS, recalls[place], -rows

    return sorted(present, key=standing)


def _order_caption(result: Evaluation, shown: int, present: int) -> str:
    caption = "The lowest recall comes first."
    if shown < present:
        caption = f"The {shown} classes with the lowest recall, of {present:,}."
    if present > MOST_CLASSES and any(0 < c.rows < ROWS_IN_A_CLASS for c in result.per_class):
        caption += f" Those with under {ROWS_IN_A_CLASS} rows come after the others with mistakes."
    return caption + (" The figures are cross-fitted." if result.cross_fitted else "")


def _main_mistake(confusion: Confusion, place: int) -> tuple[int | None, float] | None:
    """The commonest, unless the class has none, or many that are all as common."""
    mistakes = confusion.taken_for(place)
    is_scattered = len(mistakes) >= _SCATTERED and mistakes[0][1] == mistakes[-1][1]
    return mistakes[0] if mistakes and not is_scattered else None


def _taken_for(result: Evaluation, place: int) -> str:
    """Such as "cat (12 of 40 rows)", or nothing for a class with no mistakes."""
    confusion = result.confusion
    assert confusion is not None
    if not (main := _main_mistake(confusion, place)):
        takers = len(confusion.taken_for(place))
        return f"{takers:,} different classes" if takers else ""
    (taker, weight), whole = main, confusion.class_weights[place]
    name = NO_CLASS if taker is None else str(confusion.labels[taker])
    if whole != result.per_class[place].rows or result.cross_fitted:
        return f"{name} ({percent(weight / whole)} of its rows)"
    return f"{name} ({amount(weight)} of {plural(int(whole), 'row')})"


def on_one_screen(rows: list[Range]) -> list[Range]:
    """As many of the first rows as fit, and at least one. Each has a line for its track."""
    lines = (1 + ceil(cell_len(f"{row.name} {row.remark}") / _LINE_CHARACTERS) for row in rows)
    fitting = sum(total <= _LINES_ON_A_SCREEN for total in accumulate(lines))
    return rows[: max(fitting, 1)]


def _ranges(result: Evaluation, order: list[int]) -> Ranges:
    rows = []
    for place in order[:MOST_RANGES]:
        each, taken_for = result.per_class[place], _taken_for(result, place)
        remark = f"taken for {taken_for}" if taken_for else ""
        rows.append(Range(str(each.label), each["recall"], remark))
    rows = on_one_screen(rows)
    caption = _order_caption(result, len(rows), len(order))
    measure = "recall: the share of its rows that are right"
    return Ranges("The weakest classes", caption, measure, rows)


def _class_table(result: Evaluation, order: list[int], brief: bool) -> TextTable:
    shown = order[: BRIEF_ROWS if brief else FULL_ROWS]
    classes = [result.per_class[place] for place in shown]
    columns = {
        "class": [str(each.label) for each in classes],
        "rows": [f"{each.rows:,}" for each in classes],
    }
    for name in ["recall"] if brief else ["recall", "precision", "f1"]:
        columns[name] = [cell(each[name]) for each in classes]
    if len(result.per_class) > 2:
        columns["most often taken for"] = [_taken_for(result, place) for place in shown]
    caption = _order_caption(result, len(shown), len(order))
    return TextTable.of_columns("Classes", columns, "<>" + "<" * (len(columns) - 2), caption)


def absent_table(result: Evaluation, noun: str) -> Parts:
    absent = [each.label for each in result.per_class if not each.share]
    if not absent:
        return {}
    rows = [[f"{len(absent):,} of {len(result.per_class):,}", listing(absent, FULL_ROWS)]]
    return {"absent": TextTable(f"{noun} with no rows", ["", ""], rows, "<<")}


def class_parts(result: Evaluation, with_ranges: bool = True) -> Parts:
    order = weakest_first(result)
    parts: Parts = {"weakest": _ranges(result, order)} if with_ranges else {}
    parts["classes"] = _class_table(result, order, brief=False)
    return parts | absent_table(result, "Classes")


def _in_matrix(result: Evaluation, confusion: Confusion, in_order: bool) -> list[int]:
    """Every class of few. Of many, the weakest, each followed by the one that it is taken for."""
    if len(confusion.labels) <= _MATRIX_CLASSES:
        return list(range(len(confusion.labels)))
    places: list[int | None] = []
    for place in weakest_first(result)[:_MATRIX_CLASSES_OF_MANY]:
        main = _main_mistake(confusion, place)
        places += [place, main[0] if main else None]
    kept = [place for place in dict.fromkeys(places) if place is not None][:_MATRIX_CLASSES_OF_MANY]
    return sorted(kept) if in_order else kept


def _mistakes(confusion: Confusion) -> TextTable:
    rows = [
        [str(actual), str(predicted), amount(weight), percent(share)]
        for actual, predicted, weight, share in confusion.most_confused(_FULL_MISTAKES)
    ]
    header = ["actual", "taken for", "rows", "of its class"]
    return TextTable("The commonest mistakes", header, rows, "<<>>")


def _summary(result: Evaluation) -> Iterator[TextTable]:
    if confusion := result.confusion:
        if len(confusion.labels) <= BRIEF_ROWS:
            yield matrix_table(confusion, list(range(len(confusion.labels))))
        yield _class_table(result, weakest_first(result), brief=True)


def _parts(result: Evaluation, in_order: bool = False) -> Parts:
    if not (confusion := result.confusion):
        return {}
    places, size = _in_matrix(result, confusion, in_order), len(confusion.labels)
    whole_scale = in_order and size <= _CHART_RATINGS
    drawn = list(range(size)) if whole_scale else places
    parts: Parts = {
        "confusion": matrix_chart(confusion, drawn, on_page=whole_scale),
        "matrix": matrix_table(confusion, places),
    }
    if size > _MATRIX_CLASSES and (mistakes := _mistakes(confusion)).rows:
        parts["mistakes"] = mistakes
    return parts | class_parts(result)


def _figures(result: Evaluation) -> Iterator[KeyFigure]:
    """The weakest class is named even where a finding's chart has the first screen."""
    if result.confusion:
        weakest = result.per_class[weakest_first(result)[0]]
        value, interval = weakest["recall"].texts()
        if weakest["recall"].value < 1:
            yield KeyFigure("lowest recall", value, [interval, class_name(weakest.label)])


CLASSES = Topic("Classes, and what they are taken for", _parts, _summary, _figures)
RATINGS = Topic("Ratings, and what they are taken for", partial(_parts, in_order=True), _summary)
