"""Any number of labels in each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from scorewell.aliases import Array
from scorewell.checks import labels as of_labels
from scorewell.checks.answers import INVALID_PREDICTIONS
from scorewell.checks.base import Evidence
from scorewell.checks.classes import absent_class
from scorewell.checks.gap_rules import GapRule
from scorewell.checks.groups import GROUP_GAPS
from scorewell.checks.order import ORDERED_ROWS
from scorewell.checks.sample_size import TOO_FEW_ROWS
from scorewell.checks.scores import LABELS_AS_SCORES, suspiciously_perfect
from scorewell.checks.slices import WEAK_SLICES, RowErrors
from scorewell.checks.standing import NO_LEAD, UNCLEAR_LEAD
from scorewell.checks.thresholds import GOAL_OUT_OF_REACH, Choice, Rule
from scorewell.columns import sets
from scorewell.columns.column import Column
from scorewell.columns.facts import BaselineFacts, Expect
from scorewell.columns.logits import sigmoid
from scorewell.columns.roles import Columns
from scorewell.columns.rows import Observations, Rows
from scorewell.columns.survey import Survey
from scorewell.errors import InputError, listing, option
from scorewell.inference.intervals import class_estimates, estimates
from scorewell.metrics import catalogue, label_sets
from scorewell.metrics.definition import Metric
from scorewell.results.evaluation import ClassResult, Evaluation
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.of_classes import CLASS_ROWS, COUNTS, WEIGHT_SQUARES, BaseRates
from scorewell.summaries.of_labels import (
    ROW_SQUARES,
    WHOLE_ROWS,
    LabelsAsGroups,
    SameLabels,
    label_shares,
)
from scorewell.summaries.of_scores import RANKS
from scorewell.summaries.short_thresholds import shortened
from scorewell.tasks.base import Presentation, Task, first_of
from scorewell.tasks.binary import Binary
from scorewell.tasks.curves import with_curves
from scorewell.tasks.declared import Declared
from scorewell.tasks.label_sets import in_label_order, read_marks, roles_with_blanks, settle_labels
from scorewell.wording import percent

USUAL_THRESHOLD = 0.5


def _usual_labels(shares: Array) -> Array:
    return shares > 0.5


def _every_label(shares: Array) -> Array:
    return np.ones(shares.shape, bool)


def _best_for_f1(shares: Array) -> Array:
    """The commonest labels, as many as give the highest micro F1."""
    falling = -np.sort(-shares, axis=1)
    sizes = np.arange(1, shares.shape[1] + 1) + shares.sum(1, keepdims=True)
    last = (falling.cumsum(1) / sizes).argmax(1)
    return np.asarray(shares >= np.take_along_axis(falling, last[:, None], 1))


_CONSTANT_ANSWERS: dict[Metric, Callable[[Array], Array]] = {
    **dict.fromkeys((label_sets.EXACT_MATCH, label_sets.HAMMING_LOSS), _usual_labels),
    **dict.fromkeys(label_sets.MICRO_AVERAGES, _best_for_f1),
}
"""What the trivial model answers, given the labels' shares. For other metrics it is every label."""


def _by_label(evidence: Evidence) -> Summaries:
    one_label = Binary(classes=(0, 1), positive=1, has_scores=evidence.task.has_scores)
    return LabelsAsGroups(evidence.summaries, one_label)


@dataclass(frozen=True, kw_only=True)
class Multilabel(Task):
    """True values, predictions and scores are matrices, with a column for each of `classes`."""

    name = "multilabel"
    expects = Expect.SETS
    takes = frozenset({"y_score", "labels", "logits", "threshold"})
    wide_roles = frozenset({"y_true", "y_pred", "baseline"})
    summaries = ("counts",)
    usual_metrics = (
        *(label_sets.ROC_AUC, label_sets.AVERAGE_PRECISION),
        *(label_sets.EXACT_MATCH, label_sets.HAMMING_LOSS),
        *(*label_sets.MICRO_AVERAGES, *label_sets.MACRO_AVERAGES, *label_sets.WEIGHTED_AVERAGES),
    )
    row_error_metric = label_sets.HAMMING_LOSS
    checks = (
        GOAL_OUT_OF_REACH,
        suspiciously_perfect(label_sets.ROC_AUC, label_sets.F1_MICRO),
        absent_class("macro averages leave it out"),
        *INVALID_PREDICTIONS,
        LABELS_AS_SCORES,
        of_labels.chance_labels(_by_label),
        of_labels.UNPREDICTED_LABELS,
        *GROUP_GAPS,
        ORDERED_ROWS,
        WEAK_SLICES,
        NO_LEAD,
        UNCLEAR_LEAD,
        TOO_FEW_ROWS,
    )
    enough_rows = "some 100 rows with each label"
    presentation = Presentation(
        sections=("labels", "ranking"),
        leads=("labels",),
        key_metrics=("f1_micro", "f1_macro", "accuracy", "hamming_loss", "roc_auc"),
        baseline="the same labels: the majority ones for accuracy and Hamming loss, the commonest "
        "for micro averages, and all for the others. It gives every row the same scores",
        row_error="Hamming loss",
        write_error=percent,
        at_threshold="precision, recall and F1",
    )

    delimiter: str = sets.DELIMITERS[0]
    blanks: tuple[str, ...] = ()
    """The roles in which an empty cell of later logs is the empty set, and no gap."""
    logits: bool = False
    run_to_one: bool = False
    """Whether the scores, after any sigmoid, could be probabilities."""
    thresholds: tuple[float, ...] = ()
    """For each label, if the scores give the predictions. `threshold` is set if they share one."""

    @classmethod
    def settle(cls, survey: Survey, declared: Declared) -> Self:
        labels, delimiter, notes = settle_labels(survey, declared.labels)
        scores, threshold = survey.scores, declared.threshold
        task = cls(
            classes=tuple(labels),
            delimiter=delimiter,
            blanks=roles_with_blanks(survey),
            has_predictions=survey.pred is not None,
            has_scores=scores is not None,
            logits=declared.logits,
            run_to_one=scores is not None and (declared.logits or scores.extent.within(0, 1)),
            notes=notes,
        )
        if scores is None and (declared.logits or threshold is not None):
            needing = option("logits" if declared.logits else "threshold")
            raise InputError(f"{needing} needs scores; pass them as {option('y_score')}")
        if threshold is None and task.run_to_one and not task.has_predictions:
            threshold = USUAL_THRESHOLD
        if scores and not task.run_to_one:
            note = f"The scores are not probabilities; for logits, pass {option('logits', True)}."
            task = replace(task, notes=(*task.notes, note))
        if threshold is None:
            return task
        return replace(task._at([threshold] * len(labels)), threshold=threshold)

    def _at(self, thresholds: Sequence[float], *notes: str) -> Self:
        if self.has_predictions and not self.thresholds:
            notes = ("The threshold replaces the predicted labels.", *notes)
        changed = replace(self, threshold=None, thresholds=tuple(thresholds), has_predictions=True)
        return replace(changed, notes=(*self.notes, *notes))

    def choose_threshold(self, rule: Rule, held: Observations, seed: int) -> tuple[Self, Choice]:
        if rule.costs:
            raise InputError(f"{option('costs')} does not apply to a multilabel task; leave it out")
        if not self.has_scores:
            raise InputError(f"choosing thresholds needs scores; pass them as {option('y_score')}")
        thresholds, choice, notes = of_labels.choose_thresholds(rule, held, self.classes, seed)
        note = f"Each label's threshold was chosen {rule}."
        return self._at(thresholds, note, *notes), choice

    def _marks(self, column: Column) -> Array:
        marks, odd = read_marks(column, self.classes, self.delimiter)
        if odd.any():
            what = f"unusable row: it is no set of the labels {listing(self.classes)}"
            column.refuse(odd, what, f"fix it, or name every label in {option('labels')}")
        return marks

    def encode_truth(self, column: Column) -> Array:
        return read_marks(column, self.classes, self.delimiter)[0]

    def _scores(self, columns: Columns) -> Array | None:
        if columns.score is None:
            return None
        headings = [column.title for column in columns.all("y_score")]
        return in_label_order(columns.score, headings, self.classes)

    @property
    def from_logits(self) -> bool:
        return self.logits

    def predicted_rows(self, truth: Array, columns: Columns) -> Rows:
        rows = super().predicted_rows(truth, columns)
        return replace(rows, log_odds=self._scores(columns)) if self.logits else rows

    def encode_predictions(self, columns: Columns) -> tuple[Array | None, Array | None]:
        score = self._scores(columns)
        if score is not None:
            score = sigmoid(score) if self.logits else score
            if self.thresholds:
                return (score >= np.array(self.thresholds, score.dtype)).view(np.int8), score
        return self._marks(columns.pred) if columns.pred else None, score

    def unknown_predictions(self, pred: Column) -> Array:
        return read_marks(pred, self.classes, self.delimiter)[1]

    def unknown_truths(self, truth: Column) -> Array:
        return self.unknown_predictions(truth)

    def logged(self, column: Column, role: str, awaited: bool = False) -> Column:
        column = column.settled()
        gaps = column.missing()
        absent = role == "y_true" and gaps is not None and gaps.all()
        return column.as_sets(blanks=role in self.blanks and not (awaited or absent))

    def with_own_baseline(self, facts: BaselineFacts) -> Self:
        if facts.fractional:
            raise InputError(
                f"{facts.name} holds fractions; pass each row's labels, or use compare for scores"
            )
        return super().with_own_baseline(facts)

    def encode_reference(self, column: Column) -> Array:
        reference = self._marks(column).astype(np.float32)
        if (gaps := column.missing()) is not None:
            reference[gaps] = np.nan
        return reference

    def as_reference(self, rows: Rows) -> Rows:
        assert rows.reference is not None
        return replace(rows, pred=rows.reference.astype(np.int8))

    def uses_reference(self, metric: Metric) -> bool:
        return self.reference is not None and metric.source.reads == "predictions"

    def lacks(self, metric: Metric) -> str | None:
        if metric.source.reads == "scores":
            return None if self.has_scores else "scores"
        return None if self.has_predictions else "predicted labels or a threshold"

    def watched_metrics(self) -> list[Metric]:
        return [label_sets.F1_MICRO, label_sets.ROC_AUC]

    def headline(self, shares: Array | None, metrics: Sequence[Metric]) -> Metric:
        preferred = (label_sets.F1_MICRO, label_sets.F1_MACRO, label_sets.AVERAGE_PRECISION)
        return first_of(preferred, metrics)

    def fairer_metric(self, metric: Metric) -> Metric | None:
        """A constant answer can make precision or recall look good; a reference has no scores."""
        if metric.source.reads == "predictions":
            return None if metric.shows_skill else label_sets.F1_MICRO
        return label_sets.F1_MICRO if self.reference and self.has_predictions else None

    def trivial(self, summaries: Summaries, metric: Metric) -> Summaries:
        if metric.source.reads == "scores":
            return summaries.once(BaseRates, lambda: BaseRates(summaries))
        choose = _CONSTANT_ANSWERS.get(metric, _every_label)
        answers = choose(label_shares(summaries))
        if metric.source == WHOLE_ROWS:  # The labels' own counts do not show whole rows.
            return summaries.once(choose, lambda: summaries.predicting(answers.view(np.int8)))
        return summaries.once((SameLabels, choose), lambda: SameLabels(summaries, answers))

    def describe_trivial(self, summaries: Summaries, metric: Metric) -> str:
        if metric.source.reads == "scores":
            return "giving every row the same scores"
        answers = _CONSTANT_ANSWERS.get(metric, _every_label)(label_shares(summaries))[0]
        labels = [self.classes[code] for code in np.flatnonzero(answers)]
        if answers.all() or not labels:
            return f"always giving {'every' if labels else 'no'} label"
        if len(labels) > 3:
            return f"always giving the {len(labels):,} commonest labels"
        return f"always giving the label{'s' if len(labels) > 1 else ''} {listing(labels)}"

    @property
    def scores_per_row(self) -> int:
        return len(self.classes)

    def reductions(self, grouped: bool) -> list[Reduction[Any]]:
        needed: list[Reduction[Any]] = [COUNTS, WEIGHT_SQUARES, ROW_SQUARES]
        if grouped:
            return needed
        if self.has_predictions:
            needed.append(WHOLE_ROWS)
        if self.has_scores:
            needed += RANKS.reductions
        return [*needed, CLASS_ROWS]

    def gap_rules(self, summaries: Summaries) -> list[GapRule]:
        return [of_labels.RANKING, of_labels.WRONG_LABELS]

    def incomparable_groups(self, summaries: Summaries) -> Array:
        """Those with no true label."""
        return np.asarray(~label_shares(summaries).any(1))

    def _mistakes(self, rows: Rows) -> tuple[Rows, Array]:
        """The rows that were judged, and the share of the labels that each has wrong."""
        if rows.pred is None:  # With no threshold, give as many labels as are true.
            score = self.loss_input(rows)
            flagged = score >= np.quantile(score, 1 - rows.truth.mean())
            rows = replace(rows, pred=flagged.view(np.int8))
        return rows, (rows.truth != rows.pred).mean(1)

    def row_errors(self, rows: Rows) -> RowErrors:
        rows, wrong = self._mistakes(rows)
        if not self.run_to_one:
            return RowErrors.unexpected(rows, wrong)
        expected = np.abs(self.loss_input(rows) - rows.pred).mean(1, dtype=np.float64)
        return RowErrors(rows, wrong, expected, np.ones(len(rows)))

    def row_gaps(self, rows: Rows) -> list[Array]:
        return [self._mistakes(rows)[1]]

    def in_counts(self, evidence: Evidence) -> str:
        return of_labels.in_counts(evidence)

    def next_step(self, evidence: Evidence) -> str | None:
        return None if self.has_predictions else "go on to choose a threshold for each label"

    def _short_thresholds(self, evidence: Evidence) -> list[float]:
        if evidence.rule is None:
            return list(self.thresholds)
        columns = zip(self.thresholds, self.loss_input(evidence.held.rows).T, strict=True)
        return [shortened(each, scores, evidence.holds_every_row) for each, scores in columns]

    def add_details(self, evaluation: Evaluation, evidence: Evidence) -> Evaluation:
        summaries, confidence, by_metric = evidence.summaries, evidence.confidence, {}
        if self.has_predictions:
            for metric in (catalogue.PRECISION, catalogue.RECALL, catalogue.F1):
                by_metric[metric.name] = class_estimates(metric, summaries, confidence)
        if self.has_scores:
            evaluation = with_curves(evaluation, summaries)
            for metric in (catalogue.ROC_AUC, catalogue.AVERAGE_PRECISION):
                by_metric[metric.name] = estimates(metric, evidence.once(_by_label), confidence)
        rows, shares = summaries[CLASS_ROWS][0].tolist(), label_shares(summaries)[0].tolist()
        short = self._short_thresholds(evidence)
        per_class = [
            ClassResult(
                label=label,
                rows=int(rows[code]),
                share=shares[code],
                threshold=self.thresholds[code] if self.thresholds else None,
                short_threshold=short[code] if short else None,
                metrics={name: by_label[code] for name, by_label in by_metric.items()},
            )
            for code, label in enumerate(self.classes)
        ]
        return replace(evaluation, per_class=per_class)
