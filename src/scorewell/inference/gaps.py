"""A difference between two models, as one estimate that gives both its limits and its p-value.

The limits at a confidence exclude zero exactly when the p-value is under one minus that confidence,
so that an interval, a winner and a gate cannot disagree.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from math import hypot, inf, sqrt

from scipy.special import ndtr, ndtri, stdtr, stdtrit

LEAST_LEAD = 0.25
"""In failed rows, times the squared normal quantile: about one row at 95%. With a smaller lead, a
score test that rejects zero would still accept some deficit, made of failures that were not seen.
"""


class Gap(ABC):
    """One model's value minus another's, and how far that may be from the truth."""

    @abstractmethod
    def limits(self, confidence: float) -> tuple[float, float]: ...

    @abstractmethod
    def p_value(self) -> float:
        """Two-sided, for the models being equally good."""

    @abstractmethod
    def widened(self, factor: float) -> "Gap":
        """With its standard error that many times larger."""

    @abstractmethod
    def doubted(self, down: float, up: float) -> "Gap":
        """When rows that were left out, or a bias, could move the value that much further."""


@dataclass(frozen=True)
class SignedGap(Gap):
    """A t interval, whose limits grow once they pass zero, as those of a score test do.

    A model that is worse than the sample shows may be so because it fails on a few rows that the
    sample lacks. Such rows would add to the variance, so each deficit is tested with the variance
    that it implies. Zero implies none, so the test for a winner keeps its power.
    """

    value: float
    error: float
    freedom: float = inf
    row_down: float = 0.0
    """How far the value falls with one more row, on which only the first model fails."""
    row_up: float = 0.0
    skew: float = 0.0
    """The size of a typical influential unit, with the sign of the longer tail."""
    widest: float = inf
    doubt_down: float = 0.0
    doubt_up: float = 0.0

    def limits(self, confidence: float) -> tuple[float, float]:
        low, high = self._low(confidence), 0.0 - self._reversed()._low(confidence)
        return max(low, -self.widest), min(high, self.widest)

    def p_value(self) -> float:
        if self.value < 0:
            return self._reversed().p_value()
        lead = self.value - self.doubt_down
        if lead <= 0:
            return 1.0
        by_error = stdtr(self.freedom, -lead / self.error) if self.error else 0.0
        by_row = ndtr(-sqrt(lead / (LEAST_LEAD * self.row_down))) if self.row_down else 0.0
        return float(2 * max(by_error, by_row))

    def widened(self, factor: float) -> "SignedGap":
        return replace(self, error=self.error * factor)

    def doubted(self, down: float, up: float) -> "SignedGap":
        return replace(self, doubt_down=self.doubt_down + down, doubt_up=self.doubt_up + up)

    def _reversed(self) -> "SignedGap":
        return replace(
            self,
            value=-self.value,
            row_down=self.row_up,
            row_up=self.row_down,
            skew=-self.skew,
            doubt_down=self.doubt_up,
            doubt_up=self.doubt_down,
        )

    def _low(self, confidence: float) -> float:
        tail = (1 - confidence) / 2
        square = float(ndtri(tail)) ** 2
        start = self.value - self.doubt_down
        half = -float(stdtrit(self.freedom, tail)) * self.error
        half = max(half, LEAST_LEAD * square * self.row_down)
        if start > half:
            return start - half
        # A deficit made of rows of some size adds that size times itself to the variance.
        # Solve (lead + deficit)² = half² + growth * deficit.
        growth, lead = square * max(self.row_down, -self.skew), max(start, 0.0)
        middle = growth / 2 - lead
        deficit = middle + hypot(middle, sqrt(half - lead) * sqrt(half + lead))  # No overflow.
        return min(start, 0.0) - max(deficit, 0.0)


@dataclass(frozen=True)
class SizeGap(Gap):
    """`abs(a) - abs(b)`, where each is measured from a metric's ideal value.

    Whatever the signs, it is plus or minus the smaller of `a - b` and `a + b`. A limit takes the
    nearer of their two, so each of them gets half of the chance of a miss.
    """

    minus: SignedGap
    plus: SignedGap

    def limits(self, confidence: float) -> tuple[float, float]:
        each = (1 + confidence) / 2
        minus_low, minus_high = self.minus.limits(each)
        plus_low, plus_high = self.plus.limits(each)
        low = min(max(minus_low, -plus_high), max(-minus_high, plus_low))
        high = max(min(minus_high, plus_high), min(-minus_low, -plus_low))
        return low + 0.0, high + 0.0  # Adding 0 turns -0 into 0.

    def p_value(self) -> float:
        return min(1.0, 2 * max(self.minus.p_value(), self.plus.p_value()))

    def widened(self, factor: float) -> "SizeGap":
        return SizeGap(self.minus.widened(factor), self.plus.widened(factor))

    def doubted(self, down: float, up: float) -> "SizeGap":
        either = max(down, up)
        return SizeGap(self.minus.doubted(either, either), self.plus.doubted(either, either))
