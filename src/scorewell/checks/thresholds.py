"""Choose a threshold, and report honestly what it achieves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import inf, isnan
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from scorewell.aliases import Array, Values
from scorewell.checks.base import Check, Evidence
from scorewell.checks.gate import Criterion, parse_criterion
from scorewell.columns.rows import Observations
from scorewell.errors import InputError, option
from scorewell.inference.methods import Proportion
from scorewell.metric_names import usual_name
from scorewell.metrics import formulas
from scorewell.metrics.catalogue import NPV, PRECISION, RECALL, SPECIFICITY
from scorewell.metrics.definition import Metric
from scorewell.summaries.counts import Counts
from scorewell.summaries.of_classes import row_weights
from scorewell.summaries.of_scores import rankings
from scorewell.summaries.periods import Timing
from scorewell.summaries.ranking import rank_scores
from scorewell.summaries.short_thresholds import shortened
from scorewell.wording import exactly, number, percent

CANDIDATES = 4096
"""About the most thresholds that are tried."""
FOLDS = 10
WORTHWHILE_F1 = 0.03
"""The least gain for which another threshold is suggested."""
CHOOSE_A_THRESHOLD = "choose a threshold from what each mistake costs, or from a goal"
"""For a risk, the right one follows from what is at stake, of which F1 knows nothing."""


class Aim(NamedTuple):
    """A metric that a goal can be set for."""

    metric: Metric
    rises_with_threshold: bool
    tries: int
    """If it can rise and fall, scanning it gives luck several tries; see `benchmarks.faults`."""

    def parts(self, counts: Counts) -> tuple[Values, Values]:
        assert isinstance(self.metric.inference, Proportion)
        return self.metric.inference.parts(counts)


_AIMS = {
    "precision": Aim(PRECISION, rises_with_threshold=True, tries=3),
    "recall": Aim(RECALL, rises_with_threshold=False, tries=1),
    "specificity": Aim(SPECIFICITY, rises_with_threshold=True, tries=1),
    "npv": Aim(NPV, rises_with_threshold=False, tries=3),
}
_COMPLEMENTS = {"false_positive_rate": "specificity", "false_negative_rate": "recall"}
"""A ceiling for one of these rates is a floor for one minus it."""


@dataclass(frozen=True)
class Rule:
    """Meet a goal, or have the lowest cost; with neither, have the best F1."""

    goal: Criterion | None = None
    costs: Mapping[str, float] | None = None
    tail: float = 0.025
    row_weight: float = 1.0
    """The weight that carries the information of one independent row."""

    def __str__(self) -> str:
        if self.goal:
            return f"to meet {self.goal}"
        return "for the lowest cost" if self.costs else "for the best F1"

    def pick(self, counts: Counts) -> tuple[int, bool]:
        """The best of the ascending candidates, and whether it meets the goal."""
        if self.goal is None:
            merit = -formulas.cost(counts, **self.costs) if self.costs else formulas.f_score(counts)
            return int(np.nan_to_num(merit, nan=-inf).argmax()), True
        aim = _AIMS[self.goal.metric]
        hits, misses = (part / self.row_weight for part in aim.parts(counts))
        chance = np.where(hits > 0, betainc(np.maximum(hits, 1e-9), misses + 1, self.goal.level), 1)
        met = np.flatnonzero(chance <= self.tail / aim.tries)
        if not len(met):
            return int(chance.argmin()), False
        return int(met.min() if aim.rises_with_threshold else met.max()), True


class Choice(NamedTuple):
    """What a rule comes to: a threshold, or else why its goal is out of reach."""

    threshold: float | None = None
    pred: Array | None = None
    """Each row's label, by the threshold that the rows outside its fold would have chosen."""
    unmet_goal: str | None = None


def parse_rule(
    threshold: object, costs: Mapping[str, float] | None, confidence: float
) -> Rule | None:
    """The rule that the options ask for, or None if the threshold is not to be chosen."""
    if costs is not None:
        named = isinstance(costs, Mapping) and set(costs) == {"fp", "fn"}
        if not (named and all(isinstance(c, Real) and 0 < c < inf for c in costs.values())):
            raise InputError(f"{option('costs')} takes a positive cost for each of fp and fn")
    if threshold is None:
        return Rule(costs=costs) if costs else None
    if isinstance(threshold, Real) and np.isfinite(float(threshold)):
        return None
    if usual_name(str(threshold)) == "f1":
        return Rule()
    goal = parse_criterion(str(threshold))
    if goal and goal.metric in _COMPLEMENTS and "<" in goal.comparison:
        comparison = goal.comparison.replace("<", ">")
        goal = Criterion(_COMPLEMENTS[goal.metric], comparison, 1 - goal.level)
    if not (goal and goal.metric in _AIMS and ">" in goal.comparison and 0 < goal.level < 1):
        raise InputError(
            f"{option('threshold')} takes a number, 'f1', or a goal below 1 for precision, recall, "
            f"specificity or npv, like 'recall>=0.95' or 'fpr<=0.05'; not {threshold!r}"
        )
    return Rule(goal, tail=(1 - confidence) / 2)


def choose_threshold(rule: Rule, observations: Observations, seed: int) -> Choice:
    rows, clusters = observations.rows, observations.cluster_codes
    assert rows.score is not None
    ranking = rank_scores(rows.truth, 1, rows.score, rows.weight)
    if not (ranking.positives.weight and ranking.negatives.weight):
        raise InputError(
            f"a threshold cannot be chosen on rows of one class; give {option('threshold')} a "
            "number"
        )
    candidates = ranking.curve(CANDIDATES).thresholds
    candidates = np.append(candidates, np.nextafter(candidates[-1], candidates.dtype.type(inf)))
    levels = candidates.searchsorted(rows.score, "right") - 1
    timing = Timing(observations)
    parts = timing.parts()
    folds = np.random.default_rng(seed).integers(0, FOLDS, int(parts.max()) + 1)[parts]
    cells = (folds * 2 + rows.truth) * len(candidates) + levels
    table = np.bincount(cells, rows.weight, FOLDS * 2 * len(candidates)).astype(np.float64)
    table = table.reshape(FOLDS, 2, -1)
    counts = _at_each(table.sum(0))
    if rule.goal and not (rows.weight is None and clusters is None and timing.sampling is None):
        typical = 1.0 if rows.weight is None else float(rows.weight.mean())
        trial, _ = replace(rule, row_weight=typical).pick(counts)
        row_weight = _row_weight(_AIMS[rule.goal.metric], timing, levels >= trial, rule.tail)
        rule = replace(rule, row_weight=row_weight)
    best, met = rule.pick(counts)
    if rule.goal and not met:
        threshold = shortened(candidates[best], rows.score)
        return Choice(unmet_goal=_out_of_reach(rule.goal, counts.of_class(best), threshold))
    return Choice(float(candidates[best]), (levels >= _cross_fit(rule, table)[folds]).view(np.int8))


def short_threshold(evidence: Evidence) -> float | None:
    """For two classes: the threshold as a report writes it. The caller's own stays as it is."""
    threshold, scores = evidence.task.threshold, evidence.held.rows.score
    if evidence.rule is None or threshold is None or scores is None:
        return threshold
    return shortened(threshold, scores, evidence.holds_every_row)


def plain_matrix(evidence: Evidence) -> Array:
    """Where two classes' figures are cross-fitted: what the threshold itself does to the rows."""
    rows, threshold = evidence.held.rows, evidence.task.threshold
    assert rows.score is not None
    assert threshold is not None
    cells = 2 * rows.truth + (rows.score >= threshold)
    return np.bincount(cells, rows.weight, 4).reshape(2, 2)


def _at_each(by_class: Array) -> Counts:
    """The counts at each candidate, from each class's weight between one candidate and the next."""
    fp, tp = (weights[::-1].cumsum()[::-1] for weights in by_class)
    return Counts(tp, fp, tp[0] - tp, fp[0] - fp)


def _cross_fit(rule: Rule, table: Array) -> Array:
    """For each fold of a (fold, class, candidate) table, the choice that the other folds make."""
    others = (np.delete(table, fold, 0).sum(0) for fold in range(len(table)))
    return np.array([rule.pick(_at_each(rest))[0] for rest in others])


def _row_weight(aim: Aim, timing: Timing, flagged: Array, tail: float) -> float:
    """The design effect of the goal's proportion, in units of weight."""
    rows, clusters = timing.observations.rows, timing.observations.cluster_codes
    truth = rows.truth == 1
    cells = Counts(truth & flagged, ~truth & flagged, truth & ~flagged, ~truth & ~flagged)
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    hits, misses = (weight * part for part in aim.parts(cells))
    counted = hits + misses if (hits + misses).any() else weight
    if_independent, share = counted @ counted / counted.sum(), hits.sum() / counted.sum()
    of_time = timing.effect((hits - share * counted)[None]).inflation(tail).item()
    if clusters is None:
        return float(of_time * if_independent)
    hits, counted = np.bincount(clusters, hits), np.bincount(clusters, counted)
    if not 0 < share < 1:
        return float(of_time * counted @ counted / counted.sum())
    between = ((hits - share * counted) ** 2).sum() / (share * (1 - share) * counted.sum())
    return float(of_time * max(if_independent, between))


def _out_of_reach(goal: Criterion, closest: Counts, threshold: float) -> str:
    value = float(_AIMS[goal.metric].metric.apply(closest))
    cure = "test on more rows" if value >= goal.level else "improve the model"
    return (
        f"No threshold is shown to meet the goal {goal}. It is out of reach, so none is in use. "
        f"The best case is {exactly(threshold)}, with {goal.metric} {number(value)} on these rows. "
        f"Lower the goal, or {cure}."
    )


def _unmet_goal(evidence: Evidence) -> Iterator[str]:
    if evidence.unmet_goal:
        yield evidence.unmet_goal


GOAL_OUT_OF_REACH = Check(
    "goal-out-of-reach",
    "problem",
    "No threshold meets the goal",
    _unmet_goal,
    shown_in=("labels", "precision_recall"),
    metrics=("average_precision", "roc_auc"),
)


def how_to_choose() -> str:
    return (
        f"You can pass {option('costs')} or, for example, {option('threshold', 'recall>=0.8')}. "
        f"{CHOOSE_A_THRESHOLD.capitalize()}."
    )


def better_threshold(evidence: Evidence, f1_now: float) -> str:
    """What the threshold with the best F1 would buy, cross-fitted; nothing if that is little."""
    (ranking,), weights = rankings(evidence.summaries), row_weights(evidence.summaries)[0]
    candidates, tp, fp = ranking.curve(512)
    at_least = np.rint(np.array([fp, tp]) / weights[:, None])
    rows = -np.diff(at_least, append=0).astype(np.int64)
    dealt = np.random.default_rng(evidence.seed).multinomial(rows, np.full(FOLDS, 1 / FOLDS))
    table = dealt.transpose(2, 0, 1) * weights[:, None]
    picks = _cross_fit(Rule(), table)
    parts = [_at_each(fold).of_class(pick) for fold, pick in zip(table, picks, strict=True)]
    fitted = Counts._make(np.sum(parts, 0).tolist())
    if not formulas.f_score(fitted) > np.nan_to_num(f1_now) + WORTHWHILE_F1:
        return ""
    best, _ = Rule().pick(Counts(tp, fp, tp[0] - tp, fp[0] - fp))
    against = "" if isnan(f1_now) else f" against {number(f1_now)} now"
    scores = evidence.held.rows.score
    assert scores is not None
    threshold = shortened(candidates[best], scores, evidence.holds_every_row)
    return (
        f"On new rows, a threshold of {exactly(threshold)} should give precision "
        f"{percent(formulas.precision(fitted))}, recall {percent(formulas.recall(fitted))} and F1 "
        f"{number(formulas.f_score(fitted))}{against}. Choose the threshold with the best F1, "
        f"with {option('threshold', 'f1')}."
    )
