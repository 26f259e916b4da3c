"""The highest score in each row."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.copies import copy_tops
from scorewell.kernels.threads import CHUNK, chunks, parallel_map


def top_places(scores: Array) -> Array:
    """As `argmax(1)`, for scores that have no gaps."""
    out = np.empty(len(scores), np.int32)
    parts = chunks(len(scores), max(1, CHUNK // scores.shape[1]))
    parallel_map(lambda rows: copy_tops(scores[rows], out, rows.start), parts)
    return out
