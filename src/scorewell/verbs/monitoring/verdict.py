"""Groups alerts into incidents, and sums those up in the verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from scorewell.errors import listing, plural
from scorewell.metrics.definition import Metric
from scorewell.results.monitoring import Alert, AlertKind, Incident, Window
from scorewell.results.values import Estimate
from scorewell.verbs.monitoring.performance import plainly_worse

_WORST_FIRST = ("performance", "estimated-performance", "data-quality", "prediction", "feature")

# These three are judgements.
_MAX_QUIET_WINDOWS = 1
"""An incident goes on across this many windows without an alert, which may be mere misses."""
_ENOUGH_LABELS = 0.9
"""A window with this share of the labels of the one that showed a fall could show it too."""
_MAX_NAMED_COLUMNS = 3


class _Standing(NamedTuple):
    """What can be said of performance when it has raised no alert."""

    holds: bool
    clause: str


def incidents(alerts: Sequence[Alert], windows: Sequence[Window]) -> list[Incident]:
    """One incident for each run of alerts of one kind and subject. The worst comes first."""

    def priority(incident: Incident) -> tuple[bool, int, int, float]:
        drift = windows[incident.last].drift.get(incident.subject, 0)
        return not incident.ongoing, _WORST_FIRST.index(incident.kind), -incident.last, -drift

    return sorted((_incident(run, windows) for run in _runs(alerts, windows)), key=priority)


def _runs(alerts: Sequence[Alert], windows: Sequence[Window]) -> list[list[Alert]]:
    """The alerts of each kind and subject, split at quiet spells. Empty windows are not counted."""
    with_rows = [window.index for window in windows if window.rows]
    position = {index: place for place, index in enumerate(with_rows)}
    by_topic: dict[tuple[AlertKind, str], list[Alert]] = defaultdict(list)
    for alert in alerts:
        by_topic[alert.kind, alert.subject].append(alert)
    runs = []
    for topic_alerts in by_topic.values():
        runs.append([topic_alerts[0]])
        for previous, alert in pairwise(topic_alerts):
            quiet_windows = position[alert.window] - position[previous.window] - 1
            if quiet_windows > _MAX_QUIET_WINDOWS:
                runs.append([])
            runs[-1].append(alert)
    return runs


def _incident(run: Sequence[Alert], windows: Sequence[Window]) -> Incident:
    latest = run[-1]
    if latest.kind == "performance":
        # Windows that are still short of labels cannot show that a fall is over.
        enough = _ENOUGH_LABELS * windows[latest.window].labelled
        later = [window for window in windows[latest.window + 1 :] if window.finished]
        ongoing = not any(window.conclusive or window.labelled >= enough for window in later)
    else:
        ongoing = latest.window == _newest_finished(windows)
    return Incident(
        run[0].window, latest.window, latest.kind, latest.subject, latest.message, ongoing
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
        if window.finished and any(metric.low is not None for metric in window.metrics.values()):
            return window.index
    return None


def verdict(
    incidents: Sequence[Incident], windows: Sequence[Window], reference: Mapping[Metric, Estimate]
) -> str:
    """The most serious thing that is going on, and where to look."""
    newest = _newest_finished(windows)
    if newest is None:
        return "No window has finished yet, so nothing has been checked."
    measured = _newest_measured(windows)

    def ongoing(kind: AlertKind) -> list[Incident]:
        return [incident for incident in incidents if incident.ongoing and incident.kind == kind]

    def since(some: Sequence[Incident]) -> str:
        start = windows[min(incident.first for incident in some)]
        return f"since window {start.index} ({start.name})"

    falls = ongoing("performance")
    estimated_falls = ongoing("estimated-performance")
    drifts = ongoing("feature") + ongoing("prediction")
    faults = ongoing("data-quality")
    hints = _where_to_look(drifts, faults)
    if falls:
        return f"Performance fell {since(falls)}: consider retraining. {falls[0].message}{hints}"
    if estimated_falls and measured != newest:
        return (
            f"Performance may have fallen {since(estimated_falls)}; labels will tell. "
            f"{estimated_falls[0].message}{hints}"
        )
    standing = _standing(windows, newest, measured, reference)
    changes = drifts + faults + estimated_falls
    if changes:
        conjunction = "but" if standing.holds else "and"
        return f"Inputs moved {since(changes)}, {conjunction} {standing.clause}.{hints}"
    text = f"No change that matters shows in the newest window, and {standing.clause}."
    if incidents:
        text += f" {plural(len(incidents), 'earlier incident')} ended."
    return text


def _where_to_look(drifts: Sequence[Incident], faults: Sequence[Incident]) -> str:
    text = ""
    if drifts:
        columns = [drift.subject for drift in drifts]
        text += f" Moved most: {listing(columns, _MAX_NAMED_COLUMNS)}."
    if faults:
        columns = [fault.subject for fault in faults]
        text += f" Check the data in {listing(columns, _MAX_NAMED_COLUMNS)}."
    return text


def _standing(
    windows: Sequence[Window],
    newest: int,
    measured: int | None,
    reference: Mapping[Metric, Estimate],
) -> _Standing:
    if measured is None:
        return _Standing(False, "performance cannot be measured without labelled predictions")
    if not windows[measured].conclusive:
        return _Standing(False, "the labels are too few to tell whether performance holds")
    for metric, before in reference.items():
        after = windows[measured].metrics[metric.name]
        if plainly_worse(metric, before, after):
            clause = (
                f"{metric.title} is worse in window {measured}, at {after} against {before}, "
                "though by too little or too briefly for an alert"
            )
            return _Standing(False, clause)
    if measured == newest:
        return _Standing(True, "performance holds")
    return _Standing(True, f"performance held up to window {measured}, the last with labels")
