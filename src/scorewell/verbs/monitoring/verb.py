"""The `monitor` verb."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any, Literal

import numpy as np

from scorewell.aliases import Array, Label, Task
from scorewell.errors import InputError, option
from scorewell.io.names import FileOptions
from scorewell.io.tables import open_table
from scorewell.metrics.definition import Metric
from scorewell.results.files import full_paths
from scorewell.results.monitoring import Alert, Monitoring
from scorewell.results.values import Finding
from scorewell.verbs.evaluation.options import Options, parse_memory
from scorewell.verbs.monitoring import performance
from scorewell.verbs.monitoring.drift import column_alerts
from scorewell.verbs.monitoring.measuring import Measures
from scorewell.verbs.monitoring.reference import read_reference
from scorewell.verbs.monitoring.stretches import stretches
from scorewell.verbs.monitoring.verdict import incidents, verdict
from scorewell.verbs.monitoring.windows import Windows, cut
from scorewell.wording import number, title


def monitor(
    reference: Any,
    current: Any,
    *,
    y_true: str | None = None,
    y_pred: str | None = None,
    y_score: str | Sequence[str] | None = None,
    features: str | Sequence[str] | None = None,
    time: str | None = None,
    every: int | str | None = None,
    until: str | datetime | None = None,
    outcomes: Any = None,
    key: str | None = None,
    task: Task | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    threshold: float | None = None,
    metrics: Sequence[str | Metric] | None = None,
    missing: Literal["error", "drop"] = "error",
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str | None = None,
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
    options = Options(
        task,
        positive,
        labels,
        threshold,
        metrics=metrics,
        missing=missing,
        confidence=confidence,
        seed=seed,
    )
    names = {
        "y_true": y_true,
        "y_pred": y_pred,
        "y_score": y_score,
        "features": features,
        "time": time,
        "key": key,
    }
    if (outcomes is None) != (key is None):
        raise InputError(f"{option('outcomes')} and {option('key')} go together; pass both")
    files = FileOptions(encoding, sheet, date_order)
    tables = [
        open_table(data, files, lambda _: False)
        for data in (reference, current, outcomes)
        if data is not None
    ]
    before, logs, late = tables[0], tables[1], tables[2] if outcomes is not None else None
    known = read_reference(before, names, options)
    if known.truth and not late and known.truth.casefold() not in map(str.casefold, logs.names):
        known.notes.append(f"The logs have no column {known.truth!r}, so every row is pending.")

    def cutter(rows: int, times: Array | None, earlier: int, last: bool) -> Windows:
        return cut(rows, times, every, until if last else None, earlier)

    measures = Measures(known, options)
    with closing(stretches(known, logs, late, cutter, parse_memory(memory), date_order)) as parts:
        for columns, cuts in parts:
            measures.add(columns, cuts)
    windows = measures.windows
    ready = np.array([window.finished and window.rows > 0 for window in windows])
    with np.errstate(all="ignore"):
        alerts = sorted(_alerts(measures, ready), key=lambda alert: alert.window)
    found, paths = incidents(alerts, windows), [path for table in tables for path in table.paths]
    return Monitoring(
        verdict=verdict(found, windows),
        findings=list(_concept_change(measures, ready)),
        rows=sum(window.rows for window in windows),
        reference_rows=next(iter(known.columns.values())).shape[0],
        reference=measures.before,
        windows=windows,
        alerts=alerts,
        incidents=found,
        confidence=confidence,
        notes=known.notes,
        options=options.recorded() | ({} if every is None else {"every": every}),
        sources=paths,
        _inputs=full_paths(paths),
    )


def _alerts(measures: Measures, ready: Array) -> Iterator[Alert]:
    columns, watched = measures.columns(), measures.watched
    for kind, counted in columns:
        yield from column_alerts(counted, kind, len(columns), ready)
    for metric in watched:
        before, after = measures.starts[metric.name], measures.track(metric.name)
        yield from performance.performance_alerts(metric, before, after, len(watched), ready)
    if guessed := measures.estimable:
        start = measures.before[guessed.name].value
        yield from performance.estimate_alerts(guessed, start, measures.track(None), ready)


def _concept_change(measures: Measures, ready: Array) -> Iterator[Finding]:
    if not (metric := measures.estimable):
        return
    tracks = measures.starts[metric.name], measures.track(metric.name), measures.track(None)
    if odd := performance.disagreements(*tracks, ready):
        last = measures.windows[odd[-1]]
        yield Finding(
            "concept-change",
            "warning",
            f"The relation between inputs and outcome changed, first in window {odd[0]}. In "
            f"window {last.index} the scores alone estimated {title(metric.name)} at "
            f"{number(last.estimated[metric.name].value)}, but the labels show "
            f"{last.metrics[metric.name]}. Do not rely on the estimate until the model is "
            "refitted.",
        )
