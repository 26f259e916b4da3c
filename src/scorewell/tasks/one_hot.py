"""True or predicted classes that are given as a column for each class, with a 1 in one of them."""

from collections.abc import Sequence
from dataclasses import replace

from scorewell.aliases import Label
from scorewell.columns.column import Column
from scorewell.columns.facts import ColumnFacts
from scorewell.columns.headings import varying_parts
from scorewell.columns.labels import MISSING, from_codes, in_order
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option
from scorewell.tasks.declared import Declared


def is_one_hot(facts: ColumnFacts) -> bool:
    return bool(facts.wide and facts.wide.ones == (1, 1) and len(facts.wide.row_shape) == 1)


def refuse_other_matrices(survey: Survey) -> None:
    """Refuse several values in each row, unless they are one-hot."""
    for role, facts in survey.labelled.items():
        if facts.wide is None or is_one_hot(facts):
            continue
        shape = f"{facts.name} has shape {(survey.rows, *facts.wide.row_shape)}"
        if role == "y_pred":
            raise InputError(
                f"{shape}; pass one value for each row, or pass a column for each class as "
                f"{option('y_score')}"
            )
        if facts.fractional:
            raise InputError(
                f"{shape} and holds fractions, but soft labels cannot be scored; pass each row's "
                "class, as y_true.argmax(-1) gives it"
            )
        raise InputError(
            f"{shape}, but not exactly one 1 in each row; pass one value for each row, or "
            f"{option('task', 'multilabel')} if a row can have several labels"
        )


def one_hot_classes(survey: Survey, declared: Declared) -> tuple[Label, ...]:
    """The class of each one-hot column: as declared, by its heading, or else its number."""
    matrices = [(facts.name, facts.wide) for facts in survey.labelled.values() if facts.wide]
    if not matrices:
        return ()
    first = matrices[0][1]
    classes: Sequence[Label] = range(first.row_shape[0])
    if first.headings:
        classes = _named_by(first.headings)
    if declared.labels is not None:
        classes = _numbers_or_words(declared.labels)
    for name, wide in matrices:
        if wide.row_shape != (len(classes),):
            raise InputError(
                f"{name} has {wide.row_shape[0]} one-hot columns, but there are {len(classes)} "
                f"classes ({listing(classes)}); give each class one column"
            )
        named = _named_by(wide.headings) if wide.headings else []
        if set(named) == set(classes) and named != list(classes):
            raise InputError(
                f"the columns {listing(wide.headings)} are not in the order {listing(classes)}; "
                "put them in that order"
            )
    return tuple(classes)


def _named_by(headings: Sequence[str]) -> list[Label]:
    """`cat` and `dog` for `is_cat` and `is_dog`."""
    return _numbers_or_words(varying_parts(headings))


def _numbers_or_words(labels: Sequence[Label]) -> list[Label]:
    """Headings and the command line have only text."""
    numbered = all(isinstance(label, str) and label.isdecimal() for label in labels)
    return [int(label) if numbered else label for label in labels]


def as_labelled(survey: Survey, classes: Sequence[Label]) -> Survey:
    """The survey as it would be if each one-hot row were its class's label."""

    def labelled(facts: ColumnFacts) -> ColumnFacts:
        if facts.wide is None or facts.wide.column_ones is None:
            return facts
        rows = dict(zip(classes, facts.wide.column_ones, strict=True))
        counts = {label: rows[label] for label in in_order(rows, facts.name) if rows[label]}
        return replace(facts, counts=counts, wide=None)

    return replace(survey, truth=labelled(survey.truth), pred=survey.pred and labelled(survey.pred))


def as_labels(column: Column, classes: Sequence[Label]) -> Column:
    """The class of each one-hot row, with a gap for any other row. A flat column stays as it is."""
    if not (classes and column.wide):
        return column
    values = column.numbers()
    codes = values.argmax(1)
    one_hot = ((values != 0).sum(1) == 1) & (values.max(1) == 1) & (values.shape[1] == len(classes))
    codes[~one_hot] = MISSING
    return column.with_values(from_codes(codes, classes, column.name))
