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


@kernel
def means_within(values: Array, groups: Array, count: int, weight: Array) -> Array:
    """The weighted mean in each group. Rows of the group `count` are left out."""
    sums, weights = np.zeros(count + 1), np.zeros(count + 1)
    for i in range(len(groups)):
        sums[np.uint64(groups[i])] += weight[i] * values[i]
        weights[np.uint64(groups[i])] += weight[i]
    for group in range(count):
        sums[group] /= weights[group]
    return sums[:count]


@vector_kernel
def bend_terms(values: Array, farthest: float, out: Array) -> bool:
    """Three series: 1 for a gap, else 0; the values standardised, with 0 for a gap; and a square.

    That is of the second series, and is flat beyond `farthest`. Says whether there are gaps.
    """
    count = total = squares = 0.0
    for i in range(len(values)):
        known = abs(values[i]) < np.inf
        count += known
        total += values[i] if known else 0.0
    mean = total / count
    for i in range(len(values)):
        known = abs(values[i]) < np.inf
        out[0, i] = 0.0 if known else 1.0
        out[1, i] = values[i] - mean if known else 0.0
        squares += out[1, i] * out[1, i]
    deviation = np.sqrt(squares / count) if squares else 1.0
    for i in range(len(values)):
        out[1, i] /= deviation
        out[2, i] = min(out[1, i] * out[1, i], farthest * farthest)
    return count < len(values)


@kernel
def fit_line_then_curve(
    values: Array,
    feature: Array,
    groups: Array,
    count: int,
    weight: Array,
    farthest: float,
    negligible: float,
) -> tuple[float, float, Array]:
    """The values' sum of squares beside a line, and beside a curve; and what that leaves of them.

    The curve has all the feature's `bend_terms`, and a mean for each group.
    """
    series = np.empty((5, len(values)))
    has_gaps = bend_terms(feature, farthest, series[1:4])
    if not has_gaps:  # Their series is then all zeros, and would only cost time.
        series = series[1:]
    for i in range(len(values)):
        series[0, i], series[-1, i] = 1.0, values[i]
    sweep(series, len(series) - 2, weight, negligible)
    beside_line = sum_of_squares(series[-1], weight)
    centre_within(series[1:], groups, count, weight)
    sweep(series[1:], len(series) - 2, weight, negligible)
    return beside_line, sum_of_squares(series[-1], weight), series[-1]


@kernel
def explain_ones(terms: Array, negligible: float) -> tuple[float, int]:
    """The sum of squares that the series explain in a series of ones, and their rank.

    Here `negligible` is a part of the largest series' sum of squares.
    """
    count, length = terms.shape
    series, ones, largest = np.empty((count + 1, length)), np.empty(length), 0.0
    for i in range(length):
        series[count, i] = ones[i] = 1.0
    for term in range(count):
        for i in range(length):
            series[term, i] = terms[term, i]
        largest = max(largest, sum_of_squares(series[term], ones))
    rank = sweep(series, count, ones, negligible * largest)
    return max(length - sum_of_squares(series[count], ones), 0.0), rank


@vector_kernel
def lagged_products(series: Array, window: int) -> tuple[float, float, float]:
    """About the mean, each value is multiplied by the sum of the `window` values before it.

    Gives the sum of those products, that of their squares, and that of the values' squares.
    """
    mean = before = products = product_squares = squares = 0.0
    for i in range(len(series)):
        mean += series[i]
    mean /= len(series)
    for i in range(len(series)):
        value = series[i] - mean
        squares += value * value
        if i > window:
            products += value * before
            product_squares += (value * before) ** 2
        before += value - (series[i - window] - mean if i >= window else 0.0)
    return products, product_squares, squares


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


@kernel
def logs_at_knots(values: Array, bands: Array, knots: Array, farthest: float, out: Array) -> None:
    """The logarithm of each band's mean at its knot, carried on to one more knot at each end.

    There they follow the slope of all the bands, but move by no more than `farthest`.
    """
    count = len(knots) - 2
    sums, sizes = np.zeros(count), np.zeros(count)
    for i in range(len(values)):
        sums[bands[i]] += values[i]
        sizes[bands[i]] += 1
    middle = products = squares = 0.0
    for band in range(count):
        out[band + 1] = np.log(max(sums[band] / sizes[band], 1e-6))
        middle += knots[band + 1]
    middle /= count
    for knot in range(1, count + 1):
        products += (knots[knot] - middle) * out[knot]
        squares += (knots[knot] - middle) ** 2
    slope = products / squares if squares else 0.0
    out[0] = out[1] + min(max(slope * (knots[0] - knots[1]), -farthest), farthest)
    out[-1] = out[-2] + min(max(slope * (knots[-1] - knots[-2]), -farthest), farthest)
