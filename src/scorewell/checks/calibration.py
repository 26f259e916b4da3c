"""Do the probabilities mean what they say? With several classes: the predicted class's."""

from math import nan

import numpy as np
from scipy.special import betainc, chdtrc, expit, logit

from scorewell.aliases import Array
from scorewell.checks.budget import level
from scorewell.inference.proportions import wilson
from scorewell.results.diagnosis import Calibration
from scorewell.results.values import Finding
from scorewell.summaries.bundle import Summaries
from scorewell.summaries.losses import sum_losses
from scorewell.summaries.ordered import Ordered
from scorewell.summaries.ranking import rank_scores
from scorewell.wording import number, percent

EDGES = np.append(0, expit(np.linspace(-12, 12, 241)))
"""Fixed bins, so narrow that each stands for one probability."""
GROUPS = 10
MATTERS, MATTERS_IF_RARE = 0.02, 0.15
"""The least calibration error worth a finding; or that part of the rarer outcome's share."""


def calibrate(summaries: Summaries, confidence: float) -> tuple[Calibration, list[Finding]]:
    rows = summaries.rows
    assert rows.score is not None
    if rows.task == "binary":
        outcome, score, ranking = rows.truth, rows.score, summaries.rankings[0][0]
    else:
        top = rows.score.argmax(1)
        outcome, score = (top == rows.truth).view(np.int8), rows.score[np.arange(len(top)), top]
        ranking = rank_scores(outcome, 1, score, rows.weight)
    (hits, first), (misses, second) = map(_binned, ranking)
    used = hits + misses > 0
    # In units of independent rows, the bins can be treated as binomial.
    unit = _row_weight(summaries, outcome, score)
    hits, total, expected = (x[used] / unit for x in (hits, hits + misses, first + second))
    stated = np.clip(expected / total, 0, 1)

    groups = _grouped(stated, hits, total)
    error = float(np.abs(groups[1] - groups[0]).sum() / total.sum())
    slope, intercept, statistic = _recalibration(stated, hits, total)
    block_stated, block_hits, block_total = _isotonic(stated * total, hits, total)
    low, high = wilson(block_hits, block_total, confidence)
    x, y = (block_stated / block_total).tolist(), (block_hits / block_total).tolist()
    result = Calibration(x, y, low.tolist(), high.tolist(), error, slope, intercept)

    tails = _tails(*groups)
    clear = min(chdtrc(2, statistic) / 0.7, tails.min() * len(tails) / 0.3) < level("miscalibrated")
    rarer = min(hits.sum(), (total - hits).sum()) / total.sum()
    if not (clear and rarer and error >= min(MATTERS, MATTERS_IF_RARE * rarer)):
        return result, []
    return result, [_finding(result, groups[:, tails.argmin()], rows.task == "binary")]


def _binned(side: Ordered) -> tuple[Array, Array]:
    """The weight in each bin, and the weighted sum of its scores."""
    starts = side.values.searchsorted(EDGES.astype(side.values.dtype))
    weights = None if side.above is None else side.weights()
    sums = sum_losses(
        lambda _, score: score,
        side.values,
        side.values,
        weights,
        np.append(starts, len(side.values)),
    )
    return sums.weight, sums.total


def _row_weight(summaries: Summaries, outcome: Array, score: Array) -> float:
    weight, layout = summaries.rows.weight, summaries.layout
    typical = 1.0 if weight is None else float(weight @ weight / weight.sum())
    if not layout.clustered:
        return typical
    units = sum_losses(np.subtract, outcome, score, weight, layout.edges)
    mean = units.total.sum() / units.weight.sum()
    alone = sum_losses(lambda y, p: (y - p - mean) ** 2, outcome, score, weight).total.sum()
    return float(max(typical, ((units.total - mean * units.weight) ** 2).sum() / max(alone, 1e-12)))


def _grouped(stated: Array, hits: Array, total: Array) -> Array:
    """Expected hits, hits and rows, in up to ten runs of bins that hold equal information."""
    information = (total * np.sqrt(stated * (1 - stated) + 1e-4)).cumsum()
    group = np.minimum(information / information[-1] * GROUPS, GROUPS - 1).astype(int)
    sums = np.array([np.bincount(group, part) for part in (stated * total, hits, total)])
    return sums[:, sums[2] > 0]


def _tails(expected: Array, hits: Array, total: Array) -> Array:
    """Two-sided binomial p-values."""
    chance, misses = np.clip(expected / total, 1e-4, 1 - 1e-4), np.maximum(total - hits, 0)
    above = betainc(np.maximum(hits, 1e-9), misses + 1, chance)
    return np.asarray(
        2 * np.minimum(above, betainc(np.maximum(misses, 1e-9), hits + 1, 1 - chance))
    )


def _recalibration(stated: Array, hits: Array, total: Array) -> tuple[float, float, float]:
    """Cox's slope, the intercept with the slope held at 1, and the likelihood-ratio statistic."""
    odds = logit(np.clip(stated, 1e-6, 1 - 1e-6))

    def deviance(line: Array) -> float:
        return float(2 * (total * np.logaddexp(0, line) - hits * line).sum())

    def fit(design: Array) -> tuple[Array, float]:
        """Newton's method, halving any step that does not help. NaN if there is no optimum."""
        shift, best = np.zeros(design.shape[1]), deviance(odds)
        for _ in range(40):
            chance = expit(odds + design @ shift)
            curvature = design.T * (total * chance * (1 - chance)) @ design
            step = np.linalg.lstsq(curvature, design.T @ (hits - total * chance))[0]
            while (new := deviance(odds + design @ (shift + step))) > best + 1e-9 * abs(best):
                step /= 2
            shift, best = shift + step, new
            if np.abs(step).max() < 1e-6:
                return shift if np.abs(shift).max() < 30 else shift * nan, best
        return shift * nan, best

    both, best = fit(np.column_stack([np.ones(len(odds)), odds]))
    slope = 1 + float(both[1]) if len(odds) > 1 else nan
    return slope, float(fit(np.ones((len(odds), 1)))[0][0]), max(0.0, deviance(odds) - best)


def _isotonic(*sums: Array) -> Array:
    """Pool adjacent bins of (stated, hits, rows) until the share of hits only rises."""
    blocks: list[Array] = []
    for block in np.column_stack(sums):
        while blocks and blocks[-1][1] * block[2] >= block[1] * blocks[-1][2]:
            block = block + blocks.pop()
        blocks.append(block)
    return np.array(blocks).T


def _finding(result: Calibration, worst: Array, binary: bool) -> Finding:
    expected, hits, total = worst
    outcome = "are positive" if binary else "are right"
    kinds = ["too extreme"] * (result.slope < 0.85) + ["too timid"] * (result.slope > 1.18)
    kinds += ["too high"] * (result.intercept < -0.15) + ["too low"] * (result.intercept > 0.15)
    return Finding(
        "miscalibrated",
        "warning",
        f"The probabilities are {' and '.join(kinds) or 'off'}: of rows given about "
        f"{percent(expected / total)}, {percent(hits / total)} {outcome} (calibration error "
        f"{number(result.error)}, slope {number(result.slope)}). Recalibrate on held-out rows "
        "before using them as risks.",
    )
