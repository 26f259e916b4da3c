"""Say what the headline metric shows: whether the model beats a trivial one."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from scorewell.checks.base import Check, Evidence
from scorewell.checks.sample import sample_of
from scorewell.columns.rows import is_held_whole
from scorewell.inference.intervals import estimates
from scorewell.inference.paired import difference
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.summaries.base import Batch, Summaries
from scorewell.wording import number

FEW_GAPS = 0.05
"""The share of a large input that a baseline may lack before the sample is asked to confirm a lead.

A judgement: the sample has less power than all the rows, and so few gaps seldom tilt a comparison.
"""


class Lead(Enum):
    """Of the model over the baseline."""

    CLEAR = auto()
    UNCLEAR = auto()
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


def verdict(evidence: Evidence) -> str:
    standing, headline = evidence.once(_standing), evidence.headline
    sentences = [check.lead for check in evidence.task.checks if evidence.messages(check)]
    sentences.append(_sentence(standing))
    if standing.metric.name != headline.name:
        sentences.append(f"Its {headline.title} is {evidence.estimates[headline]}.")
    return " ".join(filter(None, sentences))


def _sentence(standing: Standing) -> str:
    name, estimate = standing.metric.title, standing.estimate
    if estimate.undefined:
        return f"The model cannot be judged by {name}, because {estimate.undefined}."
    if standing.lead is Lead.NOT_MEASURED:
        return f"The model's {name} is {estimate}."
    claim = {
        Lead.CLEAR: "The model beats the baseline",
        Lead.UNCLEAR: "The data cannot tell whether the model beats the baseline",
        Lead.NONE: "The model is no better than the baseline",
    }[standing.lead] + standing.rows
    baseline = f"{number(estimate.baseline)} for {standing.baseline}"
    if standing.gap is None:
        return f"{claim}: its {name} is {estimate}, against {baseline}."
    value = number(estimate.value)
    return f"{claim}: its {name} is {value}, against {baseline}, a difference of {standing.gap}."


def _standing(evidence: Evidence) -> Standing:
    task, metric = evidence.task, evidence.headline
    if _has_baseline(metric, evidence.estimates[metric]):
        metric = task.fairer_metric(metric) or metric
    standing, stronger = _standing_by(metric, evidence), metric.stronger_test
    if task.reference and (task.uses_reference(metric) or metric.source.relative):
        return _on_shared_rows(standing, evidence)
    if standing.lead is Lead.UNCLEAR and stronger:
        other = _standing_by(stronger, evidence)
        return other if other.lead is Lead.CLEAR else standing
    return standing


def _on_shared_rows(standing: Standing, evidence: Evidence) -> Standing:
    """A lead must not come from easy rows for which the baseline has no value."""
    if standing.lead not in (Lead.CLEAR, Lead.UNCLEAR):
        return standing
    sample, whole = evidence.once(sample_of).observations, is_held_whole(len(evidence.summaries))
    assert sample.rows.reference is not None
    gaps = np.isnan(sample.rows.reference)
    if gaps.all() or gaps.mean() <= (0 if whole else FEW_GAPS):
        return standing
    metric, confidence = standing.metric, evidence.confidence
    covered = Batch.of(sample.only(np.flatnonzero(~gaps)), evidence.seed)
    shared = _standing_of(metric, estimates(metric, covered, confidence)[0], covered, confidence)
    if shared.lead not in (Lead.NONE, Lead.UNCLEAR) or shared.lead is standing.lead:
        return standing
    return shared._replace(rows=" on the rows that both predict")


def _standing_by(metric: Metric, evidence: Evidence) -> Standing:
    summaries, confidence = evidence.summaries, evidence.confidence
    estimate = evidence.estimates.get(metric) or estimates(metric, summaries, confidence)[0]
    return _standing_of(metric, estimate, summaries, confidence)


def _standing_of(
    metric: Metric, estimate: Estimate, summaries: Summaries, confidence: float
) -> Standing:
    task = summaries.task
    if estimate.baseline is None or not _has_baseline(metric, estimate):
        return Standing(metric, estimate, Lead.NOT_MEASURED)
    baseline = task.describe_baseline(summaries, metric)
    if metric.merit(estimate.value - estimate.baseline) <= 1e-12 * abs(estimate.baseline):
        return Standing(metric, estimate, Lead.NONE, baseline)
    clear, gap = _clears(metric, estimate, estimate.baseline), None
    paired = metric.source.pairs_with_baseline or task.uses_reference(metric)
    if paired and task.has_baseline_model(metric) and not metric.inference.untestable:
        test = difference(metric, summaries, task.baseline(summaries, metric), confidence)
        tested = Estimate(test.value, test.low, test.high)
        if _clears(metric, tested, 0) != clear:
            clear, gap = not clear, tested
    return Standing(metric, estimate, Lead.CLEAR if clear else Lead.UNCLEAR, baseline, gap)


def _has_baseline(metric: Metric, estimate: Estimate) -> bool:
    return not estimate.undefined and estimate.baseline is not None and metric.has_direction


def _clears(metric: Metric, estimate: Estimate, bar: float) -> bool:
    if estimate.low is None or estimate.high is None:
        return False
    return all(metric.merit(end - bar) > 0 for end in (estimate.low, estimate.high))


def _no_lead(evidence: Evidence) -> Iterator[str]:
    standing = evidence.once(_standing)
    if standing.lead is Lead.NONE:
        causes = "the features or the threshold" if evidence.task.classes else "the features"
        yield (
            f"The model's {standing.metric.title} does not beat {standing.baseline}. Check that "
            f"predictions and true values are on the same rows, then revisit {causes}."
        )


def _unclear_lead(evidence: Evidence) -> Iterator[str]:
    standing = evidence.once(_standing)
    if standing.lead is Lead.UNCLEAR:
        yield (
            f"Its lead over {standing.baseline} could be luck. Test on more rows before relying on "
            "it."
        )


NO_LEAD = Check("no-better-than-baseline", "problem", "No better than the baseline", _no_lead)
UNCLEAR_LEAD = Check(NO_LEAD.code, "warning", "Not shown to beat the baseline", _unclear_lead)
