"""Find where the model does worse than it should: search half the rows, confirm on the rest."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import logit, stdtr

from scorewell.aliases import Array
from scorewell.checks.budget import level
from scorewell.checks.features import Feature, Sample
from scorewell.columns.rows import Rows
from scorewell.inference.intervals import estimates
from scorewell.kernels.threads import parallel_map
from scorewell.metrics.catalogue import METRICS
from scorewell.metrics.losses import score_of_truth
from scorewell.results.diagnosis import WeakSlice
from scorewell.results.values import Estimate, Finding
from scorewell.summaries.bundle import summarise
from scorewell.wording import number, percent

MOST_SLICES = 4
PAIRED_FEATURES = 24
FEWEST_ROWS = 15
WORSE = 1.25
"""How many times the error elsewhere, and the error that the model expects, a slice's must be."""


class Condition(NamedTuple):
    feature: Feature
    first: int
    last: int

    def rows(self) -> Array:
        return (self.feature.codes >= self.first) & (self.feature.codes <= self.last)


class _Choices(NamedTuple):
    """A feature's possible conditions: their codes as spans and as rows of 0 and 1, and prices."""

    feature: Feature
    spans: list[tuple[int, int]]
    members: Array
    price: Array


class _Losses(NamedTuple):
    """Each row's error; the error that the model expects of it; and how telling a gap is."""

    seen: Array
    expected: Array
    stress: Array

    @property
    def excess(self) -> Array:
        return np.asarray(self.stress * (self.seen - self.expected))


def weak_slices(
    sample: Sample, confidence: float, seed: int
) -> tuple[list[WeakSlice], list[Finding]]:
    rows, weight = _with_predictions(sample.rows), sample.weight
    losses = _losses(rows)
    loss, expected, _ = losses
    if not rows.classes and loss.max() <= 1e-11 * np.abs(rows.truth).max():  # Mere rounding.
        return [], []
    units = np.arange(len(rows)) if sample.clusters is None else sample.clusters
    searched = (np.random.default_rng(seed + 1).random(int(units.max()) + 1) < 0.5)[units]
    candidates = list(_search(sample.features, searched, weight, losses.excess))
    found, unexplained = [], ~searched
    for rank, conditions in enumerate(candidates):
        inside = np.all([condition.rows() for condition in conditions], axis=0)
        # The strongest candidate gets half of the chance of a false alarm, the next a quarter...
        limit = level("weak-slice", not rows.classes) / 2 ** (rank + 1)
        here, rest = inside & ~searched, ~inside & ~searched
        if not _confirmed(
            sample, here, rest, losses, 1
        ):  # It must stand out from all other rows too.
            continue
        if _confirmed(sample, inside & unexplained, ~inside & unexplained, losses, limit):
            unexplained = unexplained & ~inside
            found.append(
                WeakSlice(
                    description=" and ".join(
                        c.feature.describe(c.first, c.last) for c in conditions
                    ),
                    share=float(weight[inside].sum() / weight.sum()),
                    error=_error(rows, sample.clusters, here, confidence),
                    elsewhere=float(np.average(loss[rest], weights=weight[rest])),
                    expected=float(np.average(expected[here], weights=weight[here]))
                    if rows.probabilities
                    else None,
                )
            )
    return found, [_finding(weak, bool(rows.classes)) for weak in found]


def _with_predictions(rows: Rows) -> Rows:
    """Scores with no threshold flag as many rows as are positive."""
    if rows.pred is not None:
        return rows
    assert rows.score is not None
    return replace(
        rows, pred=(rows.score >= np.quantile(rows.score, 1 - rows.truth.mean())).view(np.int8)
    )


def _losses(rows: Rows) -> _Losses:
    seen = (rows.truth != rows.pred) * 1.0 if rows.classes else np.abs(rows.residuals())
    if not rows.probabilities:
        return _Losses(seen, np.zeros(len(rows)), np.ones(len(rows)))
    assert rows.pred is not None
    assert rows.score is not None
    sure = score_of_truth(rows.pred, rows.score)
    # A mistake tells more, the surer the model was.
    return _Losses(seen, 1 - sure, (logit(sure) + log(len(rows.classes) - 1)).clip(0.3, 3))


def _choices(feature: Feature) -> _Choices:
    last = feature.size - 2
    spans = [(code, code) for code in range(feature.size)]
    if feature.edges is not None:
        spans = [
            (a, b) for a in range(last + 1) for b in range(a, last + 1) if a or b < last
        ] + spans[-1:]
    first, final = np.array(spans).T[:, :, None]
    codes = np.arange(feature.size)
    # A condition pays for the freedom that it uses, so that the plainest good one wins.
    two_ended = (feature.edges is not None) & (first > 0) & (final < last)
    price = 2 * log(2 * feature.size) + 4 * two_ended[:, 0]
    return _Choices(feature, spans, ((codes >= first) & (codes <= final)) * 1.0, price)


def _search(
    features: list[Feature], active: Array, weight: Array, excess: Array
) -> Iterator[list[Condition]]:
    """The best slice, then the best among the rows outside it, and so on."""
    choices = [_choices(feature) for feature in features]
    for _ in range(MOST_SLICES):
        rows = np.flatnonzero(active)
        if len(rows) < 4 * FEWEST_ROWS or not np.ptp(excess[rows]):
            return
        merit, best = _best(choices, rows, weight[rows], excess[rows])
        if merit < -8:
            return
        yield best
        active = active & ~np.all([condition.rows() for condition in best], axis=0)


def _best(
    choices: list[_Choices], rows: Array, weight: Array, excess: Array
) -> tuple[float, list[Condition]]:
    total = weight.sum()
    excess = excess - weight @ excess / total
    terms = weight * excess
    terms /= (terms @ terms / total) ** 0.5
    codes = [each.feature.codes[rows].astype(np.intp) for each in choices]

    def score(places: tuple[int, ...]) -> tuple[float, list[Condition]]:
        chosen = [choices[place] for place in places]
        shape = [each.feature.size for each in chosen]
        cells = (
            codes[places[0]] if len(places) == 1 else codes[places[0]] * shape[1] + codes[places[1]]
        )
        sums, sizes = (
            chosen[0].members @ np.bincount(cells, w, int(np.prod(shape))).reshape(shape)
            for w in (terms, weight)
        )
        price = chosen[0].price
        if len(places) == 2:
            sums, sizes = sums @ chosen[1].members.T, sizes @ chosen[1].members.T
            price = price[:, None] + chosen[1].price + 2 * log(len(choices))
        fit = (sizes >= FEWEST_ROWS) & (sizes <= 0.6 * total) & (sums > 0)
        merit = (
            np.where(fit, sums**2 / np.maximum(sizes * (1 - sizes / total), 1e-9), -np.inf) - price
        )
        top = np.unravel_index(merit.argmax(), merit.shape)
        return float(merit[top]), [
            Condition(c.feature, *c.spans[i]) for c, i in zip(chosen, top, strict=True)
        ]

    singles = [score((place,)) for place in range(len(choices))]
    strongest = sorted(np.argsort([-merit for merit, _ in singles])[:PAIRED_FEATURES].tolist())
    return max(
        [*singles, *parallel_map(score, list(combinations(strongest, 2)))],
        key=lambda found: found[0],
    )


def _confirmed(
    sample: Sample, inside: Array, outside: Array, losses: _Losses, limit: float
) -> bool:
    if min(inside.sum(), outside.sum()) < FEWEST_ROWS // 2:
        return False
    here, rest = (sample.weight * part / (sample.weight @ part) for part in (inside, outside))
    (seen, expected, stress), excess = losses, losses.excess
    # Doing better than expected elsewhere is no fault of the slice, so allowances stop at zero.
    if here @ seen < WORSE * max(rest @ seen, here @ expected + max(rest @ (seen - expected), 0)):
        return False
    allowance, spread = max(float(rest @ excess), 0.0), excess - rest @ excess
    terms = sample.unit_sums((here * (excess - here @ excess) - rest * spread)[None])
    variance = max(float((terms**2).sum()), here @ here * (rest @ spread**2), 1e-300)
    if sample.rows.probabilities and sample.clusters is None:
        # The probabilities give the variance, which the slice's own mistakes would inflate.
        implied = stress**2 * expected * (1 - expected) + 1e-6
        understated = max(1, rest @ spread**2 / (rest @ implied))
        variance = (here**2 + rest**2) @ implied * understated
    units = inside.sum() if sample.clusters is None else len(np.unique(sample.clusters[inside]))
    return bool(stdtr(max(units - 1, 1), -(here @ excess - allowance) / variance**0.5) < limit)


def _error(rows: Rows, clusters: Array | None, which: Array, confidence: float) -> Estimate:
    clusters = None if clusters is None else np.unique(clusters[which], return_inverse=True)[1]
    metric = METRICS["accuracy" if rows.classes else "mae"]
    found = estimates(metric, summarise(rows.take(which), clusters), confidence)[0]
    if not rows.classes:
        return replace(found, baseline=None)
    low, high = (None if end is None else 1 - end for end in (found.high, found.low))
    return Estimate(1 - found.value, low, high, method=found.method)


def _finding(weak: WeakSlice, classes: bool) -> Finding:
    error, show = weak.error, percent if classes else number
    ends = (
        ""
        if error.low is None or error.high is None
        else f" [{show(error.low)}, {show(error.high)}]"
    )
    expects = "" if weak.expected is None else f", where the model expects {percent(weak.expected)}"
    return Finding(
        "weak-slice",
        "warning",
        f"{weak.description}: {'error' if classes else 'MAE'} {show(error.value)}{ends} against "
        f"{show(weak.elsewhere)} elsewhere{expects}. This is {percent(weak.share)} of the rows. "
        "Check their labels and features, or train on more like them.",
    )
