"""Loops over a matrix with a score for each class."""

from math import exp, inf, log

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel


@kernel
def softmax_and_odds(logits: Array, chances: Array, log_odds: Array) -> None:
    """Each class's probability, and its log odds against the rest of its row.

    Terms are relative to the runner-up, so the leader's odds are exact however far ahead it is.
    """
    terms = np.empty(logits.shape[1])
    for row in range(len(logits)):
        leader, highest, second = 0, -inf, -inf
        for code in range(len(terms)):
            logit = np.float64(logits[row, code])
            if logit > highest:
                leader = code
            highest, second = max(highest, logit), max(second, min(highest, logit))
        rest = 0.0
        for code in range(len(terms)):
            terms[code] = 0.0 if code == leader else exp(logits[row, code] - second)
            rest += terms[code]
        scale = exp(second - highest)
        total = 1 + scale * rest
        for code in range(len(terms)):
            if logits[row, code] == highest:
                chances[row, code] = 1 / total
                log_odds[row, code] = highest - second - log(rest)
            else:
                term = scale * terms[code]
                chances[row, code] = term / total
                log_odds[row, code] = logits[row, code] - highest - log(total - term)


@vector_kernel
def places_of_truth(truth: Array, score: Array, out: Array) -> None:
    """How many classes come before each row's true one. Of tied classes, the later is first."""
    for row in range(len(truth)):
        scores, own = score[row], score[row, truth[row]]
        earlier, later = scores[: truth[row]], scores[truth[row] + 1 :]
        ahead = 0
        for place in range(len(earlier)):
            ahead += earlier[place] > own
        for place in range(len(later)):
            ahead += later[place] >= own
        out[row] = ahead
