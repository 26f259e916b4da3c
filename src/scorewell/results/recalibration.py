"""Correct scores into probabilities, by what happened to the rows that were evaluated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, softmax

from scorewell.aliases import Array
from scorewell.errors import InputError
from scorewell.summaries.logistic import NEAR_CERTAIN, bounded_log_odds, fit_bins, total_loss

KNOTS = (0.02, 0.15, 0.38, 0.62, 0.85, 0.98)
"""Where the correction may bend, as shares of the information."""
LUCK_OF_LINE, LUCK_OF_BENDS = 5.0, 10.0
"""How much of the fall in deviance is put down to luck, and not acted on. Luck alone exceeds these
in about 8% and 4% of samples; see `benchmarks.risk_models`."""
PRIOR_ROWS = 4.0
"""Rows that bear out the scores as they are, so that even separated classes have a best fit."""
FOLDS = 5
SUMS_TO_ONE = 0.051
"""How far rounded probabilities may miss."""
_EPSILON = float(np.finfo(np.float64).eps)


class Correction(NamedTuple):
    """New log odds: a part `kept` of the old, a straight line, and bends between some knots.

    It holds several fits at once, along the first axis of all but `knots` and `reach`.
    """

    kept: Array
    intercept: Array
    slope: Array
    knots: Array
    bends: Array
    reach: float
    """The line stays level beyond this size of score, as bins do not tell such scores apart."""

    def __call__(self, scores: Array) -> Array:
        line = self.intercept + self.slope * scores.clip(-self.reach, self.reach)
        bends = [np.interp(scores, self.knots, each) for each in self.bends]
        return np.asarray(self.kept * scores + line + bends)


@dataclass(frozen=True)
class ScoreBins:
    """What happened in narrow bins of score, counted in independent rows."""

    score: list[float]
    hits: list[float]
    rows: list[float]
    probabilities: bool = True
    columns: int = 1
    """How many scores each row had. With more than two, the bins are of the highest."""
    positive_column: int = 0
    logits: bool = False
    """Whether the scores were given as logits, as new ones must be."""

    def recalibrate(self, scores: ArrayLike) -> Array:
        if self.logits:
            logits = np.asarray(scores, np.float64)
            scores = softmax(logits, -1) if self.columns > 1 else expit(logits)
        given = self._checked(scores)
        correct = self._fitted(np.array([self.hits]), np.array([self.rows]))
        if given.ndim == 1:
            return np.asarray(expit(correct(self._scaled(given))[0]))
        rows = np.arange(len(given))
        column = given.argmax(1) if self.columns > 2 else self.positive_column
        chance = expit(correct(self._scaled(given[rows, column]))[0])
        # The other classes share the rest as they did, or equally if they had nothing.
        others = given.clip(_EPSILON, None) if self.probabilities else np.ones(given.shape)
        others[rows, column] = 0
        corrected = others * ((1 - chance) / others.sum(1))[:, None]
        corrected[rows, column] = chance
        return np.asarray(corrected)

    def cross_fitted_gain(self, seed: int) -> float:
        """The fall in log loss on rows that the correction was not fitted to, for probabilities."""
        hits, rows = np.array(self.hits), np.array(self.rows)
        outcomes = np.array([hits, np.maximum(rows - hits, 0)])
        whole = np.maximum(np.rint(outcomes), 1).astype(np.int64)
        dealt = np.random.default_rng(seed).multinomial(whole, np.full(FOLDS, 1 / FOLDS))
        own_hits, own_misses = (dealt * (outcomes / whole)[..., None]).transpose(0, 2, 1)
        own_rows, odds = own_hits + own_misses, self._binned()
        corrected = self._fitted(hits - own_hits, rows - own_rows)(odds)
        gain = total_loss(odds, hits, rows) - total_loss(corrected, own_hits, own_rows).sum()
        return float(gain / rows.sum())

    def _binned(self) -> Array:
        scores = np.array(self.score)
        return bounded_log_odds(scores) if self.probabilities else self._scaled(scores)

    def _scaled(self, scores: Array) -> Array:
        """The log odds of probabilities; other scores in typical distances from their mean."""
        if self.probabilities:
            return np.asarray(logit(scores.clip(_EPSILON, 1 - _EPSILON)))
        mean = np.average(self.score, weights=self.rows)
        spread = np.average(np.abs(np.subtract(self.score, mean)), weights=self.rows)
        return np.asarray((scores - mean) / (spread or 1))

    def _fitted(self, hits: Array, rows: Array) -> Correction:
        """A line, and then bends. Each is shrunk by the part of its gain that luck could give.

        The hits and rows have the axes (fit, bin).
        """
        scores = self._binned()
        if self.probabilities:
            own, reach, base = 1.0, float(logit(1 - NEAR_CERTAIN)), np.zeros((1, 1))
        else:  # With no evidence, every row gets the base rate.
            rate = (hits.sum(1, keepdims=True) + 0.5) / (rows.sum(1, keepdims=True) + 1)
            own, reach, base = 0.0, np.inf, logit(rate)
        before, prior = base + own * scores, PRIOR_ROWS / len(scores)
        hits, rows = hits + prior * expit(before), rows + prior

        straight = np.array([np.ones(len(scores)), scores])
        coefficients, line = _fit(straight, base, hits, rows)
        shift, tilt = np.hsplit(coefficients, 2)
        if len(scores) == 1:  # One score cannot show a slope.
            shift, tilt = shift + (tilt - own) * scores, np.full(tilt.shape, own)

        information = (rows * np.sqrt(expit(line) * expit(-line))).sum(0).cumsum()
        knots = np.unique(scores[information.searchsorted(np.multiply(KNOTS, information[-1]))])
        tents = np.array([np.interp(scores, knots, one) for one in np.eye(len(knots))])
        bends, bent = _fit(tents, line, hits, rows)
        rising = np.maximum.accumulate(tilt * knots + bends, 1) - tilt * knots
        bends = np.where(tilt > 0, rising, bends)  # Higher scores must not get lower probabilities.

        losses = total_loss(np.array(np.broadcast_arrays(before, line, bent)), hits, rows)
        in_line = _trust(losses[0] - losses[1], LUCK_OF_LINE)
        in_bends = _trust(losses[1] - losses[2], LUCK_OF_BENDS)
        # The bends are measured from the whole line, so what was held back of that comes with them.
        in_line += (1 - in_line) * in_bends
        intercept, slope = base + in_line * shift, in_line * tilt
        return Correction(own * (1 - in_line), intercept, slope, knots, in_bends * bends, reach)

    def _checked(self, scores: ArrayLike) -> Array:
        try:
            given = np.asarray(scores, np.float64)
        except (TypeError, ValueError):
            raise InputError("recalibrate takes scores, which must be numbers") from None
        if given.ndim == 0 or given.shape[1:] == (1,):
            given = given.reshape(-1)
        allowed = [(self.columns,)] if self.columns > 2 else [(), (self.columns,)]
        if given.shape[1:] not in allowed:
            form = "the positive class's score for each row"
            if self.columns > 1:
                form = f"{self.columns} scores for each row, in the order that was evaluated"
            raise InputError(f"the scores have the shape {given.shape}; pass {form}")
        if not np.isfinite(given).all():
            raise InputError("some scores are missing or infinite; fix them or leave them out")
        if self.probabilities:
            whole = given.ndim == 1 or (np.abs(given.sum(1) - 1) <= SUMS_TO_ONE).all()
            if not (whole and ((given >= 0) & (given <= 1)).all()):
                raise InputError(
                    "probabilities were evaluated, and these scores are not; pass the same kind"
                )
        return given


def _fit(design: Array, odds: Array, hits: Array, rows: Array) -> tuple[Array, Array]:
    """The coefficients, which are 0 where there is no best fit; and the log odds with them."""
    coefficients = np.nan_to_num(fit_bins(design, odds, hits, rows)[0])
    return coefficients, odds + coefficients @ design


def _trust(gain: Array, luck: float) -> Array:
    """The positive part of James and Stein's factor. Twice a gain in loss is one in deviance."""
    return np.asarray(1 - luck / np.maximum(2 * gain, luck))[:, None]
