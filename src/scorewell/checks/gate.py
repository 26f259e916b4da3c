"""Requirements that pass only when the whole interval clears the bar."""

import operator
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.errors import InputError, listing, option, plural
from scorewell.inference.jackknife import RowEffect
from scorewell.inference.methods import Proportion
from scorewell.inference.paired import unanswered_effect
from scorewell.metric_names import is_negated, usual_name
from scorewell.metrics.definition import Metric
from scorewell.metrics.registry import METRICS
from scorewell.results.values import Estimate, Requirement
from scorewell.summaries.base import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import CELLS

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_MIRRORED = {">=": "<=", ">": "<", "<=": ">=", "<": ">"}
_SCOPES: dict[str | None, str] = {"group": " in every group", "class": " for each class"}
_SCOPE = re.compile(r"\s+(?:in|for)\s+(?:every|each|all)\s+(?:(groups?)|class|classes)\s*$", re.I)
_OF_A_CLASS = [
    name
    for name, metric in METRICS.items()
    if metric.source == CELLS and isinstance(metric.inference, Proportion)
]


class Criterion(NamedTuple):
    """A level for a metric to reach, such as `recall>=0.8`."""

    metric: str
    comparison: str
    level: float
    scope: Literal["group", "class"] | None = None
    """What every one of must reach it, if not the rows as a whole."""

    def __str__(self) -> str:
        return f"{self.metric}{self.comparison}{self.level:.12g}{_SCOPES.get(self.scope, '')}"

    def check(self, estimate: Estimate, text: str, subject: str) -> Requirement:
        """`text` states the requirement, and `subject` names the estimate in the message."""
        evidence = f"{subject} is {estimate}"
        if estimate.undefined:
            return cannot_check(text, f"{evidence}.")
        ends = [end for end in (estimate.low, estimate.high) if end is not None]
        clear = [_COMPARISONS[self.comparison](end, self.level) for end in ends or [estimate.value]]
        if not any(clear):
            return Requirement(text, "falls-short", f"The model falls short: {evidence}.")
        if not ends:
            message = f"The data is too thin: {evidence}, with {estimate.method}."
            return Requirement(text, "too-thin", message)
        if all(clear):
            return Requirement(text, "met", f"The whole interval clears the bar: {evidence}.")
        message = (
            f"The data is too thin to tell: {evidence}, which spans the bar. Test on more rows if "
            "there are any, or settle for a bar that the whole interval clears."
        )
        return Requirement(text, "too-thin", message)

    def refuse_beyond(self, low: float, high: float) -> None:
        if not low <= self.level <= high:
            raise InputError(
                f"{self.metric} runs from {low:g} to {high:g}, so {self} is no test; change it"
            )

    def on_size(self) -> "Criterion":
        """The same bar for a value's size. One from below, like `bias>=-0.1`, is a limit too."""
        if self.level < 0 or (self.level == 0 and ">" in self.comparison):
            return Criterion(self.metric, _MIRRORED[self.comparison], abs(self.level))
        return self


def judge(
    criterion: Criterion, metric: Metric, estimate: Estimate, summaries: Summaries, unanswered: int
) -> Requirement:
    """One model's requirement. `unanswered` rows were dropped for lack of its answer."""
    text, check = str(criterion), partial(check_estimate, criterion, metric)
    if not estimate.undefined and (reason := why_not_shown(metric, summaries)):
        return cannot_check(text, reason)
    requirement = check(estimate)
    if requirement.outcome == "too-thin" and (reason := metric.inference.untestable):
        return cannot_check(text, f"{reason}. Require a metric that has an interval.")
    if requirement.outcome != "met" or not unanswered:
        return requirement
    doubted = _stretched(estimate, unanswered_effect(metric, summaries, unanswered), metric.range)
    rows = f"{plural(unanswered, 'row')} that the model left unanswered"
    if check(doubted).outcome == "met":
        return replace(requirement, message=f"{requirement.message} The {rows} cannot change that.")
    message = (
        f"It holds only on the rows that were answered, where {metric.title} is {estimate}. With "
        f"the {rows}, it could be anywhere in {doubted.texts()[1]}. Have it answer every row."
    )
    return Requirement(text, "too-thin", message)


def check_estimate(criterion: Criterion, metric: Metric, estimate: Estimate) -> Requirement:
    text = str(criterion)
    if metric.ideal == 0:
        return criterion.on_size().check(_size(estimate), text, f"the size of {metric.title}")
    return criterion.check(estimate, text, metric.title)


def cannot_check(text: str, reason: str) -> Requirement:
    return Requirement(text, "too-thin", f"It cannot be checked: {reason}")


def why_not_shown(metric: Metric, summaries: Summaries) -> str | None:
    """Why the rows cannot show the metric, even if its formula has a value."""
    if not hidden_by_one_class(metric, summaries)[0]:
        return None
    return (
        f"the true values are all of one class, which cannot show {metric.title}. Test on rows "
        "of every class."
    )


def hidden_by_one_class(metric: Metric, summaries: Summaries) -> Array:
    """The groups whose true values are all of one class, if the metric needs more."""
    one_class = summaries.task.incomparable_groups(summaries)
    if one_class is None or metric.better == "neither":
        return np.zeros(summaries.layout.groups, bool)
    if metric.source != CELLS or not one_class.any():
        return one_class
    ignored = [_ignores_absent_class(metric, positive) for positive in (True, False)]
    return np.asarray(one_class & ~np.where(summaries.total(CELLS).actual > 0, *ignored))


def _ignores_absent_class(metric: Metric, all_positive: bool) -> bool:
    """Whether the formula reads only the class that is present, as recall does the positives."""
    # Any counts will do, if no two are alike. The second of each pair adds to the absent class.
    if all_positive:
        cells = np.array([[2, 2], [3, 11], [5, 5], [7, 13]], float)
    else:
        cells = np.array([[2, 11], [3, 3], [5, 13], [7, 7]], float)
    before, after = metric.apply(Counts(*cells))
    return bool(before == after)


def _size(estimate: Estimate) -> Estimate:
    """The estimate of the value's distance from zero."""
    value, low, high = abs(estimate.value), estimate.low, estimate.high
    if low is None or high is None:
        return replace(estimate, value=value)
    return replace(estimate, value=value, low=max(0.0, low, -high), high=max(high, -low))


def _stretched(estimate: Estimate, effect: RowEffect, bounds: tuple[float, float]) -> Estimate:
    assert estimate.low is not None
    assert estimate.high is not None
    low, high = estimate.low - effect.fall, estimate.high + effect.rise
    return replace(estimate, low=max(low, bounds[0]), high=min(high, bounds[1]))


def parse_criterion(text: str, own: Collection[str] = ()) -> Criterion | None:
    """With the metric's usual name and sign. `own` names the caller's own metrics."""
    found = re.fullmatch(r"\s*(.+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*", text)
    if not found:
        return None
    given, comparison, level = found[1], found[2], float(found[3])
    name = usual_name(given, own)
    if given in own or not is_negated(given):
        return Criterion(name, comparison, level)
    if level > 0:
        raise InputError(
            f"{given} is minus {name}, so never above 0; write '{given}>=-{level:g}' or "
            f"'{name}<={level:g}'"
        )
    return Criterion(name, _MIRRORED[comparison], abs(level))


def parse_criteria(texts: str | Sequence[str] | None, own: Collection[str] = ()) -> list[Criterion]:
    if isinstance(texts, str):
        texts = [texts]
    criteria = []
    for text in texts or ():
        scope = _SCOPE.search(str(text))
        criterion = parse_criterion(_SCOPE.sub("", str(text)), own)
        if criterion is None:
            raise InputError(
                f"{option('require')} takes a form like 'recall>=0.8', not {text!r}; it may go on "
                "with 'in every group' or 'for each class'"
            )
        if scope:
            criterion = criterion._replace(scope="group" if scope[1] else "class")
        if criterion.scope == "class" and (
            criterion.metric in own or criterion.metric not in _OF_A_CLASS
        ):
            raise InputError(
                f"{criterion.metric} has no value for each class; choose from "
                f"{listing(_OF_A_CLASS, 20)}"
            )
        criteria.append(criterion)
    return criteria
