"""The inner loop of the search for weak slices."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel


@kernel
def strongest_slice(
    sums: Array,
    sizes: Array,
    prices: Array,
    total: float,
    size_range: tuple[float, float],
    either_way: bool,
) -> tuple[float, int]:
    """The highest chi-squared less its price, and the first place that has it.

    Only slices of an allowed size count, and only those with a positive sum unless `either_way`.
    """
    smallest, largest = size_range
    best, top = -np.inf, 0
    for i in range(len(sums)):
        squared, spread = total * sums[i] ** 2, sizes[i] * (total - sizes[i])
        if squared <= (best + prices[i]) * spread:  # Nearly all are ruled out with no division.
            continue
        if smallest <= sizes[i] <= largest and (either_way or sums[i] > 0):
            merit = squared / spread - prices[i]
            if merit > best:
                best, top = merit, i
    return best, top
