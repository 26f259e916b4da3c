"""Answers that come with a mark or a judge's score, and with no true value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, log10
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks import grades
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.base import Evidence
from scorewell.checks.gap_rules import GapRule
from scorewell.checks.groups import GROUP_GAPS
from scorewell.checks.order import ORDERED_ROWS
from scorewell.checks.sample_size import TOO_FEW_ROWS
from scorewell.checks.slices import WEAK_SLICES, RowErrors
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts, Expect, Extent
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Rows
from scorewell.columns.strays import Strays
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, option
from scorewell.metrics.definition import Metric
from scorewell.metrics.grades import MEAN_GRADE, mean_grade
from scorewell.results.diagnosis import Grades
from scorewell.results.evaluation import Evaluation
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.of_grades import GradeSteps
from scorewell.tasks.base import Presentation, Reference, Task, first_of
from scorewell.tasks.declared import Declared
from scorewell.wording import edge

USUAL_TOPS = (1, 5, 10, 20, 100)
"""The highest grades of the scales that judges use. A larger scale ends at a power of ten."""


def _top(size: float) -> float:
    return float(next((top for top in USUAL_TOPS if size <= top), 0) or 10 ** ceil(log10(size)))


def _scale_of(*extents: Extent | None) -> Extent:
    """The narrowest usual scale that holds them. It starts at 0, which errs on the wide side."""
    ends = [0.0, *(end for extent in extents if extent for end in extent)]
    return Extent(-_top(-min(ends)) if min(ends) < 0 else 0.0, _top(max(ends)))


@dataclass(frozen=True, kw_only=True)
class Graded(Task):
    """The grades stand where true values would, and there are no predictions."""

    name = "graded"
    expects = Expect.AMOUNTS
    truth_role = "grade"
    takes = frozenset({"missing"})
    wide_roles = frozenset({"y_true", "baseline"})
    summaries = ("losses",)
    usual_metrics = (MEAN_GRADE,)
    checks = (
        *GROUP_GAPS,
        ORDERED_ROWS,
        WEAK_SLICES,
        *INVALID_PREDICTIONS,
        NO_LEAD,
        UNCLEAR_LEAD,
        TOO_FEW_ROWS,
    )
    enough_rows = "some 400 rows"
    presentation = Presentation(
        sections=("grades",), leads=("grades",), key_metrics=(), baseline="", row_error="mean grade"
    )

    bottom: float = 0.0
    top: float = 1.0
    marks: bool = True
    """Whether each answer is either right or wrong."""

    @property
    def scale(self) -> Extent:
        return Extent(self.bottom, self.top)

    @property
    def possible_codes(self) -> int:
        return int(self.top) + 1

    @property
    def row_error_metric(self) -> Metric:  # type: ignore[override]
        return mean_grade(self.scale)

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        facts, wide = survey.grades, survey.truth.wide
        if facts is None:
            raise InputError(f"a graded task has no true values; pass only {option('grade')}")
        if declared.ignore is not None:
            raise InputError(
                f"{option('ignore')} names a true label, and graded answers have none; leave such "
                f"grades blank, and pass {option('missing', 'drop')}"
            )
        if wide and len(wide.row_shape) > 1:
            raise InputError(
                f"{facts.name} has shape {(survey.rows, *wide.row_shape)}; pass a row for each "
                "prompt, with a grade for each of its samples"
            )
        bottom, top = _scale_of(facts.numbers, survey.baseline and survey.baseline.numbers)
        marks, notes = (bottom, top) == (0, 1) and not facts.fractional, []
        if not marks:
            notes.append(
                f"The intervals take it that grades can run from {edge(bottom)} to {edge(top)}."
            )
        if wide:
            notes.append(
                f"Each row is one prompt, with the mean of its {wide.row_shape[0]} grades."
            )
        strays = Strays(facts.missing, survey.rows, 0, (), facts.missing) if facts.missing else None
        return cls(bottom=bottom, top=top, marks=marks, notes=tuple(notes), strays=strays)

    def encode_truth(self, column: Column) -> Array:
        values = column.numbers().astype(np.float64, copy=False)
        if self.missing_is_wrong:
            values = np.where(np.isnan(values), self.bottom, values)
        return values.mean(1) if values.ndim > 1 else values

    def encoding(self) -> dict[str, Any]:
        """The scale matters only to a gap, which is given its bottom."""
        return {"classes": (), "gaps": self.bottom if self.missing_is_wrong else None}

    def encode_predictions(self, columns: Columns) -> tuple[None, None]:
        return None, None

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        words = f"the grades in {facts.title!r}" if facts.title else "your own baseline"
        return replace(super().with_own_baseline(facts), reference=Reference(words))

    def encode_reference(self, column: Column) -> Array:
        return replace(self, missing_is_wrong=False).encode_truth(column)

    def as_reference(self, rows: Rows) -> Rows:
        assert rows.reference is not None
        return replace(rows, truth=rows.reference)

    def named_metrics(self) -> Mapping[str, Metric]:
        return {MEAN_GRADE.name: mean_grade(self.scale)}

    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        return first_of([mean_grade(self.scale)], metrics)

    def has_baseline_model(self, metric: Metric) -> bool:
        """No trivial model earns a grade, so there is none unless the caller gives one."""
        return self.uses_reference(metric)

    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        raise NotImplementedError

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        return "its fixed baseline"

    def loss_input(self, rows: Rows) -> Array:
        return rows.truth

    def right(self, rows: Rows) -> Array:
        return np.asarray(rows.truth == self.top)

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        return [*mean_grade(self.scale).reductions, *([] if grouped else [GradeSteps(self.scale)])]

    def gap_rules(self, summaries: Summaries) -> list[GapRule]:
        return [grades.lower_grades(self.scale)]

    def row_errors(self, rows: Rows) -> RowErrors:
        return grades.LostGrades.of(rows, self.scale)

    def row_gaps(self, rows: Rows) -> list[Array]:
        return [rows.truth]

    def in_counts(self, evidence: Evidence) -> str:
        return grades.in_words(evidence, self.scale, self.marks)

    def next_step(self, evidence: Evidence) -> str | None:
        if evidence.estimates[evidence.headline].value != self.bottom:
            return None
        return "check the grading, as no answer earns a point, and if it is right use another model"

    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        weights = evidence.summaries[GradeSteps(self.scale)]
        steps = np.linspace(self.bottom, self.top, len(weights)).round(9)
        return replace(
            evaluation, grades=Grades(steps.tolist(), (weights / weights.sum()).tolist())
        )

    def watched_metrics(self) -> list[Metric]:
        return [mean_grade(self.scale)]

    def unknown_truths(self, truth: Column) -> Array:
        """The rows with a grade that is off the reference's scale."""
        values = truth.numbers().reshape(truth.shape[0], -1)
        return np.asarray(((values < self.bottom) | (values > self.top)).any(1))
