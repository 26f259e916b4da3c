"""Read logs as the reference was read, with labels that may come late."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.classes import classes_named
from scorewell.columns.column import Column, check_lengths
from scorewell.columns.labels import Labels, from_codes
from scorewell.columns.reading import read_rows
from scorewell.columns.rows import Columns, Reading, Rows, settled
from scorewell.errors import InputError
from scorewell.io.cells import respelt
from scorewell.io.names import find_name
from scorewell.io.tables import Table
from scorewell.verbs.monitoring.reference import Reference


class Predicted(NamedTuple):
    """The rows that have usable predictions. A pending one's true value is a placeholder."""

    rows: Rows
    usable: Array
    """Which rows of the logs they are."""
    labelled: Array


def own_names(table: Table, names: Sequence[str], kinds: Any) -> dict[str, str]:
    """The table's spelling of each name, leaving out the optional ones that it lacks."""
    folded = {name.strip().casefold() for name in table.names}
    present = [n for n in names if kinds.get(n) != "optional" or n.strip().casefold() in folded]
    if not present:
        raise InputError(f"{table.label} has none of the reference's columns; check the inputs")
    return {name: table.names[find_name(name, table.names, table.label)] for name in present}


def _read(table: Table, names: Sequence[str], kinds: Any) -> dict[str, Column]:
    own = own_names(table, names, kinds)
    found = table.read(list(own.values()), {own[n]: kinds[n] for n in own if n in kinds})
    check_lengths(*found.values())
    gone = np.broadcast_to(np.nan, next(iter(found.values())).shape[:1])
    return {n: found[own[n]] if n in own else Column(f"column {n!r}", gone, n) for n in names}


def read_columns(reference: Reference, logs: Table, outcomes: Table | None) -> dict[str, Column]:
    """The logs under the reference's names and in its spellings, with any outcomes joined."""
    found = _read(logs, [*reference.predictions, *reference.kinds], reference.kinds)
    if reference.rows is None or reference.like is None:
        return found
    classes, truth, pred = reference.rows.classes, reference.like.truth.title, reference.like.pred
    for name in (truth, pred.title) if pred else (truth,):
        found[name] = respelt(found[name].settled(), classes)
    if outcomes and reference.key:
        late = _read(outcomes, [reference.key, truth], {reference.key: "text"})
        labels = respelt(late[truth].settled(), classes)
        found[truth] = _joined(found[reference.key], found[truth], late[reference.key], labels)
    return found


def _joined(keys: Column, logged: Column, late_keys: Column, late: Column) -> Column:
    """Each log row's label from the outcomes, or else its own."""
    ours, theirs = keys.unique_labels(), late_keys.unique_labels()
    if ours.text != theirs.text:  # A file's keys are text, and a frame's may be numbers.
        ours, theirs = (k._replace(classes=list(map(str, k.classes))) for k in (ours, theirs))
    places = np.append(np.argsort(theirs.codes), -1)[ours.recoded(theirs.classes)]
    late = late._replace(place=keys.place)
    if not any(isinstance(c.values, Labels) for c in (late, logged)):
        values = np.append(late.numbers(), np.nan)[places]
        return late._replace(values=np.where(np.isnan(values), logged.numbers(), values))
    first, second = late.labels(), logged.labels()
    codes = np.append(first.codes, -1)[places]
    own = (codes < 0) & (second.codes >= 0)
    codes[own] = second.codes[own] + np.int64(len(first.classes))
    return late._replace(values=from_codes(codes, [*first.classes, *second.classes], late.name))


def read_predicted(reference: Rows, like: Columns, found: dict[str, Column]) -> Predicted | None:
    """A row with a missing prediction, or one of an unknown class, shows in data quality alone."""
    scores = [found[column.title] for column in like.scores]
    columns = settled(
        Columns(found[like.truth.title], like.pred and found[like.pred.title], scores)
    )
    count = columns.truth.shape[0]
    gaps = [gap for c in (columns.pred, *columns.scores) if c and (gap := c.missing()) is not None]
    if columns.pred and reference.classes:
        gaps.append(columns.pred.labels().recoded(reference.classes) < 0)
    if not (usable := ~np.any([np.zeros(count, bool), *gaps], axis=0)).any():
        return None
    if (pending := columns.truth.missing()) is not None:
        source = like.truth if pending.all() else columns.truth
        filler = 0 if (absent := source.missing()) is None else absent.argmin()
        truth = source.take(np.where(pending, filler, np.arange(count)))
        columns = replace(columns, truth=truth._replace(place=columns.truth.place))
    order = list(reference.classes)
    if reference.task == "binary":
        order = classes_named([column.title for column in scores], order) or sorted(order)
    reading = Reading(reference.task, reference.positive, order or None, reference.threshold, False)
    rows = read_rows(columns if usable.all() else columns.take(np.flatnonzero(usable)), reading)
    return Predicted(
        rows, usable, np.ones(len(rows), bool) if pending is None else ~pending[usable]
    )
