"""Which columns of a table of predictions and a table of outcomes make up the joined one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from scorewell.columns.roles import ANSWER_ROLES
from scorewell.errors import InputError, listing, option
from scorewell.io.tables import Table, own_name
from scorewell.schema import clock, finding
from scorewell.schema.layouts import predicted_heading
from scorewell.schema.request import Request


class Layout(NamedTuple):
    requests: dict[str, Request]
    """In the joined table's names, and with the true values named."""
    of_data: dict[str, str]
    """For the joined table's name of a column, the name that it has among the predictions."""


def lay_out(requests: Mapping[str, Request], data: Table, outcomes: Table, key: str) -> Layout:
    """A name in both tables means the outcomes' column, except where it names the predictions."""
    in_outcomes = {name.casefold(): name for name in outcomes.names if name}
    of_data = {name: name for name in data.names if name.casefold() not in in_outcomes}
    twins = {name.casefold(): name for name in data.names if name.casefold() in in_outcomes}
    twins.pop(own_name(data, key).casefold(), None)

    def as_answer(name: str) -> str:
        if (twin := twins.get(name.strip().casefold())) is None:
            return name
        heading = predicted_heading(in_outcomes[twin.casefold()])
        of_data[heading] = twin
        return heading

    laid_out = {}
    for model in requests:
        request = requests[model]
        given = {role: _listed(value) for role, value in request.arguments.items()}
        named = {name.casefold() for role in given.keys() - ANSWER_ROLES for name in given[role]}
        changes: dict[str, list[str] | None] = {"key": None}
        for role in given.keys() & ANSWER_ROLES:
            if (names := [*map(as_answer, given[role])]) != given[role]:
                changes[role] = names
        if "grade" not in given:
            free = [name for name in outcomes.names if name and name.casefold() not in named]
            if not (truths := given.get("y_true")):
                changes["y_true"] = truths = [_find_truth(outcomes, free, twins)]
                note = f"The true values are the outcomes' column {truths[0]!r}."
                request = replace(request, notes=(*request.notes, note))
            shared = [name for name in truths if name.casefold() in twins]
            spare = [name for name in data.names if name.casefold() not in named | twins.keys()]
            if shared and "y_pred" not in given and _are_predicted(shared, spare, request, data):
                for name in shared:
                    as_answer(name)
        laid_out[model] = request.replacing(changes)
    return Layout(laid_out, of_data)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _find_truth(outcomes: Table, free: Sequence[str], twins: Mapping[str, str]) -> str:
    """By its name; or else the only column that both tables have, or the only one at all."""
    found = finding.likely_truths(free) or [n for n in free if n.casefold() in twins] or free
    return found[0] if len(found) == 1 else finding.find_truth(outcomes, free)


def _are_predicted(
    shared: Sequence[str], spare: Sequence[str], request: Request, data: Table
) -> bool:
    """Whether columns with the true values' names are predictions. They might be a copy."""
    if finding.candidates("y_pred", spare):
        return False
    others = [name for name in spare if name and not clock.time_candidates([name])]
    if others and "y_score" not in request.arguments:
        raise InputError(
            f"{data.label} also has {listing(shared)}, which could be predicted or a copy of the "
            f"true values; name the predictions with {option('y_pred')} or {option('y_score')}. "
            f"Its columns are {listing(data.names, 30)}"
        )
    return True
