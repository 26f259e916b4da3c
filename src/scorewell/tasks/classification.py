"""What the tasks with classes have in common."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logit

from scorewell.aliases import Array, Label
from scorewell.checks import natural_counts
from scorewell.checks.base import Evidence
from scorewell.checks.calibration import calibration_of
from scorewell.checks.classes import rare_class
from scorewell.checks.gap_rules import MISTAKES, RANKING, GapRule
from scorewell.checks.lagging_class import lagging_class
from scorewell.checks.slices import RowErrors
from scorewell.columns.classes import class_codes, refuse_uncoded
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts, Expect
from scorewell.columns.headings import classes_named
from scorewell.columns.labels import Labels
from scorewell.columns.logits import CERTAIN
from scorewell.columns.pipelines import spelt_as
from scorewell.columns.rows import Rows
from scorewell.columns.strays import Strays
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option
from scorewell.inference.intervals import deferred_class_estimates
from scorewell.metrics import catalogue
from scorewell.metrics.definition import Metric
from scorewell.metrics.losses import score_of_truth
from scorewell.results.confusion import Cells, Confusion
from scorewell.results.deferred import deferred
from scorewell.results.evaluation import ClassResult, Evaluation
from scorewell.results.recalibration import ScoreBins
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.of_classes import (
    CLASS_ROWS,
    CONFUSION,
    COUNTS,
    WEIGHT_SQUARES,
    BaseRates,
    class_shares,
    class_weights,
)
from scorewell.summaries.of_scores import RANKED_SCORES
from scorewell.tasks.base import first_of
from scorewell.tasks.curves import with_curves
from scorewell.tasks.declared import Declared
from scorewell.tasks.estimators import (
    class_scores,
    gives_probabilities,
    most_probable,
    own_classes,
    predictions_of,
    predicts_most_probable,
    refuse_other_classes,
    score_method,
)
from scorewell.tasks.fitting import Estimator, Fittable, finite_predictions
from scorewell.tasks.labels import (
    check_labels,
    check_overlap,
    declared_classes,
    found_classes,
    refuse_padding,
)
from scorewell.tasks.numbered import numbered_classes
from scorewell.tasks.one_hot import as_labelled, as_labels, one_hot_classes, refuse_other_matrices
from scorewell.tasks.strays import no_word_matches, without_strays

SURPRISE = 0.05
"""The probability that a confident mistake gives to the true class."""
STRESS = (0.3, 3)
"""The least and the most that a mistake counts for in a weak slice; see `benchmarks.faults`."""


@dataclass(frozen=True, kw_only=True)
class Classification(Fittable):
    expects = Expect.CLASSES
    wide_roles = frozenset({"y_true", "y_pred"})
    row_error_metric = catalogue.ERROR_RATE
    enough_rows = "some 100 rows of each class"

    balanced_headlines: ClassVar[tuple[Metric, ...]]
    """The metrics to lead with when no class is rare."""

    one_hot: tuple[Label, ...] = ()
    """The class of each column, if the true or the predicted classes are one-hot."""

    @classmethod
    def check_so_far(cls, survey: Survey, declared: Declared) -> None:
        refuse_other_matrices(survey)
        survey = as_labelled(survey, one_hot_classes(survey, declared))
        check_labels(without_strays(survey, declared), declared)

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        if declared.missing_is_wrong and (survey.pred is None or declared.threshold is not None):
            raise InputError(
                f"{option('missing', 'wrong')} is for predicted labels, as a missing score is no "
                f"mistake of a known size; pass the labels as {option('y_pred')} with no "
                f"{option('threshold')}, or pass {option('missing', 'drop')}"
            )
        refuse_other_matrices(survey)
        one_hot = one_hot_classes(survey, declared)
        labels, notes = _implied_labels(survey, one_hot) if declared.labels is None else (None, ())
        survey = as_labelled(survey, one_hot)
        refuse_padding(survey, declared)
        task = cls.settle_answers(survey, replace(declared, labels=labels or declared.labels))
        task = replace(task, one_hot=one_hot, notes=(*notes, *task.notes))
        if task.threshold is not None:  # It replaces the predicted labels.
            return task
        strays = Strays.of(survey, task.classes)
        if declared.missing_is_wrong:  # Later logs may have some.
            strays = strays or Strays(0, survey.rows, 0, ())
        return replace(task, strays=strays)

    @classmethod
    @abstractmethod
    def settle_answers(cls, survey: Survey, declared: Declared) -> Self:
        """The classes, and what the scores mean."""

    @classmethod
    def spelt_differently(cls, survey: Survey, declared: Declared) -> bool:
        """Whether the predictions that are no class look like other names for the classes."""
        return no_word_matches(survey, declared)

    @classmethod
    def settle_classes(cls, survey: Survey, declared: Declared) -> list[Label]:
        if declared.missing_is_wrong or not cls.spelt_differently(survey, declared):
            survey = without_strays(survey, declared)
        check_labels(survey, declared)
        if declared.labels is None:
            check_overlap(survey)
        return declared_classes(survey, declared) or found_classes(survey)

    def _labels(self, column: Column) -> Labels:
        return as_labels(column, self.one_hot).labels()

    @property
    def possible_codes(self) -> int:
        return len(self.classes)

    def encode_truth(self, column: Column) -> Array:
        labels = self._labels(column)
        codes = class_codes(labels, self.classes)
        if codes is not labels.codes:
            cure = f"add it to {option('labels')} or fix the rows"
            refuse_uncoded(column, labels, codes, self.classes, cure)
        return self.narrowed(codes)

    def encode_answers(self, column: Column) -> Array:
        """Predicted labels. A stray has the code after the last class's."""
        codes = self.narrowed(class_codes(self._labels(column), self.classes))
        return codes if self.strays is None else np.where(codes < 0, len(self.classes), codes)

    def narrowed(self, codes: Array) -> Array:
        """In one of two types, so that kernels are compiled for few."""
        return codes.astype(np.int8 if len(self.classes) < 128 else np.int32, copy=False)

    def unknown_predictions(self, pred: Column) -> Array | None:
        if self.strays:  # They were mistakes in the reference, so they must be in the logs too.
            return None
        return class_codes(self._labels(pred), self.classes) < 0

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        task = super().with_own_baseline(facts)
        if not (facts.fractional and facts.numbers and task.reference):
            return task
        if self.scores_per_row != 1:
            raise InputError(f"{facts.name} holds fractions; a baseline of classes takes labels")
        probabilities = facts.numbers.within(0, 1)
        reference = task.reference._replace(scores=True, probabilities=probabilities)
        return replace(task, reference=reference)

    def encode_reference(self, column: Column) -> Array:
        if self.reference and self.reference.scores:
            return column.numbers().astype(np.float64)
        labels = column.labels()
        codes = class_codes(labels, self.classes)
        refuse_uncoded(column, labels, codes, self.classes, "fix the rows")
        return np.where(codes < 0, np.nan, codes)

    def as_reference(self, rows: Rows) -> Rows:
        assert self.reference is not None
        assert rows.reference is not None
        if self.reference.scores and self.from_logits:
            given = logit(rows.reference) if self.reference.probabilities else rows.reference
            return replace(rows, score=rows.reference, log_odds=given.clip(-CERTAIN, CERTAIN))
        if self.reference.scores:
            return replace(rows, score=rows.reference)
        return replace(rows, pred=self.narrowed(rows.reference))

    def uses_reference(self, metric: Metric) -> bool:
        if self.reference is None:
            return False
        _, scores, probabilities = self.reference
        given = {"predictions": not scores, "scores": scores, "losses": probabilities}
        return given[metric.source.reads]

    def lacks(self, metric: Metric) -> str | None:
        available = {
            "predictions": (self.has_predictions, "predicted labels or a threshold"),
            "scores": (self.has_scores, "scores"),
            "losses": (self.probabilities, "probabilities"),
        }
        present, words = available[metric.source.reads]
        return None if present else words

    def class_shares(self, summaries: Summaries) -> Array:
        return class_shares(summaries)

    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        assert shares is not None
        if np.count_nonzero(shares) < 2:
            return first_of([catalogue.ACCURACY], metrics)
        rare = rare_class(shares)
        if rare is None:
            return first_of(self.balanced_headlines, metrics)
        of_labels = (catalogue.BALANCED_ACCURACY, catalogue.MCC, catalogue.F1, catalogue.F1_MACRO)
        return first_of([self.ranking_headline(rare), *of_labels, catalogue.ROC_AUC], metrics)

    def ranking_headline(self, rare: int) -> Metric:
        """The metric of scores to lead with when the class `rare` is rare."""
        return catalogue.AVERAGE_PRECISION

    def fairer_metric(self, metric: Metric) -> Metric | None:
        """A constant answer can make recall or F1 look good, so they cannot show skill."""
        if self.reference and not self.uses_reference(metric):
            both_have = (catalogue.ROC_AUC, catalogue.BALANCED_ACCURACY)
            return next(
                (m for m in both_have if self.uses_reference(m) and not self.lacks(m)), None
            )
        if metric.source.reads == "predictions" and not metric.shows_skill:
            return catalogue.BALANCED_ACCURACY
        return None

    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        return summaries.once(BaseRates, lambda: BaseRates(summaries))

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        if metric.source.trivial:
            return metric.source.trivial
        if metric.source.reads != "predictions":
            return "giving every row the same score"
        return f"always answering {self.classes[class_shares(summaries).argmax()]!r}"

    def as_scores(self, by_class: Array) -> Array:
        """A column for each class, in the form that the task's scores have."""
        return by_class

    def confident_mistakes(self) -> Array:
        own = np.arange(len(self.classes))
        scores = np.zeros((len(own), len(own)))
        scores[own, own] = SURPRISE
        scores[own, np.roll(own, -1)] += 1 - SURPRISE
        return self.as_scores(scores)

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        needed: list[Reduction[Any]] = [COUNTS, WEIGHT_SQUARES]
        if grouped:
            return needed
        if self.has_predictions:
            needed += [CLASS_ROWS, CONFUSION]
        if self.has_scores:
            needed.append(RANKED_SCORES)
        if self.probabilities and self.risks:
            needed.append(self.risks)
        return needed

    def gap_rules(self, summaries: Summaries) -> list[GapRule]:
        return [RANKING, MISTAKES]

    def row_errors(self, rows: Rows) -> RowErrors:
        wrong = (rows.truth != rows.pred).astype(np.float64)
        if not self.probabilities:
            return RowErrors.unexpected(rows, wrong)
        assert rows.pred is not None
        # A stray has no score, so the true class's says how likely a mistake was.
        scored = np.where(rows.pred < len(self.classes), rows.pred, rows.truth)
        sureness = score_of_truth(scored, self.loss_input(rows))
        # A mistake tells more, the further above chance the model's odds were.
        stress = (logit(sureness) + np.log(len(self.classes) - 1)).clip(*STRESS)
        return RowErrors(rows, wrong, 1 - sureness, stress)

    def in_counts(self, evidence: Evidence) -> str:
        return natural_counts.of_classes(evidence)

    def caveat(self, evidence: Evidence) -> str | None:
        if self.positive is not None or not evidence.once(lagging_class):
            return None
        return "that class is far behind the rest, so look at its rows before you rely on the model"

    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        summaries = evidence.summaries
        if self.has_predictions:
            per_class = self._per_class(summaries, evidence.confidence)
            evaluation = replace(
                evaluation, confusion=self._confusion(summaries), per_class=per_class
            )
        if any(
            metric.source.reads == "scores" and not metric.loss for metric in evidence.estimates
        ):
            evaluation = with_curves(evaluation, summaries)
        if calibrated := evidence.once(calibration_of):
            evaluation = replace(evaluation, calibration=calibrated.result)
        if self.has_scores and not self.incomparable_groups(summaries)[0]:
            evaluation = replace(evaluation, score_bins=self.score_bins(evidence))
        return evaluation

    def score_bins(self, evidence: Evidence) -> ScoreBins | None:
        """What `recalibrate` learns from, if it can read scores of the form that were given."""
        calibrated = evidence.once(calibration_of)
        return calibrated and replace(
            calibrated.bins, columns=self.scores_per_row, logits=self.from_logits
        )

    def _confusion(self, summaries: Summaries) -> Confusion:
        actual, predicted, weight = summaries[CONFUSION]
        labels, scale = list(self.classes), summaries.sampling.weight_scale
        weight, is_class = weight if scale == 1 else weight * scale, predicted < len(labels)
        cells = Cells(*(each[is_class].tolist() for each in (actual, predicted, weight)))
        if self.positive is not None:
            return Confusion.of_two(labels, np.asarray(Confusion(labels, cells)))
        if self.strays is None or len(labels) == 2:
            return Confusion(labels, cells)
        strays = np.bincount(actual[~is_class], weight[~is_class], len(labels))
        return Confusion(labels, cells, strays=strays.astype(weight.dtype).tolist())

    def _per_class(self, summaries: Summaries, confidence: float) -> list[ClassResult]:
        makers = {
            metric.name: deferred_class_estimates(metric, summaries, confidence)
            for metric in (catalogue.PRECISION, catalogue.RECALL, catalogue.F1)
        }
        rows, shares = summaries[CLASS_ROWS][0], class_shares(summaries)

        def make() -> Iterator[ClassResult]:
            by_metric = {name: make_estimates() for name, make_estimates in makers.items()}
            for code, label in enumerate(self.classes):
                metrics = {name: by_class[code] for name, by_class in by_metric.items()}
                share = float(shares[code])
                yield ClassResult(label=label, rows=int(rows[code]), share=share, metrics=metrics)

        return deferred(make, len(self.classes))

    def logged(self, column: Column, role: str, awaited: bool = False) -> Column:
        return spelt_as(column, self.classes)

    def unknown_truths(self, truth: Column) -> Array:
        return class_codes(self._labels(truth), self.classes) < 0

    def incomparable_groups(self, summaries: Summaries) -> Array:
        """Those with a single class."""
        return np.asarray(np.count_nonzero(class_weights(summaries), axis=1) < 2)

    def strata(self, rows: Rows) -> Array:
        return rows.truth

    def for_estimator(self, estimator: Estimator) -> Self:
        has_scores = score_method(estimator) is not None
        return replace(self, has_scores=has_scores, probabilities=gives_probabilities(estimator))

    def predict(
        self, model: Estimator, features: object, rows: Rows, metric: Metric | None = None
    ) -> Rows:
        task, pred, score = self.for_estimator(model), None, None
        only_labels = metric is not None and metric.source.reads == "predictions"
        labels_from_scores = metric is None and predicts_most_probable(model)
        if (metric is None or only_labels) and not labels_from_scores:
            pred = self._predicted_classes(model, features)
        if task.has_scores and not only_labels:
            scores = finite_predictions(class_scores(model, features, self.classes))
            score = task.as_scores(scores) if task.probabilities else task.ranking_scores(scores)
            if labels_from_scores:
                pred = self.narrowed(most_probable(model, scores, self.classes))
        return Rows(task, rows.truth, pred, score, rows.weight)

    def _predicted_classes(self, model: Estimator, features: object) -> Array:
        codes = class_codes(predictions_of(model, features).labels(), self.classes)
        if (codes < 0).any():
            if own := own_classes(model):
                refuse_other_classes(model, own, self.classes)
            raise InputError(
                f"{type(model).__name__} predicts values that are not classes; check task="
            )
        return self.narrowed(codes)

    def ranking_scores(self, decisions: Array) -> Array:
        """An estimator's decision values for every class, in the form of the task's scores."""
        raise NotImplementedError

    def row_gaps(self, rows: Rows) -> list[Array]:
        if self.probabilities:
            return [1 - score_of_truth(rows.truth, self.loss_input(rows))]
        return [self.row_errors(rows).seen]

    def outcomes_and_forecasts(self, rows: Rows) -> tuple[Array, Array] | None:
        if not self.probabilities:
            return None
        return self.as_scores(np.eye(len(self.classes))[rows.truth]), self.loss_input(rows)

    def fit_gauge(self) -> tuple[Metric, float]:
        return catalogue.ROC_AUC if self.has_scores else catalogue.BALANCED_ACCURACY, 0.5

    def as_table(self, rows: Rows) -> dict[str, Array]:
        assert rows.pred is not None
        labels = np.array(self.classes)
        columns = {"actual": labels[rows.truth], "predicted": labels[rows.pred]}
        if rows.score is not None:
            word = "prob" if self.probabilities else "score"
            columns |= {f"{word}_{self.classes[code]}": score for code, score in rows.scores()}
        return columns


def _implied_labels(
    survey: Survey, one_hot: Sequence[Label]
) -> tuple[Sequence[Label] | None, tuple[str, ...]]:
    """The classes that the columns stand for, with or without rows; and a note of any guess."""
    if one_hot:
        titles = survey.scores.titles if survey.scores else ()
        return (len(titles) > 1 and classes_named(titles, one_hot)) or one_hot, ()
    numbered = numbered_classes(survey)
    if numbered is None:
        return None, ()
    return numbered, (f"Score columns are taken in the order {listing(numbered)}.",)
