"""Requirements on every group, or on every class."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scorewell.aliases import Label
from scorewell.checks.base import Evidence, Groups
from scorewell.checks.gate import Criterion, cannot_check, check_estimate, hidden_by_one_class
from scorewell.errors import InputError, option
from scorewell.inference.intervals import class_estimates, estimates
from scorewell.metrics.definition import Metric
from scorewell.metrics.registry import METRICS
from scorewell.results.groups import where
from scorewell.results.values import Estimate, Laggards, Requirement

MOST_NAMED = 3


class Part(NamedTuple):
    place: str
    """Such as "for class 'cat'"."""
    estimate: Estimate
    group: tuple[str, Label | None] | None = None
    """Its column and value, unless it is a class."""


def judge_groups(criterion: Criterion, metric: Metric, evidence: Evidence) -> Requirement:
    if not evidence.groups:
        raise InputError(f"'{criterion}' needs groups; name their column with {option('by')}")
    parts = [
        part for groups in evidence.groups for part in _groups(metric, groups, evidence.confidence)
    ]
    return _judge_all(criterion, metric, parts, evidence.unanswered)


def _groups(metric: Metric, groups: Groups, confidence: float) -> Iterator[Part]:
    found = estimates(metric, groups.summaries, confidence)
    hidden = hidden_by_one_class(metric, groups.summaries)
    for group, estimate, one_class in zip(groups.values, found, hidden, strict=True):
        unshown = Estimate(undefined="the true values are all of one class")
        yield Part(
            where(groups.column, group), unshown if one_class else estimate, (groups.column, group)
        )


def judge_classes(criterion: Criterion, evidence: Evidence) -> Requirement:
    task, metric = evidence.task, METRICS[criterion.metric]
    if not task.classes:
        raise InputError(f"'{criterion}' needs classes, which a {task.name} task lacks; change it")
    if lack := task.lacks(metric):
        if evidence.unmet_goal:
            return cannot_check(str(criterion), "no threshold meets the goal.")
        raise InputError(f"'{criterion}' needs {lack}; supply that, or leave it out")
    found = class_estimates(metric, evidence.summaries, evidence.confidence)
    places = (f"for class {label!r}" for label in task.classes)
    return _judge_all(criterion, metric, list(map(Part, places, found)), evidence.unanswered)


def _judge_all(
    criterion: Criterion, metric: Metric, parts: Sequence[Part], unanswered: int
) -> Requirement:
    """Each interval must clear the bar, so a pass needs no correction for their number."""
    text, kind = str(criterion), criterion.scope
    parts = sorted(parts, key=lambda part: _slack(criterion, metric, part.estimate))
    outcomes = [_outcome(criterion, metric, part.estimate) for part in parts]

    def those(outcome: str) -> str:
        found = [part for part, own in zip(parts, outcomes, strict=True) if own == outcome]
        named = [f"{part.estimate} {part.place}" for part in found[:MOST_NAMED]]
        if len(found) > MOST_NAMED:
            named.append(f"and likewise in {len(found) - MOST_NAMED:,} more")
        return f"{metric.title} is {'; '.join(named)}"

    def laggards(outcome: str) -> Laggards | None:
        groups: dict[str, list[Label | None]] = {}
        for part, own in zip(parts, outcomes, strict=True):
            if part.group and own == outcome:
                column, value = part.group
                groups.setdefault(column, []).append(value)
        return Laggards(metric.name, criterion.level, groups) if groups else None

    if "falls-short" in outcomes:
        message = f"The model falls short: {those('falls-short')}."
        return Requirement(text, "falls-short", message, laggards("falls-short"))
    if "too-thin" in outcomes:
        message = (
            f"The data is too thin to tell: {those('too-thin')}. Test on more such rows if there "
            "are any, or settle for a lower bar."
        )
        return Requirement(text, "too-thin", message, laggards("too-thin"))
    if unanswered:
        message = (
            f"It holds only on the rows that were answered. The model left {unanswered:,} "
            f"unanswered, which could all be of one {kind}. Have it answer every row."
        )
        return Requirement(text, "too-thin", message)
    nearest = f"{metric.title} is {parts[0].estimate} {parts[0].place}"
    return Requirement(text, "met", f"Every {kind} clears the bar. At the nearest, {nearest}.")


def _outcome(criterion: Criterion, metric: Metric, estimate: Estimate) -> str:
    if estimate.low is None and not metric.inference.untestable:  # A few rows show nothing.
        return "too-thin"
    return check_estimate(criterion, metric, estimate).outcome


def _slack(criterion: Criterion, metric: Metric, estimate: Estimate) -> float:
    """Least for the part that is the furthest on the wrong side."""
    if estimate.undefined:
        return float("-inf")
    if metric.ideal == 0:
        return -abs(estimate.value)
    return estimate.value if ">" in criterion.comparison else -estimate.value
