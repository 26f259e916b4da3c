"""Loops over scores. Sorted arrays ascend; `above[i]` is the weight of the values from `i` on."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel

_STRIDE = 8
"""How many values a search compares at once: a vector register's worth."""
_STRIP = 64
"""Rows that are transposed together."""
_ALL_BUT_SIGN = np.iinfo(np.int64).max
_SMALLEST = float(np.finfo(np.float64).smallest_subnormal)
_MOVES_FOR_A_ROW = 4
"""Mending an order with more moves than this is slower than sorting anew. A judgement."""


@kernel
def count_equal(codes: Array, code: int) -> int:
    """How many rows are of one class."""
    count = 0
    for i in range(len(codes)):
        count += codes[i] == code
    return count


@kernel
def split(codes: Array, code: int, values: Array, out: Array, inside: int, outside: int) -> int:
    """Copy one class's values up from `out[inside]`, and the others down from `out[outside]`.

    Returns the place after the last of the class.
    """
    for i in range(len(codes)):
        member = int(codes[i] == code)
        # Arithmetic picks the place: a branch on the class would be mispredicted.
        out[np.uint64(outside + (inside - outside) * member)] = values[i]
        inside += member
        outside -= 1 - member
    return inside


@kernel
def _row_mask(rows: int) -> int:
    """The low bits, enough of them to hold any row's number."""
    mask = 1
    while mask < rows:
        mask = 2 * mask + 1
    return mask


@kernel
def in_order_of_value(bits: np.int64) -> np.int64:
    """From a float's bits, a whole number that sorts as the float does. It is its own inverse."""
    return bits ^ _ALL_BUT_SIGN if bits < 0 else bits


@kernel
def pack_rows(values: Array, keys: Array) -> None:
    """Whole numbers that sort as the values do, but for low bits that hold each row's number.

    Sorting them is several times quicker than `argsort`.
    """
    mask = _row_mask(len(values))
    for row in range(len(values)):
        value = np.float64(values[row]) + 0.0  # The sum has no negative zero.
        key = in_order_of_value(np.float64(value).view(np.int64))
        keys[row] = ((_ALL_BUT_SIGN if np.isnan(value) else key) & ~mask) | row


@kernel
def unpack_rows(values: Array, keys: Array) -> bool:
    """Turn sorted keys into the order of the values, mending it where the lost bits mattered.

    Returns False, with the work half done, if too many values differ only in those bits.
    """
    mask, moves = _row_mask(len(values)), _MOVES_FOR_A_ROW * len(values)
    first_alike = shared_bits = 0
    for i in range(len(keys)):
        row, high_bits = keys[i] & mask, keys[i] & ~mask
        if high_bits != shared_bits:
            first_alike, shared_bits = i, high_bits
        place = i
        while place > first_alike and values[keys[place - 1]] > values[row]:
            keys[place] = keys[place - 1]
            place -= 1
        keys[place] = row
        moves -= i - place
        if moves < 0:
            return False
    return True


@kernel
def ranks_in_order(
    truth: Array, score: Array, weight: Array | None, keys: Array | None
) -> tuple[float, float, float, float] | None:
    """The fields of `Ranks`, from rows whose scores ascend or descend, or from their sorted keys.

    None as soon as a score is out of order or not finite, or a label is not 0 or 1.
    """
    rows, mask = len(score), _row_mask(len(score))
    place, step = (0, 1) if keys is None and score[0] > score[-1] else (rows - 1, -1)
    row = np.uint64(place if keys is None else keys[place] & mask)
    if not np.isfinite(np.float64(score[row])):
        return None
    tp = fp = fp_above = tied_positives = misordered = precision = 0.0
    for left in range(rows - 1, -1, -1):
        level, label = score[row], np.float64(truth[row])
        own = 1.0 if weight is None else np.float64(weight[row])
        if (label != 0) & (label != 1):
            return None
        tp += own * label
        tied_positives += own * label
        fp += own - own * label
        if left:
            place += step
            row = np.uint64(place if keys is None else keys[np.uint64(place)] & mask)
            if score[row] == level:
                continue
            if not score[row] < level:
                return None
        misordered += tied_positives * (fp + fp_above)
        precision += tied_positives * (tp / max(tp + fp, _SMALLEST))
        fp_above, tied_positives = fp, 0.0
    if not np.isfinite(np.float64(score[row])):
        return None
    return tp, fp, misordered / 2, precision


@kernel
def accumulate(order: Array, spare: Array, weight: Array) -> None:
    """Turn `weight` into `above` for values sorted by `order`.

    `spare` is scratch space, and may be the same memory as `order`.
    """
    for i in range(len(order)):
        spare[i] = weight[np.uint64(order[i])]
    total = 0.0
    for i in range(len(order) - 1, -1, -1):
        total += spare[i]
        weight[i] = total


@kernel
def _advance(values: Array, index: int, key: float) -> int:
    """The first place, from `index` on, whose value is not below `key`."""
    # Counting a stride at a time needs no branch on the data.
    while index + _STRIDE <= len(values):
        step = 0
        for offset in range(_STRIDE):
            step += values[np.uint64(index + offset)] < key
        index += step
        if step < _STRIDE:
            return index
    while index < len(values) and values[np.uint64(index)] < key:
        index += 1
    return index


@kernel
def _weight_from(above: Array | None, length: int, index: int) -> float:
    if above is None:
        return np.float64(length - index)
    return above[np.uint64(index)] if index < length else 0.0


@kernel
def weight_at_least(values: Array, above: Array | None, keys: Array, out: Array) -> None:
    """For each of the ascending `keys`, the weight of the values at or above it."""
    index = 0
    for i in range(len(keys)):
        index = _advance(values, index, keys[i])
        out[i] = _weight_from(above, len(values), index)


@kernel
def rank_sums(
    positives: Array,
    positive_above: Array | None,
    negatives: Array,
    negative_above: Array | None,
    start: int,
    stop: int,
    lower: int,
    higher: tuple[float, float],
) -> tuple[float, float]:
    """Over `positives[start:stop]`: the weight of misordered pairs, and the sum of precisions.

    A tie is half misordered. The range must not cut a run of equal scores, and `lower` is any
    count of negatives known to be below it. `higher` is the weight of positives and of negatives
    that outscore all of these.
    """
    positive_count, negative_count = len(positives), len(negatives)
    higher_positives, higher_negatives = higher
    misordered = precision = 0.0
    while start < stop:
        score = positives[np.uint64(start)]
        end = start + 1
        while end < stop and positives[np.uint64(end)] == score:
            end += 1
        lower = _advance(negatives, lower, score)
        fp = _weight_from(negative_above, negative_count, lower)
        while lower < negative_count and negatives[np.uint64(lower)] == score:
            lower += 1
        tp = _weight_from(positive_above, positive_count, start)
        weight = tp - _weight_from(positive_above, positive_count, end)
        tp, fp = tp + higher_positives, fp + higher_negatives
        misordered += weight * (
            fp + higher_negatives + _weight_from(negative_above, negative_count, lower)
        )
        if weight > 0:
            precision += weight * (tp / (tp + fp))
        start = end
    return misordered / 2, precision


@kernel
def level_contributions(starts: Array, tp: Array, fp: Array, rows: int, out: Array) -> None:
    """Fill the table of `Contributions` from curves of so many rows, which are end to end."""
    for ranking in range(len(starts) - 1):
        own = slice(starts[ranking], starts[ranking + 1])
        _along_curve(tp[own], fp[own], (tp[own][0] + fp[own][0]) / rows, out[own])


@kernel
def _along_curve(tp: Array, fp: Array, row: float, out: Array) -> None:
    """One ranking's part of the table, from the lowest threshold up.

    `out[level, side, sum]` is what a positive (side 0) or a negative (side 1) row at that level
    adds to the misordered pairs (sum 0) or the precisions (sum 1). `row` is a typical row's weight.
    """
    gain_from_positive = loss_from_negative = 0.0
    for level in range(len(tp)):
        is_last = level + 1 == len(tp)
        positives = tp[level] - (0.0 if is_last else tp[level + 1])
        negatives = fp[level] - (0.0 if is_last else fp[level + 1])
        flagged = tp[level] + fp[level]
        # A row also changes the precision of every positive that does not outscore it.
        per_pair = 1 / (flagged * max(flagged - row, row / 2))
        gain_from_positive += positives * fp[level] * per_pair
        loss_from_negative += positives * tp[level] * per_pair
        out[level, 0, 0] = fp[level] - negatives / 2
        out[level, 1, 0] = tp[0] - tp[level] + positives / 2
        out[level, 0, 1] = tp[level] / flagged + gain_from_positive - row * fp[level] * per_pair
        out[level, 1, 1] = -loss_from_negative


@kernel
def values_at_weights(
    values: Array, above: Array | None, rests: Array, slack: float, out: Array
) -> None:
    """For each of the `rests`, the value with that weight above it.

    It is the midpoint of those found with a `slack` share of the total weight more, and less.
    """
    if not len(values):
        raise IndexError("there are no values")
    total = float(len(values)) if above is None else above[0]
    margin = slack * total
    for i in range(len(rests)):
        both = 0.0
        for rest in (rests[i] + margin, rests[i] - margin):
            target = min(max(rest, margin), total - margin)
            low, high = 0, len(values) - 1  # The last place with the target's weight from it on.
            if above is None:
                low = high = min(max(high - int(target), 0), high)
            else:
                while low < high:
                    middle = (low + high + 1) // 2
                    low, high = (middle, high) if above[middle] >= target else (low, middle - 1)
            both += np.float64(values[low])
        out[i] = np.nan if np.isnan(rests[i]) else both / 2


@kernel
def transpose(matrix: Array, start: int, stop: int, out: Array) -> None:
    """Copy some rows to columns of `out`, in strips that stay in the cache."""
    for first in range(start, stop, _STRIP):
        for column in range(matrix.shape[1]):
            for row in range(np.uint64(first), np.uint64(min(first + _STRIP, stop))):
                out[column, row] = matrix[row, column]


@kernel
def curve_points(
    positives: Array,
    positive_above: Array | None,
    negatives: Array,
    negative_above: Array | None,
    each: int,
) -> tuple[Array, Array, Array]:
    """The distinct scores among `each` evenly spaced ones of either side, and the weight of the
    positives and of the negatives at or above them."""
    ours, theirs = min(each, len(positives)), min(each, len(negatives))
    scores = np.empty(ours + theirs, positives.dtype)
    tp, fp = np.empty(len(scores)), np.empty(len(scores))
    count = i = j = below_ours = below_theirs = 0
    while i < ours or j < theirs:
        at_ours = i * (len(positives) - 1) // max(1, ours - 1) if i < ours else len(positives)
        at_theirs = j * (len(negatives) - 1) // max(1, theirs - 1) if j < theirs else len(negatives)
        if j == theirs or (i < ours and positives[at_ours] <= negatives[at_theirs]):
            score, i = positives[at_ours], i + 1
        else:
            score, j = negatives[at_theirs], j + 1
        if count and score == scores[count - 1]:
            continue
        below_ours = _search(positives, below_ours, at_ours, score)
        below_theirs = _search(negatives, below_theirs, at_theirs, score)
        scores[count] = score
        tp[count] = _weight_from(positive_above, len(positives), below_ours)
        fp[count] = _weight_from(negative_above, len(negatives), below_theirs)
        count += 1
    return scores[:count], tp[:count], fp[:count]


@kernel
def _search(values: Array, low: int, high: int, key: float) -> int:
    """The first place whose value is not below `key`, which is known to be from `low` to `high`."""
    if high == low or values[high - 1] < key:
        return high
    return low + int(np.searchsorted(values[low:high], key))
