"""Loops that check a batch as they copy it to `out[start:]`. Each says whether it was sound.

Arrays are flat unless it says otherwise. Sums stand in for branches, which would stop vector
instructions.
"""

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.compile import bare_kernel, kernel
from scorewell.kernels.ranks import in_order_of_value

_MANY_SCORES = 8
"""Fewer in a row do not fill a vector register."""
_LOWEST_KEY = np.int64(np.iinfo(np.int64).min)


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
    """The place of the first highest score in each row of floats, which must be finite."""
    width, faulty = np.int32(scores.shape[1]), False
    for row in range(scores.shape[0]):
        highest, top = _highest(scores, row), np.uint32(width - 1)
        for column in range(width):
            score = scores[row, column]
            top = min(top, np.uint32(column if score == highest else width))
            faulty |= not abs(score) < np.inf
        out[np.uint64(start + row)] = top
    return not faulty


@bare_kernel
def _highest(scores: Array, row: int) -> Values:
    """Vector instructions find the highest of whole numbers only, so many floats go by bits."""
    if scores.shape[1] < _MANY_SCORES:
        highest = scores[row, 0]
        for column in range(scores.shape[1]):
            highest = max(highest, scores[row, column])
        return highest
    key = _LOWEST_KEY
    for column in range(scores.shape[1]):
        key = max(key, in_order_of_value(np.float64(scores[row, column]).view(np.int64)))
    return scores.dtype.type(np.int64(in_order_of_value(key)).view(np.float64))
