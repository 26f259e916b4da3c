"""The caller's column arguments, each of which holds values or names columns of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorewell.aliases import ArrayLike, Data, Label
from scorewell.columns.arrays import convert, declared_order, unpacked
from scorewell.columns.column import Column, check_indexes
from scorewell.columns.headings import stem_of
from scorewell.columns.logits import bounded
from scorewell.columns.pipelines import spelt_as
from scorewell.columns.roles import ANSWER_ROLES, ROLES, SINGLE_ROLES, WIDE_ROLES, Columns
from scorewell.errors import InputError, listing, option
from scorewell.io.names import FileOptions, Kind
from scorewell.io.tables import (
    TIME_INDEX,
    CachedTable,
    Frame,
    Table,
    is_frame,
    open_table,
    own_name,
)
from scorewell.io.times import read_times
from scorewell.schema import clock, finding, grading
from scorewell.schema.finding_quantiles import likely_quantiles
from scorewell.schema.sequences import Sequences, refuse_lists_of_tokens
from scorewell.tasks.multilabel import Multilabel

_KINDS = {
    "cluster": Kind.IDS,
    "key": Kind.IDS,
    "series": Kind.IDS,
    "by": Kind.CODES,
    "time": Kind.TIMES,
}
SPLIT_ROLES = ("by", "features")
"""Those in which a matrix is several columns."""


@dataclass(frozen=True)
class Request:
    """What the caller passed for one model, by role."""

    arguments: Mapping[str, ArrayLike]
    files: FileOptions = field(default_factory=FileOptions)
    finds_time: bool = False
    notes: tuple[str, ...] = ()
    finds_prompts: bool = True

    @staticmethod
    def among(arguments: Mapping[str, Any]) -> "Request":
        """The columns and the file options among a verb's arguments."""
        given = {role: arguments[role] for role in ROLES if arguments.get(role) is not None}
        request = Request(given, file_options(arguments), finds_time="time" not in given)
        if given.get("cluster") is False:
            request = request.without_clusters()
        return request.without_time() if given.get("time") is False else request

    def without_time(self, *notes: str) -> "Request":
        return replace(self.replacing({"time": None}), finds_time=False, notes=notes)

    def without_clusters(self) -> "Request":
        return replace(self.replacing({"cluster": None}), finds_prompts=False)

    def replacing(self, changes: Mapping[str, ArrayLike]) -> "Request":
        merged = {**self.arguments, **changes}
        return replace(self, arguments={k: v for k, v in merged.items() if v is not None})

    def all_named(self) -> bool:
        """Whether every column comes from the table."""
        return all(isinstance(value, str) or _are_names(value) for value in self.arguments.values())

    def likely_predictions(self, names: Sequence[str]) -> list[str]:
        """Going by their headings alone: the columns for each level or class that may be found."""
        if self.arguments.keys() & ANSWER_ROLES:
            return []
        levels = [name for columns in likely_quantiles(names) for name in columns]
        return levels + [name for name in names if stem_of(name) != name]

    def check_indexes(self, data: Data = None) -> None:
        check_indexes([*self.arguments.items(), ("data", data)])

    def open(self, data: Data) -> CachedTable:
        def suits(names: Sequence[str]) -> bool:
            truth = self.arguments.get("y_true", self.arguments.get("grade"))
            truth = truth[0] if _are_names(truth) and truth else truth
            if isinstance(truth, str):
                return truth.strip().casefold() in map(str.casefold, names)
            return bool(finding.likely_truths(names) or grading.candidates(names))

        self.check_indexes(data)
        return open_table(data, self.files, suits, with_index=True)


def file_options(arguments: Mapping[str, Any]) -> FileOptions:
    given = FileOptions._make(arguments.get(name) for name in FileOptions._fields)
    return given._replace(empty_rows=arguments.get("task") == Multilabel.name)


@dataclass(frozen=True)
class Roles:
    """Where each role's columns are: in the table, or given as values."""

    names: dict[str, list[str]]
    values: dict[str, list[Column]]
    inferred: tuple[str, ...] = ()
    """The roles whose columns were found unasked."""
    provisional: bool = False
    """Whether a survey must confirm a column: labels whose probability is the score, or prompts."""
    codes: bool = False
    """Whether the true and the predicted values are known to be codes of classes."""
    date_order: str | None = None
    remarks: tuple[str, ...] = ()
    missing_is_wrong: bool = False
    logits: bool = False
    ignore: Label | None = None
    sequences: Sequences | None = None
    """If the values have leading axes, which are flattened."""
    task: str | None = None
    """The one that the caller names."""
    spellings: tuple[Label, ...] = ()
    """The true labels, if the predicted ones are a pipeline's names for them."""

    def reads_like(self, other: "Roles") -> bool:
        return (self.names, self.spellings) == (other.names, other.spellings)

    @property
    def kinds(self) -> dict[str, Kind]:
        """Every column that is wanted of the table, with what its role says about it."""
        by_role, kinds = dict(_KINDS), dict[str, Kind]()
        if self.codes:
            by_role |= dict.fromkeys(("y_true", "y_pred", "baseline"), Kind.CODES)
        for role, names in self.names.items():
            if self.task == Multilabel.name and role in WIDE_ROLES and len(names) == 1:
                by_role[role] = Kind.WORDS  # So that `1,2` is two labels, and no fraction.
            for name in names:
                if role == "time" and role in self.inferred:  # Any other role of it comes first.
                    kinds.setdefault(name, Kind.LIKELY_TIMES)
                else:
                    kinds[name] = kinds.get(name, Kind.UNKNOWN) | by_role.get(role, Kind.UNKNOWN)
        return kinds

    def read(self, table: Table | None) -> Columns:
        by_role = dict(self.values)
        if table is not None:
            read = table.read(list(self.kinds), self.kinds)
            by_role |= {role: [read[name] for name in names] for role, names in self.names.items()}
        if self.sequences:
            by_role = self.sequences.flattened(by_role)
        refuse_lists_of_tokens(by_role, self.task)
        if self.spellings:
            by_role["y_pred"] = [spelt_as(column, self.spellings) for column in by_role["y_pred"]]
        if self.logits:
            if "y_score" not in by_role and any(each.wide for each in by_role.get("y_pred", ())):
                raise InputError(
                    f"{option('logits')} describes scores; pass the logits as {option('y_score')} "
                    f"and not as {option('y_pred')}, or else leave it out"
                )
            by_role["y_score"] = list(map(bounded, by_role.get("y_score", ())))
        by_role["time"] = [self._as_times(column) for column in by_role.get("time", [])]
        columns = Columns.checked(by_role, bool(table and table.paths), self.missing_is_wrong)
        if self.task in (None, Multilabel.name):
            columns = columns.with_sets(named=self.task is not None)
        return replace(columns, ignore=self.ignore)

    def _as_times(self, column: Column) -> Column:
        """A column that nobody asked for may have gaps, and must not stop the work."""
        if "time" not in self.inferred:
            return column.with_values(clock.as_dates(read_times(column, self.date_order)))
        try:
            times = read_times(column, self.date_order, gaps=True)
            return column.with_values(clock.as_dates(times))
        except InputError as error:
            raise clock.UnusableTime(f"The rows' times were not used, as {error}.") from None

    @property
    def notes(self) -> list[str]:
        names = {"time": [TIME_INDEX]} | self.names
        found = [f"{option(role)} {listing(names[role])}" for role in self.inferred]
        return [f"Columns found: {'; '.join(found)}.", *self.remarks] if found else [*self.remarks]

    def with_found(self, role: str, names: Sequence[str]) -> "Roles":
        if not names:
            return self
        return replace(self, names=self.names | {role: [*names]}, inferred=(*self.inferred, role))


def _are_names(value: ArrayLike) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def named_columns(role: str, value: ArrayLike, table: Table | None) -> list[str]:
    """The columns of the table that an argument names, if it names any."""
    if isinstance(value, str):
        if table is None:
            raise InputError(f"{option(role, value)} names a column; pass the table as data=")
        return [own_name(table, value)]
    if table is None or not isinstance(value, list | tuple):
        return []
    if role == "series" and _are_names(value) and set(value) <= set(table.names):
        return list(value)  # Such as a shop and an item. Several are refused by their number.
    most = 1 if role in SINGLE_ROLES else len(table.names)  # A longer list holds labels.
    if len(value) > most or not _are_names(value):
        return []
    if role in WIDE_ROLES and len(value) > 1:
        known = bool(table.paths) or not set(value).isdisjoint(table.names)
        if table.paths and len(set(value)) < len(value) and set(value) <= set(table.names):
            raise InputError(
                f"{option(role)} names a column twice: {listing(value)}; name each once"
            )
        if not known or len(set(value)) < len(value):
            return []
    return [own_name(table, name) for name in value]


def columns_of(role: str, value: ArrayLike, rows: tuple[int, ...] | None = None) -> list[Column]:
    """The columns of an argument that holds the values themselves.

    `rows` is the shape of one column, if it has leading axes.
    """
    if isinstance(value, list | tuple) and value and isinstance(value[0], Column):
        return list(value)
    if isinstance(value, list | tuple) and not value and role in SPLIT_ROLES:
        return []
    if role not in SPLIT_ROLES:
        value = unpacked(value)
    if is_frame(value) or isinstance(value, dict):
        table = Frame(value)
        return list(table.read(table.names, {}).values())
    if role == "by" and _lists_arrays(value) and not (rows and len(value) == rows[0]):
        columns = [column for each in value for column in columns_of(role, each, rows)]
        return [
            Column(f"by[{i}]", each.values, each.title or f"by[{i}]")
            for i, each in enumerate(columns)
        ]
    title, values = getattr(value, "name", None), convert(value, role)
    if role in SPLIT_ROLES and isinstance(values, np.ndarray) and _is_matrix(values.shape, rows):
        parts = enumerate(np.moveaxis(values, -1, 0))
        return [Column(f"{role}[:, {i}]", column, f"x{i}") for i, column in parts]
    title = title if isinstance(title, str) else ""
    return [Column(role, values, title, order=declared_order(value))]


def _is_matrix(shape: tuple[int, ...], rows: tuple[int, ...] | None) -> bool:
    return shape != rows and (len(shape) == 2 or shape[:-1] == rows)


def _lists_arrays(value: ArrayLike) -> bool:
    """Whether it is a list of columns. A list of rows is longer than its items."""
    return isinstance(value, list | tuple) and all(
        hasattr(item, "__len__") and not isinstance(item, str | bytes) and len(item) > len(value)
        for item in value
    )


def context_columns(role: str, value: ArrayLike, data: Data) -> list[Column]:
    """The columns of an argument that holds values, or names columns of `data` if it is a frame."""
    if value is None:
        return []
    table = Frame(data) if is_frame(data) else None
    names = named_columns(role, value, table)
    return list(table.read(names, {}).values()) if table and names else columns_of(role, value)
