"""The highest score in each row."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.copies import copy_tops
from scorewell.kernels.threads import CHUNK, chunks, parallel_map

MANY_SCORES = 32
"""From this many in a row, NumPy's vector instructions find the highest sooner than our loop."""


def top_places(scores: Array) -> Array:
    """As `argmax(1)`, for scores that have no gaps."""
    out = np.empty(len(scores), np.int32)

    def task(rows: slice) -> None:
        if scores.shape[1] < MANY_SCORES:
            copy_tops(scores[rows], out, rows.start)
        else:
            out[rows] = scores[rows].argmax(1)

    parallel_map(task, chunks(len(scores), max(1, CHUNK // scores.shape[1])))
    return out
