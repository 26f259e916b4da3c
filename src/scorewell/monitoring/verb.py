"""The `monitor` verb."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from scorewell.aliases import Array, Label, Task
from scorewell.errors import InputError
from scorewell.evaluation.options import Options
from scorewell.inference.intervals import estimates
from scorewell.inputs.rows import Rows
from scorewell.metrics import formulas
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.definition import Metric
from scorewell.monitoring import performance
from scorewell.monitoring.drift import MOVED, column_alerts, histograms, moved
from scorewell.monitoring.logs import Logs, read_logs
from scorewell.monitoring.verdict import incidents, verdict
from scorewell.monitoring.windows import Windows, cut
from scorewell.results.monitoring import Alert, AlertKind, Monitoring, Window
from scorewell.results.values import Estimate, Finding
from scorewell.sources.names import FileOptions
from scorewell.summaries.bundle import summarise
from scorewell.wording import number, title

UNITS = 256
_USUAL = {
    "binary": ("roc_auc", "balanced_accuracy"),
    "multiclass": ("accuracy", "balanced_accuracy"),
    "regression": ("rmse", "mae"),
}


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
    tables = {"reference": reference, "current": current, "outcomes": outcomes}
    logs = read_logs(tables, names, FileOptions(encoding, sheet, date_order), options)
    cuts = cut(logs.count, logs.times, every, until)
    sizes = np.diff(cuts.edges)
    windows = [
        Window(index, name, int(sizes[index]), 0, bool(cuts.finished[index]))
        for index, name in enumerate(cuts.names)
    ]
    ready = cuts.finished & (sizes > 0)
    alerts = _drift(logs, cuts, ready, windows)
    before, findings = _performance(logs, cuts, ready, windows, alerts, options)
    alerts.sort(key=lambda alert: alert.window)
    found = incidents(alerts, windows)
    return Monitoring(
        verdict=verdict(found, windows),
        findings=findings,
        rows=logs.count,
        reference_rows=logs.reference_rows,
        reference=before,
        windows=windows,
        alerts=alerts,
        incidents=found,
        confidence=confidence,
        notes=logs.notes,
        options=options.recorded() | ({} if every is None else {"every": every}),
        sources=logs.paths,
        _inputs=[str(Path(path).resolve()) for path in logs.paths],
    )


def _drift(logs: Logs, cuts: Windows, ready: Array, windows: list[Window]) -> list[Alert]:
    kinds: dict[AlertKind, Any] = {"prediction": logs.predictions, "feature": logs.features}
    columns = len(logs.predictions) + logs.feature_count
    alerts: list[Alert] = []
    for kind, pairs in kinds.items():
        for before, after in pairs:  # Features may be read only now, one at a time.
            found = histograms(before, after, cuts)
            with np.errstate(all="ignore"):
                alerts += column_alerts(found, kind, columns, ready)
                sizes = moved(found, found.windows).size * MOVED
            for index in np.flatnonzero(np.isfinite(sizes)):
                windows[index].drift[found.name] = round(float(sizes[index]), 6)
    return alerts


def _watched(rows: Rows, options: Options) -> list[Metric]:
    chosen = options.chosen(rows)
    if options.metrics is None:
        return [metric for name in _USUAL[rows.task] for metric in chosen if metric.name == name]
    if odd := [m.name for m in chosen if m.better == "zero" or m.formula is formulas.max_error]:
        raise InputError(f"{odd[0]!r} cannot be tested for getting worse; watch another metric")
    return chosen


def _performance(
    logs: Logs,
    cuts: Windows,
    ready: Array,
    windows: list[Window],
    alerts: list[Alert],
    options: Options,
) -> tuple[dict[str, Estimate], list[Finding]]:
    """Fill in the windows' metrics and add their alerts. Returns the reference's, and findings."""
    if logs.reference is None:
        return {}, []
    watched, reference = (
        _watched(logs.reference, options),
        summarise(logs.reference, seed=options.seed),
    )
    before = {m.name: estimates(m, reference, options.confidence)[0] for m in watched}
    starts = {m.name: performance.track(m, reference, np.array([0]), 1) for m in watched}
    if logs.rows is None:
        return before, []
    rows, labelled, edges = logs.rows, logs.labelled[logs.predicted], cuts.edges
    if cuts.order is not None or len(rows) < logs.count:
        order = np.arange(logs.count) if cuts.order is None else cuts.order
        kept = logs.predicted[order]
        places = (logs.predicted.cumsum() - 1)[order[kept]]
        rows, labelled, edges = (
            rows.take(places),
            labelled[places],
            np.append(0, kept.cumsum())[edges],
        )

    actual = {}
    counts = np.array([np.count_nonzero(labelled[a:b]) for a, b in pairwise(edges)])
    if len(used := np.flatnonzero(counts)):
        groups = np.repeat(np.arange(len(used), dtype=np.int32), counts[used])
        # Units do not depend on the number of windows, so later rows change no earlier interval.
        known = rows if labelled.all() else rows.take(labelled)
        summaries = summarise(known, None, groups, options.seed, units=UNITS)

        for metric in watched:
            for index, found in zip(
                used.tolist(), estimates(metric, summaries, options.confidence), strict=True
            ):
                windows[index].metrics[metric.name] = found
            actual[metric.name] = performance.track(metric, summaries, used, len(windows))
            alerts += performance.performance_alerts(
                metric, starts[metric.name], actual[metric.name], len(watched), ready
            )

    for index in used.tolist():
        sure = [
            performance.conclusive(m, before[m.name], windows[index].metrics[m.name])
            for m in watched[:1]
        ]
        windows[index] = replace(windows[index], labelled=int(counts[index]), conclusive=any(sure))

    metric = METRICS[_USUAL[rows.task][0]]
    if metric not in watched or rows.score is None or before[metric.name].low is None:
        return before, []
    start = starts[metric.name]
    guess = performance.estimated(logs.reference, start.value[0], rows, edges, options.seed)
    alerts += performance.estimate_alerts(metric, start.value[0], guess, ready)
    for window, each in zip(
        windows, performance.as_estimates(guess, start, options.confidence), strict=True
    ):
        window.estimated.update({metric.name: each} if each else {})
    odd = performance.disagreements(start, actual[metric.name], guess, ready) if actual else []
    return before, [_concept_change(metric, [windows[index] for index in odd])] if odd else []


def _concept_change(metric: Metric, windows: list[Window]) -> Finding:
    last = windows[-1]
    return Finding(
        "concept-change",
        "warning",
        f"The relation between inputs and outcome changed, first in window {windows[0].index}. In "
        f"window {last.index} the scores alone estimated {title(metric.name)} at "
        f"{number(last.estimated[metric.name].value)}, but the labels show "
        f"{last.metrics[metric.name]}. Do not rely on the estimate until the model is refitted.",
    )
