"""Turn the caller's arguments, which are values or column names, into columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorewell.columns.arrays import convert
from scorewell.columns.column import Column, check_indexes
from scorewell.columns.rows import Columns, Reading, settled
from scorewell.errors import InputError, listing, option
from scorewell.io import roles
from scorewell.io.names import FileOptions, Kinds, find_name
from scorewell.io.tables import Frame, Table, is_frame, open_table
from scorewell.io.times import read_times

_SINGLE = ("y_true", "y_pred", "sample_weight", "cluster")
_KINDS: Kinds = {"cluster": "text", "key": "text", "time": "time", "by": "codes"}


@dataclass(frozen=True)
class Request:
    """The column arguments by name, such as `y_true` or `by`, and where named ones come from."""

    arguments: dict[str, Any]
    data: Any = None
    files: FileOptions = field(default_factory=FileOptions)

    def by_name(self) -> bool:
        """Whether every column comes from the table."""
        given = (
            v if isinstance(v, list | tuple) else [v]
            for v in self.arguments.values()
            if v is not None
        )
        return all(isinstance(name, str) for names in given for name in names)

    def row_bytes(self) -> int:
        """About the memory that evaluating takes for each row."""
        given = [v for v in self.arguments.values() if v is not None]
        return 50 + 25 * max(2, sum(1 if isinstance(v, str) else len(v) for v in given))

    def batch_rows(self, memory: int) -> int:
        """How many rows to read at a time, leaving room to merge the batches' sorted runs."""
        return memory // (6 * self.row_bytes())


@dataclass
class Gathered:
    """The columns, with what the reader should know about how they were found."""

    columns: Columns
    reading: Reading
    paths: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: dict[str, list[str]] = field(default_factory=dict)
    """The columns' headings, by role."""


def gather(request: Request, reading: Reading) -> Gathered:
    """Read the named columns, and infer the true values and predictions if they are not named."""
    given = {role: value for role, value in request.arguments.items() if value is not None}
    check_indexes([*given.items(), ("data", request.data)])
    table = None if request.data is None else open_request(request)
    wanted = {role: names for role, value in given.items() if (names := _names(role, value, table))}
    found = {role: _columns(role, value) for role, value in given.items() if role not in wanted}
    notes: list[str] = []
    if table:
        inferred = _read_table(table, wanted, found, reading)
        chosen = (f"{option(role)} {listing(c.title for c in found[role])}" for role in inferred)
        notes += [f"Columns found: {'; '.join(chosen)}."] if inferred else []
    elif "y_true" not in found:
        raise InputError("there are no true values; pass y_true, or pass data= to find them in")
    titles = {role: [column.title for column in columns] for role, columns in found.items()}
    truth, pred, weight, cluster = (_single(role, found) for role in _SINGLE)
    assert truth is not None
    if time := _single("time", found):
        found["time"] = [time._replace(values=read_times(time, request.files.date_order))]
    columns = settled(Columns(truth, pred, found.pop("y_score", []), weight, cluster, found))
    gathered = Gathered(columns, reading, notes=notes, names=titles)
    if table and table.paths:
        gathered.paths = table.paths
        _reconcile(gathered)
    return gathered


def context_columns(arguments: dict[str, Any], data: Any) -> dict[str, list[Column]]:
    """Arguments that hold values, or that name columns of a frame."""
    table, found = Frame(data) if is_frame(data) else None, {}
    for role, value in arguments.items():
        if value is not None:
            names = _names(role, value, table)
            found[role] = (
                list(table.read(names, {}).values()) if table and names else _columns(role, value)
            )
    return found


def open_shared(request: Request, predictions: Sequence[Any]) -> Table | None:
    """A table for several requests, with the columns that they name read in one pass."""
    if request.data is None:
        return None
    table = open_request(request)
    arguments = [
        (role, v) for role, v in request.arguments.items() if role not in ("y_pred", "y_score")
    ]
    wanted = [(role, _names(role, value, table)) for role, value in arguments]
    names = [name for value in predictions for name in _names("y_score", value, table)]
    names += [name for _, each in wanted for name in each] + roles.candidates(
        "y_true", table.names
    )[:1]
    table.read(
        names, {name: _KINDS[role] for role, each in wanted if role in _KINDS for name in each}
    )
    return table


def opened(request: Request) -> Request:
    """The request with its table open. A Dask frame stays as it is."""
    if request.data is None or hasattr(request.data, "to_delayed"):
        return request
    return replace(request, data=open_request(request))


def open_request(request: Request) -> Table:
    given = request.arguments

    def suits(names: Sequence[str]) -> bool:
        if isinstance(truth := given.get("y_true"), str):
            return truth.strip().casefold() in map(str.casefold, names)
        return bool(roles.candidates("y_true", names))

    return open_table(request.data, request.files, suits)


def _names(role: str, value: Any, table: Table | None) -> list[str]:
    """The columns of the table that an argument names, if it names any."""
    if isinstance(value, str) and table is None:
        raise InputError(f"{option(role, value)} names a column; pass the table as data=")
    several = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    if table is None or not (isinstance(value, str) or several):
        return []
    if several and len(value) > (1 if role in _SINGLE else len(table.names)):
        return []
    names = value if several else [value]
    return [table.names[find_name(name, table.names, table.label)] for name in names]


def _columns(role: str, value: Any) -> list[Column]:
    """The columns of an argument that holds the values themselves."""
    if is_frame(value) or isinstance(value, dict):
        table = Frame(value)
        return list(table.read(table.names, {}).values())
    title, values = getattr(value, "name", None), convert(value, role)
    if role in ("by", "features") and isinstance(values, np.ndarray) and values.ndim == 2:
        return [Column(f"{role}[:, {i}]", column, f"x{i}") for i, column in enumerate(values.T)]
    return [Column(role, values, title if isinstance(title, str) else "")]


def _single(role: str, found: dict[str, list[Column]]) -> Column | None:
    columns = found.pop(role, [])
    if len(columns) > 1:
        raise InputError(f"{option(role)} has {len(columns)} columns; pass one")
    return columns[0] if columns else None


def _read_table(
    table: Table, wanted: dict[str, list[str]], found: dict[str, list[Column]], reading: Reading
) -> list[str]:
    """Fill `found` from the table. Returns the roles that were inferred."""
    taken = [name for names in wanted.values() for name in names]
    free = [name for name in table.names if name not in taken]
    inferred = []

    if "y_true" not in wanted and "y_true" not in found:
        wanted["y_true"] = [roles.find_truth(table, free)]
        free.remove(wanted["y_true"][0])
        inferred.append("y_true")
    search = not {"y_pred", "y_score"} & {*wanted, *found}
    likely = [*roles.candidates("y_pred", free), *roles.candidates("y_score", free)] * search
    kinds = {name: kind for role, kind in _KINDS.items() for name in wanted.get(role, [])}

    if reading.task == "multiclass":
        kinds |= dict.fromkeys([*wanted.get("y_true", ()), *wanted.get("y_pred", likely)], "codes")

    def read(names: Sequence[str]) -> list[Column]:
        return list(table.read(names, kinds).values())

    read([*(name for names in wanted.values() for name in names), *likely])  # In one pass.
    found |= {role: read(names) for role, names in wanted.items()}
    if search:
        truth, regression = found["y_true"][0], reading.task == "regression"
        pred, scores = roles.find_predictions(table, free, truth, read, regression)
        new = {"y_pred": [pred] if pred else [], "y_score": scores}
        found |= {role: columns for role, columns in new.items() if columns}
        inferred += [role for role, columns in new.items() if columns]
    return inferred


def _reconcile(gathered: Gathered) -> None:
    """Undo what files do: spellings that differ, and confidences in place of scores."""
    from scorewell.io.cells import label_named, refuse_stray_words, unify

    columns, reading = gathered.columns, gathered.reading
    if reading.task != "multiclass":
        for column in filter(None, (columns.truth, columns.pred)):
            refuse_stray_words(column)
    if columns.pred:
        truth, pred = unify(columns.truth, columns.pred)
        columns = replace(columns, truth=truth, pred=pred)
        if len(columns.scores) == 1 and roles.is_confidence(pred, score := columns.scores[0]):
            labels, confidence = pred.labels(), score.numbers()
            each = [np.where(labels.codes == code, confidence, 1 - confidence) for code in (0, 1)]
            titles = map(str, labels.classes)
            scores = [score._replace(values=v, title=t) for v, t in zip(each, titles, strict=True)]
            columns = replace(columns, scores=scores)
            gathered.notes.append(
                f"{score.title!r} is the probability of the predicted class, and is read as such."
            )
    if reading.positive is not None or reading.labels is not None:
        classes = columns.truth.labels().classes
        declared = reading.labels and [label_named(label, classes) for label in reading.labels]
        reading = replace(reading, positive=label_named(reading.positive, classes), labels=declared)
    gathered.columns, gathered.reading = columns, reading
