"""The caller's columns by role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns.column import Column, check_lengths, read_weights, side_by_side
from scorewell.columns.grades import as_grades
from scorewell.columns.ignored import ignored_rows
from scorewell.columns.labels import Labels
from scorewell.columns.sets import likely_set
from scorewell.errors import InputError, option

SINGLE_ROLES = ("sample_weight", "cluster", "time", "series", "key")
"""The arguments that take one column."""
WIDE_ROLES = ("y_true", "y_pred", "grade", "baseline")
"""Those that some tasks give several values in each row. They become one wide column."""
ROLES = (*WIDE_ROLES, *SINGLE_ROLES, "y_score", "by", "features")
"""Every argument of a verb that takes columns."""
REQUIRED_ROLES = ("y_true", "y_pred", "y_score", "grade", "sample_weight", "cluster")
"""The roles in which no value may be missing."""
PREDICTION_ROLES = ("y_pred", "y_score")
ANSWER_ROLES = (*PREDICTION_ROLES, "grade")
"""Those in which each model has columns of its own."""
NO_ROWS_LEFT = "no rows are left, as each lacks a value or is ignored; check the columns"


@dataclass(frozen=True)
class Columns:
    """One model's columns, all of one length, by the name of the argument that gave them."""

    by_role: Mapping[str, Sequence[Column]]
    from_files: bool = False
    """Whether their types were worked out from a file, and so may differ by accident."""
    ignore: Label | None = None
    """The true label of rows that are to be left out."""

    @staticmethod
    def checked(
        given: Mapping[str, Sequence[Column]], from_files: bool = False, lenient: bool = False
    ) -> "Columns":
        """The columns with their shapes checked, and the required ones as numbers or as labels.

        If `lenient`, a grade that cannot be read is a gap.
        """
        by_role = {role: list(columns) for role, columns in given.items() if columns}
        for role in SINGLE_ROLES:
            if len(by_role.get(role, ())) > 1:
                raise InputError(f"{option(role)} has {len(by_role[role])} columns; pass one")
        if "grade" in by_role:
            for role in by_role.keys() & {"grade", "baseline"}:
                by_role[role] = [as_grades(column, lenient) for column in by_role[role]]
        elif "y_true" not in by_role:
            raise InputError("there are no true values; pass y_true, or pass data= to find them in")
        if by_role.keys().isdisjoint(ANSWER_ROLES):
            raise InputError(
                f"there are no predictions; pass {option('y_pred')} or {option('y_score')}"
            )
        check_lengths(*(column for role in ROLES for column in by_role.get(role, ())))
        for role in SINGLE_ROLES:
            if role in by_role:
                by_role[role] = [by_role[role][0].flat()]
        for role in WIDE_ROLES:
            if role in by_role:
                by_role[role] = [side_by_side(by_role[role])]
        for role in (*REQUIRED_ROLES, "series", "baseline"):
            if role in by_role:
                by_role[role] = [column.settled() for column in by_role[role]]
        return Columns(by_role, from_files)

    def __len__(self) -> int:
        return self.truth.shape[0]

    def all(self, role: str) -> Sequence[Column]:
        return self.by_role.get(role, ())

    def one(self, role: str) -> Column | None:
        return self.by_role[role][0] if role in self.by_role else None

    @property
    def truth(self) -> Column:
        """The true values, or the grades that stand in for them."""
        return (self.all("y_true") or self.by_role["grade"])[0]

    @property
    def pred(self) -> Column | None:
        return self.one("y_pred")

    @cached_property
    def score(self) -> Array | None:
        """The scores as floats: one for each row, or a matrix with a column for each class."""
        columns = self.all("y_score")
        if not columns:
            return None
        arrays = [column.numbers() for column in columns]
        score = arrays[0] if len(arrays) == 1 else np.column_stack(arrays)
        if score.ndim > 2 or 0 in score.shape[1:]:
            raise InputError(
                f"{columns[0].name} has shape {score.shape}; pass a column for each class"
            )
        if score.shape[1:] == (1,):
            score = score.reshape(-1)
        return score if score.dtype.kind == "f" else score.astype(np.float64)

    @cached_property
    def weight(self) -> Array | None:
        column = self.one("sample_weight")
        return None if column is None else read_weights(column).astype(np.float64, copy=False)

    @cached_property
    def ignored(self) -> Array | None:
        """Which rows have the label `ignore`, or None if none does."""
        return ignored_rows(self.truth, self.ignore)

    @property
    def ignored_count(self) -> int:
        return 0 if self.ignored is None else int(np.count_nonzero(self.ignored))

    def weighted_rows(self) -> Array | None:
        """The rows whose weight is not zero, or None if that is all of them."""
        if self.weight is None or self.weight.all():
            return None
        return np.flatnonzero(self.weight)

    def unanswered(self) -> int:
        """How many rows lack nothing but the model's answer."""
        answers, others = np.zeros((2, len(self)), bool)
        for role in REQUIRED_ROLES:
            lacking = answers if role in ANSWER_ROLES else others
            for column in self.all(role):
                if (gap := column.missing(self.ignored)) is not None:
                    lacking |= gap
        return int(np.count_nonzero(answers & ~others))

    def take(self, rows: Array | None) -> "Columns":
        """Some rows, or all of them for None."""
        if rows is None:
            return self
        taken = {role: [column.take(rows) for column in self.all(role)] for role in self.by_role}
        return replace(self, by_role=taken)

    def with_sets(self, named: bool) -> "Columns":
        """The labels as sets: if the task is `named` as one of sets, or any were given as lists."""
        labelled = {role: self.by_role[role][0] for role in WIDE_ROLES if role in self.by_role}
        if not (named or any(column.holds_sets() for column in labelled.values())):
            return self
        return self.replacing({role: [each.as_sets(named)] for role, each in labelled.items()})

    def replacing(self, changes: Mapping[str, Sequence[Column]]) -> "Columns":
        return replace(self, by_role={**self.by_role, **changes})


def _cure_for_gaps(column: Column, are_grades: bool) -> str:
    if are_grades:  # Dropping the answers that failed would flatter the model.
        return (
            f"pass {option('missing', 'wrong')} to count them as mistakes, or "
            f"{option('missing', 'drop')} to leave them out"
        )
    cure, values = f"fix them or pass {option('missing', 'drop')}", column.values
    if column.holds_sets() or (isinstance(values, Labels) and likely_set(values.classes)):
        cure += f", or {option('task', 'multilabel')} if they are rows with no label"
    return cure


def complete_rows(models: Sequence[Columns], missing: str) -> Array | None:
    """The rows that are not ignored and in which no model lacks a value; or None for them all."""
    counted_as_wrong = ("y_pred", "grade") if missing == "wrong" else ()
    roles = [role for role in REQUIRED_ROLES if role not in counted_as_wrong]
    required = (column for columns in models for role in roles for column in columns.all(role))
    ignored = models[0].ignored
    gaps = [] if ignored is None else [ignored]
    for column in dict.fromkeys(required):  # Models may share columns.
        gap = column.missing(ignored)
        if gap is not None and missing != "drop":
            are_grades = any(column in columns.all("grade") for columns in models)
            column.refuse(gap, "missing value", _cure_for_gaps(column, are_grades))
        if gap is not None:
            gaps.append(gap)
    return np.flatnonzero(~np.any(gaps, axis=0)) if gaps else None
