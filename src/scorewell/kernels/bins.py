"""Loops that cut a feature into bins, and join bins into coarser parts."""

import numpy as np

from scorewell.aliases import Array
from scorewell.kernels.compile import kernel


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
def readable_quantiles(ascending: Array, out: Array) -> int:
    """Fill `out` with evenly spaced quantiles, without repeats, and count them.

    They are rounded to the first decimal place that is finer than a quarter of their least gap.
    """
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
def join_bins(sizes: Array, most: int, fewest: int, parts: Array, spans: Array) -> int:
    """Give each bin its part, and each part its first and last bin; count the parts.

    Neighbours are joined into at `most` so many parts of about equal size, unless that is 0. The
    last bin is never joined. Parts of under `fewest` rows share one more, which is not counted.
    """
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
    for code in range(last + 1):
        parts[code] = min(parts[code], count)
    return count
