"""Predicted labels that are no class."""

from collections.abc import Sequence
from typing import NamedTuple

from scorewell.aliases import Label
from scorewell.columns.classes import class_places
from scorewell.columns.labels import MISSING
from scorewell.columns.survey import ColumnFacts

EXAMPLES = 3


class Strays(NamedTuple):
    """Each is a mistake. Among encoded predictions, they share the code after the last class's."""

    rows: int
    among: int
    """The number of rows that have any prediction."""
    distinct: int
    examples: tuple[Label, ...]
    """The commonest."""
    missing: int = 0
    """How many of the `rows` have no answer at all."""

    @staticmethod
    def of(pred: ColumnFacts | None, classes: Sequence[Label]) -> "Strays | None":
        if pred is None or not (counts := stray_counts(pred, classes)):
            return None
        commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:EXAMPLES]
        among = sum((pred.counts or {}).values())
        return Strays(sum(counts.values()), among, len(counts), tuple(commonest))


def stray_counts(pred: ColumnFacts, classes: Sequence[Label]) -> dict[Label, int]:
    """The rows of each predicted label that spells none of the classes."""
    places = zip((pred.counts or {}).items(), class_places(pred.labels, classes), strict=True)
    return {label: rows for (label, rows), place in places if place == MISSING}
