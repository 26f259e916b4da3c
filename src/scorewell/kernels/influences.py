"""Loops of the jackknife, over arrays with the axes (group, unit).

Each would take dozens of NumPy calls, whose fixed cost is most of a small input's time.
"""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel


@kernel
def scale_and_centre(value: Array, moves: Array, filled: Array, leverage: Array | None) -> None:
    """Turn the `moves`, which hold the values without each `filled` unit, into influences.

    A move that is NaN counts as none.
    """
    for group in range(len(moves)):
        units, total = 0, 0.0
        for unit in range(moves.shape[1]):
            units += filled[group, unit]
        for unit in range(moves.shape[1]):
            move = value[group] - moves[group, unit]
            if np.isnan(move) or not filled[group, unit]:
                move = 0.0
            share = 1 / units if leverage is None else leverage[group, unit]
            moves[group, unit] = move * np.sqrt(1 - share)
            total += moves[group, unit]
        for unit in range(moves.shape[1]):
            moves[group, unit] -= filled[group, unit] * (total / units)


@kernel
def all_within(influence: Array, limit: float) -> Array:
    """By group: whether no influence is larger in size than the `limit`."""
    within = np.empty(len(influence), np.bool_)
    for group in range(len(influence)):
        unit = 0
        while unit < influence.shape[1] and abs(influence[group, unit]) <= limit:
            unit += 1
        within[group] = unit == influence.shape[1]
    return within


@vector_kernel
def variations(influence: Array, units: Array, out: Array) -> None:
    """The fields of `Variation`, by group."""
    for group in range(len(influence)):
        squares = thirds = fourths = 0.0
        for unit in range(influence.shape[1]):
            squares += influence[group, unit] ** 2
        length = np.sqrt(squares) if squares else 1.0
        for unit in range(influence.shape[1]):
            scaled = influence[group, unit] / length
            thirds += scaled**3
            fourths += scaled**4
        most = units[group] - 1
        freedom = np.minimum(2 / np.maximum(fourths - 1 / units[group], 1e-12), most)
        out[0, group], out[1, group] = squares, np.sqrt(squares) * thirds
        out[2, group], out[3, group] = freedom, most


@kernel
def stabilised(centre: float, distance: float, low: float, high: float) -> float:
    """`centre + distance`, on a scale where the error depends little on the value."""
    if low == -np.inf and high == np.inf:
        return centre + distance
    if low == -np.inf or high == np.inf:
        end, way = (low, 1) if high == np.inf else (high, -1)
        gap = np.maximum(way * (centre - end), 0.0)
        return float(end + way * gap * np.exp(np.minimum(way * distance / gap, 20.0)))
    share = np.minimum(np.maximum((centre - low) / (high - low), 0.0), 1.0)
    angle = np.arcsin(np.sqrt(share)) + distance / (high - low) / np.sqrt(4 * share * (1 - share))
    return float(low + (high - low) * np.sin(np.minimum(np.maximum(angle, 0.0), np.pi / 2)) ** 2)


@kernel
def both_limits(
    by_group: Array,
    unseen_run: float,
    unseen_row: float,
    skewed_units: float,
    low: float,
    high: float,
    out: Array,
) -> None:
    """Each limit first moves part of a row its own way, then goes t standard errors further.

    The rows of `by_group` are the value, variance, skew, t, and an unseen row's fall and rise.
    """
    for group in range(by_group.shape[1]):
        value, variance = by_group[0, group], by_group[1, group]
        skew, quantile = by_group[2, group], by_group[3, group]
        for side in range(2):
            way, unseen = 2 * side - 1, unseen_run * by_group[4 + side, group]
            part = unseen_row * unseen
            step = np.maximum(part, skewed_units * way * skew)
            error = np.sqrt(variance + np.maximum(part * unseen, step * step))
            limit = stabilised(value + way * step, way * quantile * error, low, high)
            out[side, group] = np.fmax(limit, value) if side else np.fmin(limit, value)
