"""The reference period, which fixes the columns, the classes and the metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scorewell.checks.features import MOST_FEATURES
from scorewell.columns.column import Column, check_lengths
from scorewell.columns.rows import Columns, Rows
from scorewell.errors import InputError, listing, option
from scorewell.io import roles
from scorewell.io.gather import Request, gather
from scorewell.io.names import find_name
from scorewell.io.tables import Table
from scorewell.verbs.evaluation.options import Options
from scorewell.verbs.evaluation.prepare import prepare


@dataclass
class Reference:
    """`rows`, and the columns `like` which the logs' are read, exist if it has true values."""

    time: str | None
    key: str | None
    predictions: list[str]
    notes: list[str]
    rows: Rows | None = None
    like: Columns | None = None
    features: list[str] = field(default_factory=list)
    columns: dict[str, Column] = field(default_factory=dict)

    @property
    def truth(self) -> str | None:
        return self.like.truth.title if self.like else None

    @property
    def kinds(self) -> Any:
        """What is known of the logs' other columns."""
        optional = dict.fromkeys(filter(None, [*self.features, self.truth]), "optional")
        return optional | {n: kind for n, kind in ((self.key, "text"), (self.time, "time")) if n}


def read_reference(table: Table, names: dict[str, Any], options: Options) -> Reference:
    """`names` are the caller's column arguments, by role."""
    for role, value in names.items():
        if not all(isinstance(name, str) for name in _listed(value)):
            raise InputError(f"{option(role)} must name columns of the reference and the logs")
    found = _with_predictions(table, names, options)
    taken = {
        name.casefold()
        for name in filter(None, (found.truth, *found.predictions, found.time, found.key))
    }
    others = [name for name in table.names if name and name.casefold() not in taken]
    wanted = others if names["features"] is None else _own(table, names["features"])
    if len(wanted) > MOST_FEATURES:
        raise InputError(
            f"there are over {MOST_FEATURES:,} columns; choose some with {option('features')}"
        )
    found.columns = table.read([*found.predictions, *wanted], {})
    if not found.columns:
        raise InputError(f"{table.label} has no columns to monitor; pass predictions or features")
    check_lengths(*found.columns.values())
    ids = [
        name for name in wanted if names["features"] is None and found.columns[name].names_rows()
    ]
    found.notes += [f"Left out as ids or times: {listing(ids)}."] * bool(ids)
    found.features = [name for name in wanted if name not in ids]
    return found


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(() if names is None else names)


def _own(table: Table, names: str | Sequence[str] | None) -> list[str]:
    return [table.names[find_name(name, table.names, table.label)] for name in _listed(names)]


def _with_predictions(table: Table, names: dict[str, Any], options: Options) -> Reference:
    free = [name for name in table.names if name not in _listed(names["features"])]
    given = [*_own(table, names["y_pred"]), *_own(table, names["y_score"])]
    likely = given or [*roles.candidates("y_pred", free), *roles.candidates("y_score", free)]
    obvious = roles.candidates("y_true", free) and (likely or names["features"] is None)
    if not (names["y_true"] or obvious):
        note = "There are no true values, so only drift is checked."
        return Reference(names["time"], names["key"], likely, [note])
    request = Request({role: names[role] for role in ("y_true", "y_pred", "y_score")}, table)
    gathered = gather(request, options.reading())
    prepared, like = prepare(gathered, options), gathered.columns
    titles = [column.title for column in (like.pred, *like.scores) if column]
    if not set(titles) <= set(table.names):
        raise InputError(
            f"the scores are confidences; name only the labels, with {option('y_pred')}"
        )
    notes = prepared.provenance(options)["notes"]
    return Reference(names["time"], names["key"], titles, notes, prepared.rows, like)
