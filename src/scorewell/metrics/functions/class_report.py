"""The table of precision, recall and F1 by class."""

from typing import Any

import numpy as np

from scorewell.aliases import ArrayLike
from scorewell.errors import InputError
from scorewell.metrics.functions.arguments import warn
from scorewell.metrics.functions.per_class import Selection, select, three_scores
from scorewell.metrics.functions.targets import Indicators, read_targets

_COLUMNS = ("precision", "recall", "f1-score", "support")

Row = tuple[str, list[Any]]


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
    scores = three_scores(Selection(counts, None), zero_division)
    rows: list[Row] = [(name, cells) for name, *cells in zip(names, *scores, support, strict=False)]

    averages = {f"{how} avg": Selection.of(counts, how) for how in ("micro", "macro", "weighted")}
    if isinstance(targets, Indicators):
        averages["samples avg"] = select(targets, labels, None, "samples")
    totals: list[Row] = [
        (name, [*three_scores(selection, zero_division), support.sum()])
        for name, selection in averages.items()
    ]
    if not isinstance(targets, Indicators) and set(classes) >= set(targets.classes):
        totals[0] = ("accuracy", [None, None, *totals[0][1][2:]])
    return _as_dict(rows + totals) if output_dict else _as_text(rows, totals, digits)


def _as_dict(rows: list[Row]) -> dict[str, Any]:
    return {
        name: cells[2] if cells[0] is None else dict(zip(_COLUMNS, map(float, cells), strict=True))
        for name, cells in rows
    }


def _as_text(rows: list[Row], totals: list[Row], digits: int) -> str:
    width = max(digits, *(len(name) for name, _ in rows + totals))

    def line(name: str, texts: Any) -> str:
        return name.rjust(width) + " " + "".join(f" {text:>9}" for text in texts) + "\n"

    def block(part: list[Row]) -> str:
        return "".join(
            line(name, [*("" if x is None else f"{x:.{digits}f}" for x in scores), support])
            for name, (*scores, support) in part
        )

    return "\n".join([line("", _COLUMNS), block(rows), block(totals)])
