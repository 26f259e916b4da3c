"""Read the reference and the logs, with labels that may come late."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.diagnosis.features import MOST_FEATURES
from scorewell.errors import InputError, listing, option, plural
from scorewell.evaluation.options import Options
from scorewell.evaluation.prepare import prepare
from scorewell.inputs.classes import classes_named
from scorewell.inputs.columns import Column
from scorewell.inputs.labels import Labels, from_codes
from scorewell.inputs.rows import Columns, Reading, Rows, read_rows, settled
from scorewell.sources import roles
from scorewell.sources.gather import Request, gather
from scorewell.sources.names import FileOptions, find_name
from scorewell.sources.tables import Table, open_table
from scorewell.sources.times import read_times
from scorewell.sources.values import respelt


@dataclass
class Logs:
    """`pairs` are (reference, current) columns. `rows` are the logs' predictions where complete."""

    reference_rows: int
    count: int
    times: Array | None
    predictions: list[tuple[Column, Column]]
    features: Iterable[tuple[Column, Column]]
    feature_count: int
    paths: list[str]
    notes: list[str]
    reference: Rows | None = None
    rows: Rows | None = None
    predicted: Array = field(default_factory=lambda: np.zeros(0, bool))
    labelled: Array = field(default_factory=lambda: np.zeros(0, bool))


def read_logs(
    tables: dict[str, Any], names: dict[str, Any], files: FileOptions, options: Options
) -> Logs:
    """`tables` holds the reference, the current logs and any outcomes; `names` the column names."""
    for role, value in names.items():
        if value is not None and not all(isinstance(name, str) for name in _listed(value)):
            raise InputError(f"{option(role)} must name columns of the reference and the logs")
    opened = {k: open_table(v, files, lambda _: False) for k, v in tables.items() if v is not None}
    before, after = opened["reference"], opened["current"]
    if ("outcomes" in opened) != bool(names["key"]):
        raise InputError(f"{option('outcomes')} and {option('key')} go together; pass both")
    known, truth, predicted, notes = _reference(before, names, options)
    taken = {
        name.casefold()
        for name in (truth or "", *predicted, names["time"] or "", names["key"] or "")
    }
    wanted = [
        before.names[find_name(n, before.names, before.label)] for n in _listed(names["features"])
    ]
    if names["features"] is None:
        wanted = [name for name in before.names if name and name.casefold() not in taken]
    if len(wanted) > MOST_FEATURES:
        raise InputError(
            f"there are over {MOST_FEATURES:,} columns; choose some with {option('features')}"
        )
    old = before.read([*predicted, *wanted], {})
    if names["features"] is None and (ids := [name for name in wanted if old[name].names_rows()]):
        notes.append(f"Left out as ids or times: {listing(ids)}.")
        wanted = [name for name in wanted if name not in ids]
    if not old:
        raise InputError(f"{before.label} has no columns to monitor; pass predictions or features")

    # Large logs are read a feature at a time, which is slower but holds only one.
    singly = getattr(after, "stored_rows", 0) * len(wanted) > 50_000_000 and bool(predicted)
    kinds: Any = dict.fromkeys([*([] if singly else wanted), *_listed(truth)], "optional")
    kinds |= {
        names[role]: kind for role, kind in (("key", "text"), ("time", "time")) if names[role]
    }
    new = _read(after, [*predicted, *kinds], kinds)
    if (
        truth
        and "outcomes" not in opened
        and truth.casefold() not in map(str.casefold, after.names)
    ):
        notes.append(f"The logs have no column {truth!r}, so every row is pending.")

    def features() -> Iterator[tuple[Column, Column]]:
        for name in wanted:
            some = (
                _read(getattr(after, "table", after), [name], {name: "optional"}, logs.count)
                if singly
                else new
            )
            yield old[name], some[name]

    logs = Logs(
        reference_rows=next(iter(old.values())).shape[0],
        count=next(iter(new.values())).shape[0],
        times=read_times(new[names["time"]], files.date_order) if names["time"] else None,
        predictions=[
            pair for n in predicted for pair in zip(_flat(old[n]), _flat(new[n]), strict=True)
        ],
        features=features(),
        feature_count=len(wanted),
        paths=[path for table in opened.values() for path in table.paths],
        notes=notes,
    )
    if not (logs.count and logs.reference_rows):
        raise InputError("the reference and the logs must each have rows; check the inputs")
    if known and truth:
        classes = known[0].classes
        for name in (truth, *(c.title for c in (known[1].pred,) if c)) if classes else ():
            new[name] = respelt(new[name].settled(), classes)
        logs.predictions = [
            (a, new.get(b.title, b) if len(b.shape) == 1 else b) for a, b in logs.predictions
        ]
        labels = new[truth]
        if "outcomes" in opened:
            labels = _joined(new[names["key"]], opened["outcomes"], truth, labels, notes, classes)
        _add_rows(logs, *known, labels, new)
    return logs


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(() if names is None else names)


def _read(table: Table, names: Sequence[str], kinds: Any, rows: int = 0) -> dict[str, Column]:
    """Columns under the reference's spelling of their names. An optional one may be absent."""
    folded = {name.strip().casefold() for name in table.names}
    present = [n for n in names if kinds.get(n) != "optional" or n.strip().casefold() in folded]
    own = {name: table.names[find_name(name, table.names, table.label)] for name in present}
    if not (own or rows):
        raise InputError(f"{table.label} has none of the reference's columns; check the inputs")
    found = (
        table.read(list(own.values()), {own[n]: kinds[n] for n in own if n in kinds}) if own else {}
    )
    gone = np.broadcast_to(np.nan, rows or next(iter(found.values())).shape[:1])
    return {n: found[own[n]] if n in own else Column(f"column {n!r}", gone, n) for n in names}


def _flat(column: Column) -> list[Column]:
    if len(column.shape) == 1:
        return [column]
    return [
        column._replace(values=v, title=f"{column.title}[{i}]")
        for i, v in enumerate(column.numbers().T)
    ]


def _reference(
    table: Table, names: dict[str, Any], options: Options
) -> tuple[tuple[Rows, Columns] | None, str | None, list[str], list[str]]:
    """Its rows if it can be evaluated, the names of its truth and predictions, and notes."""
    given = [
        table.names[find_name(n, table.names, table.label)]
        for r in ("y_pred", "y_score")
        for n in _listed(names[r])
    ]
    free = [name for name in table.names if name not in _listed(names["features"])]
    likely = [*roles.candidates("y_pred", free), *roles.candidates("y_score", free)]
    predictions = given or likely or names["features"] is None
    if not (names["y_true"] or (roles.candidates("y_true", free) and predictions)):
        return None, None, given or likely, ["There are no true values, so only drift is checked."]
    gathered = gather(
        Request({r: names[r] for r in ("y_true", "y_pred", "y_score")}, table), options.reading()
    )
    prepared, columns = prepare(gathered, options), gathered.columns
    titles = [column.title for column in (columns.pred, *columns.scores) if column]
    if not set(titles) <= set(table.names):
        raise InputError(
            f"the scores are confidences; name only the labels, with {option('y_pred')}"
        )
    return (
        (prepared.rows, columns),
        columns.truth.title,
        titles,
        prepared.provenance(options)["notes"],
    )


def _joined(
    keys: Column,
    outcomes: Table,
    truth: str,
    logged: Column,
    notes: list[str],
    classes: Sequence[Any],
) -> Column:
    """Each log row's label from the outcomes, or else its own."""
    found = _read(outcomes, [keys.title, truth], {keys.title: "text"})
    ours, theirs = keys.unique_labels(), found[keys.title].unique_labels()
    if ours.text != theirs.text:  # A file's keys are text, and a frame's may be numbers.
        ours, theirs = (k._replace(classes=list(map(str, k.classes))) for k in (ours, theirs))
    places = np.append(np.argsort(theirs.codes), -1)[ours.recoded(theirs.classes)]
    if strays := len(theirs.codes) - int((places >= 0).sum()):
        notes.append(f"{plural(strays, 'outcome')} matched no row of the logs.")
    late, logged = found[truth].settled(), logged.settled()
    late = respelt(late, classes) if classes else late
    if not any(isinstance(c.values, Labels) for c in (late, logged)):
        values = np.append(late.numbers(), np.nan)[places]
        return late._replace(
            values=np.where(np.isnan(values), logged.numbers(), values), place=keys.place
        )
    first, second = late.labels(), logged.labels()
    codes = np.append(first.codes, -1)[places]
    codes = np.where(
        (codes < 0) & (second.codes >= 0), second.codes + np.int64(len(first.classes)), codes
    )
    return late._replace(
        values=from_codes(codes, [*first.classes, *second.classes], late.name), place=keys.place
    )


def _add_rows(
    logs: Logs, reference: Rows, like: Columns, labels: Column, new: dict[str, Column]
) -> None:
    """Encode the logs as the reference was. A pending row's true value is a placeholder."""
    columns = settled(
        Columns(labels, like.pred and new[like.pred.title], [new[c.title] for c in like.scores])
    )
    gaps = [gap for c in (columns.pred, *columns.scores) if c and (gap := c.missing()) is not None]
    if (
        columns.pred
        and reference.classes
        and (strange := _strange(columns.pred, reference.classes)).any()
    ):
        logs.notes.append(
            f"Performance leaves out {plural(int(strange.sum()), 'row')} predicted as an unknown "
            "class."
        )
        gaps.append(strange)
    logs.reference, logs.predicted = reference, ~np.any([np.zeros(logs.count, bool), *gaps], axis=0)
    pending = columns.truth.missing()
    logs.labelled = logs.predicted if pending is None else logs.predicted & ~pending
    if not logs.predicted.any():
        return
    if pending is not None:
        source, first = (
            (columns.truth, int(pending.argmin())) if not pending.all() else (like.truth, 0)
        )
        gap = like.truth.missing() if pending.all() else None
        places = np.where(pending, first if gap is None else gap.argmin(), np.arange(logs.count))
        columns = replace(columns, truth=source.take(places)._replace(place=labels.place))
    columns = columns if logs.predicted.all() else columns.take(np.flatnonzero(logs.predicted))
    order = sorted(reference.classes) if reference.task == "binary" else list(reference.classes)
    if reference.task == "binary" and len(like.scores) == 2:
        order = classes_named([c.title for c in like.scores], order) or order
    reading = Reading(reference.task, reference.positive, order or None, reference.threshold, False)
    logs.rows = read_rows(columns, reading)


def _strange(pred: Column, classes: Sequence[Any]) -> Array:
    labels = pred.labels()
    return np.asarray((labels.recoded(classes) < 0) & (labels.codes >= 0))
