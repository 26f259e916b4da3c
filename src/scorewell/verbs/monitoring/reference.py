"""The reference period, which fixes the columns, the classes and the metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from scorewell.aliases import Label
from scorewell.checks.sample import MOST_FEATURES
from scorewell.columns.classes import truth_value
from scorewell.columns.column import Column, check_lengths
from scorewell.columns.labels import Labels
from scorewell.columns.roles import PREDICTION_ROLES
from scorewell.engine.reading import Loaded, Source, load
from scorewell.errors import InputError, listing, option
from scorewell.io.names import Kind, Kinds
from scorewell.io.tables import CachedTable, own_name
from scorewell.schema.finding import candidates
from scorewell.schema.options import Options
from scorewell.schema.request import Request


@dataclass(frozen=True)
class Reference:
    """The reference period. The logs are encoded with its schema."""

    labelled: Loaded | None
    """Its true values and predictions, if it has true values."""
    predictions: list[str]
    features: list[str]
    columns: dict[str, Column]
    """The predictions and the features, which are watched for drift."""
    time: str | None
    key: str | None
    notes: list[str]

    @property
    def truth(self) -> str | None:
        return self.labelled.columns.truth.title if self.labelled else None

    @cached_property
    def words(self) -> dict[str, set[Label]]:
        """The labels of each column of words. A few logged rows may not show it to be one."""
        columns = dict(self.columns)
        if self.labelled:
            columns[self.labelled.columns.truth.title] = self.labelled.columns.truth
        words = {}
        for name, column in columns.items():
            labels = column.values
            if isinstance(labels, Labels) and labels.text:
                only_yes_and_no = all(truth_value(label) is not None for label in labels.classes)
                if not only_yes_and_no:
                    words[name] = set(labels.classes)
        return words

    @cached_property
    def kinds(self) -> Kinds:
        """The columns to read from the logs, with what the reference shows about each."""
        optional = [*self.features, self.truth] if self.truth else self.features
        kinds = dict.fromkeys(self.predictions, Kind.UNKNOWN)
        kinds |= {name: Kind.OPTIONAL for name in optional if name not in kinds}
        for name in kinds.keys() & self.words.keys():
            kinds[name] |= Kind.WORDS
        for column, kind in ((self.key, Kind.IDS), (self.time, Kind.TIMES)):
            if column is not None:
                kinds[column] = kind
        return kinds


def read_reference(table: CachedTable, request: Request, options: Options) -> Reference:
    if not request.all_named():
        raise InputError("monitor takes the names of columns of the reference and the logs")
    given = {role: _listed(value) for role, value in request.arguments.items()}
    time, key = request.arguments.get("time"), request.arguments.get("key")
    free = [name for name in table.names if name not in given.get("features", ())]
    predictions = _prediction_names(table, given, free)
    # A caller who names features and has no predictions wants drift alone.
    truth_is_obvious = candidates("y_true", free) and (predictions or "features" not in given)
    labelled, truth_names = None, []
    notes = ["There are no true values, so only drift is checked."]
    if "y_true" in given or truth_is_obvious:
        own = request.replacing({"features": None, "key": None}).without_time()
        (labelled,) = load({"": Source(own, table)}, options).values()
        names, notes = labelled.roles.names, labelled.settled.notes
        predictions = [name for role in PREDICTION_ROLES for name in names.get(role, ())]
        truth_names = names["y_true"]

    if "features" in given:
        wanted = [own_name(table, name) for name in given["features"]]
    else:
        folded = {name.casefold() for name in (*truth_names, *predictions, time, key) if name}
        wanted = [name for name in table.names if name and name.casefold() not in folded]
    if len(wanted) > MOST_FEATURES:
        raise InputError(
            f"there are over {MOST_FEATURES:,} columns; choose some with {option('features')}"
        )
    columns = table.read([*predictions, *wanted], {})
    if not columns:
        raise InputError(f"{table.label} has no columns to monitor; pass predictions or features")
    check_lengths(*columns.values())
    ids = [name for name in wanted if "features" not in given and columns[name].identifies_rows()]
    if ids:
        notes.append(f"Left out as ids or times: {listing(ids)}.")
    features = [name for name in wanted if name not in ids]
    return Reference(labelled, predictions, features, columns, time, key, notes)


def _prediction_names(
    table: CachedTable, given: Mapping[str, list[str]], free: Sequence[str]
) -> list[str]:
    """The columns of predictions that the caller names, or else those that look like some."""
    named = [own_name(table, name) for role in PREDICTION_ROLES for name in given.get(role, ())]
    return named or [name for role in PREDICTION_ROLES for name in candidates(role, free)]


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
