"""The `monitor` verb."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

import numpy as np

from scorewell.aliases import Array, Data, Label, Missing
from scorewell.errors import InputError, option, plural
from scorewell.io.tables import CachedTable, files_in, is_empty, without_empty_files
from scorewell.metrics.definition import Metric
from scorewell.results.base import today
from scorewell.results.files import full_paths
from scorewell.results.monitoring import ALL_ROWS, Alert, Monitoring, Window
from scorewell.schema.options import Options, parse_memory
from scorewell.schema.request import Request
from scorewell.verbs.monitoring.profiles import Profile
from scorewell.verbs.monitoring.references import opened, profile_of, watched_metrics
from scorewell.verbs.monitoring.run import Run
from scorewell.verbs.monitoring.sieve import Sieve
from scorewell.verbs.monitoring.stretches import has_no_rows, has_zone, outcome_rows, stretches
from scorewell.verbs.monitoring.tolerances import Tolerances, deciding_kinds
from scorewell.verbs.monitoring.usual import FEWEST_FOR_WEEKS
from scorewell.verbs.monitoring.verdict import incidents, verdict
from scorewell.verbs.monitoring.windows import Windows, cut, present_time

ADVISED_DAYS = 28
"""Of reference, which show each weekday four times."""
FEWEST_MATCHED = 0.5
"""Outcomes go astray if under this part of them, and of the logs' rows, are matched."""
_NO_WINDOW = Window(0, ALL_ROWS, rows=0, labelled=0, finished=True)
_NO_ROWS = Alert(0, "volume", "rows", "The logs have no rows at all.")


def monitor(
    reference: Data | Profile,
    current: Data,
    *,
    y_true: str | Sequence[str] | None = None,
    y_pred: str | Sequence[str] | None = None,
    y_score: str | Sequence[str] | None = None,
    grade: str | Sequence[str] | None = None,
    features: str | Sequence[str] | None = None,
    time: str | None = None,
    sample_weight: str | None = None,
    cluster: str | None = None,
    by: str | Sequence[str] | None = None,
    every: int | str | None = None,
    until: str | datetime | None = None,
    outcomes: Data = None,
    key: str | None = None,
    task: str | None = None,
    positive: Label | None = None,
    labels: Sequence[Label] | None = None,
    quantiles: float | Sequence[float] | None = None,
    logits: bool = False,
    ignore: Label | None = None,
    threshold: float | None = None,
    metrics: Sequence[str | Metric] | None = None,
    tolerance: Mapping[str, float] | None = None,
    fail_on: str | Sequence[str] | None = None,
    name: str | None = None,
    missing: Missing = "error",
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    memory: int | str = "1GiB",
) -> Monitoring:
    """Check prediction logs against a reference period, window by window.

    Each window is tested for worse performance, drift and bad data. The result is a `Monitoring`,
    whose `passed` is false while an alert stands.

    Args:
        reference: A frame or files from a time when the model was known to be good; or its
            `profile`, or the path of a saved one.
        current: The logs since then, as a frame or files. A row's true value may still be missing.
        features: The columns to check for drift. By default all the others, except ids and times.
        time: The column that says when each row happened. The reference should have it too, to show
            how much days differ when all is well.
        by: Columns that put the rows in groups, such as regions. Each group is also watched on its
            own.
        every: The size of each window: a number of rows, or a period such as `"1d"` or `"1w"`. With
            dates it is a week by default.
        until: The time up to which the logs are complete. On a schedule pass `"now"`, so that the
            last window counts as finished, and logs that have stopped raise an alert.
        outcomes: A frame or files of true values that came later, joined by the column `key`.
        key: The column of each row's id. A row that is logged again counts once.
        threshold: The lowest score that counts as positive.
        metrics: The metrics to watch, in place of the usual ones for the task.
        tolerance: The least change that raises an alert, by kind of alert, metric or column, such
            as `{"roc_auc": 0.05, "age": 0.2}`. For a column it is the share of its distribution
            that moves.
        fail_on: The kinds of alert that make `passed` false, such as `["performance"]`; all by
            default.
        name: The model's name, for reports and the Prometheus label `model`. That label is
            otherwise the saved file's name.
        missing: What to do with reference rows that lack a value, as in `evaluate`. Only `"wrong"`
            applies to the logs too.
        memory: Logs that would need more memory than this are read a few windows at a time.

    The other arguments are those of `evaluate`. Columns are given by name.

    >>> rows = {"actual": [0, 0, 1, 1] * 50, "score": [0.1, 0.6, 0.4, 0.9] * 50}
    >>> monitor(rows, rows, every=100).alerts
    []
    """
    arguments = locals()
    options, request = Options.among(arguments), Request.among(arguments)
    deciding, known = deciding_kinds(fail_on), profile_of(reference, request, options)
    options = replace(options, confidence=known.confidence)
    setup, watched = known.setup, watched_metrics(known, options)
    subjects = [*(metric.name for metric in watched), *(norm.name for norm in known.norms.columns)]
    tolerances = Tolerances(tolerance, subjects)
    before = {metric: known.norms.metrics[metric.name].estimate for metric in watched}
    recorded = options.recorded()
    recorded |= {
        key: arguments[key] for key in ("every", "tolerance") if arguments[key] is not None
    }

    def result(
        windows: list[Window], alerts: list[Alert], paths: list[str], **details: Any
    ) -> Monitoring:
        alerts = [_dated(each, windows) for each in sorted(alerts, key=lambda each: each.window)]
        continuing, paths = incidents(alerts, windows, before), [*known.sources, *paths]
        return Monitoring(
            verdict=verdict(continuing, windows, before) + _too_short(known),
            date=today(),
            rows=sum(window.rows for window in windows),
            reference_rows=known.rows,
            reference={metric.name: estimate for metric, estimate in before.items()},
            windows=windows,
            alerts=alerts,
            incidents=continuing,
            fail_on=deciding,
            name=name,
            confidence=known.confidence,
            options=recorded,
            sources=paths,
            _inputs=full_paths(paths),
            **details,
        )

    logs = None
    if not (until and is_empty(current)):
        logs = opened(without_empty_files(current), request, timed="time" in setup.roles)
    if logs is None or (until and has_no_rows(logs, setup)):
        return result([_NO_WINDOW], [_NO_ROWS], [file.label for file in files_in(current)])
    late, late_rows = _outcomes(outcomes, known, request)
    period = None if known.period is None else known.period.view("datetime64[us]")
    sieve = Sieve(period, live=until == "now")
    if sieve.live:
        until = present_time(any(has_zone(logs, name) for name in setup.roles.get("time", ())))

    def cutter(rows: int, times: Array | None, earlier: int, last: bool) -> Windows:
        return cut(rows, times, every, until if last else None, earlier)

    run = Run(known, watched, options)
    parts = stretches(
        setup, logs, late if late_rows else None, cutter, sieve, parse_memory(memory), date_order
    )
    with closing(parts), np.errstate(all="ignore"):
        for stretch, cuts in parts:
            run.add(stretch, cuts)
        if not run.has_rows:
            if sieve.waiting.any():
                cure = f"check {option('time')}"
                raise InputError(f"{logs.label} has no rows with a usable time; {cure}")
            raise InputError("the logs have no rows; check that they are still being written")
        windows = run.windows()
        alerts = run.judge(tolerances)
        alerts += [
            *run.volume_alerts(windows, tolerances),
            *run.dirt_alerts(sieve.waiting, tolerances),
        ]
        alerts += _unmatched(late_rows, run.matched, windows)
        findings = list(run.findings(windows))
    paths = [*logs.paths, *(late.paths if late else ())]
    notes = [
        *known.notes,
        *_unused_until(until, run),
        *_notes(known, logs, late, run.dirty_rows() + sieve.waiting.sum(), sieve),
    ]
    return _with_evidence(result(windows, alerts, paths, findings=findings, notes=notes), run)


def _with_evidence(result: Monitoring, run: Run) -> Monitoring:
    """And the figures that show its incidents."""
    with np.errstate(all="ignore"):
        return replace(
            result,
            distributions=list(run.distributions(result.incidents)),
            histories=list(run.histories(result.incidents)),
            selection=run.whole.selection,
        )


def _outcomes(outcomes: Data, known: Profile, request: Request) -> tuple[CachedTable | None, int]:
    """The table, and its number of rows."""
    if outcomes is None:
        return None, 0
    if not known.setup.one("key"):
        raise InputError(f"{option('outcomes')} and {option('key')} go together; pass both")
    if known.setup.task is None or is_empty(outcomes):
        return None, 0
    table = opened(without_empty_files(outcomes), request)
    return table, outcome_rows(table, known.setup)


def _unmatched(outcomes: int, matched: int, windows: list[Window]) -> Iterator[Alert]:
    ready = [window for window in windows if window.finished and window.rows]
    due = [window.rows for window in windows]
    if matched:  # Rows after the newest labels are pending, and the outcomes may go back further.
        newest = max((window.index for window in windows if window.labelled), default=len(due))
        due = due[: max(newest, 1)]
    if ready and matched < FEWEST_MATCHED * min(outcomes, sum(due)):
        some = f"Only {matched:,}" if matched else "None"
        text = (
            f"{some} of the {outcomes:,} outcomes match a key in the logs; check that both write "
            "the keys alike."
        )
        yield Alert(ready[-1].index, "volume", "outcomes", text)


def _dated(alert: Alert, windows: list[Window]) -> Alert:
    name = windows[alert.window].name
    message = f"{name}: {alert.message}" if name[:1].isdigit() else alert.message
    return replace(alert, date=name, message=message)


def _too_short(known: Profile) -> str:
    if not known.setup.one("time") or known.days >= FEWEST_FOR_WEEKS:
        return ""
    if not known.days:
        lack = "The reference has no times with which to"
    elif known.period is None:
        lack = f"The reference has only {plural(known.days, 'time')}, too few to"
    else:
        lack = f"The reference is too short, at {plural(known.days, 'day')}, to"
    enough = f"{ADVISED_DAYS} {'times' if known.days and known.period is None else 'days'}"
    return f" {lack} show what varies anyway, so alerts may be false: give it {enough} or more."


def _unused_until(until: str | datetime | None, run: Run) -> Iterator[str]:
    if until is not None and not run.has_periods:
        yield (
            f"{option('until')} has no effect, since the windows are not periods of the calendar; "
            "so nothing can show that the logs have stopped."
        )


def _notes(
    known: Profile, logs: CachedTable, late: CachedTable | None, dirty: int, sieve: Sieve
) -> Iterator[str]:
    truth = known.setup.one("y_true")
    if truth and not late and truth.casefold() not in map(str.casefold, logs.names):
        yield f"The logs have no column {truth!r}, so every row is pending."
    if sieve.retried:
        yield f"Left out as logged before: {plural(sieve.retried, 'row')}."
    if dirty:
        yield f"Left out for an unusable time or a conflicting key: {plural(dirty, 'row')}."
