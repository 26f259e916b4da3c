"""Loops that check a batch as they copy it to `out[start:]`. Each says whether it was sound.

Arrays are flat unless it says otherwise. Sums stand in for branches, which would stop vector
instructions.
"""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel


@kernel
def copy_numbers(values: Array, out: Array, start: int, lowest: float) -> bool:
    """They must be finite, and no less than `lowest`."""
    sound = 0
    for i in range(len(values)):
        out[np.uint64(start + i)] = values[i]
        sound += (values[i] >= lowest) & (values[i] < np.inf)
    return sound == len(values)


@kernel
def copy_labels(values: Array, out: Array, start: int, lowest: int, allowed: Array) -> bool:
    """They must be whole numbers for which `allowed[value - lowest]` is true."""
    for i in range(len(values)):
        value = values[i]
        if not lowest <= value < lowest + len(allowed):
            return False
        if int(value) != value or not allowed[np.uint64(int(value) - lowest)]:
            return False
        out[np.uint64(start + i)] = value
    return True


@kernel
def copy_tops(scores: Array, out: Array, start: int) -> bool:
    """The place of the first highest score in each row of a matrix, which must be finite."""
    finite = 0
    for row in range(scores.shape[0]):
        top, highest = 0, scores[row, 0]
        for column in range(scores.shape[1]):
            score = scores[row, column]
            finite += abs(score) < np.inf
            top = column if score > highest else top
            highest = score if score > highest else highest
        out[np.uint64(start + row)] = top
    return finite == scores.size
