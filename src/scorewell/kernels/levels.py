"""The loop that sets outcomes against their predicted quantiles."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import vector_kernel

_BLOCK = 512
"""Rows whose quantiles are laid out level by level, so that vector registers can take them."""


@vector_kernel
def quantile_sums(
    levels: Array,
    partners: Array,
    edges: Array,
    truth: Array,
    pred: Array,
    weight: Array | None,
    out: Array,
) -> None:
    """Add up, for each segment and level, the fields of `LevelTotals`.

    A level's range runs from its own quantile up to that of its partner.
    """
    count = len(levels)
    block = np.empty((count, _BLOCK + 8))  # Lines a power of 2 apart would share cache slots.
    filled = np.uint64(0)
    for segment in range(len(edges) - 1):
        for first in range(edges[segment], edges[segment + 1], _BLOCK):
            start, rows = np.uint64(first), np.uint64(min(_BLOCK, edges[segment + 1] - first))
            if pred.strides[0] or filled < rows:  # A constant's rows are all the same one.
                filled = rows
                for i in range(rows):
                    for level in range(np.uint64(count)):
                        block[level, i] = pred[start + i, level]
            for level in range(count):
                own, partner = np.uint64(level), np.uint64(partners[level])
                following = np.uint64(min(level + 1, count - 1))
                total = shortfall = excess = below = reached = inside = covered = crossed = 0.0
                for i in range(rows):
                    row_weight = 1.0 if weight is None else weight[start + i]
                    outcome, low, high = truth[start + i], block[own, i], block[partner, i]
                    total += row_weight
                    shortfall += row_weight * (outcome - low if outcome > low else 0.0)
                    excess += row_weight * (low - outcome if outcome < low else 0.0)
                    below += row_weight * (outcome < low)
                    reached += row_weight * (outcome <= low)
                    inside += row_weight * ((low < outcome) & (outcome < high))
                    covered += row_weight * ((low <= outcome) & (outcome <= high))
                    crossed += row_weight * (low > block[following, i])
                out[segment, 0, level] += total
                out[segment, 1, level] += levels[level] * shortfall + (1 - levels[level]) * excess
                out[segment, 2, level] += excess - shortfall
                out[segment, 3, level] += below
                out[segment, 4, level] += reached
                out[segment, 5, level] += inside
                out[segment, 6, level] += covered
                out[segment, 7, level] += crossed
