"""Values in order, with their weights: the summary behind quantiles and ranks."""

from collections.abc import Sequence
from math import isfinite
from typing import Literal, NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.ranks import (
    accumulate,
    pack_rows,
    unpack_rows,
    values_at_weights,
    weight_at_least,
)
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map, thread_count

THREADED = 1 << 15
"""Below this many values, waking a thread costs more than it saves. A judgement."""

WEIGHT_SLACK = 2.0**-36
"""Weights within this share of the total count as equal, so that rescaling them changes nothing."""

# These are judgements that affect only speed.
_FIRST_FEW = 64
"""Unsorted values nearly always show it within this many."""
_SPARSE_KEYS = 50
"""With this many values for each key, searching is quicker than walking through them."""
_UNEVEN_SHARE = 1.2
"""A piece may be this many times a thread's share before partitioning it is worth the time."""


class Ordered(NamedTuple):
    """Ascending values. `above[i]` is the weight from `i` on, or None if every weight is 1."""

    values: Array
    above: Array | None

    @property
    def weight(self) -> float:
        if self.above is None or not len(self.above):
            return float(len(self.values))
        return float(self.above[0])

    @property
    def finite(self) -> bool:
        """Whether every value is finite. Sorting leaves any NaN or infinity at an end."""
        return not len(self.values) or (isfinite(self.values[0]) and isfinite(self.values[-1]))

    def at_least(self, keys: Array) -> Array:
        """The weight at or above each of the ascending `keys`."""
        if len(keys) * _SPARSE_KEYS < len(self.values) and keys.dtype == self.values.dtype:
            places, count = self.values.searchsorted(keys), len(self.values)
            if self.above is None:
                return np.subtract(count, places, dtype=np.float64)
            return np.where(places < count, self.above.take(places, mode="clip"), 0)
        out = np.empty(len(keys))
        weight_at_least(self.values, self.above, keys, out)
        return out

    def quantile(self, share: Values) -> Values:
        """The value with `share` of the weight below it; between two values, their midpoint."""
        return self.at_weight((1 - share) * self.weight)

    def at_weight(self, rest: Values) -> Values:
        """The value with the weight `rest` above it; between two values, their midpoint."""
        rests = np.asarray(rest, np.float64)
        middles = np.empty(rests.shape)
        values_at_weights(self.values, self.above, rests.ravel(), WEIGHT_SLACK, middles.ravel())
        return middles[()]

    def holding(self, rest: Values) -> Values:
        """The place of the value at which the weight, counted from the top, reaches `rest`."""
        higher = np.intp(rest) if self.above is None else self.above[::-1].searchsorted(rest)
        return len(self.values) - 1 - higher

    def beyond(self, key: Values, side: Literal["left", "right"]) -> "Ordered":
        """The values from `key` on ("left"), or above it ("right")."""
        start = self.values.searchsorted(key, side)
        return Ordered(self.values[start:], None if self.above is None else self.above[start:])

    def next_above(self, value: float) -> float:
        """The next larger value, or the same if there is none."""
        larger = self.beyond(value, "right").values
        return float(larger[0]) if len(larger) else value

    def weights(self) -> Array:
        """Each value's own weight."""
        if self.above is None:
            return np.ones(len(self.values))
        return -np.diff(self.above, append=0)


def spaced(values: Array, most: int) -> Array:
    """At most `most` evenly spaced values, with the first and the last."""
    if len(values) <= most:
        return values
    return values[np.arange(most) * (len(values) - 1) // (most - 1)]


def order_values(values: Array, weight: Array | None) -> Ordered:
    """Sort `values` in place. The weights are copied."""
    weights = None if weight is None else [weight.astype(np.float64)]
    return order_in_place([values], weights)[0]


def sorted_with_order(numbers: Array) -> tuple[Array, Array | None]:
    """Whole numbers, which are overwritten, in order; and where each was, if any has moved."""
    if _ascending(numbers):
        return numbers, None
    lowest, place_bits = int(numbers.min()), len(numbers).bit_length()
    if (int(numbers.max()) - lowest).bit_length() + place_bits > 63:
        order = numbers.argsort(kind="stable")
        return numbers[order], order
    # With each number's place in its low bits, a plain sort does it, several times faster.
    order, parts = np.empty(len(numbers), np.int64), chunks(len(numbers), SMALL_CHUNK)

    def pack(part: slice) -> None:
        numbers[part] = (numbers[part] - lowest) << place_bits | np.arange(part.start, part.stop)

    def unpack(part: slice) -> None:
        order[part] = numbers[part] & ((1 << place_bits) - 1)
        numbers[part] = (numbers[part] >> place_bits) + lowest

    parallel_map(pack, parts)
    order_in_place([numbers], None)
    parallel_map(unpack, parts)
    return numbers, order


def order_in_place(arrays: Sequence[Array], weights: Sequence[Array] | None) -> list[Ordered]:
    """Sort several arrays at once. They and their float64 weights are overwritten."""
    size = sum(map(len, arrays))
    if weights is not None:
        pairs = list(zip(arrays, weights, strict=True))
        if size > THREADED:
            return parallel_map(_order_pair, pairs)
        return [_order_pair(pair) for pair in pairs]
    if size > THREADED:
        in_order = parallel_map(_order_if_monotonic, arrays)
        unsorted = [values for values, done in zip(arrays, in_order, strict=True) if not done]
        pieces = _pieces(unsorted, size // thread_count() + 1)
        parallel_map(np.ndarray.sort, sorted(pieces, key=len, reverse=True))
    else:
        for values in arrays:
            values.sort()
    return [Ordered(values, None) for values in arrays]


def sorted_keys(values: Array) -> Array:
    """The keys of `pack_rows`, in order."""
    keys = np.empty(len(values), np.int64)
    pack_rows(values, keys)
    keys.sort()
    return keys


def _order_pair(pair: tuple[Array, Array]) -> Ordered:
    values, weight = pair
    order = sorted_keys(values)
    if not unpack_rows(values, order):
        order = values.argsort()
    accumulate(order, order.view(np.float64), weight)
    values.sort()  # As fast as gathering by `order`, and needs no second array.
    return Ordered(values, weight)


def _order_if_monotonic(values: Array) -> bool:
    """Reverse descending values, and say whether they now ascend. Files often come in order."""
    if _ascending(values):
        return True
    if _ascending(values[::-1]):
        values[:] = values[::-1]
        return True
    return False


def _ascending(values: Array) -> bool:
    start = values[:_FIRST_FEW]
    return bool((start[1:] >= start[:-1]).all() and (values[1:] >= values[:-1]).all())


def _pieces(arrays: Sequence[Array], share: int) -> list[Array]:
    """Partition the arrays until no piece is much over one thread's share."""
    pieces = []
    for values in arrays:
        if len(values) <= max(_UNEVEN_SHARE * share, THREADED):
            pieces.append(values)
        else:
            cut = share * max(1, len(values) // share // 2)
            values.partition(cut)
            pieces += _pieces([values[:cut], values[cut:]], share)
    return pieces
