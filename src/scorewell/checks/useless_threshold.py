"""Labels that are nearly all the same, although the model could tell the rows apart."""

from collections.abc import Iterator

from scorewell.checks.base import Check, Evidence
from scorewell.checks.thresholds import how_to_choose, plain_matrix, short_threshold
from scorewell.errors import option
from scorewell.inference.intervals import estimates
from scorewell.metrics.catalogue import ROC_AUC
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import CELLS
from scorewell.wording import exactly, percent

FEWEST_ROWS = 20
"""Fewer can all get one label by luck."""
HARDLY_ANY = 0.1
"""A class is as good as never predicted below this part of its true rows. A judgement."""
HARDLY_ANY_IF_CHOSEN = 0.02
"""The same at the caller's own threshold, who may well want only the surest rows."""


def _useless(evidence: Evidence) -> Iterator[str]:
    task, summaries = evidence.task, evidence.summaries
    if task.positive is None or not task.has_predictions or len(summaries) < FEWEST_ROWS:
        return
    cells = Counts._make(cell.item() for cell in summaries.total(CELLS))
    negatives, cleared = cells.tn + cells.fp, cells.tn + cells.fn
    least = HARDLY_ANY_IF_CHOSEN if evidence.threshold_given else HARDLY_ANY
    too_few, too_many = cells.predicted < least * cells.actual, cleared < least * negatives
    if not (cells.actual and negatives and (too_few or too_many)):
        return
    if task.has_scores and not scores_rank(evidence):
        return  # No other threshold would help.
    if evidence.cross_fitted:  # The sentence is about the threshold that it names.
        (tn, fp), (fn, tp) = plain_matrix(evidence).tolist()
        cells = Counts(tp, fp, fn, tn)
    flagged = "every row" if cells.predicted else "no row"
    if cells.predicted and cells.tn + cells.fn:
        flagged = f"{'only ' if too_few else ''}{percent(cells.predicted / sum(cells))} of the rows"
    threshold = evidence.once(short_threshold)
    subject = "It" if threshold is None else f"At the threshold of {exactly(threshold)} it"
    real = percent(cells.actual / sum(cells))
    yield f"{subject} flags {flagged}, while {real} are real cases. {_cure(evidence)}"


def scores_rank(evidence: Evidence) -> bool:
    area = evidence.estimates.get(ROC_AUC)
    if area is None and evidence.task.lacks(ROC_AUC):
        return False
    if area is None:
        (area,) = estimates(ROC_AUC, evidence.summaries, evidence.confidence)
    return area.low is not None and area.low > 0.5


def _cure(evidence: Evidence) -> str:
    rule, scores = evidence.rule, "The scores do rank the rows"
    if not evidence.task.has_scores:
        return (
            f"If it has scores, {option('y_score')} takes them. Evaluate the scores behind its "
            "labels, to see whether another threshold would tell the rows apart."
        )
    if rule and rule.costs:
        return (
            f"{scores}, but too weakly to pay at these costs. Check the costs, and if they are "
            "right, treat all rows alike until the model is better."
        )
    if rule and rule.goal:
        return (
            f"{scores}, but no other threshold is shown to meet {rule.goal}. Lower the goal, or "
            "improve the model."
        )
    return f"{scores}, so the threshold is at fault. {how_to_choose()}"


USELESS_THRESHOLD = Check(
    "useless-threshold",
    "problem",
    "Nearly all rows get one label",
    _useless,
    shown_in=("scores", "weakest"),
    metrics=("recall", "precision"),
)
