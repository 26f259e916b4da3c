"""How the coefficients would vary between samples: classical, robust, clustered or in time.

A coefficient is a weighted sum of the targets, and the weights are called the rows' pulls on it.
A sandwich variance that rests on a few strong pulls is itself unsure, so each has its own degrees
of freedom, after Bell and McCaffrey (2002).
"""

from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from scorewell.aliases import Array
from scorewell.columns.rows import ROUNDING
from scorewell.kernels.leverage import allow_for_leverage
from scorewell.kernels.threads import chunks
from scorewell.results.fitting import Coefficient, Errors
from scorewell.summaries.periods import Timing
from scorewell.verbs.least_squares.solving import Solution

# These are judgements. `benchmarks.least_squares` measures the coverage that results.
SPREAD_LEVEL = 0.05
"""Of the test for unequal spread, over all the coefficients."""
LEAST_VARIANCE_RATIO = 1.1
"""A classical variance that is off by less costs a 95% interval about one point of coverage."""
LEAST_SEEN = 0.2
"""The share of a coefficient's variance that must show in the clusters' residuals. Less does when
it rests on a single cluster, which the fit then follows."""
FREEDOM_PER_TERM = 2
"""With less, a sandwich is too rough to invert for a test of all the terms at once."""
FULL_LEVERAGE = 1 - 1e-8
"""The fit passes through such a row, whatever its error."""
BATCH_VALUES = 1 << 20


class Uncertainty(NamedTuple):
    errors: Errors
    covariance: Array
    """Of the solution's effects."""
    freedom: Array
    """For each of the solution's directions, as are the next two."""
    growth: Array | float = 1.0
    """How many times larger the variance is for dependence in time."""
    shortfall: Array | float = 1.0
    """How many times too small the variance is on average. NaN if it cannot be measured."""


class JointTest(NamedTuple):
    statistic: float
    freedom: float
    p_value: float


def classical(solution: Solution) -> Uncertainty:
    count = len(solution.directions)
    covariance = solution.residual_variance * np.eye(len(solution.effects))
    return Uncertainty("classical", covariance, np.full(count, float(solution.df_residual)))


def _basis_and_pulls(solution: Solution, terms: Array) -> tuple[Array, Array]:
    """Some rows of Q, and their pulls scaled to a length of 1. The last axes are (term, row)."""
    basis = np.ascontiguousarray(solution.inverse.T @ terms)
    return basis, solution.directions @ basis


def robust(solution: Solution) -> tuple[Uncertainty, bool]:
    """HC3 (MacKinnon and White, 1985), and whether the residuals call for it."""
    spreads = np.square(solution.residuals) / (solution.residual_variance or 1.0)

    def sums(rows: slice, stack: Array) -> tuple[Array, Array]:
        basis, pulls = _basis_and_pulls(solution, stack)
        of_pulls = np.zeros((2, len(solution.directions)))
        allow_for_leverage(basis, pulls, spreads[rows], FULL_LEVERAGE, of_pulls)
        return (basis @ basis.swapaxes(1, 2)).sum(0), of_pulls

    covariances, of_pulls = zip(*solution.design.map_stacks(sums), strict=True)
    covariance, (ratios, fourths) = reduce(add, covariances), reduce(add, of_pulls)
    freedom = np.minimum(np.maximum(1 / fourths - 1, 1), solution.df_residual)
    found = Uncertainty("robust", covariance * solution.residual_variance, freedom)
    exact = solution.residual_variance**0.5 <= ROUNDING * np.abs(solution.pred).max()
    return found, not exact and _spread_matters(ratios, fourths, spreads)


def _spread_matters(ratios: Array, fourths: Array, spreads: Array) -> bool:
    """Whether the rows that pull hardest on some coefficient have larger errors than the rest.

    `ratios` are of the sandwich variances to the classical. With equal spread, each is close to a
    chi-squared over its degrees of freedom.
    """
    rows = len(spreads)
    mean = float(spreads.sum()) / rows
    if not mean:
        return False
    ratios = ratios / mean
    variances = float(np.square(spreads - mean).sum()) / rows / mean**2 * (fourths - 1 / rows)
    freedom = 2 / np.maximum(variances, 1e-12)
    clear = chdtrc(freedom, freedom * ratios) < SPREAD_LEVEL / len(ratios)
    return bool((clear & (ratios >= LEAST_VARIANCE_RATIO)).any())


def clustered(solution: Solution, codes: Array) -> Uncertainty:
    """Liang and Zeger's (1986) sandwich, with the usual factor for few clusters (CR1)."""
    count, clusters = len(solution.coefficients), int(codes.max()) + 1
    covariance = np.zeros((count, count))
    seen, squares = np.zeros((2, len(solution.directions)))
    for rows in _equal_clusters(codes, count):
        basis, pulls = (
            each.reshape(-1, *rows.shape).swapaxes(0, 1)
            for each in _basis_and_pulls(solution, solution.design.block(rows.ravel()))
        )
        sums = np.einsum("ctr,cr->ct", basis, solution.residuals[rows])
        covariance += sums.T @ sums
        fitted = pulls @ basis.swapaxes(1, 2)
        shown = np.einsum("ctr,ctr->ct", pulls, pulls) - np.einsum("ctu,ctu->ct", fitted, fitted)
        seen += shown.sum(0)
        squares += np.square(shown).sum(0)
    factor = clusters / (clusters - 1) * (len(codes) - 1) / solution.df_residual
    seen = np.where(seen >= LEAST_SEEN, seen, np.nan)
    freedom = np.clip(seen**2 / squares - 1, 1, clusters - 1)
    return Uncertainty("clustered", factor * covariance, freedom, shortfall=1 / (factor * seen))


def _equal_clusters(codes: Array, terms: int) -> Iterator[Array]:
    """The rows of several clusters of one size at a time, with the axes (cluster, row)."""
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes).tolist():
        own = starts[sizes == size]
        for part in chunks(len(own), max(1, BATCH_VALUES // (terms * max(terms, size)))):
            yield order[own[part, None] + np.arange(size)]


def in_time(solution: Solution, apart: Uncertainty, timing: Timing) -> Uncertainty:
    """Each variance grows to the long-run variance of its rows' influences, as a metric's does."""
    design = solution.design
    blocks = map(design.block, chunks(design.rows, design.block_rows))
    pulls = np.hstack([_basis_and_pulls(solution, block)[1] for block in blocks])
    growth, freedom = timing.effect(pulls * solution.residuals)
    errors: Errors = "clustered in time" if apart.errors == "clustered" else "robust in time"
    return apart._replace(errors=errors, growth=growth, freedom=np.minimum(apart.freedom, freedom))


def coefficients(solution: Solution, found: Uncertainty, confidence: float) -> list[Coefficient]:
    """The estimate in each direction, with Student's t interval and test."""
    directions, count = solution.directions, len(solution.coefficients)
    differences = directions[count:] @ solution.effects * solution.lengths[count:]
    values = np.concatenate([solution.coefficients, differences])
    variances = (directions @ found.covariance * directions).sum(1) * found.growth
    std_errors = np.sqrt(np.maximum(variances, 0)) * solution.lengths
    std_errors = np.where(np.isnan(found.shortfall), np.nan, std_errors)
    scales = std_errors * np.sqrt(found.shortfall)
    margins = stdtrit(found.freedom, 0.5 + confidence / 2) * scales
    with np.errstate(all="ignore"):
        p_values = 2 * stdtr(found.freedom, -np.abs(values / scales))
    columns = values, std_errors, values - margins, values + margins, p_values
    return list(map(Coefficient, *(column.tolist() for column in columns)))


def joint_test(solution: Solution, found: Uncertainty) -> JointTest | None:
    """Wald's test that the fit is a mere constant, or None if the errors cannot bear one.

    A sandwich is read against Hotelling's T², as it has few degrees of freedom to share out.
    """
    contrasts, count = solution.contrasts, len(solution.contrasts)
    if not count:
        return None
    effects = contrasts @ solution.effects
    if not solution.residual_variance:
        return JointTest(np.inf, solution.df_residual, 0.0)
    if found.errors == "classical":
        statistic = float(effects @ effects) / count / solution.residual_variance
        freedom = float(solution.df_residual)
        return JointTest(statistic, freedom, float(fdtrc(count, freedom, statistic)))
    terms = solution.slopes
    measured = float(1 / np.mean(1 / found.freedom[terms]))
    if np.isnan(measured) or (count > 1 and measured < FREEDOM_PER_TERM * count):
        return None
    scales = np.broadcast_to(found.growth * found.shortfall, found.freedom.shape)[terms]
    sizes, axes = np.linalg.eigh(contrasts @ found.covariance @ contrasts.T)
    if sizes[0] <= 1e-12 * sizes[-1]:  # Some group's targets are all the same.
        return None
    wald = float(np.sum((effects @ axes) ** 2 / sizes) / scales.mean())
    freedom = measured - count + 1
    statistic = wald / count * freedom / measured
    return JointTest(statistic, freedom, float(fdtrc(count, freedom, statistic)))
