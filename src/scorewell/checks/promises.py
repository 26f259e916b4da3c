"""The share of outcomes that predicted quantiles promise to hold, overall and in parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from scorewell.aliases import Array
from scorewell.checks.base import Evidence
from scorewell.checks.gap_rules import LEAST_ODDS, GapRule, Measure
from scorewell.checks.slices import RowErrors
from scorewell.columns.levels import central_ranges, in_percent
from scorewell.columns.rows import Rows
from scorewell.inference.between_groups import Contrast, mean_of_others
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.metrics.formulas import mean_loss
from scorewell.metrics.quantiles import below, coverage, without_ties
from scorewell.results.diagnosis import WeakSlice
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_quantiles import Share
from scorewell.wording import percent

# These are judgements.
TELLING = 0.9
"""The range or the level nearest to this speaks for the others."""
MANY_TIES = 0.01
"""The share of outcomes on a limit from which the verdict mentions them."""


class Promise(NamedTuple):
    """That a share of the outcomes is between two levels. None leaves a side open."""

    held: float
    low: float | None
    high: float | None

    @staticmethod
    def of_ranges(levels: Sequence[float]) -> list["Promise"]:
        ranges = central_ranges(levels).items()
        return [Promise(held, levels[low], levels[high]) for held, (low, high) in ranges]

    @staticmethod
    def main(levels: Sequence[float]) -> "Promise":
        """The one that speaks for a forecast: of a central range, if it has any."""
        found = Promise.of_ranges(levels) or [
            Promise(level, None, level) if level >= 0.5 else Promise(1 - level, level, None)
            for level in levels
        ]
        return min(found, key=lambda promise: round(abs(promise.held - TELLING), 6))

    @property
    def is_range(self) -> bool:
        return self.low is not None and self.high is not None

    @property
    def metric(self) -> Metric:
        return coverage(self.held) if self.is_range else below(self.low or self.high)

    @property
    def subject(self) -> str:
        if self.is_range:
            return f"{in_percent(self.held)}% ranges"
        return f"{in_percent(self.low or self.held)}% quantiles"

    def beyond(self, rows: Rows) -> Array:
        """How far each outcome is beyond the nearer limit. Within the limits, it is negative."""
        assert rows.pred is not None
        distances = [
            side * (rows.truth - rows.pred[:, rows.task.levels.index(level)])
            for level, side in ((self.low, -1), (self.high, 1))
            if level is not None
        ]
        return np.asarray(np.max(distances, 0))


def untied(metric: Metric) -> Metric:
    assert isinstance(metric.source, Share)
    return without_ties(metric.source)


def tied_share(metric: Metric, summaries: Summaries) -> float:
    return float((metric.values(summaries) - untied(metric).values(summaries)).item())


def share_in_words(share: Estimate) -> str:
    if share.low is None or share.high is None:
        return percent(share.value)
    return f"{percent(share.value)} [{percent(share.low)}, {percent(share.high)}]"


def how_often(evidence: Evidence) -> str:
    """The main promise against what happened, as a clause of the verdict."""
    summaries, promise = evidence.summaries, Promise.main(evidence.task.levels)
    share = share_in_words(estimates(promise.metric, summaries, evidence.confidence)[0])
    clause = f"{share} of the outcomes were at or below its {promise.subject}"
    if promise.is_range:
        clause = f"its {promise.subject} held {share} of the outcomes"
    if (tied := tied_share(promise.metric, summaries)) >= MANY_TIES:
        clause += f", counting {percent(tied)} that were exactly on a limit"
    return clause


@dataclass(frozen=True)
class Breaches(RowErrors):
    """A slice is weak if it breaks the main promise. A larger loss may only mean more noise."""

    losses: Array

    @staticmethod
    def of(rows: Rows, losses: Array) -> "Breaches":
        promise, ones = Promise.main(rows.task.levels), np.ones(len(rows))
        broken = (promise.beyond(rows) > 0).astype(np.float64)
        return Breaches(rows, broken, (1 - promise.held) * ones, ones, losses)

    def row_error(self) -> Array:
        return self.losses

    def measured(self, weak: WeakSlice, inside: Array) -> WeakSlice:
        here, elsewhere = (self.mean(self.seen, rows) for rows in (inside, ~inside))
        return replace(weak, missed=here, missed_elsewhere=elsewhere)

    def message(self, weak: WeakSlice, inside: Array, figures: str) -> str:
        here, elsewhere = (percent(self.mean(self.seen, rows)) for rows in (inside, ~inside))
        return (
            f"The {Promise.main(self.rows.task.levels).subject} miss too often where "
            f"{weak.name}. There {here} of the outcomes fall beyond them, against "
            f"{elsewhere} elsewhere. {figures}."
        )


def coverage_gap(levels: Sequence[float]) -> GapRule:
    """A group is served worse if it gets less than the main promise, and less than the others."""
    promise = Promise.main(levels)
    kept = replace(promise.metric, better="higher")
    if promise.high is None:
        kept = replace(
            untied(promise.metric),
            name=f"above_{in_percent(1 - promise.held)}",
            formula=lambda share: 1 - mean_loss(share),
            better="higher",
            method=None,
        )

    def weights(summaries: Summaries) -> Array:
        return np.asarray(summaries.total(kept.source).weight)

    def size(found: Contrast, _: Summaries) -> Array:
        due = np.minimum(found.others, promise.held)
        return np.asarray((logit(due) - logit(found.own)) / log(LEAST_ODDS))

    def surplus_elsewhere(summaries: Summaries) -> Array:
        others = mean_of_others(kept.values(summaries), weights(summaries))
        return np.asarray(np.fmax(others - promise.held, 0))

    return GapRule(
        Measure(kept, weights, size, excused=surplus_elsewhere),
        f"has {promise.subject} that miss too often",
        "Calibrate them for each group, or retrain it with this column as a feature.",
    )
