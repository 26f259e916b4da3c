"""Requirements that pass only when the whole interval clears the bar."""

import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

from scorewell.errors import InputError, option
from scorewell.results.values import Estimate, Requirement

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class Criterion(NamedTuple):
    """A level for a metric to reach, such as `recall>=0.8`."""

    metric: str
    comparison: str
    level: float

    def __str__(self) -> str:
        return f"{self.metric}{self.comparison}{self.level:g}"

    def check(self, estimate: Estimate, text: str, subject: str) -> Requirement:
        """`text` states the requirement, and `subject` names the estimate in the message."""
        evidence = f"{subject} is {estimate}"
        if estimate.undefined:
            return Requirement(text, "too-thin", f"It cannot be checked: {evidence}.")
        ends = [end for end in (estimate.low, estimate.high) if end is not None]
        clear = [_COMPARISONS[self.comparison](end, self.level) for end in ends or [estimate.value]]
        if not any(clear):
            return Requirement(text, "falls-short", f"The model falls short: {evidence}.")
        if not ends:
            message = f"The data is too thin: {evidence}, with {estimate.method}."
            return Requirement(text, "too-thin", message)
        if all(clear):
            return Requirement(text, "met", f"The whole interval clears the bar: {evidence}.")
        message = f"The data is too thin to tell: {evidence}, which spans the bar. Label more rows."
        return Requirement(text, "too-thin", message)


def parse_criterion(text: str) -> Criterion | None:
    found = re.fullmatch(r"\s*(.+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*", text)
    return Criterion(found[1], found[2], float(found[3])) if found else None


def parse_criteria(texts: str | Sequence[str] | None) -> list[Criterion]:
    if isinstance(texts, str):
        texts = [texts]
    criteria = []
    for text in texts or ():
        criterion = parse_criterion(str(text))
        if criterion is None:
            raise InputError(f"{option('require')} takes a form like 'recall>=0.8', not {text!r}")
        criteria.append(criterion)
    return criteria
