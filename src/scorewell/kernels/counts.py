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
        out[np.uint64(truth[i]), np.uint64(pred[i])] += 1 if weight is None else weight[i]


@kernel
def dense_indicator_cells(
    truth: Array, pred: Array, weight: Array | None, by_row: bool, out: Array
) -> None:
    """Add tp, fp and fn of two 0/1 matrices to the place of each column, or of each row."""
    for row in range(truth.shape[0]):
        w = 1.0 if weight is None else np.float64(weight[row])
        for column in range(truth.shape[1]):
            t, p = truth[row, column] == 1, pred[row, column] == 1
            place = row if by_row else column
            out[0, place] += w * (t & p)
            out[1, place] += w * (p > t)
            out[2, place] += w * (t > p)


@kernel
def sparse_indicator_cells(
    truth_rows: Array,
    truth_columns: Array,
    truth: Array,
    pred_rows: Array,
    pred_columns: Array,
    pred: Array,
    weight: Array | None,
    by_row: bool,
    marks: Array,
    out: Array,
) -> None:
    """The same for compressed rows. `marks` has a False for each column, and is left so."""
    for row in range(len(truth_rows) - 1):
        w = 1.0 if weight is None else np.float64(weight[row])
        actual = range(np.uint64(truth_rows[row]), np.uint64(truth_rows[row + 1]))
        for i in actual:
            marks[np.uint64(truth_columns[i])] = truth[i] == 1
        for i in range(np.uint64(pred_rows[row]), np.uint64(pred_rows[row + 1])):
            if pred[i] == 1:
                column = np.uint64(pred_columns[i])
                out[np.uint64(not marks[column]), np.uint64(row) if by_row else column] += w
                marks[column] = False
        for i in actual:
            column = np.uint64(truth_columns[i])
            out[2, np.uint64(row) if by_row else column] += w * marks[column]
            marks[column] = False


@kernel
def code_counts(edges: Array, codes: Array, out: Array) -> None:
    """For each segment, the rows with each code."""
    for segment in range(len(edges) - 1):
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            out[segment, np.uint64(codes[i])] += 1


@vector_kernel
def bin_counts(edges: Array, values: Array, cuts: Array, out: Array) -> None:
    """For each segment: the finite values up to each cut and above the last, the rest, the sum."""
    bins, block = len(cuts) + 1, np.empty(1024)
    for segment in range(len(edges) - 1):
        # A block stays in the cache while each cut passes over it in vector steps.
        for start in range(edges[segment], edges[segment + 1], len(block)):
            size, finite, total = min(len(block), edges[segment + 1] - start), 0, 0.0
            for i in range(size):
                value = np.float64(values[np.uint64(start + i)])
                known = abs(value) < np.inf
                block[i] = value if known else np.inf
                finite += int(known)
                total += value if known else 0.0
            before = 0
            for place in range(len(cuts)):
                cut, below = cuts[place], 0
                for i in range(size):
                    below += block[i] <= cut
                out[segment, place] += below - before
                before = below
            out[segment, bins - 1] += finite - before
            out[segment, bins] += size - finite
            out[segment, bins + 1] += total
