"""Read logs as the reference was read, with labels that may come late."""

import contextlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from scorewell.aliases import Array
from scorewell.columns.classes import respelt
from scorewell.columns.column import Column, check_lengths, side_by_side
from scorewell.columns.grades import as_grades
from scorewell.columns.ignored import ignored_rows
from scorewell.columns.labels import Labels, from_codes
from scorewell.columns.logits import bounded
from scorewell.columns.roles import PREDICTION_ROLES, Columns
from scorewell.columns.rows import Rows
from scorewell.columns.sets import holds_lists
from scorewell.errors import InputError
from scorewell.io.cells import ABSENT
from scorewell.io.joins import as_keys, first_matches
from scorewell.io.names import Kind, Kinds
from scorewell.io.tables import Table, own_name
from scorewell.verbs.monitoring.bins import numbers_or_gaps
from scorewell.verbs.monitoring.selection import Selection, Traffic
from scorewell.verbs.monitoring.setup import Setup
from scorewell.verbs.monitoring.sieve import Sieve, Sifted, logged_times


class Predicted(NamedTuple):
    """The rows that have usable predictions. The marks are for all the rows of the logs."""

    rows: Rows
    usable: Array
    labelled: Array
    """Those that are usable and have a true value."""
    mislabelled: Array
    """Those whose true value is no class, or whose outcomes disagree."""
    matched: int
    """How many have an outcome."""

    def picked(self, selection: Selection) -> Rows:
        """The selection must hold only usable rows."""
        if selection.order is None:
            return self.rows
        places = selection.order
        return self.rows.take(places if self.usable.all() else (self.usable.cumsum() - 1)[places])


@dataclass(frozen=True)
class Logs:
    """Some rows of the logs or of the reference, under the reference's names."""

    setup: Setup
    columns: dict[str, Column]
    times: Array | None
    dirt: Array | None
    """As in `Sifted`."""
    outcomes: Table | None = None
    earlier: int = 0
    """How many rows of the logs came before these."""

    def __len__(self) -> int:
        return next(iter(self.columns.values())).shape[0]

    @cached_property
    def traffic(self) -> Traffic:
        """A row with no cluster stands alone, and one with no usable weight has none."""
        cluster, weight = (
            self.columns.get(self.setup.one(r) or "") for r in ("cluster", "sample_weight")
        )
        clusters = weights = None
        if cluster is not None:
            keys = as_keys(cluster)
            clusters = _hashes(keys) >> 34
            if (alone := keys.is_null()).any():
                clusters = np.where(alone, self._places(), clusters)
        if weight is not None:
            weights = numbers_or_gaps(weight).astype(np.float64)
            weights = np.where(np.isfinite(weights) & (weights > 0), weights, 0)
        return Traffic(self.times, clusters, weights)

    def _places(self) -> Array:
        """Each row's place in time among all the logs, which batches and later rows leave alone."""
        if self.times is None:
            return self.earlier + np.arange(len(self))
        return self.earlier + self.times.argsort(kind="stable").argsort()

    def unweighted(self) -> Array | None:
        """The rows whose weight is missing, infinite or negative. Zero is a weight."""
        if (name := self.setup.one("sample_weight")) is None:
            return None
        weights = numbers_or_gaps(self.columns[name])
        return np.asarray(~np.isfinite(weights) | (weights < 0))

    @cached_property
    def predicted(self) -> Predicted | None:
        """A row with an unusable prediction shows in data quality alone, unless it is a mistake."""
        task, truth = self.setup.task, self.setup.one("y_true")
        if task is None or truth is None or not len(self):
            return None
        by_role = {
            role: [
                _finite(self.columns[name], role == "y_score" or not task.classes) for name in names
            ]
            for role in (task.truth_role, *PREDICTION_ROLES)
            if (names := self.setup.roles.get(role))
        }
        for scores in by_role.get("y_score", ()):
            _check_width(scores, len(task.classes))
        given, usable = Columns.checked(by_role), np.ones(len(self), bool)
        needed = ("y_score",) if task.missing_is_wrong else PREDICTION_ROLES
        faults = [column.missing() for role in needed for column in given.all(role)]
        if given.pred:
            faults.append(task.unknown_predictions(given.pred))
        for fault in faults:
            if fault is not None:
                usable &= ~fault
        if self.traffic.weight is not None:
            usable &= self.traffic.weight > 0
        if not usable.any():
            return None
        codes, labelled, mislabelled = self._truths(given.truth, self.outcomes is not None)
        matched = 0
        if self.outcomes is not None:
            codes = codes.copy()
            matched = self._add_outcomes(self.outcomes, codes, labelled, mislabelled)
        kept = None if usable.all() else np.flatnonzero(usable)
        rows = task.predicted_rows(codes if kept is None else codes[kept], given.take(kept))
        return Predicted(rows, usable, labelled & usable, mislabelled, matched)

    def _truths(self, column: Column, awaited: bool = False) -> tuple[Array, Array, Array]:
        """Their codes or amounts, which rows have one, and which have one that is no class."""
        assert self.setup.task is not None
        column = self.setup.task.logged(column, "y_true", awaited)
        task, missing = self.setup.task, column.missing()
        present = np.ones(column.shape[0], bool) if missing is None else ~missing
        unknown = task.unknown_truths(column) & present
        no_class = unknown
        if (ignored := ignored_rows(column, self.setup.ignore)) is not None:
            present, unknown, no_class = present & ~ignored, unknown & ~ignored, unknown | ignored
        if no_class.any() and task.classes and not column.wide:
            codes, labels, _ = column.labels()
            column = column.with_values(
                from_codes(np.where(no_class, -1, codes), labels, column.name)
            )
        return task.encode_truth(column), present & ~unknown, unknown

    def _add_outcomes(self, table: Table, codes: Array, labelled: Array, mislabelled: Array) -> int:
        """A late label outranks a logged one. Gives the number of rows that have an outcome."""
        key, *truths = outcome_kinds(self.setup)
        late = _with_gaps(read_columns(table, outcome_kinds(self.setup)), table, self.setup)
        late = _with_grades(late, table, self.setup, final=True)
        if not late[key].shape[0] or self.setup.task is None:
            return 0
        parts = [_finite(late[name], not self.setup.task.classes) for name in truths]
        theirs, known, unknown = self._truths(side_by_side(parts).settled())
        keys, own_keys = as_keys(late[key]), as_keys(self.columns[key])
        with_value = np.flatnonzero(known | unknown)
        places = first_matches(own_keys, keys.gather(with_value))
        rows = np.flatnonzero(places >= 0)
        places = with_value[places[rows]]
        bad = unknown | _disagreeing(keys, theirs, known)
        codes[rows], labelled[rows], mislabelled[rows] = theirs[places], ~bad[places], bad[places]
        return len(rows)


def _check_width(scores: Column, classes: int) -> None:
    """Lists of another length are another model's, and say nothing of the reference's classes."""
    if len(scores.shape) > 1 and scores.shape[1] not in (1, classes):
        raise InputError(
            f"{scores.name} has {scores.shape[1]} scores in each row, but the reference has "
            f"{classes} classes; give a reference from the same model"
        )


def _disagreeing(keys: pl.Series, values: Array, known: Array) -> Array:
    if keys.n_unique() == len(keys):
        return np.zeros(len(keys), bool)
    if values.ndim > 1:
        values = pl.DataFrame(values).hash_rows().to_numpy()
    table = pl.DataFrame({"key": keys, "value": values, "known": known})
    kinds = pl.col("value").filter("known").n_unique().over("key")
    return table.select(kinds > 1).to_series().to_numpy()


def _hashes(values: pl.Series) -> Array:
    return np.asarray((values.hash(0).to_numpy() >> np.uint64(1)).view(np.int64))


def _finite(column: Column, numbers: bool) -> Column:
    """With a gap for each infinite value and, if it should hold `numbers`, for each word."""
    values = column.values
    if numbers and len(column.shape) == 1:
        values = numbers_or_gaps(column)
    if not isinstance(values, Labels) and values.dtype.kind == "f" and np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    return column if values is column.values else column.with_values(values)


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


def outcome_kinds(setup: Setup) -> Kinds:
    """The key, and then the true values."""
    truths = {name: setup.kinds[name] & Kind.WORDS for name in setup.roles["y_true"]}
    return {setup.roles["key"][0]: Kind.IDS, **truths}


def read_columns(table: Table, kinds: Kinds) -> dict[str, Column]:
    """A column that the table lacks is missing in every row."""
    present = own_kinds(table, kinds)
    own = dict(present.values())
    read = table.read(list(own), own)
    if next(iter(read.values())).shape[0]:
        check_lengths(*read.values())
    gone = np.broadcast_to(np.nan, next(iter(read.values())).shape[:1])
    columns = {name: Column(f"column {name!r}", gone, name) for name in kinds}
    return columns | {name: _as_matrix(read[spelling]) for name, (spelling, _) in present.items()}


def _as_matrix(column: Column) -> Column:
    """Lists of numbers as rows, with a row of gaps for one that is missing or of an odd length."""
    values = column.values
    if holds_lists(values):
        with contextlib.suppress(InputError):  # They are sets of labels, unless this fails.
            return column.settled()
    if isinstance(values, Labels) or values.dtype != object or values.ndim > 1:
        return column
    lengths = np.array([len(v) if isinstance(v, list | tuple | np.ndarray) else 0 for v in values])
    if not lengths.any():
        return column
    width = np.bincount(lengths[lengths > 0]).argmax()
    whole = np.flatnonzero(lengths == width)
    matrix = np.full((len(values), width), np.nan)
    matrix[whole] = column.with_values(np.stack(values[whole].tolist())).numbers()
    return column.with_values(matrix)


def _with_gaps(columns: dict[str, Column], table: Table, setup: Setup) -> dict[str, Column]:
    """In a file's columns of words, `NA` or `None` is a gap unless the reference has that word."""
    for name, known in setup.words.items():
        if table.paths and name in columns:
            codes, labels, _ = columns[name].labels()
            gaps = {word for word in labels if str(word).casefold() in ABSENT} - set(known)
            kept = [None if word in gaps else word for word in labels]
            columns[name] = columns[name].with_values(from_codes(codes, kept, name))
    return columns


def _with_grades(
    columns: dict[str, Column], table: Table, setup: Setup, final: bool
) -> dict[str, Column]:
    """As numbers. A gap is pending, unless it counts as wrong and no later grade can fill it."""
    present = {name.strip().casefold() for name in table.names}
    for name in setup.roles.get("grade", ()):
        column = as_grades(columns[name], lenient=True)
        if setup.task and final and name.strip().casefold() in present:
            column = column.with_values(setup.task.encode_truth(column))
        columns[name] = column
    return columns


def _padding(setup: Setup, table: Table) -> Array | None:
    """The rows that are ignored and have no prediction. Other ignored rows are still traffic."""
    if setup.ignore is None or (truth := setup.one("y_true")) is None:
        return None
    columns = read_columns(table, {name: setup.kinds[name] for name in (truth, *setup.predictions)})
    ignored = ignored_rows(columns[truth].settled(), setup.ignore)
    gaps = [_finite(columns[name], False).settled().missing() for name in setup.predictions]
    if ignored is None or all(gap is None for gap in gaps):
        return None
    return np.asarray(ignored & np.any([gap for gap in gaps if gap is not None], axis=0))


def sift(setup: Setup, table: Table, sieve: Sieve, date_order: str | None) -> Sifted:
    time, key = setup.one("time"), setup.one("key")
    padding = _padding(setup, table)
    if time is None and key is None:
        return Sifted(None if padding is None else np.flatnonzero(~padding), None, None)
    names = [name for name in (time, key, *(setup.predictions if key else ())) if name]
    columns = read_columns(table, {name: setup.kinds[name] for name in names})
    content = np.zeros(columns[names[0]].shape[0], np.int64)
    for name in setup.predictions if key else ():
        values = columns[name].settled().values
        if isinstance(values, Labels):
            content ^= _hashes(as_keys(columns[name]).cast(pl.String))
        else:
            numbers = values if values.ndim == 1 else values[:, 0]
            content ^= _hashes(pl.Series(numbers.astype(np.float32)))
    times = None if time is None else logged_times(columns[time], date_order)
    return sieve.sift(len(content), times, None if key is None else columns[key], content, padding)


def read_logs(setup: Setup, table: Table, sifted: Sifted, outcomes: Table | None = None) -> Logs:
    kinds = {name: kind for name, kind in setup.kinds.items() if Kind.TIMES not in kind}
    columns = _with_gaps(read_columns(table, kinds), table, setup)
    columns = _with_grades(columns, table, setup, final=outcomes is None)
    if sifted.kept is not None:
        columns = {name: column.take(sifted.kept) for name, column in columns.items()}
    if setup.task and setup.task.from_logits:
        columns |= {name: bounded(columns[name]) for name in setup.roles["y_score"]}
    if (pred := setup.one("y_pred")) and setup.spellings:  # A new spelling is no drift.
        columns[pred] = respelt(columns[pred].settled(), setup.spellings)
    if pred and setup.task and len(setup.roles["y_pred"]) == 1:
        columns[pred] = setup.task.logged(columns[pred], "y_pred")
    return Logs(setup, columns, sifted.times, sifted.dirt, outcomes)


def flat_columns(column: Column, name: str) -> list[Column]:
    """A column of lists, such as each class's score, as a column for each place."""
    if len(column.shape) == 1:
        return [replace(column, title=name)]
    return [
        Column(column.name, values, f"{name}[{place}]", column.place)
        for place, values in enumerate(column.numbers().T)
    ]
