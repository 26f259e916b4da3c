"""Where graded answers are worse than elsewhere, and what they come to in words."""

from dataclasses import dataclass
from math import log

import numpy as np
from scipy.special import logit

from scorewell.aliases import Array, Values
from scorewell.checks.base import Evidence
from scorewell.checks.gap_rules import GRAVE_SKILL, LEAST_ODDS, GapRule, Measure
from scorewell.checks.slices import RowErrors
from scorewell.columns.facts import Extent
from scorewell.columns.rows import Rows
from scorewell.inference.between_groups import Contrast
from scorewell.inference.intervals import estimates
from scorewell.metrics.grades import mean_grade
from scorewell.summaries.base import Summaries
from scorewell.wording import percent


def _earned(grade: Values, scale: Extent) -> Array:
    """As a share of the scale."""
    return np.asarray((grade - scale.low) / (scale.high - scale.low))


def _shortfall(own: Values, others: Values) -> Array:
    """How far one share is below another, where 1 is the least that matters.

    It is measured in odds, which suit both ends of the scale.
    """
    return np.asarray((logit(np.clip(others, 0, 1)) - logit(np.clip(own, 0, 1))) / log(LEAST_ODDS))


@dataclass(frozen=True)
class LostGrades(RowErrors):
    """The share of the scale that each row did not earn."""

    @staticmethod
    def of(rows: Rows, scale: Extent) -> "LostGrades":
        lost = 1 - _earned(rows.truth, scale)
        return LostGrades(rows, lost, np.zeros(len(rows)), np.ones(len(rows)))

    @np.errstate(invalid="ignore")
    def matters(self, here: Array, rest: Array) -> bool:
        return bool(_shortfall(1 - here @ self.seen, 1 - rest @ self.seen) >= 1)

    def row_error(self) -> Array:
        return self.rows.truth


def lower_grades(scale: Extent) -> GapRule:
    metric = mean_grade(scale)

    def size(found: Contrast, _: Summaries) -> Array:
        return _shortfall(_earned(found.own, scale), _earned(found.others, scale))

    def grave(found: Contrast, _: Summaries) -> Array:
        best = _earned(found.own + found.own_reach.up, scale)
        return np.asarray(best < GRAVE_SKILL * _earned(found.others, scale))

    return GapRule(
        Measure(metric, lambda summaries: summaries.total(metric.source).weight, size, grave=grave),
        "gets lower grades",
        "Read its answers for this group to see what goes wrong.",
        grave_fault="gets far lower grades",
    )


def in_words(evidence: Evidence, scale: Extent, marks: bool) -> str:
    """One clause of the verdict."""
    (found,) = estimates(mean_grade(scale), evidence.summaries, evidence.confidence)

    def share(grade: float) -> str:
        return percent(float(_earned(grade, scale)))

    clause = f"{share(found.value)} of its answers are right"
    if not marks:
        clause = f"its answers earn {share(found.value)} of the points that they could"
    if found.low is None or found.high is None:
        return clause
    return f"{clause}, and on others like them expect {share(found.low)} to {share(found.high)}"
