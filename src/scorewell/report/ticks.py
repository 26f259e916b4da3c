"""Tick labels that are short and few, whatever the size of the values."""

from collections.abc import Sequence
from math import floor, log10
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from scorewell.wording import exactly

_SUFFIXES = ((1e12, 1e12, "T"), (1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))
"""From each size up: a unit and its letter. Thousands start late, so that years stay years."""
_MOST_DECIMALS = 6
_MOST_STEPS = 7
_FAR_FROM_ZERO = 10_000
"""In spans of an axis. From there on, labels would need six digits or more to differ."""
_MOST_POWERS = 6
_SHORT_LABELS = 1e-4
"""Below this, only the powers of ten have room for their labels."""
_CHARACTERS_ACROSS = 40
"""How many fit under a page's chart, counting two for the gap after each label."""


def _unit_for(size: float) -> tuple[float, str]:
    return next(((unit, suffix) for least, unit, suffix in _SUFFIXES if size >= least), (1, ""))


class _Compact(ticker.Formatter):
    """Labels such as `1.5M` and `2.0M`, with one suffix and one number of decimals."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}"

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if len(values) < 2:
            return [self(value) for value in values]
        largest = max(map(abs, values))
        unit, suffix = _unit_for(largest)
        scaled = np.divide(values, unit)
        step = abs(scaled[1] - scaled[0])
        for decimals in range(_MOST_DECIMALS + 1):
            if largest < 1e15 and np.allclose(scaled.round(decimals), scaled, 0, step / 100):
                return [f"{value:z.{decimals}f}{suffix}" if value else "0" for value in scaled]
        digits = len(str(round(largest / abs(values[1] - values[0])))) + 1
        return [f"{value:.{digits}g}" for value in values]


class _Beyond(_Compact):
    """Labels such as `+0.1`, for values that differ only in their last digits."""

    def __init__(self, origin: float) -> None:
        self.origin = origin

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        step = abs(values[1] - values[0]) if len(values) > 1 else 1
        rests = [round((value - self.origin) / step) * float(f"{step:.2g}") for value in values]
        labels = super().format_ticks(rests)
        return [
            f"+{label}" if rest > 0 else label for rest, label in zip(rests, labels, strict=True)
        ]


def tidy_ticks(axes: Axes) -> None:
    """Replace Matplotlib's default ticks of numbers and dates. Any that a chart has set stay."""
    for axis in (axes.xaxis, axes.yaxis):
        formatter = axis.get_major_formatter()
        if isinstance(formatter, dates.AutoDateFormatter):
            _tidy_dates(axis)
        elif axis.get_scale() == "log" and isinstance(formatter, ticker.LogFormatter):
            _tidy_logs(axis)
        elif isinstance(formatter, ticker.ScalarFormatter):
            axis.set_major_formatter(_Compact())
            if type(axis.get_major_locator()) is ticker.AutoLocator:
                _count_from_origin(axis)
                _space_out(axis, across=axis is axes.xaxis)


def _count_from_origin(axis: Axis) -> None:
    """If the values are far from zero for their span, the axis's label takes what they share."""
    low, high = sorted(axis.get_view_interval())
    if high > low and min(abs(low), abs(high)) > _FAR_FROM_ZERO * (high - low):
        decimals = -floor(log10(high - low)) - 1
        origin = round(float(low + high) / 2, decimals)
        axis.set_major_formatter(_Beyond(origin))
        axis.set_label_text(f"{axis.get_label_text()} (from {origin:,.{max(decimals, 0)}f})")


def _space_out(axis: Axis, across: bool) -> None:
    for steps in range(_MOST_STEPS, 0, -1):
        axis.set_major_locator(ticker.MaxNLocator(steps, steps=[1, 2, 5, 10]))
        ticks = list(axis.get_majorticklocs())
        longest = max(map(len, axis.get_major_formatter().format_ticks(ticks)))
        if not across or steps * (longest + 2) <= _CHARACTERS_ACROSS:
            return


def _tidy_logs(axis: Axis) -> None:
    """Powers of ten, with 3 between them where they are few."""
    low, high = sorted(axis.get_view_interval())
    axis.set_minor_locator(ticker.NullLocator())
    if high < 10 * low:
        axis.set_major_locator(ticker.MaxNLocator(_MOST_POWERS - 1, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(_Compact())
        return
    steps = (1.0, 3.0) if high < 300 * low and low > _SHORT_LABELS else (1.0,)
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=_MOST_POWERS))
    axis.set_major_formatter(lambda value, _: _alone(value, low))


def _alone(value: float, lowest: float) -> str:
    if value < 1:
        return exactly(float(f"{value:g}"), like=lowest)
    unit, suffix = _unit_for(value)
    return f"{value / unit:g}{suffix}"


def _tidy_dates(axis: Axis) -> None:
    """Each label holds enough of its date to be read alone."""
    untyped: Any = dates
    locator = untyped.AutoDateLocator(minticks=2, maxticks=4, interval_multiples=False)
    formatter = untyped.AutoDateFormatter(locator)
    day, minute = "%Y-%m-%d", "%b %d %H:%M"
    formatter.scaled = {365: "%Y", 30: "%b %Y", 1: day, 1 / 1440: minute, 1 / 86400: "%H:%M:%S"}
    axis.set_major_locator(locator)
    axis.set_major_formatter(formatter)
