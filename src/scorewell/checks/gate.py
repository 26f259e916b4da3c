"""Requirements that pass only when the whole interval clears the bar."""

import operator
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scorewell.errors import InputError, option
from scorewell.results.values import Estimate, Requirement
from scorewell.wording import title

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class Bar(NamedTuple):
    """Such as `recall>=0.8`."""

    metric: str
    comparison: str
    level: float

    def __str__(self) -> str:
        return f"{self.metric}{self.comparison}{self.level:g}"

    def check(self, estimate: Estimate, text: str, subject: str) -> Requirement:
        """`subject` names the estimate in the message."""
        clears = _COMPARISONS[self.comparison]
        evidence = f"{subject} is {estimate}"
        if estimate.undefined:
            return Requirement(text, "too-thin", f"It cannot be checked: {evidence}.")
        if estimate.low is None or estimate.high is None:
            if clears(estimate.value, self.level):
                return Requirement(
                    text, "too-thin", f"The data is too thin: {evidence}, with {estimate.method}."
                )
            return Requirement(text, "falls-short", f"The model falls short: {evidence}.")
        ends = [clears(end, self.level) for end in (estimate.low, estimate.high)]
        if all(ends):
            return Requirement(text, "met", f"The whole interval clears the bar: {evidence}.")
        if not any(ends):
            return Requirement(text, "falls-short", f"The model falls short: {evidence}.")
        message = f"The data is too thin to tell: {evidence}, which spans the bar. Label more rows."
        return Requirement(text, "too-thin", message)


def parse_bar(text: str) -> Bar | None:
    found = re.fullmatch(r"\s*(.+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*", text)
    return Bar(found[1], found[2], float(found[3])) if found else None


def parse_bars(texts: str | Sequence[str] | None) -> list[Bar]:
    bars = []
    for text in [texts] if isinstance(texts, str) else texts or ():
        if not (bar := parse_bar(str(text))):
            raise InputError(f"{option('require')} takes a form like 'recall>=0.8', not {text!r}")
        bars.append(bar)
    return bars


def check_bars(bars: Sequence[Bar], estimates: Mapping[str, Estimate]) -> list[Requirement]:
    return [bar.check(estimates[bar.metric], str(bar), title(bar.metric)) for bar in bars]
