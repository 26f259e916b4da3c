"""One of several classes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.base import Check, Evidence
from scorewell.checks.calibration import miscalibration
from scorewell.checks.classes import absent_class, imbalance
from scorewell.checks.groups import GROUP_GAPS
from scorewell.checks.hidden_order import other_verdict, other_winner
from scorewell.checks.order import ORDERED_ROWS
from scorewell.checks.sample_size import TOO_FEW_ROWS
from scorewell.checks.scores import LABELS_AS_SCORES, inverted_scores, suspiciously_perfect
from scorewell.checks.slices import WEAK_SLICES
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.columns.classes import FEW_CLASSES
from scorewell.columns.logits import chances_and_log_odds
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Rows
from scorewell.columns.survey import Survey
from scorewell.columns.tops import top_places
from scorewell.errors import InputError, listing, option
from scorewell.metrics import catalogue, formulas
from scorewell.metrics.definition import Metric
from scorewell.metrics.top_classes import TOP_2_ACCURACY, TOP_5_ACCURACY, top_k_named
from scorewell.results.comparison import Comparison
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_risks import BinnedRisks, of_predicted_class
from scorewell.summaries.of_top_classes import TopHits
from scorewell.tasks.base import Presentation
from scorewell.tasks.classification import Classification
from scorewell.tasks.declared import Declared
from scorewell.tasks.fitting import Estimator
from scorewell.tasks.scores import (
    Scale,
    confidence_note,
    is_confidence,
    not_probabilities,
    read_score_columns,
    softmax,
)
from scorewell.wording import percent

INVERTED_COLUMNS = inverted_scores(
    lambda _: ". Nothing was flipped. Check the order of the score columns."
)


@dataclass(frozen=True, kw_only=True)
class Multiclass(Classification):
    """`classes` are in the order of the score columns."""

    name = "multiclass"
    takes = frozenset({"y_score", "missing", "labels", "logits"})
    summaries = ("counts", "ranks", "losses")
    usual_metrics: ClassVar[tuple[Metric, ...]] = (
        *(catalogue.ROC_AUC, catalogue.AVERAGE_PRECISION),
        *(catalogue.ACCURACY, catalogue.BALANCED_ACCURACY, *catalogue.AVERAGES),
        *(catalogue.MCC, catalogue.KAPPA, catalogue.LOG_LOSS, catalogue.BRIER),
    )
    other_metrics: ClassVar[tuple[Metric, ...]] = (TOP_2_ACCURACY, TOP_5_ACCURACY)
    balanced_headlines = (catalogue.ACCURACY, catalogue.ROC_AUC)
    risks = BinnedRisks(of_predicted_class)
    checks: ClassVar[tuple[Check, ...]] = (
        INVERTED_COLUMNS,
        suspiciously_perfect(catalogue.ROC_AUC, catalogue.BALANCED_ACCURACY),
        imbalance(),
        absent_class("averages over the classes leave it out"),
        *INVALID_PREDICTIONS,
        LABELS_AS_SCORES,
        *GROUP_GAPS,
        miscalibration("are right"),
        ORDERED_ROWS,
        WEAK_SLICES,
        NO_LEAD,
        UNCLEAR_LEAD,
        TOO_FEW_ROWS,
    )
    presentation = Presentation(
        sections=("classes", "ranking", "calibration"),
        leads=("weakest",),
        key_metrics=(
            "accuracy",
            "f1_macro",
            "top_5_accuracy",
            "balanced_accuracy",
            "roc_auc",
            "log_loss",
        ),
        baseline="the commonest class, and scores each class by its share of the rows",
        row_error="error rate",
        write_error=percent,
        probabilities="The predicted class's probabilities",
    )

    logits: bool = False
    """Whether the scores go through a softmax, which `predicted_rows` applies to logits."""
    coded: bool = False
    """Whether the predictions are given as places among the classes."""
    may_be_ratings: bool = False
    """Whether the classes are whole numbers that nothing but their look says are classes."""

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        task = super().settle(survey, declared)
        numbered = not task.one_hot and all(type(label) is int for label in task.classes)
        if declared.says_classes or not numbered or len(task.classes) > FEW_CLASSES:
            return task
        note = (
            f"The whole numbers are read as classes with no order. For ratings pass "
            f"{option('task', 'ordinal')}, and for amounts {option('task', 'regression')}."
        )
        return replace(task, may_be_ratings=True, notes=(note, *task.notes))

    @classmethod
    def settle_answers(cls, survey: Survey, declared: Declared) -> Self:
        classes, scores = cls.settle_classes(survey, declared), survey.scores
        if scores is None:
            return cls(classes=tuple(classes))
        if is_confidence(survey, declared):
            note = confidence_note(scores, "which cannot rank the others, so it is not used")
            return cls(classes=tuple(classes), notes=(note,))
        if scores.width == 1:
            raise InputError(
                f"{scores.name} has one score in each row, but there are {len(classes)} classes "
                f"({listing(classes)}); pass a column of scores for each class"
            )
        columns = read_score_columns(survey, classes, declared)
        probabilities = columns.scale is Scale.PROBABILITIES or declared.logits
        return cls(
            classes=tuple(columns.classes),
            has_scores=True,
            probabilities=probabilities,
            extra_metrics=(TOP_5_ACCURACY,) if scores.width > FEW_CLASSES else (),
            logits=columns.scale is Scale.LOGITS,
            notes=columns.notes if probabilities else (*columns.notes, not_probabilities()),
        )

    def of_top_scores(self) -> Self:
        """The task once each row's scores are reduced to the place of the highest."""
        note = (
            f"Score columns are taken in the order {listing(self.classes)}. No metric needs more "
            "than each row's top class, so the scores were not kept."
        )
        return type(self)(classes=self.classes, coded=True, notes=(note,))

    def encode_predictions(self, columns: Columns) -> tuple[Array | None, Array | None]:
        score = columns.score if self.has_scores else None
        if columns.pred and self.coded:
            pred = self.narrowed(columns.pred.numbers())
        elif columns.pred:
            pred = self.encode_answers(columns.pred)
        else:
            assert score is not None
            pred = self.narrowed(top_places(score))
        only_ranks = self.logits and not self.probabilities
        return pred, softmax(score) if score is not None and only_ranks else score

    @property
    def from_logits(self) -> bool:
        return self.logits and self.probabilities

    def predicted_rows(self, truth: Array, columns: Columns) -> Rows:
        rows = super().predicted_rows(truth, columns)
        if rows.score is None or not self.from_logits:
            return rows
        chances, log_odds = chances_and_log_odds(rows.score)
        return replace(rows, score=chances, log_odds=log_odds)

    @classmethod
    def offers(cls, name: str) -> bool:
        return super().offers(name) or top_k_named(name) is not None

    def metric_named(self, name: str) -> Metric:
        return top_k_named(name) or super().metric_named(name)

    def lacks(self, metric: Metric) -> str | None:
        if isinstance(metric.source, TopHits) and metric.source.k >= len(self.classes):
            return f"more than {metric.source.k} classes"
        return super().lacks(metric)

    @property
    def scores_per_row(self) -> int:
        return len(self.classes)

    def confirm_verdict(self, evidence: Evidence) -> None:
        if self.may_be_ratings:
            _ask_about_order(other_verdict(evidence))

    def confirm_winner(self, result: Comparison, models: Mapping[str, Summaries]) -> None:
        if self.may_be_ratings:
            _ask_about_order(other_winner(result, models))

    def for_estimator(self, estimator: Estimator) -> Self:
        return replace(super().for_estimator(estimator), may_be_ratings=False)

    def watched_metrics(self) -> list[Metric]:
        return [catalogue.ACCURACY, catalogue.BALANCED_ACCURACY]

    def estimated_metric(self) -> Metric | None:
        return catalogue.ACCURACY if self.has_scores else None

    def outcomes_by_score(self, rows: Rows) -> tuple[Array, Array]:
        return self.loss_input(rows).max(1), rows.truth == rows.pred

    def metric_of_bands(self, successes: Array, failures: Array) -> Array:
        return np.asarray(formulas.ratio(successes.sum(-1), (successes + failures).sum(-1)))

    def ranking_scores(self, decisions: Array) -> Array:
        return softmax(decisions)

    def imbalance_metrics(self) -> tuple[Metric, Metric]:
        return catalogue.RECALL_MACRO, catalogue.PRECISION_MACRO


def _ask_about_order(disagreement: str | None) -> None:
    if disagreement:
        raise InputError(
            f"the whole numbers could be classes or ratings, and it matters: {disagreement}; pass "
            f"{option('task', 'ordinal')} if a near miss is better than a far one, or else "
            f"{option('task', 'multiclass')}"
        )
