"""How each predicted quantile fared."""

from dataclasses import dataclass

from scorewell.results.values import Estimate


@dataclass(frozen=True)
class LevelResult:
    level: float
    below: Estimate
    """The share of outcomes at or below the quantile."""
    tied: float
    """The part of that share which is exactly on it."""
    pinball: Estimate
    crossed: float | None = None
    """If any quantiles cross: the share of the rows in which this one is above the next."""

    def record(self) -> dict[str, object]:
        """A row of a table."""
        record: dict[str, object] = {"level": self.level}
        for name, each in (("below", self.below), ("pinball", self.pinball)):
            record |= {name: each.value, f"{name}_low": each.low, f"{name}_high": each.high}
        return record | {"pinball_baseline": self.pinball.baseline, "tied": self.tied}
