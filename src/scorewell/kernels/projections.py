"""Loops that take from some series of numbers what others explain. Each series is a row."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel


@kernel
def centre_within(series: Array, groups: Array, count: int, weight: Array) -> None:
    """Take from each value the weighted mean of its series in its group.

    Rows of the group `count`, which is one past the last, go with the first.
    """
    weights, means = np.zeros(count + 1), np.empty(count + 1)
    for i in range(len(groups)):
        weights[np.uint64(groups[i])] += weight[i]
    weights[0] += weights[count]
    for row in range(len(series)):
        for group in range(count + 1):
            means[group] = 0.0
        for i in range(len(groups)):
            means[np.uint64(groups[i])] += weight[i] * series[row, i]
        means[0] += means[count]
        for group in range(count):
            means[group] /= max(weights[group], 1e-300)
        means[count] = means[0]
        for i in range(len(groups)):
            series[row, i] -= means[np.uint64(groups[i])]


@vector_kernel
def sweep(series: Array, count: int, weight: Array, negligible: float) -> int:
    """Take each of the first `count` series out of all later ones (modified Gram-Schmidt).

    One that has no more than a `negligible` sum of squares left is passed over. The others are
    counted, which gives the rank.
    """
    rank = 0
    for first in range(count):
        basis, squares = series[first], 0.0
        for i in range(len(basis)):
            squares += weight[i] * basis[i] * basis[i]
        if squares <= negligible:
            continue
        rank += 1
        for later in range(first + 1, len(series)):
            target, product = series[later], 0.0
            for i in range(len(basis)):
                product += weight[i] * basis[i] * target[i]
            slope = product / squares
            for i in range(len(basis)):
                target[i] -= slope * basis[i]
    return rank


@vector_kernel
def sum_of_squares(values: Array, weight: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += weight[i] * values[i] * values[i]
    return total


@vector_kernel
def standard_line(values: Array, out: Array) -> None:
    """Two series: the values standardised, with 0 for a gap; and 1 for a gap, else 0."""
    count = total = squares = 0.0
    for i in range(len(values)):
        known = abs(values[i]) < np.inf
        count += known
        total += values[i] if known else 0.0
    mean = total / count
    for i in range(len(values)):
        known = abs(values[i]) < np.inf
        out[0, i] = values[i] - mean if known else 0.0
        out[1, i] = 0.0 if known else 1.0
        squares += out[0, i] * out[0, i]
    deviation = np.sqrt(squares / count) if squares else 1.0
    for i in range(len(values)):
        out[0, i] /= deviation


@vector_kernel
def add_broken_line(keys: Array, knots: Array, heights: Array, out: Array) -> None:
    """Add `np.interp(keys, knots, heights)` to `out`. With few knots, this is far quicker."""
    for i in range(len(keys)):
        out[i] += heights[0]
    for k in range(len(knots) - 1):
        start, width = knots[k], knots[k + 1] - knots[k]
        slope = (heights[k + 1] - heights[k]) / width if width > 0 else 0.0
        for i in range(len(keys)):
            out[i] += slope * min(max(keys[i] - start, 0.0), width)
