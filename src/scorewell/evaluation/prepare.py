"""From gathered columns to the rows that count, and their summaries."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.diagnosis.thresholds import apply_rule
from scorewell.errors import option, plural
from scorewell.evaluation.options import Options
from scorewell.inputs.columns import Column, check_lengths
from scorewell.inputs.rows import Rows, missing_rows, read_rows
from scorewell.results.values import Finding
from scorewell.sources.gather import Gathered
from scorewell.summaries.bundle import Summaries, summarise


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
    times: Array | None = None
    findings: list[Finding] = field(default_factory=list)
    place: Callable[[int], str] = "row {}".format
    """Where a row is in the caller's input."""

    def summarise(self, seed: int, groups: Array | None = None, classes: int = 0) -> Summaries:
        return summarise(self.rows, self.clusters, groups, seed, classes)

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


def prepare(gathered: Gathered, options: Options) -> Prepared:
    columns, dropped = gathered.columns, 0
    if (gaps := missing_rows(columns, options.missing)) is not None:
        columns, dropped = columns.take(np.flatnonzero(~gaps)), int(gaps.sum())
    check_lengths(columns.truth)
    rows = read_rows(columns, gathered.reading)
    total = len(rows)
    if rows.weight is not None and not rows.weight.all():
        kept = np.flatnonzero(rows.weight)
        rows, columns = rows.take(kept), columns.take(kept)
    clusters = columns.cluster.labels().codes if columns.cluster else None
    prepared = Prepared(
        rows,
        total,
        dropped,
        clusters,
        columns.context,
        gathered.notes,
        gathered.paths,
        place=columns.truth.place,
    )
    if "time" in columns.context:
        prepared = replace(prepared, times=np.asarray(columns.context["time"][0].values))
    return with_threshold(prepared, options)


def with_threshold(prepared: Prepared, options: Options) -> Prepared:
    """Choose the threshold, if the options ask for that."""
    rows, rule = prepared.rows, options.rule()
    if rule and (options.threshold or rows.score is not None):
        rows, findings = apply_rule(rule, rows, prepared.clusters, options.seed)
        return replace(prepared, rows=rows, findings=[*prepared.findings, *findings])
    if rows.classes and rows.pred is None:
        note = f"Pass {option('threshold')} for precision, recall and the confusion matrix."
        return replace(prepared, notes=[*prepared.notes, note])
    return prepared
