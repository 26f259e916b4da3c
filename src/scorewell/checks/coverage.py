"""Whether ranges and quantiles hold the shares of outcomes that they promise.

With counts or many zeros, outcomes fall exactly on a limit. A true quantile then has at most its
level strictly below it, and at least its level at or below it. Only a breach of that is a fault.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, logit

from scorewell.aliases import Array
from scorewell.checks.base import About, Check, Evidence
from scorewell.checks.promises import Promise, share_in_words, tied_share, untied
from scorewell.checks.sample import sample_of
from scorewell.columns.levels import in_percent
from scorewell.errors import option, plural
from scorewell.inference.intervals import estimates
from scorewell.metrics.definition import Metric
from scorewell.results.values import Estimate
from scorewell.summaries.base import Summaries
from scorewell.summaries.of_quantiles import effective_rows, level_totals
from scorewell.summaries.periods import TimeEffect
from scorewell.summaries.sampling import FLAT
from scorewell.wording import percent

CROSSED = "crossed-quantiles"
CODE = "miscovered"
# These are judgements.
LEAST_MISS = 1.25
"""The least fault that matters, in odds: a 90% range that holds under 87.8% or over 91.8%."""
GRAVE_MISS = 3.0
"""A 90% range that holds under 75% is unfit to use."""
MOSTLY = 0.5
"""Levels that cross in more of the rows than this have been given to the wrong columns."""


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
        tested = metric if metric.values(summaries).item() < promised else untied(metric)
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
    of_levels: bool
    """Whether it tells of a single level, and not of a range."""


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
    return Fault(f"{first}{ties}{others} {cure}", grave, misses is of_levels)


def _of_range(miss: Miss) -> tuple[str, str]:
    """What is wrong, and what to do."""
    fault, cure = ("too narrow", "Widen") if miss.too_few else ("wider than needed", "Narrow")
    return (
        f"The {in_percent(miss.promised)}% ranges are {fault}. They hold "
        f"{share_in_words(miss.found)} of the outcomes.",
        f"{cure} them, for example by conformal calibration on held-out rows.",
    )


def _of_level(miss: Miss) -> tuple[str, str]:
    side, cure = ("low", "Raise") if miss.too_few else ("high", "Lower")
    promised = in_percent(miss.promised)
    return (
        f"The {promised}% quantiles are too {side}. They have {share_in_words(miss.found)} of the "
        f"outcomes below them, where {promised}% should be.",
        f"{cure} them by what held-out rows show to be needed, or refit the model.",
    )


def _miscovered(grave: bool, evidence: Evidence) -> Iterator[str | About]:
    if evidence.once(_crossed)[0] > MOSTLY:  # The columns are mixed up, which explains the rest.
        return
    if (fault := evidence.once(_fault)) and fault.grave == grave:
        yield About("levels", fault.message) if fault.of_levels else fault.message


def crossed_shares(summaries: Summaries) -> Array:
    """For each level, the share of the rows in which it is above the next."""
    totals = level_totals(summaries)
    return np.asarray(np.einsum("guk->k", totals.crossed) / totals.weight[..., 0].sum())


def _crossed(evidence: Evidence) -> tuple[float, str]:
    """The share of rows for the two neighbouring levels that cross most often, and a sentence."""
    shares, levels = crossed_shares(evidence.summaries), evidence.task.levels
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


_of_crossing = partial(Check, CROSSED, shown_in=("by_level",))
_of_coverage = partial(Check, CODE, share=60, shown_in=("coverage",))
COVERAGE_CHECKS = (
    _of_crossing("problem", "The levels are out of order", _out_of_order),
    _of_coverage("problem", "Far too many outcomes are missed", partial(_miscovered, True)),
    _of_coverage("warning", "Coverage is not as promised", partial(_miscovered, False)),
    _of_crossing(
        "warning",
        "Some quantiles cross",
        _some_cross,
        closing="Some of its quantiles cross, so sort each row's before you use them.",
    ),
)
