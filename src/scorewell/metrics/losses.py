"""Losses of single rows.

For classes, `truth` holds codes, and `score` the probability of class 1 or a column for each class.
"""

import numpy as np

from scorewell.aliases import Array, Values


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


def brier(truth: Array, score: Array) -> Values:
    if score.ndim == 1:
        return np.square(np.subtract(score, truth, dtype=np.float64))
    gaps = score.astype(np.float64)
    gaps[np.arange(len(truth)), truth] -= 1
    return np.einsum("ij,ij->i", gaps, gaps)


def relative_error(truth: Array, pred: Array, floor: float = 0.0) -> Values:
    sizes = np.abs(truth, dtype=np.float64)
    errors = np.subtract(truth, pred, dtype=np.float64)
    errors /= np.maximum(sizes, floor, out=sizes) if floor else sizes
    return np.abs(errors, out=errors)
