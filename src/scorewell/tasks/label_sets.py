"""Settle which labels a multilabel input has, and read its columns as matrices of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.columns import sets
from scorewell.columns.classes import MOST_CLASSES, near_twins
from scorewell.columns.column import Column
from scorewell.columns.facts import ColumnFacts
from scorewell.columns.headings import classes_named, varying_parts
from scorewell.columns.survey import Objection, Survey
from scorewell.errors import InputError, listing, option, plural


class LabelSet(NamedTuple):
    """The labels, in the order of the columns of any matrix that has no headings."""

    labels: list[Label]
    delimiter: str
    notes: tuple[str, ...]


def holds_sets(survey: Survey) -> bool:
    """Whether the true values are a matrix of 0 and 1, or they or the predictions are lists."""
    truth = survey.truth
    if truth.wide:
        return truth.wide.ones is not None and len(truth.wide.row_shape) == 1
    return any(sets.are_lists(facts.labels) for facts in survey.labelled.values())


def ask_about_sets(survey: Survey) -> None:
    if example := sets.likely_set(survey.truth.labels):
        raise InputError(
            f"{survey.truth.name} has labels such as {example!r}, which could be sets of labels "
            f"or single classes; pass {option('task', 'multilabel')} or "
            f"{option('task', 'multiclass')}"
        )


def settle_labels(survey: Survey, declared: Sequence[Label] | None) -> LabelSet:
    for role, facts in survey.labelled.items():
        _refuse_other_values(facts, role)
    texts = [text for facts in survey.labelled.values() for text in facts.labels]
    texts += survey.rival_sets
    delimiter = sets.delimiter_of(texts)
    seen = sets.every_member(texts, delimiter)
    matrices = _matrices(survey)
    labels = list(declared) if declared is not None else _found_labels(seen, matrices)
    _refuse_odd_labels(labels, survey)
    if unknown := seen - {*map(str, labels)}:
        raise InputError(
            f"the rows have {plural(len(unknown), 'label')} with no column or no place in "
            f"{option('labels')}: {listing(sorted(unknown))}; name every label in "
            f"{option('labels')}, in the order of the columns"
        )
    notes = []
    if sets.BLANK in texts:
        notes.append("An empty cell is read as a row with no label.")
    for name, width, headings in matrices:
        if width != len(labels):
            raise InputError(
                f"{name} has {plural(width, 'column')} but there are "
                f"{plural(len(labels), 'label')} ({listing(labels)}); pass a column for each, and "
                f"name them in order in {option('labels')}"
            )
        in_doubt = (seen or headings) and not _named(headings, labels)
        if in_doubt and declared is None and headings and seen and seen <= {"0", "1"}:
            raise InputError(
                f"{name} has a column for each label, but beside it is one column of 0 and 1; "
                f"give {option('y_true')} once, or as many columns for {option('y_pred')}"
            )
        if in_doubt and declared is None:
            notes.append(f"The columns of {name} are taken in the order {listing(labels)}.")
    return LabelSet(labels, delimiter, tuple(notes))


def roles_with_blanks(survey: Survey) -> tuple[str, ...]:
    """Those that have empty cells; and predictions as delimited text, which are never late."""
    delimited = survey.pred and survey.pred.labels and not sets.are_lists(survey.pred.labels)
    return tuple(
        role
        for role, facts in survey.labelled.items()
        if sets.BLANK in facts.labels or (role == "y_pred" and delimited)
    )


class _Matrix(NamedTuple):
    name: str
    width: int
    headings: tuple[str, ...]


def _matrices(survey: Survey) -> list[_Matrix]:
    found = [
        _Matrix(facts.name, facts.wide.row_shape[0], facts.wide.headings)
        for facts in survey.labelled.values()
        if facts.wide
    ]
    if scores := survey.scores:
        headings = scores.titles if len(scores.titles) > 1 else ()
        found.append(
            _Matrix(option("y_score") if headings else scores.name, scores.width, headings)
        )
    return found


def _found_labels(seen: set[str], matrices: Sequence[_Matrix]) -> list[Label]:
    """From the sets and the headings. Columns may stand for labels that no row has."""
    labels = sorted(sets.typed(seen))
    headings = [each.headings for each in matrices if each.headings]
    if seen and headings:
        return classes_named(headings[0], labels) or labels
    if headings:
        return _labels_of_headings(headings)
    numbered: list[Label] = list(range(matrices[0].width)) if matrices else []
    return numbered if seen <= {*map(str, numbered)} else labels


def _labels_of_headings(headings: Sequence[Sequence[str]]) -> list[Label]:
    """Those of the first table; less a shared word such as `true_`, if the others lack that."""
    first, *others = headings
    whole, bare = sets.typed(first), sets.typed(varying_parts(first))
    if all(_named(each, whole) for each in others) or len({*bare}) < len(bare):
        return whole
    return bare if any(_named(each, bare) for each in others) else whole


def _named(headings: Sequence[str], labels: Sequence[Label]) -> list[int] | None:
    """For each label, the place of the column that is named after it; None unless all have one."""
    places = {heading: place for place, heading in enumerate(headings)}
    if places.keys() == {*map(str, labels)}:
        return [places[str(label)] for label in labels]
    named = classes_named(headings, labels) if len(headings) == len(labels) else None
    return [named.index(label) for label in labels] if named else None


def in_label_order(values: Array, headings: Sequence[str], labels: Sequence[Label]) -> Array:
    """A matrix with its columns matched to the labels by their headings, if they have such."""
    places = _named(headings, labels)
    if places is None:
        known = [
            (str(label), place) for place, label in enumerate(labels) if str(label) in headings
        ]
        if any(headings.index(name) != place for name, place in known):
            raise InputError(
                f"the columns {listing(headings)} are named after only some of the labels "
                f"{listing(labels)}, in another order; name each after its label"
            )
    return values if places is None or places == sorted(places) else values.take(places, axis=1)


def _refuse_other_values(facts: ColumnFacts, role: str) -> None:
    if facts.wide and len(facts.wide.row_shape) > 1:
        raise InputError(f"{facts.name} has over two axes; reshape it to a column for each label")
    if (facts.wide and not facts.wide.ones) or facts.fractional:
        cure = "mark each label with 0 or 1"
        if role == "y_pred":
            cure += f", or pass scores as {option('y_score')}"

        def refuse(column: Column) -> None:
            if (bad := ~np.isin(column.numbers(), (0, 1))).any():
                column.refuse(bad, "unusable row: a value is neither 0 nor 1", cure)

        raise Objection(f"{facts.name} has values other than 0 and 1; {cure}", role, refuse)


def _refuse_odd_labels(labels: Sequence[Label], survey: Survey) -> None:
    if not 2 <= len(labels) <= MOST_CLASSES:
        raise InputError(
            f"a multilabel task takes 2 to {MOST_CLASSES:,} labels, but there are "
            f"{len(labels):,}; check that {survey.truth.name} holds each row's labels"
        )
    pred, truth = survey.pred, survey.truth
    true_labels = sets.every_member(truth.labels, sets.delimiter_of(truth.labels))
    if not (true_labels or (truth.wide and truth.wide.ones and truth.wide.ones.high)):
        raise InputError(f"no row of {truth.name} has a label; test on rows that have some")
    if len({*map(str, labels)}) < len(labels):
        raise InputError(f"{option('labels')} names a label twice; name each once")
    if true_labels and pred and (twins := near_twins(labels)) and not true_labels >= {*twins}:
        raise InputError(
            f"the labels {twins[0]!r} and {twins[1]!r} differ only by case or spaces; spell them "
            f"alike in {survey.truth.name} and {pred.name}"
        )


def read_marks(column: Column, labels: Sequence[Label], delimiter: str) -> tuple[Array, Array]:
    """A 0 or a 1 for each row and label, and the rows that hold something else.

    A missing value has no marks.
    """
    if column.wide:
        values = column.numbers()
        if values.shape[1:] != (len(labels),):
            raise InputError(
                f"{column.name} has shape {values.shape}; pass a column for each of the "
                f"{len(labels):,} labels"
            )
        marks, odd = column.marks(), np.zeros(len(values), bool)
        if marks is None:
            marks = values == 1
            odd = (~marks & (values != 0) & ~np.isnan(values)).any(1)
        return in_label_order(marks.view(np.int8), column.headings, labels), odd
    codes, texts, _ = column.labels()
    places = {str(label): place for place, label in enumerate(labels)}
    # A last row for the missing values, and a last column for the labels that have no place.
    table = np.zeros((len(texts) + 1, len(labels) + 1), np.int8)
    for row, text in zip(table, texts, strict=False):
        for label in sets.members(text, delimiter):
            row[places.get(label, -1)] = 1
    return np.ascontiguousarray(table[:, :-1]).take(codes, axis=0), table[codes, -1] > 0
