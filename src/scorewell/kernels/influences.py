"""Loops of the jackknife, over arrays with the axes (group, unit).

Each would take dozens of NumPy calls, whose fixed cost is most of a small input's time.
"""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel


@kernel
def scale_and_centre(moves: Array, filled: Array, leverage: Array | None) -> None:
    """Turn the moves of the `filled` units into influences. A move that is NaN counts as none."""
    for group in range(len(moves)):
        units, total = 0, 0.0
        for unit in range(moves.shape[1]):
            units += filled[group, unit]
        for unit in range(moves.shape[1]):
            move = moves[group, unit]
            if np.isnan(move) or not filled[group, unit]:
                move = 0.0
            share = 1 / units if leverage is None else leverage[group, unit]
            moves[group, unit] = move * np.sqrt(1 - share)
            total += moves[group, unit]
        for unit in range(moves.shape[1]):
            moves[group, unit] -= filled[group, unit] * (total / units)


@vector_kernel
def moments(influence: Array, out: Array) -> None:
    """By group: the sum of squares, and those of the third and fourth powers at a length of 1."""
    for group in range(len(influence)):
        squares = thirds = fourths = 0.0
        for unit in range(influence.shape[1]):
            squares += influence[group, unit] ** 2
        length = np.sqrt(squares) if squares else 1.0
        for unit in range(influence.shape[1]):
            scaled = influence[group, unit] / length
            thirds += scaled**3
            fourths += scaled**4
        out[0, group], out[1, group], out[2, group] = squares, thirds, fourths
