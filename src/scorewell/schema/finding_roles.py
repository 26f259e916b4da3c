"""Give each role its columns: those that the caller names, and those found in the table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from scorewell.columns.arrays import unmixed
from scorewell.columns.column import Column, side_by_side
from scorewell.columns.ignored import ignored_rows
from scorewell.columns.pipelines import has_pipeline_labels
from scorewell.columns.roles import ANSWER_ROLES, PREDICTION_ROLES
from scorewell.columns.survey import Survey
from scorewell.io.names import Kind
from scorewell.io.tables import TIME_INDEX, Table, time_index
from scorewell.schema import clock, finding, grading
from scorewell.schema.finding_quantiles import find_quantiles, quantiles_of_model, unused_quantiles
from scorewell.schema.request import SPLIT_ROLES, Request, Roles, columns_of, named_columns
from scorewell.schema.sequences import Sequences
from scorewell.tasks.declared import Declared
from scorewell.tasks.multiclass import Multiclass
from scorewell.tasks.multilabel import Multilabel
from scorewell.tasks.scores import is_confidence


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
        if table_names := levels or named_columns(role, value, table):
            names[role] = table_names
        elif role not in SPLIT_ROLES:
            lenient = role == "grade" or (role == "y_pred" and declared.missing_is_wrong)
            values[role] = columns_of(role, unmixed(value) if lenient else value)
    sequences = Sequences.among(values, declared)
    for role in SPLIT_ROLES:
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
            if isinstance(v, str) or named_columns(role, v, table)
        }
        roles = _given_roles(replace(request, arguments=named), table, declared)
        kinds = _time_kinds(request, table, roles) | kinds | roles.kinds
    table.read(list(kinds), kinds)
