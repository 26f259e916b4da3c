"""One chance of a false alarm for every column, metric and look; and evidence that accumulates."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, rel_entr

from scorewell.aliases import Array

FALSE_ALARM = 0.05
SHARES = {"performance": 0.35, "estimate": 0.1, "drift": 0.35, "quality": 0.2}
PATIENCE = 25
"""Half of the budget goes to this many first windows, and the rest lasts for ever."""
SPANS = (2, 4, 8, 16, 32)


class Evidence(NamedTuple):
    """For each window: a p-value, and the change in units of the least that matters."""

    p_value: Array
    size: Array
    direction: Array
    """With a last axis: where the change lies, to tell whether two windows agree."""


class Change(NamedTuple):
    """A window that raises an alert, with the sums of the `span` windows that show it."""

    window: int
    span: int
    sums: Array


def levels(part: str, tests: int, windows: int) -> Array:
    """Each window's significance level. It does not depend on how many windows follow."""
    index = np.arange(windows) + PATIENCE
    return FALSE_ALARM * SHARES[part] / max(tests, 1) * PATIENCE / (index * (index + 1.0))


def changes(
    sums: Array, test: Callable[[Array], Evidence], level: Array, ready: Array
) -> Iterator[Change]:
    """Test each window's row of additive `sums` alone, and then with the windows before it."""
    with np.errstate(all="ignore"):
        own = test(sums)
        alone = ready & (own.p_value < level / 2) & (own.size >= 1)
        spans, pooled = alone.astype(int), sums.copy()
        # A window that stands out alone is left out, or a spike would echo after it has passed.
        totals = np.cumsum(np.vstack([0 * sums[:1], sums * (ready & ~alone)[:, None]]), 0)
        for span in SPANS:
            recent = totals[1:] - totals[np.maximum(np.arange(len(sums)) + 1 - span, 0)]
            found = test(recent)
            agrees = (own.direction * found.direction).sum(-1) >= (found.direction**2).sum(-1) / 2
            new = ready & (spans == 0) & agrees & (found.size >= 1)
            new &= found.p_value < level / 2 / len(SPANS)
            spans[new], pooled[new] = span, recent[new]
    for window in np.flatnonzero(spans).tolist():
        yield Change(window, min(int(spans[window]), window + 1), pooled[window])


def over(change: Change) -> str:
    return f" over the last {change.span} windows" if change.span > 1 else ""


def two_shares(hits: Array, rows: Array, reference_hits: Array, reference_rows: float) -> Array:
    """Two-sided p-values for equal shares: the likelihood ratio, with a continuity correction."""
    total = rows + reference_rows
    expected = rows * (hits + reference_hits) / total
    gap = np.sign(hits - expected) * np.maximum(np.abs(hits - expected) - 0.5, 0)
    others = hits + reference_hits - expected
    cells = (
        (expected, gap),
        (rows - expected, -gap),
        (others, -gap),
        (reference_rows - others, gap),
    )
    deviance = 2 * sum(
        rel_entr(np.maximum(mean + shift, 0), np.maximum(mean, 1e-12)) for mean, shift in cells
    )
    return np.asarray(2 * ndtr(-np.sqrt(np.maximum(deviance, 0))))
