"""The caller's column arguments, each of which holds values or names columns of a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from scorewell.aliases import ArrayLike, Data, Label
from scorewell.columns.arrays import convert, declared_order, unmixed, unpacked
from scorewell.columns.column import Column, check_indexes, side_by_side
from scorewell.columns.headings import stem_of
from scorewell.columns.ignored import ignored_rows
from scorewell.columns.logits import bounded
from scorewell.columns.pipelines import has_pipeline_labels, spelt_as
from scorewell.columns.roles import (
    ANSWER_ROLES,
    PREDICTION_ROLES,
    ROLES,
    SINGLE_ROLES,
    WIDE_ROLES,
    Columns,
)
from scorewell.columns.survey import Survey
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
    time_index,
)
from scorewell.io.times import read_times
from scorewell.schema import clock, finding, grading
from scorewell.schema.finding_quantiles import (
    find_quantiles,
    likely_quantiles,
    quantiles_of_model,
    unused_quantiles,
)
from scorewell.schema.sequences import Sequences, refuse_lists_of_tokens
from scorewell.tasks.declared import Declared
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.multilabel import Multilabel
from scorewell.tasks.scores import is_confidence

_KINDS = {
    "cluster": Kind.IDS,
    "key": Kind.IDS,
    "series": Kind.IDS,
    "by": Kind.CODES,
    "time": Kind.TIMES,
}
_SPLIT_ROLES = ("by", "features")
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


def find_roles(
    request: Request, table: Table | None, declared: Declared, survey: Survey | None = None
) -> Roles:
    """The named columns, and the true values and predictions if they are not named.

    The table may hold only the first rows. Once a `survey` of all the rows has been made with the
    roles that those suggested, it has the last word.
    """
    roles = _given_roles(request, table, declared)
    grading.refuse_clashes(request.arguments, declared)
    if table is None:
        return _with_time(request, table, roles)
    if request.arguments.keys().isdisjoint(("y_true", *ANSWER_ROLES)):
        roles = roles.with_found("grade", grading.find_grade(table, _free(table, roles), declared))
    if "grade" not in roles.names | roles.values:
        roles = _with_truth_and_predictions(request, table, roles, declared, survey)
        roles = _with_spellings(table, roles, declared, survey)
    elif request.finds_prompts and "cluster" not in request.arguments:
        roles = _with_prompts(table, roles, survey)
    return _with_time(request, table, roles)


def _with_prompts(table: Table, roles: Roles, survey: Survey | None) -> Roles:
    """Samples of one prompt are alike, so to take them as independent gives false intervals."""
    name = grading.find_prompts(_free(table, roles), roles.names.get("key", ()), survey)
    if name is None:
        return roles
    remarks = (*roles.remarks, f"Rows with the same {name!r} count as samples of one prompt.")
    return replace(roles.with_found("cluster", [name]), provisional=True, remarks=remarks)


def _with_truth_and_predictions(
    request: Request, table: Table, roles: Roles, declared: Declared, survey: Survey | None
) -> Roles:
    if "y_true" not in request.arguments:
        roles = roles.with_found("y_true", [finding.find_truth(table, _free(table, roles))])
    free = _free(table, roles)
    likely = replace(roles, names=_likely_names(request, roles, free))
    kinds = _time_kinds(request, table, roles) | likely.kinds
    read = table.read(list(kinds), kinds)  # All in one pass over a file.
    given = roles.values | {role: [read[n] for n in names] for role, names in roles.names.items()}
    truth = side_by_side(given["y_true"]).settled()
    if "y_pred" in given:
        return roles
    if "y_score" not in given:
        if levels := find_quantiles(table, free, truth, declared):
            return roles.with_found("y_pred", levels)
        roles = replace(roles, remarks=roles.remarks + unused_quantiles(free, declared))
        if paired := finding.find_paired(free, truth):
            return roles.with_found("y_pred", paired)
        classes = finding.possible_classes(_counted(truth, declared), declared, survey)
        pred, scores = finding.find_predictions(table, free, truth.title, classes, likely.kinds)
        return roles.with_found("y_pred", pred).with_found("y_score", scores)
    if survey is None or (survey.pred and is_confidence(survey, declared)):
        labels = finding.labels_for_confidence(table, free, truth, given["y_score"], roles.codes)
        return replace(roles.with_found("y_pred", labels), provisional=bool(labels))
    return roles


def _with_spellings(table: Table, roles: Roles, declared: Declared, survey: Survey | None) -> Roles:
    names = [*roles.names.get("y_true", ()), *roles.names.get("y_pred", ())]
    if len(names) != 2 or not roles.names.keys() >= {"y_true", "y_pred"}:
        return roles
    truth, pred = (table.read([name], roles.kinds)[name] for name in names)
    if not has_pipeline_labels(pred):
        return roles
    classes = finding.possible_classes(_counted(truth.settled(), declared), declared, survey)
    return replace(roles, spellings=tuple(classes))


def _counted(truth: Column, declared: Declared) -> Column:
    ignored = ignored_rows(truth, declared.ignore)
    return truth if ignored is None else truth.take(np.flatnonzero(~ignored))


def _time_kinds(request: Request, table: Table, roles: Roles) -> dict[str, Kind]:
    """The columns that may hold the times."""
    if not request.finds_time:
        return {}
    may_share = ("by", "cluster", "features", "key")
    taken = {name for role, names in roles.names.items() if role not in may_share for name in names}
    names = clock.time_candidates([name for name in table.names if name not in taken])
    return dict.fromkeys(names, Kind.LIKELY_TIMES)


def _with_time(request: Request, table: Table | None, roles: Roles) -> Roles:
    if table is not None:
        kinds = _time_kinds(request, table, roles)
        roles = roles.with_found("time", clock.find_time(table.read(list(kinds), kinds)))
    if request.finds_time and "time" not in roles.names:
        indexes = (time_index(request.arguments.get(role)) for role in ("y_true", "y_pred"))
        if index := next(filter(None, indexes), None):
            roles = replace(roles, values=roles.values | {"time": [index]})
    if any(column.title == TIME_INDEX for column in roles.values.get("time", ())):
        roles = replace(roles, inferred=(*roles.inferred, "time"))
    if table is not None and "time" in roles.names and "series" not in request.arguments:
        others = [name for name in table.names if name not in roles.names.get("key", ())]
        roles = roles.with_found("series", clock.find_series(others))
    return roles


def _given_roles(request: Request, table: Table | None, declared: Declared) -> Roles:
    request.check_indexes()
    names, values = {}, {}
    for role, value in request.arguments.items():
        levels = quantiles_of_model(role, value, table, declared)
        if table_names := levels or _names(role, value, table):
            names[role] = table_names
        elif role not in _SPLIT_ROLES:
            lenient = role == "grade" or (role == "y_pred" and declared.missing_is_wrong)
            values[role] = columns_of(role, unmixed(value) if lenient else value)
    sequences = Sequences.among(values, declared)
    for role in _SPLIT_ROLES:
        if role in request.arguments and role not in names:
            rows = sequences.shape if sequences else None
            values[role] = columns_of(role, request.arguments[role], rows)
    remarks = request.notes
    if sequences:
        remarks += sequences.notes(values, clustered="cluster" in request.arguments)
    codes = declared.task == Multiclass.name
    return Roles(
        names,
        values,
        codes=codes,
        date_order=request.files.date_order,
        missing_is_wrong=declared.missing_is_wrong,
        remarks=remarks,
        logits=declared.logits,
        ignore=declared.ignore,
        sequences=sequences,
        task=declared.task,
    )


def _free(table: Table, roles: Roles) -> list[str]:
    taken = {name for names in roles.names.values() for name in names}
    return [name for name in table.names if name not in taken]


def _likely_names(request: Request, roles: Roles, free: Sequence[str]) -> dict[str, list[str]]:
    """The columns that are known, and those that may turn out to be the predictions."""
    if request.arguments.keys() & PREDICTION_ROLES:
        return roles.names
    return roles.names | {role: finding.candidates(role, free) for role in PREDICTION_ROLES}


def read_ahead(requests: Iterable[Request], table: Table, declared: Declared) -> None:
    """Have a table read in one pass the columns that several models name."""
    kinds = dict.fromkeys(finding.likely_truths(table.names)[:1], Kind.UNKNOWN)
    if declared.task == Multiclass.name:
        kinds = dict.fromkeys(kinds, Kind.CODES)
    if declared.task == Multilabel.name:
        kinds = dict.fromkeys(kinds, Kind.WORDS)
    for request in requests:
        named = {
            role: v
            for role, v in request.arguments.items()
            if isinstance(v, str) or _names(role, v, table)
        }
        roles = _given_roles(replace(request, arguments=named), table, declared)
        kinds = _time_kinds(request, table, roles) | kinds | roles.kinds
    table.read(list(kinds), kinds)


def _are_names(value: ArrayLike) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _names(role: str, value: ArrayLike, table: Table | None) -> list[str]:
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
    if isinstance(value, list | tuple) and not value and role in _SPLIT_ROLES:
        return []
    if role not in _SPLIT_ROLES:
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
    if role in _SPLIT_ROLES and isinstance(values, np.ndarray) and _is_matrix(values.shape, rows):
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
    names = _names(role, value, table)
    return list(table.read(names, {}).values()) if table and names else columns_of(role, value)
