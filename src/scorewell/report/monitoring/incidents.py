"""Incidents as the reader is told of them: a title, dates, and what to do."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal

from scorewell.errors import plural
from scorewell.metrics.registry import title
from scorewell.report.parts import FULL_ROWS, Point, TextTable
from scorewell.results.monitoring import ALL_ROWS, AlertKind, Incident, Monitoring, Window
from scorewell.wording import capitalised

TITLE = "Incidents"
_MOST_ONGOING, _MOST_IN_ALL, _MOST_ENDED = 10, 8, 3
"""Of those that get a point and a chart. Ended ones fill only what room the ongoing ones leave."""

_GRAVE: tuple[AlertKind, ...] = ("volume", "performance", "calibration", "data-quality")
_TITLES: dict[AlertKind, str] = {
    "performance": "{metric} got worse",
    "calibration": "Outcomes parted from the predictions",
    "estimated-performance": "{metric} may have got worse",
    "data-quality": "The column {column!r} has faulty values",
    "prediction": "The predictions in {column!r} changed",
    "feature": "The input {column!r} changed",
}
_TITLES_OF_VOLUME = {
    "rows": "Rows are missing from the logs",
    "labels": "Labels stopped arriving",
    "outcomes": "Outcomes do not match the logs",
}
_ADVICE: dict[AlertKind, str] = {
    "volume": "Check the job that delivers them.",
    "performance": "Rule out a fault in the data first, then retrain on recent rows.",
    "calibration": "If the data is sound, recalibrate or retrain on recent rows.",
    "estimated-performance": "Label a random sample of recent rows to find out.",
    "data-quality": "Look for a change in how the column is produced.",
    "prediction": "Find out whether the inputs changed, or the model did.",
    "feature": "Find out whether the change is real, or a fault in how the column is produced.",
}


def featured(incidents: Sequence[Incident]) -> list[Incident]:
    """The ongoing ones, with the kinds taking turns if there are many; then the gravest ended."""
    turns: dict[Incident, int] = {}
    so_far: Counter[AlertKind] = Counter()
    for each in incidents:
        if each.ongoing:
            so_far[each.kind] += 1
            turns[each] = so_far[each.kind]
    chosen = set(sorted(turns, key=turns.__getitem__)[:_MOST_ONGOING])
    room = min(_MOST_ENDED, max(_MOST_IN_ALL - len(chosen), 0))
    ended = [each for each in incidents if not each.ongoing]
    return [*(each for each in turns if each in chosen), *ended[:room]]


def where(segment: str | None) -> str:
    return f" where {segment}" if segment else ""


def title_of(incident: Incident) -> str:
    if incident.kind == "volume":
        return _TITLES_OF_VOLUME[incident.subject]
    metric = title(incident.subject)
    words = _TITLES[incident.kind].format(metric=metric, column=incident.subject)
    return capitalised(words) + where(incident.segment)


def stretch(first: Window, last: Window) -> str:
    """These two windows and those between them."""
    if first.row_range and last.row_range:
        return f"rows {first.row_range[0]:,} to {last.row_range[1]:,}"
    return first.label if first is last else f"{first.label} to {last.name}"


def as_points(
    result: Monitoring, shown: Sequence[Incident], evidence: Callable[[Incident], list[str]]
) -> list[Point]:
    """Each kind's advice is given once. A last point counts those that are not shown."""
    points, advised = [], set()
    for each in shown:
        message = _story(result, each)
        if each.ongoing and each.kind not in advised:
            advised.add(each.kind)
            message += f" {_ADVICE[each.kind]}"
        point = Point("note", "Ended", title_of(each), message, each.kind, evidence(each))
        if each.ongoing:
            level: Literal["problem", "warning"] = "problem" if each.kind in _GRAVE else "warning"
            point = point._replace(level=level, status="Ongoing")
        points.append(point)
    if more := len(result.incidents) - len(shown):
        going_on = sum(each.ongoing for each in result.incidents) - sum(e.ongoing for e in shown)
        message = f"Still going on: {going_on:,}." if going_on else "None is still going on."
        points.append(
            Point("note", "Also", plural(more, "other incident"), message, "", ["incidents"])
        )
    return points


def _story(result: Monitoring, incident: Incident) -> str:
    first, last = result.windows[incident.first], result.windows[incident.last]
    latest = _latest_alert(result, incident)
    if incident.ongoing and first is not last:
        return f"Since {first.start}. In {last.phrase}: {latest}"
    if first is not last:
        return f"From {stretch(first, last)}. In the last of those windows: {latest}"
    return latest if last.name == ALL_ROWS else f"In {last.phrase}: {latest}"


def _latest_alert(result: Monitoring, incident: Incident) -> str:
    """Its message, without the date and the segment, which are given beside it."""
    return incident.undated(result.windows).removeprefix(f"Where {incident.segment}, ")


def table(result: Monitoring, most: int) -> TextTable:
    rows = []
    for each in result.incidents[:most]:
        first, last = result.windows[each.first], result.windows[each.last]
        when = f"ongoing since {first.start}" if each.ongoing else f"{stretch(first, last)}, ended"
        rows.append([title_of(each), when, _latest_alert(result, each)])
    caption = ""
    if (more := len(result.incidents) - most) > 0:
        caption = f"And {more:,} more."
        if most == FULL_ROWS:
            caption += " The result's JSON has them all."
    return TextTable(TITLE, ["incident", "when", "latest alert"], rows, "<<<", caption)
