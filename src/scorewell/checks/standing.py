"""What the headline metric shows: whether the model beats a trivial one."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import partial
from math import isclose, isfinite
from typing import NamedTuple

import numpy as np

from scorewell.checks.amount_ranking import GINI_INDEX, ranked
from scorewell.checks.base import Check, Evidence
from scorewell.checks.sample import sample_of
from scorewell.checks.spread import spread_of
from scorewell.checks.useless_threshold import scores_rank
from scorewell.columns.rows import is_held_whole
from scorewell.inference.intervals import estimates, too_few_units
from scorewell.inference.paired import difference
from scorewell.metrics.catalogue import RMSE
from scorewell.metrics.definition import Metric
from scorewell.metrics.deviances import TWEEDIE_DEVIANCE
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.summaries.batch import Batch
from scorewell.summaries.of_classes import class_shares

FEW_GAPS = 0.05
"""The share of a large input that a baseline may lack before the sample is asked to confirm a lead.

A judgement: the sample has less power than all the rows, and so few gaps seldom tilt a comparison.
"""
SLIGHT = 0.1
"""A score's lead is slight within this part of the way from the baseline to a perfect model. A
judgement: it is a ROC AUC of 0.55."""
LARGE = 0.4
"""A lead of this part of that way is large. A judgement: it is a ROC AUC of 0.7."""


class Lead(Enum):
    """Of the model over the baseline."""

    CLEAR = auto()
    IN_RANKING = auto()
    """Clear in the order of the rows, and unclear in the size of the errors."""
    UNCLEAR = auto()
    NEGLIGIBLE = auto()
    """Unclear, and slight at best."""
    NONE = auto()
    NOT_MEASURED = auto()


class Standing(NamedTuple):
    """How the model stands against the baseline, which `baseline` puts in words."""

    metric: Metric
    estimate: Estimate
    lead: Lead
    baseline: str = ""
    gap: Estimate | None = None
    """The paired difference, where it tells another story than the model's own interval."""
    rows: str = ""
    """Which rows it is of, in words, unless it is of them all."""
    slight: bool = False
    """Whether even the better end of the interval is close to the baseline."""
    could_lead: bool = False
    """Whether it trails, but on so few rows that it could have a large lead."""

    @property
    def in_question(self) -> bool:
        """Whether a lead was looked for, and not shown."""
        return self.lead not in (Lead.CLEAR, Lead.IN_RANKING, Lead.NOT_MEASURED)


def standing_of(evidence: Evidence) -> Standing:
    task, metric = evidence.task, evidence.headline
    if not evidence.tests_lead:
        return Standing(metric, evidence.estimates[metric], Lead.NOT_MEASURED)
    if _has_baseline(metric, evidence.estimates[metric]):
        metric = task.fairer_metric(metric) or metric
    standing, stronger = _standing_by(metric, evidence), metric.stronger_test
    if task.reference and (task.uses_reference(metric) or metric.source.relative):
        # A small gain on a real rival can be worth much, so no lead is called slight.
        return _on_shared_rows(standing, evidence)._replace(slight=False)
    in_doubt = standing.lead in (Lead.UNCLEAR, Lead.NONE) and task.has_residuals
    if in_doubt and metric.squares_errors and evidence.once(spread_of).grows:
        return _by_deviance(standing, evidence)
    if in_doubt and metric.favours_low and evidence.once(spread_of).skewed:
        of_means = _by_deviance(_standing_by(RMSE, evidence), evidence)
        return standing if of_means.lead is Lead.NONE else of_means
    if stronger and (standing.lead is Lead.UNCLEAR or stronger in evidence.estimates):
        other = _standing_by(stronger, evidence)
        if standing.lead is Lead.UNCLEAR and other.lead is Lead.CLEAR:
            return other
        standing = standing._replace(slight=other.slight)
    elif stronger:
        standing = standing._replace(slight=False)  # A rare class keeps its values low.
    if standing.lead is Lead.UNCLEAR and standing.slight:
        return standing._replace(lead=Lead.NEGLIGIBLE)
    return standing


def _by_deviance(squared: Standing, evidence: Evidence) -> Standing:
    """A few large amounts decide squared errors, so the true means can lose on them by luck."""
    summaries, rows = evidence.summaries, evidence.once(sample_of).rows

    def clearly_worse(metric: Metric) -> bool:
        baseline = evidence.task.baseline(summaries, metric)
        test = difference(metric, summaries, baseline, evidence.confidence)
        return test.low is None or test.low > 0

    is_constant = not np.ptp(evidence.task.loss_input(rows))
    if squared.lead is Lead.NONE and (is_constant or clearly_worse(RMSE)):
        return squared
    deviance = _standing_by(TWEEDIE_DEVIANCE, evidence)
    if deviance.lead is Lead.CLEAR:
        return deviance
    if squared.lead is Lead.CLEAR:
        return squared
    is_ahead = (squared if deviance.estimate.undefined else deviance).lead is Lead.UNCLEAR
    if is_ahead and (ranking := _by_ranking(evidence)).lead is Lead.CLEAR:
        return ranking._replace(lead=Lead.IN_RANKING)
    if squared.lead is Lead.UNCLEAR or clearly_worse(TWEEDIE_DEVIANCE):
        return squared
    return deviance._replace(lead=Lead.UNCLEAR)


def _by_ranking(evidence: Evidence) -> Standing:
    batch = ranked(evidence.once(sample_of).observations, evidence.seed)
    (index,) = estimates(GINI_INDEX, batch, evidence.confidence)
    return _judged(GINI_INDEX, index, batch, evidence.confidence)


def _on_shared_rows(standing: Standing, evidence: Evidence) -> Standing:
    """A lead must not come from easy rows for which the baseline has no value.

    Nor must a defeat come from hard ones.
    """
    if standing.lead is Lead.NOT_MEASURED:
        return standing
    sample, whole = evidence.once(sample_of).observations, is_held_whole(len(evidence.summaries))
    gaps = sample.rows.reference_gaps()
    if gaps.all() or gaps.mean() <= (0 if whole else FEW_GAPS):
        return standing
    metric, confidence = standing.metric, evidence.confidence
    covered = Batch.of(sample.only(np.flatnonzero(~gaps)), evidence.seed)
    shared = _judged(metric, estimates(metric, covered, confidence)[0], covered, confidence)
    overrules = shared.lead in (Lead.NONE, Lead.UNCLEAR) or standing.lead is Lead.NONE
    if not overrules or shared.lead in (standing.lead, Lead.NOT_MEASURED):
        return standing
    return shared._replace(rows=" on the rows that both predict")


def _standing_by(metric: Metric, evidence: Evidence) -> Standing:
    summaries, confidence = evidence.summaries, evidence.confidence
    estimate = evidence.estimates.get(metric) or estimates(metric, summaries, confidence)[0]
    return _judged(metric, estimate, summaries, confidence)


def _judged(
    metric: Metric, estimate: Estimate, summaries: Summaries, confidence: float
) -> Standing:
    task = summaries.task
    if estimate.baseline is None or not _has_baseline(metric, estimate):
        return Standing(metric, estimate, Lead.NOT_MEASURED)
    baseline = task.describe_baseline(summaries, metric)
    slight = _is_slight(metric, estimate, estimate.baseline)
    if metric.merit(estimate.value - estimate.baseline) <= 1e-12 * abs(estimate.baseline):
        could_lead = _could_lead(metric, estimate, summaries, confidence)
        return Standing(metric, estimate, Lead.NONE, baseline, slight=slight, could_lead=could_lead)
    clear, gap = _clears(metric, estimate, estimate.baseline), None
    if tested := _paired_gap(metric, summaries, confidence):
        if _clears(metric, tested, 0) != clear:
            clear, gap = not clear, tested
    elif estimate.low is None and metric.better == "higher" and estimate.value == metric.range[1]:
        # A perfect R² has no interval, as no row moves it.
        clear = not (metric.inference.untestable or too_few_units(summaries)[0])
    lead = Lead.CLEAR if clear else Lead.UNCLEAR
    return Standing(metric, estimate, lead, baseline, gap, slight=slight)


def _paired_gap(metric: Metric, summaries: Summaries, confidence: float) -> Estimate | None:
    """The difference from the baseline, where that varies with the rows too."""
    task = summaries.task
    paired = metric.source.pairs_with_baseline or task.uses_reference(metric)
    if not paired or not task.has_baseline_model(metric) or metric.inference.untestable:
        return None
    test = difference(metric, summaries, task.baseline(summaries, metric), confidence)
    return Estimate(test.value, test.low, test.high)


def _could_lead(
    metric: Metric, estimate: Estimate, summaries: Summaries, confidence: float
) -> bool:
    """Never of a model that equals the baseline, which most likely answers as that does."""
    baseline = estimate.baseline
    if baseline is None or isclose(estimate.value, baseline):
        return False
    large = LARGE * max(metric.merit(end - baseline) for end in metric.range)

    def reaches(figure: Estimate, start: float) -> bool:
        ends = (end for end in (figure.low, figure.high) if end is not None)
        return any(metric.merit(end - start) > large for end in ends)

    if not reaches(estimate, baseline):
        return False
    gap = _paired_gap(metric, summaries, confidence)
    return gap is None or reaches(gap, 0)


def _is_slight(metric: Metric, estimate: Estimate, baseline: float) -> bool:
    """Never of errors: where outcomes are mostly luck, even the true means cut few of them."""
    way = metric.range[1] - baseline
    if metric.better != "higher" or estimate.high is None or not isfinite(way):
        return False
    return estimate.high - baseline < SLIGHT * way


def _has_baseline(metric: Metric, estimate: Estimate) -> bool:
    return not estimate.undefined and estimate.baseline is not None and metric.has_direction


def _clears(metric: Metric, estimate: Estimate, bar: float) -> bool:
    if estimate.low is None or estimate.high is None:
        return False
    return all(metric.merit(end - bar) > 0 for end in (estimate.low, estimate.high))


def _no_lead(evidence: Evidence) -> Iterator[str]:
    standing = evidence.once(standing_of)
    if standing.lead is Lead.NONE:
        yield (
            f"The model's {standing.metric.title} does not beat {standing.baseline}. "
            f"{_cure(standing, evidence)}"
        )


def _unclear_lead(evidence: Evidence) -> Iterator[str]:
    standing = evidence.once(standing_of)
    luck = f"Its lead over {standing.baseline} could be luck"
    estimate = standing.estimate
    if estimate.baseline and standing.metric.merit(estimate.value - estimate.baseline) < 0:
        luck = f"It trails {standing.baseline}, though that could be luck"
    if standing.lead is Lead.UNCLEAR and standing.metric.inference.untestable:
        yield f"{luck}. Judge it by a metric that has an interval."
    elif standing.lead is Lead.UNCLEAR:
        units = evidence.summaries.sampling.unit
        yield f"{luck}. Do not rely on it until it is improved, or tested on more {units}."
    elif standing.lead is Lead.NEGLIGIBLE:
        yield f"{luck}, and is slight at best. {_cure(standing, evidence)}"


def _cure(standing: Standing, evidence: Evidence) -> str:
    if evidence.task.uses_reference(standing.metric) or standing.metric.source.relative:
        return "Use the baseline until the model beats it."
    if standing.metric.better == "lower" and standing.estimate.baseline == 0:
        return "Test on rows whose true values differ."
    if evidence.finds("absent-class") and np.count_nonzero(class_shares(evidence.summaries)) < 2:
        return "No model could on rows of one class, so test on rows of every class."
    if standing.could_lead:
        units = evidence.summaries.sampling.unit
        return f"These {units} are too few to tell a good model from a bad one, so test on more."
    of_threshold = evidence.task.has_scores and standing.metric.source.reads == "predictions"
    if of_threshold and not evidence.rule and scores_rank(evidence):
        return "Its scores do rank the rows, so move the threshold before you use it."
    return (
        "Do not use it: check that predictions and true values are on the same rows, then revisit "
        "the features."
    )


_of_lead = partial(
    Check,
    "no-better-than-baseline",
    shown_in=("series", "time_errors", "time", "bands", "predicted"),
)
NO_LEAD = _of_lead("problem", "No better than the baseline on these rows", _no_lead)
UNCLEAR_LEAD = _of_lead("warning", "Not shown to beat the baseline", _unclear_lead)
