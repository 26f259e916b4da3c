"""Loops over a matrix with a score for each class."""

from math import exp, inf

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel

_NO_CHANCE, _LEAST_TERM = -700.0, 1e-300
"""Lower terms count as zero. NumPy's exponential is slow where it underflows."""


@kernel
def against_runner_up(logits: Array, terms: Array, tops: Array) -> None:
    """Each logit less the second highest of its row; `tops` gets each row's highest and second.

    The leader's own term is that of no chance, so its odds are exact however far ahead it is.
    """
    for row in range(len(logits)):
        leader, highest, second = 0, -inf, -inf
        for code in range(logits.shape[1]):
            logit = np.float64(logits[row, code])
            leader = code if logit > highest else leader
            highest, second = max(highest, logit), max(second, min(highest, logit))
        for code in range(logits.shape[1]):
            terms[row, code] = max(logits[row, code] - second, _NO_CHANCE)
        terms[row, leader], tops[row, 0], tops[row, 1] = _NO_CHANCE, highest, second


@kernel
def softmax_and_others(logits: Array, terms: Array, tops: Array, chances: Array) -> None:
    """From the exponentials of those `terms`, which become the sum of all the other classes'."""
    for row in range(len(logits)):
        highest, rest = tops[row, 0], 0.0
        for code in range(logits.shape[1]):
            terms[row, code] = terms[row, code] if terms[row, code] > _LEAST_TERM else 0.0
            rest += terms[row, code]
        scale = exp(tops[row, 1] - highest)
        total = 1 + scale * rest
        for code in range(logits.shape[1]):
            leads = logits[row, code] == highest
            term = 1.0 if leads else scale * terms[row, code]
            chances[row, code] = term / total
            terms[row, code] = rest if leads else total - term


@kernel
def odds_against_others(logits: Array, others: Array, tops: Array, log_odds: Array) -> None:
    """`others` are the logarithms of those sums."""
    for row in range(len(logits)):
        highest, second = tops[row, 0], tops[row, 1]
        for code in range(logits.shape[1]):
            logit = logits[row, code]
            log_odds[row, code] = (
                logit - (second if logit == highest else highest) - others[row, code]
            )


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
