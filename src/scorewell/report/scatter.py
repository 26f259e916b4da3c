"""Clouds of points that stay readable when amounts are skewed, or a few lie far off."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scorewell.aliases import Array
from scorewell.report.drawing import BLUE, PALETTE
from scorewell.report.parts import Legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These are judgements of what stays legible in a small chart.
_TAIL = 0.025
_FARTHEST = 0.75
"""How far an axis may reach beyond all but the tails of its values, as a part of their span."""
_MARGIN = 0.04
_LONG_TAIL = 6
"""Amounts get a log scale if their upper tail is this many times as long as their lower."""
_MOST_NEGATIVE = 0.02


class Scale(NamedTuple):
    """The values that an axis has room for."""

    low: float
    high: float
    log: bool = False

    @staticmethod
    def of(values: Array, kept: ArrayLike = (), log: bool = False) -> Scale:
        """Far values are left out, but none of those that are `kept`."""
        kept = np.asarray(kept, float)
        if log:
            values, kept = np.log(values[values > 0]), np.log(kept[kept > 0])
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
        reach = _FARTHEST * (high - low) or np.inf
        near = np.append(values[(values >= low - reach) & (values <= high + reach)], kept)
        ends = np.array([near.min(), near.max()])
        least, most = (np.exp(ends) if log else ends).tolist()
        return Scale(least, most, log)

    def clip(self, values: ArrayLike) -> Array:
        return np.asarray(np.clip(values, self.low, self.high))

    def leaves_out(self, values: Array) -> Array:
        return np.asarray(~np.isclose(self.clip(values), values, rtol=1e-12, atol=0))


def are_skewed(values: Array) -> bool:
    if np.mean(values < 0) > _MOST_NEGATIVE or len(np.unique(values[values > 0])) < 2:
        return False
    low, middle, high = np.quantile(values[values > 0], [_TAIL, 0.5, 1 - _TAIL])
    return bool(high - middle > _LONG_TAIL * (middle - low))


def draw_points(axes: Axes, x: ArrayLike, y: ArrayLike) -> None:
    axes.plot(x, y, "o", color=BLUE, markersize=3, markeredgewidth=0, alpha=0.4)


def draw_cloud(axes: Axes, x: Array, y: Array, across: Scale, up: Scale) -> Legend:
    """On axes that have their labels. A point that is off the scales stands at their edge."""
    if across.log:
        axes.set(xscale="log", xlabel=f"{axes.get_xlabel()} (log scale)")
    if up.log:
        axes.set(yscale="log", ylabel=f"{axes.get_ylabel()} (log scale)")
    axes.margins(_MARGIN)
    off = across.leaves_out(x) | up.leaves_out(y)
    draw_points(axes, x[~off], y[~off])
    if not off.any():
        return []
    edge = across.clip(x[off]), up.clip(y[off])
    (marks,) = axes.plot(*edge, "o", color=PALETTE["amber"], markersize=4, markeredgewidth=0)
    zeros = (up.log and (y == 0).any()) or (across.log and (x == 0).any())
    return [(marks, "zero, or beyond the edge" if zeros else "beyond the edge")]
