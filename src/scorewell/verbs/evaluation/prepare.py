"""From gathered columns to the rows that count, and their summaries."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.thresholds import apply_rule
from scorewell.columns.column import Column, check_lengths
from scorewell.columns.labels import look_up
from scorewell.columns.reading import read_rows
from scorewell.columns.rows import Rows, missing_rows, take_context
from scorewell.errors import InputError, option, plural
from scorewell.io.gather import Gathered, Request
from scorewell.results.files import full_paths
from scorewell.results.values import Finding
from scorewell.summaries.bundle import Summaries, summarise
from scorewell.verbs.evaluation.options import Options

MOST_GROUPS = 10_000
MOST_CELLS = 200_000
"""The most groups times classes."""


def group_codes(column: Column, classes: int) -> tuple[Array, list[Any]]:
    """Each row's group, and the groups' values. Rows without a value are a group of their own."""
    codes, values, complete = column.labels()
    most = min(MOST_GROUPS, MOST_CELLS // max(1, classes))
    if len(values) > most:
        raise InputError(
            f"{column.name} has {len(values):,} different values, and {option('by')} takes at "
            f"most {most:,}; put them in bands first"
        )
    return (
        (codes, values)
        if complete
        else (look_up(np.arange(len(values) + 1), codes), [*values, None])
    )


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
    cluster_names: list[Any] = field(default_factory=list)
    groups: dict[str, tuple[list[Any], Summaries]] = field(default_factory=dict)
    """By column, when the rows are only a sample: the values, and the summaries of every row."""

    def grouped(self, column: Column, seed: int) -> tuple[list[Any], Summaries]:
        if column.name in self.groups:
            return self.groups[column.name]
        codes, values = group_codes(column, len(self.rows.classes))
        return values, self.summarise(seed, codes)

    def without_first(self, count: int) -> "Prepared":
        rest = np.arange(count, len(self.rows))
        return replace(
            self,
            rows=self.rows.take(rest),
            clusters=None if self.clusters is None else self.clusters[rest],
            context=take_context(self.context, rest),
            place=lambda row: self.place(row + count),
        )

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
            "_inputs": full_paths(self.paths),
        }


def needs_batches(request: Request, memory: int, scheduler: str | None) -> bool:
    """Whether an opened request is for a cluster, or for files that would not fit in memory."""
    if request.data is None or not request.by_name():
        if scheduler is not None:
            raise InputError(f"{option('scheduler')} needs data=, and every column given by name")
        return False
    if scheduler is not None or hasattr(request.data, "to_delayed"):
        return True
    return bool(request.data.stored_rows * request.row_bytes() > memory)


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
    clusters, names, _ = columns.cluster.labels() if columns.cluster else (None, [], True)
    prepared = Prepared(
        rows,
        total,
        dropped,
        clusters,
        columns.context,
        gathered.notes,
        gathered.paths,
        place=columns.truth.place,
        cluster_names=names,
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
