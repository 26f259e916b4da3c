"""One of several classes that have an order, such as stars or stages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.base import Evidence
from scorewell.checks.calibration import miscalibration
from scorewell.checks.classes import absent_class
from scorewell.checks.gap_rules import FARTHER_OFF, RANKING, GapRule
from scorewell.checks.groups import GROUP_GAPS
from scorewell.checks.order import ORDERED_ROWS
from scorewell.checks.ratings import LEANING, Distances, in_steps
from scorewell.checks.sample_size import TOO_FEW_ROWS
from scorewell.checks.scores import LABELS_AS_SCORES, suspiciously_perfect
from scorewell.checks.slices import WEAK_SLICES, RowErrors
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.columns.classes import class_places
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Rows
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, option
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.metrics.ratings import RATING_MAE, WEIGHTED_KAPPA
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.of_ratings import RATINGS, median_ratings
from scorewell.tasks.base import first_of
from scorewell.tasks.declared import Declared
from scorewell.tasks.estimators import is_regressor
from scorewell.tasks.fitting import Estimator, finite_predictions
from scorewell.tasks.labels import check_labels, declared_classes
from scorewell.tasks.multiclass import INVERTED_COLUMNS, Multiclass
from scorewell.tasks.scale import Order, are_numbers, falls_between, found_ratings, nearest
from scorewell.wording import number

MOST_FRACTIONS = 101
"""More different fractions than a scale from 0 to 10 in tenths has are amounts."""
ROUNDED = "Each prediction is rounded to the nearest rating. To judge them as they are, pass {}."


@dataclass(frozen=True, kw_only=True)
class Ordinal(Multiclass):
    """`classes` run from the lowest rating to the highest."""

    name = "ordinal"
    wide_roles = frozenset()
    usual_metrics = (WEIGHTED_KAPPA, RATING_MAE, *Multiclass.usual_metrics)
    row_error_metric = RATING_MAE
    enough_rows = "some 200 rows"
    checks = (
        INVERTED_COLUMNS,
        suspiciously_perfect(catalogue.ROC_AUC, catalogue.BALANCED_ACCURACY),
        absent_class("averages over the classes leave it out"),
        *INVALID_PREDICTIONS,
        LEANING,
        LABELS_AS_SCORES,
        *GROUP_GAPS,
        miscalibration("are right"),
        ORDERED_ROWS,
        WEAK_SLICES,
        NO_LEAD,
        UNCLEAR_LEAD,
        TOO_FEW_ROWS,
    )
    presentation = Multiclass.presentation._replace(
        sections=("ratings", "ranking", "calibration"),
        leads=("confusion", "weakest"),
        baseline="the commonest rating, or for MAE the median one, and scores each by its share",
        row_error="MAE",
        write_error=number,
        key_metrics=("weighted_kappa", "mae", "accuracy", "f1_macro"),
    )

    values: tuple[float, ...] = ()
    """Where each class lies on the scale."""
    score_columns: tuple[int, ...] = ()
    """The place of each class's column of scores; empty if the columns are in order already."""
    rounds: bool = False
    """Whether the predictions are amounts, which count as the nearest rating."""

    @classmethod
    def check_so_far(cls, survey: Survey, declared: Declared) -> None:
        check_labels(replace(survey, pred=None), declared)
        truth = survey.truth
        if truth.fractional and len(truth.labels) > MOST_FRACTIONS:
            raise InputError(
                f"{truth.name} holds {len(truth.labels):,} different fractions, which are amounts "
                f"and not ratings; round them, or pass {option('task', 'regression')}"
            )

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        cls.check_so_far(survey, declared)
        truth, named = survey.truth, declared_classes(replace(survey, pred=None), declared)
        order = Order(named or truth.order or (survey.pred and survey.pred.order) or (), truth.name)
        rounds = falls_between(survey, named)
        if rounds and declared.missing_is_wrong:
            raise InputError(
                f"{option('missing', 'wrong')} needs predictions that are ratings; round them, or "
                f"pass {option('missing', 'drop')}"
            )
        survey = replace(survey, pred=None) if rounds else survey
        ratings = named or found_ratings(survey, order)
        # With no rows of their own, the other ratings are still as true a class as any.
        counts = dict.fromkeys(ratings, 0) | (truth.counts or {})
        survey = replace(survey, truth=replace(truth, counts=counts, order=tuple(ratings)))
        task = super().settle(survey, replace(declared, task=cls.name, labels=None))
        task = task._in_order(order)
        return task._rounding() if rounds else task

    @classmethod
    def settle_classes(cls, survey: Survey, declared: Declared) -> list[Label]:
        ratings = declared.labels or survey.truth.order  # Score columns may imply further ones.
        return super().settle_classes(survey, replace(declared, labels=ratings))

    def _in_order(self, order: Order) -> Self:
        """The task with its classes sorted along the scale, and no longer by score column."""
        classes = order.sorted(self.classes)
        moved = classes != list(self.classes)
        return replace(
            self,
            classes=tuple(classes),
            values=tuple(order.positions(classes)),
            score_columns=tuple(class_places(classes, self.classes)) if moved else (),
        )

    def _rounding(self) -> Self:
        note = ROUNDED.format(option("task", "regression"))
        return replace(self, rounds=True, notes=(*self.notes, note))

    def _nearest(self, amounts: Array) -> Array:
        return self.narrowed(nearest(amounts, np.array(self.values)))

    def encode_answers(self, column: Column) -> Array:
        return self._nearest(column.numbers()) if self.rounds else super().encode_answers(column)

    def encode_predictions(self, columns: Columns) -> tuple[Array | None, Array | None]:
        if self.has_scores and self.score_columns:
            assert columns.score is not None
            in_order = Column("y_score", columns.score.take(self.score_columns, 1))
            columns = columns.replacing({"y_score": [in_order]})
        return super().encode_predictions(columns)

    def unknown_predictions(self, pred: Column) -> Array | None:
        if self.rounds and pred.numeric:
            return None
        return super().unknown_predictions(pred)

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        """Fractions are ratings here, and not scores."""
        return super().with_own_baseline(facts._replace(fractional=False))

    def encode_reference(self, column: Column) -> Array:
        if not (column.numeric and are_numbers(self.classes)):
            return super().encode_reference(column)
        amounts = column.numbers()
        return np.where(np.isnan(amounts), np.nan, self._nearest(amounts))

    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        if shares is not None and np.count_nonzero(shares) < 2:
            return first_of([RATING_MAE, catalogue.ACCURACY], metrics)
        return first_of([WEIGHTED_KAPPA, RATING_MAE, super().headline(shares, metrics)], metrics)

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        if metric.baseline == "median":
            return f"always answering {self.classes[median_ratings(summaries)[0]]!r}"
        return super().describe_trivial(summaries, metric)

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        return [*super().reductions(grouped), RATINGS]

    def gap_rules(self, summaries: Summaries) -> list[GapRule]:
        return [RANKING, FARTHER_OFF]

    def row_errors(self, rows: Rows) -> RowErrors:
        return Distances.of(super().row_errors(rows))

    def in_counts(self, evidence: Evidence) -> str:
        return in_steps(evidence)

    def caveat(self, evidence: Evidence) -> None:
        """A rating that is seldom exactly right may still be close."""

    def watched_metrics(self) -> list[Metric]:
        return [WEIGHTED_KAPPA, RATING_MAE, catalogue.ACCURACY]

    def for_estimator(self, estimator: Estimator) -> Self:
        task = super().for_estimator(estimator)
        return task._rounding() if is_regressor(estimator) and not self.rounds else task

    def _predicted_classes(self, model: Estimator, features: object) -> Array:
        if not is_regressor(model):
            return super()._predicted_classes(model, features)
        return self._nearest(finite_predictions(model.predict(features)).ravel())

    def fit_gauge(self) -> tuple[Metric, float]:
        return WEIGHTED_KAPPA, 0.0
