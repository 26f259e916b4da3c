"""Evaluate a stream of batches."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from scorewell.aliases import ArrayLike
from scorewell.columns.column import Column, stacked
from scorewell.columns.labels import Labels
from scorewell.columns.roles import Columns, complete_rows
from scorewell.columns.survey import Objection, Survey
from scorewell.engine.predictions import in_memory
from scorewell.engine.reading import Source, load
from scorewell.errors import InputError, listing
from scorewell.results.evaluation import Evaluation
from scorewell.schema.options import Options
from scorewell.schema.request import Request, find_roles
from scorewell.tasks.choosing import check_so_far, expected
from scorewell.verbs.assess import assess


class Evaluator:
    """Collects batches, and gives what `evaluate` would give for them all.

    It takes the options of `evaluate`. Exact ranks and medians need every value, so it keeps a
    compact copy of each batch.

    >>> evaluator = Evaluator(task="binary")
    >>> evaluator.update([0, 0], y_score=[0.1, 0.4])
    >>> evaluator.update([1, 1], y_score=[0.35, 0.8])
    >>> evaluator.result()["roc_auc"].value
    0.75
    """

    def __init__(self, task: str | None = None, **options: Any) -> None:
        self._options = Options(task=task, **options)
        self._batches: list[Columns] = []
        self._survey: Survey | None = None
        self._sequences = 0

    def update(
        self,
        y_true: ArrayLike = None,
        y_pred: ArrayLike = None,
        y_score: ArrayLike = None,
        *,
        grade: ArrayLike = None,
        sample_weight: ArrayLike = None,
        cluster: ArrayLike = None,
        by: ArrayLike = None,
        time: ArrayLike = None,
        series: ArrayLike = None,
        baseline: ArrayLike = None,
    ) -> None:
        """Add a batch. One that is refused changes nothing."""
        roles = find_roles(Request.among(locals()), None, self._options.declared)
        if not any(column.shape[0] for columns in roles.values.values() for column in columns):
            return
        if roles.sequences:
            roles = replace(roles, sequences=replace(roles.sequences, first=self._sequences))
            self._sequences += roles.values["y_true"][0].shape[0]
        batch = self._matched(roles.read(None))
        complete = batch.take(complete_rows([batch], self._options.missing))
        survey = Survey.of(complete, expected(self._options.declared)) if len(complete) else None
        try:
            self._add([_copied(batch)], survey)
        except Objection as objection:
            objection.point_at(complete)

    def merge(self, other: "Evaluator") -> Self:
        """Add another evaluator's batches to this one."""
        ours, theirs = self._options.recorded(), other._options.recorded()
        if differing := [name for name in ours | theirs if ours.get(name) != theirs.get(name)]:
            raise InputError(f"the evaluators differ in {listing(differing)}; make them alike")
        self._add([self._matched(batch) for batch in other._batches], other._survey)
        return self

    def result(self) -> Evaluation:
        if not self._batches:
            raise InputError("the evaluator has no rows; call update first")
        joined = {}
        for role in self._batches[0].by_role:
            by_column = zip(*(batch.all(role) for batch in self._batches), strict=True)
            joined[role] = [stacked(parts) for parts in by_column]
        options = self._options
        (loaded,) = load({"": Source(Request(joined), None)}, options).values()
        return assess(in_memory({"": loaded.settled}, options.seed)[""], options)

    def _matched(self, batch: Columns) -> Columns:
        """The batch with its columns in the order of the first one, whose columns it must have."""
        if not self._batches:
            return batch
        first = self._batches[0]
        if _form(batch) != _form(first):
            raise InputError(
                f"the batches differ in their columns, {_form(first)} and {_form(batch)}; make "
                "them alike"
            )
        return batch.replacing(
            {role: _in_order(batch.all(role), first.all(role)) for role in first.by_role}
        )

    def _add(self, batches: Sequence[Columns], survey: Survey | None) -> None:
        if survey is not None:
            survey = replace(
                survey, census=replace(survey.census, by=(), clusters=None, series=None)
            )
            merged = self._survey.merge(survey) if self._survey else survey
            if self._survey is None or _labels(merged) != _labels(self._survey):
                check_so_far(merged, self._options.declared)
            self._survey = merged
        self._batches += batches


def _labels(survey: Survey) -> list[object]:
    return [(facts.fractional, facts.labels) for facts in survey.labelled.values()]


def _form(batch: Columns) -> dict[str, object]:
    """For each role, the headings of its columns; or if it has one, the shape of a row."""
    return {
        role: columns[0].shape[1:] if len(columns) == 1 else sorted(c.title for c in columns)
        for role, columns in batch.by_role.items()
    }


def _in_order(columns: Sequence[Column], like: Sequence[Column]) -> list[Column]:
    if len(columns) == 1:
        return list(columns)
    by_title = {column.title: column for column in columns}
    return [by_title[column.title] for column in like]


def _copied(batch: Columns) -> Columns:
    """The caller may reuse its buffers."""

    def copy(column: Column) -> Column:
        dates = isinstance(column.values, np.ndarray) and column.values.dtype.kind == "M"
        values = column.values if dates else column.settled().values
        if isinstance(values, Labels):
            return column.with_values(values._replace(codes=values.codes.copy()))
        return column.with_values(values.copy())

    return Columns({role: list(map(copy, columns)) for role, columns in batch.by_role.items()})
