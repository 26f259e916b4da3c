"""Two classes, of which the model looks for one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks import natural_counts
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.base import Evidence
from scorewell.checks.calibration import miscalibration
from scorewell.checks.classes import absent_class, imbalance
from scorewell.checks.gap_rules import (
    FALSE_ALARMS,
    MISSES,
    MISTAKES,
    RANKING,
    RISKS,
    SELECTION,
    GapRule,
)
from scorewell.checks.groups import GROUP_GAPS
from scorewell.checks.order import ORDERED_ROWS
from scorewell.checks.sample_size import TOO_FEW_ROWS
from scorewell.checks.scores import (
    INVERTED,
    LABELS_AS_SCORES,
    inverted_scores,
    suspiciously_perfect,
)
from scorewell.checks.slices import WEAK_SLICES, RowErrors
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.checks.thresholds import (
    CHOOSE_A_THRESHOLD,
    GOAL_OUT_OF_REACH,
    Choice,
    Rule,
    better_threshold,
    choose_threshold,
    how_to_choose,
    plain_matrix,
    short_threshold,
)
from scorewell.checks.useless_threshold import USELESS_THRESHOLD
from scorewell.columns.logits import sigmoid
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, option
from scorewell.metrics import catalogue, formulas
from scorewell.metrics.definition import Metric
from scorewell.metrics.risk_measures import OF_RISKS
from scorewell.results.confusion import Confusion
from scorewell.results.evaluation import Evaluation
from scorewell.results.recalibration import ScoreBins
from scorewell.results.values import Estimate
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import SameLabel, class_weights
from scorewell.summaries.of_risks import BinnedRisks, of_positive_class
from scorewell.summaries.ranking import Ranks
from scorewell.summaries.runs import Landmark
from scorewell.summaries.sampling import Sampling
from scorewell.tasks import risk_tables
from scorewell.tasks.base import Presentation
from scorewell.tasks.classification import Classification
from scorewell.tasks.declared import Declared
from scorewell.tasks.labels import found_classes, refuse_extra_classes
from scorewell.tasks.scores import not_probabilities, read_score_columns, softmax
from scorewell.tasks.strays import renames_a_pair
from scorewell.tasks.two_classes import ScoreForm, negative_and_positive, read_scores
from scorewell.wording import number, percent


def _when_inverted(area: Estimate) -> str:
    return (
        f"; reversed, it would be {number(1 - area.value)}. Nothing was flipped; "
        f"{option('positive')} names the class to look for. Check which class the scores are for."
    )


def _threshold_advice(evidence: Evidence, rare: int) -> str:
    task, summaries = evidence.task, evidence.summaries
    if rare == 0 or not task.has_scores or evidence.threshold_given or evidence.finds(INVERTED):
        return ""
    if evidence.finds(USELESS_THRESHOLD.code):  # It has the advice.
        return ""
    if task.probabilities:
        return how_to_choose()
    f1_now = catalogue.F1.values(summaries).item() if task.has_predictions else nan
    return better_threshold(evidence, f1_now)


@dataclass(frozen=True, kw_only=True)
class Binary(Classification):
    """`classes` holds the negative class and then the positive one."""

    name = "binary"
    takes = frozenset({"y_score", "missing", "labels", "logits", "positive", "threshold"})
    summaries = ("cells", "counts", "ranks", "losses")
    usual_metrics = (
        *(catalogue.ROC_AUC, catalogue.AVERAGE_PRECISION),
        *(catalogue.ACCURACY, catalogue.BALANCED_ACCURACY),
        *(catalogue.PRECISION, catalogue.RECALL, catalogue.F1),
        *(catalogue.SPECIFICITY, catalogue.NPV),
        *(catalogue.FALSE_POSITIVE_RATE, catalogue.FALSE_NEGATIVE_RATE, catalogue.SELECTION_RATE),
        *(catalogue.MCC, catalogue.KAPPA),
        *(catalogue.LOG_LOSS, catalogue.BINARY_BRIER, catalogue.BINARY_OBSERVED_EXPECTED),
    )
    other_metrics = (*catalogue.AVERAGES, *OF_RISKS)
    balanced_headlines = (catalogue.ROC_AUC, catalogue.ACCURACY)
    risks = BinnedRisks(of_positive_class)
    checks = (
        GOAL_OUT_OF_REACH,
        inverted_scores(_when_inverted),
        USELESS_THRESHOLD,
        suspiciously_perfect(catalogue.ROC_AUC, catalogue.BALANCED_ACCURACY),
        imbalance(_threshold_advice),
        absent_class("metrics that need both classes are undefined", fatal=True),
        *INVALID_PREDICTIONS,
        LABELS_AS_SCORES,
        *GROUP_GAPS,
        miscalibration("are positive"),
        ORDERED_ROWS,
        WEAK_SLICES,
        NO_LEAD,
        UNCLEAR_LEAD,
        TOO_FEW_ROWS,
    )
    presentation = Presentation(
        sections=("threshold", "ranking", "calibration"),
        leads=("roc", "weakest"),
        leads_of_headlines={"average_precision": "precision_recall"},
        key_metrics=("precision", "recall", "average_precision", "accuracy", "roc_auc"),
        baseline="the commonest class, and scores each class by its share of the rows",
        row_error="error rate",
        write_error=percent,
        probabilities="Probabilities",
    )

    score_form: ScoreForm = ScoreForm.AS_GIVEN
    score_column: int = 0

    @classmethod
    def check_so_far(cls, survey: Survey, declared: Declared) -> None:
        super().check_so_far(survey, declared)
        truths = replace(survey, pred=None)  # Further rows could show any prediction to be a stray.
        if len(classes := found_classes(truths)) > 2:
            refuse_extra_classes(truths, classes)

    @classmethod
    def spelt_differently(cls, survey: Survey, declared: Declared) -> bool:
        return renames_a_pair(survey, declared)

    @classmethod
    def settle_answers(cls, survey: Survey, declared: Declared) -> Self:
        classes, scores, columns = cls.settle_classes(survey, declared), survey.scores, None
        if scores and scores.width > 1:
            columns = read_score_columns(survey, classes, declared)
            classes = columns.classes
        if len(classes) > 2:
            refuse_extra_classes(survey, classes)
        pair = negative_and_positive(survey, declared, classes)
        if pair is None:
            return cls(classes=(*classes, f"not {classes[0]}")[:2])
        task = cls(classes=pair, positive=pair[1], has_predictions=survey.pred is not None)
        if scores:
            form, column, probabilities, notes = read_scores(
                survey, scores, columns, pair, declared
            )
            task = replace(task, has_scores=True, probabilities=probabilities, notes=notes)
            task = replace(task, score_form=form, score_column=column)
        if declared.threshold is not None:
            task = task._at_threshold(declared.threshold)
        elif not task.has_predictions and task._scores_run_to_one:
            task = task._at_threshold(0.5)
        if task.has_scores and not task.probabilities:
            task = replace(task, notes=(*task.notes, not_probabilities()))
        return task

    @property
    def _scores_run_to_one(self) -> bool:
        return self.probabilities or self.score_form is ScoreForm.SOFTMAX_COLUMN

    def check_threshold(self) -> None:
        if not self.has_scores:
            raise InputError(
                f"{option('threshold')} needs scores; pass them as {option('y_score')}"
            )

    def _at_threshold(self, threshold: float) -> Self:
        self.check_threshold()
        notes = list(self.notes)
        if self.has_predictions:
            notes.append("The threshold replaces the predicted labels.")
        if self._scores_run_to_one and not 0 <= threshold <= 1:
            notes.append("The threshold is beyond every score, as those run from 0 to 1.")
        return replace(self, threshold=threshold, has_predictions=True, notes=tuple(notes))

    def encode_predictions(self, columns: Columns) -> tuple[Array | None, Array | None]:
        pred = self.encode_answers(columns.pred) if columns.pred else None
        score = columns.score
        if score is None:
            return pred, None
        if self.from_logits:
            score = sigmoid(self._log_odds(score))
        elif self.score_form is ScoreForm.CONFIDENCE:
            score = np.where(pred == 1, score, 1 - score)
        elif self.score_form is not ScoreForm.AS_GIVEN:
            every = softmax(score) if self.score_form is ScoreForm.SOFTMAX_COLUMN else score
            score = np.ascontiguousarray(every[:, self.score_column])
        if self.threshold is not None:
            return _flagged(score, self.threshold), score
        return pred if self.has_predictions else None, score

    @property
    def from_logits(self) -> bool:
        transformed = self.score_form in (ScoreForm.SIGMOID, ScoreForm.SOFTMAX_COLUMN)
        return transformed and self.probabilities

    def _log_odds(self, logits: Array) -> Array:
        if logits.ndim == 1:
            return logits
        own = self.score_column
        return np.asarray(np.subtract(logits[:, own], logits[:, 1 - own], dtype=np.float64))

    def predicted_rows(self, truth: Array, columns: Columns) -> Rows:
        rows = super().predicted_rows(truth, columns)
        if columns.score is None or not self.from_logits:
            return rows
        return replace(rows, log_odds=self._log_odds(columns.score))

    def choose_threshold(self, rule: Rule, held: Observations, seed: int) -> tuple[Self, Choice]:
        if not self.has_scores:
            return super().choose_threshold(rule, held, seed)
        choice = choose_threshold(rule, held, seed)
        task = replace(self, strays=None)  # The predicted labels are no longer used.
        if choice.threshold is None:
            return replace(task, threshold=None, has_predictions=False), choice
        notes = (*self.notes, f"The threshold was chosen {rule}.")
        return replace(task, threshold=choice.threshold, has_predictions=True, notes=notes), choice

    def ranking_headline(self, rare: int) -> Metric:
        """Average precision is about the positive class, so it says little if that is usual."""
        return catalogue.AVERAGE_PRECISION if rare == 1 else catalogue.ROC_AUC

    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        if metric.baseline != "best constant":
            return super().trivial(summaries, metric)
        flags = _better_to_flag_all(summaries, metric)
        return summaries.once((SameLabel, metric), lambda: SameLabel(summaries, flags))

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        if metric.baseline != "best constant":
            return super().describe_trivial(summaries, metric)
        return f"flagging {'every' if _better_to_flag_all(summaries, metric)[0] else 'no'} row"

    def in_counts(self, evidence: Evidence) -> str:
        if self.positive is None:
            return super().in_counts(evidence)
        if self.has_scores and (not self.has_predictions or evidence.finds(USELESS_THRESHOLD.code)):
            return natural_counts.of_ranking(evidence)
        return natural_counts.of_flags(evidence)

    def next_step(self, evidence: Evidence) -> str | None:
        by_default = self.threshold is not None and not evidence.threshold_given
        if not self.has_predictions or (by_default and evidence.finds("imbalance")):
            return f"go on to {CHOOSE_A_THRESHOLD}"
        return None

    @property
    def scores_per_row(self) -> int:
        return 1

    def as_scores(self, by_class: Array) -> Array:
        return np.ascontiguousarray(by_class[:, 1])

    def gap_rules(self, summaries: Summaries) -> list[GapRule]:
        if self.positive is None:
            return super().gap_rules(summaries)
        if self.has_scores:
            return [RANKING, RISKS, FALSE_ALARMS, MISSES, SELECTION]
        return [FALSE_ALARMS, MISSES, MISTAKES, SELECTION]

    def _labelled(self, rows: Rows) -> Rows:
        """With no threshold, as many rows are flagged as are positive."""
        if rows.pred is not None:
            return rows
        score = self.loss_input(rows)
        return replace(rows, pred=_flagged(score, np.quantile(score, 1 - rows.truth.mean())))

    def row_errors(self, rows: Rows) -> RowErrors:
        return super().row_errors(self._labelled(rows))

    def tracks(self, rows: Rows) -> dict[str, Array]:
        return {"error": (rows.truth != self._labelled(rows).pred).astype(np.float64)}

    def row_gaps(self, rows: Rows) -> list[Array]:
        (size,) = super().row_gaps(rows)
        return [np.where(rows.truth == 1, size, -size), size]

    @classmethod
    def offers(cls, name: str) -> bool:
        return super().offers(name) or catalogue.of_binary_family(name) is not None

    def metric_named(self, name: str) -> Metric:
        return catalogue.of_binary_family(name) or super().metric_named(name)

    def lacks(self, metric: Metric) -> str | None:
        is_risk = self.probabilities and self.threshold is not None and 0 <= self.threshold < 1
        if metric.needs_option == "threshold" and not is_risk:
            return f"probabilities, and a {option('threshold')} from 0 to below 1"
        return super().lacks(metric)

    def table_reductions(self, sampling: Sampling) -> Sequence[Reduction[Any]]:
        return (risk_tables.TABLE_COUNTS,) if self.has_scores and not sampling.simple else ()

    @property
    def landmarks(self) -> Sequence[Landmark]:
        return risk_tables.landmarks(self)

    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        evaluation = super().add_details(evaluation, evidence)
        if not self.has_scores:
            return evaluation
        summaries = evidence.summaries.ranked
        evaluation = risk_tables.with_risk_tables(evaluation, summaries, evidence.confidence)
        plain = None
        if evidence.cross_fitted:
            plain = Confusion.of_two(list(self.classes), plain_matrix(evidence))
        return replace(
            evaluation,
            short_threshold=evidence.once(short_threshold),
            plain_confusion=plain,
            stops=risk_tables.stops(summaries, evidence.holds_every_row),
        )

    def score_bins(self, evidence: Evidence) -> ScoreBins | None:
        if self.score_form not in (ScoreForm.AS_GIVEN, ScoreForm.COLUMN) and not self.from_logits:
            return None
        bins = super().score_bins(evidence) or risk_tables.bins_of_scores(evidence.summaries.ranked)
        if self.score_form in (ScoreForm.AS_GIVEN, ScoreForm.SIGMOID):
            return bins
        return replace(bins, columns=2, positive_column=self.score_column)

    def watched_metrics(self) -> list[Metric]:
        return [catalogue.ROC_AUC, catalogue.BALANCED_ACCURACY]

    def estimated_metric(self) -> Metric | None:
        return catalogue.ROC_AUC if self.has_scores else None

    def outcomes_by_score(self, rows: Rows) -> tuple[Array, Array]:
        return self.loss_input(rows), rows.truth == 1

    def observed_and_expected(self, rows: Rows) -> tuple[Array, Array] | None:
        return None if rows.pred is None else (rows.truth == 1, rows.pred == 1)

    def metric_of_bands(self, successes: Array, failures: Array) -> Array:
        misordered = (failures * (successes.cumsum(-1) - successes / 2)).sum(-1)
        ranks = Ranks(successes.sum(-1), failures.sum(-1), misordered, precision=nan)
        return np.asarray(formulas.roc_auc(ranks))

    def ranking_scores(self, decisions: Array) -> Array:
        return self.as_scores(decisions)

    def with_threshold(self, rows: Rows, threshold: float) -> Rows:
        task = self._at_threshold(threshold)
        return replace(rows, task=task, pred=_flagged(self.loss_input(rows), threshold))

    def imbalance_metrics(self) -> tuple[Metric, Metric]:
        return catalogue.RECALL, catalogue.PRECISION

    def matching_recall(self, rows: Rows, recall: float) -> Rows | None:
        if rows.score is None:
            return None
        threshold = np.quantile(rows.score[rows.truth == 1], 1 - recall, method="lower")
        return self.with_threshold(rows, float(threshold))


def _better_to_flag_all(summaries: Summaries, metric: Metric) -> Array:
    """By group: whether that does better than flagging none."""
    negatives, positives = class_weights(summaries).T
    zero = np.zeros(len(positives))
    of_all = metric.apply(Counts(tp=positives, fp=negatives, fn=zero, tn=zero))
    of_none = metric.apply(Counts(tp=zero, fp=zero, fn=positives, tn=negatives))
    return np.asarray(metric.merit(of_all) > metric.merit(of_none))


def _flagged(score: Array, threshold: float) -> Array:
    return (score >= threshold).view(np.int8)
