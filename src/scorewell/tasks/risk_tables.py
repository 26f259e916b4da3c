"""The gains table and the decision curve of two classes, and the bins of scores of any scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from scorewell.aliases import Array
from scorewell.columns.labels import distinct
from scorewell.inference.cut_tables import CountsAtCuts, shares_at_cuts
from scorewell.inference.intervals import too_few_units
from scorewell.metrics import formulas
from scorewell.results.deferred import deferred
from scorewell.results.evaluation import Evaluation
from scorewell.results.recalibration import ScoreBins
from scorewell.results.risk_tables import DecisionCurve, Gains, Limits, Stop
from scorewell.summaries.base import Summaries, mean_over_folds
from scorewell.summaries.counts import Counts
from scorewell.summaries.cuts import SLACK, Cuts, Depths, at_scores, score_landmark
from scorewell.summaries.of_classes import WEIGHT_SQUARES, class_weights
from scorewell.summaries.of_scores import RANKS, rankings
from scorewell.summaries.runs import Landmark
from scorewell.summaries.short_thresholds import next_below, shortest_between
from scorewell.tasks.base import Task

ROWS = 10
TENTHS = Depths(tuple((tenth + 1) / ROWS for tenth in range(ROWS)))
RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.075, *(step / 20 for step in range(1, 20)))
"""The thresholds of the decision curve. The small ones are for rare events."""
BIN_EDGES = Depths((*expit(np.linspace(-9, 9, 91)).tolist(), 1.0))
"""For scores that are not probabilities. They crowd towards the ends, where risks differ most."""
RECALLS = (np.arange(100) + 0.5) / 100
"""Where the slider stops. A threshold is worth trying only at the score of a positive row."""


def landmarks(task: Task) -> Sequence[Landmark]:
    if task.probabilities:
        return TENTHS.landmark, partial(score_landmark, _thresholds(task))
    return TENTHS.landmark, BIN_EDGES.landmark


def _thresholds(task: Task) -> Array:
    if not task.probabilities:
        return np.zeros(0)
    own = [task.threshold] if task.threshold is not None and 0 < task.threshold < 1 else []
    return np.array(sorted({*RISKS, *own}))


def _tenths(summaries: Summaries) -> Cuts:
    """For precision, and then the same for recall."""

    def compute() -> Cuts:
        return Cuts.joined([TENTHS.cuts(rankings(summaries)[0], len(summaries))] * 2)

    return summaries.once(_tenths, compute)


def _cuts(summaries: Summaries) -> Cuts:
    """The tenths, and then the thresholds."""

    def compute() -> Cuts:
        thresholds = at_scores(rankings(summaries)[0], _thresholds(summaries.task))
        return Cuts.joined([_tenths(summaries), thresholds])

    return summaries.once(_cuts, compute)


TABLE_COUNTS = CountsAtCuts(_cuts)
_TENTH_COUNTS = CountsAtCuts(_tenths)


def _shares(thresholds: Array, cells: Counts) -> Array:
    """Each cut's measure. Net benefit is moved and scaled to run from 0 to 1."""
    precision = formulas.precision(Counts._make(cell[:ROWS] for cell in cells))
    recall = formulas.recall(Counts._make(cell[ROWS : 2 * ROWS] for cell in cells))
    tp, fp, fn, tn = (cell[2 * ROWS :] for cell in cells)
    cleared = fn + tn
    benefit = (tp + thresholds[:, None] * cleared) / (tp + fp + cleared)
    return np.concatenate([precision, recall, benefit])


def with_risk_tables(evaluation: Evaluation, summaries: Summaries, confidence: float) -> Evaluation:
    if not class_weights(summaries).all():
        return evaluation
    thresholds = _thresholds(summaries.task)
    with np.errstate(all="ignore"):
        found = shares_at_cuts(partial(_shares, thresholds), TABLE_COUNTS, summaries, confidence)
    if too_few_units(summaries)[0]:
        found[1:] = np.nan
    precision, recall, benefit = found[:, :ROWS], found[:, ROWS : 2 * ROWS], found[:, 2 * ROWS :]
    decision = None
    if evaluation.calibration:
        # Treating all has the precision of the whole ranking.
        model, treat_all = (
            (x - thresholds) / (1 - thresholds) for x in (benefit, precision[:, -1:])
        )
        none = [0.0] * len(thresholds)
        decision = DecisionCurve(thresholds.tolist(), *_columns(model), *_columns(treat_all), none)
    scores = _cuts(summaries).score[:ROWS]
    if folds := summaries.folds(RANKS):
        precision, recall = np.hsplit(_over_folds(evaluation, summaries, confidence), 2)
        scores = np.mean([_tenths(fold).score[:ROWS] for fold in folds], 0)
    lift = recall / TENTHS.amounts
    columns = *_columns(precision), *_columns(recall), *_columns(lift)
    gains = Gains(list(TENTHS.amounts), scores.tolist(), *columns)
    return replace(evaluation, gains=gains, decision=decision)


def _over_folds(evaluation: Evaluation, summaries: Summaries, confidence: float) -> Array:
    """Precision and then recall, as means over the folds.

    The limits are those of one ranking in which every fold is spread evenly, moved to those means.
    """
    shares = partial(_shares, np.zeros(0))
    by_fold = [_tenths(fold).counts() for fold in summaries.folds(RANKS)]
    with np.errstate(all="ignore"):
        means = mean_over_folds(
            [shares(Counts._make(c[:, None] for c in each)) for each in by_fold]
        )
        together = summaries.ranked_within_folds()
        found = shares_at_cuts(shares, _TENTH_COUNTS, together, confidence)
    found = np.clip(found + means[:, 0] - found[0], 0, 1)
    if too_few_units(summaries)[0]:
        found[1:] = np.nan
    names = (
        f"{family}@{share:.0%}" for family in ("precision", "recall") for share in TENTHS.amounts
    )
    for place, name in enumerate(names):
        if named := evaluation.metrics.get(name):  # One figure must not have two intervals.
            found[:, place] = np.array([named.value, named.low, named.high], np.float64)
    return np.asarray(found)


def _columns(found: Array) -> tuple[list[float], Limits, Limits]:
    values, lows, highs = found.tolist()
    if np.isnan(found).any():
        lows, highs = np.where(np.isnan(found[1:]), None, found[1:]).tolist()  # type: ignore[call-overload]
    return values, lows, highs


def stops(summaries: Summaries, whole: bool) -> list[Stop]:
    """At each step of recall, and at each tenth of the rows. `whole` is as for `next_below`."""
    (ranking,), scale = rankings(summaries), summaries.sampling.weight_scale
    positives, negatives = ranking
    if not (positives.weight and negatives.weight):
        return []
    steps = positives.values[positives.holding(RECALLS * positives.weight)]
    tenths = _tenths(summaries).score[:ROWS].astype(steps.dtype)
    ends = positives.values[:1], negatives.values[:1]
    scores = distinct(np.sort(np.concatenate([steps, tenths, *ends])))
    tp, fp = positives.at_least(scores), negatives.at_least(scores)
    below = next_below(ranking, scores, whole)

    def make() -> Iterator[Stop]:
        for place, score in enumerate(scores):
            threshold = shortest_between(below[place], score)
            yield Stop(float(score), threshold, float(tp[place] * scale), float(fp[place] * scale))

    return deferred(make, len(scores))


def bins_of_scores(summaries: Summaries) -> ScoreBins:
    """The rows at each of some scores, and those between two of them at the midpoint."""
    cuts = BIN_EDGES.cuts(rankings(summaries)[0], len(summaries))
    scores, first = np.unique(cuts.score, return_index=True)
    higher, tied = cuts.higher[first], cuts.tied[first]
    between = higher[:-1] - higher[1:] - tied[1:]
    middles = (scores[:-1] + scores[1:]) / 2
    at = np.concatenate([scores, middles])
    tied[-1] += higher[-1]
    weights = np.concatenate([tied, between]).clip(0)
    order = at.argsort()
    kept = order[weights[order].sum(1) > SLACK * weights.sum()]
    counts = weights[kept] * weights.sum() / summaries[WEIGHT_SQUARES].sum()  # Kish's rows.
    hits, rows = counts[:, 1].tolist(), counts.sum(1).tolist()
    return ScoreBins(at[kept].tolist(), hits, rows, probabilities=False)
