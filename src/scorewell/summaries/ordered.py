"""Values in order, with their weights: the summary behind quantiles and ranks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorewell.aliases import Array, Values
from scorewell.kernels.ranks import accumulate, weight_at_least
from scorewell.kernels.threads import parallel_map, thread_count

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

    def at_least(self, keys: Array) -> Array:
        """The weight at or above each of the ascending `keys`."""
        out = np.empty(len(keys))
        weight_at_least(self.values, self.above, keys, out)
        return out

    def quantile(self, share: Values) -> Values:
        """The value with `share` of the weight below it; between two values, their midpoint."""
        rest = (1 - np.asarray(share)) * self.weight
        slack = 8 * np.finfo(float).eps * self.weight  # So that rescaled weights change nothing.
        targets = np.stack([np.minimum(rest + slack, self.weight - slack), rest - slack])
        targets = np.maximum(targets, slack)
        if self.above is None:
            lighter = np.floor(targets).astype(np.intp)
        else:
            lighter = np.searchsorted(self.above[::-1], targets)
        return self.values[len(self.values) - 1 - lighter].mean(0, dtype=np.float64)

    def merge(self, other: "Ordered") -> "Ordered":
        values = np.concatenate([self.values, other.values])
        if self.above is None and other.above is None:
            return order_values(values, None)
        return order_values(values, np.concatenate([self._weights(), other._weights()]))

    def _weights(self) -> Array:
        return np.ones(len(self.values)) if self.above is None else -np.diff(self.above, append=0)


def order_values(values: Array, weight: Array | None) -> Ordered:
    """Sort `values`, which the caller gives up."""
    return order_in_place([values], None if weight is None else [weight.astype(np.float64)])[0]


def order_in_place(arrays: Sequence[Array], weights: Sequence[Array] | None) -> list[Ordered]:
    """Sort several arrays at once. They and their float64 weights are overwritten."""
    size = sum(map(len, arrays))
    if weights is not None:
        pairs = list(zip(arrays, weights, strict=True))
        return parallel_map(_order_pair, pairs) if size > THREADED else [*map(_order_pair, pairs)]
    pieces = arrays
    if size > THREADED:
        pieces = sorted(_pieces(arrays, size // thread_count() + 1), key=len, reverse=True)
        parallel_map(np.ndarray.sort, pieces)
    else:
        for piece in pieces:
            piece.sort()
    return [Ordered(values, None) for values in arrays]


def _order_pair(pair: tuple[Array, Array]) -> Ordered:
    values, weight = pair
    order = values.argsort()
    accumulate(order, order.view(np.float64), weight)
    values.sort()  # Faster than gathering by `order`, and needs no second array.
    return Ordered(values, weight)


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
