"""Thresholds that are short to write, and that flag the same rows when they are typed back."""

from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from scorewell.aliases import Array
from scorewell.summaries.ranking import Ranking

_MOST_DIGITS = 17
"""So many tell any two floats apart."""


def shortest_between(cleared: Any, flagged: Any) -> float:
    """The shortest decimal above the score `cleared`, and not above the score `flagged`.

    `flagged` has the scores' own NumPy type, in which rows are compared with a threshold.
    """
    if cleared < 0 <= flagged:
        return 0.0
    written = Decimal(str(flagged))
    for digits in range(1, _MOST_DIGITS + 1):
        short = float(Context(digits, ROUND_FLOOR).plus(written))
        if cleared < np.result_type(flagged, short).type(short) <= flagged:
            return short
    return float(flagged)


def next_below(ranking: Ranking, scores: Array, whole: bool = True) -> Array:
    """The highest score under each of these, or minus infinity.

    Unless the ranking is `whole`, it has only some of the scores, and any may lie just below.
    """
    below = np.full(len(scores), -np.inf)
    for values, _ in ranking:
        places = values.searchsorted(scores)
        np.maximum(below, values[places - 1], out=below, where=places > 0)
    if whole:
        return below
    return np.where(below > -np.inf, np.nextafter(scores, -np.inf), below)


def shortened(threshold: float, scores: Array, whole: bool = True) -> float:
    """The shortest threshold that flags the same of these scores. `whole` is as above."""
    flagged = np.result_type(scores, 0.0).type(threshold)
    just_below, lower = np.nextafter(flagged, -np.inf), scores[scores < flagged]
    if not whole:
        return shortest_between(just_below, flagged)
    cleared = lower.max() if len(lower) else -np.inf
    if len(lower) == len(scores) and cleared == just_below:  # It was chosen to flag no row.
        flagged = max(flagged, (flagged + 1) / 2 if flagged < 1 else flagged + 1)
    return shortest_between(cleared, flagged)
