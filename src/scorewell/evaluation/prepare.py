"""From gathered columns to the rows that count, and their summaries."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.errors import plural
from scorewell.evaluation.options import Options
from scorewell.inputs.columns import Column, check_lengths
from scorewell.inputs.rows import Rows, missing_rows, read_rows
from scorewell.sources.gather import Gathered
from scorewell.summaries.bundle import Summaries
from scorewell.summaries.units import arrange


@dataclass(frozen=True)
class Prepared:
    """`rows` leaves out those of zero weight, which `total` still counts."""

    rows: Rows
    total: int
    dropped: int = 0
    clusters: Array | None = None
    context: dict[str, list[Column]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)

    def summarise(self, seed: int, groups: Array | None = None, classes: int = 0) -> Summaries:
        """Models given the same `classes` and `seed` have their rows in the same units."""
        rows = self.rows
        if rows.weight is not None:
            # Only the ratios of sampling weights matter, so equal weights are no weights.
            equal = rows.weight.min() == (heaviest := rows.weight.max())
            rows = replace(rows, weight=None if equal else rows.weight / heaviest)
        layout, move = arrange(len(rows), classes or len(rows.classes), groups, self.clusters, seed)
        return Summaries(rows.map(move), layout)

    def provenance(self, options: Options) -> dict[str, Any]:
        """The fields of a result that say how it was made."""
        dropped = [f"Dropped {plural(self.dropped, 'row')} with missing values."] * (
            self.dropped > 0
        )
        return {
            "notes": [*self.notes, *dropped, *self.rows.notes],
            "options": options.recorded(),
            "sources": self.paths,
            "_inputs": [str(Path(path).resolve()) for path in self.paths],
        }


def prepare(gathered: Gathered, missing: str) -> Prepared:
    columns, dropped = gathered.columns, 0
    if (gaps := missing_rows(columns, missing)) is not None:
        columns, dropped = columns.take(np.flatnonzero(~gaps)), int(gaps.sum())
    check_lengths(columns.truth)
    rows = read_rows(columns, gathered.reading)
    total = len(rows)
    if rows.weight is not None and not rows.weight.all():
        kept = np.flatnonzero(rows.weight)
        rows, columns = rows.take(kept), columns.take(kept)
    clusters = columns.cluster.labels().codes if columns.cluster else None
    return Prepared(rows, total, dropped, clusters, columns.context, gathered.notes, gathered.paths)
