"""Loops over numbers."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel

_ANCHOR_ROWS = 16
"""Among about this many first rows, the heaviest is taken as the origin. It is a judgement."""


@vector_kernel
def count_outside(values: Array, low: float, high: float) -> int:
    """How many values are not within [low, high]. NaN is never within."""
    inside = 0
    for i in range(len(values)):
        inside += (values[i] >= low) & (values[i] <= high)
    return len(values) - inside


@kernel
def count_fractions(values: Array) -> int:
    """How many values are finite and not whole."""
    fractions = 0
    for i in range(len(values)):
        fractions += np.floor(values[i]) < values[i]
    return fractions


@vector_kernel
def weighted_sums(edges: Array, values: Array, weight: Array | None, out: Array) -> None:
    """For each segment: its weight, and the weighted sum of its values."""
    for segment in range(len(edges) - 1):
        total = weighted_sum = 0.0
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            row_weight = 1.0 if weight is None else np.float64(weight[i])
            total += row_weight
            weighted_sum += row_weight * np.float64(values[i])
        out[segment, 0] = total
        out[segment, 1] = weighted_sum


@vector_kernel
def error_sums(edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
    """For each segment, the fields of `Errors`. A value that is not finite spoils `squares`."""
    for segment in range(len(edges) - 1):
        start, stop = edges[segment], edges[segment + 1]
        if start == stop:
            continue
        # Moments are taken about a true value that carries weight, so they do not cancel.
        anchor = start
        if weight is not None:
            for i in range(start, stop):
                if weight[i] > weight[anchor]:
                    anchor = i
                if i > start + _ANCHOR_ROWS and weight[anchor] > 0:
                    break
        origin = np.float64(truth[anchor])
        total = under = over = squares = offsets = squared_offsets = 0.0
        largest_bits = np.int64(0)
        for i in range(np.uint64(start), np.uint64(stop)):
            row_weight = 1.0 if weight is None else np.float64(weight[i])
            residual = np.float64(truth[i]) - np.float64(pred[i])
            offset = np.float64(truth[i]) - origin
            total += row_weight
            under += row_weight * (residual if residual > 0 else 0.0)
            over += row_weight * (-residual if residual < 0 else 0.0)
            squares += row_weight * residual * residual
            offsets += row_weight * offset
            squared_offsets += row_weight * offset * offset
            # Sizes order as their bit patterns do, and an integer maximum is vectorised.
            bits = np.float64(abs(residual)).view(np.int64)
            largest_bits = bits if bits > largest_bits else largest_bits
        out[segment, 0] = stop - start
        out[segment, 1] = total
        out[segment, 2] = under
        out[segment, 3] = over
        out[segment, 4] = squares
        out[segment, 5] = offsets
        out[segment, 6] = squared_offsets
        out[segment, 7] = origin
        out[segment, 8] = np.int64(largest_bits).view(np.float64)


@kernel
def moved_moments(weight: float, offsets: float, squares: float, by: float) -> tuple[float, float]:
    """The sums of some offsets and of their squares, once each offset is larger `by` so much."""
    return offsets + weight * by, squares + by * (2 * offsets + weight * by)


@vector_kernel
def pool_errors(parts: Array, out: Array) -> None:
    """Add up the fields of `Errors`, from the axes (field, group, part) to (field, group).

    The origin is that of the part which is nearest the group's mean.
    """
    for group in range(parts.shape[1]):
        for field in range(5):
            total = 0.0
            for part in range(parts.shape[2]):
                total += parts[field, group, part]
            out[field, group] = total
        weights, origins, total = parts[1, group], parts[7, group], 0.0
        for part in range(len(weights)):
            total += weights[part] * origins[part] + parts[5, group, part]
        mean = total / max(out[1, group], 1e-300)  # It may have no rows.
        origin, nearest, largest = origins[0], np.inf, 0.0
        for part in range(len(weights)):
            if weights[part] > 0 and abs(origins[part] - mean) < nearest:
                origin, nearest = origins[part], abs(origins[part] - mean)
            if parts[8, group, part] > largest or np.isnan(parts[8, group, part]):
                largest = parts[8, group, part]
        offsets = squares = 0.0
        for part in range(len(weights)):
            moved = moved_moments(
                weights[part], parts[5, group, part], parts[6, group, part], origins[part] - origin
            )
            offsets += moved[0]
            squares += moved[1]
        out[5, group], out[6, group] = offsets, squares
        out[7, group], out[8, group] = origin, largest


@kernel
def errors_without_each(total: Array, parts: Array, out: Array) -> None:
    """Each group's `total` less each of its parts. The largest error is then unknown."""
    for group in range(parts.shape[1]):
        for field in range(5):
            for part in range(parts.shape[2]):
                out[field, group, part] = total[field, group] - parts[field, group, part]
        for part in range(parts.shape[2]):
            shift = parts[7, group, part] - total[7, group]
            offsets, squares = moved_moments(
                parts[1, group, part], parts[5, group, part], parts[6, group, part], shift
            )
            out[5, group, part] = total[5, group] - offsets
            out[6, group, part] = total[6, group] - squares
            out[7, group, part], out[8, group, part] = total[7, group], np.nan


@vector_kernel
def weight_below(
    edges: Array, truth: Array, pred: Array, weight: Array | None, limits: Array, out: Array
) -> None:
    """For each segment: its weight, and that of errors smaller than its limit. Ties count half."""
    for segment in range(len(edges) - 1):
        total, below, limit = 0.0, 0.0, limits[segment]
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            row_weight = 1.0 if weight is None else np.float64(weight[i])
            size = abs(truth[i] - pred[i])
            total += row_weight
            below += row_weight * (0.5 * (size < limit) + 0.5 * (size <= limit))
        out[0, segment], out[1, segment] = total, below


@vector_kernel
def trapezoids(x: Array, y: Array) -> tuple[float, int, int]:
    """The signed area under the points, and how often `x` rises and falls."""
    area = 0.0
    rises = falls = 0
    for i in range(len(x) - 1):
        width = np.float64(x[i + 1]) - np.float64(x[i])
        area += width * (np.float64(y[i]) + np.float64(y[i + 1]))
        rises += int(width > 0)
        falls += int(width < 0)
    return area / 2, rises, falls


@kernel
def relative_errors(truth: Array, pred: Array, floor: float, out: Array) -> None:
    """Each error as a fraction of its true value, or of `floor` if that is larger."""
    for i in range(len(truth)):
        size = abs(np.float64(truth[i]))
        out[i] = abs(np.float64(truth[i]) - np.float64(pred[i])) / (floor if size < floor else size)


@kernel
def day_and_hour_sums(
    counts: Array,
    design: Array,
    mean: Array,
    sizes: Array,
    day: Array,
    hour: Array,
    by_day: Array,
    by_hour: Array,
    squares: Array,
) -> None:
    """Add up each cell's `counts @ design - size * mean`: by day, by hour, and squared by size."""
    left = np.empty(len(mean))
    for cell in range(len(sizes)):
        if sizes[cell] <= 0:
            continue
        left[:] = 0
        for place in range(len(design)):
            count = counts[cell, place]
            if count != 0:
                for i in range(len(left)):
                    left[i] += count * design[place, i]
        size, own_day, own_hour = sizes[cell], by_day[day[cell]], by_hour[hour[cell]]
        for i in range(len(left)):
            value = left[i] - size * mean[i]
            own_day[i] += value
            own_hour[i] += value
            squares[i] += value * value / size


@kernel
def rating_sums(
    edges: Array, truth: Array, pred: Array, weight: Array | None, positions: Array, out: Array
) -> None:
    """For each segment, the fields of `Ratings`. The class codes are places in `positions`."""
    for segment in range(len(edges) - 1):
        total = truths = preds = products = distances = squares = 0.0
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            row_weight = 1.0 if weight is None else np.float64(weight[i])
            actual, predicted = positions[np.uint64(truth[i])], positions[np.uint64(pred[i])]
            total += row_weight
            truths += row_weight * actual
            preds += row_weight * predicted
            products += row_weight * actual * predicted
            distances += row_weight * abs(actual - predicted)
            squares += row_weight * (actual - predicted) ** 2
        out[segment, 0] = total
        out[segment, 1] = truths
        out[segment, 2] = preds
        out[segment, 3] = products
        out[segment, 4] = distances
        out[segment, 5] = squares
