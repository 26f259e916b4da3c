"""Say what the headline metric shows: whether the model beats a trivial one."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from scorewell.checks.base import Check, Evidence
from scorewell.inference.intervals import estimates
from scorewell.inference.paired import difference
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.wording import number


class Lead(Enum):
    """Of the model over the baseline."""

    CLEAR = auto()
    UNCLEAR = auto()
    NONE = auto()
    NOT_MEASURED = auto()


class Standing(NamedTuple):
    """How the model stands against the baseline, which `trivial` puts in words."""

    metric: Metric
    estimate: Estimate
    lead: Lead
    trivial: str = ""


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
    }[standing.lead]
    baseline = f"{number(estimate.baseline)} for {standing.trivial}"
    return f"{claim}: its {name} is {estimate}, against {baseline}."


def _standing(evidence: Evidence) -> Standing:
    summaries, metric, confidence = evidence.summaries, evidence.headline, evidence.confidence
    estimate = evidence.estimates[metric]
    if _has_baseline(metric, estimate) and (fairer := evidence.task.fairer_metric(metric)):
        metric, estimate = fairer, estimates(fairer, summaries, confidence)[0]
    if not _has_baseline(metric, estimate):
        return Standing(metric, estimate, Lead.NOT_MEASURED)
    assert estimate.baseline is not None
    lead = Lead.NONE
    if metric.merit(estimate.value - estimate.baseline) > 1e-12 * abs(estimate.baseline):
        clear = _lead_is_clear(summaries, metric, estimate, confidence)
        lead = Lead.CLEAR if clear else Lead.UNCLEAR
    return Standing(metric, estimate, lead, evidence.task.describe_baseline(summaries, metric))


def _has_baseline(metric: Metric, estimate: Estimate) -> bool:
    return not estimate.undefined and estimate.baseline is not None and metric.better != "zero"


def _lead_is_clear(
    summaries: Summaries, metric: Metric, estimate: Estimate, confidence: float
) -> bool:
    stronger = metric.stronger_test
    if stronger and _clears_baseline(stronger, estimates(stronger, summaries, confidence)[0]):
        return True
    if not (metric.source.pairs_with_baseline and isinstance(metric.baseline, str)):
        return _clears_baseline(metric, estimate)
    baseline = summaries.task.baseline(summaries, metric)
    p_value = difference(metric, summaries, baseline, confidence).p_value
    return p_value is not None and p_value < 1 - confidence


def _clears_baseline(metric: Metric, estimate: Estimate) -> bool:
    if estimate.low is None or estimate.high is None or estimate.baseline is None:
        return False
    return all(metric.merit(end - estimate.baseline) > 0 for end in (estimate.low, estimate.high))


def _no_lead(evidence: Evidence) -> Iterator[str]:
    standing = evidence.once(_standing)
    if standing.lead is Lead.NONE:
        yield (
            f"The model's {standing.metric.title} does not beat {standing.trivial}. Check that "
            "predictions and true values are on the same rows, then revisit the features or the "
            "threshold."
        )


def _unclear_lead(evidence: Evidence) -> Iterator[str]:
    standing = evidence.once(_standing)
    if standing.lead is Lead.UNCLEAR:
        yield (
            f"Its lead over {standing.trivial} could be luck. Test on more rows before relying on "
            "it."
        )


NO_LEAD = Check("no-better-than-baseline", "problem", "No better than a trivial model", _no_lead)
UNCLEAR_LEAD = Check(NO_LEAD.code, "warning", "Not shown to beat a trivial model", _unclear_lead)
