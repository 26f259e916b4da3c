"""How one class's scores rank among the others'."""

from collections.abc import Sequence
from itertools import pairwise, product
from math import fsum
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.columns.labels import distinct
from scorewell.columns.rows import Rows
from scorewell.kernels.ranks import (
    count_equal,
    curve_points,
    level_contributions,
    rank_sums,
    ranks_in_order,
    split,
)
from scorewell.kernels.threads import CHUNK, SMALL_CHUNK, chunks, parallel_map
from scorewell.kernels.units import level_sums
from scorewell.summaries.ordered import Ordered, order_in_place, sorted_keys, spaced
from scorewell.summaries.segments import spans

_FEW_ROWS = 1 << 16
"""Up to here, one sort of all the rows is quicker than a sort for each class. A judgement."""


class Ranks(NamedTuple):
    """What the areas under the curves need from a ranking."""

    positives: Values
    negatives: Values
    misordered: Values
    """The weight of the pairs in which the negative outscores the positive; a tie counts half."""
    precision: Values
    """The weighted sum, over positives, of the precision at each one's score."""

    def pooled(self, axis: int = 0) -> "Ranks":
        return Ranks._make(field.sum(axis) for field in self)


class CurveCounts(NamedTuple):
    """The weight of the positives and negatives at or above each of the ascending thresholds."""

    thresholds: Array
    tp: Array
    fp: Array


class Ranking(NamedTuple):
    """The sorted scores of the positive rows, and of the negative ones."""

    positives: Ordered
    negatives: Ordered

    @property
    def finite(self) -> bool:
        return self.positives.finite and self.negatives.finite

    def ranks(self, more_positives: float = 0.0, more_negatives: float = 0.0) -> Ranks:
        """The arguments are the weights of any further rows that outscore all of these."""
        higher = more_positives, more_negatives
        positives, negatives = self
        scores = positives.values
        if len(scores) <= CHUNK:
            sums = rank_sums(*positives, *negatives, 0, len(scores), 0, higher)
            return Ranks(positives.weight, negatives.weight, *sums)

        def task(span: tuple[int, int]) -> tuple[float, float]:
            lower = int(negatives.values.searchsorted(scores[span[0]]))
            return rank_sums(*positives, *negatives, *span, lower, higher)

        cuts = sorted({*scores.searchsorted(scores[::CHUNK]).tolist(), len(scores)})
        parts = parallel_map(task, list(pairwise(cuts)))
        return Ranks(positives.weight, negatives.weight, *map(fsum, zip(*parts, strict=True)))

    def partial_area(self, limit: float) -> float:
        """The area under true against false positives, up to `limit` of the latter, unscaled."""
        positives, negatives = self
        edge = negatives.values[negatives.holding(limit)]
        upper = negatives.beyond(edge, "right")
        ranks = Ranking(positives, upper).ranks()
        # The limit falls among the negatives that score `edge`, along a straight line.
        tp, tied = positives.beyond(edge, "right").weight, positives.beyond(edge, "left").weight
        run = limit - upper.weight
        rise = (tied - tp) * run / (negatives.beyond(edge, "left").weight - upper.weight)
        return float(ranks.positives * ranks.negatives - ranks.misordered + run * (tp + rise / 2))

    def curve(self, most: int | None = None, through: float | None = None) -> CurveCounts:
        """The curve at every distinct score, or at about `most` of them. Each point is exact.

        A thinned curve keeps the point for the threshold `through`.
        """
        sides = [side.values for side in self]
        if most is not None:
            each = most // 2 if sum(map(len, sides)) > most else most
            if through is None:
                return CurveCounts(*curve_points(*self.positives, *self.negatives, each))
            kept = [v[v.searchsorted(v.dtype.type(through)) :][:1] for v in sides]
            sides = [spaced(values, each) for values in sides] + kept
        scores = order_in_place([np.concatenate(sides)], None)[0].values
        thresholds = distinct(scores)
        return CurveCounts(thresholds, *(side.at_least(thresholds) for side in self))


def quick_ranks(truth: Array, score: Array, weight: Array | None) -> Ranks | None:
    """One pass over rows that are few, or in order already, with labels of both 0 and 1.

    None for any other rows, faulty ones included, which need `rank_scores`.
    """
    sums = ranks_in_order(truth, score, weight, None)
    if sums is None and len(score) <= _FEW_ROWS:
        sums = ranks_in_order(truth, score, weight, sorted_keys(score))
    return Ranks(*sums) if sums and sums[0] and sums[1] else None


def rank_scores(codes: Array, code: int, score: Array, weight: Array | None) -> Ranking:
    """Rank the rows of class `code` against the rest."""
    rows = len(codes)
    scores = np.empty(rows, score.dtype if score.itemsize >= 4 else np.int32)  # These sort fast.
    copies = [(score, scores)]
    if weight is not None:
        weights = np.empty(rows)
        copies.append((weight, weights))
    if rows <= CHUNK:
        for source, target in copies:
            cut = split(codes, code, source, target, 0, rows - 1)
    else:
        parts = chunks(rows)
        before = np.cumsum([0, *parallel_map(lambda part: count_equal(codes[part], code), parts)])
        cut = int(before[-1])

        def task(index: int) -> None:
            part, inside = parts[index], int(before[index])
            outside = rows - 1 - (part.start - inside)
            for source, target in copies:
                split(codes[part], code, source[part], target, inside, outside)

        parallel_map(task, range(len(parts)))
    by_side = None if weight is None else (weights[:cut], weights[cut:])
    return Ranking(*order_in_place((scores[:cut], scores[cut:]), by_side))


class Contributions(NamedTuple):
    """What a row adds to `misordered` and `precision`, for each unit of its weight."""

    starts: Array
    """Of each ranking's thresholds, which are end to end."""
    thresholds: Array
    table: Array
    """For the scores from each threshold to the next: (threshold, positive or negative, sum)."""

    @staticmethod
    def of(rankings: Sequence[Ranking], levels: int, rows: int) -> "Contributions":
        """At about that many levels of score, in rankings of that many rows."""
        curves = [ranking.curve(levels) for ranking in rankings]
        starts = np.cumsum([0, *(len(curve.tp) for curve in curves)])
        thresholds, tp, fp = map(np.concatenate, zip(*curves, strict=True))
        table = np.empty((len(tp), 2, 2))
        if rows:  # A fold may have none of a group's.
            level_contributions(starts, tp, fp, rows, table)
        return Contributions(starts, thresholds, table)

    def unit_sums(self, rows: Rows, edges: Array, out: Array) -> None:
        """Fill in what each segment adds to `Ranks`, by (ranking, field, segment).

        It is exact when each segment is a row.
        """
        scores, (marks, codes) = rows.by_ranking, rows.marks
        together = max(1, SMALL_CHUNK // max(1, len(rows)))

        def task(part: tuple[slice, tuple[int, int]]) -> None:
            some, segments = part
            rankings = some.start, some.stop
            level_sums(edges, marks, scores, rows.weight, codes, *self, rankings, segments, out)

        parallel_map(task, list(product(chunks(len(scores), together), spans(edges, SMALL_CHUNK))))
