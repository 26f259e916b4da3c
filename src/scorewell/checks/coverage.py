"""Whether ranges and quantiles hold the shares of outcomes that they promise.

With counts or many zeros, outcomes fall exactly on a limit. A true quantile then has at most its
level strictly below it, and at least its level at or below it. Only a breach of that is a fault.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, logit

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.checks.gap_rules import LEAST_ODDS, GapRule, Measure
from scorewell.checks.sample import sample_of
from scorewell.checks.slices import RowErrors
from scorewell.columns.levels import central_ranges, in_percent
from scorewell.columns.rows import Rows
from scorewell.errors import option, plural
from scorewell.inference.between_groups import Contrast, mean_of_others
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.metrics.formulas import mean_loss
from scorewell.metrics.quantiles import below, coverage, without_ties
from scorewell.results.diagnosis import WeakSlice
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_quantiles import Share, effective_rows, level_totals
from scorewell.summaries.periods import TimeEffect
from scorewell.summaries.sampling import FLAT
from scorewell.wording import percent

CODE = "miscovered"
# These are judgements.
LEAST_MISS = 1.25
"""The least fault that matters, in odds: a 90% range that holds under 87.8% or over 91.8%."""
GRAVE_MISS = 3.0
"""A 90% range that holds under 75% is unfit to use."""
TELLING = 0.9
"""The range or the level nearest to this speaks for the others."""
MOSTLY = 0.5
"""Levels that cross in more of the rows than this have been given to the wrong columns."""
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


def _untied(metric: Metric) -> Metric:
    assert isinstance(metric.source, Share)
    return without_ties(metric.source)


def tied_share(metric: Metric, summaries: Summaries) -> float:
    return float((metric.values(summaries) - _untied(metric).values(summaries)).item())


def _in_words(share: Estimate) -> str:
    if share.low is None or share.high is None:
        return percent(share.value)
    return f"{percent(share.value)} [{percent(share.low)}, {percent(share.high)}]"


def how_often(evidence: Evidence) -> str:
    """The main promise against what happened, as a clause of the verdict."""
    summaries, promise = evidence.summaries, Promise.main(evidence.task.levels)
    share = _in_words(estimates(promise.metric, summaries, evidence.confidence)[0])
    clause = f"{share} of the outcomes were at or below its {promise.subject}"
    if promise.is_range:
        clause = f"its {promise.subject} held {share} of the outcomes"
    if (tied := tied_share(promise.metric, summaries)) >= MANY_TIES:
        clause += f", counting {percent(tied)} that were exactly on a limit"
    return clause


class Miss(NamedTuple):
    """A share that is clearly not as promised, even with the ties on its side."""

    promised: float
    metric: Metric
    found: Estimate

    @property
    def too_few(self) -> bool:
        return self.found.value < self.promised

    @property
    def odds(self) -> float:
        return _odds_between(self.found.value, self.promised)


def _odds_between(share: float, promised: float) -> float:
    return float(np.exp(abs(logit(np.clip(share, 0, 1)) - logit(promised))))


def _misses(promises: Sequence[Promise], evidence: Evidence, level: float) -> Iterator[Miss]:
    """Their tests share the significance level equally."""
    summaries = evidence.summaries
    for promise in promises:
        metric, promised = promise.metric, promise.held
        tested = metric if metric.values(summaries).item() < promised else _untied(metric)
        share = tested.values(summaries).item()
        within_ties = tested is not metric and share <= promised
        if within_ties or _odds_between(share, promised) < LEAST_MISS:
            continue
        (found,) = estimates(tested, summaries, evidence.confidence)
        if found.low is None or found.high is None or found.low <= promised <= found.high:
            continue
        tail = level / len(promises) / 2
        rows = _independent_rows(promise, evidence, tail)
        if _is_beyond_chance(min(share, 1.0), promised, rows, tail):
            yield Miss(promised, metric, found)


def _is_beyond_chance(share: float, promised: float, rows: float, tail: float) -> bool:
    """The binomial test. It is exact where misses are rare, which a normal one is not."""
    if share > promised:
        share, promised = 1 - share, 1 - promised
    return bool(betainc(rows * (1 - share), rows * share + 1, 1 - promised) < tail)


def _independent_rows(promise: Promise, evidence: Evidence, tail: float) -> float:
    """How many the rows are worth to a test of this promise (Korn and Graubard, 1998).

    Misses come in bunches, so a sample that happens to have few also hides how alike its rows are.
    The likeness is therefore measured with the limits moved until they keep the promise.
    """
    summaries, rows = evidence.summaries, effective_rows(evidence.summaries).item()
    if summaries.sampling.independent:
        return float(rows)
    sample, units = evidence.once(sample_of), summaries.filled_units.item()
    beyond, weight = promise.beyond(sample.rows), sample.weight / len(sample.rows)
    kept = beyond <= np.quantile(beyond, promise.held)
    if kept.all():  # Ties leave nothing to show how alike the rows are.
        rows = min(rows, units) if summaries.sampling.clustered else rows
        return float(rows / summaries.sampling.unseen_run**2)
    share = float(weight @ kept)
    terms = (weight * (kept - share))[None]
    factor, freedom = sample.timing.effect(terms)
    variance = np.square(sample.unit_sums(terms)).sum() * units / (units - 1)
    inflation = TimeEffect(factor, np.minimum(freedom, units - 1)).inflation(tail).item()
    return float(min(rows, share * (1 - share) / max(variance * inflation, FLAT)))


class Fault(NamedTuple):
    message: str
    grave: bool


def _fault(evidence: Evidence) -> Fault | None:
    """One story: the ranges are too narrow or too wide, or else the quantiles lean one way."""
    levels, main = evidence.task.levels, Promise.main(evidence.task.levels)
    ranges = Promise.of_ranges(levels)
    level = evidence.level(CODE) / (2 if ranges else 1)
    of_ranges = list(_misses(ranges, evidence, level))
    of_levels = list(_misses([Promise(each, None, each) for each in levels], evidence, level))
    if not (of_ranges or of_levels):
        return None
    grave = any(miss.too_few and miss.odds >= GRAVE_MISS for miss in of_ranges)
    if not ranges:
        grave = any(
            miss.too_few == (miss.promised >= 0.5) and miss.odds >= GRAVE_MISS for miss in of_levels
        )
    one_way = len({miss.too_few for miss in of_levels}) == 1
    shifted = one_way and of_levels[0].promised < 0.5 < of_levels[-1].promised
    misses = of_levels if shifted or not of_ranges else of_ranges
    miss = max(misses, key=lambda each: (each.metric is main.metric, each.odds))
    first, cure = (_of_level if misses is of_levels else _of_range)(miss)
    strictly = not miss.too_few and tied_share(miss.metric, evidence.summaries) > 0
    ties = " That leaves out those exactly on a limit." if strictly else ""
    others = ""
    if len(misses) > 1:
        more = plural(len(misses) - 1, "other level" if misses is of_levels else "other range")
        others = f" The share is also wrong for {more}."
    return Fault(f"{first}{ties}{others} {cure}", grave)


def _of_range(miss: Miss) -> tuple[str, str]:
    """What is wrong, and what to do."""
    fault, cure = ("too narrow", "Widen") if miss.too_few else ("wider than needed", "Narrow")
    return (
        f"The {in_percent(miss.promised)}% ranges are {fault}. They hold {_in_words(miss.found)} "
        "of the outcomes.",
        f"{cure} them, for example by conformal calibration on held-out rows.",
    )


def _of_level(miss: Miss) -> tuple[str, str]:
    side, cure = ("low", "Raise") if miss.too_few else ("high", "Lower")
    promised = in_percent(miss.promised)
    return (
        f"The {promised}% quantiles are too {side}. They have {_in_words(miss.found)} of the "
        f"outcomes below them, where {promised}% should be.",
        f"{cure} them by what held-out rows show to be needed, or refit the model.",
    )


def _miscovered(grave: bool, evidence: Evidence) -> Iterator[str]:
    if evidence.once(_crossed)[0] > MOSTLY:  # The columns are mixed up, which explains the rest.
        return
    if (fault := evidence.once(_fault)) and fault.grave == grave:
        yield fault.message


def _crossed(evidence: Evidence) -> tuple[float, str]:
    """The share of rows for the two neighbouring levels that cross most often, and a sentence."""
    totals, levels = level_totals(evidence.summaries), evidence.task.levels
    shares = np.einsum("guk->k", totals.crossed) / totals.weight[..., 0].sum()
    worst, pairs = int(shares.argmax()), int(np.count_nonzero(shares))
    if not pairs:
        return 0.0, ""
    low, high = map(in_percent, levels[worst : worst + 2])
    others = f"In all, {pairs} pairs of levels cross. " if pairs > 1 else ""
    return float(shares[worst]), (
        f"The {low}% quantile is above the {high}% one in {percent(shares[worst])} of the rows. "
        f"{others}Crossed quantiles were scored as given."
    )


def _out_of_order(evidence: Evidence) -> Iterator[str]:
    share, words = evidence.once(_crossed)
    if share > MOSTLY:
        yield (
            f"{words} The levels in {option('quantiles')} or in the headings must match the "
            "columns. Check which column is which."
        )


def _some_cross(evidence: Evidence) -> Iterator[str]:
    share, words = evidence.once(_crossed)
    if 0 < share <= MOSTLY:
        yield f"{words} Sort each row's quantiles, which never raises the pinball loss."


COVERAGE_CHECKS = (
    Check("crossed-quantiles", "problem", "The levels are out of order", _out_of_order),
    Check(
        CODE,
        "problem",
        "Far too many outcomes are missed",
        partial(_miscovered, True),
        60,
        "coverage",
    ),
    Check(
        CODE, "warning", "Coverage is not as promised", partial(_miscovered, False), 60, "coverage"
    ),
    Check(
        "crossed-quantiles",
        "warning",
        "Some quantiles cross",
        _some_cross,
        closing="Some of its quantiles cross, so sort each row's before you use them.",
    ),
)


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

    def message(self, weak: WeakSlice, inside: Array, figures: str) -> str:
        here, elsewhere = (percent(self.mean(self.seen, rows)) for rows in (inside, ~inside))
        return (
            f"The {Promise.main(self.rows.task.levels).subject} miss too often where "
            f"{weak.description}. There {here} of the outcomes fall beyond them, against "
            f"{elsewhere} elsewhere. {figures}."
        )


def coverage_gap(levels: Sequence[float]) -> GapRule:
    """A group is served worse if it gets less than the main promise, and less than the others."""
    promise = Promise.main(levels)
    kept = replace(promise.metric, better="higher")
    if promise.high is None:
        kept = replace(
            _untied(promise.metric),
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
