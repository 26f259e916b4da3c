"""Errors that stand alone, beside those of rows with a like prediction."""

from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, pdtrc

from scorewell.aliases import Array
from scorewell.checks.base import Check, Evidence
from scorewell.checks.spread import spread_of
from scorewell.columns.rows import ROUNDING, Rows
from scorewell.errors import plural
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map
from scorewell.summaries.errors import total_errors
from scorewell.summaries.of_amounts import ERRORS, SORTED_RESIDUALS, Quantiles
from scorewell.wording import number, percent, read_back

FAR = 4.5
"""How many robust standard deviations from the median make an outlier."""
FAR_IN_LOGS = 3.5
"""The same for the logarithms of skewed amounts, on which a tenfold mistake is a short step."""
NORMAL_SPANS = 6.48
"""The standard deviations that the middle 95% and the middle 80% of a normal span together."""
LEAST_SHARE = 0.08
"""Of the squared error, that outliers must make up."""
LEAST_SURPLUS = 4
"""Far rows must be this many times those expected, as a fitted tail is only roughly right."""
FEWEST_ROWS = 30
NAMED_ROWS = 5
MOST_SUSPECTS = 20_000
"""Only this many of the largest errors on each side are looked at, as the rest count for little."""
LEAST_SIGMA = 0.45
"""For sparse amounts, whose few ones and twos do not show how often a three is due."""
TAIL_ROWS, TAIL_SHARES = 40, (0.025, 0.125)
"""A tail is continued from the quantile that has this many rows beyond it, within these shares."""
WILD = 10
"""A prediction of a skewed amount is wild if it is this many times the largest true value."""

_SHARES = np.array([0.025, 0.1, 0.5, 0.9, 0.975])


class Far(NamedTuple):
    """Rows whose errors are far out."""

    places: Array
    expected: Array
    """For each, how many rows would be as far out by chance."""
    limit: float | None = None
    """The size of error that sets them apart, if one size does."""


def _outliers(evidence: Evidence) -> Iterator[str]:
    """Outliers are more far rows than even a heavy tail explains."""
    rows, spread = evidence.held.rows, evidence.once(spread_of)
    if len(rows) < FEWEST_ROWS or not spread.shows_shape:
        return
    far = _far_in_logs(evidence) if spread.skewed else _far_in_size(evidence)
    if far is None or not len(far.places):
        return
    expected = np.sort(far.expected)
    counts = {1, len(expected), (len(expected) + 1) // 2}
    surplus = [count for count in counts if count >= LEAST_SURPLUS * expected[count - 1]]
    chance = min((pdtrc(count - 1, expected[count - 1]) for count in surplus), default=1)
    if chance >= evidence.level(OUTLIERS.code) / len(counts):
        return
    if _squares(rows.take(far.places)) >= LEAST_SHARE * _squares(rows):
        yield _describe(far, evidence)


def _far_in_size(evidence: Evidence) -> Far | None:
    """Against an exponential tail on each side, with the errors scaled if their spread varies."""
    rows, spread = evidence.held.rows, evidence.once(spread_of)
    if spread.even:
        (ordered,) = Quantiles.of(evidence.summaries, SORTED_RESIDUALS).groups
        quantiles, rounding = ordered.quantile(_SHARES), np.abs(rows.truth[:1000]).max()
    else:
        quantiles, rounding = _quantiles(spread.residuals / spread.size(spread.rows)), 1
    lowest, low, median, high, highest = quantiles.tolist()
    if high - low <= ROUNDING * rounding:
        return None
    limit = FAR * (highest - lowest + high - low) / NORMAL_SPANS
    places = _outside(rows, median - limit, median + limit) if spread.even else _suspects(evidence)
    if not len(places):
        return None
    some = rows.take(places)
    sizes = np.abs(some.residuals() / (1 if spread.even else spread.size(some)) - median)
    places, sizes = places[sizes > limit], sizes[sizes > limit]
    # The tail holds 5% of the rows beyond `edge`, and has thinned four times since the 80% span.
    edge = max(highest - median, median - lowest)
    decay = _doubt(len(rows)) * max(highest - high, low - lowest, 1e-9 * edge) / log(4)
    expected = 0.05 * len(rows) * np.exp(-(sizes - edge) / decay)
    return Far(places, expected, limit + abs(median) if spread.even else None)


def _far_in_logs(evidence: Evidence) -> Far | None:
    """Against a lognormal tail, which is heavier than a Poisson, gamma or Tweedie one.

    Zeros say nothing of how large an amount can be, so only the other rows are used.
    """
    rows, spread = evidence.held.rows, evidence.once(spread_of)
    known = spread.some_positive
    truth, keys = spread.rows.truth[known], [key[known] for key in spread.own_keys]
    root = spread.curve_among(known, np.sqrt(truth))  # Roots are steadier than the amounts.

    def logs_of(rows: Rows, keys: list[Array]) -> Array:
        """Over the usual amount that is not zero, which cannot lie far below the prediction."""
        usual = np.hypot(root.at(keys) ** 2, rows.task.loss_input(rows))
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(np.abs(rows.truth) / usual))

    logs = logs_of(spread.rows.take(known), keys)
    middle = logs.mean()
    logs -= middle
    above = logs > 0
    scatter = spread.curve_among(known[above], logs[above])
    tail = np.clip(TAIL_ROWS / len(known), *TAIL_SHARES)
    shares = 1 - tail * np.array([4, 1])
    high, highest = _quantiles(logs / scatter.at(keys), shares)
    slope = _doubt(len(known)) * (highest - high) / np.ptp(ndtri(shares))

    places = _suspects(evidence)
    some = rows.take(places)
    keys = spread.keys(some)
    scale = scatter.at(keys)
    sigma = np.maximum(slope * scale, LEAST_SIGMA if spread.sparse else ROUNDING)
    scores = ndtri(shares[1]) + (logs_of(some, keys) - middle - highest * scale) / sigma
    scores[some.task.loss_input(some) > WILD * spread.rows.truth.max()] = np.inf
    far = scores > FAR_IN_LOGS
    return Far(places[far], len(rows) * np.mean(spread.rows.truth > 0) * ndtr(-scores[far]))


def _doubt(rows: int) -> float:
    """How many times longer a tail may be than that many rows show."""
    return float(1 + 4 / rows**0.5)


def _quantiles(values: Array, shares: Array = _SHARES) -> Array:
    return np.asarray(np.sort(values)[np.rint(shares * (len(values) - 1)).astype(int)])


def _suspects(evidence: Evidence) -> Array:
    rows = evidence.held.rows
    if len(rows) <= 2 * MOST_SUSPECTS:
        return np.arange(len(rows))
    (ordered,) = Quantiles.of(evidence.summaries, SORTED_RESIDUALS).groups
    share = MOST_SUSPECTS / len(rows)
    return _outside(rows, *ordered.quantile(np.array([share, 1 - share])))


def _outside(rows: Rows, low: float, high: float) -> Array:
    """The places of the rows whose residuals are below `low` or above `high`."""

    def in_part(part: slice) -> Array:
        residuals = rows.take(part).residuals()
        (places,) = ((residuals < low) | (residuals > high)).nonzero()
        return np.asarray(places + part.start)

    return np.concatenate(parallel_map(in_part, chunks(len(rows), SMALL_CHUNK)))


def _describe(far: Far, evidence: Evidence) -> str:
    """In terms of rows that the reader can pick out: those beyond a size of error, or by name."""
    held, summaries = evidence.held, evidence.summaries
    rows, places = held.rows, far.places
    by_size = far.limit is not None and len(rows) == len(summaries)
    if by_size:
        limit = read_back(number(far.limit))  # As it is printed.
        beyond = _outside(rows, -limit, limit)
        by_size = 2 * len(beyond) > len(places)
        places = beyond if by_size else places
    worst = places[np.argsort(-np.abs(rows.take(places).residuals()), kind="stable")][:NAMED_ROWS]
    names = ", ".join(held.place(int(row)) for row in worst)
    counted = rows.take(places if by_size else worst)
    squares = total_errors(
        counted.truth, rows.task.loss_input(counted), summaries.sampling.scaled(counted.weight)
    ).squares
    share = percent(float(squares) / summaries.total(ERRORS).squares.item())
    makes = "makes" if len(counted) == 1 else "make"
    if by_size:
        subject = f"{plural(len(counted), 'row')} with an error beyond {number(far.limit)}"
        figures = f"{subject} {makes} up {share} of the squared error (worst: {names})."
    else:
        truth, pred = counted.truth[0], rows.task.loss_input(counted)[0]
        subject = "One row" if len(worst) == 1 else f"Just {len(worst)} of them"
        figures = (
            f"{subject} {makes} up {share} of the squared error (worst: {names}). At "
            f"{held.place(int(worst[0]))}, the true value is {number(truth)} and the prediction "
            f"{number(pred)}."
        )
    return (
        f"A few errors are far larger than is usual for such rows. {figures} Check those rows "
        "for mistakes in the data."
    )


def _squares(rows: Rows) -> float:
    assert rows.pred is not None
    return float(total_errors(rows.truth, rows.pred, rows.weight).squares)


OUTLIERS = Check(
    "outliers",
    "warning",
    "A few errors are very large",
    _outliers,
    10,
    shown_in=("qq",),
    metrics=("max_error",),
)
