"""Loops over class codes.

`edges` cut the rows into segments. Indexes are unsigned, which spares Numba's check for negative
ones. Products with a condition stand in for branches, which would stop vector instructions or be
mispredicted.
"""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel, vector_kernel

_BLOCK = 1024
"""Values that are binned together. At 8 KiB, they fit in any processor's fastest cache."""
_FEW_CODES = 12
"""Up to this many, a vector pass for each is the quicker way to count bytes. A judgement."""


@kernel
def count_ones(values: Array) -> int:
    """How many values are 1; or -1 if any is neither 0 nor 1."""
    ones = zeros = 0
    for i in range(len(values)):
        ones += values[i] == 1
        zeros += values[i] == 0
    return ones if ones + zeros == len(values) else -1


@kernel
def narrow(values: Array, most: int, out: Array) -> bool:
    """Copy values into bytes, and say whether they were all whole numbers from 0 to `most`."""
    changed = False
    for i in range(len(values)):
        code = np.int8(values[i]) if (values[i] >= 0) & (values[i] <= most) else np.int8(0)
        out[i] = code
        changed |= code != values[i]
    return not changed


@kernel
def count_codes(codes: Array, out: Array) -> None:
    """Count the rows with each code, from -1 up."""
    if codes.itemsize > 1 or len(out) > _FEW_CODES:
        for i in range(len(codes)):
            out[np.uint64(np.int64(codes[i]) + 1)] += 1
        return
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK]
        for place in range(len(out)):
            code, count = np.int8(place - 1), np.int16(0)  # Narrow, so a register holds many.
            for i in range(len(block)):
                count = np.int16(count + (block[i] == code))
            out[place] += count


@vector_kernel
def binary_cells(edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
    """For each segment: the weights of tp, fp, fn and tn, then the rows that are not all 0 or 1."""
    for segment in range(len(edges) - 1):
        rows = edges[segment + 1] - edges[segment]
        both = actual = predicted = valid = 0
        tp = fp = fn = tn = 0.0
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            is_positive, is_flagged = truth[i] == 1, pred[i] == 1
            valid += (is_positive | (truth[i] == 0)) & (is_flagged | (pred[i] == 0))
            if weight is None:
                both += is_positive & is_flagged
                actual += is_positive
                predicted += is_flagged
            else:
                row_weight = np.float64(weight[i])
                tp += row_weight * (is_positive & is_flagged)
                fp += row_weight * (is_flagged > is_positive)
                fn += row_weight * (is_positive > is_flagged)
                tn += row_weight * (not is_positive | is_flagged)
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
            row_weight = 1.0 if weight is None else np.float64(weight[i])
            actual, predicted = np.uint64(truth[i]), np.uint64(pred[i])
            wrong = np.uint64(actual != predicted)
            # A right row adds to its class's tp (index 0), and a wrong one to its fn (index 2).
            out[segment, wrong + wrong, actual] += row_weight
            out[segment, 1, predicted] += row_weight * wrong


@kernel
def count_ones_by_row(values: Array, out: Array) -> None:
    """How many values in each row of a 0/1 matrix are 1."""
    for i in range(len(values)):
        ones = 0
        for column in range(values.shape[1]):
            ones += values[i, column] == 1
        out[i] = ones


@kernel
def label_cells(edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array) -> None:
    """For each segment and column of two 0/1 matrices: the weights of tp, fp, fn and tn."""
    for segment in range(len(edges) - 1):
        cells = out[segment]
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            row_weight = 1.0 if weight is None else np.float64(weight[i])
            for column in range(truth.shape[1]):
                cells[np.uint64(3 - 2 * pred[i, column] - truth[i, column]), column] += row_weight


@vector_kernel
def matching_rows(
    edges: Array, truth: Array, pred: Array, weight: Array | None, out: Array
) -> None:
    """For each segment: the weight of the rows that two matrices share, and of the others."""
    for segment in range(len(edges) - 1):
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            differing = 0
            for column in range(truth.shape[1]):
                differing |= truth[i, column] ^ pred[i, column]
            out[segment, np.uint64(differing != 0)] += 1.0 if weight is None else weight[i]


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
        row_weight = 1.0 if weight is None else np.float64(weight[row])
        for column in range(truth.shape[1]):
            is_positive, is_flagged = truth[row, column] == 1, pred[row, column] == 1
            place = row if by_row else column
            out[0, place] += row_weight * (is_positive & is_flagged)
            out[1, place] += row_weight * (is_flagged > is_positive)
            out[2, place] += row_weight * (is_positive > is_flagged)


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
    """Like `dense_indicator_cells`, for the three arrays of each of two CSR matrices.

    `marks` is scratch space with a False for each column, and is left that way.
    """
    for row in range(len(truth_rows) - 1):
        row_weight = 1.0 if weight is None else np.float64(weight[row])
        actual = range(np.uint64(truth_rows[row]), np.uint64(truth_rows[row + 1]))
        for i in actual:
            marks[np.uint64(truth_columns[i])] = truth[i] == 1
        for i in range(np.uint64(pred_rows[row]), np.uint64(pred_rows[row + 1])):
            if pred[i] == 1:
                column = np.uint64(pred_columns[i])
                # A marked column is a tp (index 0), and any other an fp (index 1).
                cell = np.uint64(not marks[column])
                out[cell, np.uint64(row) if by_row else column] += row_weight
                marks[column] = False
        for i in actual:
            column = np.uint64(truth_columns[i])
            out[2, np.uint64(row) if by_row else column] += row_weight * marks[column]
            marks[column] = False


@kernel
def code_counts(edges: Array, codes: Array, out: Array) -> None:
    """For each segment, the rows with each code."""
    for segment in range(len(edges) - 1):
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            out[segment, np.uint64(codes[i])] += 1


@vector_kernel
def bin_counts(edges: Array, values: Array, cuts: Array, out: Array) -> None:
    """For each segment, a histogram of its values.

    A row of `out` has a bin up to each cut and one above the last, then the number of values that
    are not finite, then the sum of those that are.
    """
    bins, block = len(cuts) + 1, np.empty(_BLOCK)
    for segment in range(len(edges) - 1):
        # A block stays in the cache while each cut passes over it in vector steps.
        for start in range(edges[segment], edges[segment + 1], len(block)):
            size, finite, total = min(len(block), edges[segment + 1] - start), 0, 0.0
            for i in range(size):
                value = np.float64(values[np.uint64(start + i)])
                is_finite = abs(value) < np.inf
                block[i] = value if is_finite else np.inf
                finite += int(is_finite)
                total += value if is_finite else 0.0
            below_previous = 0
            for place in range(len(cuts)):
                cut, below = cuts[place], 0
                for i in range(size):
                    below += block[i] <= cut
                out[segment, place] += below - below_previous
                below_previous = below
            out[segment, bins - 1] += finite - below_previous
            out[segment, bins] += size - finite
            out[segment, bins + 1] += total


@vector_kernel
def count_edges_below(values: Array, edges: Array, out: Array) -> None:
    """Add to `out` how many of a few `edges` each value exceeds."""
    for edge in edges:
        for i in range(len(values)):
            out[i] += values[i] > edge
