"""Loops that cut a feature into bins, and join bins into coarser parts."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel

_BLOCK = 128
"""Codes that are compared in one go. A judgement that affects only speed."""


@kernel
def drop_repeats(ascending: Array, out: Array) -> int:
    """Put each value once at the start of `out`, which may be `ascending` itself; count them."""
    count = 0
    for value in ascending:
        if count == 0 or value != out[count - 1]:
            out[count] = value
            count += 1
    return count


@kernel
def spaced_finite(values: Array, step: int) -> Array:
    """A copy of the first finite value, and of each that is `step` finite values further."""
    out, count, to_skip = np.empty(len(values) // step + 1), 0, 0
    for value in values:
        if abs(value) < np.inf:
            if not to_skip:
                out[count], count, to_skip = value, count + 1, step
            to_skip -= 1
    return out[:count]


@kernel
def bin_edges(ascending: Array, out: Array) -> int:
    """Fill `out` with edges between the values, or with evenly spaced quantiles; count them.

    Quantiles are for values too many to keep apart. They are rounded to the first decimal place
    that is finer than a quarter of their least gap. Two values or fewer get no edges.
    """
    different = np.empty(len(ascending))
    count = drop_repeats(ascending, different)
    if count <= 2:
        return 0
    if count <= len(out) + 1:
        for edge in range(count - 1):
            out[edge] = different[edge]
        return count - 1
    for edge in range(len(out)):
        out[edge] = ascending[(edge + 1) * (len(ascending) - 1) // (len(out) + 1)]
    count = drop_repeats(out, out)
    gap = ascending[-1] - ascending[0]
    for edge in range(1, count):
        gap = min(gap, out[edge] - out[edge - 1])
    place = np.floor(np.log10(gap / 4))
    scale = 10.0 ** abs(place)  # It is exact, which its inverse would not be.
    for edge in range(count):
        value = out[edge]
        out[edge] = np.rint(value * scale) / scale if place < 0 else np.rint(value / scale) * scale
    return drop_repeats(out[:count], out)


@kernel
def bin_codes(values: Array, edges: Array, codes: Array, sizes: Array) -> None:
    """Add to `codes` how many edges each value exceeds, and count each code. NaN gets the last."""
    for edge in edges:
        for i in range(len(values)):
            codes[i] += values[i] > edge
    for i in range(len(values)):
        if np.isnan(values[i]):
            codes[i] = len(sizes) - 1
        sizes[codes[i]] += 1


@kernel
def even_bins(
    values: Array, weight: Array | None, low: float, high: float, codes: Array, weights: Array
) -> None:
    """Give each value the code of its bin, and add its weight to that bin's.

    The bins are of equal width from `low` to `high`. The first is for smaller values, and the last
    for larger ones and NaN.
    """
    last = len(weights) - 1.0
    scale = (last - 2) / max(high - low, 1e-300)
    for i in range(len(values)):
        place = (values[i] - low) * scale + 1
        place = place if place < last else last
        codes[i] = np.int32(place if place > 0 else 0.0)
    for i in range(len(values)):
        weights[codes[i]] += 1.0 if weight is None else weight[i]


@kernel
def nearest_steps(
    low: float, high: float, edges: Array, values: Array, weight: Array | None, out: Array
) -> None:
    """For each segment: the weight that is nearest to each even step from `low` to `high`."""
    last = out.shape[1] - 1.0
    step = (high - low) / last
    for segment in range(len(edges) - 1):
        for i in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            place = (values[i] - (low - step / 2)) / step
            place = min(place, last) if place > 0 else 0.0
            out[segment, np.uint32(place)] += 1.0 if weight is None else weight[i]


@kernel
def find_code(codes: Array, code: int, first: int, out: Array) -> int:
    """Fill `out` with the rows that have a code, numbered from `first`; count them.

    It must be as long as `codes`.
    """
    count, wanted = 0, np.uint16(code)
    for start in range(0, len(codes), _BLOCK):
        block = range(np.uint64(start), np.uint64(min(start + _BLOCK, len(codes))))
        found = False
        for i in block:  # This is vectorised, and for a rare code most blocks need no more.
            found |= codes[i] == wanted
        if found:
            for i in block:
                out[np.uint64(count)] = first + np.int64(i)
                count += codes[i] == wanted
    return count


@kernel
def join_bins(codes: Array, sizes: Array, most: int, fewest: int) -> tuple[Array, Array]:
    """Each row's part, given its bin; and each part's first and last bin.

    Neighbours are joined into at `most` so many parts of about equal size, unless that is 0. The
    last bin is never joined. Parts of under `fewest` rows share one more, which is not listed.
    """
    parts, spans = np.empty(len(sizes), np.intp), np.empty((len(sizes), 2), np.intp)
    last, scale = len(sizes) - 1, 1
    for code in range(last):
        scale += sizes[code]
    count = first = rows = before = 0
    for code in range(last + 1):
        rows += sizes[code]
        if most and code + 1 < last:
            middle = 2 * before + sizes[code]  # Doubled, to keep it whole.
            next_middle = middle + sizes[code] + sizes[code + 1]
            before += sizes[code]
            if middle * most // (2 * scale) == next_middle * most // (2 * scale):
                continue
        for joined in range(first, code + 1):
            parts[joined] = count if rows >= fewest else len(sizes)
        if rows >= fewest:
            spans[count, 0], spans[count, 1] = first, code
            count += 1
        first, rows = code + 1, 0
    of_row = np.empty(len(codes), np.uint8)
    for i in range(len(codes)):
        of_row[i] = min(parts[codes[i]], count)
    return of_row, spans[:count]
