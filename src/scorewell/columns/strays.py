"""Predicted labels that are no class, or are missing and count as wrong."""

from collections.abc import Sequence
from typing import NamedTuple

from scorewell.aliases import Label
from scorewell.columns.classes import class_places
from scorewell.columns.facts import ColumnFacts
from scorewell.columns.labels import MISSING
from scorewell.columns.survey import Survey

EXAMPLES = 3


class Strays(NamedTuple):
    """Each is a mistake. Among encoded predictions, they share the code after the last class's."""

    rows: int
    among: int
    """The number of rows that were not dropped."""
    distinct: int
    examples: tuple[Label, ...]
    """The commonest."""
    missing: int = 0
    """How many of the `rows` have no answer at all."""

    @staticmethod
    def of(survey: Survey, classes: Sequence[Label]) -> "Strays | None":
        if survey.pred is None or survey.pred.counts is None:
            return None
        counts = stray_counts(survey.pred, classes)
        missing = survey.rows - sum(survey.pred.counts.values())
        if not (counts or missing):
            return None
        commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:EXAMPLES]
        rows = sum(counts.values()) + missing
        return Strays(rows, survey.rows, len(counts), tuple(commonest), missing)


def stray_counts(pred: ColumnFacts, classes: Sequence[Label]) -> dict[Label, int]:
    """The rows of each predicted label that spells none of the classes."""
    places = zip((pred.counts or {}).items(), class_places(pred.labels, classes), strict=True)
    return {label: rows for (label, rows), place in places if place == MISSING}
