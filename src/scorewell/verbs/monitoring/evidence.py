"""Decides which windows have changed, within one budget of false alarms for the whole run."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from scorewell.aliases import Array

# These are judgements. benchmarks/alarms.py measures the false and missed alarms that result.
FALSE_ALARM = 0.05
"""The chance of any false alarm, over all columns, metrics and windows."""
BUDGET_SHARES = {
    "performance": 0.3,
    "calibration": 0.1,
    "estimate": 0.05,
    "drift": 0.35,
    "quality": 0.15,
    "volume": 0.05,
}
"""How that chance is divided among the families of tests."""
EARLY_WINDOWS = 25
"""Half of the budget goes to this many first windows, and the rest lasts for ever."""
SPANS = (2, 4, 8, 16, 32)
"""How many recent windows are pooled, to catch a change that is too slow to show in one."""
SURE = 1.645
"""A change must matter even when it is this many of the days' and clusters' errors smaller."""


class Evidence(NamedTuple):
    """The outcome of one test in each window."""

    p_value: Array
    size: Array
    """The change as a multiple of the smallest that matters, so 1 or more deserves an alert."""
    direction: Array
    """A vector for each window that says where the change lies, to tell whether two agree."""


class Change(NamedTuple):
    """A window that raises an alert, with the sums of the `span` windows that show it."""

    window: int
    span: int
    sums: Array


def significance_levels(family: str, tests: int, windows: int) -> Array:
    """Each window's level for one of a family's `tests`. Later windows do not change it."""
    budget = FALSE_ALARM * BUDGET_SHARES[family] / max(tests, 1)
    # The terms k / (i (i + 1)), for i from k up, add up to 1.
    index = np.arange(windows) + EARLY_WINDOWS
    return budget * EARLY_WINDOWS / (index * (index + 1.0))


def changes(
    sums: Array, test: Callable[[Array], Evidence], level: Array, ready: Array
) -> Iterator[Change]:
    """Test each window that is `ready` alone, and then pooled with the windows before it.

    `sums` has a row for each window, and adding rows pools their windows. Half of a window's
    `level` goes to testing it alone, and the spans share the other half.
    """
    with np.errstate(all="ignore"):
        alone = test(sums)
        stands_out = ready & (alone.p_value < level / 2) & (alone.size >= 1)
        shortest_span = np.where(stands_out, 1, 0)  # Zero until a span shows a change.
        shown_by = sums.copy()

        # A window that stands out alone is not pooled, or a spike would echo after it has passed.
        poolable = np.where((ready & ~stands_out)[:, np.newaxis], sums, 0)
        running_totals = np.vstack([np.zeros_like(sums[:1]), poolable]).cumsum(axis=0)
        stops = np.arange(1, len(sums) + 1)
        starts = np.maximum(stops - np.array(SPANS)[:, np.newaxis], 0)
        by_span = running_totals[stops] - running_totals[starts]
        tested = (np.split(part, len(SPANS)) for part in test(by_span.reshape(-1, sums.shape[1])))
        for span, recent, *parts in zip(SPANS, by_span, *tested, strict=True):
            pooled = Evidence(*parts)
            clear = (pooled.p_value < level / 2 / len(SPANS)) & (pooled.size >= 1)
            new = ready & (shortest_span == 0) & clear & _agrees(alone, pooled)
            shortest_span[new] = span
            shown_by[new] = recent[new]
    for window in np.flatnonzero(shortest_span).tolist():
        yield Change(window, min(int(shortest_span[window]), window + 1), shown_by[window])


def _agrees(alone: Evidence, pooled: Evidence) -> Array:
    """Whether each window has itself moved at least half as far in the pooled direction."""
    overlap = (alone.direction * pooled.direction).sum(axis=-1)
    return np.asarray(overlap >= (pooled.direction**2).sum(axis=-1) / 2)


def span_phrase(change: Change) -> str:
    """The words that an alert adds when it rests on several windows."""
    return f" over the last {change.span} windows" if change.span > 1 else ""


def equal_shares_z(hits: Array, rows: Array, reference_hits: Array, reference_rows: Array) -> Array:
    """The likelihood-ratio test of a 2 by 2 table, with a continuity correction, as a z's size."""
    all_hits = hits + reference_hits
    expected_hits = rows * all_hits / (rows + reference_rows)
    expected_reference_hits = all_hits - expected_hits
    excess = np.sign(hits - expected_hits) * np.maximum(np.abs(hits - expected_hits) - 0.5, 0)
    cells = (
        (expected_hits, excess),
        (rows - expected_hits, -excess),
        (expected_reference_hits, -excess),
        (reference_rows - expected_reference_hits, excess),
    )
    # The floors keep rounding in an empty cell from making the logarithm infinite.
    deviance = 2 * sum(
        rel_entr(np.maximum(expected + shift, 0), np.maximum(expected, 1e-12))
        for expected, shift in cells
    )
    return np.asarray(np.sqrt(np.maximum(deviance, 0)))
