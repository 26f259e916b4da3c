"""Places at which a ranking is cut in two: at a depth, at a score, or where KS is measured.

Each kind of cut has a `Landmark`, which keeps it exact when a large input is reduced to an outline.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.base import without_each
from scorewell.summaries.counts import Counts
from scorewell.summaries.ranking import CurveCounts, Ranking
from scorewell.summaries.runs import Piece

COARSE_POINTS = 4096
"""A depth is first looked for among this many scores. It affects only speed."""
NEAR_POWER = 0.8
"""The rate at a cut is that of the rows on its shorter side, to this power, on either side of it.
This is how a histogram's bins should grow."""
SLACK = 1e-12
"""Shares of the weight that are this close count as equal, whatever order they were summed in."""


class Cuts(NamedTuple):
    """The fields have a first axis of cuts. The weights have a last one: negatives, positives."""

    score: Array
    """The lowest score that is flagged."""
    part: Array
    """How much of each row with that very score is flagged, so that their order cannot matter."""
    higher: Array
    tied: Array
    lower: Array
    share: Array
    """Of the weight that is flagged, if the cut moves to keep that fixed; otherwise NaN."""
    rate: Array
    """The share of positives among the rows that such a cut would move past."""

    @staticmethod
    def joined(parts: Sequence["Cuts"]) -> "Cuts":
        return Cuts._make(map(np.concatenate, zip(*parts, strict=True)))

    def counts(self) -> Counts:
        flagged = self.higher + self.part[:, None] * self.tied
        cleared = self.lower + (1 - self.part[:, None]) * self.tied
        return Counts(flagged[:, 1], flagged[:, 0], cleared[:, 1], cleared[:, 0])

    def _effect_of(self, rows: Counts) -> Counts:
        """What some rows, by (cut, unit), add to the counts once the cut has moved for them."""
        flagged = rows.predicted
        excess = flagged - self.share[:, None] * (flagged + rows.fn + rows.tn)
        excess = np.where(np.isnan(excess), 0, excess)
        positives = excess * self.rate[:, None]
        negatives = excess - positives
        return Counts(
            rows.tp - positives, rows.fp - negatives, rows.fn + positives, rows.tn + negatives
        )

    def without(self, units: Counts) -> Counts:
        """The counts with each of some units, by (cut, unit), left out in turn."""
        total = self.counts()
        rest = without_each(total, self._effect_of(units))
        # Where no positive row is left, rounding must not seem to leave some.
        np.negative(rest.tp, out=rest.fn, where=rest.actual <= SLACK * total.actual[:, None])
        return rest

    def with_extreme_rows(self, weights: Array) -> Counts:
        """The counts with one more row of each class, at the top and at the bottom, in turn.

        `weights` are those of such a row, by cut and class.
        """
        flagged = np.where(self.share[:, None] >= 1, 1, [1, 1, 0, 0])
        negative, positive = weights[:, :1] * [0, 1, 0, 1], weights[:, 1:] * [1, 0, 1, 0]
        more = self._effect_of(counts_of(negative, positive, flagged))
        return Counts._make(
            cell[:, None] + added for cell, added in zip(self.counts(), more, strict=True)
        )


def counts_of(negative: Array, positive: Array, flagged: Array) -> Counts:
    """Of rows with these weights in each class, of which some part is flagged."""
    tp, fp = positive * flagged, negative * flagged
    return Counts(tp, fp, positive - tp, negative - fp)


class Depths(NamedTuple):
    """How far down a ranking to go: by numbers of rows, or by shares of them."""

    amounts: tuple[float, ...]
    are_shares: bool = True

    def shares(self, rows: int) -> Array:
        return np.divide(self.amounts, 1 if self.are_shares else rows)

    def cuts(self, ranking: Ranking, rows: int) -> Cuts:
        """`part` is NaN for a depth that is beyond the rows."""
        total = ranking.positives.weight + ranking.negatives.weight
        if not total:
            return at_scores(ranking, np.zeros(len(self.amounts)))
        shares, wanted = self.shares(rows), total * self._with_neighbours(rows)
        scores, tp, fp = _exact_around(ranking, wanted.ravel())
        by_class = np.zeros((len(tp) + 1, 2))  # From the top, where nothing is flagged.
        by_class[1:, 0], by_class[1:, 1] = fp[::-1], tp[::-1]
        flagged = by_class.sum(1)
        place = np.maximum(flagged.searchsorted(wanted[1] - SLACK * total), 1)
        higher, through = by_class[place - 1], by_class[place]
        part = (wanted[1] - flagged[place - 1]) / (flagged[place] - flagged[place - 1])
        part = np.where(shares > 1, np.nan, np.where(part > 1 - SLACK, 1, part))
        found = np.interp(wanted, flagged, by_class[:, 1])
        rate = (found[2] - found[0]) / (wanted[2] - wanted[0])
        score = scores[len(scores) - place].astype(np.float64)
        return Cuts(score, part, higher, through - higher, by_class[-1] - through, shares, rate)

    def landmark(self, piece: Piece) -> Array:
        wanted = piece.totals.sum() * self._with_neighbours(piece.rows).ravel() - piece.above.sum()
        scores, tp, fp = _exact_around(piece.ranking, wanted)
        place = (tp + fp)[::-1].searchsorted(wanted)
        return np.asarray(
            scores[::-1].take(np.add.outer(place, [-2, -1, 0, 1]).ravel(), mode="clip")
        )

    def _with_neighbours(self, rows: int) -> Array:
        """The shares, between the ends of the stretches that show the rates there."""
        shares = np.minimum(self.shares(rows), 1)
        near = np.maximum(rows * np.minimum(shares, 1 - shares), 1) ** NEAR_POWER / rows
        return np.array([np.maximum(shares - near, 0), shares, np.minimum(shares + near, 1)])


def _exact_around(ranking: Ranking, weights: Array) -> CurveCounts:
    """A curve that has every score near those at which these weights have been flagged."""
    coarse = ranking.curve(COARSE_POINTS)
    if len(ranking.positives.values) + len(ranking.negatives.values) <= COARSE_POINTS:
        return coarse
    scores, flagged = coarse.thresholds[::-1], (coarse.tp + coarse.fp)[::-1]
    slack = 2 * SLACK * flagged[-1]
    below, above = flagged.searchsorted(weights + slack), flagged.searchsorted(weights - slack) - 1
    lows, highs = scores.take(below, mode="clip"), scores.take(above, mode="clip")
    # A landmark keeps the neighbours too, and the lowest score gives the totals.
    between = [lows, highs, scores.take([above - 1, below + 1], mode="clip").ravel(), scores[-1:]]
    for values, _ in ranking:
        starts, stops = values.searchsorted(lows, "right"), values.searchsorted(highs, "left")
        between += [values[start:stop] for start, stop in zip(starts, stops, strict=True)]
    thresholds = np.unique(np.concatenate(between))
    return CurveCounts(thresholds, *(side.at_least(thresholds) for side in ranking))


def at_scores(ranking: Ranking, scores: Array) -> Cuts:
    """Cuts that flag the rows from each of the ascending scores up."""
    scores = _as_held(scores, ranking)
    higher = np.empty((len(scores), 2))
    higher[:, 1], higher[:, 0] = (side.at_least(scores) for side in ranking)
    lower = (ranking.negatives.weight, ranking.positives.weight) - higher
    zero = np.zeros(len(scores))
    return Cuts(scores.astype(np.float64), zero + 1, higher, 0 * higher, lower, zero + np.nan, zero)


def score_landmark(scores: Array, piece: Piece) -> Array:
    """The lowest value that each of the scores flags."""
    keys = _as_held(scores, piece.ranking)
    sides = [values for values, _ in piece.ranking if len(values)]
    return np.concatenate([values.take(values.searchsorted(keys), mode="clip") for values in sides])


def _as_held(scores: Array, ranking: Ranking) -> Array:
    """In the rows' own type, in which a threshold is compared with them too."""
    return scores.astype(ranking.positives.values.dtype, copy=False)


def widest_gap(ranking: Ranking) -> Cuts:
    """The cut at which the shares of the two classes that are flagged differ the most."""
    totals = np.array([ranking.positives.weight, ranking.negatives.weight])
    if not totals.all():
        return at_scores(ranking, np.zeros(1))
    return at_scores(ranking, gap_landmark(Piece(ranking, 0 * totals, totals, 0)))


def gap_landmark(piece: Piece) -> Array:
    """Of equally wide gaps, the one at the lowest score."""
    ranking = piece.ranking
    if not piece.totals.all():
        return ranking.positives.values[:0]
    scores, sizes = [], []
    for values, _ in ranking:
        if len(values):
            tpr, fpr = (
                (side.at_least(values) + above) / total
                for side, above, total in zip(ranking, piece.above, piece.totals, strict=True)
            )
            gaps = np.abs(tpr - fpr)
            place = (gaps >= gaps.max() - SLACK).argmax()
            scores.append(values[place])
            sizes.append(gaps[place])
    widest = np.greater_equal(sizes, max(sizes) - SLACK)
    return np.sort(np.array(scores)[widest])[:1]
