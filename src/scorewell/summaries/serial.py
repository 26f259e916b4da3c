"""How much the variance of a sum grows when its terms follow one another in time.

The long-run variance is the mean square of the series' slowest cosine terms, which is read against
Student's t with a degree of freedom for each (Lazarus, Lewis, Stock and Watson, 2018). The longer
the series remembers, the fewer are used. The constants were chosen by simulation, on other
generators than those of `benchmarks.dependence`.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc, ndtr

from scorewell.aliases import Array

FEWEST_PERIODS = 8
"""With fewer, nothing could show that periods follow one another."""
LONGEST_LAG = 200
MEMORY_LEVEL = 0.05
"""Over all lags, of the correlations from which a series' memory is read."""
TERMS_PER_MEMORY = 0.3
"""Cosine terms for each stretch of the series that is as long as its memory."""
LEAST_CAP, CAP_PER_ROOT = 4, 0.3
"""The terms are capped by the root of the periods, since a faint long memory is hard to see."""
DOUBTFUL, DOUBTFUL_TERMS = 0.1, 2
"""A tie that passes its test by less than this factor gets this many times the terms."""
FEWEST_TERMS = 3
EMPTY = 1e-24
"""A period that has less than this part of the largest sum of squares has no rows."""


class Tie(IntEnum):
    """How far in time rows are alike."""

    NONE = 0
    WITHIN_PERIODS = 1
    PERHAPS_ACROSS = 2
    ACROSS_PERIODS = 3


class Levels(NamedTuple):
    """Of the tests for each tie."""

    within: float
    across: float


OF_ERRORS = Levels(within=0.14, across=0.06)
"""For the rows' errors, which show a tie best. They are lax: a miss costs more than an alarm."""
OF_ANY_SERIES = Levels(within=0.02, across=0.01)
"""For a series that has a tie of its own. An alarm here comes with too large a variance."""


class LongRun(NamedTuple):
    """By series. With no tie, the variances are 0 and `terms` is infinite."""

    variance: Array
    within: Array
    """The part of it that lies within the columns, and so within clusters if they are those."""
    terms: Array
    """How many independent terms measure it."""


def tie_of(errors: Array) -> Tie:
    """What any of a few kinds of error shows. They are laid out like the cells of `long_run`."""
    levels = Levels(OF_ERRORS.within / len(errors), OF_ERRORS.across / len(errors))
    ties = (_Series(cells).ties(levels).max() for _, cells, _ in _by_length(errors))
    return Tie(max(ties, default=Tie.NONE))


def long_run(cells: Array, known: Tie) -> LongRun:
    """Of the sum of each series' cells, which have the axes (series, period, column) and mean 0."""
    found = LongRun(np.zeros(len(cells)), np.zeros(len(cells)), np.full(len(cells), np.inf))
    for which, part, scale in _by_length(cells):
        series = _Series(part)
        ties = np.maximum(series.ties(OF_ANY_SERIES), known)
        own, tied = series.long_run(ties), ties > Tie.NONE
        found.variance[which] = own.variance * scale * tied
        found.within[which] = own.within * scale * tied
        found.terms[which] = np.where(tied, own.terms, np.inf)
    return found


def _by_length(cells: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Series that fill equally many periods: which they are, those periods, and their scale."""
    squares = np.einsum("spc,spc->sp", cells, cells)
    filled = squares > EMPTY * squares.max(1, keepdims=True)
    lengths = filled.sum(1)
    for length in np.unique(lengths[lengths > 1]).tolist():
        which = lengths == length
        part = cells[filled & which[:, None]].reshape(-1, length, cells.shape[2])
        scale = squares[which].sum(1)
        yield which, part / np.sqrt(scale)[:, None, None], scale


class _Series:
    """Series whose cells' squares sum to 1, which is the variance if the cells are independent."""

    def __init__(self, cells: Array) -> None:
        self.periods = periods = cells.shape[1]
        self.by_column = _cosine_terms(cells)
        self.power = (self.by_column.sum(2) ** 2).cumsum(1)
        """The running total of the squared terms, from the slowest."""
        self.lags = np.arange(1, max(1, min(periods // 3, LONGEST_LAG)) + 1)
        self.correlation, error = _autocorrelation(cells.sum(2), len(self.lags))
        # Short lags are the likeliest, so they get the largest shares of any level.
        self.p_by_lag = ndtr(-self.correlation / error) * self.lags * (1 / self.lags).sum()

    def ties(self, levels: Levels) -> Array:
        periods, total = self.periods, self.power[:, -1]
        ties = (chdtrc(periods - 1, total * periods) < levels.within).astype(np.intp)
        if periods >= FEWEST_PERIODS:
            slowest = 2 ** np.arange(1, periods.bit_length() - 1)
            share = np.minimum(self.power[:, slowest - 1] / np.maximum(total[:, None], 1e-300), 1)
            p_slow = betainc((periods - 1 - slowest) / 2, slowest / 2, 1 - share)
            p_value = np.minimum(p_slow.min(1), self.p_by_lag.min(1))
            ties[p_value < levels.across] = Tie.PERHAPS_ACROSS
            ties[p_value < levels.across * DOUBTFUL] = Tie.ACROSS_PERIODS
        return np.asarray(ties)

    def long_run(self, ties: Array) -> LongRun:
        """It is never less than if the periods were independent."""
        periods, correlation = self.periods, self.correlation
        memories = self.lags * (1 + correlation) / (1 - correlation)
        memory = np.where(self.p_by_lag < MEMORY_LEVEL, memories, 1).max(1)
        cap = LEAST_CAP + CAP_PER_ROOT * periods**0.5
        slow = np.minimum(TERMS_PER_MEMORY * periods / memory, cap)
        slow *= np.where(ties == Tie.PERHAPS_ACROSS, DOUBTFUL_TERMS, 1)
        slow = np.minimum(np.maximum(slow, FEWEST_TERMS), periods - 1).astype(np.intp)
        terms = np.where(ties > Tie.WITHIN_PERIODS, slow, periods - 1)
        last = np.arange(len(terms)), terms - 1
        measured = np.maximum(self.power[last] / terms, 1e-12)
        mean_square = np.maximum(measured, self.power[:, -1] / (periods - 1))
        freedom = np.minimum(terms * mean_square / measured, periods - 1)
        within = (self.by_column**2).sum(2).cumsum(1)[last] / terms
        return LongRun(mean_square * periods, within * periods, freedom)


def _cosine_terms(cells: Array) -> Array:
    """The orthonormal cosine transform along the periods, without its constant term."""
    periods = cells.shape[1]
    turn = np.exp(-0.5j * np.pi * np.arange(1, periods) / periods)[:, None]
    spectrum = np.fft.rfft(cells, 2 * periods, axis=1)[:, 1:periods]
    return np.asarray((spectrum * turn).real * (2 / periods) ** 0.5)


def _autocorrelation(sums: Array, lags: int) -> tuple[Array, Array]:
    """At each lag from 1, with its standard error if there is none from that lag on.

    The error is Bartlett's, or more where a few large values could meet by chance.
    """
    periods = sums.shape[1]
    centred = sums - sums.mean(1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
    spectra = np.abs(np.fft.rfft([centred, centred**2], 2 * periods)) ** 2
    correlation, of_squares = np.fft.irfft(spectra)[..., 1 : lags + 1]
    shorter = (correlation**2).cumsum(1) - correlation**2
    return correlation, np.sqrt(np.maximum((1 + 2 * shorter) / periods, of_squares))
