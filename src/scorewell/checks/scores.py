"""Scores that run the wrong way, are really labels, or are too good to be true."""

from collections.abc import Callable, Iterator
from functools import partial

from scorewell.checks.base import IN_DOUBT, UNFIT, Check, Evidence
from scorewell.inference.intervals import estimates
from scorewell.metrics.catalogue import ROC_AUC
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_scores import exact_rankings

INVERTED = "inverted-scores"
CLEARLY_BELOW_CHANCE = 0.45
NEARLY_PERFECT = 0.999
FEWEST_PERFECT_ROWS = 30
"""Fewer rows can all be right by luck."""
MOST_SHORTFALL = 0.01
"""Of the baseline's, from a perfect score. A judgement: for R², an RMSE ten times smaller."""


def inverted_scores(advice: Callable[[Estimate], str]) -> Check:
    """`advice` is given ROC AUC, and ends the sentence that states it."""

    def run(evidence: Evidence) -> Iterator[str]:
        area = evidence.estimates.get(ROC_AUC)
        if area and area.value < CLEARLY_BELOW_CHANCE:
            strict = estimates(ROC_AUC, evidence.summaries, 1 - evidence.level(INVERTED))[0]
            if strict.high is not None and strict.high < 0.5:
                yield f"The scores run the wrong way: ROC AUC is {area}{advice(area)}"

    title = "The scores run the wrong way"
    return Check(
        INVERTED,
        "problem",
        title,
        run,
        share=6,
        shown_in=("roc",),
        metrics=("roc_auc",),
        lead=UNFIT,
    )


def suspiciously_perfect(*metrics: Metric) -> Check:
    """Goes by the first of the metrics that was computed."""
    run = partial(_nearly_perfect, metrics)
    return Check("suspiciously-perfect", "warning", "Too good to be true", run, lead=IN_DOUBT)


def _nearly_perfect(metrics: tuple[Metric, ...], evidence: Evidence) -> Iterator[str]:
    metric = next((metric for metric in metrics if metric in evidence.estimates), None)
    if metric is None or len(evidence.summaries) < FEWEST_PERFECT_ROWS:
        return
    estimate = evidence.estimates[metric]
    baseline = estimate.baseline if evidence.task.uses_reference(metric) else None
    if baseline is not None and 1 - estimate.value > MOST_SHORTFALL * (1 - baseline):
        return  # The baseline is nearly perfect too, as when series differ widely in size.
    if estimate.value >= NEARLY_PERFECT and (estimate.low is None or estimate.low > 0.9):
        yield (
            f"The model's {metric.title} is {estimate.texts()[0]}, which real problems seldom "
            "allow. Check that no feature leaks the answer, and that these rows were not used in "
            "training."
        )


def scores_are_labels(summaries: Summaries) -> bool:
    """Whether the scores are just two whole numbers, such as 0 and 1."""
    if summaries.task.from_logits or summaries.task.lacks(ROC_AUC):
        return False
    values: set[float] = set()
    for ranking in exact_rankings(summaries):
        for scores, _ in ranking:
            if len(scores):
                above_lowest = min(scores.searchsorted(scores[0], "right"), len(scores) - 1)
                values |= {*scores[[0, above_lowest, -1]].tolist()}
        if len(values) > 2:
            return False
    return len(values) == 2 and all(value.is_integer() for value in values)


def _labels_as_scores(evidence: Evidence) -> Iterator[str]:
    if evidence.task.has_scores and scores_are_labels(evidence.summaries):
        yield (
            "The scores take only two values, so they are labels, and ROC AUC is just balanced "
            "accuracy. Use the model's probabilities or decision values. If these are its "
            "probabilities, as with a fully grown tree, choose a model that gives finer ones."
        )


LABELS_AS_SCORES = Check(
    "labels-as-scores",
    "warning",
    "The scores are really labels",
    _labels_as_scores,
    shown_in=("roc",),
    closing="The scores are really labels, so get finer ones before you judge its ranking.",
)
