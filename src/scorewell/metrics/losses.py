"""Losses of single rows.

For classes, `truth` holds codes, and `score` the probability of class 1 or a column for each class.
"""

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.columns.logits import CERTAIN, LOSS_OF_ZERO
from scorewell.kernels.sums import relative_errors


def score_of_truth(truth: Array, score: Array) -> Values:
    """Each row's score for its own class, in float64."""
    if score.ndim == 1:
        return np.abs(score - np.subtract(1.0, truth, dtype=np.float64))
    return score[np.arange(len(truth)), truth].astype(np.float64, copy=False)


def log_loss(truth: Array, score: Array) -> Values:
    """Probabilities are kept one rounding step from 0 and 1, so that the loss is finite."""
    step = float(np.finfo(score.dtype).eps)
    chance = score_of_truth(truth, score)
    chance.clip(step, 1 - step, out=chance)
    return np.negative(np.log(chance, out=chance), out=chance)


def log_loss_of_odds(truth: Array, log_odds: Array) -> Values:
    """Exact for any finite logit. An infinite one costs what a probability of 0 does."""
    own = log_odds * (2.0 * truth - 1) if log_odds.ndim == 1 else score_of_truth(truth, log_odds)
    return np.where(own > -CERTAIN / 2, np.logaddexp(0, -own), LOSS_OF_ZERO)


def brier(truth: Array, score: Array) -> Values:
    if score.ndim == 1:
        return np.square(np.subtract(score, truth, dtype=np.float64))
    gaps = score.astype(np.float64)
    gaps[np.arange(len(truth)), truth] -= 1
    return np.einsum("ij,ij->i", gaps, gaps)


def observed(truth: Array, score: Array) -> Values:
    return truth


def expected(truth: Array, score: Array) -> Values:
    return score


def relative_error(truth: Array, pred: Array, floor: float = 0.0) -> Values:
    relative_errors(truth, pred, floor, errors := np.empty(len(truth)))
    return errors


def logs(truth: Array, pred: Array) -> tuple[Array, Array]:
    """The scale on which a log error is measured."""
    return np.log1p(truth, dtype=np.float64), np.log1p(pred, dtype=np.float64)


def hinge(truth: Array, score: Array) -> Values:
    if score.ndim == 1:
        margins = score * (2.0 * truth - 1)
    else:
        rivals = np.array(score.T, np.float64, order="C")
        rivals[truth, np.arange(len(truth))] = -np.inf
        margins = score_of_truth(truth, score) - rivals.max(0)
    return np.maximum(1 - margins, 0)


def tweedie(truth: Array, pred: Array, power: float) -> Values:
    """Half the deviance. The steps work in place, since new arrays would cost as much again."""
    if power in (1, 2):
        quotient = np.divide(truth, pred, dtype=np.float64)
        if power == 2:
            quotient -= np.log(quotient)
            return np.subtract(quotient, 1, out=quotient)
        quotient += 1e-300  # So that 0 log 0 is 0.
        np.log(quotient, out=quotient)
        quotient *= truth
        quotient -= truth
        return np.add(quotient, pred, out=quotient)
    one, two = 1 - power, 2 - power
    loss = np.multiply(truth, -two / one, dtype=np.float64)
    loss += pred
    loss *= _power(pred, one)
    loss += _power(np.maximum(truth, 0) if power < 0 else truth, two) / one
    return np.multiply(loss, 1 / two, out=loss)


def _power(values: Array, exponent: float) -> Values:
    logs = np.log(values, dtype=np.float64)
    return np.exp(np.multiply(logs, exponent, out=logs), out=logs)
