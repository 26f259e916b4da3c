"""The gate that a challenger must pass to replace the champion."""

from collections.abc import Mapping

from scorewell.checks.gate import Criterion, cannot_check, why_not_shown
from scorewell.engine.predictions import Predictions
from scorewell.errors import listing, plural
from scorewell.metrics.definition import Metric
from scorewell.results.comparison import Comparison
from scorewell.results.values import Requirement
from scorewell.verbs.comparison.pairs import excess_unanswered, unanswered_cost
from scorewell.wording import edge, number


def no_worse(
    result: Comparison,
    models: Mapping[str, Predictions],
    metric: Metric | None,
    champion: str,
    margin: float,
) -> list[Requirement]:
    """That each challenger is no worse than the champion by more than the margin.

    There is no `metric` if the one that was asked for needs a threshold that some model lacks.
    """

    def judged(name: str) -> Requirement:
        text = f"{name!r} no worse than {champion!r} by over {edge(margin)}"
        challenger = models[name]
        if goal := challenger.settled.unmet_goal:
            return Requirement(text, "falls-short", goal)
        if metric is None:
            return cannot_check(text, why_no_threshold(models))
        if reason := why_not_shown(metric, challenger.summaries):
            return cannot_check(text, reason)
        cost = unanswered_cost(metric, challenger, models[champion])
        if cost > margin:
            rows = plural(excess_unanswered(challenger, models[champion]), "more row")
            message = (
                f"It leaves {rows} unanswered than {champion!r}, which could cost {number(cost)} "
                f"in {metric.title}: more than the margin allows. Have it answer every row."
            )
            return Requirement(text, "falls-short", message)
        gap, subject = result.difference(name, champion), f"the difference in {compared_by(metric)}"
        return margin_criterion(metric, margin).check(gap, text, subject)

    return [judged(name) for name in result.models if name != champion]


def gate_outcome(result: Comparison, champion: str) -> str:
    """The verdict's last sentence. Each requirement's text begins with its model's name."""
    unmet = [each.text for each in result.requirements if each.outcome != "met"]
    challengers = [name for name in result.models if name != champion]
    failing = [name for name in challengers if any(text.startswith(f"{name!r} ") for text in unmet)]
    if failing:
        return f"The gate against {champion!r} stops {listing(failing)}."
    return f"The gate against {champion!r} lets {listing(challengers)} through."


def margin_criterion(metric: Metric, margin: float) -> Criterion:
    """The bar for the challenger's value minus the champion's."""
    if metric.better == "higher":
        return Criterion(metric.name, ">=", -margin)
    return Criterion(metric.name, "<=", margin)


def compared_by(metric: Metric) -> str:
    """What a difference is of."""
    return metric.title if metric.ideal is None else f"the {metric.distance} of {metric.title}"


def why_no_threshold(models: Mapping[str, Predictions]) -> str:
    """Which model's goal is out of reach, if there is one."""
    for name, model in models.items():
        if goal := model.settled.unmet_goal:
            return f"{name!r} has no threshold. {goal}"
    return ""
