"""Read logs as the reference was read, with labels that may come late."""

from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.classes import respelt
from scorewell.columns.column import Column, check_lengths
from scorewell.columns.labels import from_codes
from scorewell.columns.roles import PREDICTION_ROLES, Columns
from scorewell.columns.rows import Rows
from scorewell.engine.reading import Loaded
from scorewell.errors import InputError
from scorewell.io.cells import ABSENT
from scorewell.io.joins import matching_rows
from scorewell.io.names import Kind, Kinds
from scorewell.io.tables import Table, own_name
from scorewell.verbs.monitoring.reference import Reference


class Logs(NamedTuple):
    """Some rows of the logs, under the reference's names."""

    columns: dict[str, Column]
    late_truth: Column | None = None
    late_rows: Array | None = None
    """For each row of the logs, its row in `late_truth`, or -1."""


class Predicted(NamedTuple):
    """The rows that have usable predictions. Only the `labelled` ones have true values."""

    rows: Rows
    usable: Array
    """Which rows of the logs they are."""
    labelled: Array


def own_kinds(table: Table, kinds: Kinds) -> dict[str, tuple[str, Kind]]:
    """The table's spelling of each name, with its kind. It may lack the optional ones."""
    folded = {name.strip().casefold() for name in table.names}
    present = {
        name: (own_name(table, name), kind)
        for name, kind in kinds.items()
        if Kind.OPTIONAL not in kind or name.strip().casefold() in folded
    }
    if not present:
        raise InputError(f"{table.label} has none of the reference's columns; check the inputs")
    return present


def outcome_kinds(reference: Reference) -> Kinds:
    assert reference.key is not None
    assert reference.truth is not None
    return {reference.key: Kind.IDS, reference.truth: reference.kinds[reference.truth] & Kind.WORDS}


def _read(table: Table, kinds: Kinds) -> dict[str, Column]:
    """A column that the table lacks is missing in every row."""
    present = own_kinds(table, kinds)
    own = dict(present.values())
    read = table.read(list(own), own)
    check_lengths(*read.values())
    gone = np.broadcast_to(np.nan, next(iter(read.values())).shape[:1])
    columns = {name: Column(f"column {name!r}", gone, name) for name in kinds}
    return columns | {name: read[spelling] for name, (spelling, _) in present.items()}


def _with_gaps(columns: dict[str, Column], table: Table, reference: Reference) -> dict[str, Column]:
    """In a file's columns of words, `NA` or `None` is a gap unless the reference has that word."""
    for name, known in reference.words.items():
        if table.paths and name in columns:
            codes, labels, _ = columns[name].labels()
            gaps = {word for word in labels if str(word).casefold() in ABSENT} - known
            kept = [None if word in gaps else word for word in labels]
            columns[name] = columns[name].with_values(from_codes(codes, kept, name))
    return columns


def read_logs(reference: Reference, logs: Table, outcomes: Table | None) -> Logs:
    columns = _with_gaps(_read(logs, reference.kinds), logs, reference)
    labelled, key, truth = reference.labelled, reference.key, reference.truth
    if labelled is None or truth is None:
        return Logs(columns)
    pred = labelled.columns.pred
    if pred and labelled.survey.pred:  # So that a new spelling is not taken for drift.
        columns[pred.title] = respelt(columns[pred.title].settled(), labelled.survey.pred.labels)
    if outcomes is None or key is None:
        return Logs(columns)
    late = _with_gaps(_read(outcomes, outcome_kinds(reference)), outcomes, reference)
    return Logs(columns, late[truth].flat().settled(), matching_rows(columns[key], late[key]))


def read_predicted(reference: Loaded, logs: Logs) -> Predicted | None:
    """A row with a missing prediction, or one of an unknown class, shows in data quality alone."""
    task, roles = reference.settled.task, ("y_true", *PREDICTION_ROLES)
    by_role = {
        role: [logs.columns[column.title] for column in reference.columns.all(role)]
        for role in roles
    }
    columns = Columns.checked(by_role)
    faults = [column.missing() for role in PREDICTION_ROLES for column in columns.all(role)]
    if columns.pred:
        faults.append(task.unknown_predictions(columns.pred))
    usable = np.ones(len(columns), bool)
    for fault in faults:
        if fault is not None:
            usable &= ~fault
    if not usable.any():
        return None
    kept = None if usable.all() else np.flatnonzero(usable)
    columns = columns.take(kept)
    rows, labelled = task.encode(columns), _present(columns.truth)
    if logs.late_truth is None or logs.late_rows is None:
        return Predicted(rows, usable, labelled)

    late_rows = logs.late_rows[usable]
    matched = np.flatnonzero(late_rows >= 0)
    matched = matched[_present(logs.late_truth)[late_rows[matched]]]
    truth = rows.truth.copy()
    if len(matched):  # A late label outranks a logged one.
        truth[matched] = task.encode_truth(logs.late_truth.take(late_rows[matched]))
        labelled[matched] = True
    return Predicted(Rows(task, truth, rows.pred, rows.score), usable, labelled)


def _present(column: Column) -> Array:
    missing = column.missing()
    return np.ones(column.shape[0], bool) if missing is None else ~missing
