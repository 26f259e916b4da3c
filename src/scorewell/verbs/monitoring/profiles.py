"""A profile: all that monitoring needs of the reference, with none of its rows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.classes import class_codes, distinct_labels
from scorewell.columns.column import Column
from scorewell.errors import InputError, listing, option, plural
from scorewell.io.tables import CachedTable
from scorewell.kernels.threads import parallel_map
from scorewell.metrics.definition import Metric
from scorewell.results.files import PathLike, check_target, write_whole
from scorewell.schema.options import Options
from scorewell.schema.request import Request
from scorewell.tasks.base import Task
from scorewell.verbs.monitoring.bins import Bins
from scorewell.verbs.monitoring.features import is_no_feature
from scorewell.verbs.monitoring.logs import Logs, flat_columns, read_logs, sift
from scorewell.verbs.monitoring.norms import Norms, Watched, learn
from scorewell.verbs.monitoring.selection import Cells, Selection
from scorewell.verbs.monitoring.setup import Setup, settle
from scorewell.verbs.monitoring.sieve import Sieve
from scorewell.verbs.monitoring.volume import Pace
from scorewell.verbs.monitoring.windows import time_order

MOST_SEGMENTS = 50
"""Of one `by` column: its commonest values."""
FEWEST_SEGMENT_ROWS = 30


class Segment(NamedTuple):
    """The rows that have one value of a `by` column."""

    column: str
    value: Label
    norms: Norms

    def __str__(self) -> str:
        return f"{self.column} = {self.value}"


@dataclass(frozen=True, repr=False, eq=False)
class Profile:
    """What is normal, learnt from a reference period. It serves as `monitor`'s reference."""

    setup: Setup
    rows: int
    norms: Norms
    segments: list[Segment]
    days: int
    """How many days, or values of a numeric time, have rows; 0 if it has no times."""
    period: Array | None
    """Its first and its last date, in microseconds."""
    pace: Pace | None
    notes: list[str]
    sources: list[str]
    confidence: float
    """Of its metrics' intervals."""
    own_metrics: list[Metric] = field(default_factory=list)
    """The watched metrics. A saved profile has only their names."""

    def __repr__(self) -> str:
        columns = [*self.setup.roles.get("grade", ()), *(norm.name for norm in self.norms.columns)]
        return f"A profile of {self.rows:,} rows, for the columns {listing(columns)}."

    def save(self, path: PathLike) -> None:
        """Write it to a `.json` file, whose path `monitor` takes as the reference."""
        from scorewell.verbs.monitoring.storage import as_json

        write_whole(check_target(path, self.sources, [".json"]), as_json(self))


def make_profile(table: CachedTable, request: Request, options: Options) -> Profile:
    setup, notes = settle(table, request, options)
    folded = {name.strip().casefold() for name in table.names}
    own = setup.replacing(
        {  # These two may be columns of the logs alone.
            role: [name for name in setup.roles.get(role, ()) if name.strip().casefold() in folded]
            for role in ("time", "key")
        }
    )
    sieve = Sieve()
    sifted = sift(own, table, sieve, request.files.date_order)
    logs = read_logs(own, table, sifted)
    if not len(logs):
        raise InputError(f"{table.label} has no rows with a usable time; check {option('time')}")
    dirt = 0 if sifted.dirt is None else int(sifted.dirt.sum() + sieve.waiting.sum())
    if dirt or sieve.retried:
        rows_lost = plural(dirt + sieve.retried, "row")
        notes.append(f"Left out of the reference for a bad time or a repeated key: {rows_lost}.")
    times = logs.times
    order = time_order(times)
    rows = Selection(np.array([0, len(logs)]), order)

    named = [*setup.predictions, *setup.roles.get("by", ())]
    features = setup.roles.get("features", [])
    if "features" in request.arguments:
        named += features
    left_out = [
        n for n in features if n not in named and is_no_feature(logs.columns[n], times, order)
    ]
    if left_out:
        notes.append(f"Left out as ids or times, or as following the time: {listing(left_out)}.")
    setup = setup.replacing({"features": [name for name in features if name not in left_out]})

    def binned(pair: tuple[str, Column]) -> Watched:
        name, column = pair
        bins = Bins.of(column, name in named, times)
        return Watched(column, bins, bins.values(column), name in setup.predictions)

    names = (*setup.predictions, *setup.roles.get("features", ()))
    flat = [(name, column) for name in names for column in flat_columns(logs.columns[name], name)]
    watched = parallel_map(binned, flat)

    metrics = _watched_metrics(setup.task, options) if setup.task else []
    segments = [
        Segment(
            column, value, learn(logs, rows.where(inside), watched, metrics, options, segment=True)
        )
        for column in setup.roles.get("by", ())
        for value, inside in _segments(logs, column, notes).items()
    ]
    days, period, pace = 0, None, None
    if times is not None:
        times = rows.pick(times)
        days = len(np.unique(Cells.of(times, rows.edges).day))
    if times is not None and times.dtype.kind == "M":
        period, pace = times[[0, -1]].view(np.int64), Pace.of(times)
    norms = learn(logs, rows, watched, metrics, options, segment=False)
    return Profile(
        setup=setup,
        rows=len(logs),
        norms=norms,
        segments=segments,
        days=days,
        period=period,
        pace=pace,
        notes=notes,
        sources=table.paths,
        confidence=options.confidence,
        own_metrics=metrics,
    )


def _segments(logs: Logs, column: str, notes: list[str]) -> dict[Label, Array]:
    """The rows of each value that has enough of them."""
    labels = logs.columns[column].flat().settled().labels()
    values = distinct_labels(labels.classes)
    codes = class_codes(labels, values)
    sizes = np.bincount(codes[codes >= 0], minlength=len(values))
    commonest = np.argsort(-sizes, kind="stable")[:MOST_SEGMENTS]
    kept = sorted(commonest[sizes[commonest] >= FEWEST_SEGMENT_ROWS].tolist())
    if len(kept) < len(values):
        notes.append(
            f"Only {len(kept):,} of the {len(values):,} values of {column!r} have enough rows to "
            "be watched apart."
        )
    return {values[code]: codes == code for code in kept}


def _watched_metrics(task: Task, options: Options) -> list[Metric]:
    chosen = options.metrics_for(task)
    if options.metrics is None:
        return [metric for metric in task.watched_metrics() if not task.lacks(metric)]
    for metric in chosen:
        if not (metric.has_direction or metric.is_promised_share) or metric.inference.untestable:
            raise InputError(
                f"{metric.name!r} cannot be tested for getting worse; watch another metric"
            )
    return chosen
