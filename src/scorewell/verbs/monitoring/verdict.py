"""From alerts to incidents, and a sentence."""

from collections import defaultdict
from collections.abc import Sequence

from scorewell.errors import listing, plural
from scorewell.results.monitoring import Alert, Incident, Window

_ORDER = ("performance", "estimated-performance", "data-quality", "prediction", "feature")


def newest(windows: Sequence[Window], labelled: bool = False) -> int | None:
    """The newest finished window that has rows, or that has metrics."""
    usable = (w for w in reversed(windows) if w.finished and w.rows)
    return next(
        (
            w.index
            for w in usable
            if not labelled or any(e.low is not None for e in w.metrics.values())
        ),
        None,
    )


def incidents(alerts: Sequence[Alert], windows: Sequence[Window]) -> list[Incident]:
    """One for each run of like alerts; a single quiet window does not end a run. Worst first."""
    turn = {w.index: place for place, w in enumerate(w for w in windows if w.rows)}
    runs: dict[tuple[str, str], list[list[Alert]]] = defaultdict(list)
    for alert in alerts:
        like = runs[alert.kind, alert.subject]
        if like and turn[alert.window] - turn[like[-1][-1].window] <= 2:
            like[-1].append(alert)
        else:
            like.append([alert])
    found = []
    for first, last in ((run[0], run[-1]) for like in runs.values() for run in like):
        ongoing = last.window == newest(windows)
        if last.kind == "performance":
            # Windows that are still short of labels cannot show that a fall is over.
            enough = 0.9 * windows[last.window].labelled
            later = windows[last.window + 1 :]
            ongoing = not any(w.finished and (w.conclusive or w.labelled >= enough) for w in later)
        found.append(
            Incident(first.window, last.window, last.kind, last.subject, last.message, ongoing)
        )
    return sorted(
        found,
        key=lambda i: (
            not i.ongoing,
            _ORDER.index(i.kind),
            -i.last,
            -windows[i.last].drift.get(i.subject, 0),
        ),
    )


def verdict(found: Sequence[Incident], windows: Sequence[Window]) -> str:
    latest, labelled = newest(windows), newest(windows, labelled=True)
    if latest is None:
        return "No window has finished yet, so nothing has been checked."
    ongoing = {kind: [i for i in found if i.ongoing and i.kind == kind] for kind in _ORDER}
    inputs = [i for kind in ("feature", "prediction") for i in ongoing[kind]]

    def since(some: Sequence[Incident]) -> str:
        first = windows[min(incident.first for incident in some)]
        return f"since window {first.index} ({first.name})"

    moved = f" Moved most: {listing((i.subject for i in inputs), 3)}." if inputs else ""
    faults = ongoing["data-quality"]
    moved += f" Check the data in {listing((i.subject for i in faults), 3)}." if faults else ""
    if falls := ongoing["performance"]:
        return f"Performance fell {since(falls)}: consider retraining. {falls[0].message}{moved}"
    if (guesses := ongoing["estimated-performance"]) and labelled != latest:
        return (
            f"Performance may have fallen {since(guesses)}; labels will tell. "
            f"{guesses[0].message}{moved}"
        )
    holds = _standing(windows, latest, labelled)
    if changes := [*inputs, *faults, *guesses]:
        return (
            f"Inputs moved {since(changes)}, "
            f"{'but' if holds.startswith('performance h') else 'and'} {holds}.{moved}"
        )
    earlier = f" {plural(len(found), 'earlier incident')} ended." if found else ""
    return f"No change that matters shows in the newest window, and {holds}.{earlier}"


def _standing(windows: Sequence[Window], latest: int, labelled: int | None) -> str:
    """What can be said of performance when it has raised no alert."""
    if labelled is None:
        return "performance cannot be measured without labelled predictions"
    if not windows[labelled].conclusive:
        return "the labels are too few to tell whether performance holds"
    if labelled == latest:
        return "performance holds"
    return f"performance held up to window {labelled}, the last with labels"
