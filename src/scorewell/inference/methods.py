"""The ways to put an interval on a metric and to test a difference in it. Each metric has one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf, sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.inference.gaps import Gap, SignedGap, SizeGap
from scorewell.inference.jackknife import (
    Allowance,
    Influence,
    RowEffect,
    extreme_row_effect,
    influence_by_class,
    influence_on,
    jackknife_limits,
)
from scorewell.inference.proportions import mcnemar, mcnemar_error, paired_difference, proportion
from scorewell.summaries.base import Reduction, Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import COUNTS

if TYPE_CHECKING:
    from scorewell.metrics.definition import Metric


class Limits(NamedTuple):
    """By group. Where `low` is NaN, `method` says why there is no interval."""

    low: Array
    high: Array
    method: Array


class Classical(NamedTuple):
    """A textbook test of one pair, with nothing added for few rows."""

    low: float
    high: float
    p_value: float


class PairedTest(NamedTuple):
    """One model's value minus another's. With no limits, `method` says why.

    For a metric that has an ideal value, it is the difference of their distances from that.
    """

    value: float
    method: str
    low: float | None = None
    high: float | None = None
    p_deciding: float | None = None
    """It is under one minus the confidence exactly when the limits exclude zero."""
    gap: Gap | None = None
    """What the limits and `p_deciding` come from. It gives limits at any other confidence."""
    classical: Classical | None = None

    @staticmethod
    def of(
        value: float, method: str, gap: Gap, confidence: float, classical: Classical | None = None
    ) -> "PairedTest":
        low, high = gap.limits(confidence)
        p_value = gap.p_value()
        classical = classical or Classical(low, high, p_value)
        return PairedTest(value, method, low, high, p_value, gap, classical)

    @property
    def p_value(self) -> float | None:
        """The textbook one, which can be too small on few rows."""
        return None if self.classical is None else self.classical.p_value


class Method(ABC):
    untestable: str | None = None
    """Why a difference cannot be tested, if it cannot."""
    reductions: Sequence[Reduction[Any]] = ()
    """What it needs besides the metric's summary."""
    counts_both_right = False
    """Whether its test needs the rows on which two models are both right."""

    @abstractmethod
    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits: ...

    @abstractmethod
    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        """Of `a` minus `b`, which are of the same units in a single group."""

    def row_effect(self, metric: "Metric", summaries: Summaries) -> RowEffect:
        return extreme_row_effect(metric, summaries)


@dataclass(frozen=True)
class NoInterval(Method):
    reason: str

    @property
    def untestable(self) -> str:  # type: ignore[override]
        return self.reason

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        none = np.full(summaries.layout.groups, np.nan)
        return Limits(none, none, np.full(len(none), f"no interval: {self.reason}", object))

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        return PairedTest(gap_value(metric, a, b), f"no test: {self.reason}")


@dataclass(frozen=True, kw_only=True)
class Jackknife(Method):
    """The studentised jackknife, which suits any smooth formula."""

    allowance: Allowance | None = None
    """If not the usual one for the metric's summary."""

    def influence(self, metric: "Metric", summaries: Summaries) -> Influence:
        return summaries.once((Influence, metric), lambda: influence_on(metric, summaries))

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        return self._limits_from(self.influence(metric, summaries), metric, summaries, confidence)

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        value, method = gap_value(metric, a, b), f"paired jackknife{a.sampling.method_suffix}"
        minus = self._allowing_disagreement(metric, a, b, sign=-1)
        if metric.ideal is not None:
            plus = self._allowing_disagreement(metric, a, b, sign=1)
            plus = replace(plus, value=plus.value - 2 * metric.ideal)
            return PairedTest.of(value, method, SizeGap(minus, plus), confidence)
        classical = _t_test(minus, minus.freedom, confidence)
        return PairedTest.of(value, method, minus, confidence, classical)

    def gaps_by_group(self, metric: "Metric", a: Summaries, b: Summaries) -> Sequence[Gap]:
        """Of `a` minus `b`, which are of the same groups and units."""
        ours, theirs = self.influence(metric, a), self.influence(metric, b)
        fall = np.minimum(ours.unseen_fall, theirs.unseen_fall)
        rise = np.minimum(ours.unseen_rise, theirs.unseen_rise)
        unseen = self._allowance(metric).unseen_row * (fall**2 + rise**2)
        widest = metric.range[1] - metric.range[0]

        def signed(sign: int, centre: float) -> list[SignedGap]:
            found = a.sampling.variation(ours.by_unit + sign * theirs.by_unit, ours.units)
            errors = np.sqrt(found.variance + unseen) * a.sampling.widening
            parts = (ours.value + sign * theirs.value - centre, errors, np.fmax(found.freedom, 1))
            return [
                SignedGap(value, error, freedom, skew=skew, widest=widest if sign < 0 else inf)
                for value, error, freedom, skew in np.transpose([*parts, found.skew]).tolist()
            ]

        if metric.ideal is None:
            return signed(-1, 0)
        return list(map(SizeGap, signed(-1, 0), signed(1, 2 * metric.ideal)))

    def _paired(self, metric: "Metric", a: Summaries, b: Summaries, sign: int = -1) -> SignedGap:
        """`a` minus `b`; or with a `sign` of 1, their sum."""
        ours, theirs = self.influence(metric, a), self.influence(metric, b)
        variation = a.sampling.variation(ours.by_unit + sign * theirs.by_unit, ours.units)
        our_row, their_row = self.row_effect(metric, a), self.row_effect(metric, b)
        if metric.ideal is not None:  # A row that one model gets right does not move its value.
            either = max(*our_row, *their_row)
            down, up = either, either
        else:
            down, up = our_row.fall + their_row.rise, our_row.rise + their_row.fall
        return SignedGap(
            value=float(ours.value[0] + sign * theirs.value[0]),
            error=float(np.sqrt(variation.variance[0])),
            freedom=float(max(1, variation.freedom[0])),
            row_down=a.sampling.unseen_run * down,
            row_up=a.sampling.unseen_run * up,
            skew=float(variation.skew[0]),
            widest=metric.range[1] - metric.range[0] if sign < 0 else inf,
        )

    def _allowing_disagreement(
        self, metric: "Metric", a: Summaries, b: Summaries, sign: int
    ) -> SignedGap:
        """With the variance of a row on which the models disagree, though none may be seen."""
        gap = self._paired(metric, a, b, sign)
        if metric.source.every_row_differs and gap.error:
            return gap
        ours, theirs = self.influence(metric, a), self.influence(metric, b)
        fall = min(ours.unseen_fall[0], theirs.unseen_fall[0])
        rise = min(ours.unseen_rise[0], theirs.unseen_rise[0])
        unseen = self._allowance(metric).unseen_row * float(fall**2 + rise**2)
        return replace(gap, error=sqrt(gap.error**2 + unseen))

    def _allowance(self, metric: "Metric") -> Allowance:
        return self.allowance or Allowance(metric.source.unseen_row)

    def _limits_from(
        self, influence: Influence, metric: "Metric", summaries: Summaries, confidence: float
    ) -> Limits:
        sampling, allowance = summaries.sampling, self._allowance(metric)
        low, high = jackknife_limits(influence, sampling, allowance, metric.range, confidence)
        method = f"studentised jackknife{sampling.method_suffix}"
        return unless_flat(influence.value, low, high, method)


@dataclass(frozen=True)
class Proportion(Jackknife):
    """Wilson's interval, for a metric that rises with a share of independent rows."""

    parts: Callable[[Any], tuple[Values, Values]]
    """Gives the successes and the failures."""
    from_share: Callable[[Array], Array] = np.asarray

    def limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        influence = partial(self.influence, metric, summaries)
        return self._of(summaries.total(metric.source), influence, metric, summaries, confidence)

    def class_limits(self, metric: "Metric", summaries: Summaries, confidence: float) -> Limits:
        """With each class of a single group as the positive one in turn."""
        counts = Counts._make(cell[0] for cell in summaries.total(COUNTS))
        influence = partial(influence_by_class, metric, summaries)
        return self._of(counts, influence, metric, summaries, confidence)

    def _of(
        self,
        counts: Counts,
        influence: Callable[[], Influence],
        metric: "Metric",
        summaries: Summaries,
        confidence: float,
    ) -> Limits:
        sampling = summaries.sampling
        if sampling.weighted or sampling.clustered:
            return self._limits_from(influence(), metric, summaries, confidence)
        successes, failures = self.parts(counts)
        if not sampling.independent:
            found = influence()
            worth = sampling.worth(found.by_unit, found.units, confidence)
            successes, failures = successes * worth, failures * worth
        return self.of_rows(successes, failures, confidence, sampling.method_suffix)

    def of_rows(
        self, successes: Values, failures: Values, confidence: float, suffix: str = ""
    ) -> Limits:
        """From numbers of independent rows."""
        low, high, exact = proportion(successes, successes + failures, confidence)
        method = np.where(exact, "Clopper-Pearson", "Wilson").astype(object) + suffix
        return Limits(self.from_share(low), self.from_share(high), method)


@dataclass(frozen=True)
class ShareRight(Proportion):
    """For accuracy, whose difference on independent rows has McNemar's test."""

    counts_both_right = True

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        if not _exactly_paired(a, b):
            return super().test(metric, a, b, confidence)
        rows, both = len(a), b.both_right(a)
        gains, losses = (int(each.total(COUNTS).tp.sum()) - both for each in (a, b))
        return mcnemar_test(gains, losses, rows, confidence)._replace(value=gap_value(metric, a, b))


def mcnemar_test(gains: int, losses: int, rows: int, confidence: float) -> PairedTest:
    """From the rows that only the first model gets right, and those that only the second does."""
    limits = paired_difference(gains, losses, rows, confidence)
    classical = Classical(*limits, mcnemar(gains, losses))
    value, error = (gains - losses) / rows, mcnemar_error(gains, losses, rows)
    gap = SignedGap(value, error, row_down=1 / rows, row_up=1 / rows, widest=1.0)
    return PairedTest.of(value, "mid-p McNemar", gap, confidence, classical)


@dataclass(frozen=True, kw_only=True)
class DeLong(Jackknife):
    """For one ROC AUC, whose paired jackknife on independent rows is DeLong's test."""

    def test(self, metric: "Metric", a: Summaries, b: Summaries, confidence: float) -> PairedTest:
        gap = self._paired(metric, a, b)
        if not (_exactly_paired(a, b) and a.task.scores_per_row == 1 and gap.error > 1e-12):
            return super().test(metric, a, b, confidence)
        return PairedTest.of(gap.value, "DeLong", gap, confidence, _t_test(gap, inf, confidence))


def unless_flat(value: Array, low: Array, high: Array, method: str) -> Limits:
    reason = "no interval: the errors are too alike to show how they vary"
    lows, methods = low.copy(), np.array([method] * len(low), object)
    by_group = zip(value.tolist(), low.tolist(), high.tolist(), strict=True)
    for group, (own, lowest, highest) in enumerate(by_group):
        if not highest - lowest > 1e-12 * abs(own):
            lows[group], methods[group] = np.nan, reason
    return Limits(lows, high, methods)


def gap_value(metric: "Metric", a: Summaries, b: Summaries) -> float:
    """`a` minus `b`; in distance from the ideal value, for a metric that has one."""
    ours, theirs = float(metric.values(a)[0]), float(metric.values(b)[0])
    if metric.ideal is None:
        return ours - theirs
    return abs(ours - metric.ideal) - abs(theirs - metric.ideal)


def _exactly_paired(a: Summaries, b: Summaries) -> bool:
    """Whether they are of the very same rows, which are independent and count the same."""
    return a.sampling.simple and len(a) == len(b)


def _t_test(gap: SignedGap, freedom: float, confidence: float) -> Classical:
    plain = SignedGap(gap.value, gap.error, freedom, widest=gap.widest)
    return Classical(*plain.limits(confidence), plain.p_value())
