"""The table of precision, recall and F1 by class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import ArrayLike
from scorewell.errors import InputError
from scorewell.metrics.functions.arguments import warn
from scorewell.metrics.functions.per_class import Selection, precision_recall_f, select
from scorewell.metrics.functions.targets import Indicators, read_targets

_COLUMNS = ("precision", "recall", "f1-score", "support")


class Row(NamedTuple):
    """A line of the report. That of accuracy has only one score, which stands under F1."""

    name: str
    precision: float | None
    recall: float | None
    f1: float
    support: float


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    target_names: ArrayLike = None,
    sample_weight: ArrayLike = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> Any:
    """Precision, recall, F1 and support for each class and on average, as text or a dictionary.

    >>> classification_report(["a", "a", "b"], ["a", "b", "b"], output_dict=True)["b"]
    {'precision': 0.5, 'recall': 1.0, 'f1-score': 0.666..., 'support': 1.0}
    """
    targets = read_targets(y_true, y_pred, sample_weight)
    classes = targets.classes if labels is None else np.asarray(labels).tolist()
    names = list(map(str, classes if target_names is None else target_names))
    if len(names) != len(classes):
        problem = f"there are {len(classes)} classes but {len(names)} target_names"
        if labels is None:
            raise InputError(f"{problem}; pass labels to say which classes they name")
        warn(problem, UserWarning)

    counts = targets.counts_of(labels)
    support = counts.actual.astype(np.int64) if targets.weight is None else counts.actual
    precision, recall, f1 = precision_recall_f(Selection(counts, None), zero_division)
    rows = [Row(*cells) for cells in zip(names, precision, recall, f1, support, strict=False)]

    averages = {f"{how} avg": Selection.of(counts, how) for how in ("micro", "macro", "weighted")}
    if isinstance(targets, Indicators):
        averages["samples avg"] = select(targets, labels, None, "samples")
    totals = []
    for name, selection in averages.items():
        precision, recall, f1 = precision_recall_f(selection, zero_division)
        totals.append(Row(name, precision, recall, f1, support.sum()))
    if not isinstance(targets, Indicators) and set(classes) >= set(targets.classes):
        # Over all classes, the three micro averages are each equal to the accuracy.
        totals[0] = totals[0]._replace(name="accuracy", precision=None, recall=None)
    return _as_dict(rows + totals) if output_dict else _as_text(rows, totals, digits)


def _as_dict(rows: list[Row]) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for row in rows:
        if row.precision is None or row.recall is None:
            report[row.name] = row.f1
        else:
            values = (row.precision, row.recall, row.f1, row.support)
            report[row.name] = dict(zip(_COLUMNS, map(float, values), strict=True))
    return report


def _as_text(rows: list[Row], totals: list[Row], digits: int) -> str:
    """The report in scikit-learn's layout."""
    width = max(digits, *(len(row.name) for row in rows + totals))

    def line(name: str, cells: Sequence[object]) -> str:
        return name.rjust(width) + " " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def row_line(row: Row) -> str:
        scores = (row.precision, row.recall, row.f1)
        texts = ["" if score is None else f"{score:.{digits}f}" for score in scores]
        return line(row.name, [*texts, row.support])

    blocks = [line("", _COLUMNS), "".join(map(row_line, rows)), "".join(map(row_line, totals))]
    return "\n".join(blocks)
