"""The loop behind robust standard errors."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import vector_kernel


@vector_kernel
def allow_for_leverage(basis: Array, pulls: Array, spreads: Array, full: float, out: Array) -> None:
    """Scale the `spreads` and the `basis` up for each row's leverage, as HC3 does.

    `basis` and `pulls` have the axes (block, term, row), and `spreads` are the squared residuals
    over their variance. A row of `full` leverage is given a spread of 1. To `out` are added each
    term's sums of the squared pulls times the spreads, and of the pulls' fourth powers.
    """
    size = basis.shape[2]
    scales = np.empty(size)
    for block in range(len(basis)):
        own = spreads[block * size : (block + 1) * size]
        for i in range(len(own)):
            scales[i] = 0.0
        for term in range(basis.shape[1]):
            for i in range(len(own)):
                scales[i] += basis[block, term, i] ** 2
        for i in range(len(own)):
            alone = scales[i] > full
            room = 1.0 if alone else 1 - scales[i]
            own[i] = 1.0 if alone else own[i] / room
            scales[i] = np.sqrt(own[i] / room)
        for term in range(basis.shape[1]):
            for i in range(len(own)):
                basis[block, term, i] *= scales[i]
        for term in range(pulls.shape[1]):
            ratio = fourths = 0.0
            for i in range(len(own)):
                square = pulls[block, term, i] ** 2
                ratio += square * own[i]
                fourths += square * square
            out[0, term] += ratio
            out[1, term] += fourths
