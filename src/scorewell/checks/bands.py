"""Counts and claims in bands of the prediction, since one row of them says almost nothing."""

import numpy as np

from scorewell.aliases import Array
from scorewell.columns.rows import Rows
from scorewell.results.diagnosis import Bands

MOST_BANDS = 10
NONZERO_IN_A_BAND = 30
"""On average. With fewer, a band's mean is mostly luck."""


def bands_of(rows: Rows, some_predictions: Array) -> Bands | None:
    """Of about as many rows each. None if there would be only one."""
    count = min(MOST_BANDS, int(np.count_nonzero(rows.truth)) // NONZERO_IN_A_BAND)
    ordered, predicted = np.sort(some_predictions), rows.task.loss_input(rows)
    codes = np.zeros(len(rows), np.uint8)
    for edge in set(ordered[np.arange(1, count) * len(ordered) // max(count, 1)].tolist()):
        codes += predicted > edge
    places, weight = codes.astype(np.intp), rows.weight
    totals = np.bincount(places, weight)
    filled = totals > 0
    if filled.sum() < 2:
        return None

    def means(values: Array) -> list[float]:
        sums = np.bincount(places, values if weight is None else values * weight)
        return list(map(float, sums[filled] / totals[filled]))

    return Bands(means(predicted), means(rows.truth), len(rows))
