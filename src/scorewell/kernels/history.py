"""The loop that finds each row's earlier value."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel


@kernel
def look_back(
    known: Array, wanted: Array, length: int, regular: bool, lag: int, exact: bool, out: Array
) -> None:
    """For each wanted moment, the place of the known one that is `lag` before it, or -1.

    Both ascend, and each series has a run of `length` moments. A lag is in steps if the times are
    `regular`, and else in known moments.
    """
    steps, moments = (lag, 1) if regular else (1, lag)
    passed = np.searchsorted(known, wanted[0] - steps) if len(wanted) else 0
    start = end = 0
    for i in range(len(wanted)):
        latest = wanted[i] - steps
        while passed < len(known) and known[passed] <= latest:
            passed += 1
        if wanted[i] >= end:
            start = wanted[i] - wanted[i] % length
            end = start + length
        place = passed - moments
        found = place >= 0 and known[place] >= start
        out[i] = place if found and (known[place] == latest or not (exact and regular)) else -1
