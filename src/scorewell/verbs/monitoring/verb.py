"""The `monitor` verb."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Literal

import numpy as np

from scorewell.aliases import Array, Data, Label
from scorewell.errors import InputError, option
from scorewell.io.tables import CachedTable, open_table
from scorewell.metrics.definition import Metric
from scorewell.results.files import full_paths
from scorewell.results.monitoring import Alert, Monitoring
from scorewell.results.values import Finding
from scorewell.schema.options import Options, parse_memory
from scorewell.schema.request import Request
from scorewell.verbs.monitoring import label_free
from scorewell.verbs.monitoring.drift import column_alerts
from scorewell.verbs.monitoring.measuring import Measures
from scorewell.verbs.monitoring.performance import performance_alerts
from scorewell.verbs.monitoring.reference import read_reference
from scorewell.verbs.monitoring.stretches import stretches
from scorewell.verbs.monitoring.verdict import incidents, verdict
from scorewell.verbs.monitoring.windows import Windows, cut
from scorewell.wording import number


def monitor(
    reference: Data,
    current: Data,
    *,
    y_true: str | None = None,
    y_pred: str | None = None,
    y_score: str | Sequence[str] | None = None,
    features: str | Sequence[str] | None = None,
    time: str | None = None,
    every: int | str | None = None,
    until: str | datetime | None = None,
    outcomes: Data = None,
    key: str | None = None,
    task: str | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    threshold: float | None = None,
    metrics: Sequence[str | Metric] | None = None,
    missing: Literal["error", "drop"] = "error",
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    memory: int | str = "1GiB",
) -> Monitoring:
    """Check prediction logs against a reference period, window by window.

    Args:
        reference: A frame or files from a time when the model was known to be good.
        current: The logs since. A row without a true value is pending.
        features: The columns to check for drift. By default all the others, except ids and times.
        time: The column that orders the logs.
        every: A window's number of rows, or a period such as `"1w"`.
        until: When the logs are complete up to, such as `"now"`. It finishes the last window.
        outcomes: A frame or files of true values that came later, joined by the column `key`.
        metrics: What to watch, in place of the usual two.
        missing: For the reference.
        memory: Logs that would need more than this are read a few windows at a time.

    The other arguments are those of `evaluate`. Columns are given by name.

    >>> rows = {"actual": [0, 0, 1, 1] * 50, "score": [0.1, 0.6, 0.4, 0.9] * 50}
    >>> monitor(rows, rows, every=100).alerts
    []
    """
    arguments = locals()
    options, request = Options.among(arguments), Request.among(arguments)
    if (outcomes is None) != (key is None):
        raise InputError(f"{option('outcomes')} and {option('key')} go together; pass both")

    def opened(data: Data) -> CachedTable:
        return open_table(data, request.files, suits=lambda _: False)

    before, logs = opened(reference), opened(current)
    late = None if outcomes is None else opened(outcomes)
    known = read_reference(before, request, options)
    notes = list(known.notes)
    if known.truth and not late and known.truth.casefold() not in map(str.casefold, logs.names):
        notes.append(f"The logs have no column {known.truth!r}, so every row is pending.")

    def cutter(rows: int, times: Array | None, earlier: int, last: bool) -> Windows:
        return cut(rows, times, every, until if last else None, earlier)

    measures = Measures(known, options)
    with closing(stretches(known, logs, late, cutter, parse_memory(memory), date_order)) as parts:
        for stretch, cuts in parts:
            measures.add(stretch, cuts)
    windows = measures.windows
    ready = np.array([window.finished and window.rows > 0 for window in windows])
    with np.errstate(all="ignore"):
        alerts = sorted(_alerts(measures, ready), key=lambda alert: alert.window)
    continuing = incidents(alerts, windows)
    paths = [*before.paths, *logs.paths]
    if late:
        paths += late.paths
    recorded = options.recorded()
    if every is not None:
        recorded["every"] = every
    return Monitoring(
        verdict=verdict(continuing, windows, measures.before),
        findings=list(_concept_change(measures, ready)),
        rows=sum(window.rows for window in windows),
        reference_rows=next(iter(known.columns.values())).shape[0],
        reference={metric.name: estimate for metric, estimate in measures.before.items()},
        windows=windows,
        alerts=alerts,
        incidents=continuing,
        confidence=confidence,
        notes=notes,
        options=recorded,
        sources=paths,
        _inputs=full_paths(paths),
    )


def _alerts(measures: Measures, ready: Array) -> Iterator[Alert]:
    columns, starts = measures.columns(), measures.starts
    for kind, counted in columns:
        yield from column_alerts(counted, kind, len(columns), ready)
    for metric, start in starts.items():
        measured, confidence = measures.measured(metric), measures.options.confidence
        yield from performance_alerts(metric, start, measured, len(starts), ready, confidence)
    if estimable := measures.estimable:
        value = measures.before[estimable].value
        yield from label_free.estimate_alerts(estimable, value, measures.estimated(), ready)


def _concept_change(measures: Measures, ready: Array) -> Iterator[Finding]:
    metric = measures.estimable
    if metric is None:
        return
    contradicting = label_free.disagreements(
        measures.starts[metric], measures.measured(metric), measures.estimated(), ready
    )
    if contradicting:
        latest = measures.windows[max(contradicting)]
        yield Finding(
            "concept-change",
            "warning",
            "The relation between inputs and outcome changed, first in window "
            f"{min(contradicting)}. In window {latest.index} the scores alone estimated "
            f"{metric.title} at {number(latest.estimated[metric.name].value)}, but the labels show "
            f"{latest.metrics[metric.name]}. Do not rely on the estimate until the model is "
            "refitted.",
        )
