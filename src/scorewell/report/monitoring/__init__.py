"""The outline of a monitoring run: is the model still good, since when not, and what changed?"""

from collections.abc import Callable, Iterator

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.monitoring import drift, incidents, performance, volume, windows
from scorewell.report.monitoring.changes import before_and_after
from scorewell.report.monitoring.incidents import where
from scorewell.report.outline import Outline, facts, outline, points, summary
from scorewell.report.parts import (
    BRIEF_ROWS,
    FULL_ROWS,
    KEY_FIGURES,
    KeyFigure,
    Parts,
    Section,
    TextTable,
)
from scorewell.results.monitoring import COLUMN_KINDS, History, Incident, Monitoring, leading
from scorewell.wording import number


@facts.register
def _facts(result: Monitoring) -> str:
    return (
        f"{plural(result.rows, 'row')} in {plural(len(result.windows), 'window')}, against a "
        f"reference of {result.reference_rows:,}."
    )


@summary.register
def _summary(result: Monitoring) -> Iterator[TextTable]:
    if result.incidents:
        yield incidents.table(result, BRIEF_ROWS)
    yield windows.table(result, brief=True)


@outline.register
def _outline(result: Monitoring) -> Outline:
    featured = incidents.featured(result.incidents)
    changes = before_and_after(result, featured)

    def evidence(incident: Incident) -> list[str]:
        if incident.kind in COLUMN_KINDS:
            return [changes.names.get(incident, "columns"), "windows"]
        if incident.kind == "volume":
            return ["rows"]
        return [performance.name_of(incident.topic), "windows"]

    told = incidents.as_points(result, featured, evidence)
    going_on = sum(each.ongoing for each in featured)
    findings = points(result, next(iter(windows.estimated_metrics(result)), "windows"))
    listed: Parts = {}
    if len(featured) < len(result.incidents):
        listed["incidents"] = incidents.table(result, FULL_ROWS)
    return Outline(
        _key_figures(result),
        _leads(result, evidence),
        [*told[:going_on], *findings, *told[going_on:]],
        [
            Section("Performance over time", performance.parts(result, featured)),
            Section("What changed", changes.parts),
            Section("Columns over time", drift.over_time(result)),
            Section("Rows and labels", volume.parts(result)),
            Section(incidents.TITLE, listed),
            Section(windows.TITLE, {"windows": windows.table(result, brief=False)}),
        ],
    )


def _leads(result: Monitoring, evidence: Callable[[Incident], list[str]]) -> list[str]:
    """Several columns lead with the chart that has them all. With nothing wrong, a metric leads."""
    first = leading(result.incidents)
    if len({(each.subject, each.segment) for each in first}) > 1 and first[0].kind in COLUMN_KINDS:
        return ["drift"]
    return [*(evidence(first[0]) if first else ()), *result.reference, "drift", "rows"]


def _key_figures(result: Monitoring) -> list[KeyFigure]:
    figures = [*_performance(result), *_standing(result)]
    return [*figures, _checked(result)][:KEY_FIGURES]


def _performance(result: Monitoring) -> Iterator[KeyFigure]:
    """The latest value of the metric that matters most; and the latest estimate, if it is newer."""
    falls = [each for each in result.incidents if each.ongoing and each.kind in performance.KINDS]
    subjects = [(each.subject, each.segment) for each in falls]
    subjects += [(name, None) for name in result.reference]
    if not subjects:
        return
    measured, estimated = performance.histories(result, *subjects[0])
    with_labels, without = _latest(result, measured), _latest(result, estimated)
    if measured and with_labels is not None:
        yield _metric_figure(result, measured, with_labels)
    if estimated and without is not None and (with_labels is None or without > with_labels):
        yield _metric_figure(result, estimated, without)


def _latest(result: Monitoring, history: History | None) -> int | None:
    """The newest finished window with a value; one with an interval too, if there is any."""
    if history is None:
        return None
    known = [w.index for w in result.windows if w.finished and history.estimate(w.index)]
    with_interval = [each for each in known if history.low[each] is not None]
    return max(with_interval or known, default=None)


def _metric_figure(result: Monitoring, history: History, window: int) -> KeyFigure:
    estimate, reference = history.estimate(window), history.reference
    assert estimate is not None
    assert reference is not None
    value, interval = estimate.texts()
    label = title(history.subject) + where(history.segment)
    if history.kind == "estimated-performance":
        label += ", estimated without labels"
    against = f"reference {number(reference.value)}"
    if performance.is_unusual(history, window):
        against += f", or {number(history.usual[window])} at such times"
    remarks = [interval] if interval else []
    return KeyFigure(label, value, [*remarks, against, result.windows[window].label])


def _standing(result: Monitoring) -> Iterator[KeyFigure]:
    count = sum(each.ongoing for each in result.incidents)
    ended = len(result.incidents) - count
    yield KeyFigure("Ongoing incidents", f"{count:,}", [f"{ended:,} ended"] if ended else [])
    if (first := leading(result.incidents)) and len(result.windows) > 1:
        earliest = min(first, key=lambda each: each.first)
        start = result.windows[earliest.first].start
        yield KeyFigure("Since", start, [incidents.title_of(earliest)])


def _checked(result: Monitoring) -> KeyFigure:
    finished = [window for window in result.windows if window.finished]
    remarks = [incidents.stretch(finished[0], finished[-1])] if finished else []
    if names := {name for window in finished for name in window.drift}:
        remarks.append(f"{plural(len(names), 'column')} in each")
    return KeyFigure("Windows checked", f"{len(finished):,}", remarks)
