"""Groups alerts into incidents, and sums those up in the verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from scorewell.errors import plural
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import (
    ALERT_KINDS,
    ALL_ROWS,
    NAMED_COLUMNS,
    Alert,
    Incident,
    Topic,
    Window,
    leading,
    ongoing,
)
from scorewell.results.values import Estimate
from scorewell.verbs.monitoring.performance import plainly_worse

# These two are judgements.
_MAX_QUIET_WINDOWS = 1
"""An incident goes on across this many windows without an alert, which may be mere misses."""
_ENOUGH_LABELS = 0.9
"""A window with this share of the labels of the one that showed a fall could show it too."""
_DATA_FIRST = "check the data before the model"
"""The advice while data quality alerts too, since retraining does not mend a broken column."""


class _Standing(NamedTuple):
    """What can be said of performance when it has raised no alert."""

    holds: bool
    clause: str


def incidents(
    alerts: Sequence[Alert], windows: Sequence[Window], reference: Mapping[Metric, Estimate]
) -> list[Incident]:
    """One incident for each run of alerts of one kind and subject. The worst comes first."""

    def priority(incident: Incident) -> tuple[bool, int, int, float]:
        drift = windows[incident.last].drift.get(incident.subject, 0)
        return not incident.ongoing, ALERT_KINDS.index(incident.kind), -incident.last, -drift

    return sorted(
        (_incident(run, windows, reference) for run in _runs(alerts, windows)), key=priority
    )


def _runs(alerts: Sequence[Alert], windows: Sequence[Window]) -> list[list[Alert]]:
    """The alerts of each kind and subject, split at quiet spells. Empty windows are not counted."""
    position = list(accumulate(window.rows > 0 for window in windows))
    by_topic: dict[Topic, list[Alert]] = defaultdict(list)
    for alert in alerts:
        by_topic[alert.kind, alert.subject, alert.segment].append(alert)
    runs = []
    for topic_alerts in by_topic.values():
        runs.append([topic_alerts[0]])
        for previous, alert in pairwise(topic_alerts):
            quiet_windows = position[alert.window] - position[previous.window] - 1
            if quiet_windows > _MAX_QUIET_WINDOWS:
                runs.append([])
            runs[-1].append(alert)
    return runs


def _incident(
    run: Sequence[Alert], windows: Sequence[Window], reference: Mapping[Metric, Estimate]
) -> Incident:
    latest = run[-1]

    def still_worse(window: Window) -> bool:
        """A fall that has lasted is not over just because it no longer alerts."""
        return (
            len(run) > 1
            and latest.segment is None
            and any(
                plainly_worse(metric, before, window.metrics[metric.name])
                for metric, before in reference.items()
                if metric.name == latest.subject and window.metrics
            )
        )

    if latest.kind in ("performance", "calibration"):
        # Windows that are still short of labels cannot show that a fall is over.
        enough = _ENOUGH_LABELS * windows[latest.window].labelled
        later = [window for window in windows[latest.window + 1 :] if window.finished]
        telling = (each for each in later if not (each.selective or still_worse(each)))
        goes_on = not any(window.conclusive or window.labelled >= enough for window in telling)
    else:
        goes_on = latest.window >= (_newest_finished(windows) or 0)
    return Incident(
        run[0].window,
        latest.window,
        latest.kind,
        latest.subject,
        latest.message,
        goes_on,
        latest.segment,
    )


def _newest_finished(windows: Sequence[Window]) -> int | None:
    """The index of the newest finished window that has rows."""
    for window in reversed(windows):
        if window.finished and window.rows:
            return window.index
    return None


def _newest_measured(windows: Sequence[Window]) -> int | None:
    """The index of the newest finished window that has a metric with an interval."""
    for window in reversed(windows):
        has_interval = any(metric.low is not None for metric in window.metrics.values())
        if window.finished and has_interval and not window.selective:
            return window.index
    return None


def verdict(
    incidents: Sequence[Incident], windows: Sequence[Window], reference: Mapping[Metric, Estimate]
) -> str:
    """The most serious thing that is going on, and where to look."""
    newest, measured = _newest_finished(windows), _newest_measured(windows)

    def since(some: Sequence[Incident]) -> str:
        return f"since {windows[min(incident.first for incident in some)].start}"

    def latest_alert(some: Sequence[Incident]) -> str:
        window, message = windows[some[0].last], some[0].undated(windows)
        return message if window.name == ALL_ROWS else f"In {window.phrase}: {message}"

    falls, shortfalls = ongoing(incidents, "performance"), ongoing(incidents, "volume")
    surprises = ongoing(incidents, "calibration")
    estimated_falls = ongoing(incidents, "estimated-performance")
    drifts, faults = ongoing(incidents, "feature", "prediction"), ongoing(incidents, "data-quality")
    hints = _where_to_look(drifts, faults)
    if shortfalls:
        also = f" Performance also fell {since(falls)}." if falls else ""
        lead = f"Data is missing {since(shortfalls)}; check the pipeline."
        return f"{lead} {latest_alert(shortfalls)}{also}{hints}"
    if newest is None:
        return "No window has finished yet, so nothing has been checked."
    if falls:
        advice = _DATA_FIRST if faults else "consider retraining"
        return f"Performance fell {since(falls)}; {advice}. {latest_alert(falls)}{hints}"
    if surprises:
        lead = f"Outcomes have parted from the predictions {since(surprises)}"
        advice = _DATA_FIRST if faults else "recalibrate or retrain"
        return f"{lead}; {advice}. {latest_alert(surprises)}{hints}"
    if estimated_falls:
        return (
            f"Performance may have fallen {since(estimated_falls)}; labels will tell. "
            f"{latest_alert(estimated_falls)}{hints}"
        )
    standing = _standing(windows, newest, measured, reference)
    if changes := leading(incidents):
        conjunction = "but" if standing.holds else "and"
        change = "look faulty" if faults else "moved"
        return f"Inputs {change} {since(changes)}, {conjunction} {standing.clause}.{hints}"
    text = f"No change that matters shows in the newest window, and {standing.clause}."
    if incidents:
        text += f" The {plural(len(incidents), 'earlier incident')} ended."
    return text


def _where_to_look(drifts: Sequence[Incident], faults: Sequence[Incident]) -> str:
    text = ""
    if drifts:
        text += f" Moved most: {_subjects(drifts)}."
    if faults:
        text += f" Check the data in {_subjects(faults)}."
    return text


def _subjects(some: Sequence[Incident]) -> str:
    """The first few columns, each with its segment."""
    named = list(
        dict.fromkeys(
            f"{each.subject!r} where {each.segment}" if each.segment else repr(each.subject)
            for each in some
        )
    )
    shown, more = ", ".join(named[:NAMED_COLUMNS]), len(named) - NAMED_COLUMNS
    return f"{shown} and {more:,} more" if more > 0 else shown


def _standing(
    windows: Sequence[Window],
    newest: int,
    measured: int | None,
    reference: Mapping[Metric, Estimate],
) -> _Standing:
    if windows[newest].selective and measured is None:
        return _Standing(False, "the labels are too selective to show performance")
    if measured is None and not any(each.finished and each.labelled for each in windows):
        return _Standing(False, "performance cannot be measured without labelled predictions")
    too_few = _Standing(False, "the labels are too few to show how the model performs")
    if measured is None:
        return too_few
    window = windows[measured]
    for metric, before in reference.items():
        after = window.metrics[metric.name]
        if plainly_worse(metric, before, after):
            worse = f"{metric.title} is worse in {window.phrase}, at {after} against {before}"
            why = "by too little or too briefly" if window.conclusive else "not yet clearly enough"
            return _Standing(False, f"{worse}, though {why} for an alert")
    if not window.conclusive and window.labelled < _ENOUGH_LABELS * window.rows:
        return too_few
    if not window.conclusive:
        metric, before = next(iter(reference.items()))
        figures = f"{metric.title} is {window.metrics[metric.name]} against {before}"
        return _Standing(False, f"the rows are too few to judge performance: {figures}")
    if measured == newest:
        return _Standing(True, "performance holds")
    last = window.phrase
    return _Standing(True, f"performance held up to {last}, the last with labels that show it")
