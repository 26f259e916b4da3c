"""Logistic regression of outcomes on log odds, by Newton's method.

It is written here since importing `scipy.optimize` would add a fifth to a short run, and since the
same steps must run on sums that are gathered in passes over a large input.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from scorewell.aliases import Array

MOST_STEPS = 40
TOLERANCE = 1e-4
"""The error after a step is about its square, so the step that is this small is the last."""
NEAR_CERTAIN = 1e-6
"""How far from certain a probability of 0 or 1 is taken to be, as it has no log odds."""


class Slopes(NamedTuple):
    """The total log loss at some coefficients, minus its gradient, and its second derivatives."""

    loss: Array
    downhill: Array
    curvature: Array

    def step(self) -> Array:
        diagonal = np.eye(
            self.downhill.shape[-1]
        )  # A trace more there keeps it from being singular.
        solvable = self.curvature + diagonal * (1e-13 * self.curvature + 1e-100)
        return np.asarray(np.linalg.solve(solvable, self.downhill[..., None])[..., 0])


def bounded_log_odds(chance: Array) -> Array:
    return np.asarray(logit(np.clip(chance, NEAR_CERTAIN, 1 - NEAR_CERTAIN)))


def total_loss(odds: Array, hits: Array, rows: Array) -> Array:
    """Over a last axis of bins, each of which has log odds."""
    return np.asarray((rows * np.logaddexp(0, odds) - hits * odds).sum(-1))


def minimise(slopes_at: Callable[[Array], Slopes], start: Array) -> tuple[Array, Slopes]:
    """Coefficients that are one small step from the best, or NaN; and the slopes there.

    Any leading axes are of separate fits. A step that does not help is halved.
    """
    at, slopes = start, slopes_at(start)
    step = slopes.step()
    for _ in range(MOST_STEPS):
        moving = np.abs(step).max(-1, keepdims=True) > TOLERANCE
        if not moving.any():
            return at, slopes
        trial = np.where(moving, at + step, at)
        found = slopes_at(trial)
        worse = found.loss > slopes.loss * (1 + 1e-9)
        if worse.any():
            step = np.where(worse[..., None], step / 2, step)
        else:
            at, slopes, step = trial, found, found.step()
    return np.where(np.abs(step).max(-1, keepdims=True) > TOLERANCE, np.nan, at), slopes


def fit_bins(design: Array, odds: Array, hits: Array, rows: Array) -> tuple[Array, Array]:
    """The coefficients of the (term, bin) `design` that are best added to the log odds.

    They are NaN if there are none. With them comes the least loss that was found. Any leading axes
    of the hits and rows are of separate fits.
    """

    def slopes_at(coefficients: Array) -> Slopes:
        line = odds + coefficients @ design
        chance = expit(line)
        expected = rows * chance
        curvature = (design * (expected * (1 - chance))[..., None, :]) @ design.T
        return Slopes(total_loss(line, hits, rows), (hits - expected) @ design.T, curvature)

    at, slopes = minimise(slopes_at, np.zeros((*hits.shape[:-1], len(design))))
    return at + slopes.step(), slopes.loss
