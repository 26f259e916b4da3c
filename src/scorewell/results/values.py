"""The pieces that every result is made of."""

from dataclasses import dataclass, replace
from math import nan
from typing import Literal

from scorewell.aliases import Label
from scorewell.wording import number, read_back


@dataclass(frozen=True)
class Estimate:
    """A metric's value, its interval, and what a trivial model scores on the same rows."""

    value: float = nan
    low: float | None = None
    """With `high`, the ends of the interval. They are None if there is none."""
    high: float | None = None
    baseline: float | None = None
    method: str | None = None
    """How the interval was made, or why there is none."""
    undefined: str | None = None
    """The reason, when `value` is NaN."""

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if self.undefined:
            return f"undefined ({self.undefined})"
        value, interval = self.texts()
        return f"{value} {interval}" if interval else value

    def texts(self) -> tuple[str, str]:
        """The value and the interval, with enough digits to tell them apart."""
        if self.low is None or self.high is None:
            return number(self.value), ""
        step = self.high - self.low
        like = max(abs(self.low), abs(self.high))
        nearest = min(abs(self.low), abs(self.high))
        if self.low * self.high > 0 and _shows_as_zero(number(nearest, step, like)):
            step = nearest  # An interval that leaves out zero must not seem to hold it.
        value, low, high = (number(x, step, like) for x in (self.value, self.low, self.high))
        return value, f"[{low}, {high}]"


def baseline_text(estimate: Estimate) -> str:
    """With no more decimals than the value's size calls for."""
    return number(estimate.baseline, like=0 if estimate.undefined else abs(estimate.value))


def _shows_as_zero(text: str) -> bool:
    return text != "n/a" and not read_back(text)


@dataclass(frozen=True)
class Finding:
    """Something to know about the model or its data: what is wrong, the evidence, what to do."""

    code: str
    severity: Literal["problem", "warning", "note"]
    message: str
    subject: str | None = None
    """The column, target or slice that it is about, if it is about one."""

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    def said_of(self, model: str) -> "Finding":
        """The same, among the findings of several models."""
        return replace(self, message=f"{model!r}: {self.message}")


@dataclass(frozen=True)
class Laggards:
    """The groups that do not clear a bar, by their column, and the worst first."""

    metric: str
    bar: float
    groups: dict[str, list[Label | None]]


@dataclass(frozen=True)
class Requirement:
    """A bar for the model to clear, and what became of it."""

    text: str
    outcome: Literal["met", "falls-short", "too-thin"]
    message: str
    laggards: Laggards | None = None
