"""The gains table and the decision curve of two classes, and the bins of scores of any scale."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from scorewell.aliases import Array
from scorewell.inference.cut_tables import CountsAtCuts, shares_at_cuts
from scorewell.inference.intervals import estimates, too_few_units
from scorewell.metrics import formulas
from scorewell.metrics.risk_measures import at_depth
from scorewell.results.evaluation import Evaluation
from scorewell.results.recalibration import ScoreBins
from scorewell.results.risk_tables import DecisionCurve, Gains, Limits
from scorewell.summaries.base import Summaries
from scorewell.summaries.counts import Counts
from scorewell.summaries.cuts import SLACK, Cuts, Depths, at_scores, score_landmark
from scorewell.summaries.of_classes import WEIGHT_SQUARES, class_weights
from scorewell.summaries.of_scores import RANKS, rankings
from scorewell.summaries.runs import Landmark
from scorewell.tasks.base import Task

ROWS = 10
TENTHS = Depths(tuple((tenth + 1) / ROWS for tenth in range(ROWS)))
RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.075, *(step / 20 for step in range(1, 20)))
"""The thresholds of the decision curve. The small ones are for rare events."""
BIN_EDGES = Depths((*expit(np.linspace(-9, 9, 91)).tolist(), 1.0))
"""For scores that are not probabilities. They crowd towards the ends, where risks differ most."""


def landmarks(task: Task) -> Sequence[Landmark]:
    if task.probabilities:
        return TENTHS.landmark, partial(score_landmark, _thresholds(task))
    return TENTHS.landmark, BIN_EDGES.landmark


def _thresholds(task: Task) -> Array:
    if not task.probabilities:
        return np.zeros(0)
    own = [task.threshold] if task.threshold is not None and 0 < task.threshold < 1 else []
    return np.array(sorted({*RISKS, *own}))


def _cuts(summaries: Summaries) -> Cuts:
    """The tenths for precision, the same for recall, and then the thresholds."""

    def compute() -> Cuts:
        (ranking,) = rankings(summaries)
        tenths = TENTHS.cuts(ranking, len(summaries))
        return Cuts.joined([tenths, tenths, at_scores(ranking, _thresholds(summaries.task))])

    return summaries.once(_cuts, compute)


TABLE_COUNTS = CountsAtCuts(_cuts)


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
        precision, recall = (_over_folds(x, summaries, confidence) for x in ("precision", "recall"))
        scores = np.mean([TENTHS.cuts(rankings(fold)[0], len(fold)).score for fold in folds], 0)
    lift = recall / TENTHS.amounts
    columns = *_columns(precision), *_columns(recall), *_columns(lift)
    gains = Gains(list(TENTHS.amounts), scores.tolist(), *columns)
    return replace(evaluation, gains=gains, decision=decision)


def _over_folds(family: str, summaries: Summaries, confidence: float) -> Array:
    metrics = (at_depth(f"{family}@{share:.0%}") for share in TENTHS.amounts)
    found = [estimates(metric, summaries, confidence)[0] for metric in metrics if metric]
    return np.array([(each.value, each.low, each.high) for each in found], np.float64).T


def _columns(found: Array) -> tuple[list[float], Limits, Limits]:
    values, lows, highs = found.tolist()
    if np.isnan(found).any():
        lows, highs = np.where(np.isnan(found[1:]), None, found[1:]).tolist()  # type: ignore[call-overload]
    return values, lows, highs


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
