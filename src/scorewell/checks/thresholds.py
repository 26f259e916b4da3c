"""Choose a threshold, and report honestly what it achieves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from numbers import Real

import numpy as np
from scipy.special import betainc

from scorewell.aliases import Array
from scorewell.checks.gate import Bar, parse_bar
from scorewell.columns.rows import Rows
from scorewell.errors import InputError, option
from scorewell.inference.intervals import FRACTIONS
from scorewell.metrics import formulas
from scorewell.metrics.catalogue import METRICS
from scorewell.results.values import Finding
from scorewell.summaries.counts import Counts
from scorewell.summaries.ranking import Ranking, rank_scores
from scorewell.wording import number, percent

CANDIDATES = 4096
FOLDS = 10
_GOALS = ("precision", "recall", "specificity", "npv")


@dataclass(frozen=True)
class Rule:
    """Meet a goal, or have the lowest cost; with neither, have the best F1."""

    goal: Bar | None = None
    costs: Mapping[str, float] | None = None
    tail: float = 0.025
    row_weight: float = 1.0
    """The weight that carries the information of one independent row."""

    def __str__(self) -> str:
        return (
            f"to meet {self.goal}"
            if self.goal
            else "for the lowest cost"
            if self.costs
            else "for the best F1"
        )

    def pick(self, counts: Counts) -> tuple[int, bool]:
        """The best of the ascending candidates, and whether it meets the goal."""
        if self.goal is None:
            merit = -formulas.cost(counts, **self.costs) if self.costs else formulas.f_score(counts)
            return int(np.nan_to_num(merit, nan=-inf).argmax()), True
        hits, misses = (
            x / self.row_weight for x in FRACTIONS[METRICS[self.goal.metric].formula](counts)
        )
        chance = np.where(hits > 0, betainc(np.maximum(hits, 1e-9), misses + 1, self.goal.level), 1)
        # Precision and NPV can rise and fall, so scanning them gives luck several tries.
        met = np.flatnonzero(
            chance <= self.tail / (3 if self.goal.metric in ("precision", "npv") else 1)
        )
        if not len(met):
            return int(chance.argmin()), False
        return int(met[0] if self.goal.metric in ("precision", "specificity") else met[-1]), True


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
    if threshold == "f1":
        return Rule()
    goal = parse_bar(str(threshold))
    if not (goal and goal.metric in _GOALS and ">" in goal.comparison and 0 < goal.level < 1):
        raise InputError(
            f"{option('threshold')} takes a number, 'f1', or a goal below 1 for precision, recall, "
            f"specificity or npv, like 'recall>=0.95'; not {threshold!r}"
        )
    return Rule(goal, tail=(1 - confidence) / 2)


def _at_each(positives: Array, negatives: Array) -> Counts:
    """The counts at each candidate, from the weights between one candidate and the next."""
    tp, fp = (weights[::-1].cumsum()[::-1] for weights in (positives, negatives))
    return Counts(tp, fp, tp[0] - tp, fp[0] - fp)


def _cross_fit(rule: Rule, table: Array) -> Array:
    """For each fold of a (fold, class, candidate) table, the choice that the other folds make."""
    rests = (np.delete(table, fold, 0).sum(0) for fold in range(len(table)))
    return np.array([rule.pick(_at_each(rest[1], rest[0]))[0] for rest in rests])


def apply_rule(
    rule: Rule, rows: Rows, clusters: Array | None, seed: int
) -> tuple[Rows, list[Finding]]:
    """The rows with a chosen threshold. Each is predicted by a choice made without its fold."""
    if rows.task != "binary" or rows.score is None:
        raise InputError(f"choosing a threshold needs two classes and {option('y_score')}")
    score, rng = rows.score, np.random.default_rng(seed)
    ranking = rank_scores(rows.truth, 1, score, rows.weight)
    if not (ranking.positives.weight and ranking.negatives.weight):
        raise InputError(
            f"a threshold cannot be chosen on rows of one class; give {option('threshold')} a "
            "number"
        )
    candidates = ranking.curve(CANDIDATES).thresholds
    candidates = np.append(candidates, np.nextafter(candidates[-1], candidates.dtype.type(inf)))
    levels = candidates.searchsorted(score, "right") - 1
    units = len(rows) if clusters is None else int(clusters.max()) + 1
    folds = rng.integers(0, FOLDS, units)
    folds = folds if clusters is None else folds[clusters]
    cells = (folds * 2 + rows.truth) * len(candidates) + levels
    table = np.bincount(cells, rows.weight, FOLDS * 2 * len(candidates)).reshape(FOLDS, 2, -1) * 1.0
    counts = _at_each(*table.sum(0)[::-1])
    if rule.goal and (rows.weight is not None or clusters is not None):
        typical = 1.0 if rows.weight is None else float(rows.weight.mean())
        first = replace(rule, row_weight=typical).pick(counts)[0]
        rule = replace(rule, row_weight=_row_weight(rule.goal, rows, levels >= first, clusters))
    choice, met = rule.pick(counts)
    if not met:
        return replace(rows, pred=None, threshold=None), [
            _out_of_reach(rule, counts, choice, candidates)
        ]
    note = (
        f"The threshold was chosen {rule}. To allow for that, each row is scored by the threshold "
        "that the other rows would have chosen."
    )
    pred = (levels >= _cross_fit(rule, table)[folds]).view(np.int8)
    return replace(
        rows, pred=pred, threshold=float(candidates[choice]), notes=(*rows.notes, note)
    ), []


def _row_weight(goal: Bar, rows: Rows, flagged: Array, clusters: Array | None) -> float:
    """The design effect of the goal's proportion, in units of weight."""
    truth = rows.truth == 1
    cells = Counts(truth & flagged, ~truth & flagged, truth & ~flagged, ~truth & ~flagged)
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    hits, misses = (weight * part for part in FRACTIONS[METRICS[goal.metric].formula](cells))
    counted = hits + misses if (hits + misses).any() else weight
    least, share = counted @ counted / counted.sum(), hits.sum() / counted.sum()
    if clusters is None:
        return float(least)
    hits, counted = np.bincount(clusters, hits), np.bincount(clusters, counted)
    if not 0 < share < 1:
        return float(counted @ counted / counted.sum())
    return float(
        max(least, ((hits - share * counted) ** 2).sum() / (share * (1 - share) * counted.sum()))
    )


def _out_of_reach(rule: Rule, counts: Counts, closest: int, candidates: Array) -> Finding:
    assert rule.goal
    value = METRICS[rule.goal.metric].apply(counts)[closest]
    cure = "Label more rows" if value >= rule.goal.level else "Improve the model"
    return Finding(
        "goal-out-of-reach",
        "problem",
        f"The goal {rule.goal} is out of reach: no threshold is shown to meet it, so none is in "
        f"use. The best case is {candidates[closest]:.4g}, with {rule.goal.metric} {number(value)} "
        f"on these rows. {cure}, or lower the goal.",
    )


def better_threshold(ranking: Ranking, row_weights: Array, now: float, seed: int) -> str:
    """What the threshold with the best F1 would buy, cross-fitted; nothing if that is little."""
    candidates, tp, fp = ranking.curve(512)
    rows = np.rint(-np.diff(np.rint([fp / row_weights[0], tp / row_weights[1]]), append=0)).astype(
        np.int64
    )
    dealt = np.random.default_rng(seed).multinomial(rows, np.full(FOLDS, 1 / FOLDS))
    table = dealt.transpose(2, 0, 1) * row_weights[:, None]
    picks = _cross_fit(Rule(), table)
    parts = [
        _at_each(fold[1], fold[0]).of_class(pick) for fold, pick in zip(table, picks, strict=True)
    ]
    fitted = Counts(*np.sum(parts, 0).tolist())
    if not formulas.f_score(fitted) > np.nan_to_num(now) + 0.03:
        return ""
    best = candidates[Rule().pick(Counts(tp, fp, tp[0] - tp, fp[0] - fp))[0]]
    against = f" against {number(now)} now" if now == now else ""
    return (
        f" A threshold of {best:.3g} would give precision {percent(formulas.precision(fitted))}, "
        f"recall {percent(formulas.recall(fitted))} and F1 {number(formulas.f_score(fitted))}"
        f"{against}: try {option('threshold', 'f1')}."
    )
