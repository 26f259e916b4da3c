"""What an evaluator does to each batch that takes the ordinary way in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scorewell.columns.column import Column
from scorewell.columns.labels import Labels
from scorewell.columns.roles import Columns, complete_rows
from scorewell.columns.survey import Objection, Survey
from scorewell.engine.streams.blocks import each_column, placed
from scorewell.errors import InputError
from scorewell.schema.options import Options
from scorewell.tasks.choosing import expected
from scorewell.tasks.streamed import check_so_far

Form = dict[str, list[tuple[str, object]]]
"""For each role, each column's title with its headings or the shape of a row."""


def form_of(batch: Columns) -> Form:
    """A lone column may have any title."""
    return {
        role: [(c.title if len(columns) > 1 else "", c.headings or c.shape[1:]) for c in columns]
        for role, columns in batch.by_role.items()
    }


def check_alike(ours: Form, theirs: Form, in_any_order: bool = True) -> None:
    def told(form: Form) -> dict[str, object]:
        arrange = sorted if in_any_order else list
        return {
            role: columns[0][1] if len(columns) == 1 else arrange(title for title, _ in columns)
            for role, columns in form.items()
        }

    if told(ours) != told(theirs):
        raise InputError(
            f"the batches differ in their columns, {told(ours)} and {told(theirs)}; make them alike"
        )


def in_order(batch: Columns, form: Form) -> Columns:
    """The batch with its columns in the order of an alike one's."""

    def ordered(role: str, columns: Sequence[Column]) -> Sequence[Column]:
        by_title = {column.title: column for column in columns}
        return columns if len(columns) == 1 else [by_title[title] for title, _ in form[role]]

    return batch.replacing({role: ordered(role, each) for role, each in batch.by_role.items()})


def surveyed(batch: Columns, so_far: Survey | None, options: Options) -> Survey | None:
    """The survey with one more batch, unless no further rows could make that fit."""
    complete = batch.take(complete_rows([batch], options.missing))
    if not len(complete):
        return so_far
    try:
        return merged(so_far, Survey.of(complete, expected(options.declared)), options)
    except Objection as objection:
        objection.point_at(complete)


def merged(ours: Survey | None, theirs: Survey | None, options: Options) -> Survey | None:
    """It serves only to refuse labels, so it forgets the names that would make it grow."""
    if theirs is None:
        return ours
    theirs = replace(theirs, census=replace(theirs.census, by=(), clusters=None, series=None))
    both = ours.merge(theirs) if ours else theirs
    if ours is None or _labels(both) != _labels(ours):
        check_so_far(both, options.declared)
    return both


def _labels(survey: Survey) -> list[object]:
    return [(facts.fractional, facts.labels) for facts in survey.labelled.values()]


def with_top_places(batch: Columns) -> Columns:
    """In place of its scores, the place of each row's highest as the prediction."""
    assert batch.score is not None
    places, gaps = batch.score.argmax(1), np.isnan(batch.score).any(1)
    column = Column("y_score", np.where(gaps, np.nan, places) if gaps.any() else places)
    others = {role: columns for role, columns in batch.by_role.items() if role != "y_score"}
    return replace(batch, by_role=others | {"y_pred": [column]})


def copied(batch: Columns) -> Columns:
    """The caller may reuse its buffers."""

    def copy(column: Column) -> Column:
        dates = isinstance(column.values, np.ndarray) and column.values.dtype.kind == "M"
        values = column.values if dates else column.settled().values
        if isinstance(values, Labels):
            return column.with_values(values._replace(codes=values.codes.copy()))
        return column.with_values(values.copy())

    return placed(each_column(batch, copy))
