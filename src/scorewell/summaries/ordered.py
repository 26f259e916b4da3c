"""Values in order, with their weights: the summary behind quantiles and ranks."""

from collections.abc import Callable, Sequence
from itertools import compress
from math import fsum, isfinite, nan
from typing import Literal, NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.columns.column import LARGEST
from scorewell.kernels.ranks import accumulate, weight_at_least
from scorewell.kernels.sums import count_outside
from scorewell.kernels.threads import SMALL_CHUNK, chunks, parallel_map, thread_count

THREADED = 1 << 15
"""Below this many values, waking a thread costs more than it saves."""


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
        """Sorting leaves any NaN or infinity at an end."""
        return not len(self.values) or (isfinite(self.values[0]) and isfinite(self.values[-1]))

    def at_least(self, keys: Array) -> Array:
        """The weight at or above each of the ascending `keys`."""
        out = np.empty(len(keys))
        weight_at_least(self.values, self.above, keys, out)
        return out

    def quantile(self, share: Values) -> Values:
        """The value with `share` of the weight below it; between two values, their midpoint."""
        return self.at_weight((1 - share) * self.weight)

    def at_weight(self, rest: Values) -> Values:
        """The value with the weight `rest` above it; between two values, their midpoint."""
        total = self.weight
        slack = 2.0**-36 * total  # So that rescaled weights change nothing.
        targets = np.add.outer((slack, -slack), rest).clip(slack, total - slack)
        lower, upper = self.values[self.holding(targets)].astype(np.float64)
        return (lower + upper) / 2

    def holding(self, rest: Values) -> Values:
        """The place of the value at which the weight, counted from the top, reaches `rest`."""
        higher = np.intp(rest) if self.above is None else self.above[::-1].searchsorted(rest)
        return len(self.values) - 1 - higher

    def beyond(self, key: Values, side: Literal["left", "right"]) -> "Ordered":
        """The values from `key` on ("left"), or above it ("right")."""
        start = self.values.searchsorted(key, side)
        return Ordered(self.values[start:], None if self.above is None else self.above[start:])

    def merge(self, other: "Ordered") -> "Ordered":
        values = np.concatenate([self.values, other.values])
        if self.above is None and other.above is None:
            return order_values(values, None)
        return order_values(values, np.concatenate([self.weights(), other.weights()]))

    def weights(self) -> Array:
        return np.ones(len(self.values)) if self.above is None else -np.diff(self.above, append=0)


def spaced(values: Array, most: int) -> Array:
    """At most that many evenly spaced values, with the first and the last."""
    if len(values) <= most:
        return values
    return values[np.arange(most) * (len(values) - 1) // (most - 1)]


def order_values(values: Array, weight: Array | None) -> Ordered:
    """Sort `values`, which the caller gives up."""
    return order_in_place([values], None if weight is None else [weight.astype(np.float64)])[0]


def select_quantile(
    values: Callable[[slice], Array], rows: int, weight: Array | None, share: float
) -> float:
    """One quantile of `values(rows)`, which makes new arrays. NaN if any value is not finite.

    A sample brackets the answer, so that only the values near it need keeping and sorting.
    """
    if rows > THREADED:
        some = slice(0, rows, int(rows ** (1 / 3)) | 1)
        sample = order_values(values(some), None if weight is None else weight[some] + 1e-300)
        reach = 3 / len(sample.values) ** 0.5
        low, high = sample.quantile(np.clip([share - reach, share + reach], 0, 1))

        def sift(part: slice) -> tuple[Array, Array | None, float, float, bool]:
            chunk = values(part)
            higher = chunk > high
            near = np.flatnonzero((chunk >= low) ^ higher)
            finite = not count_outside(chunk, -LARGEST, LARGEST)
            if weight is None:
                return chunk[near], None, int(np.count_nonzero(higher)), len(chunk), finite
            shares = weight[part].astype(np.float64, copy=False)
            return chunk[near], shares[near], (shares * higher).sum(), shares.sum(), finite

        parts = parallel_map(sift, chunks(rows, SMALL_CHUNK))
        near, shares, higher, total, finite = zip(*parts, strict=True)
        middle = order_values(
            np.concatenate(near), None if weight is None else np.concatenate(shares)
        )
        rest = (1 - share) * fsum(total) - fsum(higher)
        if all(finite) and 1e-6 * middle.weight < rest < (1 - 1e-6) * middle.weight:
            return float(middle.at_weight(rest))
    ordered = order_values(values(slice(rows)), weight)
    return float(ordered.quantile(share)) if ordered.finite else nan


def order_in_place(arrays: Sequence[Array], weights: Sequence[Array] | None) -> list[Ordered]:
    """Sort several arrays at once. They and their float64 weights are overwritten."""
    size = sum(map(len, arrays))
    if weights is not None:
        pairs = list(zip(arrays, weights, strict=True))
        return parallel_map(_order_pair, pairs) if size > THREADED else [*map(_order_pair, pairs)]
    pieces = arrays
    if size > THREADED:
        mixed = list(compress(arrays, parallel_map(_needs_sorting, arrays)))
        pieces = sorted(_pieces(mixed, size // thread_count() + 1), key=len, reverse=True)
        parallel_map(np.ndarray.sort, pieces)
    else:
        for piece in pieces:
            piece.sort()
    return [Ordered(values, None) for values in arrays]


def _order_pair(pair: tuple[Array, Array]) -> Ordered:
    values, weight = pair
    order = values.argsort()
    accumulate(order, order.view(np.float64), weight)
    values.sort()  # As fast as gathering by `order`, and needs no second array.
    return Ordered(values, weight)


def _needs_sorting(values: Array) -> bool:
    """Files often come in order of score. If that order is descending, it is reversed here."""
    for view in (values, values[::-1]):
        if all((part[1:] >= part[:-1]).all() for part in (view[:64], view)):
            if view is not values:
                values[:] = view
            return False
    return True


def _pieces(arrays: Sequence[Array], share: int) -> list[Array]:
    """Partition the arrays until no piece is much over one thread's share."""
    pieces = []
    for values in arrays:
        if len(values) <= max(1.2 * share, THREADED):
            pieces.append(values)
        else:
            cut = share * max(1, len(values) // share // 2)
            values.partition(cut)
            pieces += _pieces([values[:cut], values[cut:]], share)
    return pieces
