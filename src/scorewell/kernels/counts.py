"""Loops over class codes."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel


@kernel
def count_ones(values: Array) -> int:
    """How many values are 1; or -1 if any is neither 0 nor 1."""
    ones = zeros = 0
    for i in range(len(values)):
        ones += values[i] == 1
        zeros += values[i] == 0
    return ones if ones + zeros == len(values) else -1


@vector_kernel
def binary_cells(edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
    """For each segment: the weights of tp, fp, fn and tn, then the rows that are not all 0 or 1."""
    for segment in range(len(edges) - 1):
        rows = edges[segment + 1] - edges[segment]
        both = actual = predicted = valid = 0
        tp = fp = fn = tn = 0.0
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            t, p = truth[i] == 1, pred[i] == 1
            valid += (t | (truth[i] == 0)) & (p | (pred[i] == 0))
            if weight is None:
                both += t & p
                actual += t
                predicted += p
            else:
                w = np.float64(weight[i])
                tp += w * (t & p)
                fp += w * (p > t)
                fn += w * (t > p)
                tn += w * (not t | p)
        if weight is None:
            tp, fp, fn = both, predicted - both, actual - both
            tn = rows - actual - fp
        out[segment, 0] = tp
        out[segment, 1] = fp
        out[segment, 2] = fn
        out[segment, 3] = tn
        out[segment, 4] = rows - valid


@kernel
def class_cells(edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
    """For each segment and class: the weights of tp, fp and fn."""
    for segment in range(len(edges) - 1):
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            w = 1.0 if weight is None else np.float64(weight[i])
            t, p = np.uint64(truth[i]), np.uint64(pred[i])
            wrong = np.uint64(t != p)
            out[segment, wrong + wrong, t] += w
            out[segment, 1, p] += w * wrong


@kernel
def add_pairs(truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
    """Add each row's weight to its cell of the confusion matrix."""
    for i in range(len(truth)):
        out[np.uint64(truth[i]), np.uint64(pred[i])] += 1.0 if weight is None else weight[i]
