"""For rows that have any number of labels: those that the model fails at, and their thresholds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from scorewell.aliases import Array, Label
from scorewell.checks.base import Check, Evidence
from scorewell.checks.gap_rules import (
    LEAST_CONFIRMING_ODDS,
    LEAST_ODDS,
    MISTAKES,
    GapRule,
    Measure,
    in_odds,
)
from scorewell.checks.gap_rules import RANKING as RANKING_OF_CLASSES
from scorewell.checks.natural_counts import Tally
from scorewell.checks.thresholds import Choice, Rule, choose_threshold
from scorewell.columns.rows import Observations, Rows
from scorewell.errors import InputError, listing, option, plural
from scorewell.inference.intervals import limits_of, too_few_units
from scorewell.metrics import catalogue, label_sets
from scorewell.summaries.base import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import COUNTS, class_weights
from scorewell.summaries.of_labels import WHOLE_ROWS, total_weights

MOST_NAMED = 5
NEAR_CHANCE = 0.6
"""A ROC AUC or a balanced accuracy below this is of little use. A judgement."""
FEWEST_TO_CHOOSE = 5
"""A threshold needs this many rows with its label and without, so that each fold keeps some."""
UNPREDICTED, CHANCE = "unpredicted-labels", "chance-labels"

ByLabel = Callable[[Evidence], Summaries]
"""Gives the summaries in which each label is a group of two classes."""


def _totals(evidence: Evidence) -> Counts:
    return Counts._make(cell[0] for cell in evidence.summaries.total(COUNTS))


def _naming(evidence: Evidence, marked: Array) -> str:
    """The marked labels, the commonest first."""
    order = np.argsort(-_totals(evidence).actual, kind="stable")
    labels = [evidence.task.classes[code] for code in order[marked[order]]]
    return f"the label{'s' if len(labels) > 1 else ''} {listing(labels, MOST_NAMED)}"


def _unpredicted(evidence: Evidence) -> Iterator[str]:
    if not evidence.task.has_predictions:
        return
    units = np.count_nonzero(evidence.summaries[COUNTS].actual[0], axis=0)
    # The chance of no prediction, from a model that gives a label half as often as it occurs.
    luck = np.exp(-units / 2)
    never = (_totals(evidence).predicted == 0) & (luck < evidence.level(UNPREDICTED) / len(units))
    if never.any():
        cure = "Train on more rows that have them, or evaluate the scores behind its answers."
        if evidence.task.has_scores:
            cure = (
                f"{option('threshold', 'f1')} chooses a threshold for each label. Give such "
                "labels lower thresholds, or train on more rows that have them."
            )
        share = Tally.of(_totals(evidence).actual @ never, _totals(evidence).actual.sum(), evidence)
        yield (
            f"The model never predicts {_naming(evidence, never)}. That alone loses "
            f"{share.out_of('true label')}. {cure}"
        )


UNPREDICTED_LABELS = Check(
    UNPREDICTED,
    "warning",
    "Some labels are never predicted",
    _unpredicted,
    share=6,
    shown_in=("labels",),
    metrics=("f1_macro", "recall_macro"),
)


def chance_labels(by_label: ByLabel) -> Check:
    def run(evidence: Evidence) -> Iterator[str]:
        task, summaries = evidence.task, evidence.once(by_label)
        metric = catalogue.ROC_AUC if task.has_scores else catalogue.BALANCED_ACCURACY
        confidence = 1 - 2 * evidence.level(CHANCE) / len(task.classes)
        low, high, _ = limits_of(metric, summaries, confidence)
        weak = (high < NEAR_CHANCE) & ~np.isnan(low) & ~too_few_units(summaries)
        weak &= class_weights(summaries).all(1)
        cure = "Find what the features miss there, and do not rely on those answers."
        if task.has_scores:
            cure = f"Check that each column of scores is for the right label. {cure}"
        else:  # A label that is seldom predicted can still be right whenever it is.
            weak &= (low <= 0.5) & (_totals(evidence).predicted > 0)
        if weak.any():
            yield (
                f"The model is little or no better than chance at {_naming(evidence, weak)}. Its "
                f"{metric.title} there is clearly below {NEAR_CHANCE}, where guessing gets 0.5. "
                f"{cure}"
            )

    title = "Some labels are no better than chance"
    return Check(CHANCE, "warning", title, run, share=6, shown_in=("label_ranking", "labels"))


def in_counts(evidence: Evidence) -> str:
    """What the model does, as a clause of the verdict."""
    if not evidence.task.has_predictions:
        area = label_sets.ROC_AUC.values(evidence.summaries).item()
        if np.isnan(area):
            return "its scores have no rows with other labels to be set against"
        return f"a row with a label outscores one without it in {100 * area:.0f} of every 100 pairs"
    cells = _totals(evidence).pooled()
    whole = Counts._make(cell.item() for cell in evidence.summaries.total(WHOLE_ROWS))
    clauses = []
    if cells.actual:
        clauses.append(f"finds {Tally.of(cells.tp, cells.actual, evidence).out_of('true label')}")
    if cells.predicted:
        right = Tally.of(cells.tp, cells.predicted, evidence).out_of("label")
        clauses.append(f"is right in {right} that it gives")
    rows = f"gets {Tally.of(whole.tp, whole.actual, evidence).out_of('row')} wholly right"
    return f"it {', '.join(clauses)}, and {rows}" if clauses else f"it {rows}"


def _true_labels(summaries: Summaries) -> Array:
    return np.asarray(class_weights(summaries).sum(1))


def _rows(summaries: Summaries) -> Array:
    return total_weights(summaries)[:, 0]


RANKING = replace(
    RANKING_OF_CLASSES,
    measure=replace(
        RANKING_OF_CLASSES.measure,
        metric=label_sets.ROC_AUC,
        weights=_true_labels,
        other_weights=_rows,
        excused=None,
    ),
)
WRONG_LABELS = GapRule(
    Measure(label_sets.F1_MICRO, _true_labels, in_odds(LEAST_ODDS, -1)),
    "gets more labels wrong",
    MISTAKES.advice,
    # Fewer true labels lower F1 and more raise the Hamming loss, so neither is a fault alone.
    (Measure(label_sets.HAMMING_LOSS, _rows, in_odds(LEAST_CONFIRMING_ODDS, 1)),),
)


def choose_thresholds(
    rule: Rule, held: Observations, labels: Sequence[Label], seed: int
) -> tuple[list[float], Choice, list[str]]:
    """A threshold for each label, the cross-fitted predictions, and notes on any exceptions."""
    rows = held.rows
    assert rows.score is not None
    having = np.count_nonzero(rows.truth, axis=0)
    enough = np.minimum(having, len(rows) - having) >= FEWEST_TO_CHOOSE
    if not enough.any():
        raise InputError(
            f"no label has {FEWEST_TO_CHOOSE} rows with it and without it, which choosing a "
            f"threshold takes; give {option('threshold')} a number"
        )
    thresholds, pred = np.empty(len(labels)), np.empty(rows.truth.shape, np.int8)
    unmet = []
    for code in np.flatnonzero(enough).tolist():
        truth, score = rows.truth[:, code].copy(), rows.score[:, code].copy()
        alone = replace(held, rows=Rows(rows.task, truth, None, score, rows.weight))
        choice = choose_threshold(rule, alone, seed)
        if choice.threshold is None:
            unmet.append(labels[code])
            choice = choose_threshold(Rule(), alone, seed)
        assert choice.pred is not None
        thresholds[code], pred[:, code] = choice.threshold, choice.pred
    notes, scarce = [], [labels[code] for code in np.flatnonzero(~enough).tolist()]
    if scarce:
        shared = rows.score.dtype.type(np.median(thresholds[enough]))
        thresholds[~enough], pred[:, ~enough] = shared, rows.score[:, ~enough] >= shared
        notes.append(
            f"There are too few rows to choose a threshold for {listing(scarce, MOST_NAMED)}, so "
            "the median of the other labels' is used."
        )
    unmet += [labels[code] for code in np.flatnonzero(~enough & (having > 0)).tolist()]
    message = None
    if rule.goal and unmet:
        message = (
            f"No threshold is shown to meet the goal {rule.goal} for "
            f"{plural(len(unmet), 'label')}: {listing(unmet, MOST_NAMED)}. Where the rows allow, "
            "the one with the best F1 is used instead. Lower the goal, or test on more rows with "
            "those labels."
        )
    return thresholds.tolist(), Choice(pred=pred, unmet_goal=message), notes
