"""Which column is which, as the reference settles it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scorewell.aliases import Label
from scorewell.checks.sample import MOST_FEATURES
from scorewell.columns.classes import truth_value
from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.columns.roles import PREDICTION_ROLES
from scorewell.columns.sets import holds_lists
from scorewell.engine.reading import Source, load
from scorewell.errors import InputError, listing, option
from scorewell.io.cells import ABSENT
from scorewell.io.names import Kind, Kinds
from scorewell.io.tables import CachedTable, own_name
from scorewell.schema.finding import candidates
from scorewell.schema.finding_quantiles import likely_quantiles
from scorewell.schema.grading import find_grade
from scorewell.schema.options import Options
from scorewell.schema.request import Request
from scorewell.tasks.base import Task

_CONTEXT = ("time", "key", "sample_weight", "cluster", "by")
_KINDS = {
    "sample_weight": Kind.UNKNOWN,
    "cluster": Kind.IDS,
    "key": Kind.IDS,
    "time": Kind.TIMES | Kind.LENIENT,
}


@dataclass(frozen=True)
class Setup:
    roles: dict[str, list[str]]
    """The columns' names, by the argument that would name them."""
    task: Task | None
    """None if the reference has no true values."""
    words: dict[str, list[str]]
    """For each column of words: those of them that a file could also mean as a gap."""
    spellings: list[Label]
    """Of the predicted labels, if they are two."""
    ignore: Label | None = None
    """The true label of rows that are not to be scored."""

    def one(self, role: str) -> str | None:
        return next(iter(self.roles.get(role, ())), None)

    @property
    def predictions(self) -> list[str]:
        return [name for role in PREDICTION_ROLES for name in self.roles.get(role, ())]

    def replacing(self, roles: Mapping[str, Sequence[str]]) -> "Setup":
        merged = {**self.roles, **roles}
        return replace(self, roles={role: list(names) for role, names in merged.items() if names})

    @cached_property
    def kinds(self) -> Kinds:
        """The columns to read from the logs, with what the reference shows about each."""
        kinds = dict.fromkeys(self.predictions, Kind.UNKNOWN)
        for role in ("features", "by", "y_true"):
            kinds |= {name: Kind.OPTIONAL for name in self.roles.get(role, ()) if name not in kinds}
        for name in kinds.keys() & self.words.keys():
            kinds[name] |= Kind.WORDS
        return kinds | {name: k for role, k in _KINDS.items() for name in self.roles.get(role, ())}


def settle(table: CachedTable, request: Request, options: Options) -> tuple[Setup, list[str]]:
    """And notes on what was found. Unless `features` are named, they are all the other columns."""
    if not request.all_named():
        raise InputError("monitor takes the names of columns of the reference and the logs")
    given = {role: listed(value) for role, value in request.arguments.items()}
    free = [name for name in table.names if name not in given.get("features", ())]
    roles = {
        r: [own_name(table, name) for name in given[r]] for r in PREDICTION_ROLES if r in given
    }
    roles = roles or {role: candidates(role, free) for role in PREDICTION_ROLES}
    if not any(roles.values()):
        roles["y_pred"] = next(iter(likely_quantiles(free)), [])
    # A caller who names features and has no predictions wants drift alone.
    truth_is_obvious = candidates("y_true", free) and (
        any(roles.values()) or "features" not in given
    )
    task, spellings, notes = None, [], ["There are no true values, so only drift is checked."]
    is_graded = "grade" in given or (
        given.keys().isdisjoint(("y_true", *PREDICTION_ROLES))
        and find_grade(table, free, options.declared)
    )
    if "y_true" in given or truth_is_obvious or is_graded:
        own = request.replacing(dict.fromkeys(("features", *_CONTEXT))).without_time()
        if "cluster" in given:
            own = own.without_clusters()
        (labelled,) = load({"": Source(own, table)}, options).values()
        roles, notes, task = labelled.roles.names, labelled.settled.notes, labelled.settled.task
        roles = roles | {"y_true": roles[task.truth_role]}  # Grades too can be pending or late.
        spellings = labelled.survey.pred.labels if labelled.survey.pred else []
    roles = roles | {role: given[role] for role in _CONTEXT if role in given}
    roles["by"] = [own_name(table, name) for name in roles.get("by", ())]
    roles["features"] = _features(table, given, roles)
    if "features" in given:
        _read_features(table, [name for name in roles["features"] if name not in roles["by"]])
    elif odd := _unreadable(table, roles):
        roles["features"] = [name for name in roles["features"] if name not in odd]
        notes = [*notes, f"Left out as neither numbers nor categories: {listing(odd)}."]
    pair = spellings if len(spellings) <= 2 else []
    setup = Setup({}, task, {}, pair, options.declared.ignore).replacing(roles)
    watched = [name for r, names in roles.items() if r not in _KINDS for name in names]
    if not (setup.predictions or roles["features"] or task):
        raise InputError(f"{table.label} has no columns to monitor; pass predictions or features")
    return replace(setup, words=_words(table.read(watched, {}))), notes


def _features(
    table: CachedTable, given: Mapping[str, list[str]], roles: Mapping[str, list[str]]
) -> list[str]:
    if "features" in given:
        wanted = [own_name(table, name) for name in given["features"]]
    else:
        taken = {name.casefold() for role in roles if role != "by" for name in roles[role]}
        wanted = [name for name in table.names if name and name.casefold() not in taken]
    if len(wanted) > MOST_FEATURES:
        raise InputError(
            f"there are over {MOST_FEATURES:,} columns; choose some with {option('features')}"
        )
    return wanted


def _read_features(table: CachedTable, names: Sequence[str]) -> None:
    for column in table.read(names, {}).values():
        if column.settled().holds_sets() and holds_lists(column.values):
            raise InputError(f"{column.name} holds lists; give a feature one value in each row")


def _unreadable(table: CachedTable, roles: Mapping[str, list[str]]) -> list[str]:
    """The features that hold such things as lists of words, or Python's dates."""

    def readable(names: list[str]) -> bool:
        try:
            _read_features(table, names)
        except InputError:
            return False
        return True

    features = [name for name in roles["features"] if name not in roles["by"]]
    if not features or readable(features):
        return []
    odd = [name for name in features if not readable([name])]
    # If no column at all can be read, the fault is the table's, and reading it again says what.
    return odd if any(readable([name]) for name in table.names) else []


def _words(columns: Mapping[str, Column]) -> dict[str, list[str]]:
    """A few logged rows may not show a column to be one of words."""
    words = {}
    for name, column in columns.items():
        labels = column.values
        if isinstance(labels, Labels) and labels.text:
            only_yes_and_no = all(truth_value(label) is not None for label in labels.classes)
            if not only_yes_and_no:
                words[name] = [word for word in labels.classes if word.casefold() in ABSENT]
    return words


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
